//! Commits as the user finds them afterwards: their modes and owners, their diffs, and undo.

use std::fs;

use serde_json::json;

use super::{assert_has, failed, passed, with_probe};
use crate::support::{Answer, Scratch};

#[test]
fn undo_steps_back_and_refuses_to_lose_later_work() {
    let scratch = with_probe();
    let (first, mut client) = (scratch.tree(), scratch.serve_allowing());
    client.script("write plain one").ok();
    client.script("write plain two\nmkdir new\nwrite new/a a").ok();

    for edited in ["plain", "new/a", "new/mine"] {
        let old = fs::read(scratch.ws.join(edited));
        let with_later_work = scratch.write(edited, "mine").tree();
        assert_has(&client.undo().refused("conflict"), "has changed since commit");
        assert_eq!(scratch.tree(), with_later_work);
        old.map_or_else(
            |_| fs::remove_file(scratch.ws.join(edited)),
            |old| fs::write(scratch.ws.join(edited), old),
        )
        .unwrap();
    }
    client.undo().ok();
    assert_eq!(scratch.text("plain"), "one");
    client.undo().ok();
    assert_eq!(scratch.tree(), first);
    assert_has(&client.undo().refused("failed"), "nothing to undo");
}

#[test]
fn show_changes_gives_the_net_diff_of_this_servers_commits() {
    let scratch = with_probe();
    scratch.serve_allowing().write("earlier", "by another server").ok();
    let mut client = scratch.serve_allowing();
    assert_eq!(client.call("show_changes", json!({})).ok(), "No changes were committed.");
    for (path, content) in
        [("a", "1\n"), ("a", "2\n"), ("b", "b\n"), ("plain", "x"), ("plain", "text")]
    {
        client.write(path, content).ok();
    }
    let shown = client.call("show_changes", json!({})).ok();
    let (list, diff) = shown.split_once("\n\n").unwrap();
    assert_eq!(list.lines().count(), 5);
    let created = |name, line| {
        format!("create {name} (+1 -0)\n--- /dev/null\n+++ b/{name}\n@@ -0,0 +1 @@\n+{line}")
    };
    assert_eq!(diff, format!("{}\n{}", created("a", "2"), created("b", "b")));
    assert!(
        client
            .call("show_changes", json!({"path": "b"}))
            .ok()
            .ends_with(&format!("create b\n\n{}", created("b", "b")))
    );

    let second = &list.lines().nth(1).unwrap()[..8];
    assert!(client.call("show_changes", json!({"id": second})).ok().ends_with("-1\n+2"));
    client.call("undo_changes", json!({"id": second})).ok();
    assert_eq!((scratch.text("a"), scratch.text("b")), ("1\n".into(), "b\n".into()));
    assert_has(
        &client.call("undo_changes", json!({"id": second})).refused("failed"),
        "already undone",
    );
    assert_has(
        &client.call("undo_changes", json!({"id": "../x"})).refused("failed"),
        "no commit ../x",
    );
    client.call("undo_changes", json!({"all": true})).ok();
    assert_eq!(
        scratch.tree().into_keys().collect::<Vec<_>>(),
        ["earlier", "plain"].map(std::path::PathBuf::from)
    );
}

#[test]
fn a_cut_diff_says_how_to_go_on_and_that_works() {
    let scratch = Scratch::new();
    scratch.policy("[limits]\nreply_characters = 2000");
    let (mut client, content) =
        (scratch.serve_allowing(), (0..900).map(|line| format!("{line}\n")).collect::<String>());
    client.write("long", &content).ok();
    let (mut offset, mut added) = (Some(1), String::new());
    while let Some(from) = offset {
        let page = client.call("show_changes", json!({"offset": from})).ok();
        added.extend(
            page.lines()
                .filter_map(|line| line.strip_prefix('+'))
                .filter(|line| !line.starts_with('+'))
                .flat_map(|line| [line, "\n"]),
        );
        offset = page
            .split_once("call again with offset ")
            .map(|(_, rest)| rest.trim_end_matches(".]").parse::<u32>().unwrap());
    }
    assert_eq!(added, content);
}

#[test]
fn diff_and_undo_work_from_any_folder_of_the_workspace_after_the_server_has_gone() {
    let scratch = Scratch::new();
    scratch.write("sub/file", "old\n").write("../other/file", "other");
    scratch.serve_allowing().write("top", "new\n").ok();
    let from = |folder: &str, args: &[&str]| {
        scratch.command(args).current_dir(scratch.ws.join(folder)).output().unwrap()
    };
    let diff = passed(from("sub", &["diff"]));
    assert!(diff.ends_with("write_file by local: 1 change\n\ncreate top (+1 -0)\n--- /dev/null\n+++ b/top\n@@ -0,0 +1 @@\n+new\n"), "{diff}");
    assert_eq!(passed(from("../other", &["diff", "--list"])), "");
    assert_has(&failed(from("../other", &["undo", "--yes"])), "nothing to undo");
    assert_has(&failed(from(".", &["diff", "feedbeef"])), "no commit feedbeef");
    passed(from("sub", &["undo", &diff[..8], "--yes"]));
    assert!(!scratch.ws.join("top").exists());
}

