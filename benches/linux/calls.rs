//! Start-up, and the round trip of small calls.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Once;
use std::time::{Duration, Instant};

use serde_json::json;

use super::report::{Report, time};
use super::rig::{OFFICIAL, RUST_PEER, Rig, output};
use super::server::{Process, Server, Wire};
use super::{median, race, timed, trees};

fn started(command: Command) -> Duration {
    timed(|| Server::start(command, Wire::Pipes)).0
}

pub fn start(rig: &Rig, report: &mut Report) {
    let (folder, _) = trees::small(rig);
    let [ours, official, peer] = race(
        7,
        3,
        [&mut |_| started(rig.ours(&folder)), &mut |_| started(rig.official(&folder)), &mut |_| {
            started(rig.rust_peer(&folder))
        }],
    );
    report.race("start to `tools/list`", ours, OFFICIAL, official);
    report.race("start to `tools/list`", ours, RUST_PEER, peer);

    // Most of it is the mapped binary, and the kernel maps more of a file that was lately written.
    let copy = rig.fresh("installed").join("toolcell");
    std::fs::copy(env!("CARGO_BIN_EXE_toolcell"), &copy).unwrap();
    let idle = || Server::start(rig.running(&copy, &folder, &["serve", "."]), Wire::Pipes).process;
    let installed = idle().status("VmRSS");
    let file = std::fs::File::open(&copy).unwrap();
    file.sync_all().unwrap();
    rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed).unwrap();
    let [later, own] = ["VmRSS", "RssAnon"].map(|field| idle().status(field));
    report.figure(
        "resident when idle; of that, its own; the same just after installing",
        format!("{later:.0} MB; {own:.1} MB; {installed:.0} MB"),
    );

    let mut server = rig.serve(&folder);
    let (first, _) = server.call("read_file", json!({"path": "note.txt"}));
    report.figure("resident after a read", format!("{:.0} MB", server.process.status("VmRSS")));
    report.figure("a server's first read, which starts the engine", time(first));

    let mut command = rig.ours(&folder);
    command.env("XDG_CACHE_HOME", rig.fresh("cold-cache"));
    let (listed, mut server) = timed(|| Server::start(command, Wire::Pipes));
    let times = [
        listed,
        server.call("read_file", json!({"path": "note.txt"})).0,
        server.shell("ls | wc -l").0,
    ];
    report.figure(
        "first start ever: `tools/list`; first read; first pipeline",
        times.map(time).join("; "),
    );
}

pub fn read(rig: &Rig, report: &mut Report) {
    let (folder, text) = trees::small(rig);
    let read = |server: &mut Server| {
        let (time, answer) =
            server.call("read_text_file", json!({"path": folder.join("note.txt")}));
        assert_eq!(answer, text);
        time
    };
    for (wire, name) in [(Wire::Pipes, "pipes"), (Wire::Sockets, "socket pairs")] {
        let [mut ours, mut peer, mut official] =
            [rig.ours(&folder), rig.rust_peer(&folder), rig.official(&folder)]
                .map(|command| Server::start(command, wire));
        let [ours, peer, official] = race(
            20,
            500,
            [&mut |_| read(&mut ours), &mut |_| read(&mut peer), &mut |_| read(&mut official)],
        );
        report.race(&format!("read 4 KiB, {name}"), ours, RUST_PEER, peer);
        report.race(&format!("read 4 KiB, {name}"), ours, OFFICIAL, official);
    }
    // As an agent calls: each server has long been asleep, and its data has left the nearest caches.
    let [mut ours, mut peer] = [rig.ours(&folder), rig.rust_peer(&folder)]
        .map(|command| Server::start(command, Wire::Pipes));
    let paused = |server: &mut Server| {
        std::thread::sleep(Duration::from_millis(5));
        read(server)
    };
    let [ours, peer] = race(10, 50, [&mut |_| paused(&mut ours), &mut |_| paused(&mut peer)]);
    report.race("read 4 KiB, 5 ms apart", ours, RUST_PEER, peer);

    let mut server = rig.serve(&folder);
    let [ping, empty] = [json!({}), json!({"name": "list_allowed_directories"})].map(|params| {
        let method = if params["name"].is_null() { "ping" } else { "tools/call" };
        median((0..5000).map(|_| server.request(method, params.clone()).0).collect())
    });
    report.figure(
        "a line through `cat`, the floor; a ping; a call that touches no file",
        [through_cat(), ping, empty].map(time).join("; "),
    );
}

