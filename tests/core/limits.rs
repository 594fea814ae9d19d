//! Each limit, on both sides.

use serde_json::json;

use super::{assert_has, passed, with_probe};
use crate::support::{Answer, Scratch};

#[test]
fn the_defaults_are_those_that_the_docs_state() {
    let page = include_str!("../../docs/policy.md").split_once("## Limits").unwrap().1;
    let stated = page.split_once("## ").unwrap().0.lines().filter_map(|row| {
        let (key, rest) = row.strip_prefix("| `")?.split_once("` | ")?;
        Some(format!("  {key} = {}\n", rest.split_once(' ')?.0.replace(',', "")))
    });
    let shown = passed(Scratch::new().run(&["policy"]));
    assert_eq!(shown.split_once("Limits\n").unwrap().1, stated.collect::<String>());
}

#[test]
fn a_call_within_a_limit_passes_and_one_past_it_changes_nothing() {
    let scratch = with_probe();
    scratch
        .policy("[limits]\nmemory_mib = 32\nstaged_mib = 20\nstaged_paths = 50\nhistory_mib = 2");
    scratch
        .write("fits", vec![1; 2 << 20])
        .write("too-large", vec![1; (2 << 20) + 1])
        .write("d/.keep", "");
    let mut client = scratch.serve_capped(&["--allow", "*"]);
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
fn a_cell_that_was_made_ahead_has_the_same_memory_as_any() {
    let scratch = with_probe();
    scratch.policy("[limits]\nmemory_mib = 2");
    let mut client = scratch.serve_allowing();
    for _ in 0..20 {
        // A short call leaves a cell ready for the next. Its first pages count too.
        client.call("probe", json!({"then": "allocate 0"})).ok();
        let past = client.call("probe", json!({"then": "allocate 1"}));
        assert_has(&past.refused("limit"), "limits.memory_mib");
    }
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

#[cfg(unix)]
#[test]
fn a_path_has_at_most_4096_bytes_and_256_names() {
    let scratch = with_probe();
    let (root, before) = (scratch.ws.to_str().unwrap(), scratch.tree());
    let long = |bytes: usize| {
        let rest = bytes - root.len() - "/f".len();
        format!("{}f{}", format!("{}/", "d".repeat(99)).repeat(rest / 100), "f".repeat(rest % 100))
    };
    let deep = |names: usize| "d/".repeat(names - root.matches('/').count());
    let mut client = scratch.serve_capped(&["--allow", "*"]);
    for (path, answer) in [
        (long(4096), "ok"),
        (long(4097), "InvalidFilename"),
        (deep(256), "ok"),
        (deep(257), "InvalidFilename"),
    ] {
        let script = format!("mkdirs {path}\nrmtree {}", path.split('/').next().unwrap());
        assert_eq!(client.script(&script).ok().lines().next(), Some(answer), "{}", path.len());
    }
    assert_eq!(scratch.tree(), before);
}

#[test]
fn the_media_of_a_reply_may_be_as_large_as_a_request() {
    let scratch = Scratch::new();
    let mut client = scratch.policy("[limits]\nrequest_mib = 1").serve_capped(&[]);
    let mut read = |bytes: usize| {
        let mut picture = b"\x89PNG\r\n\x1a\n".to_vec();
        picture.resize(bytes - "image/png".len(), 0);
        scratch.write("a.png", picture);
        client.call("read_media_file", json!({"path": "a.png"}))
    };
    read(1 << 20).ok();
    assert_has(&read((1 << 20) + 1).refused("limit"), "limits.request_mib");
}

#[test]
fn four_requests_for_each_cell_are_handled_at_once() {
    let scratch = with_probe();
    let first_reply = |sleepers: usize, seconds: u32| {
        let mut client =
            scratch.policy(&format!("[limits]\ncalls = 1\nseconds = {seconds}")).serve(&[]);
        for _ in 0..sleepers {
            client.begin_call("probe_sealed", json!({"then": "sleep 90000000"}));
        }
        client.begin("ping", json!({}));
        client.receive()
    };
    assert_eq!(first_reply(3, 100_000)["result"], json!({}));
    Answer::from(first_reply(4, 1)).refused("limit");
}

#[test]
fn a_line_of_the_log_lists_1000_changed_paths() {
    let scratch = with_probe();
    let mut client = scratch.write("d/.keep", "").write("e/.keep", "").serve_allowing();
    for (script, detail) in [("many d 1000", None), ("many e 1001", Some("1001 paths in all"))] {
        client.script(script).ok();
        let log = passed(scratch.run(&["log", "--json"]));
        let line: serde_json::Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
        assert_eq!(
            (line["changed"].as_array().unwrap().len(), line["detail"].as_str()),
            (1000, detail)
        );
    }
}

#[test]
fn the_log_rotates_at_8_mib_and_keeps_four_full_files() {
    let scratch = Scratch::new();
    let file = |name: &str| scratch.state().join(format!("log/calls{name}.jsonl"));
    let log_after = |bytes: u64| {
        scratch.write(file(""), "");
        std::fs::File::create(file("")).unwrap().set_len(bytes).unwrap();
        passed(scratch.run(&["call", "list_allowed_directories"]));
    };
    for name in [".1", ".2", ".3", ".4"] {
        scratch.write(file(name), name);
    }
    log_after((8 << 20) - 1);
    assert_eq!(scratch.text(file(".1")), ".1");
    log_after(8 << 20);
    assert_eq!([".2", ".3", ".4"].map(|name| scratch.text(file(name))), [".1", ".2", ".3"]);
    assert!(!file(".5").exists());
}
