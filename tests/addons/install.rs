//! `add` and `remove`, the pin, and a server that follows them.

use std::fs;
use std::process::Stdio;

use super::*;

const TOOL: &str = r#"first {"type":"object"}"#;

fn stored(scratch: &Scratch, name: &str, source: &std::path::Path) -> PathBuf {
    scratch.state().join(format!("components/{name}.{}.wasm", sha256(&fs::read(source).unwrap())))
}

#[test]
fn add_shows_stores_and_logs_a_component_that_then_needs_no_source() {
    let scratch = Scratch::new();
    let source = lister(&scratch, "My Tool.v2", TOOL);
    let wasm = fs::read(&source).unwrap();
    let digest = sha256(&wasm);
    let shown = add(&scratch, &source, &["--sha256", &digest.to_uppercase()]);
    for line in [
        &format!("sha256   {digest}"),
        "Tool first asks for reading the workspace",
        r"variables.\u{1b}[2J",
        "Added my-tool.",
    ] {
        assert!(shown.contains(line), "{shown}");
    }
    assert_eq!(fs::read(stored(&scratch, "my-tool", &source)).unwrap(), wasm);
    fs::remove_file(source).unwrap();
    assert_eq!(passed(scratch.run(&["call", "first"])), "first");

    assert_eq!(passed(scratch.run(&["remove", "my-tool"])), "Removed my-tool.\n");
    assert!(!scratch.run(&["call", "first"]).status.success());
    assert_eq!(tree(&scratch.state().join("components")).len(), 1, "only the lock is left");
    let log = log(&scratch);
    for event in ["add", "remove"] {
        assert!(
            log.lines()
                .any(|line| line.contains(&format!(r#""event":"{event}""#))
                    && line.contains(&digest)),
            "{log}"
        );
    }
}

#[test]
fn compiled_code_is_kept_only_for_what_is_installed() {
    let scratch = Scratch::new();
    let cache = scratch.outside.join("cache");
    let builds_after = |args: &[&str]| {
        let mut command = scratch.command(args);
        command.env("XDG_CACHE_HOME", &cache).env("LOCALAPPDATA", &cache).output().unwrap();
        tree(&cache).keys().filter(|path| path.extension() == Some("cwasm".as_ref())).count()
    };
    let adding = |script: &str| {
        builds_after(&["add", "--yes", lister(&scratch, "one", script).to_str().unwrap()])
    };
    assert_eq!(adding("invalid {}"), 0);
    assert_eq!(adding(TOOL), 1);
    assert_eq!(adding("invalid {}"), 1);
    assert_eq!(adding(r#"second {"type":"object"}"#), 1);
    assert_eq!(builds_after(&["remove", "one"]), 0);
}

#[test]
fn with_nobody_to_ask_add_shows_the_tools_and_installs_nothing() {
    let scratch = Scratch::new();
    let output = scratch.command(&["add"]).arg(lister(&scratch, "one", TOOL)).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("Tool first"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("pass --yes"));
    assert!(!output.status.success() && !scratch.state().exists());
}

#[test]
fn remove_takes_only_the_name_of_an_added_component() {
    let scratch = Scratch::new();
    add(&scratch, lister(&scratch, "one", TOOL), &[]);
    scratch.write(scratch.state().join("other.json"), "{}");
    let before = tree(&scratch.home);
    for name in ["files", "first", "../other"] {
        let output = scratch.run(&["remove", name]);
        assert!(String::from_utf8_lossy(&output.stderr).contains("there are: one"));
    }
    assert_eq!(tree(&scratch.home), before);
}

#[test]
fn a_running_server_follows_add_replace_and_remove() {
    let scratch = Scratch::new();
    let (old, new) =
        (lister(&scratch, "old", TOOL), lister(&scratch, "new", r#"second {"type":"object"}"#));
    let mut client = scratch.serve(&[]);
    assert_eq!(listed(&mut client, "first"), None);
    let told = |client: &mut Client| {
        assert_eq!(client.receive()["method"], "notifications/tools/list_changed")
    };

    add(&scratch, &old, &["--name", "one"]);
    told(&mut client);
    assert_eq!(client.call("first", json!({})).ok(), "first");

    assert!(add(&scratch, &new, &["--name", "one"]).contains("replaces"));
    told(&mut client);
    assert_eq!(listed(&mut client, "first"), None);
    assert_eq!(client.call("second", json!({})).ok(), "second");
    assert!(!stored(&scratch, "one", &old).exists());

    passed(scratch.run(&["remove", "one"]));
    told(&mut client);
    assert_eq!(client.request("tools/call", json!({"name": "second"}))["error"]["code"], -32602);
}

#[test]
fn a_broken_component_is_left_out_loudly_and_the_others_work() {
    let scratch = Scratch::new();
    let source = lister(&scratch, "one", TOOL);
    add(&scratch, &source, &[]);
    add(&scratch, guest("echo"), &[]);
    let (wasm, record) =
        (stored(&scratch, "one", &source), scratch.state().join("components/one.json"));
    let (sound_wasm, sound_record) =
        (fs::read(&wasm).unwrap(), fs::read_to_string(&record).unwrap());
    let assert_left_out = |cause: &str| {
        let output = scratch.run(&["tools"]);
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(said.contains("one is left out") && said.contains(cause), "{said}");
        assert!(!passed(output).lines().any(|line| line.starts_with("first ")));
        assert_eq!(passed(scratch.run(&["call", "divide", r#"{"a": 1, "b": 4}"#])), "0.25");
    };

    // The same size and, where a change time would show it, the same modification time.
    let modified = fs::metadata(&wasm).unwrap().modified().unwrap();
    fs::write(&wasm, sound_wasm.iter().rev().copied().collect::<Vec<_>>()).unwrap();
    if cfg!(unix) {
        fs::File::options().write(true).open(&wasm).unwrap().set_modified(modified).unwrap();
    }
    assert_left_out("no longer matches its pinned digest");
    fs::remove_file(&wasm).unwrap();
    assert_left_out("cannot read");
    fs::write(&wasm, &sound_wasm).unwrap();
    assert_eq!(passed(scratch.run(&["call", "first"])), "first", "a copy from a backup is sound");

    for (text, cause) in [
        (sound_record.replace(r#""v":1"#, r#""v":2"#), "format version 2"),
        (sound_record.replace("first", "read_file"), "`read_file` is a built-in tool"),
        (sound_record[..40].to_owned(), "one.json"),
    ] {
        fs::write(&record, text).unwrap();
        assert_left_out(cause);
    }
    passed(scratch.run(&["remove", "one"]));
    assert!(scratch.run(&["tools"]).stderr.is_empty());
}

#[test]
fn a_file_changed_after_start_up_does_not_run_from_the_cache() {
    let scratch = Scratch::new();
    let source = lister(&scratch, "one", TOOL);
    add(&scratch, &source, &[]);
    let mut client = scratch.serve(&[]);
    fs::write(stored(&scratch, "one", &source), "other").unwrap();
    assert!(client.call("first", json!({})).refused("failed").contains("pinned digest"));
}

#[test]
fn of_several_that_want_one_tool_name_at_once_only_one_gets_it() {
    let scratch = Scratch::new();
    let source = lister(&scratch, "one", TOOL);
    let racers = ["one", "race-b", "race-c"].map(|name| {
        let mut command = scratch.command(&["add", "--yes", "--name", name]);
        command.arg(&source).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    });
    let winners = racers.map(|mut racer| racer.wait().unwrap().success());
    assert_eq!(winners.iter().filter(|won| **won).count(), 1);
}

#[test]
fn a_program_becomes_a_command_on_the_shells_view() {
    let scratch = Scratch::new();
    scratch.write(".env", "key").write("sub/b.txt", "below\n");
    add(&scratch, guest("shout"), &["--command", "shout"]);
    let mut client = scratch.serve_allowing();
    let said = client
        .shell("echo staged > a.txt; shout a.txt; echo piped | shout > c.txt; cd sub; shout b.txt")
        .ok();
    assert!(said.contains("STAGED\nBELOW\n"), "{said}");
    assert_eq!(scratch.text("c.txt"), "PIPED\n");
    let said = client
        .shell("mkdir tmp; echo near > tmp/t; echo far > /tmp/t; shout tmp/t; shout /tmp/t")
        .ok();
    assert!(said.contains("NEAR\nFAR\n"), "{said}");
    client.shell("shout .env").refused("denied");
}
