//! Approval through the client's forms, in both eras.

use serde_json::{Value, json};

use super::{assert_quiet, client_at, forms, modern, response, retry, scratch, write, yes};
use crate::support::{Answer, Client};

fn noes() -> [Value; 7] {
    [
        json!({"action": "decline"}),
        json!({"action": "cancel", "content": {"approve": true}}),
        json!({"action": "accept"}),
        json!({"action": "accept", "content": {}}),
        json!({"action": "accept", "content": {"approve": false, "remember": true}}),
        json!({"action": "accept", "content": {"approve": "true"}}),
        json!({"approve": true}),
    ]
}

#[track_caller]
fn assert_is_form(request: &Value) {
    assert_eq!(request["method"], "elicitation/create", "{request}");
    let schema = &request["params"]["requestedSchema"];
    assert_eq!(schema["required"], json!(["approve"]));
    assert_eq!(schema["properties"]["approve"], json!({"type": "boolean", "title": "Approve"}));
    assert!(request["params"]["message"].as_str().unwrap().contains("+two"), "{request}");
}

/// Starts a write, and gives its id and its form.
fn prompt(client: &mut Client) -> (u64, Value) {
    let id = client.begin("tools/call", write("two\n"));
    let form = client.receive();
    assert_is_form(&form);
    (id, form)
}

#[test]
fn only_an_accept_with_approve_true_commits() {
    for revision in ["2025-06-18", "2025-11-25"] {
        let scratch = scratch();
        let mut client = client_at(&scratch, revision, forms());
        let failures = [json!({"error": {"code": -1, "message": "no"}}), json!({"error": 5})];
        for mut reply in noes().map(|no| json!({"result": no})).into_iter().chain(failures) {
            let (id, form) = prompt(&mut client);
            (reply["jsonrpc"], reply["id"]) = ("2.0".into(), form["id"].clone());
            client.send(reply);
            assert!(
                Answer::from(client.reply_to(id))
                    .refused("unapproved")
                    .contains("toolcell approve")
            );
        }
        let (id, form) = prompt(&mut client);
        assert_eq!(scratch.text("a.txt"), "one\n");
        client.send(response(&form, yes()));
        Answer::from(client.reply_to(id)).ok();
        assert_eq!(scratch.text("a.txt"), "two\n");
    }
}

#[test]
fn remember_spares_the_next_form() {
    let scratch = scratch();
    let mut client = client_at(&scratch, "2025-11-25", json!({"elicitation": {"form": {}}}));
    let (id, form) = prompt(&mut client);
    assert_eq!(form["params"]["requestedSchema"]["properties"]["remember"]["default"], false);
    let content = json!({"approve": true, "remember": true});
    client.send(response(&form, json!({"action": "accept", "content": content})));
    Answer::from(client.reply_to(id)).ok();
    Answer::from(client.request("tools/call", write("three\n"))).ok();
    assert_eq!(scratch.text("a.txt"), "three\n");
}

#[test]
fn a_client_that_cannot_show_a_form_is_not_sent_one() {
    let scratch = scratch();
    let links_only = json!({"elicitation": {"url": {}}});
    for (revision, capabilities) in
        [("2025-11-25", json!({})), ("2025-11-25", links_only), ("2025-03-26", forms())]
    {
        let mut client = client_at(&scratch, revision, capabilities);
        for params in [write("two\n"), modern(write("two\n"), json!({}))] {
            Answer::from(client.request("tools/call", params)).refused("unapproved");
        }
    }
    assert_eq!(scratch.text("a.txt"), "one\n");
}

#[test]
fn cancelling_a_call_withdraws_its_form_and_a_late_yes_commits_nothing() {
    let scratch = scratch();
    let mut client = client_at(&scratch, "2025-11-25", forms());
    let (id, form) = prompt(&mut client);
    client.notify("notifications/cancelled", json!({"requestId": id}));
    let withdrawal = client.receive();
    assert_eq!(withdrawal["method"], "notifications/cancelled");
    assert_eq!(withdrawal["params"]["requestId"], form["id"]);
    client.send(response(&form, yes()));
    assert_quiet(&mut client);
    assert_eq!(client.finish().1, [""; 0]);
    assert_eq!(scratch.text("a.txt"), "one\n");
}

#[test]
fn an_unanswered_form_is_withdrawn_before_the_call_is_refused() {
    let scratch = scratch();
    scratch.policy("[limits]\napproval_seconds = 1\n");
    let mut client = client_at(&scratch, "2025-11-25", forms());
    let (id, form) = prompt(&mut client);
    assert_eq!(client.receive()["params"]["requestId"], form["id"]);
    Answer::from(client.reply_to(id)).refused("unapproved");
    assert_eq!(scratch.text("a.txt"), "one\n");
}

#[test]
fn the_end_of_input_is_a_no() {
    let scratch = scratch();
    let mut client = client_at(&scratch, "2025-11-25", forms());
    prompt(&mut client);
    let (status, lines) = client.finish();
    Answer::from(serde_json::from_str::<Value>(lines.last().unwrap()).unwrap())
        .refused("unapproved");
    assert!(status.success());
    assert_eq!(scratch.text("a.txt"), "one\n");
}

#[test]
fn an_answer_gets_past_any_number_of_waiting_calls_which_then_run_in_order() {
    let scratch = scratch();
    let mut client = Client::start(scratch.server(&["--allow", "edit_file"]));
    client.initialize("2025-11-25", forms());
    let (_, form) = prompt(&mut client);
    let word = |n: usize| if n == 0 { "two".to_owned() } else { format!("<{n}>") };
    for n in 0..100 {
        let edits = json!([{"oldText": word(n), "newText": word(n + 1)}]);
        client.begin_call("edit_file", json!({"path": "a.txt", "edits": edits}));
    }
    client.send(response(&form, yes()));
    (0..=100).for_each(|_| drop(Answer::from(client.receive()).ok()));
    assert_eq!(scratch.text("a.txt"), "<100>\n");
}

#[test]
fn at_2026_07_28_a_retry_with_the_state_and_a_yes_commits_once() {
    let scratch = scratch();
    let mut client = Client::start(scratch.server(&[]));
    let mut send = |params: &Value| client.request("tools/call", params.clone());
    let params = modern(write("two\n"), forms());
    for no in noes() {
        let question = send(&params)["result"].take();
        assert_is_form(&question["inputRequests"]["approval"]);
        Answer::from(send(&retry(params.clone(), &question, no))).refused("unapproved");
    }

    let question = send(&params)["result"].take();
    let mut unanswered = params.clone();
    unanswered["requestState"] = question["requestState"].clone();
    let question = send(&unanswered)["result"].take();
    let approved = retry(params, &question, yes());
    let mut stateless = approved.clone();
    stateless.as_object_mut().unwrap().remove("requestState");
    let mut forged = approved.clone();
    forged["requestState"] = "forged".into();
    assert_eq!(send(&forged)["error"]["code"], -32602);
    assert_eq!(scratch.text("a.txt"), "one\n");

    Answer::from(send(&approved)).ok();
    assert_eq!(scratch.text("a.txt"), "two\n");
    scratch.write("a.txt", "one\n");
    assert_eq!(send(&approved)["error"]["code"], -32602);
    assert_eq!(send(&stateless)["result"]["resultType"], "input_required");
    assert_eq!(scratch.text("a.txt"), "one\n");
}
