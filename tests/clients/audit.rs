//! What the audit finds in an entry, and what it never does.

use serde_json::json;

use super::{Desk, MISSPELT, PINNED, assert_has, flags, stdio, with};
use crate::support::tree;

const FORMATS: [&str; 4] = ["--format=table", "--format=json", "--format=sarif", "--emit-policy"];

#[test]
fn every_runner_is_unpinned_without_an_exact_version() {
    let digest = format!("docker run -i --rm -e A image@sha256:{}", "ab".repeat(32));
    let pairs = [
        ("npx -y a@^1.2.3", "npx -y a@1.2.3"),
        ("npx --package=a@next bin", "npx --package=a@1.2.3 bin"),
        ("bunx a", "bunx a@1.2.3"),
        ("pnpm dlx a@1", "pnpm dlx a@1.2.3"),
        ("uvx --from 'a>=1' bin", "uvx --from a==1.2 bin"),
        ("uvx --with b a@1.2", "uvx --with b==1 a@1.2"),
        ("pipx run a", "pipx run --spec a==1.2 bin"),
        ("docker run -i --rm -e A image:latest", &digest),
        ("cmd /c npx a", "cmd /c npx a@1.2.3"),
    ];
    let cases =
        pairs.map(|(loose, exact)| [(stdio(loose), "STDIO UNPINNED"), (stdio(exact), "STDIO")]);
    Desk::new().expect(cases.as_flattened());
}

#[test]
fn each_flag_is_raised_and_its_harmless_twin_is_not() {
    let server = || stdio("server");
    Desk::new().expect(&[
        (stdio("npx @playwrigth/mcp@0.0.83"), "STDIO LOOKALIKE"),
        (stdio("npx mcp-server-git@1.0.0"), "STDIO LOOKALIKE"),
        (stdio("uvx mcp_server_git==1.0"), "STDIO"),
        (stdio("sh -c 'cd /srv && npx @playwrigth/mcp'"), "STDIO UNPINNED LOOKALIKE SHELL"),
        (stdio("sh -c 'case $1 in a) npx a;; esac'"), "STDIO UNKNOWN SHELL"),
        (stdio("sh -c absent"), "STDIO SHELL MISSING"),
        (json!({"url": "https://a.test/", "headersHelper": "npx a"}), "UNPINNED SHELL"),
        (stdio("sh server.sh"), "STDIO"),
        (with(server(), "env", json!({"NODE_OPTIONS": "--require x"})), "STDIO ENV"),
        (stdio("env LD_PRELOAD=x server"), "STDIO ENV"),
        (with(server(), "env", json!({"NODE_ENV": "production", "MAX_TOKENS": 10})), "STDIO"),
        (with(server(), "env", json!({"API_TOKEN": "abc"})), "STDIO SECRET"),
        (with(server(), "env", json!({"API_TOKEN": "${API_TOKEN}"})), "STDIO"),
        (json!({"url": "https://a.test/", "headers": {"Authorization": "Bearer abc"}}), "SECRET"),
        (json!({"url": "https://a.test/", "headers": {"Authorization": "Bearer ${T}"}}), ""),
        (stdio("absent"), "STDIO MISSING"),
        (stdio("~/server"), "STDIO MISSING"),
        (json!({"command": "npx a"}), "STDIO UNPINNED MISSING"),
        (json!({"url": "http://a.test/mcp"}), "PLAINTEXT"),
        (stdio("npx mcp-remote@1.0.0 http://a.test/mcp"), "STDIO PLAINTEXT"),
        (json!({"url": "http://localhost:3000/mcp"}), ""),
        (with(server(), "autoApprove", json!(["write"])), "STDIO AUTO-APPROVE"),
        (with(server(), "trust", json!(true)), "STDIO AUTO-APPROVE"),
        (with(server(), "default_tools_approval_mode", json!("approve")), "STDIO AUTO-APPROVE"),
        (with(with(server(), "trust", json!(false)), "autoApprove", json!([])), "STDIO"),
    ]);
}

#[test]
fn variables_are_expanded_and_one_that_is_not_set_is_never_clean() {
    let mut desk = Desk::new();
    let bin = desk.outside.join("bin");
    desk.set("BIN", bin.display()).set("VERSION", "0.0.83").set("SCHEME", "http").expect(&[
        (stdio("${BIN}/server"), "STDIO"),
        (stdio("${BIN}/absent"), "STDIO MISSING"),
        (stdio("npx @playwright/mcp@${VERSION}"), "STDIO"),
        (stdio("${RUNNER:-npx} ${PACKAGE:-@playwrigth/mcp@latest}"), "STDIO UNPINNED LOOKALIKE"),
        (json!({"url": "${SCHEME}://a.test/"}), "PLAINTEXT"),
        (stdio("npx @playwright/mcp@${UNSET}"), "STDIO UNPINNED"),
        (stdio("${UNSET}/server"), "STDIO UNKNOWN"),
        (json!({"url": "${UNSET}"}), "UNKNOWN"),
    ]);
}

