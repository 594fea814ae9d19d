//! Standard input and output of every kind: their ends, their limits, and cancellation.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{assert_quiet, call, frame, opening, read, scratch};
use crate::support::{Answer, Client};

/// A handshake and `reads` calls, with no line break after the last.
fn script(reads: usize) -> String {
    let calls = (1..=reads).map(|id| frame(id, "tools/call", read()));
    let frames = [opening("2025-11-25", json!({}))].into_iter().chain(calls);
    frames.map(|frame| frame.to_string()).collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn assert_answers(output: impl BufRead, reads: u64, text: &str) {
    let mut ids = Vec::new();
    for line in output.lines().skip(1) {
        let reply: Value = serde_json::from_str(&line.unwrap()).unwrap();
        ids.push(reply["id"].as_u64().unwrap());
        assert_eq!(Answer::from(reply).ok(), text);
    }
    ids.sort_unstable();
    assert_eq!(ids, Vec::from_iter(1..=reads));
}

#[test]
fn everything_sent_before_the_end_of_a_pipe_is_answered_even_a_last_line_with_no_break() {
    let scratch = scratch();
    let mut client = Client::start(scratch.server(&[]));
    client.send_bytes(script(200).as_bytes());
    let (status, lines) = client.finish();
    assert!(status.success());
    assert_answers(lines.join("\n").as_bytes(), 200, "one\n");
}

/// This is the path that Windows and terminals take.
#[test]
fn plain_files_serve_as_input_and_output() {
    let scratch = scratch();
    let (input, output) = (scratch.outside.join("in"), scratch.outside.join("out"));
    scratch.write(&input, script(200));
    let mut server = scratch.server(&[]);
    server.stdin(File::open(input).unwrap()).stdout(File::create(&output).unwrap());
    assert!(server.status().unwrap().success());
    assert_answers(&*scratch.read(output), 200, "one\n");
}

#[cfg(unix)]
#[test]
fn one_socket_serves_as_both_and_is_left_blocking() {
    use std::os::fd::OwnedFd;
    let scratch = scratch();
    let text = "a line of text\n".repeat(2_000);
    scratch.write("a.txt", &text);
    let (mut ours, theirs) = std::os::unix::net::UnixStream::pair().unwrap();
    let end = || OwnedFd::from(theirs.try_clone().unwrap());
    let mut server = scratch.server(&[]).stdin(end()).stdout(end()).spawn().unwrap();
    ours.write_all(script(50).as_bytes()).unwrap();
    ours.shutdown(std::net::Shutdown::Write).unwrap();
    let lines: Vec<_> = BufReader::new(&ours).lines().take(51).map(Result::unwrap).collect();
    assert_answers(lines.join("\n").as_bytes(), 50, &text);
    assert!(server.wait().unwrap().success());
    assert!(!rustix::fs::fcntl_getfl(&theirs).unwrap().contains(rustix::fs::OFlags::NONBLOCK));
}

#[test]
fn a_client_that_leaves_without_a_word_is_no_error() {
    let output = scratch().server(&[]).stdin(Stdio::null()).output().unwrap();
    assert_eq!(
        (output.status.code(), &*output.stdout, &*output.stderr),
        (Some(0), &[][..], &[][..])
    );
}

#[test]
fn a_closed_output_ends_the_server() {
    let scratch = scratch();
    let mut server =
        scratch.server(&[]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    server.stdout = None;
    let mut input = server.stdin.take().unwrap();
    // Another test's child may hold a copy of the pipe for a moment, so one reply is not enough.
    while writeln!(input, "{}", frame(1, "ping", json!({}))).is_ok() {}
    assert!(server.wait().unwrap().success());
}

#[test]
fn a_client_that_stops_reading_is_no_longer_read_and_loses_nothing() {
    let scratch = scratch();
    let mut server =
        scratch.server(&[]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (server.stdin.take().unwrap(), server.stdout.take().unwrap());
    let (sent, progress) = std::sync::mpsc::channel();
    // An error repeats its id, so each line asks for a reply of 1 MiB.
    let line = format!("{}\n", json!({"id": "x".repeat(1 << 20)}));
    std::thread::spawn(move || {
        (0..60).try_for_each(|_| sent.send(input.write_all(line.as_bytes()).is_ok()))
    });
    progress.recv().unwrap();
    let pause = std::time::Duration::from_secs(2);
    let accepted = std::iter::from_fn(|| progress.recv_timeout(pause).ok()).count();
    assert!(accepted < 40, "the server took {accepted} MiB that it could not answer");
    assert_eq!(BufReader::new(output).lines().count(), 60);
    assert!(server.wait().unwrap().success());
}

/// Calls that can write take turns, so the next one runs only once this one has been stopped.
fn long_write() -> Value {
    call("run_command", json!({"cmd": "echo late > a.txt; sleep 3000"}))
}

#[test]
fn a_cancelled_call_stops_changes_nothing_and_gets_no_reply() {
    let scratch = scratch();
    scratch.policy("[limits]\nseconds = 3600\n");
    let mut client = scratch.serve_allowing();
    client.shell("true").ok();
    let running = client.begin("tools/call", long_write());
    let waiting = client.begin("tools/call", super::write("never\n"));
    assert_quiet(&mut client);
    for id in [waiting, running] {
        client.notify("notifications/cancelled", json!({"requestId": id}));
    }
    assert_eq!(client.shell("cat a.txt").ok(), "one\n");
    assert_eq!(client.finish().1, [""; 0]);
}

#[test]
fn a_long_call_does_not_outlast_the_input_and_is_told_so() {
    let scratch = scratch();
    let mut client = scratch.serve_allowing();
    client.begin("tools/call", long_write());
    let (status, lines) = client.finish();
    let [reply] = &lines[..] else { panic!("{lines:?}") };
    assert!(
        status.success() && reply.contains("-32603") && reply.contains("input ended"),
        "{reply}"
    );
    assert_eq!(scratch.text("a.txt"), "one\n");
}

#[test]
fn the_exit_waits_for_a_commit_that_has_begun() {
    let scratch = scratch();
    scratch.policy("[limits]\nseconds = 3600\n");
    let mut client = scratch.serve_allowing();
    let cmd = "for n in $(seq 3000); do echo $n > new$n; done";
    let id = client.begin_call("run_command", json!({"cmd": cmd}));
    let has_begun = |_| {
        std::thread::sleep(std::time::Duration::from_millis(1));
        scratch.ws.join("new1").exists()
    };
    assert!((0..300_000).any(has_begun));
    client.notify("notifications/cancelled", json!({"requestId": id}));
    assert!(client.finish().0.success());
    assert_eq!(scratch.tree().len(), 3001);
}
