//! Every error names its cause and says what to do next.

use serde_json::{Value, json};

#[cfg(unix)]
use super::read;
use super::{failure, one_edit, start};

/// A call on `path` of each tool that needs a file to be there.
fn file_readers(path: &str) -> Vec<(&'static str, Value)> {
    vec![
        ("read_text_file", json!({"path": path})),
        ("read_text_file", json!({"path": path, "tail": 1})),
        ("read_media_file", json!({"path": path})),
        ("edit_file", one_edit(path, "a", "b")),
    ]
}

/// And of those that take a folder, or either.
fn all_readers(path: &str) -> Vec<(&'static str, Value)> {
    let others = ["list_directory", "list_directory_with_sizes", "get_file_info"];
    [file_readers(path), others.map(|tool| (tool, json!({"path": path}))).into()].concat()
}

fn writer(path: &str) -> Vec<(&'static str, Value)> {
    vec![("write_file", json!({"path": path, "content": ""}))]
}

#[test]
fn a_missing_path_or_the_wrong_kind_of_path_is_explained() {
    let (scratch, mut client) = start();
    scratch.write("folder/file", "a");
    let removers = vec![
        ("delete_path", json!({"path": "no/such"})),
        ("move_file", json!({"source": "no/such", "destination": "b"})),
    ];
    let on_file = |tool| (tool, json!({"path": "folder/file"}));
    for (calls, reason) in [
        (
            [all_readers("no/such"), removers].concat(),
            "no/such does not exist. Find the name with list_directory or search_files.",
        ),
        (
            [file_readers("folder"), writer("folder")].concat(),
            "folder is a folder, not a file. Name a file in it; list_directory shows them.",
        ),
        (
            ["list_directory", "create_directory"].map(on_file).into(),
            "folder/file is a file, not a folder. Name a folder, or read it with read_text_file.",
        ),
        (
            [all_readers("folder/file/x"), writer("folder/file/x")].concat(),
            "folder/file/x treats a file as a folder. Check each part of the path with list_directory.",
        ),
        (writer("new/"), "new/ names a folder. Name a file, or use create_directory."),
        (
            [all_readers(""), writer("")].concat(),
            "the path is empty. Give a name, or . for the first root.",
        ),
    ] {
        for (tool, arguments) in calls {
            assert_eq!(failure(&scratch, &mut client, tool, arguments), reason, "{tool}");
        }
    }
}

#[test]
fn numbers_that_cannot_be_met_are_explained() {
    let (scratch, mut client) = start();
    scratch.write("f", "1\n22\n");
    for (mut arguments, reason) in [
        (json!({"offset": 3}), "f ends at line 2. Use a smaller offset, or tail."),
        (json!({"offset": u64::MAX}), "f ends at line 2. Use a smaller offset, or tail."),
        (json!({"offset": 2, "column": 4}), "line 2 of f ends at column 2. Use a smaller column."),
        (json!({"head": 1, "limit": 1}), "head and limit both count lines. Use one of them."),
        (
            json!({"head": 1, "tail": 1}),
            "tail cannot go with head, offset, limit or column. Use one of them, or make two calls.",
        ),
    ] {
        arguments["path"] = json!("f");
        assert_eq!(failure(&scratch, &mut client, "read_text_file", arguments), reason);
    }
    assert_eq!(
        failure(&scratch, &mut client, "list_directory", json!({"path": ".", "offset": 1})),
        "the folder's last entry is number 1. Use a smaller offset."
    );
}

#[cfg(unix)]
#[test]
fn pipes_and_broken_links_fail_at_once_and_leave_the_server_well() {
    let (scratch, mut client) = start();
    scratch.write("plain", "text").link("loop", "loop").link("dangling", "gone");
    let made = std::process::Command::new("mkfifo").arg(scratch.ws.join("pipe")).status();
    assert!(made.unwrap().success());
    for (calls, reason) in [
        (
            [file_readers("pipe"), writer("pipe")].concat(),
            "pipe is a pipe, socket or device. Only regular files and folders open; name one of those.",
        ),
        (
            [all_readers("loop"), writer("loop")].concat(),
            "loop leads into a loop of symbolic links. Name the real file instead.",
        ),
        (
            all_readers("loop/x"),
            "loop/x leads into a loop of symbolic links. Name the real file instead.",
        ),
        (
            all_readers("dangling"),
            "dangling is a symbolic link to nothing. Name the real file instead.",
        ),
    ] {
        for (tool, arguments) in calls {
            assert_eq!(failure(&scratch, &mut client, tool, arguments), reason, "{tool}");
        }
    }
    assert_eq!(read(&mut client, json!({"path": "plain"})), "text");
}
