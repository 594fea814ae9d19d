//! Replays command lines whose answers were recorded from real bash and GNU's tools.
//!
//! A file of cases holds a `fixture` (path to contents) and `cases` (`cmd`, `stdout`, `status`),
//! with all bytes in base64. `.ci/checks/bash` records them, and checks that they are still true.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

use crate::support::{Answer, Scratch};

#[derive(Deserialize)]
struct Recording {
    fixture: BTreeMap<String, String>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    cmd: String,
    stdout: String,
    status: u8,
}

/// A line that was not answered as bash answered it.
#[derive(Debug, PartialEq)]
pub struct Miss {
    pub cmd: String,
    pub wanted: (String, u8),
    pub got: String,
}

/// Runs each case on a fresh copy of the fixture.
pub fn replay(json: &str) -> Vec<Miss> {
    let Recording { fixture, cases } = serde_json::from_str(json).unwrap();
    let scratch = Scratch::new();
    let mut client = scratch.serve_allowing();
    let (mut misses, mut pristine) = (Vec::new(), None);
    for Case { cmd, stdout, status } in cases {
        if pristine != Some(scratch.tree()) || cmd.contains("touch") {
            lay_out(&scratch, &fixture);
            pristine = Some(scratch.tree());
        }
        let wanted = (shown(&BASE64_STANDARD.decode(stdout).unwrap()), status);
        let answer = client.shell(&cmd);
        if !agrees(&answer, &wanted) {
            misses.push(Miss { cmd, wanted, got: answer.text });
        }
    }
    misses
}

fn lay_out(scratch: &Scratch, fixture: &BTreeMap<String, String>) {
    for entry in fs::read_dir(&scratch.ws).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }
    for (path, contents) in fixture {
        scratch.write(path, BASE64_STANDARD.decode(contents).unwrap());
    }
}

/// Bytes as a result shows them.
fn shown(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|byte| write!(text, r"\x{byte:02x}").unwrap());
    }
    text
}

fn agrees(answer: &Answer, (stdout, status): &(String, u8)) -> bool {
    let text = answer.result["content"][0]["text"].as_str().unwrap_or_default();
    let Some(mut labels) = text.strip_prefix(stdout).filter(|_| answer.refusal.is_none()) else {
        return false;
    };
    if !stdout.is_empty() && !stdout.ends_with('\n') {
        labels = labels.strip_prefix('\n').unwrap_or(labels);
    }
    let last = labels.lines().last().and_then(|line| line.strip_prefix("[exit status "));
    let starts = ["[stderr]\n", "[exit status ", "[stdout is not UTF-8"];
    (labels.is_empty() || starts.iter().any(|start| labels.starts_with(start)))
        && last.unwrap_or("0]") == format!("{status}]")
}

#[track_caller]
#[cfg(unix)]
fn assert_all_agree(json: &str) {
    let misses = replay(json);
    assert!(misses.is_empty(), "{} lines differ from bash: {misses:#?}", misses.len());
}

// The recordings hold Unix modes, and names that Windows does not allow.
#[cfg(unix)]
#[test]
fn the_sample_of_agents_lines_is_answered_as_bash_answers() {
    assert_all_agree(include_str!("shell-cases.json"));
}

#[cfg(unix)]
#[test]
fn the_language_and_the_utilities_answer_as_bash_and_gnu_do() {
    assert_all_agree(include_str!("more-cases.json"));
}

#[test]
fn a_wrong_output_or_status_counts_as_a_miss() {
    let case = |cmd| serde_json::json!({"cmd": cmd, "stdout": "YQo=", "status": 0});
    let wrong = ["echo b", "echo a; echo a", "echo a; echo", "echo a; false", "printf a"];
    let cases: Vec<_> = ["echo a"].iter().chain(&wrong).map(case).collect();
    let misses = replay(&serde_json::json!({"fixture": {}, "cases": cases}).to_string());
    assert_eq!(misses.iter().map(|miss| &miss.cmd).collect::<Vec<_>>(), wrong);
}
