//! Launching a server by its id, and registering one.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{Ran, assert_has, run, write_program};
use crate::support::{Client, Scratch};

fn launch(scratch: &Scratch, args: &[&str]) -> Ran {
    run(scratch.command(&["launch"]).args(args))
}

fn define(scratch: &Scratch, argv: Value, more: &str) {
    scratch.policy(&format!("[servers.docs]\nargv = {argv}\n{more}"));
}

fn script(scratch: &Scratch, text: &str) -> String {
    let path = scratch.outside.join("docs-mcp");
    write_program(scratch, &path, text);
    path.to_str().unwrap().to_owned()
}

fn log_text(scratch: &Scratch) -> String {
    scratch.text(scratch.state().join("log/calls.jsonl"))
}

/// Each line's event and outcome.
fn log(scratch: &Scratch) -> Vec<String> {
    let brief = |line: &str| {
        let entry: Value = serde_json::from_str(line).unwrap();
        format!("{} {}", entry["event"].as_str().unwrap(), entry["outcome"].as_str().unwrap())
    };
    log_text(scratch).lines().map(brief).collect()
}

#[track_caller]
fn assert_refused(ran: Ran, word: &str) {
    assert!(ran.err.starts_with(&format!("toolcell: {word}: ")), "{}", ran.err);
    assert_eq!((ran.status, &*ran.out), (126, ""));
}

