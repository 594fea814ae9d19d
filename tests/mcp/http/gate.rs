//! The statuses with which a request is turned away, each beside a twin that passes.

use reqwest::Method;
use serde_json::json;

use super::{Events, Server, status, token};
use crate::mcp::{REQUEST_BYTES, frame, modern, opening, read, scratch, write};

#[tokio::test]
async fn only_a_live_token_passes_and_the_health_check_needs_none() {
    let scratch = scratch();
    let server = Server::start(&scratch, &["--allow", "*"]);
    let (good, other) = (token(&scratch, &["a"]), token(&scratch, &["b"]));
    assert_eq!(server.answer(&good, read()).await.ok(), "one\n");
    assert_eq!(status(server.request(Method::GET, "/health")).await, 200);
    assert_eq!(status(server.request(Method::GET, "/").bearer_auth(&good)).await, 404);

    let bare = || server.modern("tools/call", write("two\n"));
    let refusal = bare().send().await.unwrap();
    assert!(refusal.status() == 401 && refusal.headers()["www-authenticate"] == "Bearer");
    assert_eq!(status(bare().header("authorization", format!("Basic {good}"))).await, 401);
    for bad in ["", "x", &good[..good.len() - 1], &other.replace("_b_", "_a_"), "toolcell_../a_0"] {
        assert_eq!(status(bare().bearer_auth(bad)).await, 401, "{bad}");
    }
    for method in [Method::GET, Method::DELETE] {
        assert_eq!(status(server.request(method, "/mcp")).await, 401);
    }

    assert!(scratch.run(&["token", "revoke", "a"]).status.success());
    assert_eq!(status(bare().bearer_auth(&good)).await, 401);
    let renewed = token(&scratch, &["a"]);
    assert_eq!(status(bare().bearer_auth(&good)).await, 401);
    assert_eq!(scratch.text("a.txt"), "one\n");
    Events::of(bare().header("authorization", format!("bearer {renewed}")))
        .await
        .answer()
        .await
        .ok();
    assert_eq!(scratch.text("a.txt"), "two\n");
}

#[tokio::test]
async fn a_token_stops_working_when_it_expires() {
    let scratch = scratch();
    let server = Server::start(&scratch, &[]);
    let lasting = token(&scratch, &["lasting", "--expires", "1h"]);
    let brief = token(&scratch, &["brief", "--expires", "1s"]);
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    assert_eq!(status(server.call(&brief, read())).await, 401);
    assert_eq!(status(server.call(&lasting, read())).await, 200);
}

#[tokio::test]
async fn a_foreign_origin_or_host_is_forbidden_with_or_without_a_token() {
    let scratch = scratch();
    let flags = ["--allow", "*", "--host", "tools.test", "--origin", "https://app.test"];
    let (server, token) = (Server::start(&scratch, &flags), token(&scratch, &["a"]));
    let own = format!("http://{}", server.address);
    for (name, value) in [("origin", &*own), ("origin", "https://app.test"), ("host", "tools.test")]
    {
        assert_eq!(status(server.call(&token, read()).header(name, value)).await, 200, "{value}");
    }
    for (name, value) in
        [("origin", "https://other.test"), ("origin", "null"), ("host", "other.test")]
    {
        assert_eq!(status(server.call(&token, write("two\n")).header(name, value)).await, 403);
        assert_eq!(status(server.modern("tools/list", json!({})).header(name, value)).await, 403);
    }
    assert_eq!(scratch.text("a.txt"), "one\n");
}

#[tokio::test]
async fn a_body_of_64_mib_passes_and_a_longer_one_is_too_large_declared_or_not() {
    let scratch = scratch();
    let (server, token) = (Server::start(&scratch, &[]), token(&scratch, &["a"]));
    let padded = |length| {
        let text = opening("2025-11-25", json!({})).to_string();
        " ".repeat(length - text.len()) + &text
    };
    let post = || {
        let request = server.request(Method::POST, "/mcp").bearer_auth(&token);
        request.header("content-type", "application/json")
    };
    assert_eq!(status(post().body(padded(REQUEST_BYTES))).await, 200);
    assert_eq!(status(post().body(padded(REQUEST_BYTES + 1))).await, 413);
    let chunks = futures::stream::iter([std::io::Result::Ok(padded(REQUEST_BYTES + 1))]);
    assert_eq!(status(post().body(reqwest::Body::wrap_stream(chunks))).await, 413);

    for text in ["", "{", "[", &"{\"a\":".repeat(100_000)] {
        let refusal = post().body(text.to_owned()).send().await.unwrap();
        assert_eq!(refusal.status(), 400);
        assert!(refusal.text().await.unwrap().contains("-32700"));
    }
}

#[tokio::test]
async fn too_many_requests_are_refused_for_that_identity_alone_and_only_for_a_while() {
    let scratch = scratch();
    let server = Server::start(&scratch, &["--rate-limit", "2"]);
    let (hasty, calm) = (token(&scratch, &["hasty"]), token(&scratch, &["calm"]));
    let list = |token: &str| server.modern("tools/list", json!({})).bearer_auth(token);
    let replies =
        futures::future::try_join_all((0..40).map(|_| list(&hasty).send())).await.unwrap();
    let (passed, refused): (Vec<_>, _) = replies.into_iter().partition(|it| it.status() == 200);
    assert!((2..20).contains(&passed.len()), "{} passed", passed.len());
    assert!(refused.iter().all(|it| it.status() == 429 && it.headers()["retry-after"] == "1"));
    assert_eq!(status(list(&calm)).await, 200);
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    assert_eq!(status(list(&hasty)).await, 200);
}

#[tokio::test]
async fn an_identity_may_hold_only_so_many_requests_open() {
    let scratch = scratch();
    // That leaves 193 MiB, and each request below counts for just under 1 MiB.
    scratch.policy("[limits]\nrequest_mib = 1\n");
    let server = Server::start(&scratch, &["--rate-limit", "100000"]);
    let (holder, other) = (token(&scratch, &["holder"]), token(&scratch, &["other"]));
    let wanted = modern(json!({"notifications": {}}), json!({}));
    let body = format!("{}{}", " ".repeat(767 << 10), frame(1, "subscriptions/listen", wanted));
    let listen = |token: &str| {
        let request = server.modern("subscriptions/listen", json!({})).bearer_auth(token);
        request.body(body.clone())
    };
    let mut open = Vec::new();
    for _ in 0..193 {
        open.push(Events::of(listen(&holder)).await);
    }
    assert_eq!((status(listen(&holder)).await, status(listen(&other)).await), (429, 200));
    open.pop();
    let room = async { while status(listen(&holder)).await != 200 {} };
    tokio::time::timeout(super::PATIENCE, room).await.unwrap();
}
