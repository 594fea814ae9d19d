//! Slow and abandoned connections, and the server's own stop.

use std::time::Duration;

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::{Events, PATIENCE, Server, token};
use crate::mcp::fixtures::{install, with_progress};
use crate::mcp::{read, scratch};

/// Sends `start` and then `drip` again and again; gives what came back before the server hung up.
async fn dropped(server: &Server, start: &str, drip: &str) -> String {
    let mut stream = TcpStream::connect(&server.address).await.unwrap();
    let (mut incoming, mut outgoing) = stream.split();
    outgoing.write_all(start.as_bytes()).await.unwrap();
    let dripping = async {
        loop {
            sleep(Duration::from_millis(100)).await;
            let _ = outgoing.write_all(drip.as_bytes()).await;
        }
    };
    let mut reply = Vec::new();
    tokio::select! {
        ended = timeout(PATIENCE, incoming.read_to_end(&mut reply)) => drop(ended.unwrap()),
        () = dripping => {}
    }
    String::from_utf8(reply).unwrap()
}

#[tokio::test]
async fn a_silent_idle_or_trickling_connection_is_dropped() {
    let scratch = scratch();
    let server = Server::start(&scratch, &["--client-timeout", "1"]);
    let start = "POST /mcp HTTP/1.1\r\nHost: localhost\r\n";
    let token = token(&scratch, &["a"]);
    let head = format!("{start}Authorization: Bearer {token}\r\nContent-Length: 999999\r\n\r\n");
    let (_, _, idle, stalled, trickled) = tokio::join!(
        dropped(&server, "", ""),
        dropped(&server, start, "A: b\r\n"),
        dropped(&server, "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n", ""),
        dropped(&server, &head, ""),
        dropped(&server, &head, " "),
    );
    assert!(idle.starts_with("HTTP/1.1 200"), "{idle}");
    assert!([stalled, trickled].iter().all(|reply| reply.starts_with("HTTP/1.1 408")));
}

#[tokio::test]
async fn a_body_that_keeps_coming_may_outlast_the_client_timeout() {
    let scratch = scratch();
    let server = Server::start(&scratch, &["--client-timeout", "3"]);
    let token = token(&scratch, &["a"]);
    let opening = crate::mcp::opening("2025-11-25", json!({})).to_string();
    let parts = std::iter::repeat_n(" ".repeat(4 << 10), 40).chain([opening]);
    let parts = futures::StreamExt::then(futures::stream::iter(parts), |part| async {
        sleep(Duration::from_millis(100)).await;
        std::io::Result::Ok(part)
    });
    let request = server.open(&token, "2025-11-25").body(reqwest::Body::wrap_stream(parts));
    assert_eq!(super::status(request).await, 200);
}

#[tokio::test]
async fn the_head_of_a_request_may_take_64_kib() {
    let server = Server::start(&scratch(), &[]);
    let start = "GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nA: ";
    let head = |bytes: usize| format!("{start}{}\r\n\r\n", "a".repeat(bytes - start.len() - 4));
    for (bytes, status) in [(64 << 10, "HTTP/1.1 200"), ((64 << 10) + 1, "HTTP/1.1 431")] {
        let reply = dropped(&server, &head(bytes), "").await;
        assert!(reply.starts_with(status), "{bytes}: {reply}");
    }
}

#[tokio::test]
async fn a_connection_that_takes_no_replies_is_dropped() {
    let server = Server::start(&scratch(), &["--client-timeout", "1"]);
    let mut stream = TcpStream::connect(&server.address).await.unwrap();
    let requests = "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(1_000);
    let flood = async { while stream.write_all(requests.as_bytes()).await.is_ok() {} };
    timeout(PATIENCE, flood).await.unwrap();
}

#[tokio::test]
async fn a_call_that_outlasts_the_client_timeout_is_not_cut_off() {
    let scratch = scratch();
    let server = Server::start(&scratch, &["--client-timeout", "1", "--allow", "*"]);
    let slow = crate::mcp::call("run_command", json!({"cmd": "sleep 2; echo done"}));
    assert_eq!(server.answer(&token(&scratch, &["a"]), slow).await.ok(), "done\n");
}

