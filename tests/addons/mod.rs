//! Writing, adding and removing components, and what policy grants them.

mod authoring;
mod grants;
mod install;
mod plain;
mod registry;
mod rejects;
mod web;

use std::path::PathBuf;
use std::process::Output;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{Client, Scratch, guests, tree};

/// One of `guests/examples/`.
fn guest(name: &str) -> PathBuf {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| guests::build("addons/guests"));
    BUILT.join(format!("examples/{name}.wasm"))
}

/// One of the project's `examples/`.
fn example(name: &str) -> PathBuf {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| guests::build("../examples"));
    BUILT.join(format!("{name}.wasm"))
}

/// A component that lists the tools in `script`, a `NAME SCHEMA` on each line.
fn lister(scratch: &Scratch, name: &str, script: &str) -> PathBuf {
    let mut wasm = std::fs::read(guest("lister")).unwrap();
    let start = memchr::memmem::find(&wasm, &[b'~'; 4096]).unwrap();
    wasm[start..][..script.len()].copy_from_slice(script.as_bytes());
    keep(scratch, name, &wasm)
}

/// The `echo` component, with `docs` as its `package-docs` section.
fn documented(scratch: &Scratch, docs: &Value) -> PathBuf {
    let section = format!("\x0cpackage-docs\x01{docs}");
    let length = section.len();
    let header = [0, length as u8 | 0x80, (length >> 7) as u8 | 0x80, (length >> 14) as u8];
    let wasm = [&std::fs::read(guest("echo")).unwrap()[..], &header, section.as_bytes()].concat();
    keep(scratch, "documented", &wasm)
}

/// Writes `NAME.wasm` outside the workspace.
fn keep(scratch: &Scratch, name: &str, wasm: &[u8]) -> PathBuf {
    let path = scratch.outside.join(format!("{name}.wasm"));
    std::fs::write(&path, wasm).unwrap();
    path
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes))
}

#[track_caller]
fn passed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Gives what `add` printed.
#[track_caller]
fn add(scratch: &Scratch, source: impl AsRef<std::ffi::OsStr>, flags: &[&str]) -> String {
    passed(scratch.command(&["add", "--yes"]).arg(source).args(flags).output().unwrap())
}

/// An `add` that fails, says `cause`, and leaves the user's folders as they were.
#[track_caller]
fn assert_rejected(
    scratch: &Scratch,
    source: impl AsRef<std::ffi::OsStr>,
    flags: &[&str],
    cause: &str,
) {
    let before = tree(&scratch.home);
    let output = scratch.command(&["add", "--yes"]).arg(source).args(flags).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && said.contains(cause), "expected `{cause}`: {said}");
    assert_eq!(tree(&scratch.home), before);
}

/// The tool's entry in `tools/list`.
fn listed(client: &mut Client, name: &str) -> Option<Value> {
    let reply = client.request("tools/list", json!({}));
    reply["result"]["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name).cloned()
}

fn log(scratch: &Scratch) -> String {
    passed(scratch.run(&["log", "--json"]))
}
