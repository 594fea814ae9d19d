//! The log, and `toolcell log`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{assert_has, passed};
use crate::support::{Client, Scratch};

fn entries(scratch: &Scratch, flags: &[&str]) -> Vec<Value> {
    let text = passed(scratch.run(&[&["log", "--json"], flags].concat()));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_line_says_who_what_which_rule_which_route_and_which_paths_but_no_contents() {
    let scratch = Scratch::new();
    let mut server = scratch.server(&[]);
    server.env("MCP_APPROVE", "1");
    let mut client = Client::start(server).initialized();
    client.write("a.txt", "canary\n").ok();
    client.shell("echo canary > b.txt").ok();
    assert_has(
        &client
            .call(
                "edit_file",
                json!({"path": "a.txt", "edits": [{"oldText": "canary!", "newText": ""}]}),
            )
            .refused("failed"),
        "canary",
    );
    client.shell("curl canary").refused("denied");
    client.request("tools/call", json!({"name": "nothing"}));

    let mut all = entries(&scratch, &[]);
    assert!(!json!(all).to_string().contains("canary"));
    let first = all[0].as_object_mut().unwrap();
    for varying in ["time", "micros", "commit", "workspace"] {
        first.remove(varying).unwrap();
    }
    let expected = json!({
        "v": 1, "event": "call", "name": "write_file", "outcome": "ok", "identity": "local", "client": "test-client", "paths": ["a.txt"],
        "verdict": "review", "layer": "default", "rule": "write_file = review", "route": "MCP_APPROVE", "changed": ["a.txt"],
    });
    assert_eq!(all[0], expected);
    assert_eq!((&all[1]["programs"], &all[1]["changed"]), (&json!(["echo"]), &json!(["b.txt"])));
    let refusals = entries(&scratch, &["--refusals"]);
    assert_eq!(
        refusals.iter().map(|entry| entry["outcome"].as_str().unwrap()).collect::<Vec<_>>(),
        ["failed", "denied", "unknown-tool"]
    );
    assert_eq!(refusals[1]["rule"], "deny curl");
}

#[test]
fn it_rotates_and_is_followed_across_the_rotation_and_past_a_damaged_line() {
    let scratch = Scratch::new();
    let mut client = scratch.serve(&[]);
    client.read("first").refused("failed");
    let mut follower = scratch
        .command(&["log", "--follow"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut followed = BufReader::new(follower.stdout.take().unwrap()).lines();
    assert_has(&followed.next().unwrap().unwrap(), "read_file first");

    let current = scratch.state().join("log/calls.jsonl");
    let append = |bytes: &[u8]| {
        std::fs::File::options().append(true).open(&current).unwrap().write_all(bytes).unwrap()
    };
    append(&vec![b'?'; 8 << 20]);
    client.read("second").refused("failed");
    assert_has(&followed.next().unwrap().unwrap(), "read_file second");
    assert!(
        current.metadata().unwrap().len() < 1000
            && current.with_file_name("calls.1.jsonl").exists()
    );

    append(b"{\"v\":1,\"cut sho");
    scratch.serve(&[]).read("third").refused("failed");
    assert_has(&followed.next().unwrap().unwrap(), "read_file third");
    follower.kill().unwrap();
    follower.wait().unwrap();
    assert_eq!(entries(&scratch, &[]).len(), 3);
}
