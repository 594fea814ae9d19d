//! The pipeline, the cell, the view, approval and history.

mod approval;
#[cfg(debug_assertions)]
mod crashes;
mod history;
mod limits;
mod log;
mod model;
mod policy;
mod rules;
mod sandbox;
#[cfg(unix)]
mod terminal;
mod trouble;

use std::path::PathBuf;
use std::process::Output;
use std::sync::LazyLock;

use serde_json::json;

use crate::support::{Answer, Client, Scratch, guests};

static PROBE: LazyLock<PathBuf> = LazyLock::new(|| guests::build("guests").join("probe.wasm"));

/// A scratch machine with the component of `tests/guests` installed, and a file named `plain`.
fn with_probe() -> Scratch {
    let scratch = Scratch::new();
    passed(scratch.run(&["add", PROBE.to_str().unwrap(), "--yes"]));
    scratch.write("plain", "text");
    scratch
}

impl Client {
    fn script(&mut self, script: &str) -> Answer {
        self.call("probe", json!({"script": script}))
    }

    /// Stages a write, so that a refusal has something to discard, and then misbehaves.
    fn misbehave(&mut self, how: &str) -> Answer {
        self.call("probe", json!({"script": "write staged x", "then": how}))
    }

    fn write(&mut self, path: &str, content: &str) -> Answer {
        self.call("write_file", json!({"path": path, "content": content}))
    }

    fn read(&mut self, path: &str) -> Answer {
        self.call("read_file", json!({"path": path}))
    }

    fn undo(&mut self) -> Answer {
        self.call("undo_changes", json!({}))
    }
}

/// The standard output of a command that succeeded.
#[track_caller]
fn passed(output: Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The one line of a command that failed.
#[track_caller]
fn failed(output: Output) -> String {
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        !output.status.success() && output.stdout.is_empty() && message.lines().count() == 1,
        "{message}"
    );
    message
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in {text:?}");
}

/// The id in `toolcell approve ID`.
fn request_id(text: &str) -> &str {
    &text.split_once("`toolcell approve ").unwrap().1[..8]
}

#[cfg(unix)]
fn set_mode(scratch: &Scratch, path: &str, mode: u32) {
    std::fs::set_permissions(
        scratch.ws.join(path),
        std::os::unix::fs::PermissionsExt::from_mode(mode),
    )
    .unwrap();
}

/// Rounds of a seeded test: `short` by default, and what `TOOLCELL_ROUNDS` says for a long run.
fn rounds(short: u64) -> u64 {
    std::env::var("TOOLCELL_ROUNDS").map_or(short, |rounds| rounds.parse().unwrap())
}
