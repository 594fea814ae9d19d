//! Reading text and media.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::{failure, read, start, wide};
use crate::support::Scratch;

#[test]
fn head_tail_and_ranges_give_exactly_those_lines() {
    let (scratch, mut client) = start();
    let cases = [
        ("1\n2\n3\n", json!({}), "1\n2\n3\n"),
        ("1\n2\n3\n", json!({"tail": 1}), "3"),
        ("1\n2\n3", json!({"tail": 2}), "2\n3"),
        ("1\n2\n3\n", json!({"tail": 9}), "1\n2\n3"),
        ("1\n\n\n", json!({"tail": 2}), "\n"),
        ("1\r\n2\r\n3\r\n", json!({"tail": 2}), "2\r\n3"),
        ("1\r\n2\r\n3\r\n", json!({"head": 1}), "1"),
        ("1\n2\n3\n", json!({"head": 2}), "1\n2"),
        ("1\n2\n3", json!({"head": 9}), "1\n2\n3"),
        ("1\n2\n3\n", json!({"offset": 2}), "2\n3\n"),
        ("1\n2\n3\n", json!({"offset": 2, "limit": 1}), "2\n"),
        ("1\n2\n3", json!({"offset": 3, "limit": 5}), "3"),
        ("1\naéb\n3\n", json!({"offset": 2, "column": 3}), "b\n3\n"),
        ("1\n2\n3\n", json!({"head": 0, "offset": 0, "limit": 0, "tail": 1}), "3"),
        ("", json!({}), ""),
        ("", json!({"tail": 1}), ""),
        ("\u{feff}1\n", json!({}), "\u{feff}1\n"),
    ];
    for (content, mut arguments, expected) in cases {
        scratch.write("f", content);
        arguments["path"] = json!("f");
        for tool in ["read_text_file", "read_file"] {
            assert_eq!(client.call(tool, arguments.clone()).ok(), expected, "{arguments}");
        }
    }
}

#[test]
fn loosely_typed_arguments_are_read_as_meant() {
    let (scratch, mut client) = start();
    scratch.write("f", "1\n2\n3\n");
    assert_eq!(read(&mut client, json!({"path": "f", "head": "2"})), "1\n2");
    assert_eq!(read(&mut client, json!({"path": "f", "head": 2.0})), "1\n2");
    assert_eq!(read(&mut client, json!({"path": "f", "head": null})), "1\n2\n3\n");
    let edits = r#"[{"oldText": "2", "newText": "two"}]"#;
    client.call("edit_file", json!({"path": "f", "edits": edits, "dryRun": "false"})).ok();
    assert_eq!(scratch.text("f"), "1\ntwo\n3\n");
}

#[test]
fn a_path_is_absolute_relative_to_the_first_root_or_under_the_home_folder() {
    let scratch = Scratch::new();
    let notes = scratch.home.join("notes");
    scratch.write("a.txt", "first").write(notes.join("a.txt"), "second");
    let mut client = scratch.serve(&[notes.to_str().unwrap()]);
    assert_eq!(read(&mut client, json!({"path": "a.txt"})), "first");
    assert_eq!(read(&mut client, json!({"path": notes.join("a.txt")})), "second");
    assert_eq!(read(&mut client, json!({"path": "~/notes/a.txt"})), "second");
    #[cfg(unix)]
    assert_eq!(
        client.call("list_allowed_directories", json!({})).ok(),
        format!("Allowed directories:\n{}\n{}", scratch.ws.display(), notes.display())
    );
}

#[test]
fn utf_16_and_32_are_decoded_and_the_reply_says_so() {
    let (scratch, mut client) = start();
    // U+0A05 and U+010A each hold a byte that looks like a line feed.
    let text = "first ਅĊ line\r\nsecond 😀 line\r\nthird\r\n";
    for (unit, big_endian, name) in
        [(2, false, "16LE"), (2, true, "16BE"), (4, false, "32LE"), (4, true, "32BE")]
    {
        for mark in ["\u{feff}", ""] {
            scratch.write("f", wide(&format!("{mark}{text}"), unit, big_endian));
            let note = format!("[Decoded from UTF-{name}.]");
            assert_eq!(read(&mut client, json!({"path": "f"})), format!("{text}{note}"));
            let tail = read(&mut client, json!({"path": "f", "tail": 3}));
            assert_eq!(tail, format!("{}\n{note}", text.trim_end()));
            let second = read(&mut client, json!({"path": "f", "offset": 2, "limit": 1}));
            assert_eq!(second, format!("second 😀 line\r\n{note}"));
        }
    }
}

