//! Searches over real code, each checked against the peer's answer.

use std::io::Write;
use std::time::Duration;

use serde_json::json;

use super::report::Report;
use super::rig::{OFFICIAL, RUST_PEER, Rig, output};
use super::server::{Server, Wire};
use super::{median, race, trees};

/// Each has few enough matches for one reply.
const PATTERNS: &[&str] = &[
    "fn deserialize_ignored_any<",
    r"impl<T> Drop for \w+Guard",
    "(?i)copyright 2014-2016",
    r"MAX_(DEPTH|RECURSION)\b",
    "unsafe impl Sync for Raw",
    r"struct \w+Overflow",
];

fn sorted(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().map(|line| line.trim_start_matches("./")).collect();
    lines.sort_unstable();
    assert!(!lines.is_empty());
    lines
}

/// `path:line`, since toolcell shortens a very long line's text.
fn places(text: &str) -> Vec<String> {
    sorted(text)
        .iter()
        .map(|line| line.splitn(3, ':').take(2).collect::<Vec<_>>().join(":"))
        .collect()
}

pub fn tools(rig: &Rig, report: &mut Report) {
    let tree = trees::sources(rig);
    let files = trees::files(&tree);
    report.figure(
        "the tree of sources",
        format!(
            "{} files, {} MB",
            files.len(),
            files.iter().map(|(_, size)| size).sum::<u64>() / 1_000_000
        ),
    );

    let by_name = |command, pattern: &str, all| {
        let mut arguments = json!({"path": tree, "pattern": pattern});
        if all {
            arguments["includeIgnored"] = true.into();
        }
        Server::start(command, Wire::Pipes).call("search_files", arguments)
    };
    let expected = by_name(rig.rust_peer(&tree), "*atomic*.rs", false).1;
    assert_eq!(sorted(&by_name(rig.ours(&tree), "*atomic*.rs", true).1), sorted(&expected));
    let [ours, peer] = race(
        11,
        1,
        [&mut |_| by_name(rig.ours(&tree), "*atomic*.rs", false).0, &mut |_| {
            by_name(rig.rust_peer(&tree), "*atomic*.rs", false).0
        }],
    );
    report.race("first search by name", ours, RUST_PEER, peer);
    report.race(
        "first search by name",
        ours,
        OFFICIAL,
        by_name(rig.official(&tree), "**/*atomic*.rs", false).0,
    );

    let rg = |pattern: &str| output(rig.rg(&tree).args([pattern, "."]));
    let grep = |server: &mut Server, pattern: &str| {
        let (time, found) = server.call("grep_files", json!({"pattern": pattern}));
        (time, places(&found))
    };
    for (work, patterns, turns) in [
        ("first content search", PATTERNS, 18),
        ("the same with no literal: a long run", &["[A-Z]{30}"], 11),
        ("the same with no literal: short runs", &[r"[A-Z]{5}\s+\d{5}\s"], 11),
    ] {
        let first = |pattern| grep(&mut rig.serve(&tree), pattern);
        patterns.iter().for_each(|pattern| assert_eq!(first(pattern).1, places(&rg(pattern).1)));
        let nth = |round: usize| patterns[round % patterns.len()];
        let [ours, theirs] =
            race(turns, 1, [&mut |round| first(nth(round)).0, &mut |round| rg(nth(round)).0]);
        report.race(work, ours, "`rg`", theirs);
    }

    // An agent thinks between searches, and someone edits a file before each.
    let (mut server, mut times) = (rig.serve(&tree), (Vec::new(), Vec::new()));
    grep(&mut server, PATTERNS[0]);
    for round in 1..=30 {
        std::thread::sleep(Duration::from_millis(300));
        let (path, size) =
            files.iter().filter(|(path, _)| path.ends_with("lib.rs")).nth(round).unwrap();
        let mut edited = std::fs::File::options().append(true).open(tree.join(path)).unwrap();
        edited
            .write_all(b"\n// fn deserialize_ignored_any< MAX_DEPTH struct StackOverflow\n")
            .unwrap();
        let pattern = PATTERNS[round % PATTERNS.len()];
        let ((ours, found), (theirs, expected)) = (grep(&mut server, pattern), rg(pattern));
        edited.set_len(*size).unwrap();
        assert_eq!(found, places(&expected));
        times.0.push(ours);
        times.1.push(theirs);
    }
    report.race("later content searches", median(times.0), "`rg`", median(times.1));
    report.figure(
        "resident after those searches",
        format!("{:.0} MB", server.process.status("VmRSS")),
    );
}

pub fn shell(rig: &Rig, report: &mut Report) {
    let tree = trees::sources(rig);
    for (name, line) in [
        ("`grep -rn`, a rare name", "grep -rn 'fn deserialize_ignored_any<' ."),
        ("`grep -rn`, a common word", "grep -rnI 'use ' . | wc -l"),
        ("`grep -rn`, two in any case", "grep -rniIE 'error|unwrap' . | wc -l"),
        ("`grep -rn`, most lines", "grep -rnI e . | wc -l"),
        ("`find -name`", "find . -name '*atomic*.rs'"),
        ("`find | xargs grep`", "find . -name '*.rs' | xargs grep -n Overflow | wc -l"),
    ] {
        let gnu = || output(&mut rig.bash(&tree, line));
        let started = || {
            let mut server = rig.serve(&tree);
            server.shell("true");
            server
        };
        let mut server = started();
        assert_eq!(sorted(&server.shell(line).1), sorted(&gnu().1));
        let mut after_a_pause = |_| {
            std::thread::sleep(Duration::from_millis(300));
            server.shell(line).0
        };
        let [later, first, gnu] =
            race(11, 1, [&mut after_a_pause, &mut |_| started().shell(line).0, &mut |_| gnu().0]);
        report.race(&format!("{name}, first"), first, "GNU's", gnu);
        report.race(&format!("{name}, later"), later, "GNU's", gnu);
    }
}
