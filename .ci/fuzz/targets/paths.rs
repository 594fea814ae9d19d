//! Each line is an operation's byte and a path, or two with a space. None reads a secret or stages what it may not.
#![no_main]

mod scratch;

use std::io::Read;
use std::sync::{Arc, LazyLock};

use scratch::SECRET;
use toolcell::workspace::{
    Access, Change, Follow, Kind, OpenOptions, Opened, View, Workspace, path,
};

static WORKSPACE: LazyLock<Arc<Workspace>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap().keep();
    let (workspace, root) = (scratch::workspace(&folder), folder.join("ws"));
    for (file, text) in [
        ("a", "a"),
        ("d/b", "b"),
        ("d/e/c", "c"),
        (".git/h", "h"),
        (".env", SECRET),
        ("k/.ssh/c", SECRET),
    ] {
        std::fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
        std::fs::write(root.join(file), text).unwrap();
    }
    for (link, target) in [
        ("s", ".env"),
        ("u", ".."),
        ("o", "../outside"),
        ("g", ".git"),
        ("l", "l"),
        ("d/p", "../k"),
        ("d/e/q", "../../a"),
        ("t", "/tmp"),
    ] {
        std::os::unix::fs::symlink(target, root.join(link)).unwrap();
    }
    workspace
});

libfuzzer_sys::fuzz_target!(|script: &str| {
    let mut view = View::new(WORKSPACE.clone(), Access::Write).with_scratch();
    for mut line in script.lines().map(str::chars) {
        let operation = line.next().map_or(0, u32::from);
        let (first, second) = line.as_str().split_once(' ').unwrap_or((line.as_str(), "new"));
        let [first, second] =
            [first, second].map(|typed| path::absolute(WORKSPACE.working_folder(), typed));
        let _ = match operation % 8 {
            0 => view.rename(&first, &second),
            1 => view.create_folder(&first),
            2 => view.remove_file(&first),
            3 => view.remove_folder(&first),
            4 => view.set_mode(&first, 0o700),
            5 => view.list(&first).map(|entries| {
                assert!(
                    entries.iter().all(|(name, _)| name != ".env")
                        || script.contains("/tmp")
                        || script.contains("/dev")
                )
            }),
            open => view
                .open(
                    &first,
                    Follow::Yes,
                    OpenOptions { write: open == 6, create: open == 6, ..OpenOptions::default() },
                )
                .and_then(|opened| {
                    let Opened::File(file) = opened else { return Ok(()) };
                    let mut text = String::new();
                    file.reader().read_to_string(&mut text)?;
                    assert!(!text.contains(SECRET));
                    file.write(None, b"x")
                }),
        };
    }
    for side in view.seal().unwrap().list.iter().flat_map(Change::sides) {
        let folder = side.kind != Kind::File;
        assert!(
            path::is_within(WORKSPACE.working_folder(), &side.path)
                && path::names(&side.path).all(|name| name != "..")
        );
        assert_eq!(
            (WORKSPACE.hidden(&side.path, folder), WORKSPACE.protected(&side.path, folder)),
            (None, None)
        );
    }
});
