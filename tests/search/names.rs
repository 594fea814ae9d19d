//! `search_files` and `directory_tree`.

use serde_json::{Value, json};

use super::all_pages;
use crate::support::{Client, Scratch};

fn project() -> Scratch {
    let scratch = Scratch::new();
    for path in
        ["top.py", "pkg/deep.py", "pkg/sub/.dot.py", "pkg.txt", "node_modules/dep/dist/x.py"]
    {
        scratch.write(path, "");
    }
    scratch.write(".git/hook.py", "").write(".gitignore", "\u{feff}node_modules\r\ndist/\r\n");
    scratch
}

/// The paths found, relative to the workspace.
fn found(client: &mut Client, arguments: Value) -> Vec<String> {
    let text = client.call("search_files", arguments).ok();
    text.lines().map(|line| line.split_once("/ws/").map_or(line, |(_, rest)| rest).into()).collect()
}

#[test]
fn a_glob_without_a_slash_matches_at_any_depth_and_one_with_a_slash_from_the_top() {
    let scratch = project();
    let mut client = scratch.serve(&[]);
    let all = ["pkg/deep.py", "pkg/sub/.dot.py", "top.py"];
    for (pattern, expected) in [
        ("*.py", &all[..]),
        ("**/*.py", &all),
        ("./*.py", &["top.py"]),
        ("pkg/*.py", &["pkg/deep.py"]),
        ("pkg*", &["pkg", "pkg.txt"]),
        ("pkg*/", &["pkg"]),
        ("{top,pkg/deep}.py", &["pkg/deep.py", "top.py"]),
    ] {
        assert_eq!(
            found(&mut client, json!({"path": ".", "pattern": pattern})),
            expected,
            "{pattern}"
        );
    }
    let excluding = json!({"path": ".", "pattern": "*.py", "excludePatterns": ["sub", "t*.py"]});
    assert_eq!(found(&mut client, excluding), ["pkg/deep.py"]);
}

#[test]
fn ignored_folders_are_skipped_unless_asked_for_or_started_in() {
    let scratch = project();
    let mut client = scratch.serve(&[]);
    let vendored = ["node_modules/dep/dist/x.py"];
    let skipped = found(&mut client, json!({"path": ".", "pattern": "x.py"}));
    assert!(skipped[0] == "No matches found" && skipped[1].contains("includeIgnored=true"));
    let asked = json!({"path": ".", "pattern": "x.py", "includeIgnored": true});
    assert_eq!(found(&mut client, asked), vendored);
    assert_eq!(found(&mut client, json!({"path": "node_modules", "pattern": "*.py"})), vendored);
    assert_eq!(found(&mut client, json!({"path": ".git", "pattern": "*"})), [".git/hook.py"]);
    assert_eq!(found(&mut client, json!({"path": "pkg", "pattern": "x"})), ["No matches found"]);
}

#[test]
fn a_tree_is_indented_json_without_what_is_ignored() {
    let scratch = project();
    let mut client = scratch.serve(&[]);
    let file = |name| json!({"name": name, "type": "file"});
    let sub = json!({"name": "sub", "type": "directory", "children": [file(".dot.py")]});
    let mut pkg = json!({"name": "pkg", "type": "directory", "children": [file("deep.py"), sub]});
    let whole = json!([file(".gitignore"), pkg, file("pkg.txt"), file("top.py")]);
    let text = client.call("directory_tree", json!({"path": "."})).ok();
    assert_eq!(text, serde_json::to_string_pretty(&whole).unwrap());

    pkg.as_object_mut().unwrap().remove("children");
    let arguments = json!({"path": ".", "depth": 1, "excludePatterns": ["*.*"]});
    let text = client.call("directory_tree", arguments).ok();
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), json!([pkg]));
}

#[test]
fn a_cut_reply_says_how_to_get_the_rest_and_that_gets_it() {
    let scratch = Scratch::new();
    let names: Vec<_> = (0..1_500).map(|index| format!("file-{index:04}.txt")).collect();
    for name in &names {
        scratch.write(format!("a/wide/{name}"), "");
    }
    scratch.write("z/last", "");
    let mut client = scratch.serve(&[]);
    let tree = |client: &mut Client, path| -> Vec<Value> {
        serde_json::from_str(&client.call("directory_tree", json!({"path": path})).ok()).unwrap()
    };

    let top = tree(&mut client, ".");
    assert_eq!(top[0]["children"], json!([{"name": "wide", "type": "directory"}]));
    assert_eq!(top[1]["children"][0]["name"], "last");
    assert!(top[2]["name"].as_str().unwrap().starts_with("Cut to depth 2. Call again on"));

    let mut wide = tree(&mut client, "a/wide");
    let note = wide.pop().unwrap()["name"].as_str().unwrap().to_owned();
    assert!(note.contains(&format!("pattern=\"./*\" and offset={}", wide.len())), "{note}");
    let rest = json!({"path": "a/wide", "pattern": "./*", "offset": wide.len()});
    let (rest, _) = all_pages(&mut client, "search_files", rest);
    let shown = wide.iter().map(|entry| entry["name"].as_str().unwrap());
    let rest = rest.iter().map(|path| path.rsplit('/').next().unwrap());
    assert_eq!(shown.chain(rest).collect::<Vec<_>>(), names);

    let (all, pages) =
        all_pages(&mut client, "search_files", json!({"path": ".", "pattern": "*.txt"}));
    assert!(pages > 1 && all.len() == names.len() && all.is_sorted_by(|a, b| a < b));
}

#[test]
fn an_error_says_what_to_do_next() {
    let scratch = project();
    #[cfg(unix)]
    scratch.link("loop", "loop");
    let mut client = scratch.serve(&[]);
    for (arguments, expected) in [
        (json!({"path": "nowhere", "pattern": "*"}), "No such file or directory. Check the path"),
        (json!({"path": "top.py", "pattern": "*"}), "top.py is a file. Give the folder"),
        (json!({"path": ".", "pattern": "[a"}), "missing ']'. Put a backslash"),
        (json!({"path": ".", "pattern": "*", "excludePatterns": ["{a"]}), "Put a backslash"),
        #[cfg(unix)]
        (json!({"path": "loop", "pattern": "*"}), "loop. Check the path"),
    ] {
        let reason = client.call("search_files", arguments).refused("failed");
        assert!(reason.contains(expected), "{reason}");
    }
}

/// Unlike a mode, a path that is too long stops even the superuser.
#[cfg(target_os = "linux")]
#[test]
fn a_folder_that_cannot_be_read_is_counted_and_does_not_end_the_walk() {
    let scratch = Scratch::new();
    let half = vec!["d".repeat(200); 11].join("/");
    scratch.write(format!("a/{half}/x"), "").write(format!("b/{half}/x"), "").write("z", "");
    std::fs::rename(scratch.ws.join("b"), scratch.ws.join("a").join(half).join("b")).unwrap();
    let lines = found(&mut scratch.serve(&[]), json!({"path": ".", "pattern": "z"}));
    assert!(lines[0] == "z" && lines.len() == 2, "{lines:?}");
    let text = scratch.serve(&[]).call("grep_files", json!({"pattern": "z"})).ok();
    assert!(text.contains("[1 entry could not be read (a/ddd"), "{text}");
}
