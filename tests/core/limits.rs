//! Each limit, on both sides.

use serde_json::json;

use super::{assert_has, with_probe};
use crate::support::Answer;

#[test]
fn a_call_within_a_limit_passes_and_one_past_it_changes_nothing() {
    let scratch = with_probe();
    scratch
        .policy("[limits]\nmemory_mib = 32\nstaged_mib = 20\nstaged_paths = 50\nhistory_mib = 2");
    scratch
        .write("fits", vec![1; 2 << 20])
        .write("too-large", vec![1; (2 << 20) + 1])
        .write("d/.keep", "");
    let mut client = scratch.serve_allowing();
    for (argument, past, within, named) in [
        ("script", "mebibytes big 20\nappend big x", "mebibytes big 20", "limits.staged_mib"),
        (
            "script",
            "truncate plain 9000000000000000000",
            "mebibytes t 20\nremove t\nmebibytes t 20\nremove t",
            "limits.staged_mib",
        ),
        ("script", "many d 51", "many d 50", "limits.staged_paths"),
        ("script", "mkdir e\nmany e 9000000", "mkdir e\nmany e 49", "limits.staged_paths"),
        ("script", "remove too-large", "remove fits", "limits.history_mib"),
        ("then", "allocate 32", "allocate 28", "limits.memory_mib"),
        ("then", "open 257", "open 256", "256 files open"),
        // A timer is two handles.
        ("then", "handles 2049", "handles 2040", "4096 handles"),
    ] {
        let before = scratch.tree();
        assert_has(&client.call("probe", json!({argument: past})).refused("limit"), named);
        assert!(scratch.tree() == before, "{past}");
        client.call("probe", json!({argument: within})).ok();
    }
    assert_eq!(scratch.read("big"), vec![b'x'; 20 << 20]);
}

#[test]
fn a_path_may_be_deep_and_long_but_not_without_end() {
    let scratch = with_probe();
    let (mut client, levels) = (
        scratch.serve_allowing(),
        256 - toolcell::workspace::path::names(scratch.ws.to_str().unwrap()).count(),
    );
    let deepest = "d/".repeat(levels - 8);
    let script = format!(
        "mkdirs {deepest}\nmkdirs {}\nwrite {} x\nwrite {} x",
        "e/".repeat(levels + 1),
        "n".repeat(255),
        "n".repeat(256)
    );
    assert_eq!(client.script(&script).ok(), "ok\nInvalidFilename\nok\nInvalidFilename\n");
    assert!(scratch.ws.join(deepest).is_dir());
}

#[test]
fn a_long_reply_is_cut_at_a_line_and_says_so() {
    let scratch = with_probe();
    let mut client = scratch.serve_allowing();
    let mut lines =
        |count: u32| client.call("probe", json!({"then": format!("lines {count}")})).ok();
    assert_eq!(lines(4000), "123456789\n".repeat(4000));
    let cut = lines(4001);
    assert!(
        cut.len() <= 40_000
            && cut.ends_with(
                "9\n[cut here, of 4001 lines in all. Ask for less at a time to get the rest.]"
            ),
        "{}",
        &cut[39_000..]
    );
}

#[test]
fn calls_past_the_limit_wait_their_turn() {
    let scratch = with_probe();
    scratch.policy("[limits]\ncalls = 2\nseconds = 100000");
    let mut client = scratch.serve_allowing();
    let mut sleep = |milliseconds: u32| {
        client.begin_call("probe_sealed", json!({"then": format!("sleep {milliseconds}")}))
    };
    let (first, beside, _second, waiting) =
        (sleep(90_000_000), sleep(0), sleep(90_000_000), sleep(0));
    Answer::from(client.reply_to(beside)).ok();
    for _ in 0..20 {
        client.request("ping", json!({}));
    }
    client.notify("notifications/cancelled", json!({"requestId": first}));
    Answer::from(client.reply_to(waiting)).ok();
}
