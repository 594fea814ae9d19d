//! Writing, creating, moving and deleting, and where that is refused.

use serde_json::json;

#[cfg(unix)]
use super::one_edit;
use super::{failure, start};

#[test]
fn writing_makes_missing_folders_and_replaces_every_byte() {
    let (scratch, mut client) = start();
    for content in ["a long first\r\nversion\0é", "short", ""] {
        let reply = client.call("write_file", json!({"path": "a/b/f", "content": content})).ok();
        assert_eq!(reply, "Successfully wrote to a/b/f");
        assert_eq!(scratch.text("a/b/f"), content);
    }
    for path in ["x/y/z", "x/y/z/", "."] {
        let reply = client.call("create_directory", json!({"path": path})).ok();
        assert_eq!(reply, format!("Successfully created directory {path}"));
        assert!(scratch.ws.join(path).is_dir());
    }
}

#[test]
fn a_move_takes_files_and_folders_and_never_overwrites() {
    let (scratch, mut client) = start();
    scratch.write("a", "A").write("b", "B").write("d/inner", "I");
    let moving = |source, destination| json!({"source": source, "destination": destination});
    for (source, destination, reason) in [
        ("a", "b", "b already exists. Choose another name, or delete_path it first."),
        ("a", "a", "a already exists. Choose another name, or delete_path it first."),
        (
            "a",
            "d",
            "d already exists, as a folder. To move into it, add the new name to destination.",
        ),
        ("a", "new/", "new/ names a folder. Add the file's new name to it."),
        ("a", "new/a", "the folder new does not exist. Make it with create_directory first."),
        ("d", "d/below", "d cannot move into itself. Choose a place outside it."),
    ] {
        assert_eq!(
            failure(&scratch, &mut client, "move_file", moving(source, destination)),
            reason
        );
    }
    for (source, destination) in [("a", "d/a"), ("d/", "e"), ("b", "B")] {
        let reply = client.call("move_file", moving(source, destination)).ok();
        assert_eq!(reply, format!("Successfully moved {source} to {destination}"));
    }
    assert_eq!(["e/a", "e/inner", "B"].map(|path| scratch.text(path)), ["A", "I", "B"]);
    assert_eq!(scratch.tree().len(), 4);
}

#[test]
fn a_folder_with_content_is_deleted_only_when_that_is_asked_for() {
    let (scratch, mut client) = start();
    scratch.write("f", "").write("d/a", "").write("d/e/b", "");
    std::fs::create_dir(scratch.ws.join("empty")).unwrap();
    assert_eq!(
        failure(&scratch, &mut client, "delete_path", json!({"path": "d"})),
        "d is a folder that is not empty. Pass recursive=true to delete all that it holds."
    );
    for root in [json!("."), json!("d/.."), json!(scratch.ws), json!("../ws")] {
        let before = scratch.tree();
        let answer = client.call("delete_path", json!({"path": root, "recursive": true}));
        assert!(answer.refusal.is_some(), "{root}: {}", answer.text);
        assert_eq!(scratch.tree(), before);
    }
    for (arguments, reply) in [
        (json!({"path": "f"}), "Deleted file f"),
        (json!({"path": "empty"}), "Deleted directory empty"),
        (json!({"path": "d", "recursive": true}), "Deleted directory d (files: 2, directories: 1)"),
    ] {
        assert_eq!(client.call("delete_path", arguments).ok(), reply);
    }
    assert!(scratch.tree().is_empty());
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through_but_deleted_itself() {
    let (scratch, mut client) = start();
    scratch.write("real/f", "a").write("d/x", "");
    scratch.link("file", "real/f").link("folder", "real").link("d/inner", "../real");
    client.call("edit_file", one_edit("file", "a", "b")).ok();
    assert!(scratch.ws.join("file").is_symlink());
    for path in ["file", "folder/", "d"] {
        client.call("delete_path", json!({"path": path, "recursive": true})).ok();
    }
    assert_eq!((scratch.text("real/f"), scratch.tree().len()), ("b".into(), 2));
}

#[test]
fn deleting_or_moving_a_folder_cannot_take_a_hidden_file_along() {
    let (scratch, mut client) = start();
    scratch.write("app/.env", "canary").write("app/main.py", "");
    let before = scratch.tree();
    client.call("delete_path", json!({"path": "app", "recursive": true})).refused("denied");
    client.call("move_file", json!({"source": "app", "destination": "b"})).refused("denied");
    assert_eq!(scratch.tree(), before);
}

#[test]
fn what_other_programs_trust_cannot_be_made_even_with_approval() {
    let (scratch, mut client) = start();
    scratch.write("harmless", "x").write(".git/hooks/README", "");
    let before = scratch.tree();
    for path in [".mcp.json", ".git/hooks/pre-commit", ".toolcell.toml"] {
        client.call("write_file", json!({"path": path, "content": "x"})).refused("denied");
        client
            .call("move_file", json!({"source": "harmless", "destination": path}))
            .refused("denied");
    }
    assert_eq!(scratch.tree(), before);
}

#[cfg(unix)]
#[test]
fn a_neighbour_of_the_root_is_out_of_reach_by_name_and_by_link() {
    let (scratch, mut client) = start();
    let private = scratch.outside.join("ws-private");
    scratch.write(private.join("x"), "canary");
    scratch.link("door", &private).link("dangling", private.join("new"));
    let before = crate::support::tree(&private);
    for path in
        [json!(private.join("x")), json!("../ws-private/x"), json!("door/x"), json!("dangling")]
    {
        let edits = json!([{"oldText": "canary", "newText": "x"}]);
        for (tool, arguments) in [
            ("read_text_file", json!({"path": path})),
            ("read_multiple_files", json!({"paths": [path]})),
            ("get_file_info", json!({"path": path})),
            ("write_file", json!({"path": path, "content": "x"})),
            ("edit_files", json!({"files": [{"path": path, "edits": edits}]})),
        ] {
            client.call(tool, arguments).refused("outside-workspace");
        }
    }
    assert_eq!(crate::support::tree(&private), before);
}