#[test]
fn parallel_edits_of_one_file_all_land_in_order() {
    let scratch = with_probe();
    let mut client = scratch.serve_allowing();
    let ids: Vec<_> = (0..40)
        .map(|number| {
            client.begin_call("probe", json!({"script": format!("append plain ,{number}")}))
        })
        .collect();
    for _ in ids {
        Answer::from(client.receive()).ok();
    }
    assert_eq!(
        scratch.text("plain"),
        (0..40).fold("text".to_owned(), |text, number| format!("{text},{number}"))
    );
}

#[test]
fn two_servers_and_an_editor_lose_no_change_that_was_reported_done() {
    let scratch = with_probe();
    scratch.write("a", "").write("b", "");
    let done: usize = std::thread::scope(|threads| {
        let server = || {
            let mut client = scratch.serve_allowing();
            let mut append = || {
                Some(client.script("append a x\nappend b x"))
                    .filter(|answer| answer.refusal.as_deref() != Some("conflict"))
            };
            (0..60).filter_map(|_| append()).map(Answer::ok).count()
        };
        let servers = [threads.spawn(server), threads.spawn(server)];
        for round in 0..200 {
            scratch.write("plain", round.to_string());
        }
        servers.into_iter().map(|server| server.join().unwrap()).sum()
    });
    assert!(done > 0);
    assert_eq!(
        [scratch.text("a"), scratch.text("b"), scratch.text("plain")],
        ["x".repeat(done), "x".repeat(done), "199".into()]
    );
    assert_eq!(scratch.tree().len(), 3);
}

#[cfg(unix)]
#[test]
fn a_commit_and_its_undo_keep_modes_owners_and_other_links() {
    use std::os::unix::fs::{MetadataExt, chown};
    let scratch = with_probe();
    scratch
        .write("script", "a")
        .write("saved", "a")
        .write("private/key", "a")
        .write("fixed", "a")
        .link("link", "plain");
    for (path, mode) in [
        ("script", 0o755),
        ("saved", 0o750),
        ("private/key", 0o600),
        ("private", 0o700),
        ("fixed", 0o444),
    ] {
        super::set_mode(&scratch, path, mode);
    }
    fs::hard_link(scratch.ws.join("plain"), scratch.outside.join("twin")).unwrap();
    // Only root can give a file away; for anyone else this checks their own ownership.
    let _ = chown(scratch.ws.join("script"), Some(1234), Some(4321));
    let metadata = |path: &str| scratch.ws.join(path).metadata().unwrap();
    let (owner, before, mut client) = (
        (metadata("script").uid(), metadata("script").gid()),
        scratch.tree(),
        scratch.serve_allowing(),
    );

    assert_eq!(client.script("write fixed b").ok(), "PermissionDenied\n");
    let reply = client
        .script(
            "write script b\nwrite t b\nrename t saved\nrmtree private\nremove link\nwrite plain b",
        )
        .ok();
    assert_has(&reply, "plain had another hard link");
    assert_eq!(
        [metadata("script").mode() & 0o777, metadata("saved").mode() & 0o777],
        [0o755, 0o750]
    );
    assert_eq!((metadata("script").uid(), metadata("script").gid()), owner);
    assert_eq!(scratch.text("../twin"), "text");
    client.undo().ok();
    assert_eq!(scratch.tree(), before);
    assert_eq!((metadata("script").uid(), metadata("script").gid()), owner);
    assert_eq!(scratch.state().join("history").metadata().unwrap().mode() & 0o777, 0o700);
}

