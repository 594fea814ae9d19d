//! Every tool and subcommand, on trees that grow tenfold, to find what grows faster than its job.

use std::fmt::Write as _;
use std::path::Path;
use std::time::Duration;

use serde_json::json;

use super::calls::sample_component;
use super::report::{Report, time};
use super::rig::{Rig, output};
use super::{timed, trees};

const SIZES: [usize; 3] = [150, 15_000, 150_000];

pub fn run(rig: &Rig, report: &mut Report) {
    let columns = SIZES.map(|size| column(rig, &trees::shaped(rig, size)));
    report.more += "| Work | 150 files | 15,000 | 150,000 |\n|---|--:|--:|--:|\n";
    for (row, (work, _)) in columns[0].iter().enumerate() {
        let cells = columns.each_ref().map(|column| column[row].1.as_str());
        let _ = writeln!(report.more, "| {} | {} |", work.replace('|', "\\|"), cells.join(" | "));
    }
    println!("{}", report.more);
}

/// Each is the first of its kind on one server, after a call that loads every component.
fn column(rig: &Rig, tree: &Path) -> Vec<(String, String)> {
    rig.fresh("home");
    let (mut server, mut rows) = (rig.serve(tree), Vec::new());
    let mut row = |work: String, took: Duration| rows.push((work, time(took)));
    let file = "flat/file3.rs";
    server.shell(&format!("sed 1q {file} | grep -c . | wc -l"));
    server.call("read_file", json!({"path": file}));
    server.call("show_changes", json!({}));
    let edits = json!([{"oldText": "// 93\n", "newText": "// edited\n"}]);
    for (note, tool, arguments) in [
        ("", "read_text_file", json!({"path": file})),
        ("", "read_media_file", json!({"path": file})),
        ("", "read_multiple_files", json!({"paths": [file, "flat/file6.rs"]})),
        ("", "get_file_info", json!({"path": file})),
        ("", "list_allowed_directories", json!({})),
        (", a third of the files", "list_directory", json!({"path": "flat"})),
        (", the same", "list_directory_with_sizes", json!({"path": "flat"})),
        ("", "directory_tree", json!({"path": "."})),
        ("", "search_files", json!({"path": ".", "pattern": "file14*9.rs"})),
        (", a literal", "grep_files", json!({"pattern": "// 3101$"})),
        (", no literal", "grep_files", json!({"pattern": r"\w{30}\d"})),
        (
            ", Cyrillic in any case",
            "grep_files",
            json!({"pattern": "ЗНАЧЕНИЕ ПО УМОЛЧАНИЮ // 31$", "ignoreCase": true}),
        ),
        (", in every file", "grep_files", json!({"pattern": "設定", "output": "count"})),
        ("", "write_file", json!({"path": "flat/new", "content": "x"})),
        ("", "edit_file", json!({"path": file, "edits": edits})),
        (
            "",
            "edit_files",
            json!({"files": [{"path": "flat/new", "edits": [{"oldText": "x", "newText": "y"}]}]}),
        ),
        ("", "create_directory", json!({"path": "made"})),
        (
            ", a third of the files",
            "move_file",
            json!({"source": "flat", "destination": "made/flat"}),
        ),
        ("", "delete_path", json!({"path": "deep", "recursive": true})),
        ("", "show_changes", json!({})),
        (", all six", "undo_changes", json!({"all": true})),
    ] {
        row(format!("`{tool}`{note}"), server.call(tool, arguments).0);
    }
    for line in [
        "ls flat | wc -l",
        "ls -l flat | wc -l",
        "echo flat/*9.rs | wc -w",
        "find . -type f -size +0 | wc -l",
        "du -s .",
        "rg -l 3101",
        "grep 3101 flat/* | wc -l",
    ] {
        row(format!("`{line}`"), server.shell(line).0);
    }
    row("`toolcell serve`, to `tools/list`".to_owned(), timed(|| rig.serve(tree)).0);
    output(&mut rig.toolcell(tree, &["call", "create_directory", r#"{"path": "made"}"#]));
    let component = sample_component(rig, 0);
    let crates = rig.fresh("wide-crates");
    output(&mut rig.toolcell(tree, &["launch", "--register", "nothing", "--", "/usr/bin/true"]));
    for args in [
        &["call", "list_allowed_directories"][..],
        &["tools"],
        &["policy"],
        &["diff"],
        &["undo"],
        &["log"],
        &["audit", "--offline"],
        &["token", "list"],
        &["install", "cursor", ".", "--yes"],
        &["add", component.to_str().unwrap(), "--name", "wide", "--yes"],
        &["remove", "wide"],
        &["launch", "nothing"],
        &["completions", "bash"],
        &["demo"],
    ] {
        row(format!("`toolcell {}`", args[0]), output(&mut rig.toolcell(tree, args)).0);
    }
    row("`toolcell new`".to_owned(), output(&mut rig.toolcell(&crates, &["new", "sample"])).0);
    rows.push((
        "the server's peak memory".to_owned(),
        format!("{:.0} MB", server.process.status("VmHWM")),
    ));
    rows
}
