//! Validation, the hook and the layers of policy, through the binary.

use serde_json::{Value, json};

use super::{assert_has, passed};
use crate::support::{Client, Scratch};

fn listed(client: &mut Client) -> Vec<Value> {
    client.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
}

#[test]
fn the_six_scenes() {
    let scratch = Scratch::new();
    scratch.write("README.md", "# Hello\n");
    for approved in [false, true] {
        let mut server = scratch.server(&[]);
        server.envs(approved.then_some(("MCP_APPROVE", "1")));
        let mut client = Client::start(server);
        let hello = client.initialize("2024-11-05", json!({}));
        assert_eq!(
            (&hello["protocolVersion"], &hello["serverInfo"]["name"]),
            (&json!("2024-11-05"), &json!("toolcell"))
        );
        assert!(hello["capabilities"]["tools"].is_object());
        let tools = listed(&mut client);
        let read_only = |name| {
            tools.iter().find(|tool| tool["name"] == name).unwrap()["annotations"]["readOnlyHint"]
                .clone()
        };
        assert_eq!([read_only("read_file"), read_only("run_command")], [true, false]);
        assert_has(&client.shell("rm -rf /data").refused("denied"), "delete_path");
        match client.shell("echo hello") {
            answer if approved => assert_eq!(answer.ok(), "hello\n"),
            answer => assert_has(&answer.refused("unapproved"), "toolcell approve"),
        }
        client.read("../../package.json").refused("outside-workspace");
        assert_eq!(client.read("README.md").ok(), "# Hello\n");
    }
    // A client with forms is not asked about what could never pass: the next frame is the refusal.
    super::approval::with_forms(&scratch, &[]).shell("rm -rf /data").refused("denied");
}

#[test]
fn the_whole_tool_list_is_small_and_portable() {
    let tools = listed(&mut Scratch::new().serve(&[]));
    let text = json!({"tools": tools}).to_string();
    assert!(text.len() < 12_000, "{} bytes", text.len());
    assert!(!text.contains("$schema") && !text.contains("$ref") && !text.contains("outputSchema"));
    assert_eq!(tools.len(), 20);
}

