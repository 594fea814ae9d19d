//! Adding toolcell to each host, and taking it out again.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Desk, Ran, assert_has, flags, run};
use crate::support::{Client, Tree, tree};

const CURSOR: &str = ".cursor/mcp.json";

impl Desk {
    fn install(&self, args: &[&str]) -> Ran {
        run(self.command(&["install"]).args(args))
    }

    #[track_caller]
    fn install_quietly(&self, args: &[&str]) -> String {
        let ran = self.install(&[args, &["--yes"]].concat());
        assert_eq!(ran.status, 0, "{}", ran.err);
        ran.out
    }

    /// The home folder without toolcell's own state.
    fn users_files(&self) -> Tree {
        tree(&self.home).into_iter().filter(|(path, _)| !path.starts_with(".local")).collect()
    }

    fn cursors_servers(&self) -> Value {
        serde_json::from_slice::<Value>(&self.read(self.home.join(CURSOR))).unwrap()["mcpServers"]
            .clone()
    }
}

#[test]
fn install_and_remove_leave_each_hosts_file_as_it_was() {
    let desk = Desk::new();
    let commented = |key: &str| {
        let other = r#""other": {"command": "server", "env": {"X": "hush"},},"#;
        format!(
            "\u{feff}// mine\r\n{{\r\n\t\"{key}\": {{ // why\r\n\t\t/* é */ {other}\r\n\t}},\r\n}}"
        )
    };
    let (home, apps, usual) = (&desk.home, &desk.apps(), &commented("mcpServers"));
    let toml = "# mine\r\n[mcp_servers.other] # why\r\ncommand = 'server'\r\nenv.X = 'hush'";
    let hosts: [(_, _, &str); _] = [
        ("claude-code", home.join(".claude.json"), usual),
        ("claude-desktop", apps.join("Claude/claude_desktop_config.json"), usual),
        ("cursor", home.join(CURSOR), usual),
        ("vscode", apps.join("Code/User/mcp.json"), &commented("servers")),
        ("codex", home.join(".codex/config.toml"), toml),
        ("gemini", home.join(".gemini/settings.json"), usual),
        ("zed", home.join(".config/zed/settings.json"), &commented("context_servers")),
        ("kiro", home.join(".kiro/settings/mcp.json"), usual),
        ("windsurf", home.join(".codeium/windsurf/mcp_config.json"), usual),
    ];
    for (host, path, text) in hosts {
        desk.write(&path, text);
        let before = desk.users_files();
        let said = desk.install_quietly(&[host, "."]);
        assert_has(&said, "The entry starts, and offers ");
        assert!(said.contains("\n+ ") && !said.contains("hush"), "{said}");
        let formless = ["claude-desktop", "gemini", "zed", "windsurf"].contains(&host);
        assert_eq!(said.contains("shows no approval forms"), formless, "{host}");

        let installed = desk.text(&path);
        assert_eq!(installed.matches('\n').count(), installed.matches("\r\n").count());
        let report = desk.report(&["--offline", "--config", path.to_str().unwrap()]);
        assert_eq!(flags(&report), ["STDIO", "STDIO"], "{installed}");
        let ours = report["servers"].as_array().unwrap().iter().find(|it| it["name"] == "toolcell");
        assert_eq!(
            ours.unwrap()["command"].as_array().unwrap()[1..],
            [json!("serve"), json!(desk.ws)]
        );

        desk.install_quietly(&[host, "--remove"]);
        assert_eq!(desk.users_files(), before, "{host}");
    }
}

#[test]
fn what_install_had_to_make_goes_again() {
    let desk = Desk::new();
    for text in
        [None, Some(""), Some("{}"), Some("{\"mcpServers\": {}}\n"), Some("{\n  \"a\": 1\n}\n")]
    {
        text.map(|text| desk.write(desk.home.join(CURSOR), text));
        let before = desk.users_files();
        desk.install_quietly(&["cursor", ".", "--confirm", "host"]);
        desk.install_quietly(&["cursor", "."]);
        assert_eq!(desk.cursors_servers()["toolcell"]["args"], json!(["serve", desk.ws]));
        desk.install_quietly(&["cursor", "--remove"]);
        assert_eq!(desk.users_files(), before, "{text:?}");
    }
    assert_has(&desk.install_quietly(&["cursor", "--remove"]), "There is no toolcell entry");
}

