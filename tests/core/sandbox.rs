//! The sandbox alone, with policy allowing everything.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};

use serde_json::json;

use super::{assert_has, with_probe};
use crate::support::{Client, tree};

#[test]
fn nothing_outside_the_workspace_can_be_read_or_written() {
    let scratch = with_probe();
    scratch
        .write("../secret", "canary")
        .write("../ws-private/x", "canary")
        .write("sub/inner", "inner");
    let outside = toolcell::workspace::path::from_host(&scratch.outside).unwrap();
    let mut scripts = [
        "read ../secret",
        "read sub/../../secret",
        "list ..",
        "stat ../secret",
        "read ../ws-private/x",
        "write ../made x",
        "mkdir ../made",
        "rename plain ../made",
        "remove ../secret",
    ]
    .map(str::to_owned)
    .to_vec();
    scripts.extend([
        format!("read {outside}/secret"),
        format!("read {outside}/ws-private/x"),
        format!("write {outside}/made x"),
        "list /".to_owned(),
    ]);
    #[cfg(unix)]
    {
        scratch
            .link("out", "../secret")
            .link("far", scratch.outside.join("secret"))
            .link("up", "..")
            .link("dangling", "../made");
        scripts.extend(
            [
                "read out",
                "read far",
                "read up/secret",
                "list up/",
                "write dangling x",
                "write out x",
                "read up/ws-private/x",
            ]
            .map(str::to_owned),
        );
    }
    let mut client = scratch.serve_allowing();
    let before = (scratch.tree(), tree(&scratch.outside.join("ws-private")));
    for script in scripts {
        let reason =
            client.script(&format!("write staged x\n{script}")).refused("outside-workspace");
        assert!(!reason.contains("canary"), "{script}");
        assert_eq!(
            client
                .script(&format!(
                    "read sub/../plain\nread {outside}/ws/sub/inner\nread ../ws/plain"
                ))
                .ok(),
            "text\ninner\ntext\n"
        );
    }
    assert_eq!((scratch.tree(), tree(&scratch.outside.join("ws-private"))), before);
    assert_eq!(scratch.text("../secret"), "canary");
    assert!(!scratch.outside.join("made").exists());
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_while_it_stays_inside() {
    let scratch = with_probe();
    scratch
        .write("sub/inner", "inner")
        .link("near", "sub/inner")
        .link("whole", scratch.ws.join("sub"))
        .link("loop", "loop");
    let mut client = scratch.serve_allowing();
    assert_eq!(
        client
            .script("read near\nread whole/inner\nread whole/../plain\nread near/\nread loop")
            .ok(),
        "inner\ninner\ntext\nNotADirectory\nFilesystemLoop\n"
    );
    assert_eq!(
        client.script("remove whole/\nrmdir whole/\nwrite near new").ok(),
        "NotADirectory\nNotADirectory\nok\n"
    );
    assert_eq!(scratch.text("sub/inner"), "new");
    assert!(scratch.ws.join("near").is_symlink());
}

#[cfg(unix)]
#[test]
fn a_workspace_named_through_a_link_answers_to_both_names() {
    let scratch = with_probe();
    scratch.link("../alias", "ws");
    let alias = scratch.outside.join("alias");
    let mut client =
        Client::start(scratch.command(&["serve", alias.to_str().unwrap()])).initialized();
    for root in [&alias, &scratch.ws] {
        assert_eq!(client.read(root.join("plain").to_str().unwrap()).ok(), "text");
    }
}

#[test]
fn a_tool_gets_the_access_that_it_declared_and_no_more() {
    let scratch = with_probe();
    let (before, mut client) = (scratch.tree(), scratch.serve_allowing());
    let mut call = |tool, script: &str| client.call(tool, json!({"script": script}));
    assert_eq!(call("probe_reading", "read plain").ok(), "text\n");
    for script in [
        "write plain x",
        "write new x",
        "remove plain",
        "rename plain new",
        "mkdir new",
        "truncate plain 0",
    ] {
        assert_has(&call("probe_reading", script).refused("denied"), "may only read");
    }
    let whole = format!("read plain\nread {}/plain\nwrite new x", scratch.ws.display());
    assert_eq!(call("probe_sealed", &whole).ok(), "NotFound\nNotFound\nNotFound\n");
    assert_eq!(call("probe", "link plain second").ok(), "PermissionDenied\n");
    assert_ne!(call("probe", "truncate-reading plain").ok(), "ok\n");
    assert_eq!(scratch.tree(), before);
    assert_eq!(call("probe", "write new x").ok(), "ok\n");
    assert_eq!(scratch.text("new"), "x");
}

#[test]
fn a_tool_has_no_environment_no_network_and_no_way_to_the_protocol() {
    let scratch = with_probe();
    let mut server = scratch.server(&["--allow", "*"]);
    server.env("API_TOKEN", "canary");
    let mut client = Client::start(server).initialized();
    let mut then = |how: &str| client.call("probe", json!({"then": how}));
    assert_eq!(then("environment").ok(), "[] []");

    let (listener, socket) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    assert_has(
        &then(&format!("connect {}", listener.local_addr().unwrap())).refused("failed"),
        "ermission denied",
    );
    assert_has(
        &then(&format!("send {}", socket.local_addr().unwrap())).refused("failed"),
        "ermission denied",
    );
    listener.set_nonblocking(true).unwrap();
    socket.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(socket.recv(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);

    assert_eq!(then("print").ok(), "done");
    let (status, stray) = client.finish();
    assert!(status.success() && stray.is_empty(), "{stray:?}");
}

#[test]
fn a_runaway_tool_is_stopped_and_the_next_call_works() {
    let scratch = with_probe();
    scratch.policy("[limits]\nseconds = 1\nmemory_mib = 32");
    let (before, mut client) = (scratch.tree(), scratch.serve_allowing());
    for (how, word, reason) in [
        ("spin", "limit", "more than 1 s"),
        ("sleep 600000", "limit", "more than 1 s"),
        ("allocate 64", "limit", "more than 32 MiB"),
        ("open 100000", "limit", "256 files open"),
        ("handles 100000", "limit", "4096 handles"),
        ("random 2000000000", "failed", "stopped"),
        ("recurse", "failed", "recursed too deeply"),
        ("exit", "failed", "exited with status 0"),
        ("panic", "failed", "on purpose"),
    ] {
        assert_has(&client.misbehave(how).refused(word), reason);
        assert_eq!(client.script("read plain").ok(), "text\n", "after {how}");
    }
    assert_eq!(scratch.tree(), before);
}

#[test]
fn a_cell_never_sees_the_last_ones_memory() {
    let scratch = with_probe();
    let mut client = scratch.serve_allowing();
    for _ in 0..40 {
        assert_eq!(client.call("probe_sealed", json!({"then": "remember"})).ok(), "0 0");
    }
}

#[test]
fn busy_cells_delay_neither_a_ping_nor_a_read_and_stop_when_cancelled() {
    let scratch = with_probe();
    // Far longer than the test waits, so any answer comes while they spin.
    scratch.policy("[limits]\nseconds = 100000");
    let (before, mut client) = (scratch.tree(), scratch.serve_allowing());
    let mut busy: Vec<_> =
        (0..3).map(|_| client.begin_call("probe_sealed", json!({"then": "spin"}))).collect();
    busy.push(client.begin_call("probe", json!({"script": "write staged x", "then": "spin"})));
    assert_eq!(client.request("ping", json!({}))["result"], json!({}));
    assert_eq!(client.read("plain").ok(), "text");
    for id in busy {
        client.notify("notifications/cancelled", json!({"requestId": id}));
    }
    // The writer's turn is free again, and no cancelled call answers.
    assert_eq!(client.script("stat staged").ok(), "NotFound\n");
    assert_eq!(scratch.tree(), before);
}

#[cfg(target_os = "linux")]
#[test]
fn a_special_file_is_an_error_at_once() {
    use rustix::fs::{CWD, FileType, Mode, mknodat};
    let scratch = with_probe();
    mknodat(CWD, scratch.ws.join("pipe"), FileType::Fifo, Mode::RWXU, 0).unwrap();
    let (before, mut client) = (scratch.tree(), scratch.serve_allowing());
    assert_eq!(
        client.script("read pipe\nwrite pipe x\nremove pipe\nread plain").ok(),
        "Unsupported\nUnsupported\nUnsupported\ntext\n"
    );
    assert_eq!(scratch.tree(), before);
}

#[test]
fn an_extreme_time_is_an_error_and_an_ordinary_one_is_kept() {
    let scratch = with_probe();
    let mut client = scratch.serve_allowing();
    let modified = || scratch.ws.join("plain").metadata().unwrap().modified().unwrap();
    let before = modified();
    assert_ne!(client.script("date plain 9000000000000").ok(), "ok\n");
    assert_eq!(modified(), before);
    assert_eq!(client.script("date plain 86400").ok(), "ok\n");
    assert_eq!(modified(), std::time::UNIX_EPOCH + std::time::Duration::from_secs(86400));
    client.undo().ok();
    assert_eq!(modified(), before);
}
