//! A whole task as an agent would do it: look around, rename across files, review and undo.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Scratch, tree};

const OLD: &str = "as_on_disk";
const NEW: &str = "spelt_as_on_disk";

/// This project's own tools, beside an ignored folder that is full of the same name.
fn repository() -> Scratch {
    let scratch = Scratch::new();
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for folder in
        ["tools/files/src", "tools/sdk/src", "tools/sdk-macros/src", "tools/search/src", "wit"]
    {
        for (path, (kind, bytes)) in tree(&project.join(folder)) {
            if kind.starts_with("file") {
                scratch.write(Path::new(folder).join(path), bytes);
            }
        }
    }
    scratch.write(".gitignore", "node_modules/\n").write(".git/HEAD", "ref: refs/heads/main\n");
    for number in 0..3000 {
        scratch.write(format!("node_modules/p{}/{number}.js", number % 100), format!("{OLD}();\n"));
    }
    scratch
}

#[test]
fn a_rename_is_found_made_reviewed_and_undone_in_six_short_replies() {
    let scratch = repository();
    let before = scratch.tree();
    let mut client = scratch.serve_allowing();
    let mut replies = Vec::new();
    let mut call = |tool: &str, arguments: Value| {
        replies.push(client.call(tool, arguments).ok());
        replies[replies.len() - 1].clone()
    };

    let overview = call("directory_tree", json!({"path": ".", "depth": 2}));
    assert!(overview.contains("sdk-macros") && !overview.contains("p99"), "{overview}");

    let uses = call("grep_files", json!({"pattern": format!(r"\b{OLD}\b")}));
    let places: Vec<Vec<&str>> = uses.lines().map(|line| line.splitn(3, ':').collect()).collect();
    let definition = places.iter().find(|place| place[2].contains("fn ")).unwrap();
    let code = call(
        "read_text_file",
        json!({"path": definition[0], "offset": definition[1], "limit": 12}),
    );
    assert!(code.starts_with(definition[2]), "{code}");

    let mut paths: Vec<_> = places.iter().map(|place| place[0]).collect();
    paths.dedup();
    assert!(paths.len() >= 3, "{uses}");
    let edits = json!([{"oldText": OLD, "newText": NEW, "replaceAll": true}]);
    let files: Vec<_> = paths.iter().map(|path| json!({"path": path, "edits": edits})).collect();
    call("edit_files", json!({"files": files}));
    let mut renamed = before.clone();
    for (_, (_, bytes)) in renamed.iter_mut().filter(|(path, _)| !path.starts_with("node_modules"))
    {
        *bytes = bytes.to_string().replace(OLD, NEW).into();
    }
    assert!(scratch.tree() == renamed);

    let review = call("show_changes", json!({}));
    let added = review.lines().filter(|line| line.starts_with('+') && line.contains(NEW));
    assert_eq!(added.count(), places.len(), "{review}");

    call("undo_changes", json!({}));
    assert!(scratch.tree() == before);

    let characters: usize = replies.iter().map(|reply| reply.chars().count()).sum();
    assert!(replies.len() == 6 && characters < 20_000, "{characters}");
}
