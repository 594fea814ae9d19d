//! The revisions with a handshake, whose requests belong to a session.

use reqwest::Method;
use serde_json::json;

use super::{Events, Server, status, token};
use crate::mcp::{HANDSHAKE_REVISIONS, frame, read, response, scratch, write, yes};
use crate::support::Answer;

#[tokio::test]
async fn a_session_serves_calls_until_it_is_deleted() {
    let scratch = scratch();
    let (server, token) = (Server::start(&scratch, &[]), token(&scratch, &["a"]));
    for revision in HANDSHAKE_REVISIONS {
        let session = server.session(&token, revision).await;
        assert_eq!(session.call(1, read()).await.answer().await.ok(), "one\n");
        assert_eq!(status(session.request(Method::DELETE)).await, 204);
        assert_eq!(status(session.post(&frame(2, "ping", json!({})))).await, 404);
    }
}

#[tokio::test]
async fn a_form_comes_on_the_calls_own_stream_and_only_its_identity_can_answer() {
    let scratch = scratch();
    let server = Server::start(&scratch, &[]);
    let session = server.session(&token(&scratch, &["a"]), "2025-11-25").await;
    let mut events = session.call(1, write("two\n")).await;
    let approval = response(&events.next().await.unwrap(), yes());

    let mut other = server.session(&token(&scratch, &["b"]), "2025-11-25").await;
    assert_eq!(status(other.post(&approval)).await, 202);
    other.id.clone_from(&session.id);
    for request in
        [other.post(&approval), other.request(Method::GET), other.request(Method::DELETE)]
    {
        assert_eq!(status(request).await, 404);
    }
    assert_eq!(scratch.text("a.txt"), "one\n");

    assert_eq!(status(session.post(&approval)).await, 202);
    events.answer().await.ok();
    assert_eq!(scratch.text("a.txt"), "two\n");
}

#[tokio::test]
async fn a_batch_is_served_at_2025_03_26_only_and_only_if_all_of_it_is_sound() {
    let scratch = scratch();
    let (server, token) = (Server::start(&scratch, &["--allow", "*"]), token(&scratch, &["a"]));
    let note = json!({"jsonrpc": "2.0", "method": "notifications/unheard-of"});
    let batch = json!([frame(1, "tools/call", write("two\n")), note, frame(2, "ping", json!({}))]);
    assert_eq!(status(server.session(&token, "2025-06-18").await.post(&batch)).await, 400);
    let session = server.session(&token, "2025-03-26").await;
    assert_eq!(status(session.post(&json!([batch[0], 5]))).await, 400);
    assert_eq!(status(session.post(&json!([note]))).await, 202);
    assert_eq!(scratch.text("a.txt"), "one\n");

    let mut events = Events::of(session.post(&batch)).await;
    let mut replies = [events.next().await.unwrap(), events.next().await.unwrap()];
    assert_eq!(events.next().await, None);
    replies.sort_by_key(|reply| reply["id"].as_u64());
    Answer::from(replies[0].clone()).ok();
    assert_eq!((&replies[1]["result"], &*scratch.text("a.txt")), (&json!({}), "two\n"));
}

#[tokio::test]
async fn an_identity_may_have_1024_sessions() {
    let scratch = scratch();
    let server = Server::start(&scratch, &["--rate-limit", "100000"]);
    let token = token(&scratch, &["a"]);
    let first = server.session(&token, "2025-11-25").await;
    for _ in 1..1024 {
        let mut opened = Events::of(server.open(&token, "2025-11-25")).await;
        while opened.next().await.is_some() {}
    }
    assert_eq!(status(server.open(&token, "2025-11-25")).await, 429);
    assert_eq!(status(first.request(Method::DELETE)).await, 204);
    assert_eq!(status(server.open(&token, "2025-11-25")).await, 200);
}

#[tokio::test]
#[ignore = "waits 31 minutes"]
async fn a_session_may_be_idle_for_thirty_minutes() {
    let scratch = scratch();
    let (server, token) = (Server::start(&scratch, &[]), token(&scratch, &["a"]));
    let used = server.session(&token, "2025-11-25").await;
    let idle = server.session(&token, "2025-11-25").await;
    let minutes = |count: u64| tokio::time::sleep(std::time::Duration::from_secs(count * 60));
    minutes(29).await;
    assert_eq!(used.call(1, read()).await.answer().await.ok(), "one\n");
    minutes(2).await;
    assert_eq!(used.call(2, read()).await.answer().await.ok(), "one\n");
    assert_eq!(status(idle.post(&frame(1, "ping", json!({})))).await, 404);
}
