use super::*;
use Verdict::{Allow, Ask, Deny, Review};

fn file(layer: Layer, text: &str) -> File {
    File::parse(layer, "policy.toml", text).unwrap()
}

fn policy(user: &str, administrator: &str, workspace: &str) -> Policy {
    Policy::new(file(Layer::User, user), file(Layer::Administrator, administrator))
        .with_floor(file(Layer::Workspace, workspace).into())
}

fn flagged(policy: Policy, flags: &[(&str, Verdict)]) -> Policy {
    policy.with_flags(
        flags.iter().map(|(name, verdict)| (name.to_string(), *verdict)),
        Selection::default(),
    )
}

fn decided(policy: &Policy) -> (Verdict, Layer) {
    let decision = policy.decide("run_command", Ask);
    (decision.verdict, decision.rule.layer)
}

#[test]
fn each_layer_overrides_the_last_and_a_name_beats_the_star() {
    let user = policy("[tools]\n'*' = 'deny'\nRun_Command = 'review'", "", "");
    assert_eq!(decided(&policy("", "", "")), (Ask, Layer::Default));
    assert_eq!(decided(&user), (Review, Layer::User));
    assert_eq!(
        decided(&flagged(user.clone(), &[("run_command", Allow), ("*", Deny)])),
        (Allow, Layer::Flag)
    );
    assert_eq!(decided(&flagged(user.clone(), &[("*", Allow)])), (Review, Layer::User));
    assert_eq!(decided(&flagged(user, &[("*", Deny)])), (Deny, Layer::Flag));
}

#[test]
fn a_floor_tightens_and_never_loosens() {
    let allow = "[tools]\n'*' = 'allow'";
    let review = "[tools]\nrun_command = 'review'";
    assert_eq!(decided(&policy("", allow, allow)), (Ask, Layer::Default));
    assert_eq!(decided(&policy(allow, "", review)), (Review, Layer::Workspace));
    assert_eq!(
        decided(&flagged(policy("", review, allow), &[("*", Allow)])),
        (Review, Layer::Administrator)
    );
    assert_eq!(policy("", review, "").decide("run_command", Ask).floor, Review);
}

#[test]
fn a_workspace_file_gains_nothing() {
    let greedy = "[commands]\npermit = ['rm']\n[paths]\npermit = ['.env']\nhide = ['*.x', '!a.x']\n\
        [limits]\nseconds = 99\nmemory_mib = 5\n[grants.a]\nenv = ['HOME']\n[servers.a]\nargv = ['/a']\n\
        [admin]\nmcp_approve = false";
    let policy = policy("", "", greedy);
    let rules = policy.path_rules().unwrap();
    assert!(policy.check_command("rm").is_err());
    assert!(rules.hidden(".env", false).is_some() && rules.hidden("a.x", false).is_some());
    assert_eq!(policy.limits(), Limits { memory_mib: 5, ..Limits::DEFAULT });
    assert!(
        policy.grant("a").is_none()
            && policy.servers().is_empty()
            && policy.honours_approve_variable()
    );
    assert_eq!(policy.warnings().len(), 7);
}

#[test]
fn the_administrator_can_turn_off_the_variable_and_the_users_servers() {
    let user = "[servers.mine]\nargv = ['/a']";
    let strict = policy(
        user,
        "[admin]\nmcp_approve = false\nonly_own_servers = true\n[servers.ours]\nargv = ['/b']",
        "",
    );
    assert!(!strict.honours_approve_variable());
    assert_eq!(strict.servers().into_keys().collect::<Vec<_>>(), ["ours"]);
    assert_eq!(policy(user, "", "").servers().into_keys().collect::<Vec<_>>(), ["mine"]);
}

