//! A machine that is not well: kills, shut folders, damaged files, low limits.

use std::fs;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;

use super::model::{plant, random_script};
use super::{assert_has, failed, passed, rounds, with_probe};
use crate::support::{Client, Scratch, tree};

#[test]
fn a_kill_at_a_random_moment_leaves_the_workspace_wholly_old_or_wholly_new() {
    let scratch = with_probe();
    for seed in 0..rounds(25) {
        let mut random = Rng::with_seed(seed);
        let script = json!({"script": random_script(&mut random, 40)});
        let mut client = scratch.serve_allowing();
        client.script("stat .").ok();
        plant(&scratch.ws, seed);
        let (old, started) = (scratch.tree(), Instant::now());
        client.call("probe", script.clone()).ok();
        let (took, new) = (started.elapsed(), scratch.tree());

        plant(&scratch.ws, seed);
        client.begin_call("probe", script);
        std::thread::sleep(took.min(Duration::from_secs(1)).mul_f64(random.f64()));
        drop(client);
        scratch.serve_allowing().script("stat .").ok();
        let found = scratch.tree();
        assert!(found == old || found == new, "seed {seed}: {found:#?}");
    }
}

#[test]
fn with_no_state_folder_reads_work_and_a_commit_is_refused() {
    let scratch = Scratch::new();
    scratch.write("plain", "text").write(scratch.state(), "a file in the folder's place");
    let (before, mut client) = (scratch.tree(), scratch.serve(&["--allow", "write_file"]));
    assert_eq!(client.read("plain").ok(), "text");
    assert_has(&client.write("plain", "new").refused("failed"), "cannot save the commit for undo");
    assert_has(
        &client.call("delete_path", json!({"path": "plain"})).refused("unapproved"),
        "is not writable",
    );
    assert_eq!(scratch.tree(), before);
    fs::remove_file(scratch.state()).unwrap();
    client.write("plain", "new").ok();
}

