//! Hidden and protected paths, for a guest that knows nothing of them.

use serde_json::json;

use super::{assert_has, with_probe};
use crate::support::Client;

#[test]
fn a_hidden_path_cannot_be_reached_by_any_name() {
    let scratch = with_probe();
    scratch.policy("[paths]\nhide = ['/vault/keys/']");
    for path in [".env", "app/.ssh/config", "app/tls.PEM", "vault/keys/k"] {
        scratch.write(path, "canary");
    }
    scratch
        .write(".env.example", "sample")
        .write("app/main", "main")
        .write("spare/keys/k", "spare");
    #[cfg_attr(not(unix), expect(unused_mut, reason = "only Unix adds links"))]
    let mut scripts = vec![
        "read .env",
        "stat .env",
        "read .ENV",
        "read app/../.env",
        "read app/.ssh/config",
        "list app/.ssh",
        "read app/tls.PEM",
        "read app/.ssh/../main",
        "stat .env.absent",
        "write .env x",
        "write new.key x",
        "remove .env",
        "rename .env open",
        "rename plain .env",
        "rename vault moved",
        "rename app moved",
        "rmtree app",
        "rmtree vault",
    ];
    #[cfg(unix)]
    {
        scratch.link("innocent", ".env").link("door", "app/.ssh").link("alias.key", "plain");
        scripts.extend([
            "read innocent",
            "write innocent x",
            "list door",
            "read door/config",
            "read alias.key",
        ]);
    }
    let (before, mut client) = (scratch.tree(), scratch.serve_allowing());
    for script in scripts {
        let reason = client.script(script).refused("denied");
        assert!(reason.contains("hidden") && !reason.contains("canary"), "{script}: {reason}");
    }
    assert_eq!(scratch.tree(), before);
    assert_eq!(
        client.script("read .env.example\nlist app\nlist vault\nrename spare moved").ok(),
        "sample\nmain\n\nok\n"
    );

    std::fs::remove_dir_all(scratch.ws.join("vault")).unwrap();
    assert_has(&client.script("rename moved vault").refused("denied"), "hidden");
}

#[test]
fn a_protected_path_can_be_read_but_not_changed_by_any_route() {
    let scratch = with_probe();
    scratch.policy("[paths]\nprotect = ['/ci/deploy.sh', 'caf\u{e9}']");
    scratch
        .write(".git/HEAD", "head")
        .write("pkg/.vscode/tasks.json", "{}")
        .write("hooks/pre-commit", "x")
        .write("draft/deploy.sh", "x");
    #[cfg_attr(not(unix), expect(unused_mut, reason = "only Unix adds links"))]
    let mut scripts = vec![
        "write .git/HEAD x",
        "append .git/HEAD x",
        "truncate .git/HEAD 0",
        "remove .git/HEAD",
        "mkdir .git/hooks",
        "write .GIT x",
        "write .toolcell.toml x",
        "write .ToolCell.toml x",
        "write pkg/.bashrc x",
        "write cafe\u{301} x",
        "date .git/HEAD 5",
        "rename .git/HEAD open",
        "rename .git open",
        "rename pkg moved",
        "rmtree pkg",
        "rename hooks .git/hooks",
        "rename hooks .husky",
        "rename draft ci",
        "mkdirs new/inner\nwrite new/inner/deploy.sh x\nrename new/inner ci",
    ];
    #[cfg(unix)]
    {
        scratch
            .link("door", ".git")
            .link(".claude", "hooks")
            .link("ghost", ".zshrc")
            .link("pointer", "hooks");
        scripts.extend([
            "write door/HEAD x",
            "write .claude/new x",
            "write ghost x",
            "rename pointer .cursor",
        ]);
    }
    let (before, mut client) = (scratch.tree(), scratch.serve_allowing());
    for script in scripts {
        assert_has(&client.script(script).refused("denied"), "protected");
    }
    assert_eq!(scratch.tree(), before);
    assert_eq!(
        client
            .script("read .git/HEAD\nmkdirs pkg/.vscode\nrename draft other\nwrite .gitignore x")
            .ok(),
        "head\nok\nok\nok\n"
    );
}