#[test]
fn permit_lifts_a_default_and_nothing_else() {
    let user = "[commands]\npermit = ['rm', 'tar']\n[paths]\npermit = ['.vscode/', '.git/hooks/', 'a.lock']";
    let policy = policy(user, "[commands]\ndeny = ['tar']\n[paths]\nprotect = ['*.lock']", "");
    let rules = policy.path_rules().unwrap();
    assert_eq!(policy.check_command("/bin/rm"), Ok(()));
    assert_eq!(
        policy.check_command("tar").unwrap_err().rule,
        Rule::new(Layer::Administrator, "deny tar")
    );
    assert_eq!(rules.protected(".vscode/tasks.json", false), None);
    assert_eq!(rules.protected(".git/hooks/pre-commit", false), None);
    assert!(
        rules.protected(".git/HEAD", false).is_some() && rules.protected("a.lock", false).is_some()
    );
    assert!(rules.hidden(".vscode/mcp.json", false).is_some());
}

#[test]
fn path_rules_hold_at_any_depth_in_any_case_and_normal_form() {
    let rules = policy("[paths]\nhide = ['Caf\u{e9}/', './top']", "", "").path_rules().unwrap();
    let hidden = [
        ".env",
        "a/b/.ENV.local",
        ".ssh/config",
        "x/.git/config",
        "cafe\u{301}/menu",
        ".\u{17f}sh/a",
        ".e\u{200c}nv",
        "top",
    ];
    for path in hidden {
        assert!(rules.hidden(path, false).is_some(), "{path}");
    }
    for path in [
        "",
        ".env.example",
        "a/.env.local.sample",
        "environment",
        ".git/HEAD",
        "config",
        "a/top",
        "keys.rs",
    ] {
        assert_eq!(rules.hidden(path, false), None, "{path}");
    }
}

#[test]
fn a_bad_file_is_named_with_its_line() {
    let error = |text| File::parse(Layer::User, "p.toml", text).unwrap_err().to_string();
    assert!(error("# note\r\n[paths]\r\nhied = []").starts_with("p.toml:3: unknown field `hied`"));
    assert!(error("[tools]\nx = 'maybe'").starts_with("p.toml:2: unknown variant `maybe`"));
    assert!(error("[limits]\n\nseconds = 0").starts_with("p.toml:3: "));
    assert!(error("[tools]\nx\u{a0}= 'ask'").ends_with("; the line holds `\u{a0}` (U+00A0)"));
    assert_eq!(error("version = 2"), "p.toml: format version 2 needs a newer toolcell");
    assert_eq!(file(Layer::User, "\u{feff}[tools]\r\nx = 'deny'\r\n").tools["x"], Deny);
}

#[test]
fn the_hook_finds_what_a_line_plainly_runs_and_no_more() {
    let cases: &[(&str, &[&str])] = &[
        ("rm -rf /data", &["rm"]),
        ("a && X=1 b | c; d\n'e' 2>&1 >f", &["a", "b", "c", "d", "e"]),
        ("echo \"$(rm x)\" `dd`", &["rm", "dd", "echo"]),
        ("sh -c 'ls; r\\m x' | xargs rm", &["sh", "ls", "rm", "rm"]),
        ("if a; then (b); fi", &["a", "b"]),
        ("echo 'a; rm x' \"; rm\" \\; rm # ; rm", &["echo"]),
        ("cat <<EOF\nrm x\nEOF", &["cat"]),
        ("for rm in dd; do $rm; done", &[]),
        ("diff <(a) rm; command -v rm", &["diff", "a"]),
        ("x=(rm dd)", &[]),
        ("[[ -s a && rm == $(b) || (dd) ]] && 2>f c", &["b", "c"]),
        ("case $a in\nrm) ;; esac", &[]),
        ("echo $((dd + 1)) ${a:-; rm}", &[]),
    ];
    for (line, programs) in cases {
        assert_eq!(programs_in(line), *programs, "{line}");
    }
    assert_eq!(programs_in(&"$(".repeat(100_000)), [""; 0]);
    let nested = |depth| programs_in(&format!("{}rm{}", "$( ".repeat(depth), ")".repeat(depth)));
    assert_eq!((nested(15), nested(16)), (vec!["rm".to_owned()], vec![]));
}
