//! Large inputs and long runs, by the server's resident memory.

use std::time::Duration;

use serde_json::json;

use super::report::{Report, time};
use super::rig::Rig;
use super::{median, trees};

pub fn large_files(rig: &Rig, report: &mut Report) {
    let folder = trees::large(rig);
    // Into the page cache, as every other input is.
    for (file, _) in trees::files(&folder) {
        std::io::copy(&mut std::fs::File::open(folder.join(file)).unwrap(), &mut std::io::sink())
            .unwrap();
    }
    let shell = |line: &'static str, expected| {
        (format!("`{line}`"), "run_command", json!({"cmd": line}), expected)
    };
    for (what, tool, arguments, expected) in [
        (
            "the head of a 2 GB file".to_owned(),
            "read_file",
            json!({"path": "huge.log", "head": 10}),
            "request served",
        ),
        (
            "its tail".to_owned(),
            "read_file",
            json!({"path": "huge.log", "tail": 10}),
            "the last line",
        ),
        (
            "a range at its end".to_owned(),
            "read_file",
            json!({"path": "huge.log", "offset": 39_999_995, "limit": 10}),
            "the last line",
        ),
        (
            "`grep_files` in it".to_owned(),
            "grep_files",
            json!({"path": "huge.log", "pattern": "last line"}),
            "40000001:the last line",
        ),
        (
            "read a line of 200 MB".to_owned(),
            "read_file",
            json!({"path": "one-line"}),
            "request served",
        ),
        (
            "`grep_files` in that".to_owned(),
            "grep_files",
            json!({"path": "one-line", "pattern": "needle"}),
            "needle",
        ),
        shell("grep -rc 'last line' huge.log", "1\n"),
        shell("sort sortable | wc -l", "1000000\n"),
        shell("seq 1000000 | sort -r | head -1", "999999\n"),
        shell("for ((i = 0; i < 100000; i++)); do :; done; echo $i", "100000\n"),
        shell(
            "truncate -s 0 copy; for i in 1 2 3 4 5 6 7 8; do cat sortable >> copy; done; stat -c %s copy",
            "400000000\n",
        ),
    ] {
        let mut server = rig.serve(&folder);
        let (took, answer) = server.call(tool, arguments);
        assert!(answer.contains(expected), "{what}: {answer}");
        let [peak, after] = ["VmHWM", "VmRSS"].map(|field| server.process.status(field));
        report.figure(&what, format!("{}; peak {peak:.0} MB, then {after:.0} MB", time(took)));
    }
    let mut server = rig.serve(&folder);
    let (took, _) = server.shell("cp copy second");
    report.figure(
        "write and commit 400 MB with `cp`",
        format!("{}; peak {:.0} MB", time(took), server.process.status("VmHWM")),
    );
    ["copy", "second"].iter().for_each(|name| std::fs::remove_file(folder.join(name)).unwrap());
}

pub fn soak(rig: &Rig, report: &mut Report) {
    let (folder, _) = trees::small(rig);
    let (mut server, mut states) = (rig.serve(&folder), Vec::new());
    for number in 1..=100_000 {
        match number % 20 {
            0 => drop(
                server
                    .call("write_file", json!({"path": "written", "content": number.to_string()})),
            ),
            1 | 2 => drop(server.shell("cat note.txt | wc -l")),
            3 | 4 => drop(server.call("grep_files", json!({"pattern": "TODO", "output": "count"}))),
            5 | 6 => drop(server.call("list_directory", json!({"path": "."}))),
            7 => assert_eq!(
                server
                    .request(
                        "tools/call",
                        json!({"name": "read_file", "arguments": {"path": "../x"}})
                    )
                    .1["isError"],
                true
            ),
            _ => drop(server.call("read_file", json!({"path": "note.txt"}))),
        }
        if [10_000, 100_000].contains(&number) {
            let process = &server.process;
            states.push(format!(
                "{:.0} MB, {} descriptors, {} threads",
                process.status("VmRSS"),
                process.descriptors(),
                process.status("Threads")
            ));
        }
    }
    report.figure("after 10,000 mixed calls; after 100,000", states.join("; "));
}

pub fn audit(rig: &Rig, report: &mut Report) {
    let (home, folder) = (rig.fresh("audit-home"), rig.fresh("empty"));
    let project = |number: u32| {
        let server =
            json!({"command": "npx", "args": ["-y", format!("@example/server-{number}@1.0.0")]});
        let history: Vec<_> = (0..500).map(|line| json!({"display": format!("{line} {}", "an earlier prompt ".repeat(9)), "pastedContents": {}})).collect();
        (
            format!("/projects/{number}"),
            json!({"history": history, "mcpServers": {"tools": server}}),
        )
    };
    let text =
        json!({"projects": (0..200).map(project).collect::<serde_json::Map<_, _>>()}).to_string();
    std::fs::write(home.join(".claude.json"), &text).unwrap();
    let audit = || {
        let mut command = rig.toolcell(&folder, &["audit", "--offline"]);
        command.env("HOME", &home).env("PATH", std::env::var_os("PATH").unwrap());
        command
    };
    let run = |_| -> Duration {
        let (took, found) = super::timed(|| audit().output().unwrap());
        assert!(String::from_utf8_lossy(&found.stdout).contains("200 servers"));
        took
    };
    let took = median((0..11).map(run).collect());
    // The shell's `ulimit` bounds the data segment, which shows the memory without a second tool.
    let fits = |megabytes: u32| {
        let mut command = rig
            .bash(&folder, &format!("ulimit -d {}; exec \"$0\" audit --offline", megabytes * 1000));
        let found =
            command.arg(env!("CARGO_BIN_EXE_toolcell")).env("HOME", &home).output().unwrap();
        String::from_utf8_lossy(&found.stdout).contains("200 servers")
    };
    let memory = (10..=1000).step_by(10).find(|&megabytes| fits(megabytes)).unwrap();
    report.figure(
        &format!("`audit --offline`, 200 servers in {} MB", text.len() / 1_000_000),
        format!("{}; within {memory} MB", time(took)),
    );
}
