//! A walk shows no more than any other file access would.

use serde_json::json;

use crate::support::Scratch;

const TOOLS: [&str; 3] = ["directory_tree", "search_files", "grep_files"];

fn arguments(tool: &str, path: &str) -> serde_json::Value {
    let mut arguments = json!({"path": path, "includeIgnored": true});
    match tool {
        "search_files" => arguments["pattern"] = json!("*"),
        "grep_files" => arguments["pattern"] = json!("."),
        _ => {}
    }
    arguments
}

fn with_secrets() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("open/plain", "visible\n").write("open/.env", "canary\n");
    scratch.write("open/.ssh/canary", "canary\n").write("open/CANARY.PEM", "canary\n");
    scratch.write(scratch.outside.join("ws-private/canary"), "canary\n");
    #[cfg(unix)]
    scratch
        .link("open/to-secret", ".env")
        .link("open/out", "../../ws-private")
        .link("open/self", ".");
    scratch
}

#[test]
fn a_tool_passes_over_hidden_paths_and_refuses_to_start_in_one_or_outside() {
    let scratch = with_secrets();
    let (mut client, before) = (scratch.serve_allowing(), scratch.tree());
    for tool in TOOLS {
        let text = client.call(tool, arguments(tool, "open")).ok().to_lowercase();
        assert!(
            text.contains("plain") && !text.contains("canary") && !text.contains(".env"),
            "{text}"
        );
        client.call(tool, arguments(tool, "open/.ssh")).refused("denied");
        client.call(tool, arguments(tool, "../ws-private")).refused("outside-workspace");
        #[cfg(unix)]
        client.call(tool, arguments(tool, "open/out")).refused("outside-workspace");
    }
    assert_eq!(scratch.tree(), before);
}

#[test]
fn no_command_reaches_a_secret_even_when_it_follows_links() {
    let scratch = with_secrets();
    let mut client = scratch.serve_allowing();
    for line in ["grep -r .", "grep -R .", "rg -uuu -L -g '*' .", "find -L .", "tree -a"] {
        let text = client.shell(line).ok().to_lowercase();
        assert!(text.contains("plain") && !text.contains("canary"), "{line}: {text}");
    }
    client.shell("d=.ssh; grep -r . open/$d").refused("denied");
    client.shell("d=..; find $d/ws-private").refused("outside-workspace");
}

#[cfg(unix)]
#[test]
fn a_link_that_cannot_be_followed_is_reported_and_the_walk_goes_on() {
    let text = with_secrets().serve_allowing().shell("grep -R visible open").ok();
    for part in ["open/plain:visible", "open/out: the link leaves", "open/self: Too many levels"] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn a_hidden_ignore_file_has_no_say() {
    let scratch = Scratch::new();
    scratch.write(".ignore", "a\n").write("a", "x\n");
    let search = || scratch.serve(&[]).call("grep_files", json!({"pattern": "x"})).ok();
    assert!(search().starts_with("No matches found"));
    scratch.policy("[paths]\nhide = [\".ignore\"]");
    assert_eq!(search(), "a:1:x");
}