#[test]
fn the_argv_is_exact_and_the_exit_status_passes_through() {
    let scratch = Scratch::new();
    let program = script(&scratch, r#"printf '[%s]' "$@"; exit 7"#);
    define(&scratch, json!([program, "$(touch marker)", "${HOME}", "", "a b; *", "~"]), "");
    let ran = launch(&scratch, &["docs"]);
    assert_eq!((ran.status, &*ran.out), (7, "[$(touch marker)][${HOME}][][a b; *][~]"));
    assert!(scratch.tree().is_empty());
}

#[test]
fn the_environment_is_only_what_is_promised() {
    let scratch = Scratch::new();
    define(&scratch, json!(["/usr/bin/env"]), "env = { DOCS = '$(id)' }");
    let mut command = scratch.command(&["launch", "docs"]);
    command.envs([
        ("PATH", "/caller"),
        ("LD_PRELOAD", ""),
        ("NODE_OPTIONS", "-r x"),
        ("GITHUB_TOKEN", "t"),
    ]);
    let ran = run(command.envs([("LANG", "C"), ("TZ", "UTC")]));
    let mut found: Vec<_> = ran.out.lines().collect();
    found.sort();
    let brew = if cfg!(target_os = "macos") { "/opt/homebrew/bin:" } else { "" };
    let (home, path) = (
        format!("HOME={}", scratch.home.display()),
        format!("PATH={brew}/usr/local/bin:/usr/bin:/bin"),
    );
    assert_eq!(found, ["DOCS=$(id)", &home, "LANG=C", &path, "TZ=UTC"]);
}

#[test]
fn a_signal_reaches_the_server() {
    let scratch = Scratch::new();
    define(&scratch, json!([script(&scratch, "echo $$; read line")]), "");
    let mut command = scratch.command(&["launch", "docs"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let _input = child.stdin.take();
    let own_id = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    assert_eq!(own_id, child.id().to_string());
}

#[test]
fn an_mcp_client_talks_to_a_launched_server() {
    let scratch = Scratch::new();
    scratch.write("a.txt", "launched");
    let cache = format!("env.XDG_CACHE_HOME = '{}/cache'", env!("CARGO_TARGET_TMPDIR"));
    define(&scratch, json!([env!("CARGO_BIN_EXE_toolcell"), "serve", scratch.ws]), &cache);
    let mut client = Client::start(scratch.command(&["launch", "docs"])).initialized();
    assert_eq!(client.call("read_text_file", json!({"path": "a.txt"})).ok(), "launched");

    let sdk = toolcell::mcp::client::Client::start(scratch.command(&["launch", "docs"])).unwrap();
    assert!(sdk.tools().unwrap().iter().any(|tool| tool.name == "read_text_file"));
    sdk.close().unwrap();
}

#[test]
fn each_fault_has_its_own_refusal_and_is_logged() {
    let scratch = Scratch::new();
    let program = script(&scratch, ": > ran");
    define(&scratch, json!([program]), "");
    scratch.write(".toolcell.toml", format!("servers.cloned.argv = ['{program}']"));
    let before = scratch.tree();
    let mut logged = Vec::new();
    let mut refuse = |args: &[&str], word: &str| {
        assert_refused(launch(&scratch, args), word);
        logged.push(format!("launch {word}"));
    };
    refuse(&["other"], "unknown-id");
    refuse(&["cloned"], "unknown-id");
    for extra in ["x", "--help", "--register=x"] {
        refuse(&["docs", extra], "extra-argument");
    }
    for (argv, more, word) in [
        (json!([format!("{program}-absent")]), "", "missing-program"),
        (json!([program]), &*format!("sha256 = '{}'", "0".repeat(64)), "wrong-digest"),
        (json!(["../docs-mcp"]), "", "not-absolute"),
        (json!([]), "", "not-absolute"),
        (json!(["/bin/sh", "-c", program]), "", "shell"),
        (json!([scratch.outside.join("npx"), "a@1.0.0"]), "", "downloads"),
    ] {
        define(&scratch, argv, more);
        refuse(&["docs"], word);
    }
    assert_eq!(scratch.tree(), before);
    assert_eq!(
        Vec::from_iter(log(&scratch).into_iter().filter(|it| it != "launch changed")),
        logged
    );

    define(&scratch, json!([program]), "");
    assert_eq!(launch(&scratch, &["docs"]).status, 0);
    assert!(scratch.ws.join("ran").exists());
}

#[test]
fn a_registered_program_is_held_to_its_digest_and_changes_are_logged() {
    let scratch = Scratch::new();
    let policy = scratch.home.join(".config/toolcell/policy.toml");
    let kept = "# mine\r\n[tools]\r\nrun_command = 'deny' # always\r\n";
    scratch.policy(kept);
    script(&scratch, r#"echo "$1 $A $KEY""#);
    let register = |env: &[&str]| {
        let mut command = scratch.command(&["launch", "--register", "docs"]);
        let ran = run(command
            .args(env)
            .args(["--", "../docs-mcp", "--token=hush1", "hush3"])
            .env("KEY", "hush2"));
        assert_eq!(ran.status, 0, "{}", ran.err);
    };
    register(&["--env", "A=1", "--env", "KEY"]);
    assert!(scratch.text(&policy).starts_with(kept));
    assert_eq!(launch(&scratch, &["docs"]).out, "--token=hush1 1 hush2\n");

    script(&scratch, r#"echo "new $A""#);
    assert_refused(launch(&scratch, &["docs"]), "wrong-digest");
    register(&[]);
    assert_eq!(launch(&scratch, &["docs"]).out, "new 1\n");
    scratch.policy(&scratch.text(&policy).replace("\"1\"", "\"2\""));
    assert_eq!(launch(&scratch, &["docs"]).out, "new 2\n");

    let (register, ok) = ("register ok", "launch ok");
    assert_eq!(
        log(&scratch),
        [register, ok, "launch wrong-digest", register, ok, "launch changed", ok]
    );
    assert!(!log_text(&scratch).contains("hush"));
}

#[test]
fn a_command_that_floats_or_downloads_is_not_registered() {
    let scratch = Scratch::new();
    let policy = scratch.home.join(".config/toolcell/policy.toml");
    write_program(&scratch, &scratch.ws.join("docker"), "");
    let register =
        |line: &str| run(scratch.command(&["launch", "--register"]).args(line.split(' ')));
    for (line, word) in [
        ("a -- npx -y @playwright/mcp@latest", "unpinned"),
        ("a -- npx -y @playwright/mcp@0.0.83", "downloads"),
        ("a -- /usr/bin/env uvx b==1", "downloads"),
        ("a -- ./docker run --pull=never image", "unpinned"),
        ("a -- ./docker run image:1.2.3", "downloads"),
        ("a -- uv run server.py", "downloads"),
        ("a -- sh -c true", "shell"),
        ("a -- ./absent", "missing-program"),
        ("a.b -- ./docker", "invalid-id"),
    ] {
        assert_refused(register(line), word);
        assert_eq!(log(&scratch).pop(), Some(format!("register {word}")));
        assert!(!policy.exists());
    }
    assert_has(&register("a -- ./docker run --pull=never image:1.2.3").out, r#"["launch","a"]"#);
    assert_has(&scratch.text(&policy), "[servers.a]");
}

#[test]
fn what_cannot_be_logged_is_not_launched() {
    let scratch = Scratch::new();
    define(&scratch, json!([script(&scratch, ": > ran")]), "");
    scratch.write(scratch.state().join("log"), "a file, where the folder should be");
    assert_has(&launch(&scratch, &["docs"]).err, "cannot write the log");
    assert!(scratch.tree().is_empty());
}
