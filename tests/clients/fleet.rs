//! Claude Code's allow and deny lists, and their holes.

use serde_json::{Value, json};

use super::{Desk, MISSPELT, PINNED, assert_has, flags, stdio, with};

fn command(line: &str) -> Value {
    json!({"serverCommand": shlex::split(line)})
}

fn only(allowed: Value) -> Value {
    json!({"allowManagedMcpServersOnly": true, "allowedMcpServers": allowed})
}

impl Desk {
    /// A desk whose project has the misspelt server, the pinned one and a remote one.
    fn with_three_servers() -> Self {
        let desk = Self::new();
        let remote = json!({"type": "http", "url": "https://mcp.a.test/v1"});
        desk.servers(json!({"bad": stdio(MISSPELT), "good": stdio(PINNED), "web": remote}));
        desk
    }

    fn under(&self, managed: &Value) -> Value {
        self.write(self.managed(), managed.to_string());
        self.report(&["--offline"])
    }

    /// For each server: `+` allowed, `-` blocked, `?` undetermined, and `.` not governed.
    fn verdicts(&self, managed: Value) -> String {
        let report = self.under(&managed);
        let servers = report["servers"].as_array().unwrap().iter().zip(flags(&report));
        let signs = servers.map(|(server, flags)| match server["policy"]["verdict"].as_str() {
            Some("allowed") if !flags.contains("BLOCKED") => '+',
            Some("blocked") if flags.contains("BLOCKED") => '-',
            Some("undetermined") if flags.contains("UNKNOWN") => '?',
            None => '.',
            _ => panic!("the flags and the verdict disagree: {server}"),
        });
        signs.collect()
    }

    fn users_settings(&self, settings: Value) {
        self.write(self.home.join(".claude/settings.json"), settings.to_string());
    }
}

#[test]
fn an_exact_command_passes_only_itself_and_a_deny_entry_beats_it() {
    let desk = Desk::with_three_servers();
    let allowing = only(json!([command(PINNED)]));
    assert_eq!(desk.verdicts(allowing.clone()), "-+-");
    let table = desk.audit(&["--offline", "--managed", desk.managed().to_str().unwrap()]).out;
    assert_has(&table, &format!("allowed by serverCommand `{PINNED}` ("));
    assert_has(&table, "Claude Code 2.1.358");
    assert_eq!(desk.verdicts(with(allowing, "deniedMcpServers", json!([command(PINNED)]))), "---");
    assert_has(&desk.audit(&["--offline"]).out, &format!("denied by serverCommand `{PINNED}` ("));
}

#[test]
fn a_users_list_widens_the_allowlist_unless_only_the_managed_one_counts() {
    let desk = Desk::with_three_servers();
    desk.users_settings(
        json!({"allowedMcpServers": [command(MISSPELT)], "allowManagedMcpServersOnly": true}),
    );
    assert_eq!(desk.verdicts(json!({"allowedMcpServers": [command(PINNED)]})), "++-");
    let table = desk.audit(&["--offline"]).out;
    assert_has(&table, "which widens the managed allowlist");
    assert_has(
        &table,
        "allowManagedMcpServersOnly is not set, so any user can widen the allowlist; ~",
    );
    assert_eq!(desk.verdicts(only(json!([command(PINNED)]))), "-+-");
    let badly = with(only(json!([command(PINNED)])), "allowManagedMcpServersOnly", json!("no"));
    assert_eq!(desk.verdicts(badly), "-+-");
    desk.users_settings(json!({"deniedMcpServers": [{"serverName": "good"}]}));
    assert_eq!(desk.verdicts(only(json!([command(PINNED)]))), "---");
}

#[test]
fn entries_match_as_claude_code_matches_them() {
    let mut desk = Desk::with_three_servers();
    desk.set("VERSION", "0.0.83").set("SUB", "mcp").set("WIDE", "*");
    let name = |name| json!({"serverName": name});
    let url = |url| json!({"serverUrl": url});
    for (allowed, verdicts) in [
        (json!([]), "---"),
        (json!("everything"), "---"),
        (json!([name("bad"), name("web")]), "+-+"),
        (json!([name("bad"), name("web"), command(PINNED)]), "-++"),
        (json!([name("bad"), name("web"), url("https://b.test")]), "+--"),
        (json!([name("*"), with(name("bad"), "serverUrl", json!("*")), name("good")]), "-+-"),
        (json!([command("npx @playwright/mcp@0.0.83 -y"), command("npx -y")]), "---"),
        (json!([command("npx -y @playwright/mcp@${VERSION}"), url("https://*.A.test./*")]), "-++"),
        (
            json!([command("npx -y @playwright/mcp@${UNSET}"), url("https://${UNSET}.a.test")]),
            "-??",
        ),
        (json!([url("https://${SUB}.a.test")]), "--+"),
        (json!([url("https://${WIDE}.a.test")]), "---"),
    ] {
        assert_eq!(desk.verdicts(only(allowed.clone())), verdicts, "{allowed}");
    }
    for (denied, verdicts) in [
        (json!([]), "+++"),
        (json!("everything"), "+++"),
        (json!([url("https://${WIDE}.a.test/v1/")]), "++-"),
        (json!([command("npx ${UNSET}"), url("https://b.test/${UNSET}")]), "?++"),
    ] {
        assert_eq!(desk.verdicts(json!({"deniedMcpServers": denied})), verdicts, "{denied}");
    }
    let managed_env =
        with(only(json!([command("npx -y ${P}")])), "env", json!({"P": "@playwright/mcp@0.0.83"}));
    assert_eq!(desk.verdicts(managed_env), "-+-");
}