#[test]
fn bytes_that_are_not_utf_8_are_shown_as_a_guess_and_binary_is_refused() {
    let (scratch, mut client) = start();
    scratch.write("old.txt", b"# Z\xfcrich \x80\nn=1\n");
    assert_eq!(
        read(&mut client, json!({"path": "old.txt"})),
        "# Zürich €\nn=1\n[Not UTF-8: other bytes are shown as Windows-1252, a guess.]"
    );

    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<u8> = (0..5000).map(|_| random.u8(1..)).collect();
    for binary in [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], b"a\0b\0c", &[0; 64], &noise] {
        scratch.write("f", binary);
        assert_eq!(
            failure(&scratch, &mut client, "read_text_file", json!({"path": "f"})),
            "f is a binary file, not text. read_media_file returns its bytes."
        );
    }

    let source = "let separator = '\0';\n".to_owned() + &"// code\n".repeat(20);
    scratch.write("f", &source);
    assert_eq!(read(&mut client, json!({"path": "f"})), source);
}

#[test]
fn a_look_alike_name_is_read_if_it_is_the_only_one_and_else_offered() {
    let (scratch, mut client) = start();
    scratch.write("Bob’s/Shot 9.15\u{202f}AM.txt", "shot").write("cafe\u{301}.txt", "menu");
    let plain = "Bob's/Shot 9.15 AM.txt";
    assert_eq!(read(&mut client, json!({"path": plain})), "shot");
    assert_eq!(read(&mut client, json!({"path": "caf\u{e9}.txt"})), "menu");

    let real = r#""Bob\u2019s/Shot 9.15\u202fAM.txt""#;
    assert_eq!(
        failure(&scratch, &mut client, "delete_path", json!({"path": plain})),
        format!("{plain} does not exist. Did you mean {real}?")
    );
    scratch.write("Bob’s/Shot 9.15\u{a0}AM.txt", "other");
    assert_eq!(
        failure(&scratch, &mut client, "read_text_file", json!({"path": plain})),
        format!(
            r#"{plain} does not exist. Did you mean "Bob\u2019s/Shot 9.15\u00a0AM.txt" or {real}?"#
        )
    );

    client.call("write_file", json!({"path": "caf\u{e9}.txt", "content": "new"})).ok();
    assert_eq!(scratch.text("cafe\u{301}.txt"), "new");
}

#[test]
fn a_look_alike_never_leads_to_a_hidden_file() {
    let (scratch, mut client) = start();
    scratch.write("my.key", "canary");
    assert_eq!(
        failure(&scratch, &mut client, "read_text_file", json!({"path": "my.k\u{200b}ey"})),
        "my.k\u{200b}ey does not exist. Find the name with list_directory or search_files."
    );
}

#[test]
fn one_failed_file_does_not_stop_the_others() {
    let (scratch, mut client) = start();
    scratch.write("a", "A\n").write("b", "B");
    assert_eq!(
        client.call("read_multiple_files", json!({"paths": ["a", "gone", "b"]})).ok(),
        "a:\nA\n\n\n---\ngone: Error - gone does not exist. Find the name with list_directory or \
         search_files.\n---\nb:\nB\n"
    );
}

#[test]
fn media_comes_as_the_block_that_fits_its_content() {
    let (scratch, mut client) = start();
    let mut block = |name: &str, bytes: &[u8]| {
        scratch.write(name, bytes);
        client.call("read_media_file", json!({"path": name})).result["content"][0].take()
    };
    for (name, bytes, kind, mime_type) in [
        ("a.PNG", &b"\x89PNG\r\n"[..], "image", "image/png"),
        ("misnamed.png", b"\xff\xd8\xff\xe0", "image", "image/jpeg"),
        ("a.wav", b"RIFF\0\0\0\0WAVE", "audio", "audio/wav"),
    ] {
        let data = BASE64_STANDARD.encode(bytes);
        assert_eq!(block(name, bytes), json!({"type": kind, "data": data, "mimeType": mime_type}));
    }
    let resource = block("a b#é.bin", &[0, 255])["resource"].take();
    assert_eq!(resource["blob"], "AP8=");
    assert!(resource["uri"].as_str().unwrap().ends_with("/ws/a%20b%23%C3%A9.bin"), "{resource}");
}

#[test]
fn media_is_sent_up_to_its_limit() {
    let (scratch, mut client) = start();
    let file = std::fs::File::create(scratch.ws.join("big.wav")).unwrap();
    file.set_len(16 << 20).unwrap();
    let answer = client.call("read_media_file", json!({"path": "big.wav"}));
    let data = answer.result["content"][0]["data"].as_str().unwrap();
    assert_eq!(data.len(), (16usize << 20).div_ceil(3) * 4);
    file.set_len((16 << 20) + 1).unwrap();
    assert_eq!(
        client.call("read_media_file", json!({"path": "big.wav"})).refused("failed"),
        "big.wav is over 16 MiB, too large to send. Ask the user for a smaller copy."
    );
}
