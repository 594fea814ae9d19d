//! Recovery from any record touches nothing outside its workspace, and loses no file that the record does not name.
#![no_main]

mod scratch;

use std::fs;

use serde_json::{Value, json};

const NAMES: [&str; 8] = ["a", "b", "d", "d/a", "d/e", "../outside", "", "a/.."];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [phase, cut, steps @ ..] = bytes else { return };
    let folder = tempfile::tempdir().unwrap();
    let (workspace, root) = (scratch::workspace(folder.path()), folder.path().join("ws"));
    fs::create_dir(root.join("d")).unwrap();
    for (file, text) in [("a", "old"), ("d/a", "new"), ("mine", "mine")] {
        fs::write(root.join(file), text).unwrap();
    }
    // The roots are always the scratch folder's: a record is trusted to name its workspace.
    let side = |byte: u8| {
        let (kind, text) = [("file", "old"), ("file", "new"), ("folder", ""), ("link", "")]
            [usize::from(byte >> 3 & 3)];
        let digest = (kind == "file").then(|| blake3::hash(text.as_bytes()).to_hex().to_string());
        let path = format!("{}/{}", root.display(), NAMES[usize::from(byte & 7)]);
        json!({"path": path, "kind": kind, "mode": 0o700, "size": 3, "digest": digest, "saved_at": 27 + u64::from(byte >> 5)})
    };
    let change = |(number, step): (usize, &[u8; 3])| {
        if step[0] & 8 != 0 {
            fs::write(root.join(format!(".toolcell-slot-id-{number}")), "slot").unwrap();
        }
        let action = ["create", "delete", "move", "rewrite", "adjust"][usize::from(step[0] % 5)];
        json!({"action": action, "before": side(step[1]), "after": side(step[2])})
    };
    let changes: Value = steps.as_chunks().0.iter().take(6).enumerate().map(change).collect();
    let description = json!({
        "id": "id", "time": "2027-01-01T00:00:00Z", "identity": "", "tool": "", "undoes": [], "changes": changes,
        "roots": [{"path": root, "host": root}],
    });
    let phase = [b"pda!?"[usize::from(phase % 5)]];
    let mut record = [
        b"toolcell commit 1\n",
        &phase[..],
        &33_u64.to_le_bytes(),
        b"oldnew",
        description.to_string().as_bytes(),
    ]
    .concat();
    if *cut < 64 {
        record.truncate((*cut).into());
    }
    let journal = folder.path().join("state/journal");
    fs::create_dir_all(&journal).unwrap();
    fs::write(journal.join("00000000000000000001-id"), record).unwrap();

    let _ = workspace.recover();
    assert_eq!(fs::read_to_string(folder.path().join("outside")).unwrap(), scratch::SECRET);
    assert_eq!(fs::read_to_string(root.join("mine")).unwrap(), "mine");
});