#[tokio::test]
async fn an_abandoned_call_gives_its_cell_back_in_both_eras() {
    let scratch = scratch();
    install(&scratch);
    scratch.policy("[limits]\nseconds = 3600\n");
    let (server, token) = (Server::start(&scratch, &[]), token(&scratch, &["a"]));
    let session = server.session(&token, "2025-11-25").await;
    for id in 0..20 {
        let early = session.call(id, with_progress("hold_a_cell")).await;
        let late = Events::of(server.call(&token, with_progress("hold_a_cell"))).await;
        for mut events in [early, late] {
            assert_eq!(events.next().await.unwrap()["params"]["message"], "started");
        }
    }
    assert_eq!(server.answer(&token, read()).await.ok(), "one\n");
}

#[cfg(unix)]
#[tokio::test]
async fn sigterm_finishes_calls_refuses_open_forms_ends_streams_and_exits_cleanly() {
    use rustix::process::{Pid, Signal, kill_process};
    let scratch = scratch();
    install(&scratch);
    scratch.policy("[limits]\nseconds = 3\n");
    let (mut server, token) = (Server::start(&scratch, &[]), token(&scratch, &["a"]));
    let session = server.session(&token, "2025-11-25").await;
    let mut listening = Events::of(session.request(reqwest::Method::GET)).await;
    let mut asking = session.call(1, crate::mcp::write("two\n")).await;
    assert_eq!(asking.next().await.unwrap()["method"], "elicitation/create");
    let mut running = session.call(2, with_progress("hold_a_cell")).await;
    assert!(running.next().await.is_some());
    let _idle = TcpStream::connect(&server.address).await.unwrap();

    kill_process(Pid::from_child(&server.child), Signal::TERM).unwrap();
    assert_eq!(listening.next().await, None);
    asking.answer().await.refused("unapproved");
    running.answer().await.refused("limit");
    assert!(server.child.wait().unwrap().success());
    assert_eq!(scratch.text("a.txt"), "one\n");
}

#[cfg(unix)]
#[tokio::test]
async fn a_second_signal_ends_the_wait_for_a_call() {
    use rustix::process::{Pid, Signal, kill_process};
    let scratch = scratch();
    install(&scratch);
    scratch.policy("[limits]\nseconds = 3600\n");
    let (mut server, token) = (Server::start(&scratch, &[]), token(&scratch, &["a"]));
    let mut running = Events::of(server.call(&token, with_progress("hold_a_cell"))).await;
    assert!(running.next().await.is_some());
    // Signals that come together count as one, so they go on for less than the 25 s of a drain.
    let pid = Pid::from_child(&server.child);
    let status = (0..200).find_map(|_| {
        kill_process(pid, Signal::TERM).unwrap();
        std::thread::sleep(Duration::from_millis(100));
        server.child.try_wait().unwrap()
    });
    assert!(status.is_some_and(|status| status.success()), "{status:?}");
}

#[cfg(unix)]
#[tokio::test]
#[ignore = "waits 45 seconds"]
async fn a_stop_waits_25_seconds_for_a_call() {
    use rustix::process::{Pid, Signal, kill_process};
    for (seconds, contents) in [(20, "two\n"), (40, "one\n")] {
        let scratch = scratch();
        scratch.policy("[limits]\nseconds = 3600\n");
        let (mut server, token) =
            (Server::start(&scratch, &["--allow", "*"]), token(&scratch, &["a"]));
        let line = |cmd: &str| crate::mcp::call("run_command", json!({"cmd": cmd}));
        server.answer(&token, line("sleep 0")).await.ok();
        let session = server.session(&token, "2025-11-25").await;
        let _running = session.call(1, line(&format!("echo two > a.txt; sleep {seconds}"))).await;
        kill_process(Pid::from_child(&server.child), Signal::TERM).unwrap();
        assert!(server.child.wait().unwrap().success());
        assert_eq!(scratch.text("a.txt"), contents);
    }
}