#[test]
fn the_answer_decides_who_confirms_edits() {
    let desk = Desk::new();
    let answer = |lines: &str| {
        let mut command = desk.command(&["install", "cursor", "."]);
        let child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.as_ref().unwrap().write_all(lines.as_bytes()).unwrap();
        child.wait_with_output().unwrap().status.code().unwrap()
    };
    let serve = || {
        let entry = &desk.cursors_servers()["toolcell"];
        assert!(Path::new(entry["command"].as_str().unwrap()).is_absolute());
        let args: Vec<_> =
            entry["args"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
        Client::start(desk.command(&args)).initialized()
    };
    assert_eq!(
        (answer(""), answer("\nn\n"), desk.install(&["cursor", ".", "--dry-run"]).status),
        (2, 1, 0)
    );
    assert!(desk.users_files().is_empty());

    let write = json!({"path": "a.txt", "content": "a"});
    assert_eq!(answer("\n\n"), 0);
    serve().call("write_file", write.clone()).refused("unapproved");
    assert_eq!(answer("2\ny\n"), 0);
    let mut client = serve();
    client.call("write_file", write).ok();
    client.shell("echo b > a.txt").refused("unapproved");
    assert_eq!(desk.text("a.txt"), "a");
    assert!(desk.run(&["undo", "--yes"]).status.success());
    assert!(desk.tree().is_empty());
}

#[test]
fn nothing_is_written_unless_the_file_parses_and_the_entry_starts() {
    let desk = Desk::new();
    let refuse = |text: &str, folder: &str, reason: &str| {
        desk.write(desk.home.join(CURSOR), text);
        let before = desk.users_files();
        let ran = desk.install(&["cursor", folder, "--yes"]);
        assert_has(&ran.err, reason);
        assert_eq!((ran.status, desk.users_files()), (2, before));
    };
    refuse("{\n  \"a\" 1}", ".", "line 2, column 7: expected `:`");
    refuse("{\"mcpServers\": []}", ".", "line 1, column 2: `mcpServers` is not an object");
    refuse("{}", "absent", "cannot open absent");
    refuse(r#"{"mcpServers": {"toolcell": {"command": "mine"}}}"#, ".", "by hand");
    desk.write(".toolcell.toml", "no_such_key = 1");
    refuse("{}", ".", "nothing was written: no handshake");
}

#[test]
fn an_install_that_a_closed_pipe_cuts_short_is_no_success() {
    let desk = Desk::new();
    let (_, closed) = std::io::pipe().unwrap();
    let ran = run(desk.command(&["install", "cursor", ".", "--yes"]).stdout(closed));
    // Another test's child may hold the pipe open for a moment, and then the install goes through.
    assert_eq!(ran.status == 0, desk.home.join(CURSOR).exists(), "{}", ran.err);
}

#[test]
fn removal_keeps_what_was_added_since() {
    let desk = Desk::new();
    desk.install_quietly(&["cursor", "."]);
    let mut servers = json!({"first": {"command": "a"}});
    servers["toolcell"] = desk.cursors_servers()["toolcell"].clone();
    desk.write(desk.home.join(CURSOR), format!("{:#}", json!({"mcpServers": servers})));
    desk.install_quietly(&["cursor", "--remove"]);
    let left = json!({"mcpServers": {"first": {"command": "a"}}});
    assert_eq!(desk.text(desk.home.join(CURSOR)), format!("{left:#}"));

    let (codex, later) = (desk.home.join(".codex/config.toml"), "\n# later\n[projects.a]\n");
    desk.write(&codex, "a = 1\n");
    desk.install_quietly(&["codex", "."]);
    desk.write(&codex, desk.text(&codex) + later);
    desk.install_quietly(&["codex", "--remove"]);
    assert_eq!(desk.text(&codex), format!("a = 1\n{later}"));
}

#[cfg(unix)]
#[test]
fn a_linked_file_stays_linked_and_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;
    let desk = Desk::new();
    desk.write("dotfiles/mcp.json", "{}").link(".mcp.json", "dotfiles/mcp.json");
    std::fs::set_permissions(desk.ws.join(".mcp.json"), PermissionsExt::from_mode(0o640)).unwrap();
    let before = desk.tree();
    desk.install_quietly(&["claude-code", ".", "--config", ".mcp.json"]);
    assert_has(&desk.text("dotfiles/mcp.json"), "\"toolcell\"");
    desk.install_quietly(&["claude-code", "--remove", "--config", ".mcp.json"]);
    assert_eq!(desk.tree(), before);
}
