//! Editing: what matches, which bytes change, and what the reply shows.

use bstr::ByteSlice;
use serde_json::json;

use super::{failure, one_edit, start, wide};
use crate::support::Answer;

/// Each case is a file, an `oldText`, a `newText` and the file afterwards.
#[track_caller]
fn check(cases: &[(&[u8], &str, &str, &[u8])]) {
    let (scratch, mut client) = start();
    for (before, old, new, after) in cases {
        scratch.write("f", before);
        client.call("edit_file", one_edit("f", old, new)).ok();
        assert_eq!(scratch.read("f").as_bstr(), after.as_bstr(), "{old:?} to {new:?}");
    }
}

#[test]
fn line_ends_stay_and_new_lines_take_those_of_their_place() {
    check(&[
        (b"a=1\r\nb=2\r\n", "b=2", "b=9", b"a=1\r\nb=9\r\n"),
        (b"a=1\r\nb=2\nc=3\r\nd", "b=2", "b=9", b"a=1\r\nb=9\nc=3\r\nd"),
        (b"a=1\r\nb=2\r\n", "a=1\nb=2", "x\ny\nz", b"x\r\ny\r\nz\r\n"),
        (b"a\r\nb\nc\r\n", "a\nb\nc", "x\ny\nz", b"x\r\ny\nz\r\n"),
        (b"a\nb\r\nc\n", "a\nb\nc", "new\na\nb\nc", b"new\na\nb\r\nc\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\nc\r\n", "\nb", "", b"a\r\nc\r\n"),
        (b"a\rb\r", "a\nb", "x\ny\nz", b"x\ry\rz\r"),
        (b"a\nb\n", "a\r\nb", "x\r\ny", b"x\ny\n"),
        (b"a\r\r\nb\r\r\n", "a\nb", "a\nc", b"a\r\r\nc\r\n"),
        (b"", "", "first\n", b"first\n"),
    ]);
}

#[test]
fn line_ends_change_when_the_edit_spells_them_out() {
    check(&[
        (b"a\r\nb\r\n", "a\r\n", "a\n", b"a\nb\r\n"),
        (b"a\nb\n", "a\n", "a\r\n", b"a\r\nb\n"),
    ]);
}

#[test]
fn other_encodings_survive_and_new_text_takes_them() {
    let utf_16 = |text| wide(text, 2, false);
    check(&[
        (b"# Z\xfcrich\nn=1\n", "n=1", "n=2", b"# Z\xfcrich\nn=2\n"),
        (b"# Z\xfcrich\n", "Zürich", "Genève €", b"# Gen\xe8ve \x80\n"),
        (b"\xc3\xa9\xc3\xa9 \xff x\n", "x", "é", b"\xc3\xa9\xc3\xa9 \xff \xc3\xa9\n"),
        (b"\xef\xbb\xbfa\n", "a", "$& $1", b"\xef\xbb\xbf$& $1\n"),
        (b"\0\x01\xfe v1 \xff\0", "v1", "v2", b"\0\x01\xfe v2 \xff\0"),
        (&utf_16("\u{feff}a\r\nb\r\n"), "a\nb", "😀\né", &utf_16("\u{feff}😀\r\né\r\n")),
    ]);
    let (scratch, mut client) = start();
    scratch.write("f", b"Z\xfcrich\n");
    let reason = failure(&scratch, &mut client, "edit_file", one_edit("f", "Zürich", "東京"));
    assert!(reason.contains("Windows-1252, the guess for it, has no '東'"), "{reason}");
}

#[test]
fn a_match_with_other_indentation_takes_the_files_own_on_every_line() {
    check(&[
        (
            b"\tif a {\n\t\tb();\n\t}\n",
            "    if a {\n        b();\n    }",
            "    if a {\n        if c {\n            b();\n        }\n\n    }",
            b"\tif a {\n\t\tif c {\n\t\t\tb();\n\t\t}\n\n\t}\n",
        ),
        (
            b"x\r\n    a: \r\n      b\r\ny\r\n",
            "a:\n  b\n",
            "a:\n  c\n    d\n",
            b"x\r\n    a: \r\n      c\r\n        d\r\ny\r\n",
        ),
        (b"\xef\xbb\xbf\ta\n", "  a", "  b\n  c", b"\xef\xbb\xbf\tb\n\tc\n"),
        (b"x\n\ta\ny\n", "  a\n", "", b"x\ny\n"),
        (b"x\n\ta", "  a\n", "  b\n", b"x\n\tb"),
    ]);
}

