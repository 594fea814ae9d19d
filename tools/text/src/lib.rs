//! The shell's `sed`, `awk`, `diff`, `cmp` and `patch`. They work on bytes, and answer as GNU's do
//! in a UTF-8 locale.

mod awk;
mod chars;
mod cmp;
mod diff;
mod escape;
mod in_place;
mod patch;
mod regex;
mod sed;

use toolcell_command::Request;
use utility::{Result, run};

toolcell_command::export_commands! {
    "awk" => |args| run(args, 2, awk::main),
    "cmp" => |args| run(args, 2, cmp::main),
    "diff" => |args| run(args, 2, diff::main),
    "gawk" => |args| run(args, 2, awk::main),
    "patch" => |args| run(args, 2, patch::main),
    "sed" => |args| run(args, 1, sed::main),
}

fn shell(line: &[u8]) -> Result<Request> {
    Ok(Request::shell(utility::utf8(line)?))
}

/// Each with its newline, if it has one.
fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = memchr::memchr(b'\n', text).map_or(text.len(), |at| at + 1);
        text.split_off(..length).filter(|line| !line.is_empty())
    })
}

fn without_newline(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").unwrap_or(line)
}

/// `text` with LF for each CRLF.
fn strip_crs(text: &[u8]) -> Vec<u8> {
    let parts = lines(text).flat_map(|line| match line.strip_suffix(b"\r\n") {
        Some(line) => [line, b"\n"],
        None => [line, b""],
    });
    parts.collect::<Vec<_>>().concat()
}
