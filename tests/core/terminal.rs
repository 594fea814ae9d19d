//! The terminal route, on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};
use serde_json::json;

use super::approval::{with_forms, yes};
use super::{assert_has, failed, passed, request_id, with_probe};
use crate::support::{Answer, Scratch};

struct Terminal {
    screen: File,
    child: Child,
}

impl Terminal {
    fn run(scratch: &Scratch, args: &[&str]) -> Self {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC).unwrap();
        grantpt(&master).unwrap();
        unlockpt(&master).unwrap();
        let name = ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
        let end = || File::options().read(true).write(true).open(&name).unwrap();
        let (input, mut command) = (end(), scratch.command(args));
        tcsetwinsize(&input, Winsize { ws_row: 24, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 })
            .unwrap();
        let child =
            command.env("TERM", "xterm").stdin(input).stdout(end()).stderr(end()).spawn().unwrap();
        Self { screen: master.into(), child }
    }

    /// What is printed up to and with `end`.
    fn until(&mut self, end: &str) -> String {
        let mut seen = Vec::new();
        while !seen.ends_with(end.as_bytes()) {
            let mut byte = [0];
            assert!(
                self.screen.read_exact(&mut byte).is_ok(),
                "no {end:?} in {:?}",
                String::from_utf8_lossy(&seen)
            );
            seen.push(byte[0]);
        }
        String::from_utf8(seen).unwrap()
    }

    /// Waits for the question and types a line. Gives what was shown.
    fn answer(&mut self, line: &str) -> String {
        let shown = self.until("[y/n] ");
        writeln!(self.screen, "{line}").unwrap();
        shown
    }

    fn succeeded(mut self) -> bool {
        // macOS holds a process at its exit until its output is read.
        let _ = self.screen.read_to_end(&mut Vec::new());
        self.child.wait().unwrap().success()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn an_approved_id_lets_that_call_commit_what_was_shown_once() {
    let scratch = with_probe();
    let (before, mut client) = (scratch.tree(), scratch.serve(&[]));
    let mut stamp = |name: &str| client.call("probe", json!({"then": format!("stamp {name}")}));
    let reason = stamp("a").refused("unapproved");
    let id = request_id(&reason);
    assert_has(&failed(scratch.run(&["approve", id])), "needs a terminal");
    assert_eq!(stamp("a").refused("unapproved"), reason);

    let mut terminal = Terminal::run(&scratch, &["approve", id]);
    let shown = terminal.answer("maybe");
    terminal.answer("y");
    assert!(terminal.succeeded());
    stamp("b").refused("unapproved");
    assert_eq!(scratch.tree(), before);

    let text = stamp("a").ok();
    assert_has(&shown, &format!("\u{1b}[32m+{text}\u{1b}[0m"));
    assert_eq!(scratch.text("stamp-a"), text);
    stamp("a").refused("unapproved");
    assert!(!Terminal::run(&scratch, &["approve", id]).succeeded());
    assert_has(&passed(scratch.run(&["log"])), "approved by terminal");
}

#[test]
fn a_no_cancels_the_request_and_a_yes_is_good_for_ten_minutes() {
    let scratch = with_probe();
    let (before, mut client) = (scratch.tree(), scratch.serve(&[]));
    let reason = client.write("plain", "new").refused("unapproved");
    let mut terminal = Terminal::run(&scratch, &["approve", request_id(&reason)]);
    terminal.answer("n");
    assert!(!terminal.succeeded());
    assert_has(&client.write("plain", "new").refused("unapproved"), "the user refused");

    let mut retry_after = |seconds| {
        let reason = client.write("plain", "new").refused("unapproved");
        let mut terminal = Terminal::run(&scratch, &["approve", request_id(&reason)]);
        terminal.answer("y");
        assert!(terminal.succeeded());
        let then = std::time::SystemTime::now() - std::time::Duration::from_secs(seconds);
        for file in scratch.state().join("pending-1").read_dir().unwrap() {
            File::open(file.unwrap().path()).unwrap().set_modified(then).unwrap();
        }
        client.write("plain", "new")
    };
    retry_after(600).refused("unapproved");
    assert_eq!(scratch.tree(), before);
    retry_after(540).ok();
    assert_eq!(scratch.text("plain"), "new");
}

#[test]
fn left_running_it_prompts_as_requests_come_a_screen_at_a_time() {
    let scratch = with_probe();
    let (mut terminal, mut client) = (Terminal::run(&scratch, &["approve"]), scratch.serve(&[]));
    terminal.until("Waiting for requests");
    let content: String = (1..=30).map(|line| format!("line {line}\u{1b}[A\n")).collect();
    let id = client.begin_call("write_file", json!({"path": "long", "content": content}));
    let (first, second) = (terminal.answer(""), terminal.answer("y"));
    assert!(
        first.contains("+line 1\\u{1b}[A")
            && first.contains("Enter for more")
            && !first.contains("line 30"),
        "{first}"
    );
    assert_has(&second, "+line 30");
    Answer::from(client.reply_to(id)).ok();
    assert_eq!(scratch.text("long"), content);

    let id = client.begin_call("delete_path", json!({"path": "long"}));
    assert_has(&terminal.answer("n"), "delete long");
    assert_has(&Answer::from(client.reply_to(id)).refused("unapproved"), "the user refused");
    assert_eq!(scratch.text("long"), content);
}

#[test]
fn the_first_answer_from_either_route_wins() {
    let scratch = with_probe();
    let (mut terminal, mut client) =
        (Terminal::run(&scratch, &["approve"]), with_forms(&scratch, &[]));
    let id = client.begin_call("write_file", json!({"path": "plain", "content": "by form"}));
    let form = client.form();
    terminal.until("[y/n] ");
    client.send(json!({"jsonrpc": "2.0", "id": form["id"], "result": yes()}));
    Answer::from(client.reply_to(id)).ok();
    terminal.until("This request has ended");

    client.begin_call("write_file", json!({"path": "plain", "content": "by terminal"}));
    client.form();
    terminal.answer("y");
    Answer::from(
        std::iter::repeat_with(|| client.receive())
            .find(|frame| frame["method"].is_null())
            .unwrap(),
    )
    .ok();
    assert_eq!(scratch.text("plain"), "by terminal");
}

#[test]
fn call_and_undo_ask_at_their_own_terminal_or_give_an_id() {
    let scratch = with_probe();
    let write = ["call", "write_file", r#"{"path": "plain", "content": "new"}"#];
    let mut terminal = Terminal::run(&scratch, &write);
    assert_has(&terminal.answer("y"), "+new");
    assert!(terminal.succeeded());

    let mut terminal = Terminal::run(&scratch, &["undo"]);
    assert_has(&terminal.answer("n"), "-new");
    assert!(!terminal.succeeded());
    let reason = failed(scratch.run(&["undo"]));
    assert_eq!(scratch.text("plain"), "new");

    let mut terminal = Terminal::run(&scratch, &["approve", request_id(&reason)]);
    terminal.answer("y");
    assert!(terminal.succeeded());
    passed(scratch.run(&["undo"]));
    assert_eq!(scratch.text("plain"), "text");
}

#[test]
fn add_asks_before_it_builds_and_before_it_installs() {
    let scratch = Scratch::new();
    let before = scratch.write("crate/Cargo.toml", "").tree();
    let probe = super::PROBE.to_str().unwrap();
    for (source, question, answer) in [
        ("crate", "outside the sandbox", "n"),
        (probe, "Tool probe", "n"),
        (probe, "Tool probe", "y"),
    ] {
        let mut terminal = Terminal::run(&scratch, &["add", source]);
        assert_has(&terminal.answer(answer), question);
        terminal.until(if answer == "y" { "Added probe." } else { "Nothing was installed." });
        assert_eq!(terminal.succeeded(), answer == "y");
        assert_eq!(scratch.run(&["call", "probe"]).status.success(), answer == "y");
    }
    assert_eq!(scratch.tree(), before);
}
