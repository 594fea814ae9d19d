//! A kill or a failure at every write, sync and rename of a commit, an undo and a recovery.

use std::fs;
use std::process::Output;

use serde_json::json;

use super::{assert_has, passed, with_probe};
use crate::support::{Answer, Client, Scratch, Tree};

/// Each kind of step, with moves that cross and nest.
const SCRIPT: &str = "write plain new\nrename a t\nrename b a\nrename t b\nappend b/x more\nrmtree gone\nmkdir made\nwrite made/new new\nrename a/y made/y";
const KILLED: i32 = 137;

fn plant(scratch: &Scratch) -> Tree {
    for folder in
        [scratch.ws.clone(), scratch.state().join("journal"), scratch.state().join("history")]
    {
        let _ = fs::remove_dir_all(folder);
    }
    scratch.write("plain", "text").write("a/x", "x").write("b/y", "y").write("gone/z", "z").tree()
}

fn with_fault(scratch: &Scratch, fault: &str, args: &[&str]) -> Output {
    scratch.command(args).env("TOOLCELL_FAULT", fault).output().unwrap()
}

fn commit(scratch: &Scratch, script: &str, fault: &str) -> Output {
    with_fault(
        scratch,
        fault,
        &["call", "probe", &json!({"script": script}).to_string(), "--allow", "probe"],
    )
}

/// Any start recovers.
fn restart(scratch: &Scratch) -> Tree {
    passed(scratch.run(&["tools"]));
    assert!(scratch.state().join("journal").read_dir().map_or(0, Iterator::count) == 0);
    scratch.tree()
}

fn old_and_new(scratch: &Scratch, script: &str) -> (Tree, Tree) {
    let old = plant(scratch);
    passed(commit(scratch, script, ""));
    (old, scratch.tree())
}

#[test]
fn a_kill_at_any_step_of_a_commit_leaves_it_wholly_old_or_wholly_new_and_undoable() {
    let scratch = with_probe();
    for script in [
        SCRIPT,
        "write plain new",
        "write fresh new",
        "remove plain",
        "date plain 5\nwrite a/x new",
    ] {
        let (old, new) = old_and_new(&scratch, script);
        let mut outcomes = Vec::new();
        for step in 1.. {
            plant(&scratch);
            if commit(&scratch, script, &format!("kill:{step}")).status.code() != Some(KILLED) {
                break;
            }
            let found = restart(&scratch);
            outcomes.push(found == new);
            if found == new {
                passed(scratch.run(&["undo", "--yes"]));
            }
            assert_eq!(scratch.tree(), old, "killed at step {step} of {script:?}");
        }
        assert!(
            outcomes.is_sorted() && outcomes.contains(&false) && outcomes.contains(&true),
            "{outcomes:?}"
        );
    }
}

#[test]
fn a_kill_at_any_step_of_an_undo_leaves_it_whole() {
    let scratch = with_probe();
    for step in 1.. {
        let (old, new) = old_and_new(&scratch, SCRIPT);
        let killed =
            with_fault(&scratch, &format!("kill:{step}"), &["undo", "--yes"]).status.code()
                == Some(KILLED);
        let found = restart(&scratch);
        assert!(found == old || (killed && found == new), "killed at step {step}: {found:#?}");
        if !killed {
            return assert!(step > 20);
        }
    }
}

/// The last step at which a kill still takes the commit back, so that recovery has the most to do.
fn last_step_to_roll_back(scratch: &Scratch) -> u32 {
    let is_kept = |step: &u32| {
        let old = plant(scratch);
        commit(scratch, SCRIPT, &format!("kill:{step}"));
        restart(scratch) != old
    };
    (1..200).collect::<Vec<_>>().partition_point(|step| !is_kept(step)) as u32
}

#[test]
fn a_recovery_that_is_killed_or_fails_at_any_step_is_finished_by_the_next() {
    let scratch = with_probe();
    let (latest, (old, new)) = (last_step_to_roll_back(&scratch), old_and_new(&scratch, SCRIPT));
    for (first, expected) in [(latest, &old), (latest + 1, &new)] {
        for step in 1.. {
            plant(&scratch);
            commit(&scratch, SCRIPT, &format!("kill:{first}"));
            let killed = with_fault(&scratch, &format!("kill:{step}"), &["tools"]).status.code()
                == Some(KILLED);
            with_fault(&scratch, &format!("fail:{}", 1 + step % 5), &["tools"]);
            assert_eq!(&restart(&scratch), expected, "recovery killed at step {step}");
            if !killed {
                assert!(step > 2);
                break;
            }
        }
    }
}

