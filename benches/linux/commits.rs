//! Commits, which sync, beside a bare sync and beside peers that do not.

use std::fs::{self, File};
use std::io::Write;

use serde_json::json;

use super::report::{Report, time};
use super::rig::{OFFICIAL, RUST_PEER, Rig};
use super::server::{Server, Wire};
use super::{race, timed, trees};

pub fn run(rig: &Rig, report: &mut Report) {
    let (folder, text) = trees::small(rig);
    let (file, content) = (folder.join("note.txt"), |round: usize| format!("{round}{text}"));
    let write = |server: &mut Server, round| {
        let (time, _) = server.call("write_file", json!({"path": file, "content": content(round)}));
        assert_eq!(fs::read_to_string(&file).unwrap(), content(round));
        time
    };
    let bare = |round| {
        let (temporary, content) = (folder.join("temporary"), content(round));
        let write = || {
            File::create(&temporary)
                .and_then(|mut new| new.write_all(content.as_bytes()).and_then(|()| new.sync_all()))
        };
        timed(|| write().and_then(|()| fs::rename(&temporary, &file)).unwrap()).0
    };
    let sync_folder = || timed(|| File::open(&folder).unwrap().sync_all().unwrap()).0;
    let [mut ours, mut peer, mut official] =
        [rig.ours(&folder), rig.rust_peer(&folder), rig.official(&folder)]
            .map(|command| Server::start(command, Wire::Pipes));
    let [commit, bare, durable, peer, official] = race(
        20,
        30,
        [
            &mut |round| write(&mut ours, round),
            &mut |round| bare(round),
            &mut |round| bare(round) + sync_folder(),
            &mut |round| write(&mut peer, round),
            &mut |round| write(&mut official, round),
        ],
    );
    report.race("one-file commit", commit, "a bare write, fsync and rename", bare);
    report.race("one-file commit", commit, "the same, and its folder synced", durable);
    report.figure(
        &format!("the same write with no sync, by {RUST_PEER}; by {OFFICIAL}"),
        [peer, official].map(time).join("; "),
    );

    for count in [1_000, 10_000] {
        let folder = rig.fresh("many");
        (0..count).for_each(|number| fs::write(folder.join(number.to_string()), "old\n").unwrap());
        rustix::fs::sync();
        let edit = |number: u32| json!({"path": number.to_string(), "edits": [{"oldText": "old", "newText": "new"}]});
        let mut server = rig.serve(&folder);
        let (commit, _) =
            server.call("edit_files", json!({"files": (0..count).map(edit).collect::<Vec<_>>()}));
        assert_eq!(fs::read(folder.join("999")).unwrap(), b"new\n");
        let (undo, _) = server.call("undo_changes", json!({}));
        assert_eq!(fs::read(folder.join("999")).unwrap(), b"old\n");
        report.figure(
            &format!("edit {count} files in one commit; undo it"),
            [commit, undo].map(time).join("; "),
        );
    }
}