#[test]
fn a_variable_in_an_env_file_counts() {
    let desk = Desk::new();
    desk.write("loads.env", "A=1\r\nexport PYTHONPATH=x\r\n").write("plain.env", "# PATH=x\nA=1\n");
    let using = |file: &str| with(stdio("server"), "envFile", json!(file));
    desk.expect(&[
        (using("${workspaceFolder}/loads.env"), "STDIO ENV"),
        (using("plain.env"), "STDIO"),
    ]);
}

#[test]
fn a_hosts_own_settings_can_approve_a_server() {
    let desk = Desk::new();
    desk.servers(json!({"a": stdio("server"), "b": stdio("server")}));
    let under = |file: &str, settings: serde_json::Value| {
        desk.write(file, settings.to_string());
        let found = flags(&desk.report(&["--offline"]));
        desk.write(file, "");
        found.iter().map(|line| line.contains("AUTO-APPROVE")).collect::<Vec<_>>()
    };
    let (shared, own) = (".claude/settings.json", ".claude/settings.local.json");
    let all_but_b = json!({"enableAllProjectMcpServers": true, "disabledMcpjsonServers": ["b"]});
    assert_eq!(under(own, all_but_b), [true, false]);
    assert_eq!(under(shared, json!({"enabledMcpjsonServers": ["b"]})), [false, true]);
    assert_eq!(under(own, json!({"enabledMcpjsonServers": ["b"]})), [false, false]);
    assert_eq!(
        under(own, json!({"permissions": {"allow": ["mcp__a", "mcp__b__read"]}})),
        [true, false]
    );
}

