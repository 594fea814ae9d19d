//! The handshake, discovery, and what differs from one revision to the next.

use serde_json::{Value, json};

use super::{HANDSHAKE_REVISIONS, MODERN, assert_quiet, call, client_at, modern, read, scratch};
use crate::support::{Answer, Client};

#[test]
fn each_handshake_revision_is_agreed_and_any_other_gets_the_newest_of_them() {
    let scratch = scratch();
    let others = [(MODERN, "2025-11-25"), ("1999-01-01", "2025-11-25")];
    for (asked, agreed) in HANDSHAKE_REVISIONS.map(|it| (it, it)).into_iter().chain(others) {
        let mut client = Client::start(scratch.server(&[]));
        let expected = json!({
            "protocolVersion": agreed,
            "capabilities": {"tools": {"listChanged": true}},
            "serverInfo": {"name": "toolcell", "version": env!("CARGO_PKG_VERSION")},
        });
        assert_eq!(client.initialize(asked, json!({})), expected);
        assert_quiet(&mut client);
        let result = &client.request("tools/call", read())["result"];
        assert_eq!(
            *result,
            json!({"content": [{"type": "text", "text": "one\n"}], "isError": false})
        );
    }
}

#[test]
fn no_tool_runs_before_the_handshake() {
    let scratch = scratch();
    let mut client = Client::start(scratch.server(&["--allow", "*"]));
    for (method, params) in [("tools/list", json!({})), ("tools/call", super::write("two\n"))] {
        assert_eq!(client.request(method, params)["error"]["code"], -32602);
    }
    assert_eq!(scratch.text("a.txt"), "one\n");
    Answer::from(client.initialized().request("tools/call", super::write("two\n"))).ok();
    assert_eq!(scratch.text("a.txt"), "two\n");
}

#[test]
fn a_probe_is_answered_and_leaves_the_handshake_open() {
    let scratch = scratch();
    let mut client = Client::start(scratch.server(&[]));
    let found = &client.request("server/discover", modern(json!({}), json!({})))["result"];
    assert_eq!(found["supportedVersions"], json!([&HANDSHAKE_REVISIONS[..], &[MODERN]].concat()));
    assert_eq!(client.initialize("2025-06-18", json!({}))["protocolVersion"], "2025-06-18");
    assert_eq!(client.call("read_file", json!({"path": "a.txt"})).ok(), "one\n");
}

#[test]
fn at_2026_07_28_every_request_stands_alone() {
    let scratch = scratch();
    let mut client = Client::start(scratch.server(&[]));
    let list = client.request("tools/list", modern(json!({}), json!({})))["result"].take();
    assert_eq!((&list["resultType"], &list["cacheScope"]), (&json!("complete"), &json!("private")));
    assert_eq!(client.request("tools/list", modern(json!({}), super::forms()))["result"], list);
    assert_eq!(Answer::from(client.request("tools/call", modern(read(), json!({})))).ok(), "one\n");

    assert_eq!(client.request("tools/call", read())["error"]["code"], -32602);
    assert_eq!(client.request("ping", modern(json!({}), json!({})))["error"]["code"], -32601);
    let mut future = modern(read(), json!({}));
    future["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2099-01-01".into();
    let error = &client.request("tools/call", future)["error"];
    assert_eq!(
        (&error["code"], &error["data"]["requested"]),
        (&json!(-32022), &json!("2099-01-01"))
    );
}

#[test]
fn invalid_arguments_are_an_error_through_2025_06_18_and_a_result_after() {
    let scratch = scratch();
    let (misspelt, unknown) =
        (call("read_file", json!({"file": "a.txt"})), call("nope", json!({})));
    for revision in HANDSHAKE_REVISIONS {
        let mut client = client_at(&scratch, revision, json!({}));
        let reply = client.request("tools/call", misspelt.clone());
        if revision <= "2025-06-18" {
            assert_eq!(reply["error"]["code"], -32602, "{revision}");
        } else {
            Answer::from(reply).refused("invalid");
        }
        assert_eq!(client.request("tools/call", unknown.clone())["error"]["code"], -32602);
        let reply = client.request("tools/call", modern(misspelt.clone(), json!({})));
        Answer::from(reply).refused("invalid");
    }
}

#[test]
fn the_list_says_which_tools_only_read_and_has_one_page() {
    let scratch = scratch();
    let mut client = client_at(&scratch, "2024-11-05", json!({}));
    let list = client.request("tools/list", Value::Null)["result"].take();
    let hints = |name: &str| {
        let tools = list["tools"].as_array().unwrap();
        tools.iter().find(|tool| tool["name"] == name).unwrap()["annotations"].clone()
    };
    assert_eq!(hints("read_file"), json!({"readOnlyHint": true, "openWorldHint": false}));
    let writing = json!({"readOnlyHint": false, "destructiveHint": true, "openWorldHint": false});
    assert_eq!(hints("run_command"), writing);
    assert_eq!(client.request("tools/list", json!({"cursor": "2"}))["error"]["code"], -32602);
}

#[test]
fn a_bad_start_is_one_line_on_standard_error_and_nothing_on_standard_output() {
    let scratch = scratch();
    scratch.write("bad.toml", "[tools]\nread_file = 5\n");
    for (args, cause) in [
        (&["serve", "missing"][..], "missing"),
        (&["serve", "a.txt"], "a.txt"),
        (&["serve", ".", "--policy", "bad.toml"], "bad.toml"),
        (&["serve", "missing", "--http", "127.0.0.1:0"], "missing"),
        (&["serve", ".", "--http", "0.0.0.0:0"], "--behind-proxy"),
        (&["serve", ".", "--http", "0", "--tls-cert", "a.txt", "--tls-key", "a.txt"], "a.txt"),
    ] {
        let output = scratch.run(args);
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && output.stdout.is_empty(), "{args:?}");
        assert!(said.lines().count() == 1 && said.contains(cause), "{args:?}: {said}");
    }
}