#[test]
fn recovery_overwrites_nothing_that_the_user_changed_meanwhile() {
    let scratch = with_probe();
    let latest = last_step_to_roll_back(&scratch);
    let mut expected = plant(&scratch);
    commit(&scratch, SCRIPT, &format!("kill:{latest}"));
    scratch.write("plain", "mine").write("made/mine", "mine").write("gone", "mine");
    let (mine, found) = (scratch.tree(), restart(&scratch));

    for path in ["plain", "made", "made/mine", "gone"].map(std::path::PathBuf::from) {
        expected.insert(path.clone(), mine[&path].clone());
    }
    let deleted = expected.remove(std::path::Path::new("gone/z")).unwrap();
    let (kept_aside, rest): (Tree, Tree) =
        found.into_iter().partition(|(path, _)| path.to_str().unwrap().contains(".recovered-"));
    assert_eq!(rest, expected);
    assert!(kept_aside.values().any(|entry| *entry == deleted));
}

#[test]
fn a_failure_at_any_step_is_a_clear_error_with_the_workspace_as_it_was() {
    let scratch = with_probe();
    for (script, fault) in [(SCRIPT, "fail"), ("write plain new", "fail"), (SCRIPT, "full")] {
        let (old, new) = old_and_new(&scratch, script);
        for step in 1.. {
            plant(&scratch);
            let output = commit(&scratch, script, &format!("{fault}:{step}"));
            if output.status.success() {
                assert_eq!(restart(&scratch), new);
                if output.stderr.is_empty() {
                    assert!(step > 8);
                    break;
                }
                continue;
            }
            let message = String::from_utf8(output.stderr).unwrap();
            assert!(message.starts_with("failed: cannot "), "{message}");
            assert_has(&message, "no storage space");
            // When nothing at all can be written, not even a rename, the way back waits for the next start.
            if message.contains("wholly old or wholly new") {
                assert!(
                    fault == "full" && [&old, &new].contains(&&restart(&scratch)),
                    "at step {step}"
                );
            } else {
                assert_eq!(scratch.tree(), old, "{fault} at step {step}");
            }
        }
    }
}

/// A server writes all but its first commit into a spare record, which it makes after the last reply.
#[test]
fn a_kill_or_a_failure_at_any_step_of_a_servers_commits_loses_none_that_was_answered() {
    let scratch = Scratch::new();
    let serve = |fault: &str| {
        let (old, mut server) = (plant(&scratch), scratch.server(&["--allow", "*"]));
        server.env("TOOLCELL_FAULT", fault);
        let mut client = Client::start(server).initialized();
        let frames = ["one", "two"].map(|content| {
            let call =
                json!({"name": "write_file", "arguments": {"path": "plain", "content": content}});
            format!(
                "{}\n",
                json!({"jsonrpc": "2.0", "id": content, "method": "tools/call", "params": call})
            )
        });
        client.send_bytes(frames.concat().as_bytes());
        let (status, lines) = client.finish();
        let frames =
            lines.iter().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        let done = frames.filter(|frame| Answer::from(frame.clone()).refusal.is_none());
        let done: Vec<_> = done.map(|frame| frame["id"].as_str().unwrap().to_owned()).collect();

        // What the file has held, oldest first, as undo finds it.
        let mut held = Vec::new();
        while restart(&scratch) != old {
            held.insert(0, scratch.text("plain"));
            passed(scratch.run(&["undo", "--yes"]));
        }
        (status.code() == Some(KILLED), done, held)
    };
    for step in 1.. {
        let (_, done, held) = serve(&format!("fail:{step}"));
        assert!(held == done && !done.is_empty(), "failed at step {step}: {done:?}, {held:?}");
        let (killed, done, held) = serve(&format!("kill:{step}"));
        assert!(held.starts_with(&done), "killed at step {step}: {done:?}, {held:?}");
        if !killed {
            assert_eq!(held, ["one", "two"]);
            return assert!(step > 20);
        }
    }
}

#[test]
fn a_spare_record_is_used_only_while_the_journal_holds_nothing_else() {
    let scratch = with_probe();
    let journal = scratch.state().join("journal");
    let (old, mut client) = (plant(&scratch), scratch.serve_allowing());
    let mut write = |content: &str| {
        client.write("other", content).ok();
        let mut looks = (0..60_000).map(|_| {
            std::thread::sleep(std::time::Duration::from_millis(1));
            journal.read_dir().unwrap().next()
        });
        looks.find_map(|entry| Some(entry?.unwrap().path())).expect("no spare was made")
    };
    let first = fs::File::open(write("1")).unwrap();
    write("2");
    assert!(first.metadata().unwrap().len() > 0);

    // Another process removes it at its start.
    restart(&scratch);
    let third = write("3");

    // It was made just after that start, and that process then died.
    let before = scratch.tree();
    assert_eq!(commit(&scratch, SCRIPT, "kill:30").status.code(), Some(KILLED));
    assert_ne!(scratch.tree(), before);
    fs::write(third, "").unwrap();
    write("4");
    fs::remove_file(scratch.ws.join("other")).unwrap();
    assert_eq!(scratch.tree(), old);
}
