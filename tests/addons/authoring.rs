//! From `toolcell new` to a call, and the example that edits files.

use std::process::Command;

use super::*;

/// Gives the command the real user's Rust, and the target folder of the tests' other guests.
fn with_rust(mut command: Command) -> Command {
    let target = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("guests");
    let is_toolchain = |name: &str| name == "CARGO_HOME" || name.starts_with("RUSTUP_");
    command.envs(std::env::vars().filter(|(name, _)| is_toolchain(name)));
    command.env("CARGO_TARGET_DIR", &target).env("CARGO_BUILD_BUILD_DIR", &target);
    command
}

#[test]
fn new_add_and_call_work_inside_another_cargo_workspace() {
    let scratch = Scratch::new();
    scratch.write("Cargo.toml", "[workspace]").write("a.txt", "to be or not to be");
    passed(scratch.run(&["new", "word-count"]));
    let before = scratch.tree();
    let unasked = scratch.run(&["add", "word-count"]);
    assert!(String::from_utf8_lossy(&unasked.stdout).contains("outside the sandbox"));
    assert!(String::from_utf8_lossy(&unasked.stderr).contains("pass --yes"));
    assert_eq!(scratch.tree(), before, "nothing is built before a yes");
    passed(with_rust(scratch.command(&["add", "word-count", "--yes"])).output().unwrap());
    let mut client = scratch.serve(&[]);
    assert_eq!(client.call("word_count", json!({"path": "a.txt"})).ok(), "6");
    assert_eq!(client.call("word_count", json!({"path": "a.txt", "word": "be"})).ok(), "2");
}

#[test]
fn new_refuses_a_name_that_could_not_be_built_or_added_and_overwrites_nothing() {
    let scratch = Scratch::new();
    let before = scratch.write("taken/src/lib.rs", "mine").tree();
    for (name, cause) in [
        ("taken", "already exists"),
        ("My Tool", "cannot name a component"),
        ("2fa", "start with a letter"),
        ("match", "Rust has its own use"),
        ("read-file", "built-in tool"),
    ] {
        let output = scratch.run(&["new", name]);
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause),
            "{name}"
        );
    }
    assert_eq!(scratch.tree(), before);
}

#[test]
fn the_editing_example_changes_all_of_its_files_or_none() {
    let scratch = Scratch::new();
    let before = scratch.write("a.txt", "cat cat").write("b.txt", "a cat").tree();
    add(&scratch, example("replace"), &[]);
    let mut client = scratch.serve_allowing();
    let mut replace = |paths| {
        client.call("replace_in_files", json!({"paths": paths, "old": "cat", "new": "dog"}))
    };
    replace(["a.txt", "absent.txt"]).refused("failed");
    assert_eq!(scratch.tree(), before);
    assert_eq!(
        replace(["a.txt", "b.txt"]).result["structuredContent"],
        json!({"files": 2, "times": 3})
    );
    assert_eq!([scratch.text("a.txt"), scratch.text("b.txt")], ["dog dog", "a dog"]);
}