#[test]
fn toolcells_own_files_are_hidden_whatever_policy_says() {
    let scratch = with_probe();
    let policy = "[paths]\npermit = ['**']\n[tools]\n'*' = 'allow'";
    scratch.policy(policy).write("chosen.toml", policy);
    let mut client = Client::start(scratch.command(&[
        "serve",
        scratch.outside.to_str().unwrap(),
        "--policy",
        "chosen.toml",
    ]))
    .initialized();
    for script in [
        "read home/.config/toolcell/policy.toml",
        "list home/.local/state/toolcell",
        "rename home/.config home/c",
        "write ws/chosen.toml x",
        "write ws/.toolcell-slot-1 x",
    ] {
        assert_has(&client.script(script).refused("denied"), "toolcell's own files");
    }
    assert_eq!(scratch.text("chosen.toml"), policy);
    assert_eq!(client.script("list home/.config\nwrite ws/.env x").ok(), "\nok\n");
}

#[test]
fn a_root_inside_another_keeps_both_roots_rules() {
    let scratch = with_probe();
    scratch.write(".git/config", "canary").write(".git/HEAD", "head");
    let mut client = scratch.serve(&[".git", "--allow", "*"]);
    client.read(".git/config").refused("denied");
    client.write(".git/HEAD", "x").refused("denied");
    assert_eq!(client.read(".git/HEAD").ok(), "head");
}

#[test]
fn the_history_and_the_log_show_no_hidden_path() {
    let scratch = with_probe();
    scratch.serve_allowing().script("write notes.txt canary\nwrite open.txt shown").ok();
    scratch.policy("[paths]\nhide = ['notes.*']");
    let mut client = scratch.serve_allowing();
    client.read("notes.canary").refused("denied");
    let diff = super::passed(scratch.run(&["diff"]));
    let shown = client.call("show_changes", json!({"id": diff[..8]})).ok();
    for text in [&diff, &shown] {
        assert!(
            text.contains("+shown") && !text.contains("canary") && !text.contains("notes"),
            "{text}"
        );
    }
    assert!(!super::passed(scratch.run(&["log", "--json"])).contains("canary"));
}

/// The race that a check followed by an open would lose.
#[cfg(target_os = "linux")]
#[test]
fn a_folder_swapped_for_a_link_during_calls_leads_nowhere() {
    use std::sync::atomic::{AtomicBool, Ordering};

    use rustix::fs::{CWD, RenameFlags, renameat_with};
    let scratch = with_probe();
    scratch
        .write("a/file", "open")
        .write("b/file", "open")
        .write("../away/file", "canary")
        .write(".ssh/file", "canary");
    scratch.link("a-link", "../away").link("b-link", ".ssh");
    let (mut client, stop) = (scratch.serve_allowing(), AtomicBool::new(false));
    let answers: Vec<_> = std::thread::scope(|threads| {
        threads.spawn(|| {
            for name in ["a", "b"].into_iter().cycle().take_while(|_| !stop.load(Ordering::Relaxed))
            {
                let (folder, link) =
                    (scratch.ws.join(name), scratch.ws.join(format!("{name}-link")));
                renameat_with(CWD, folder, CWD, link, RenameFlags::EXCHANGE).unwrap();
            }
        });
        let scripts =
            ["read a/file", "read b/file", "write a/file open\nwrite a/new x", "write b/new x"]
                .into_iter()
                .cycle();
        let answers = scripts
            .take(super::rounds(400) as usize)
            .map(|script| client.script(script).text)
            .collect();
        stop.store(true, Ordering::Relaxed);
        answers
    });
    assert!(answers.iter().all(|answer| !answer.contains("canary")));
    for folder in ["../away", ".ssh"] {
        assert_eq!(scratch.text(format!("{folder}/file")), "canary");
        assert_eq!(scratch.ws.join(folder).read_dir().unwrap().count(), 1);
    }
}
