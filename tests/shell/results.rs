//! What a result says, and which commands there are.

use std::collections::BTreeSet;

use serde_json::json;

use super::shell;
use crate::support::Scratch;

#[test]
fn a_result_is_stdout_exactly_then_stderr_and_the_status_labelled() {
    let (_scratch, mut client) = shell();
    for (cmd, text) in [
        ("true", ""),
        (r"printf 'a\r\n\n b'", "a\r\n\n b"),
        ("echo out; echo err >&2", "out\n[stderr]\nerr\n"),
        ("printf out; exit 3", "out\n[exit status 3]\n"),
        ("cat nope", "[stderr]\ncat: nope: No such file or directory\n[exit status 1]\n"),
        (
            r"printf 'caf\xe9\n'",
            "caf\\xe9\n[stdout is not UTF-8: stray bytes are shown as \\xNN]\n",
        ),
    ] {
        assert_eq!(client.shell(cmd).ok(), text, "{cmd}");
    }
}

#[test]
fn a_failing_command_line_still_commits_its_changes() {
    let (scratch, mut client) = shell();
    assert_eq!(client.shell("echo new > c.txt; false").ok(), "[exit status 1]\n");
    assert_eq!(scratch.text("c.txt"), "new\n");
}

#[test]
fn each_call_starts_fresh_with_a_tmp_of_its_own() {
    let (scratch, mut client) = shell();
    let before = scratch.tree();
    assert_eq!(client.shell("export X=1; cd src; echo a > /tmp/mine; cat /tmp/mine").ok(), "a\n");
    assert_eq!(
        client.shell("echo \"[$X]\"; ls; test -e /tmp/mine; echo $?").ok(),
        "[]\na.txt\nsrc\n1\n"
    );
    assert_eq!(scratch.tree(), before);
}

#[test]
fn cwd_is_where_the_line_starts() {
    let (_scratch, mut client) = shell();
    let mut run = |cwd| client.call("run_command", json!({"cmd": "ls; cat ../a.txt", "cwd": cwd}));
    assert_eq!(run("src").ok(), "b.txt\none\ntwo\n");
    assert!(run("nope").refused("failed").contains("cannot work in nope"));
    assert!(run("a.txt").refused("failed").contains("cannot work in a.txt"));
    run("..").refused("outside-workspace");
}

#[test]
fn every_byte_survives_pipes_redirections_and_variables() {
    let (scratch, mut client) = shell();
    let mut random = fastrand::Rng::with_seed(5);
    // Long enough to cross every buffer; no NUL, which no shell variable can hold.
    let mut bytes: Vec<u8> = (0..30_000).map(|_| random.u8(1..)).collect();
    bytes.extend("\u{10FFE9}\u{F0000}\u{F8FF}\u{FDD0}\u{FFFD}\r\n".as_bytes());
    scratch.write("in", &bytes);
    for cmd in [
        "cat in | cat | tee t > out",
        "cat < in > out",
        "{ cat in; } > out",
        "cat <(cat in) > out",
        r#"x=$(cat in); printf '%s\n' "$x" > out"#,
        r#"cat > out <<< "$(<in)""#,
        r#"while IFS= read -r line; do echo "$line"; done < in > out"#,
        r#"cat in | while IFS= read -r line; do printf '%s\n' "$line"; done > out"#,
        r#"mapfile lines < in; printf %s "${lines[@]}" > out"#,
        "echo in | xargs sh -c 'cat $0' > out",
    ] {
        scratch.write("out", "");
        assert_eq!(client.shell(cmd).ok(), "", "{cmd}");
        assert!(scratch.read("out") == bytes, "{cmd} altered bytes");
    }
}

#[test]
fn a_search_passes_over_the_file_that_it_writes() {
    let (scratch, mut client) = shell();
    // More than any buffer holds, so that its start is there to be found.
    scratch.write("src/big", "two\n".repeat(100_000));
    for search in ["grep -r two .", "rg two"] {
        let line = format!("{search} > z 2>/dev/null; wc -l < z");
        assert_eq!(client.shell(&line).ok(), "100002\n", "{search}");
    }
}

#[test]
fn the_manual_lists_exactly_the_commands_that_the_binary_has() {
    let manual = include_str!("../../docs/shell.md");
    let section = manual.split("\n## ").find(|section| section.starts_with("Commands\n")).unwrap();
    let rows = section.lines().filter(|line| line.starts_with('|'));
    let listed: BTreeSet<_> = rows.flat_map(|row| row.split('`').skip(1).step_by(2)).collect();
    let help = shell().1.shell("help").ok();
    assert_eq!(listed, help.split_whitespace().collect());
}

#[test]
fn the_tool_takes_under_900_bytes_of_the_list() {
    let scratch = Scratch::new();
    let list = scratch.serve(&["--tool", "run_command"]).request("tools/list", json!({}));
    let tool = list["result"]["tools"][0].to_string();
    assert!(tool.contains("cannot run native programs") && tool.len() <= 900, "{tool}");
}

#[cfg(unix)]
#[test]
fn links_are_seen_and_followed_while_they_stay_inside() {
    let (scratch, mut client) = shell();
    scratch.link("file", "a.txt").link("folder", "src").link("dangling", "nope");
    scratch.link("out", &scratch.home).write("src/in/f", "").link("deep", "src/in");
    for (cmd, text) in [
        ("[ -L file -a -f file -a -d folder -a ! -L src ] && [[ -L folder ]] && echo y", "y\n"),
        ("[ -h dangling -a ! -e dangling -a -L out -a ! -d out ] && echo y", "y\n"),
        ("echo 3 >> file; cat < a.txt; ls -F file", "one\ntwo\n3\nfile@\n"),
        ("cd folder; sh -c 'basename $PWD; cd ..; ls a.*'", "folder\na.txt\n"),
        ("cd deep; echo x > ../beside; cd ..; cat src/beside", "x\n"),
        (
            "echo */; cd folder; basename $PWD; basename $(pwd -P)",
            "deep/ folder/ src/\nfolder\nsrc\n",
        ),
    ] {
        assert_eq!(client.shell(cmd).ok(), text, "{cmd}");
    }
    assert_ne!(client.shell("echo x > out/new").text, "");
    assert!(!scratch.home.join("new").exists());
}