#[test]
fn a_finding_comes_with_a_fix_to_paste() {
    let desk = Desk::new();
    let filesystem = stdio("npx -y @modelcontextprotocol/server-filesystem@2026.8.31 /a '/b c'");
    desk.servers(json!({"p": stdio(MISSPELT), "f": filesystem, "s": stdio("sh -c 'server -v'")}));
    let table = desk.audit(&["--offline"]).out;
    assert_has(
        &table,
        r#"fix: "args": ["@playwright/mcp@VERSION"] (VERSION from `npm view @playwright/mcp version`)"#,
    );
    assert_has(&table, "run `toolcell install claude-code /a '/b c'`");
    assert_has(&table, r#"fix: "command": "server", "args": ["-v"]"#);
}

#[test]
fn the_exit_status_tells_clean_from_findings_from_unread() {
    let desk = Desk::new();
    let status = || desk.audit(&["--offline"]).status;
    desk.servers(json!({"p": stdio(PINNED)}));
    assert_eq!(status(), 0);
    desk.servers(json!({"p": stdio(MISSPELT)}));
    assert_eq!(status(), 1);
    desk.write(".cursor/mcp.json", "{");
    assert_eq!(status(), 2);
}

#[test]
fn the_audit_starts_nothing_and_changes_nothing() {
    let desk = Desk::new();
    let helper = json!({"url": "https://a.test/", "headersHelper": "server"});
    desk.servers(json!({"a": stdio("server"), "b": stdio("sh -c server"), "c": stdio("docker run i"), "d": helper}));
    let before = tree(&desk.outside);
    for args in [&[][..], &["--format", "json"], &["--format", "sarif"], &["--emit-policy"]] {
        assert!(desk.audit(&[args, &["--offline"]].concat()).status < 2);
    }
    assert_eq!(tree(&desk.outside), before);
    #[cfg(unix)]
    {
        std::process::Command::new(desk.outside.join("bin/server")).status().unwrap();
        assert!(desk.outside.join("marker").exists(), "a stand-in must leave its marker");
    }
}

#[test]
fn no_secret_appears_in_any_format() {
    let mut desk = Desk::new();
    desk.set("DEPLOY_TOKEN", "hush0").servers(json!({
        "env": with(stdio("npx a hush1-used-twice"), "env", json!({"TOKEN": "hush1-used-twice", "X": "hush2"})),
        "args": stdio("npx --token hush3 a --api-key=hush4hush4 -p hush5 postgres://u:hush6@db/x"),
        "docker": stdio("docker run -e DB_PASSWORD=hush7 image"),
        "shell": stdio("sh -c 'npx a --secret hush8'"),
        "url": {"url": "http://u:hush9@a.test/?apiKey=hushAhushA", "headers": {"X-Odd": "hushB"}},
        "default": stdio("server --token ${UNSET:-hushC}"),
        "expanded": stdio("${DEPLOY_TOKEN} npx ${DEPLOY_TOKEN}"),
        "files": stdio("npx @modelcontextprotocol/server-filesystem /a --token hushD"),
        "one word": {"command": "npx a --password hushE"},
        "maybe": stdio("server -p hushF"),
        "misshapen": {"command": "server", "args": "--token hushG"},
    }));
    desk.write(".cursor/mcp.json", r#"{"mcpServers": {"a": {"env": {"TOKEN": hushH}}}}"#);
    desk.write(".codex/config.toml", "token = \"hushI");
    let allowed = json!([{"serverCommand": ["npx", "b", "--token", "hushJ"]}, {"serverCommand": ["server", "-p", "hushF"]}]);
    desk.write(desk.managed(), json!({"allowedMcpServers": allowed}).to_string());
    for format in FORMATS {
        for flags in [&["--offline", format][..], &["--offline", format, "--show-arguments"]] {
            let ran = desk.audit(flags);
            let all = ran.out + &ran.err;
            assert_has(&all, "SECRET");
            assert!(!all.contains("hush"), "{all}");
        }
    }
}

#[test]
fn a_password_that_looks_like_any_word_is_printed_only_on_request() {
    let desk = Desk::new();
    desk.servers(json!({
        "clean": stdio("server admin hush"),
        "pinned": stdio("npx a@1.0.0 --db=hush"),
        "floating": stdio("npx a hush"),
        "shell": stdio("sh -c 'server hush'"),
        "one word": {"command": "npx a hush"},
        "absent": {"command": "/no/such hush"},
        "url": {"url": "https://a.test/hush/mcp?k=hush"},
    }));
    let allowed = json!([{"serverCommand": ["server", "admin", "hush"]}, {"serverUrl": "https://a.test/hush/*"}]);
    desk.write(desk.managed(), json!({"allowedMcpServers": allowed}).to_string());
    // An allowlist holds whole commands.
    for format in FORMATS.into_iter().filter(|format| *format != "--emit-policy") {
        let ran = desk.audit(&["--offline", format]);
        let all = ran.out + &ran.err;
        assert!(all.contains("floating") && !all.contains("hush"), "{all}");
        assert_has(&desk.audit(&["--offline", format, "--show-arguments"]).out, "hush");
    }
    assert_has(&desk.audit(&["--offline"]).out, "fix: write a@VERSION in place of a (");
}

#[test]
fn a_name_cannot_act_on_the_terminal() {
    let desk = Desk::new();
    desk.servers(json!({"a\u{1b}[2J\n\u{202e}": {"command": "b\u{1b}]0;\r"}}));
    let table = desk.audit(&["--offline"]).out;
    assert_has(&table, r"a\u{1b}[2J\n\u{202e}");
    assert!(!table.contains(['\u{1b}', '\r', '\u{202e}']));
}

#[test]
fn sarif_places_each_finding_and_each_unread_file() {
    let desk = Desk::new();
    desk.write(".mcp.json", format!("{{\"mcpServers\": {{\n\n\"p\": {}}}}}", stdio(MISSPELT)));
    desk.write(".cursor/mcp.json", "{\n  oops");
    let sarif: serde_json::Value =
        serde_json::from_str(&desk.audit(&["--offline", "--format", "sarif"]).out).unwrap();
    let run = &sarif["runs"][0];
    let results = run["results"].as_array().unwrap();
    let found: Vec<_> = results.iter().map(|it| json!([it["ruleId"], it["level"]])).collect();
    assert_eq!(
        json!(found),
        json!([["STDIO", "note"], ["UNPINNED", "warning"], ["LOOKALIKE", "error"]])
    );
    for result in results {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        let place = json!({"artifactLocation": {"uri": ".mcp.json", "uriBaseId": "SRCROOT"}, "region": {"startLine": 3}});
        assert_eq!(result["locations"][0]["physicalLocation"], place);
    }
    let invocation = &run["invocations"][0];
    let unread = &invocation["toolExecutionNotifications"][0]["locations"][0]["physicalLocation"];
    assert_eq!(invocation["executionSuccessful"], false);
    assert_eq!(unread["region"], json!({"startLine": 2, "startColumn": 3}));
}
