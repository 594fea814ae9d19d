//! Which folders are the workspace when the client has roots.

use std::path::Path;

use serde_json::{Value, json};

use super::{assert_quiet, client_at, modern, read, response, retry, scratch, write, yes};
use crate::support::{Answer, Client, Scratch};

fn has_roots() -> Value {
    json!({"roots": {"listChanged": true}, "elicitation": {}})
}

fn roots(folders: &[&Path]) -> Value {
    let root = |folder| json!({"uri": url::Url::from_file_path(folder).unwrap().as_str()});
    json!({"roots": folders.iter().map(root).collect::<Value>()})
}

/// A server that was named no folder.
fn started_in(scratch: &Scratch, folder: &Path) -> Client {
    let mut command = scratch.command(&["serve"]);
    command.current_dir(folder);
    Client::start(command)
}

fn question(client: &mut Client) -> Value {
    let request = client.receive();
    assert_eq!(request["method"], "roots/list", "{request}");
    request
}

#[test]
fn the_first_call_waits_for_the_roots_and_later_ones_follow_a_change() {
    let scratch = scratch();
    scratch.write("../first é/a.txt", "first\n").write("../second/a.txt", "second\n");
    let mut client = started_in(&scratch, &scratch.ws);
    client.initialize("2025-11-25", has_roots());
    for (folder, text) in [("first é", "first\n"), ("second", "second\n")] {
        let id = client.begin("tools/call", read());
        let request = question(&mut client);
        assert_quiet(&mut client);
        client.send(response(&request, roots(&[&scratch.outside.join(folder)])));
        assert_eq!(Answer::from(client.reply_to(id)).ok(), text);
        let current = scratch.ws.join("a.txt");
        client.call("read_file", json!({"path": current})).refused("outside-workspace");
        client.notify("notifications/roots/list_changed", json!({}));
    }
}

#[test]
fn roots_never_widen_a_named_folder() {
    let scratch = scratch();
    scratch.write("../secret.txt", "secret");
    let mut client = client_at(&scratch, "2025-11-25", has_roots());
    client.notify("notifications/roots/list_changed", json!({}));
    assert_quiet(&mut client);
    let mut params =
        modern(super::call("read_file", json!({"path": "../secret.txt"})), has_roots());
    params["inputResponses"]["roots"] = roots(&[&scratch.outside]);
    Answer::from(client.request("tools/call", params)).refused("outside-workspace");
    assert_eq!(client.call("read_file", json!({"path": "a.txt"})).ok(), "one\n");
}

#[test]
fn without_a_usable_root_the_workspace_is_the_current_folder() {
    let scratch = scratch();
    let top = scratch.ws.ancestors().last().unwrap();
    let unusable = [top, &scratch.home, &scratch.ws.join("missing"), &scratch.ws.join("a.txt")];
    let remote = json!({"roots": [{"uri": "git://localhost/tmp"}]});
    for answer in [roots(&[]), roots(&unusable), remote, json!({"roots": 5})] {
        let mut client = started_in(&scratch, &scratch.ws);
        client.initialize("2025-11-25", has_roots());
        let request = question(&mut client);
        client.send(response(&request, answer));
        assert_eq!(client.call("read_file", json!({"path": "a.txt"})).ok(), "one\n");
    }
    let mut client = started_in(&scratch, &scratch.ws).initialized();
    assert_eq!(client.call("read_file", json!({"path": "a.txt"})).ok(), "one\n");
}

#[test]
fn a_client_that_stays_silent_about_its_roots_gets_the_current_folder_until_it_has_others() {
    let scratch = scratch();
    scratch.write("../other/a.txt", "other\n");
    let mut client = started_in(&scratch, &scratch.ws);
    client.initialize("2025-11-25", has_roots());
    question(&mut client);
    assert_eq!(client.call("read_file", json!({"path": "a.txt"})).ok(), "one\n");

    client.notify("notifications/roots/list_changed", json!({}));
    let request = question(&mut client);
    client.send(response(&request, roots(&[&scratch.outside.join("other")])));
    assert_eq!(client.call("read_file", json!({"path": "a.txt"})).ok(), "other\n");
}

#[test]
fn started_in_the_home_or_top_folder_it_lists_tools_and_reads_nothing() {
    let scratch = scratch();
    let file = scratch.home.join("notes.txt");
    scratch.write(&file, "private");
    for folder in [&scratch.home, scratch.ws.ancestors().last().unwrap()] {
        let mut client = started_in(&scratch, folder).initialized();
        assert!(client.request("tools/list", json!({}))["result"]["tools"][0].is_object());
        let answer = client.call("read_file", json!({"path": file}));
        assert!(answer.refusal.is_some() && answer.text.contains("toolcell serve"), "{answer:?}");
    }
}

#[test]
fn at_2026_07_28_each_retry_brings_the_roots() {
    let scratch = scratch();
    let mut client = started_in(&scratch, &scratch.home);
    let mut params = modern(write("two\n"), has_roots());
    let first = client.request("tools/call", params.clone())["result"].take();
    assert_eq!(first["inputRequests"], json!({"roots": {"method": "roots/list"}}));
    params["inputResponses"]["roots"] = roots(&[&scratch.ws]);
    let second = client.request("tools/call", params.clone())["result"].take();
    assert_eq!(second["inputRequests"]["roots"], first["inputRequests"]["roots"]);
    Answer::from(client.request("tools/call", retry(params, &second, yes()))).ok();
    assert_eq!(scratch.text("a.txt"), "two\n");
}
