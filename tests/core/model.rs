//! The view against a plain folder, over random file operations.

#[path = "../guests/src/script.rs"]
mod script;

use std::path::Path;

use fastrand::Rng;
use serde_json::json;

use super::{rounds, with_probe};
use crate::support::tree;

const NAMES: [&str; 3] = ["a", "b", "c"];

fn random_path(random: &mut Rng) -> String {
    let depth = [1, 1, 2, 2, 2, 3][random.usize(..6)];
    (0..depth).map(|_| NAMES[random.usize(..NAMES.len())]).collect::<Vec<_>>().join("/")
}

pub fn random_script(random: &mut Rng, length: usize) -> String {
    let line = |number| {
        let path = random_path(random);
        match random.u8(..20) {
            0..=5 => format!("rename {path} {}\n", random_path(random)),
            6..=10 => format!(
                "{} {path} text{number}\n",
                ["write", "write", "new", "append", "watch"][random.usize(..5)]
            ),
            11 => {
                format!("{} {path} {}\n", ["poke", "truncate"][random.usize(..2)], random.u8(..12))
            }
            12..=16 => format!(
                "{} {path}\n",
                ["mkdir", "mkdir", "remove", "rmdir", "rmtree"][random.usize(..5)]
            ),
            _ => format!("{} {path}\n", ["read", "stat", "list"][random.usize(..3)]),
        }
    };
    (0..length).map(line).collect()
}

/// Replaces what `root` holds with the tree that `seed` gives.
pub fn plant(root: &Path, seed: u64) {
    let mut random = Rng::with_seed(seed);
    let _ = std::fs::remove_dir_all(root);
    std::fs::create_dir(root).unwrap();
    for number in 0..14 {
        let (folder, file) = (random_path(&mut random), random_path(&mut random));
        script::run(
            root,
            &format!("mkdirs {}\nnew {file} old{number}", &folder[..folder.len().min(3)]),
        );
    }
    #[cfg(unix)]
    for _ in 0..2 {
        // Where the place is taken there is simply no link.
        let _ = std::os::unix::fs::symlink(
            random_path(&mut random),
            root.join(random_path(&mut random)),
        );
    }
}

#[test]
fn the_view_answers_commits_and_undoes_as_a_plain_folder_would() {
    let scratch = with_probe();
    let (plain, mut client) = (scratch.outside.join("plain"), scratch.serve_allowing());
    for seed in 0..rounds(60) {
        // Each undo reads the server's whole history, which a long run would make slow.
        let _ = std::fs::remove_dir_all(scratch.state().join("history"));
        plant(&scratch.ws, seed);
        plant(&plain, seed);
        let (mut random, mut trees) = (Rng::with_seed(!seed), vec![scratch.tree()]);
        for _ in 0..2 {
            let script = random_script(&mut random, 30);
            let (ours, theirs) = (client.script(&script).ok(), script::run(&plain, &script));
            for ((line, ours), theirs) in script.lines().zip(ours.lines()).zip(theirs.lines()) {
                // Platforms differ in which error they give; the view gives Linux's.
                let both_failed = !cfg!(target_os = "linux")
                    && [ours, theirs].iter().all(|answer| answer.starts_with(char::is_uppercase));
                assert!(
                    ours == theirs || both_failed,
                    "seed {seed}: `{line}` gave {ours}, not {theirs}, in\n{script}"
                );
            }
            assert_eq!(scratch.tree(), tree(&plain), "seed {seed}:\n{script}");
            trees.push(scratch.tree());
        }
        trees.dedup();
        for earlier in trees.iter().rev().skip(1) {
            client.undo().ok();
            assert_eq!(&scratch.tree(), earlier, "seed {seed}: undo");
        }
    }
}

#[test]
fn undoing_many_commits_at_once_gives_the_first_tree() {
    let scratch = with_probe();
    for seed in 0..rounds(60) / 5 {
        plant(&scratch.ws, seed);
        let (first, mut random, mut client) =
            (scratch.tree(), Rng::with_seed(seed), scratch.serve_allowing());
        for _ in 0..8 {
            client.script(&random_script(&mut random, 12)).ok();
        }
        client.call("show_changes", json!({})).ok();
        client.call("undo_changes", json!({"all": true})).ok();
        assert_eq!(scratch.tree(), first, "seed {seed}");
    }
}

#[cfg(unix)]
#[test]
fn moving_a_folder_copies_nothing() {
    use std::os::unix::fs::MetadataExt;
    let scratch = with_probe();
    scratch
        .policy("[limits]\nstaged_mib = 1\nstaged_paths = 2")
        .write("big/file", vec![b'x'; 3 << 20])
        .write("big/a", "")
        .write("big/b", "");
    let inode = scratch.ws.join("big/file").metadata().unwrap().ino();
    assert_eq!(
        scratch.serve_allowing().script("rename big moved\nstat moved/file").ok(),
        "ok\n3145728\n"
    );
    assert_eq!(scratch.ws.join("moved/file").metadata().unwrap().ino(), inode);
}
