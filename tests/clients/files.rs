//! Which files the audit reads, in the forms that people save them, and what it says of the rest.

use serde_json::{Value, json};

use super::{Desk, MISSPELT, assert_has, flags, stdio};

const FOUND: &str = "STDIO UNPINNED LOOKALIKE";

#[test]
fn every_host_is_read_in_every_scope() {
    let desk = Desk::new();
    let under = |key: &str| json!({key: {"p": stdio(MISSPELT)}}).to_string();
    let usual = &under("mcpServers");
    let toml = "[mcp_servers.p]\ncommand = 'npx'\nargs = ['@playwrigth/mcp@latest']\n";
    let old_zed = json!({"context_servers": {"p": {"command": {"path": "npx", "args": ["@playwrigth/mcp"]}}}});
    let section = json!({"mcp": {"servers": {"p": stdio(MISSPELT)}}}).to_string();
    let (home, apps, ws) = (&desk.home, &desk.apps(), &desk.ws);
    let plugin = &home.join(".claude/plugins/cache/market");
    let files: [(_, &str, &str, _); _] = [
        (home, ".claude.json", usual, "claude-code user"),
        (ws, ".mcp.json", usual, "claude-code project"),
        (plugin, "a/1/.mcp.json", &json!({"p": stdio(MISSPELT)}).to_string(), "claude-code plugin"),
        (plugin, "b/1/.claude-plugin/plugin.json", usual, "claude-code plugin"),
        (plugin, "c/1/named.json", usual, "claude-code plugin"),
        (apps, "Claude/claude_desktop_config.json", usual, "claude-desktop user"),
        (home, ".cursor/mcp.json", usual, "cursor user"),
        (ws, ".cursor/mcp.json", usual, "cursor project"),
        (apps, "Code/User/mcp.json", &under("servers"), "vscode user"),
        (apps, "Code/User/profiles/x/mcp.json", &under("servers"), "vscode user"),
        (apps, "Code/User/settings.json", &section, "vscode user"),
        (home, ".copilot/mcp-config.json", usual, "vscode user"),
        (ws, ".vscode/mcp.json", &under("servers"), "vscode project"),
        (home, ".codex/config.toml", toml, "codex user"),
        (ws, ".codex/config.toml", toml, "codex project"),
        (home, ".gemini/settings.json", usual, "gemini user"),
        (home, ".gemini/extensions/x/gemini-extension.json", usual, "gemini plugin"),
        (ws, ".gemini/settings.json", usual, "gemini project"),
        (home, ".config/zed/settings.json", &under("context_servers"), "zed user"),
        (ws, ".zed/settings.json", &old_zed.to_string(), "zed project"),
        (home, ".kiro/settings/mcp.json", usual, "kiro user"),
        (home, ".kiro/agents/x.json", usual, "kiro user"),
        (ws, ".kiro/settings/mcp.json", usual, "kiro project"),
        (home, ".codeium/windsurf/mcp_config.json", usual, "windsurf user"),
        (home, ".codeium/mcp_config.json", usual, "windsurf user"),
        (home, ".config/devin/mcp_config.json", usual, "windsurf user"),
        (ws, ".devin/mcp_config.json", usual, "windsurf project"),
    ];
    desk.write(plugin.join("c/1/.claude-plugin/plugin.json"), r#"{"mcpServers": "./named.json"}"#);
    for (folder, path, text, _) in &files {
        desk.write(folder.join(path), text);
    }
    // The home folder is a project too, and its files must not count twice.
    let report = desk.report(&["--offline", ".", home.to_str().unwrap()]);
    assert_eq!(
        (flags(&report), &report["unreadable"]),
        (vec![FOUND.into(); files.len()], &json!([]))
    );
    for (folder, path, _, expected) in files {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let mut servers = report["servers"].as_array().unwrap().iter();
        let server = servers
            .find(|it| folder.join(path) == std::path::Path::new(&text(&it["file"])))
            .unwrap();
        assert_eq!(format!("{} {}", text(&server["host"]), text(&server["scope"])), expected);
        let alone = desk.report(&["--offline", "--config", &text(&server["file"])]);
        assert_eq!(flags(&alone), [FOUND], "{path}");
    }
}

#[test]
fn the_projects_that_claude_code_knows_are_audited_too() {
    let desk = Desk::new();
    let [known, unknown, gone] = ["known", "unknown", "gone"].map(|name| desk.outside.join(name));
    for project in [&known, &unknown] {
        desk.write(
            project.join(".mcp.json"),
            json!({"mcpServers": {"p": stdio(MISSPELT)}}).to_string(),
        );
    }
    // Claude Code cuts old prompts anywhere, even between the halves of a character.
    let state = format!(
        r#"{{"projects": {{{}: {{"history": ["\ud83d"]}}, {}: {{}}}}}}"#,
        json!(known),
        json!(gone)
    );
    desk.write(desk.home.join(".claude.json"), state);
    let report = desk.report(&["--offline"]);
    assert_eq!((flags(&report), &report["unreadable"]), (vec![FOUND.into()], &json!([])));
    assert_eq!(report["servers"][0]["project"], json!(known));
    assert_eq!(flags(&desk.report(&["--offline", unknown.to_str().unwrap()])), [FOUND, FOUND]);
}

#[test]
fn a_file_as_people_save_it_gives_the_findings_of_a_clean_one() {
    let desk = Desk::new();
    let json = "{\n\"mcpServers\": {\n\"p\": {\"command\": \"npx\", \"args\": [\"@playwrigth/mcp@latest\"]}\n}\n}\n";
    let toml = "[mcp_servers.p]\ncommand = \"npx\"\nargs = [\"@playwrigth/mcp@latest\"]\n";
    let forms = |clean: &str, comment: &str| {
        [
            format!("\u{feff}{clean}"),
            clean.replace('\n', "\r\n"),
            clean.replace('\n', comment),
            clean.replace("\"]", "\",]"),
        ]
    };
    let more = [
        json.replace("}\n}", "},\n}, /* \"a\": {\n */"),
        json.replace("\"p\":", "\"p\": {\"command\": \"earlier\"}, \"//\": \"a remark\", \"p\":"),
        json.replace("\"npx\", \"args\": [", "\"CMD.exe\", \"args\": [\"/C\", \"npx\", \"-y\", "),
        json.replace("@playwrigth/mcp@latest\"", "--package=@playwrigth/mcp@~0.0.1\", \"bin\""),
    ];
    let jsons = forms(json, " // \"a\n").into_iter().chain(more).map(|text| ("a.json", text));
    for (name, text) in jsons.chain(forms(toml, " # \"a\n").map(|text| ("a.toml", text))) {
        desk.write(name, &text);
        let report = desk.report(&["--offline", "--config", name]);
        assert_eq!(
            (flags(&report), &report["unreadable"]),
            (vec![FOUND.into()], &json!([])),
            "{text}"
        );
    }
}

#[test]
fn an_empty_file_has_no_servers() {
    let desk = Desk::new();
    for text in ["", "\u{feff}\r\n", "// nothing yet", "{}", r#"{"mcpServers": null}"#] {
        desk.write(".mcp.json", text).write(".codex/config.toml", "");
        let ran = desk.audit(&["--offline"]);
        assert_eq!(ran.status, 0, "{}", ran.out);
        assert!(ran.out.ends_with("\n0 servers, 0 stdio, 0 with a finding beyond STDIO\n"));
    }
}

#[test]
fn a_broken_file_is_named_with_its_place_and_the_rest_are_audited() {
    let desk = Desk::new();
    desk.write(
        ".mcp.json",
        format!(
            "{{\"mcpServers\": {{\n  \"odd\": {{\"cmd\": \"a\"}}, \"p\": {}}}}}",
            stdio(MISSPELT)
        ),
    );
    desk.write(".cursor/mcp.json", "{\n  \"mcpServers\": {\n    \"a\": {} \"b\": {}}}");
    desk.write(".vscode/mcp.json", b"\xff\xfe{\0}\0");
    desk.write(".codex/config.toml", "a = 1\n[mcp_servers.p\n");
    desk.write(".gemini/settings.json", b"{\n\"caf\xe9\": 1}");
    desk.write(".zed/settings.json/inside", "");
    let ran = desk.audit(&["--offline"]);
    for part in [
        FOUND,
        ".mcp.json: line 2, column 3: `odd` has no `command` and no `url`",
        "mcp.json: line 3, column 13: expected `,` or `}`",
        "mcp.json: saved as UTF-16",
        "config.toml: line 2, column 15: ",
        "settings.json: line 2, column 5: not UTF-8",
        "settings.json: not a regular file",
        "1 server, 1 stdio, 1 with a finding beyond STDIO; 6 files could not be read",
    ] {
        assert_has(&ran.out, part);
    }
    assert_eq!(ran.status, 2);
}

#[test]
fn a_file_is_read_up_to_256_mib() {
    let desk = Desk::new();
    for (bytes, said) in [(256 << 20, "not text"), ((256 << 20) + 1, "larger than 256 MiB")] {
        std::fs::File::create(desk.ws.join(".mcp.json")).unwrap().set_len(bytes).unwrap();
        assert_has(&desk.audit(&["--offline"]).out, said);
    }
}

#[test]
fn a_file_whose_servers_cannot_be_read_is_never_zero_servers() {
    let servers = json!({"p": stdio(MISSPELT)});
    for (file, text) in [
        (".mcp.json", json!({"servers": servers})),
        (".mcp.json", servers.clone()),
        (".mcp.json", json!({"mcpServers": [stdio(MISSPELT)]})),
        (".mcp.json", json!([servers])),
        (".mcp.json", json!({"mcpServers": {"p": {"enabled": true, "args": ["a"]}}})),
        (".gemini/settings.json", json!({"theme": "dark", "MCPServers": servers})),
        ("other.json", json!({"extensions": servers})),
        ("other.yaml", json!("extensions: {}")),
    ] {
        let desk = Desk::new();
        desk.write(file, text.to_string());
        let chosen = if file.starts_with('.') { &[][..] } else { &["--config", file] };
        let ran = desk.audit(&[chosen, &["--offline"]].concat());
        assert_has(&ran.out, ": line 1, column ");
        assert!(ran.status == 2 && !ran.out.contains("0 servers"), "{text}: {}", ran.out);
    }
    assert_has(&Desk::new().audit(&["--offline", "--config", "absent.json"]).out, "no such file");
}
