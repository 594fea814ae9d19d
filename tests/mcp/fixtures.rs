//! Progress, media, structured output and a changing list, through the tools in `tests/fixtures`.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use super::{call, client_at, modern, scratch};
use crate::support::{Answer, Client, Scratch, guests};

static COMPONENT: LazyLock<PathBuf> =
    LazyLock::new(|| guests::build("fixtures").join("fixtures.wasm"));

pub fn install(scratch: &Scratch) {
    let output = scratch.run(&["add", COMPONENT.to_str().unwrap(), "--yes"]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// A call that asks for progress. No two open requests may share a token.
pub fn with_progress(tool: &str) -> Value {
    static TOKENS: AtomicU32 = AtomicU32::new(0);
    json!({"name": tool, "_meta": {"progressToken": TOKENS.fetch_add(1, Ordering::Relaxed)}})
}

#[test]
fn progress_is_sent_only_if_asked_for_only_grows_and_comes_before_the_reply() {
    let scratch = scratch();
    install(&scratch);
    let mut client = scratch.serve(&[]);
    client.call("test_tool_with_progress", json!({})).ok();
    let params = json!({"name": "test_tool_with_progress", "_meta": {"progressToken": "p"}});
    let id = client.begin("tools/call", params);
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