#[test]
fn read_only_removes_the_writers_and_lets_the_shell_only_read() {
    let scratch = Scratch::new();
    let before = scratch.write("plain", "text").tree();
    let mut client = scratch.serve(&["--read-only", "--allow", "*"]);
    assert!(listed(&mut client).iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    let call = json!({"name": "write_file", "arguments": {"path": "plain", "content": ""}});
    assert_eq!(client.request("tools/call", call)["error"]["code"], -32602);
    assert_has(&client.shell("echo x > plain").refused("denied"), "--read-only");
    assert_eq!(client.shell("cp plain /tmp/copy; cat /tmp/copy").ok(), "text");
    assert_eq!(scratch.tree(), before);
}

#[test]
fn tool_takes_whole_names_in_any_case() {
    let scratch = Scratch::new();
    let mut client = scratch.serve(&["--tool", "READ_FILE", "--tool", "edit_file"]);
    assert_eq!(
        listed(&mut client).iter().map(|tool| tool["name"].as_str().unwrap()).collect::<Vec<_>>(),
        ["read_file", "edit_file"]
    );
    assert_eq!(
        client.request("tools/call", json!({"name": "list_allowed_directories"}))["error"]["code"],
        -32602
    );
}

#[test]
fn a_cloned_repository_can_tighten_and_gains_nothing() {
    let scratch = Scratch::new();
    let file = "\u{feff}# ours\r\n[tools]\r\n'*' = 'allow'\r\nDelete_Path = 'deny'\r\n[commands]\r\npermit = ['rm']\r\n[paths]\r\npermit = ['.env']\r\nhide = ['private/']\r\n";
    let before = scratch
        .write(".toolcell.toml", file)
        .write(".env", "canary")
        .write("private/a", "")
        .write("plain", "text")
        .tree();
    let mut client = scratch.serve(&["--allow", "delete_path"]);
    client.write("plain", "new").refused("unapproved");
    assert_has(
        &client.call("delete_path", json!({"path": "plain"})).refused("denied"),
        "workspace rule: delete_path = deny",
    );
    client.shell("rm plain").refused("denied");
    client.read(".env").refused("denied");
    client.read("private/a").refused("denied");
    assert_eq!(client.read("plain").ok(), "text");
    assert_eq!(scratch.tree(), before);
    assert_has(
        &String::from_utf8(scratch.run(&["policy"]).stderr).unwrap(),
        "commands.permit is ignored in the workspace layer",
    );
}

#[test]
fn the_users_policy_can_lift_a_default() {
    let scratch = Scratch::new();
    scratch.policy("[tools]\n'*' = 'allow'\n[commands]\npermit = ['rm']\ndeny = ['tar']\n[paths]\npermit = ['.vscode/']").write("plain", "");
    let mut client = scratch.serve(&[]);
    assert_has(&client.shell("tar cf a.tar plain").refused("denied"), "user rule: deny tar");
    client.shell("rm plain").ok();
    client.write(".vscode/settings.json", "{}").ok();
    assert_eq!(
        scratch.tree().into_keys().collect::<Vec<_>>(),
        [".vscode", ".vscode/settings.json"].map(std::path::PathBuf::from)
    );
}

#[test]
fn policy_explains_which_rule_decides() {
    let scratch = Scratch::new();
    scratch.policy("[tools]\nrun_command = 'review'\n[paths]\nprotect = ['*.lock']");
    for (args, answer) in [
        (&["tool", "run_command"][..], "run_command: review (user rule: run_command = review)\n"),
        (
            &["tool", "edit_file", "--read-only"],
            "edit_file: not offered (flag rule: --read-only)\n",
        ),
        (
            &["command", "ls | sudo tee x"],
            "ls: not on the deny list\nsudo: denied (default rule: deny sudo)\n",
        ),
        (&["path", "a/.env"], "a/.env: denied (default rule: hide .env)\n"),
        (
            &["path", "Cargo.lock"],
            "Cargo.lock: can be read but not written (user rule: protect *.lock)\n",
        ),
        (&["path", "src/main.rs"], "src/main.rs: can be read and written\n"),
        (&["path", "~/x"], "~/x: outside-workspace (sandbox rule: the workspace's roots)\n"),
    ] {
        assert_eq!(passed(scratch.run(&[&["policy"], args].concat())), answer);
    }
    assert_has(&passed(scratch.run(&["policy"])), "policy.toml (valid)\n");
}

#[test]
fn an_invalid_call_names_the_mistake_without_echoing_the_input() {
    let scratch = Scratch::new();
    let before = scratch.write("plain", "text").tree();
    let mut client = scratch.serve_allowing();
    let reason = client
        .call(
            "write_file",
            json!({"path": "plain", "content": ["x".repeat(100_000)], "dry_run": null}),
        )
        .refused("invalid");
    assert!(
        reason.len() < 300
            && reason.contains("content is not of type \"string\"")
            && reason.contains("dry_run"),
        "{reason}"
    );
    assert_eq!(scratch.tree(), before);
    assert_eq!(
        client.call("read_file", json!({"path": "plain", "head": 1.0, "tail": null})).ok(),
        "text"
    );
}

#[test]
fn a_rule_that_guards_nothing_is_reported() {
    let scratch = Scratch::new();
    let said =
        |policy: &str| String::from_utf8(scratch.policy(policy).run(&["policy"]).stderr).unwrap();
    for (policy, why) in [
        ("commands.deny = ['git push']", "`git push` is unlikely to match anything: commands.deny"),
        ("paths.hide = ['~/shop/keys']", "starts at the workspace's root"),
        (r"paths.hide = ['C:\shop\keys']", "starts at the workspace's root"),
        (r"paths.protect = ['config\keys']", "`/` between folders"),
        ("paths.hide = [' keys']", "starts with a space"),
    ] {
        assert_has(&said(policy), why);
    }
    assert_eq!(
        said(
            r"commands.deny = ['git']
        paths.hide = ['/keys', './a b', '\[x\]', '~*']"
        ),
        ""
    );
}

/// No flag moves the administrator's file, so the binary runs where a scratch folder is `/etc`.
#[cfg(target_os = "linux")]
#[test]
fn the_administrators_policy_holds_against_the_users_file_flags_and_variable() {
    use std::process::Command;
    if !Command::new("unshare").args(["-rm", "true"]).status().is_ok_and(|it| it.success()) {
        return eprintln!("not run: it needs user namespaces");
    }
    let scratch = Scratch::new();
    let governed = |args: &[&str]| {
        let (plain, mut command) = (scratch.command(args), Command::new("unshare"));
        command.args(["-rm", "sh", "-c", r#"mount --bind "$0" /etc && exec "$@""#]);
        command.arg(scratch.outside.join("etc")).arg(plain.get_program()).args(args);
        command.env_clear().envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.current_dir(&scratch.ws).env("MCP_APPROVE", "1");
        command
    };
    let serve = || Client::start(governed(&["serve", ".", "--allow", "*"])).initialized();
    scratch
        .policy("limits.seconds = 99\ncommands.permit = ['rm']\nservers.mine.argv = ['/bin/true']");
    let before = scratch.write("plain", "text").write("private", "").tree();
    let file = "../etc/toolcell/policy.toml";
    scratch.write(
        file,
        "tools = { write_file = 'review', delete_path = 'deny' }\ncommands.deny = ['rm']\n\
         paths.hide = ['private']\nlimits.seconds = 20\nservers.ours.argv = ['/bin/true']\n\
         admin = { mcp_approve = false, only_own_servers = true }",
    );
    let mut client = serve();
    client.write("plain", "new").refused("unapproved");
    for refused in [
        client.call("delete_path", json!({"path": "plain"})),
        client.shell("rm plain"),
        client.read("private"),
    ] {
        assert_has(&refused.refused("denied"), "administrator rule");
    }
    assert_eq!(scratch.tree(), before);
    assert_has(&passed(governed(&["policy"]).output().unwrap()), "  seconds = 20\n");
    let launch = |id| governed(&["launch", id]).output().unwrap();
    assert_has(&super::failed(launch("mine")), "administrator: only the administrator's own");
    passed(launch("ours"));

    scratch.write(file, "[tool]");
    assert_has(&super::failed(launch("mine")), "/etc/toolcell/policy.toml:1: unknown field");
    scratch.write(file, "tools.write_file = 'review'");
    serve().write("plain", "new").ok();
    passed(launch("mine"));
}
