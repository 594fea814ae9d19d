//! Tools written on the SDK, described and called natively.

#![cfg(not(target_family = "wasm"))]
#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

use serde_json::{Value, json};
use toolcell_sdk::bindings::exports::toolcell::tool::tools::Guest;
use toolcell_sdk::{
    Access, Content, Context, Page, Result, Structured, Tool, attributes, data, native, tool,
};

#[data]
enum Mode {
    /// Skips the checks.
    Fast,
    VeryCareful,
}

#[data]
struct Job {
    log_file: String,
    retries: Option<u8>,
    steps: Vec<Job>,
}

/// Copies files,
/// with care.
///
/// Never overwrites.
#[tool(access = write)]
fn copy(
    /// What to copy.
    #[path]
    source_paths: Vec<String>,
    #[path("*/logFile")] jobs: Option<Vec<Job>>,
    #[command_line] then_run: Option<String>,
    mode: Option<Mode>,
    #[serde(default)] r#loop: bool,
) -> String {
    let counts = (source_paths.len(), jobs.map(|jobs| jobs.len()));
    format!("{counts:?} {then_run:?} {} {}", matches!(mode, Some(Mode::VeryCareful)), r#loop)
}

#[data]
struct Number {
    value: i32,
    square_root: Option<i32>,
}

/// Parses a number.
#[tool]
fn parse(text: String) -> Result<Structured<Number>> {
    toolcell_sdk::progress(1.0, Some(2.0), Some("parsing"));
    let value = text.parse().context("not a number")?;
    Ok(Structured(Number { value, square_root: None }))
}

/// Draws.
#[tool]
fn draw() -> Vec<Content> {
    vec![Content::text("a dot"), Content::image(vec![1], "image/png")]
}

/// Declares a path where there is none.
#[tool(access = read)]
fn misdeclared(#[path("*/logfile")] _jobs: Vec<Job>) {}

toolcell_sdk::export!(copy, parse, draw);

fn schema(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn call(name: &str, arguments: Value) -> Result<toolcell_sdk::Reply, String> {
    ToolcellTools::call_tool(name.into(), arguments.to_string())
}

#[test]
fn a_function_describes_itself_with_a_portable_schema() {
    let tool = ToolcellTools::list_tools().remove(0);
    assert_eq!((tool.name.as_str(), tool.access), ("copy", Access::Write));
    assert_eq!(tool.description, "Copies files, with care.\n\nNever overwrites.");
    assert_eq!(tool.paths, ["sourcePaths/*", "jobs/*/logFile"]);
    assert_eq!(tool.command_lines, ["thenRun"]);
    assert_eq!(tool.output_schema, None);

    let mut input = schema(&tool.input_schema);
    let job = input["properties"].as_object_mut().unwrap().remove("jobs").unwrap();
    let expected = json!({
        "type": "object",
        "properties": {
            "sourcePaths": {
                "description": "What to copy.", "type": "array", "items": {"type": "string"},
            },
            "thenRun": {"type": "string"},
            "mode": {
                "type": "string",
                "enum": ["veryCareful", "fast"],
                "description": "fast: Skips the checks.",
            },
            "loop": {"type": "boolean", "default": false},
        },
        "required": ["sourcePaths"],
        "additionalProperties": false,
    });
    assert_eq!(input, expected);
    assert_eq!(job["items"]["required"], json!(["logFile", "steps"]));
    for noise in ["$ref", "$defs", "null", "format", "anyOf"] {
        assert!(!job.to_string().contains(noise), "{job}");
    }
}

#[test]
fn a_tool_without_arguments_or_options_asks_for_nothing() {
    let tool = <draw as Tool>::describe();
    assert_eq!(tool.access, Access::None);
    let empty = json!({"type": "object", "properties": {}, "additionalProperties": false});
    assert_eq!(schema(&tool.input_schema), empty);
    assert_eq!(call("draw", json!({})).unwrap().content, draw());
}

#[test]
#[should_panic = "the arguments hold no string at jobs/*/logfile"]
fn a_path_declared_in_the_wrong_place_is_an_error() {
    <misdeclared as Tool>::describe();
}

#[test]
fn arguments_arrive_by_their_camel_case_names() {
    let arguments = json!({"sourcePaths": ["a"], "thenRun": "ls", "mode": "veryCareful"});
    let expected = Content::text(r#"(1, None) Some("ls") true false"#);
    assert_eq!(call("copy", arguments).unwrap().content, [expected]);
    let error = call("copy", json!({"sourcePaths": [], "then_run": "ls"})).unwrap_err();
    assert!(error.contains("unknown field `then_run`"), "{error}");
    assert_eq!(call("move", json!({})).unwrap_err(), "this component has no tool named move");
}

#[test]
fn structured_data_fits_its_schema_and_is_repeated_as_text() {
    let reply = call("parse", json!({"text": "7"})).unwrap();
    assert_eq!(reply.structured.as_deref(), Some(r#"{"value":7}"#));
    assert_eq!(reply.content, [Content::text(r#"{"value":7}"#)]);
    let expected = json!({
        "type": "object",
        "properties": {"value": {"type": "integer"}, "squareRoot": {"type": "integer"}},
        "required": ["value"],
        "additionalProperties": false,
    });
    assert_eq!(schema(&<parse as Tool>::describe().output_schema.unwrap()), expected);
}

#[test]
fn an_error_comes_with_its_causes_and_progress_is_recorded() {
    let error = call("parse", json!({"text": "x"})).unwrap_err();
    assert_eq!(error, "not a number: invalid digit found in string");
    let report = native::Progress { done: 1.0, total: Some(2.0), message: Some("parsing".into()) };
    assert_eq!(native::take_progress(), [report]);
}

#[test]
fn a_page_counts_characters_and_keeps_room_for_its_note() {
    native::set_text_limit(1000);
    let mut page = Page::new();
    assert!(page.push_line(&"é".repeat(698)));
    assert!(!page.push_line("ab"));
    assert!(page.push_line("a"));
    assert_eq!(page.finish_with("More."), "é".repeat(698) + "\na\n[More.]");
}

#[test]
fn attributes_come_from_the_real_disk_outside_a_cell() {
    let status = attributes::stat("Cargo.toml", true).unwrap();
    let size = std::fs::read("Cargo.toml").unwrap().len() as u64;
    assert_eq!((status.kind, status.size), (attributes::Kind::File, size));
    let missing = attributes::stat("missing", true).unwrap_err();
    assert_eq!(missing.kind(), std::io::ErrorKind::NotFound);
}
