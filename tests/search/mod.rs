//! Walking and searching: the three tools, and the shell's grep, rg, find and tree.

mod commands;
mod confinement;
mod contents;
mod freshness;
mod names;
mod sieves;
mod transcripts;

use serde_json::{Value, json};

use crate::support::Client;

/// Repeats a call with the offset that each cut reply names; gives all the lines, and the pages.
fn all_pages(client: &mut Client, tool: &str, mut arguments: Value) -> (Vec<String>, usize) {
    let (mut lines, mut pages) = (Vec::new(), 0);
    loop {
        pages += 1;
        let text = client.call(tool, arguments.clone()).ok();
        let (page, note) = text.split_once("\n[Cut. Repeat with offset=").unwrap_or((&text, ""));
        lines.extend(page.lines().map(str::to_owned));
        let Some((offset, _)) = note.split_once(' ') else { return (lines, pages) };
        arguments["offset"] = json!(offset.parse::<u64>().unwrap());
    }
}