#[test]
fn an_edit_that_would_be_a_guess_is_refused_with_the_way_out() {
    let (scratch, mut client) = start();
    let twice = "Add surrounding text to pick one, or set replaceAll.";
    let many = "x\n".repeat(11);
    for (content, old, new, reason) in [
        (
            "[dev]\ntls=off\n[prod]\ntls=off\n",
            "tls=off",
            "tls=on",
            &*format!("oldText occurs more than once, at lines 2 and 4. {twice}"),
        ),
        (
            "a\na\na\n",
            "a\na",
            "b",
            &format!("oldText occurs more than once, at lines 1 and 2. {twice}"),
        ),
        (
            &many,
            "x",
            "y",
            &format!(
                "oldText occurs more than once, at lines 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 and more. {twice}"
            ),
        ),
        (
            "[limits]\nsize = 3\nlimit = 10\n",
            "size = 3\nlimit = 11",
            "",
            "oldText is not in the file. The nearest is line 3:\nlimit = 10\n\
             Read the file there, and copy its text exactly.",
        ),
        (
            "a = 1\n// note\nb = 2\n",
            "a = 1\nb = 2",
            "",
            "oldText is not in the file. The nearest is line 2:\n// note\n\
             Read the file there, and copy its text exactly.",
        ),
        (
            "abc\n",
            "xyz",
            "",
            "oldText is not in the file, nor is any line like it. Read the file again.",
        ),
        (
            "\ta\n\t\ta\n",
            "  a",
            "  b",
            "oldText is not in the file as written, but is with other indentation at lines 1 and 2. \
             Copy it exactly, with enough around it to pick one.",
        ),
        (
            "x\n\ta\n",
            "    a",
            "    a\n      b",
            "oldText is at line 2 with other indentation, and how to indent newText there is \
             unclear. Use the file's own in both; that line is \"\\ta\".",
        ),
        (
            "a\n",
            "",
            "b",
            "oldText is empty. To insert, give the text beside that place and repeat it in newText.",
        ),
    ] {
        scratch.write("f", content);
        assert_eq!(
            failure(&scratch, &mut client, "edit_file", one_edit("f", old, new)),
            format!("nothing was changed, because of edit 1 of f: {reason}")
        );
    }
}

#[test]
fn edits_apply_in_order_and_several_files_change_together_or_not_at_all() {
    let (scratch, mut client) = start();
    scratch.write("a", "old old\n").write("b", "old");
    let all = json!({"path": "a", "edits": [
        {"oldText": "old", "newText": "new", "replaceAll": true},
        {"oldText": "new new", "newText": "new ```"},
    ]});
    let bad = json!({"files": [all, one_edit("b", "gone", "new")]});
    let reason = failure(&scratch, &mut client, "edit_files", bad);
    assert!(reason.starts_with("nothing was changed, because of edit 1 of b: "), "{reason}");

    let files = json!([all, one_edit("b", "old", "mid"), one_edit("./b", "mid", "new\n")]);
    let no_end = "\\ No newline at end of file";
    let diff = format!(
        "````diff\n--- a\n+++ a\n@@ -1,1 +1,1 @@\n-old old\n+new ```\n\
         --- b\n+++ b\n@@ -1,1 +1,1 @@\n-old\n{no_end}\n+mid\n{no_end}\n\
         --- ./b\n+++ ./b\n@@ -1,1 +1,1 @@\n-mid\n{no_end}\n+new\n````\n\n"
    );
    let before = scratch.tree();
    let dry = client.call("edit_files", json!({"files": files, "dryRun": true})).ok();
    assert_eq!(dry, format!("{diff}[Dry run: nothing was written.]"));
    assert_eq!(scratch.tree(), before);
    assert_eq!(client.call("edit_files", json!({"files": files})).ok(), diff);
    assert_eq!([scratch.text("a"), scratch.text("b")], ["new ```\n", "new\n"]);
}

#[test]
fn the_diff_shows_the_real_line_ends_and_says_when_nothing_changed() {
    let (scratch, mut client) = start();
    scratch.write("f", "a\r\nb\r\n");
    let reply = client.call("edit_file", one_edit("f", "b", "c")).ok();
    assert!(reply.ends_with("\tmodified\n@@ -1,2 +1,2 @@\n a\r\n-b\r\n+c\r\n```\n\n"), "{reply}");
    let reply = client.call("edit_file", one_edit("f", "c", "c")).ok();
    assert!(reply.ends_with("[The edits change nothing, so nothing was written.]"), "{reply}");
}

