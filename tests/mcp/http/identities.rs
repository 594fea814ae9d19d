//! What a token allows, and how identities are kept apart.

use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::{Events, Server, token};
use crate::mcp::fixtures::{install, with_progress};
use crate::mcp::{call, read, retry, scratch, write, yes};

#[tokio::test]
async fn a_tokens_limits_hold_against_a_server_that_allows_everything() {
    let scratch = scratch();
    let policy = "[tools]\nwrite_file = \"review\"\n[paths]\nhide = [\"b.txt\"]\n";
    scratch.write("../floor.toml", policy).write("b.txt", "b");
    let reader = token(&scratch, &["reader", "--read-only"]);
    let narrow = token(&scratch, &["narrow", "--tool", "READ_FILE"]);
    let held = token(&scratch, &["held", "--policy", "../floor.toml"]);
    scratch.write("../floor.toml", "");
    let server = Server::start(&scratch, &["--allow", "*"]);

    for token in [&reader, &narrow] {
        assert_eq!(server.answer(token, read()).await.ok(), "one\n");
        assert_eq!(server.reply(token, write("two\n")).await["error"]["code"], -32602);
    }
    let list = server.modern("tools/list", json!({})).bearer_auth(&narrow);
    let list = Events::of(list).await.next().await.unwrap();
    assert_eq!(list["result"]["tools"].as_array().unwrap().len(), 1);
    assert_eq!(server.reply(&held, write("two\n")).await["result"]["resultType"], "input_required");
    let hidden = call("read_file", json!({"path": "b.txt"}));
    server.answer(&held, hidden.clone()).await.refused("denied");
    assert_eq!(server.answer(&reader, hidden).await.ok(), "b");
    assert_eq!(scratch.text("a.txt"), "one\n");
}

#[tokio::test]
async fn a_tokens_policy_cannot_loosen_the_servers() {
    let scratch = scratch();
    let policy = "[tools]\n\"*\" = \"allow\"\n[paths]\npermit = [\".env\"]\n";
    scratch.write("../wide.toml", policy).write(".env", "KEY=1");
    let token = token(&scratch, &["wide", "--policy", "../wide.toml"]);
    let server = Server::start(&scratch, &[]);
    assert_eq!(
        server.reply(&token, write("two\n")).await["result"]["resultType"],
        "input_required"
    );
    server.answer(&token, call("read_file", json!({"path": ".env"}))).await.refused("denied");
    assert_eq!(scratch.text("a.txt"), "one\n");
}

#[tokio::test]
async fn one_identity_can_neither_answer_anothers_request_nor_undo_its_commit() {
    let scratch = scratch();
    let server = Server::start(&scratch, &["--allow", "undo_changes"]);
    let (first, second) = (token(&scratch, &["first"]), token(&scratch, &["second"]));
    let question = server.reply(&first, write("two\n")).await["result"].take();
    let approved = retry(write("two\n"), &question, yes());
    assert_eq!(server.reply(&second, approved.clone()).await["error"]["code"], -32602);
    assert_eq!(scratch.text("a.txt"), "one\n");
    server.answer(&first, approved).await.ok();

    let log = String::from_utf8(scratch.run(&["log", "--json"]).stdout).unwrap();
    let commit: Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
    assert_eq!(commit["identity"], "first", "{log}");
    for arguments in [json!({}), json!({"all": true}), json!({"id": commit["commit"]})] {
        server.answer(&second, call("undo_changes", arguments)).await.refused("failed");
    }
    assert_eq!(scratch.text("a.txt"), "two\n");
    server.answer(&first, call("undo_changes", json!({"id": commit["commit"]}))).await.ok();
    assert_eq!(scratch.text("a.txt"), "one\n");
}

#[tokio::test]
async fn an_identity_that_asks_for_every_cell_leaves_another_its_turn() {
    let scratch = scratch();
    install(&scratch);
    scratch.policy("[limits]\nseconds = 3600\n");
    let server = Server::start(&scratch, &[]);
    let session = server.session(&token(&scratch, &["greedy"]), "2025-11-25").await;
    let mut held = Vec::new();
    for id in 0..40 {
        held.push(session.call(id, with_progress("hold_a_cell")).await);
    }
    assert_eq!(held[0].next().await.unwrap()["params"]["message"], "started");
    assert_eq!(server.answer(&token(&scratch, &["modest"]), read()).await.ok(), "one\n");
}

#[tokio::test]
async fn revoking_a_token_ends_its_streams_and_its_calls() {
    let scratch = scratch();
    install(&scratch);
    scratch.policy("[limits]\nseconds = 3600\n");
    let (server, token) = (Server::start(&scratch, &[]), token(&scratch, &["a"]));
    let session = server.session(&token, "2025-11-25").await;
    let listening = Events::of(session.request(Method::GET)).await;
    let mut early = session.call(1, with_progress("hold_a_cell")).await;
    assert!(early.next().await.is_some());
    let mut late = Events::of(server.call(&token, with_progress("hold_a_cell"))).await;
    assert!(late.next().await.is_some());
    assert!(scratch.run(&["token", "revoke", "a"]).status.success());
    for mut events in [listening, early, late] {
        assert!(events.next().await.is_none_or(|last| last["error"].is_object()));
    }
}

#[tokio::test]
async fn parallel_edits_of_one_file_by_several_identities_all_land() {
    let scratch = scratch();
    let lines = |word: &str| (0..64).map(|n| format!("{word} {n}.\n")).collect::<String>();
    scratch.write("a.txt", lines("old"));
    let server = Server::start(&scratch, &["--allow", "edit_file"]);
    let tokens = ["a", "b", "c", "d"].map(|name| token(&scratch, &[name]));
    let edit = |n: usize| {
        let edits = json!([{"oldText": format!("old {n}."), "newText": format!("new {n}.")}]);
        server.answer(&tokens[n % 4], call("edit_file", json!({"path": "a.txt", "edits": edits})))
    };
    join_all((0..64).map(edit)).await.into_iter().for_each(|answer| drop(answer.ok()));
    assert_eq!(scratch.text("a.txt"), lines("new"));
}
