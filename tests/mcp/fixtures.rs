//! Progress, media, structured output and a changing list, through the tools in `tests/fixtures`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{call, client_at, modern, scratch};
use crate::support::{Answer, Client, Scratch};

static COMPONENT: LazyLock<PathBuf> = LazyLock::new(|| {
    // Where the built-in components are built, so that the SDK is compiled only once.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("guests");
    let output = Command::new(env!("CARGO"))
        .args(["build", "--release", "--locked", "--target", "wasm32-wasip2"])
        .args(["--manifest-path", "../tests/fixtures/Cargo.toml"])
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tools"))
        .envs([("CARGO_TARGET_DIR", &target), ("CARGO_BUILD_BUILD_DIR", &target)])
        .env_remove("RUSTFLAGS")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    target.join("wasm32-wasip2/release/fixtures.wasm")
});

pub fn install(scratch: &Scratch) {
    let output = scratch.run(&["add", COMPONENT.to_str().unwrap(), "--yes"]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

pub fn with_progress(tool: &str) -> Value {
    json!({"name": tool, "_meta": {"progressToken": "p"}})
}

#[test]
fn progress_is_sent_only_if_asked_for_only_grows_and_comes_before_the_reply() {
    let scratch = scratch();
    install(&scratch);
    let mut client = scratch.serve(&[]);
    client.call("test_tool_with_progress", json!({})).ok();
    let id = client.begin("tools/call", with_progress("test_tool_with_progress"));
    for done in [0.0, 50.0, 100.0] {
        let report = json!({"progressToken": "p", "progress": done, "total": 100.0});
        assert_eq!(client.receive()["params"], report);
    }
    Answer::from(client.reply_to(id)).ok();
}

#[test]
fn cancelled_calls_give_their_cells_back() {
    let scratch = scratch();
    install(&scratch);
    scratch.policy("[limits]\nseconds = 3600\n");
    let mut client = scratch.serve(&[]);
    for _ in 0..40 {
        let id = client.begin("tools/call", with_progress("hold_a_cell"));
        assert_eq!(client.receive()["params"]["message"], "started");
        client.notify("notifications/cancelled", json!({"requestId": id}));
    }
    assert_eq!(client.finish().1, [""; 0]);
}

#[test]
fn a_revision_is_sent_only_the_kinds_of_output_that_it_knows() {
    let scratch = scratch();
    install(&scratch);
    for (revision, sound, is_structured) in [
        ("2024-11-05", "resource", false),
        ("2025-03-26", "audio", false),
        ("2025-06-18", "audio", true),
    ] {
        let mut client = client_at(&scratch, revision, json!({}));
        let audio = client.request("tools/call", call("test_audio_content", json!({})));
        assert_eq!(audio["result"]["content"][0]["type"], sound);
        let sum = client.call("structured_sum", json!({"a": 1, "b": 2}));
        assert_eq!(
            sum.result.get("structuredContent"),
            is_structured.then_some(&json!({"sum": 3}))
        );
        assert_eq!(sum.ok(), r#"{"sum":3}"#);
        let list = client.request("tools/list", json!({})).to_string();
        assert_eq!(list.contains("outputSchema"), is_structured);
    }
}

#[test]
fn a_new_component_is_announced_after_a_handshake_and_on_a_subscription() {
    let scratch = scratch();
    let mut early = scratch.serve(&[]);
    super::assert_quiet(&mut early);
    let mut late = Client::start(scratch.server(&[]));
    let wanted = json!({"notifications": {"toolsListChanged": true}});
    let id = late.begin("subscriptions/listen", modern(wanted, json!({})));
    assert_eq!(late.receive()["method"], "notifications/subscriptions/acknowledged");

    install(&scratch);
    assert_eq!(early.receive()["method"], "notifications/tools/list_changed");
    assert_eq!(early.call("test_simple_text", json!({})).ok(), "Done.");
    let notice = late.receive();
    assert_eq!(notice["method"], "notifications/tools/list_changed");
    assert_eq!(notice["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"], id);
    let (status, lines) = late.finish();
    assert!(status.success() && lines[0].contains(r#""result""#), "{lines:?}");
}
