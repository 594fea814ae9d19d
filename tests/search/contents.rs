//! `grep_files`.

use serde_json::json;

use super::all_pages;
use crate::support::Scratch;

#[test]
fn each_argument_does_what_it_says() {
    let scratch = Scratch::new();
    scratch.write("a/x.rs", "one\nf(x)\nthree\nfour\nfive\nF(X)\n").write("a.txt", "f(x) f(x)\n");
    scratch.write(".gitignore", "*.log\n").write("b.log", "f(x)\n").write(".dot", "f(x)\n");
    let mut client = scratch.serve(&[]);
    for (mut arguments, expected) in [
        (json!({}), ".dot:1:f(x)\na/x.rs:2:f(x)\na.txt:1:f(x) f(x)"),
        (json!({"pattern": "f(x)", "literal": true, "path": "a"}), "a/x.rs:2:f(x)"),
        (json!({"path": "b.log"}), "b.log:1:f(x)"),
        (json!({"glob": "*.{rs,log}"}), "a/x.rs:2:f(x)"),
        (json!({"glob": "!a*", "includeIgnored": true, "output": "files"}), ".dot\nb.log"),
        (json!({"ignoreCase": true, "output": "count"}), ".dot:1\na/x.rs:2\na.txt:1"),
        (json!({"offset": 2}), "a.txt:1:f(x) f(x)"),
        (
            json!({"offset": 3}),
            "No matches found\n[offset=3 is past the end: there are 3 results.]",
        ),
        (json!({"path": "a", "pattern": "nothing"}), "No matches found"),
        (
            json!({"path": "a/../a", "ignoreCase": true, "context": 1}),
            "a/x.rs-1-one\na/x.rs:2:f(x)\na/x.rs-3-three\n--\na/x.rs-5-five\na/x.rs:6:F(X)",
        ),
    ] {
        arguments.as_object_mut().unwrap().entry("pattern").or_insert(json!(r"f\(x\)"));
        assert_eq!(client.call("grep_files", arguments.clone()).ok(), expected, "{arguments}");
    }
}

#[test]
fn a_file_is_searched_however_it_was_saved() {
    let scratch = Scratch::new();
    let wide = |bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        "\u{feff}Stra\u{df}e \u{416}\r\n".encode_utf16().flat_map(bytes).collect()
    };
    scratch.write("be", wide(u16::to_be_bytes)).write("le", wide(u16::to_le_bytes));
    scratch
        .write("bom", "\u{feff}Straße Ж\n")
        .write("crlf", "Straße Ж\r\n")
        .write("bare", "Straße Ж");
    scratch.write("binary", "Straße Ж\n\0").write("latin1", b"caf\xe9 noir\n");
    let mut client = scratch.serve(&[]);
    let mut grep = |arguments| client.call("grep_files", arguments).ok();
    let all = ["bare", "be", "bom", "crlf", "le"].map(|name| format!("{name}:1:Straße Ж"));
    assert_eq!(grep(json!({"pattern": "^ſTRAẞE ж$", "ignoreCase": true})), all.join("\n"));
    assert_eq!(grep(json!({"pattern": r"\r$", "output": "files"})), "be\ncrlf\nle");
    assert_eq!(grep(json!({"pattern": "noir"})), r"latin1:1:caf\xE9 noir");
    assert_eq!(grep(json!({"pattern": "Ж", "path": "binary"})), "binary: binary file matches");
}

#[test]
fn a_long_line_is_shown_around_its_match() {
    let scratch = Scratch::new();
    let fitting = "x".repeat(994) + "needle";
    scratch.write("a", &fitting).write("b", "é".repeat(1 << 20) + "needle" + &"é".repeat(1_000));
    let text = scratch.serve(&[]).call("grep_files", json!({"pattern": "needle"})).ok();
    let part = "é".repeat(100) + "needle" + &"é".repeat(397);
    assert_eq!(text, format!("a:1:{fitting}\nb:1:{part} [bytes 2096953-2097952 of 2099158]"));
}

#[test]
fn following_the_offsets_gives_every_match_once_with_its_context() {
    let scratch = Scratch::new();
    let line =
        |number: usize| format!("{} {number:040}", if number % 3 == 2 { "hit" } else { "-" });
    let mut expected = Vec::new();
    for name in ["a", "b"] {
        scratch.write(name, (1..=900).map(|number| line(number) + "\n").collect::<String>());
        let mark = |number| if number % 3 == 2 { ':' } else { '-' };
        expected.extend((1..=900).map(|n| format!("{name}{0}{n}{0}{1}", mark(n), line(n))));
    }
    let mut client = scratch.serve(&[]);
    let (mut lines, pages) =
        all_pages(&mut client, "grep_files", json!({"pattern": "hit", "context": 1}));
    lines.retain(|line| line != "--");
    assert!(pages > 2);
    assert_eq!(lines, expected);

    let arguments = json!({"pattern": "hit 0*899$", "context": 5_000, "path": "a"});
    assert!(client.call("grep_files", arguments).ok().contains("\na:899:hit"));
}

#[test]
fn every_root_is_searched_and_only_the_first_is_relative() {
    let scratch = Scratch::new();
    let second = scratch.outside.join("second");
    scratch.write("a", "x\n").write(second.join("b"), "x\n");
    let text =
        scratch.serve(&[second.to_str().unwrap()]).call("grep_files", json!({"pattern": "x"})).ok();
    assert!(text.starts_with("a:1:x\n/") && text.ends_with("/second/b:1:x"), "{text}");
}

#[test]
fn an_error_says_what_to_do_next() {
    let scratch = Scratch::new();
    let mut client = scratch.serve(&[]);
    for (arguments, expected) in [
        (json!({"pattern": "f("}), "unclosed group\nSet literal=true"),
        (json!({"pattern": "a(?=b)"}), "rg -P"),
        (json!({"pattern": "a", "glob": "[a"}), "Put a backslash"),
        (json!({"pattern": "a", "path": "nowhere"}), "Check the path"),
    ] {
        let reason = client.call("grep_files", arguments).refused("failed");
        assert!(reason.contains(expected), "{reason}");
    }
}

/// The host passes over files that lack a pattern's strings. A file named by itself is not sifted.
#[test]
fn sifting_files_never_loses_a_match() {
    const PARTS: [&str; 16] = [
        "a",
        "b",
        "K",
        "ab",
        "ba",
        "(a|bb)",
        "(ab)?",
        "[aB]",
        "b+",
        "a*",
        ".",
        "(?i:k)",
        r"\b",
        "|",
        "(a.b|K){2}",
        "[^a]",
    ];
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(4));
    let mut texts = Vec::new();
    for index in 0..150 {
        let letters = ['a', 'a', 'b', 'b', 'B', 'K', 'k', '\u{212a}', ' '];
        texts.push((0..6).map(|_| random.choice(letters).unwrap()).collect::<String>());
        scratch.write(format!("each/{index:03}"), &texts[index]);
    }
    scratch.write("all", texts.join("\n"));
    let mut client = scratch.serve(&[]);
    for _ in 0..150 {
        let pattern: String =
            (0..random.usize(1..5)).map(|_| random.choice(PARTS).unwrap()).collect();
        let ignore_case = random.bool();
        let [each, all] = ["each", "all"].map(|path| {
            let arguments = json!({"pattern": pattern, "path": path, "ignoreCase": ignore_case});
            let text = client.call("grep_files", arguments).ok();
            text.lines().map(|line| line.rsplit(':').next().unwrap().to_owned()).collect::<Vec<_>>()
        });
        assert_eq!(each, all, "{pattern}");
    }
}
