//! A reply that is cut says how to get the rest, and doing so gets it.

use std::fmt::Write as _;
use std::io::{Seek, SeekFrom, Write};

use serde_json::{Value, json};

use super::{TEXT_LIMIT, read, start, wide};
use crate::support::{Client, Scratch};

/// A limit that makes small files take many pages.
const SMALL_LIMIT: usize = 2000;

fn start_small() -> (Scratch, Client) {
    let scratch = Scratch::new();
    scratch.policy(&format!("[limits]\nreply_characters = {SMALL_LIMIT}\n"));
    let client = scratch.serve_allowing();
    (scratch, client)
}

/// The `name=number` pairs in a note, as the arguments of the next call.
fn next_arguments(path: &str, note: &str) -> Value {
    let mut arguments = json!({"path": path});
    for (name, number) in note.split([' ', '.']).filter_map(|word| word.split_once('=')) {
        arguments[name] = json!(number.parse::<u64>().unwrap());
    }
    arguments
}

/// Does what each reply says until none is cut, and joins the text.
fn read_on(client: &mut Client, mut arguments: Value) -> String {
    let mut all = String::new();
    loop {
        let reply = read(client, arguments);
        assert!(reply.chars().count() <= SMALL_LIMIT);
        let Some((text, note)) = reply.rsplit_once('[') else { return all + &reply };
        all += if note.contains("Cut inside") { text.strip_suffix('\n').unwrap() } else { text };
        if !note.contains("Cut") {
            return all;
        }
        arguments = next_arguments("f", note);
    }
}

fn numbered(lines: std::ops::RangeInclusive<usize>) -> String {
    lines.fold(String::new(), |mut text, line| {
        writeln!(text, "line {line}").unwrap();
        text
    })
}

#[test]
fn following_the_notes_gives_the_whole_text_in_any_encoding() {
    let (scratch, mut client) = start_small();
    let mut random = fastrand::Rng::with_seed(2);
    let mut text = String::new();
    for length in [5, 0, 30_000, 1699, 1700, 1701, 0, 0, 80, 9000, 3] {
        text.extend((0..length).map(|_| random.choice(['a', ' ', 'é', '語', '😀']).unwrap()));
        text += random.choice(["\n", "\r\n"]).unwrap();
    }
    let marked = format!("\u{feff}{text}");
    for bytes in [text.clone().into_bytes(), wide(&marked, 2, false), wide(&marked, 4, true)] {
        scratch.write("f", bytes);
        assert!(read_on(&mut client, json!({"path": "f"})) == text);
    }
    scratch.write("f", [b"\xe9\xa0x".repeat(4000), b"\n".into()].concat());
    assert!(read_on(&mut client, json!({"path": "f"})) == "é\u{a0}x".repeat(4000) + "\n");
}

#[test]
fn a_cut_head_tail_or_range_goes_on_to_its_own_end() {
    let (scratch, mut client) = start_small();
    scratch.write("f", numbered(1..=9000));
    for (arguments, lines) in [
        (json!({"path": "f", "head": 700}), 1..=700),
        (json!({"path": "f", "tail": 2000}), 7001..=9000),
        (json!({"path": "f", "offset": 4000, "limit": 600}), 4000..=4599),
    ] {
        assert_eq!(read_on(&mut client, arguments), numbered(lines));
    }
}

#[test]
fn text_of_exactly_the_limit_comes_whole_and_one_more_character_is_cut() {
    let (scratch, mut client) = start();
    let text = "é".repeat(TEXT_LIMIT);
    scratch.write("f", &text);
    assert!(read(&mut client, json!({"path": "f"})) == text);
    scratch.write("f", text + "é");
    let note = "[Cut inside line 1. For the rest, call read_text_file with offset=1 column=39701.]";
    assert!(read(&mut client, json!({"path": "f"})) == format!("{}\n{note}", "é".repeat(39_700)));
}

#[test]
fn eleven_megabytes_are_written_and_read_back_a_page_at_a_time() {
    let (scratch, mut client) = start();
    let content = "0123456789\n".repeat(1_000_000);
    client.call("write_file", json!({"path": "f", "content": content})).ok();
    assert!(scratch.text("f") == content);
    let note = "[Cut after line 3609. For the rest, call read_text_file with offset=3610.]";
    assert!(read(&mut client, json!({"path": "f"})) == "0123456789\n".repeat(3609) + note);
}