#[cfg(target_os = "linux")]
#[test]
fn a_folder_that_cannot_be_written_fails_the_whole_commit() {
    use rustix::thread::{CapabilitySet, remove_capability_from_bounding_set};
    let scratch = with_probe();
    scratch.write("shut/file", "old");
    // Root passes over modes, unless this thread starts the server without the right to. Others never had it.
    let _ = remove_capability_from_bounding_set(CapabilitySet::DAC_OVERRIDE);
    let mut client = scratch.serve_allowing();
    for (shut, message) in [
        (scratch.ws.join("shut"), "cannot change shut/file: permission denied"),
        (scratch.state().join("journal"), "cannot save the commit"),
    ] {
        super::set_mode(&scratch, shut.to_str().unwrap(), 0o555);
        let before = scratch.tree();
        for script in ["write plain new\nwrite shut/file new", "remove plain\nremove shut/file"] {
            assert_has(&client.script(script).refused("failed"), message);
            assert_eq!(scratch.tree(), before);
        }
        super::set_mode(&scratch, shut.to_str().unwrap(), 0o755);
    }
    client.script("write plain new\nwrite shut/file new").ok();
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_whose_owner_cannot_be_kept_is_not_replaced() {
    use rustix::thread::{CapabilitySet, remove_capability_from_bounding_set};
    let scratch = Scratch::new();
    let before = scratch.write("theirs", "old").write("mine", "old").tree();
    // Only root can set this up. The server then starts without root's right to give a file away.
    if std::os::unix::fs::chown(scratch.ws.join("theirs"), Some(1234), None).is_err() {
        return;
    }
    remove_capability_from_bounding_set(CapabilitySet::CHOWN).unwrap();
    let mut client = scratch.serve_allowing();
    assert_has(&client.write("theirs", "new").refused("failed"), "its owner could not be kept");
    assert_eq!(scratch.tree(), before);
    client.write("mine", "new").ok();
}

#[test]
fn a_damaged_history_never_restores_wrong_bytes_and_stops_no_other_commit() {
    let scratch = Scratch::new();
    scratch.write("plain", "precious");
    let (history, mut client) = (scratch.state().join("history"), scratch.serve_allowing());
    client.write("plain", "new").ok();
    let (name, (_, bytes)) = tree(&history).pop_first().unwrap();
    fs::write(history.join(&name), bstr::ByteSlice::replace(&bytes[..], "precious", "precioux"))
        .unwrap();
    assert_has(&client.undo().refused("failed"), "is damaged");
    assert_eq!(scratch.text("plain"), "new");

    fs::write(history.join(&name), &bytes[..40]).unwrap();
    for damaged in [vec![b'?'; 100], [&bytes[..19], &[0xFF; 8], &bytes[27..]].concat()] {
        let journal = scratch.state().join("journal");
        fs::write(journal.join(&name), &damaged).unwrap();
        client.write("other", "x").ok();
        client.undo().ok();
        assert_eq!(scratch.tree().len(), 1);
        assert_eq!(scratch.read(journal.join(format!("damaged-{}", name.display()))), damaged);
    }
}

#[test]
fn a_damaged_or_unwritable_cache_is_made_again() {
    let scratch = Scratch::new();
    scratch.write("plain", "text").write("../no-cache", "a file in the folder's place");
    let read = |cache: &str| {
        let (mut command, cache) = (
            scratch.command(&["call", "read_file", r#"{"path": "plain"}"#]),
            scratch.outside.join(cache),
        );
        assert_eq!(
            passed(
                command.env("XDG_CACHE_HOME", &cache).env("LOCALAPPDATA", &cache).output().unwrap()
            ),
            "text"
        );
    };
    read("cache");
    let code = scratch.outside.join("cache/toolcell/code");
    let (name, (_, good)) = tree(&code)
        .into_iter()
        .find(|(name, _)| name.extension() == Some("cwasm".as_ref()))
        .unwrap();
    let mut damaged = good.to_vec();
    damaged[20_000..200_000].fill(0xCC);
    fs::write(code.join(&name), &damaged).unwrap();
    read("cache");
    assert!(fs::read(code.join(&name)).unwrap() != damaged);
    read("no-cache");
}

#[test]
fn a_workspace_that_is_removed_while_serving_is_said_to_be_gone_and_can_come_back() {
    let scratch = Scratch::new();
    let mut server = scratch.server(&["--allow", "*"]);
    server.current_dir(&scratch.home);
    let mut client = Client::start(server).initialized();
    fs::remove_dir(&scratch.ws).unwrap();
    assert_has(&client.read("plain").refused("failed"), "is gone");
    assert_has(&client.write("plain", "x").refused("failed"), "is gone");
    assert!(!scratch.ws.exists());
    scratch.write("plain", "back");
    assert_eq!(client.read("plain").ok(), "back");
}

#[cfg(target_os = "linux")]
#[test]
fn a_low_limit_on_descriptors_or_address_space_leaves_it_working() {
    for limit in ["-n 64", "-v 3000000"] {
        let scratch = with_probe();
        let mut client = scratch.serve_under(limit, &["--allow", "*"]);
        client.script("mkdir d\nmany d 200").ok();
        assert_eq!(scratch.tree().len(), 202);
        if limit == "-n 64" {
            assert_has(&client.misbehave("open 200").refused("failed"), "error");
        }
        assert_eq!(client.script("read plain").ok(), "text\n");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn mixed_calls_leave_no_descriptor_or_thread_behind() {
    let scratch = with_probe();
    let mut client = scratch.serve(&["--allow", "probe"]);
    let process = std::path::Path::new("/proc").join(client.child.id().to_string());
    let mut run = |calls| {
        for number in 0..calls {
            match number % 6 {
                0 => drop(client.script(&format!("write plain {number}")).ok()),
                1 => drop(client.misbehave("panic").refused("failed")),
                2 => drop(client.script("read plain\nread ../x").refused("outside-workspace")),
                3 => drop(client.write("asked", &(number % 100).to_string()).refused("unapproved")),
                _ => drop(client.read("plain").ok()),
            }
        }
        ["fd", "task"].map(|what| process.join(what).read_dir().unwrap().count())
    };
    let ([descriptors, threads], later) = (run(60), run(rounds(600)));
    // The pool of blocking threads grows by one when a call comes just before a thread is idle again.
    assert!(
        later[0] <= descriptors + 2 && later[1] <= threads + 8,
        "{descriptors} and {threads} became {later:?}"
    );
}

#[test]
fn a_bad_start_is_one_line_and_a_failure() {
    let scratch = Scratch::new();
    scratch
        .write("file", "")
        .write("bad.toml", "[tools]\n\nwrite_file = 'yes'")
        .write("latin.toml", b"# Z\xfcrich");
    for (args, message) in [
        (&["serve", "missing"][..], "cannot open the folder missing"),
        (&["serve", "file"], "file is not a folder"),
        (&["serve", ".", "--policy", "bad.toml"], "bad.toml:3: unknown variant `yes`"),
        (&["serve", ".", "--policy", "latin.toml"], "UTF-8"),
        (&["serve", ".", "--policy", "missing.toml"], "cannot read missing.toml"),
        (&["serve", ".", "--readonly"], "'--read-only'"),
        (&["serve", ".", "--deny", "run_comand"], "no tool named `run_comand`"),
        (&["serve", ".", "--tool", "read"], "no tool named `read`"),
        (&["call", "read_file", "{path"], "not a JSON object"),
        (&["call", "nothing"], "unknown tool `nothing`"),
    ] {
        assert_has(&failed(scratch.run(args)), message);
    }
    scratch.write(".toolcell.toml", "[paths]\nhide = ['a[']");
    assert_has(&failed(scratch.run(&["serve", "."])), ".toolcell.toml: error parsing glob 'a['");
}