#[cfg(unix)]
#[test]
fn a_set_id_bit_stays_only_with_the_bytes_that_had_it() {
    let scratch = with_probe();
    scratch.write("program", "old");
    super::set_mode(&scratch, "program", 0o4755);
    super::set_mode(&scratch, "plain", 0o755);
    let (before, mut client) = (scratch.tree(), scratch.serve_allowing());
    for (script, path, mode) in [
        ("rename program moved", "moved", "file 4755"),
        ("append program x", "program", "file 755"),
        ("write t new\nrename t program\nrename program fresh", "fresh", "file 755"),
        ("write t text\nrename t program\nrename program plain", "plain", "file 755"),
    ] {
        client.script(script).ok();
        assert_eq!(scratch.tree()[std::path::Path::new(path)].0, mode, "{script}");
        client.undo().ok();
        assert_eq!(scratch.tree(), before, "{script}");
    }
    assert_has(&client.shell("chmod u+s plain; echo status $?").ok(), "status 1");
    assert_eq!(scratch.tree(), before);
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
#[test]
fn a_write_and_its_undo_keep_extended_attributes() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};
    let scratch = Scratch::new();
    let path = scratch.write("plain", "old").ws.join("plain");
    setxattr(&path, "user.tag", &[7; 1000], XattrFlags::empty()).unwrap();
    let tag = || {
        let mut value = [0; 1000];
        getxattr(&path, "user.tag", &mut value).map(|_| value)
    };
    let mut client = scratch.serve_allowing();
    client.write("plain", "new").ok();
    assert_eq!(tag(), Ok([7; 1000]));
    client.undo().ok();
    assert_eq!(tag(), Ok([7; 1000]));
}

#[test]
fn a_file_is_diffed_up_to_16_mib_and_undone_at_any_size() {
    let scratch = with_probe();
    let mut client = scratch.serve_allowing();
    let mut shown = |script| {
        client.script(script).ok();
        passed(scratch.run(&["diff"]))
    };
    assert_has(&shown("truncate plain 16777216"), "(binary, 4 -> 16777216 bytes)");
    assert_has(&shown("append plain x"), "(too large to show, 16777216 -> 16777217 bytes)");
    shown("remove plain");
    client.undo().ok();
    assert!(scratch.read("plain") == [b"text", &vec![0; (16 << 20) - 4][..], b"x"].concat());
}

#[test]
fn the_history_keeps_seven_days_within_its_cap() {
    let scratch = with_probe();
    scratch.policy("[limits]\nhistory_mib = 4");
    let kept = || crate::support::tree(&scratch.state().join("history"));
    for (hours_old, left) in [(7 * 24 + 1, 0), (7 * 24 - 1, 1)] {
        let folder = scratch.state().join("history");
        let _ = fs::remove_dir_all(&folder);
        scratch.serve_allowing().script("append plain x").ok();
        let name = kept().into_keys().next().unwrap().display().to_string();
        let then = name[..20].parse::<u64>().unwrap() - hours_old * 3_600_000_000;
        fs::rename(folder.join(&name), folder.join(format!("{then:020}{}", &name[20..]))).unwrap();
        assert_eq!(passed(scratch.run(&["diff", "--list"])).lines().count(), left);
        scratch.serve_allowing().script("append plain x").ok();
        assert_eq!(kept().len(), left + 1);
    }

    let mut client = scratch.serve_allowing();
    for number in 0..8 {
        client.script(&format!("mebibytes big{number} 1")).ok();
        assert!(kept().values().map(|(_, bytes)| bytes.len()).sum::<usize>() <= 4 << 20);
    }
    client.undo().ok();
    assert!(!scratch.ws.join("big7").exists());
}

#[test]
fn a_cloned_repository_cannot_push_other_commits_out_of_the_history() {
    let scratch = with_probe();
    scratch.write(".toolcell.toml", "[limits]\nhistory_mib = 1");
    let mut client = scratch.serve_allowing();
    for name in ["a", "b", "c"] {
        client.script(&format!("mebibytes {name} 1")).ok();
    }
    assert_eq!(passed(scratch.run(&["diff", "--list"])).lines().count(), 3);
}

/// What a release has stored must open in every later one.
#[cfg(unix)]
#[test]
fn a_commit_of_format_1_can_be_shown_and_undone() {
    let scratch = Scratch::new();
    scratch.write("a", "new\n");
    super::set_mode(&scratch, "a", 0o644);
    let (root, now) = (scratch.ws.to_str().unwrap(), jiff::Timestamp::now());
    let side = |bytes: &[u8], at: u64| json!({"path": format!("{root}/a"), "kind": "file", "mode": 0o644, "size": 4, "digest": blake3::hash(bytes).to_hex().as_str(), "saved_at": at});
    let description = json!({
        "id": "0a0b0c0d", "time": now, "identity": "local", "tool": "write_file", "undoes": [],
        "changes": [{"action": "rewrite", "before": side(b"old\n", 27), "after": side(b"new\n", 31)}],
        "roots": [{"path": root, "host": root}],
    });
    let record = [
        b"toolcell commit 1\n!",
        &35_u64.to_le_bytes()[..],
        b"old\nnew\n",
        description.to_string().as_bytes(),
    ]
    .concat();
    scratch.write(
        scratch.state().join(format!("history/{:020}-0a0b0c0d", now.as_microsecond())),
        record,
    );
    assert!(passed(scratch.run(&["diff"])).ends_with("-old\n+new\n"));
    passed(scratch.run(&["undo", "--yes"]));
    assert_eq!(scratch.text("a"), "old\n");
}