#[test]
fn a_file_and_a_line_far_larger_than_the_cells_memory_can_be_read() {
    let scratch = Scratch::new();
    scratch.policy("[limits]\nmemory_mib = 16\n").write("f", numbered(1..=2000));
    // The hole is one line of 48 MiB that takes no room on disk.
    let mut file = std::fs::File::options().write(true).open(scratch.ws.join("f")).unwrap();
    file.seek(SeekFrom::End(48 << 20)).unwrap();
    file.write_all(b"end\nlast but one\nlast\n").unwrap();

    let mut client = scratch.serve(&[]);
    assert_eq!(read(&mut client, json!({"path": "f", "head": 1})), "line 1");
    assert_eq!(read(&mut client, json!({"path": "f", "tail": 1})), "last");
    assert_eq!(
        read(&mut client, json!({"path": "f", "offset": 2002, "limit": 1})),
        "last but one\n"
    );
    let far = json!({"path": "f", "offset": 2001, "column": (48 << 20) + 1, "limit": 1});
    assert_eq!(read(&mut client, far), "end\n");
    let long = read(&mut client, json!({"path": "f", "tail": 3}));
    assert!(long.ends_with("with offset=2001 column=39701.]"));
}

#[test]
fn a_long_listing_comes_in_pages() {
    let (scratch, mut client) = start_small();
    let names: Vec<_> = (0..300).map(|number| format!("file-{number:03}")).collect();
    for name in &names {
        scratch.write(name, "x");
    }
    for tool in ["list_directory", "list_directory_with_sizes"] {
        let (mut seen, mut next) = (Vec::new(), Some(json!({"path": "."})));
        while let Some(arguments) = next {
            let reply = client.call(tool, arguments).ok();
            assert!(reply.len() <= SMALL_LIMIT);
            assert_eq!(reply.contains("Total: 300 files"), tool.ends_with("sizes"));
            let entries = reply.lines().filter_map(|line| line.strip_prefix("[FILE] "));
            seen.extend(entries.map(|entry| entry.split(' ').next().unwrap().to_owned()));
            next = reply.split_once("[Cut").map(|(_, note)| next_arguments(".", note));
        }
        assert_eq!(seen, names);
    }
}

#[test]
fn reading_several_files_says_which_was_cut_and_which_were_left() {
    let (scratch, mut client) = start_small();
    scratch.write("a", "A\n").write("f", numbered(1..=900)).write("c", "C\n");
    let reply = client.call("read_multiple_files", json!({"paths": ["a", "f", "c"]})).ok();
    assert!(reply.len() <= SMALL_LIMIT);
    let (text, notes) =
        reply.strip_prefix("a:\nA\n\n\n---\nf:\n").unwrap().split_once('[').unwrap();
    let (first, second) = notes.split_once('\n').unwrap();
    assert_eq!(
        text.to_owned() + &read_on(&mut client, next_arguments("f", first)),
        numbered(1..=900)
    );
    assert_eq!(
        second,
        "[Cut after 2 of 3 files. For the rest, call again with the last 1 of paths.]"
    );
}

#[test]
fn a_cut_diff_stays_fenced_and_all_of_its_edits_are_made() {
    let (scratch, mut client) = start_small();
    scratch.write("f", numbered(1..=900));
    let edits = json!([{"oldText": "0\n", "newText": "0!\n", "replaceAll": true}]);
    let reply = client.call("edit_file", json!({"path": "f", "edits": edits})).ok();
    assert!(reply.len() <= SMALL_LIMIT);
    let expected = numbered(1..=900).replace("0\n", "0!\n");
    assert_eq!(scratch.text("f"), expected);

    let (diff, note) = reply.split_once("\n```\n\n[Cut at line ").unwrap();
    let rest = read_on(&mut client, next_arguments("f", note));
    let shown = diff.lines().filter(|line| line.starts_with("+line")).count();
    assert_eq!(shown + rest.matches('!').count(), 90);
}

#[test]
fn a_cut_dry_run_comes_in_pages_even_inside_a_line() {
    let (scratch, mut client) = start_small();
    let text = numbered(1..=300) + &"é".repeat(5000) + "0\n";
    scratch.write("f", &text);
    let edits = json!([{"oldText": "0\n", "newText": "0!\n", "replaceAll": true}]);
    let mut arguments = json!({"files": [{"path": "f", "edits": edits}], "dryRun": true});
    let mut diff = String::new();
    loop {
        let reply = client.call("edit_files", arguments.clone()).ok();
        assert!(reply.chars().count() <= SMALL_LIMIT);
        let (page, note) = reply.strip_prefix("```diff\n").unwrap().split_once("```").unwrap();
        diff += if note.contains("Cut inside") { page.strip_suffix('\n').unwrap() } else { page };
        let Some(offset) = next_arguments("f", note).get("offset").cloned() else { break };
        arguments["offset"] = offset;
    }
    arguments["dryRun"] = json!(false);
    assert!(client.call("edit_files", arguments).text.contains("offset pages a dry run"));
    assert_eq!(scratch.text("f"), text);

    scratch.write("p", diff);
    assert_eq!(client.shell("patch < p").ok(), "patching file f\n");
    assert_eq!(scratch.text("f"), text.replace("0\n", "0!\n"));
}