#[test]
fn the_diff_of_a_change_deep_in_a_file_has_its_line_numbers_and_context() {
    let (scratch, mut client) = start();
    scratch.write("f", (1..=999).map(|line| format!("é{line}\n")).collect::<String>());
    let reply = client.call("edit_file", one_edit("f", "é500\n", "")).ok();
    let hunk =
        "@@ -496,9 +496,8 @@\n é496\n é497\n é498\n é499\n-é500\n é501\n é502\n é503\n é504\n";
    assert!(reply.ends_with(&format!("\tmodified\n{hunk}```\n\n")), "{reply}");
}

#[test]
fn a_misspelt_option_is_invalid_and_writes_nothing() {
    let (scratch, mut client) = start();
    scratch.write("f", "a");
    let mut misspelt = [one_edit("f", "a", "b"), one_edit("f", "a", "b")];
    misspelt[0]["dry_run"] = json!(true);
    misspelt[1]["edits"][0]["replace_all"] = json!(true);
    for (arguments, name) in misspelt.into_iter().zip(["dry_run", "replace_all"]) {
        let reason = client.call("edit_file", arguments).refused("invalid");
        assert!(reason.contains(name), "{reason}");
        assert_eq!(scratch.text("f"), "a");
    }
}

#[test]
fn edits_sent_without_waiting_all_land() {
    let (scratch, mut client) = start();
    let text = |word| (0..20).map(|line| format!("{line:02} {word}\n")).collect::<String>();
    scratch.write("f", text("old"));
    for line in 0..20 {
        let arguments = one_edit("f", &format!("{line:02} old"), &format!("{line:02} new"));
        client.begin_call("edit_file", arguments);
    }
    for _ in 0..20 {
        Answer::from(client.receive()).ok();
    }
    assert_eq!(scratch.text("f"), text("new"));
}

#[test]
fn a_file_is_edited_up_to_the_limit_and_cannot_grow_past_it() {
    let (scratch, mut client) = start();
    scratch.write("f", "version 1");
    let file = std::fs::File::options().write(true).open(scratch.ws.join("f")).unwrap();
    file.set_len(64 << 20).unwrap();
    let mut dry_run = |new| {
        let mut arguments = one_edit("f", "version 1", new);
        arguments["dryRun"] = json!(true);
        client.call("edit_file", arguments)
    };
    assert!(dry_run("version 2").ok().contains("Binary: 67108864 bytes, now 67108864"));
    assert!(dry_run("version 10").refused("failed").contains("would grow past 64 MiB"));
    file.set_len((64 << 20) + 1).unwrap();
    let reason = dry_run("version 2").refused("failed");
    assert_eq!(reason, "f is over 64 MiB. Edit it with sed in run_command.");
}

#[cfg(unix)]
#[test]
fn an_edit_keeps_mode_and_owner_and_leaves_read_only_files_and_other_links_alone() {
    use std::os::unix::fs::{MetadataExt, chown};

    let (scratch, mut client) = start();
    scratch.write("run.sh", "a").write("locked", "a").write("linked", "a");
    // Only root can give a file away; for anyone else the owner to keep is their own.
    let _ = chown(scratch.ws.join("run.sh"), Some(1234), Some(5678));
    super::set_mode(&scratch, "run.sh", 0o755);
    super::set_mode(&scratch, "locked", 0o444);
    std::fs::hard_link(scratch.ws.join("linked"), scratch.ws.join("twin")).unwrap();

    let status = || scratch.ws.join("run.sh").metadata().map(|m| (m.mode(), m.uid(), m.gid()));
    let before = status().unwrap();
    client.call("edit_file", one_edit("run.sh", "a", "b")).ok();
    assert_eq!((scratch.text("run.sh"), status().unwrap()), ("b".into(), before));

    let overwrite = json!({"path": "locked", "content": "b"});
    for (tool, arguments) in
        [("edit_file", one_edit("locked", "a", "b")), ("write_file", overwrite)]
    {
        assert_eq!(
            failure(&scratch, &mut client, tool, arguments),
            "locked is read-only. Leave it, or ask the user to make it writable."
        );
    }

    let reply = client.call("edit_file", one_edit("linked", "a", "b")).ok();
    assert!(reply.contains("hard link"), "{reply}");
    assert_eq!([scratch.text("linked"), scratch.text("twin")], ["b", "a"]);
}