/// The round trip to a process that does nothing, and has gone to sleep as a server has between calls.
fn through_cat() -> Duration {
    let cat = Command::new("cat").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut cat, mut line) = (Process(cat), [b'x'; 128]);
    let (mut input, mut output) = (cat.0.stdin.take().unwrap(), cat.0.stdout.take().unwrap());
    let trip = |_| {
        let start = Instant::now();
        while start.elapsed() < Duration::from_micros(20) {}
        timed(|| input.write_all(&line).and_then(|()| output.read_exact(&mut line)).unwrap()).0
    };
    median((0..5000).map(trip).collect())
}

pub fn pipelines(rig: &Rig, report: &mut Report) {
    let (folder, _) = trees::small(rig);
    let mut server = rig.serve(&folder);
    for line in [
        "echo hello",
        "cat note.txt | wc -l",
        "grep -n TODO note.txt | head -3",
        "sed s/let/var/ note.txt | sort | uniq -c",
        "ls | awk '{print $1}'",
    ] {
        let expected = output(&mut rig.bash(&folder, line)).1;
        assert_eq!(server.shell(line).1, expected);
        let [ours, bash] = race(
            10,
            40,
            [&mut |_| server.shell(line).0, &mut |_| output(&mut rig.bash(&folder, line)).0],
        );
        report.race(&format!("`{line}`"), ours, "`bash -c`", bash);
    }
}

/// A component as `toolcell new` makes it, with one tool, `read_NUMBER`. The next one replaces it.
pub fn sample_component(rig: &Rig, number: u32) -> PathBuf {
    static MADE: Once = Once::new();
    let [crates, target] = ["crates", "crates-target"].map(|name| rig.folder.join(name));
    MADE.call_once(|| drop(output(&mut rig.toolcell(&rig.fresh("crates"), &["new", "sample"]))));
    let tool = format!(
        "/// Reads a file.\n#[toolcell_sdk::tool(access = read)]\nfn read_{number}(#[path] path: String) -> toolcell_sdk::Result<String> {{ Ok(std::fs::read_to_string(path)?) }}\ntoolcell_sdk::export!(read_{number});"
    );
    std::fs::write(crates.join("sample/src/lib.rs"), tool).unwrap();
    let mut build = Command::new(env!("CARGO"));
    build
        .args(["build", "--release", "--target", "wasm32-wasip2"])
        .current_dir(crates.join("sample"));
    output(build.env("CARGO_TARGET_DIR", &target).env("CARGO_BUILD_BUILD_DIR", &target));
    target.join("wasm32-wasip2/release/sample.wasm")
}

/// An added tool beside a built-in one that does as little, with 50 installed.
pub fn added(rig: &Rig, report: &mut Report) {
    let ((folder, _), home) = (trees::small(rig), rig.fresh("added-home"));
    let toolcell = |args: &[&str]| {
        let mut command = rig.toolcell(&folder, args);
        command.env("HOME", &home);
        command
    };
    for number in 0..50 {
        let (wasm, name) = (sample_component(rig, number), format!("sample{number}"));
        output(&mut toolcell(&["add", wasm.to_str().unwrap(), "--name", &name, "--yes"]));
    }
    let start = median((0..21).map(|_| started(toolcell(&["serve", "."]))).collect());
    let server = std::cell::RefCell::new(Server::start(toolcell(&["serve", "."]), Wire::Pipes));
    let own = server.borrow().process.status("RssAnon");
    report.figure(
        "with 50 components added: start; its own memory when idle",
        format!("{}; {own:.1} MB", time(start)),
    );
    let read = |tool| server.borrow_mut().call(tool, json!({"path": "note.txt"})).0;
    let times = race(10, 500, [&mut |_| read("read_0"), &mut |_| read("read_file")]);
    report.figure("read 4 KiB by an added tool; by the built-in one", times.map(time).join("; "));
}