#[test]
fn the_organisations_own_servers_are_the_only_ones_and_skip_the_allowlist() {
    let desk = Desk::with_three_servers();
    let beside = |name| desk.managed().with_file_name(name);
    let provided = json!({"plain": stdio("server"), "varied": stdio("server ${HOME}")});
    desk.write(beside("managed-mcp.json"), json!({"mcpServers": provided}).to_string());
    let in_settings =
        json!({"hosted": {"type": "http", "url": "https://b.test/"}, "local": stdio("server")});
    let managed = with(only(json!([command(PINNED)])), "managedMcpServers", in_settings);
    assert_eq!(desk.verdicts(managed.clone()), "+-+----");

    let denying = json!({"deniedMcpServers": [{"serverName": "plain"}, {"serverName": "hosted"}]});
    desk.write(".claude/settings.json", denying.to_string());
    assert_eq!(desk.verdicts(managed.clone()), "+-+----");
    desk.users_settings(denying);
    assert_eq!(desk.verdicts(managed), "-------");
}

#[test]
fn drop_in_files_join_the_policy_and_a_broken_one_leaves_it_undetermined() {
    let desk = Desk::with_three_servers();
    let drop_in = desk.managed().with_file_name("managed-settings.d/10-web.json");
    desk.write(
        &drop_in,
        json!({"allowedMcpServers": [{"serverUrl": "https://mcp.a.test"}]}).to_string(),
    );
    assert_eq!(desk.verdicts(only(json!([command(PINNED)]))), "-++");
    desk.write(&drop_in, "{");
    assert_eq!(desk.verdicts(only(json!([command(PINNED)]))), "???");
}

#[test]
fn the_lists_govern_claude_desktop_and_no_other_host() {
    let desk = Desk::new();
    let servers = json!({"mcpServers": {"a": stdio("server")}}).to_string();
    desk.write(desk.apps().join("Claude/claude_desktop_config.json"), &servers);
    desk.write(".cursor/mcp.json", &servers);
    assert_eq!(desk.verdicts(only(json!([]))), "-.");
}

#[test]
fn the_policys_own_holes_are_findings() {
    let desk = Desk::new();
    let holes = |managed: Value| {
        let holes = desk.under(&managed)["policy"]["holes"].as_array().unwrap().clone();
        assert_eq!(desk.audit(&["--offline"]).status, i32::from(!holes.is_empty()));
        holes.iter().map(|hole| hole["message"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
    };
    let sound = only(json!([command(PINNED)]));
    assert_eq!(holes(sound.clone()), "");
    assert_eq!(holes(json!({"model": "any"})), "");
    assert_has(&holes(only(json!([{"serverName": "a"}]))), "a label that anyone can choose");
    assert_has(&holes(only(json!([command("npx -y @playwright/mcp")]))), "is unpinned");
    assert_has(
        &holes(only(json!([{"serverCommand": "npx"}]))),
        "entry 1 of allowedMcpServers is ignored",
    );
    assert_has(&holes(json!({"allowedMcpServers": []})), "allowManagedMcpServersOnly is not set");
    assert_has(&holes(json!({"deniedMcpServers": []})), "there is no allowedMcpServers");
    desk.servers(json!({"a": with(stdio(PINNED), "env", json!({"NODE_OPTIONS": "-r x"}))}));
    assert_has(&holes(sound), "`a` passes although it sets NODE_OPTIONS");
}

#[test]
fn an_emitted_policy_passes_the_clean_servers_and_no_others() {
    let desk = Desk::with_three_servers();
    let more = json!({"again": stdio(PINNED), "root": {"url": "https://b.test"}});
    desk.write(".cursor/mcp.json", json!({"mcpServers": more}).to_string());
    let ran = desk.audit(&["--offline", "--emit-policy"]);
    let emitted: Value = serde_json::from_str(&ran.out).unwrap();
    let urls = ["https://mcp.a.test/v1", "https://b.test/"].map(|url| json!({"serverUrl": url}));
    assert_eq!((ran.status, &emitted), (0, &only(json!([command(PINNED), urls[0], urls[1]]))));
    assert_has(&ran.err, "left out `bad`");
    assert_eq!(desk.under(&emitted)["policy"]["holes"], json!([]));
    assert_eq!(desk.verdicts(emitted), "-++..");
}
