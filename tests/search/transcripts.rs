//! Command lines, with what bash, GNU grep and find, ripgrep and tree answer on the same files.
//!
//! To add one, put `$ LINE` in a file of `lines/` and run these tests with `TOOLCELL_RECORD=1` on
//! a machine that has those programs. A line that writes does so in `../work`.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use crate::support::Scratch;

const FILES: &[(&str, &[u8])] = &[
    (".git/HEAD", b"ref: refs/heads/main\n"),
    (".git/info/exclude", b"notes.local\n"),
    (".gitignore", b"target/\n*.log\n!keep.log\n/top.tmp\n"),
    (".config/tool.toml", b"# TODO hidden\n"),
    ("README.md", b"# Shop\n\nTODO: describe\nSee src/cart.py (v1.2) for $5.\n"),
    ("notes.local", b"TODO local\n"),
    ("top.tmp", b"TODO top\n"),
    ("run.sh", b"#!/bin/sh\necho \"total: $1\"\n"),
    ("empty", b""),
    ("words", b"cat\nCat\nconcat\ncat_food\ncat food\n\nabab\naa-bb\n-x\na+b\na{2}\nfoo.bar\nfooXbar\n"),
    ("numbers", b"1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14\n15\n"),
    ("patterns", b"cat\n^a\n"),
    ("build.log", b"TODO log\n"),
    ("keep.log", b"12:01 INFO id=7 ip=10.0.0.1\n12:02 ERROR id=42 ip=10.0.0.22\n12:03 WARN\tid=9\n"),
    ("src/cart.py", b"import os\n\nclass Cart:\n    def total(self):\n        # TODO tax\n        return sum(self.items)\n\n    def add(self, item):\n        self.items.append(item)\n"),
    ("src/main.rs", b"fn main() {\n    let total = add(1,\n        2);\n}\n// todo: more\n"),
    ("src/top.tmp", b"TODO nested\n"),
    ("src/.ignore", b"gen/\n"),
    ("src/gen/out.js", b"// TODO generated\n"),
    ("src/web/App.TS", b"export const total = 3;\n"),
    ("src/web/a b.js", b"// TODO space\n"),
    ("src/web/.gitignore", b"*.min.js\r\n!debug.log\r\n"),
    ("src/web/x.min.js", b"TODO minified\n"),
    ("src/web/debug.log", b"TODO debug\n"),
    ("target/debug/app.d", b"TODO built\n"),
    ("enc/crlf", b"one\r\ntwo\r\n\r\nthree\r\n"),
    ("enc/latin1", b"caf\xe9 noir\nplain cafe\n"),
    ("enc/utf8", "Caf\u{e9} Stra\u{df}e\n\u{41f}\u{440}\u{438}\u{432}\u{435}\u{442} \u{65e5}\u{672c}\n273 \u{212a}elvin\n".as_bytes()),
    ("enc/utf16", b"\xff\xfeT\0O\0D\0O\0 \0w\0i\0d\0e\0\n\0"),
    ("enc/bom", b"\xef\xbb\xbffirst\n"),
    ("enc/unended", b"first\nlast"),
    ("enc/binary", b"a\nTODO\0one\0TODO two\n"),
];

fn fixture() -> Scratch {
    let scratch = Scratch::new();
    let at = |path: &str| scratch.ws.join("shop").join(path);
    let mode =
        |path, mode| fs::set_permissions(at(path), fs::Permissions::from_mode(mode)).unwrap();
    let age = |path, time| fs::File::open(at(path)).unwrap().set_modified(time).unwrap();
    for (path, bytes) in FILES {
        scratch.write(at(path), bytes);
        mode(path, 0o644);
        age(path, SystemTime::UNIX_EPOCH + Duration::new(1_600_000_000, 250_000_000));
    }
    scratch.write(at("enc/large"), "filler line\n".repeat(200_000) + "the needle\n");
    fs::create_dir_all(at("void/inner")).unwrap();
    fs::create_dir(at("links")).unwrap();
    scratch.link("shop/links/file", "../README.md").link("shop/links/folder", "../src/web");
    scratch.link("shop/links/broken", "nowhere");
    mode("enc/large", 0o644);
    mode("run.sh", 0o755);
    mode("patterns", 0o600);
    age("enc/large", SystemTime::UNIX_EPOCH + Duration::from_secs(1_500_000_000));
    age("README.md", SystemTime::now() - Duration::from_secs(36 * 60 * 60));
    age("words", SystemTime::now() - Duration::from_secs(30 * 60));
    scratch
}

fn replay(name: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/search/lines").join(name);
    let transcript = format!("\n{}", fs::read_to_string(&path).unwrap());
    let scratch = fixture();
    let mut client = scratch.serve_allowing();
    let recording = std::env::var_os("TOOLCELL_RECORD").is_some();
    let (mut recorded, mut wrong) = (String::new(), Vec::new());
    for case in transcript.trim_end().split("\n$ ").skip(1) {
        let (line, expected) = case.split_once('\n').unwrap_or((case, ""));
        let script = format!("cd shop; {{ {line}\n}} 2>/dev/null; echo \"[status $?]\"");
        let answer = if recording { real(&scratch, &script) } else { client.shell(&script).text };
        // What follows the status is a notice, which the real programs write to standard error.
        let status = answer.rfind("[status ").and_then(|at| Some(at + answer[at..].find(']')?));
        let answer = answer[..status.map_or(answer.len(), |end| end + 1)].replace('\r', "␍");
        let answer = answer.replace('\0', "␀");
        if answer != expected {
            wrong.push(format!("$ {line}\n{answer}\n    but the real programs say\n{expected}"));
        }
        recorded += &format!("$ {line}\n{answer}\n");
        let _ = fs::remove_dir_all(scratch.ws.join("work"));
    }
    if recording {
        return fs::write(path, recorded).unwrap();
    }
    assert!(
        !recorded.is_empty() && wrong.is_empty(),
        "{} wrong:\n{}",
        wrong.len(),
        wrong.join("\n\n")
    );
}

fn real(scratch: &Scratch, script: &str) -> String {
    let mut bash = Command::new("bash");
    bash.args(["-c", script]).current_dir(&scratch.ws).stdin(Stdio::null());
    bash.env("LC_ALL", "C.UTF-8").env("TZ", "UTC").env("HOME", &scratch.home);
    String::from_utf8(bash.output().unwrap().stdout).expect(script)
}

#[test]
fn grep_answers_as_gnu_grep_does() {
    replay("grep.txt");
}

#[test]
fn rg_answers_as_ripgrep_does() {
    replay("rg.txt");
}

#[test]
fn find_answers_as_gnu_find_does() {
    replay("find.txt");
}

#[test]
fn tree_answers_as_tree_does() {
    replay("tree.txt");
}
