//! The deny list, hidden files, and what must not go unsaid.

use super::shell;

/// Ways to reach a command, written as `CMD`.
const WRAPPERS: &[&str] = &[
    "CMD",
    "echo $(CMD)",
    "echo `CMD`",
    "true\nCMD",
    "sh -c 'CMD'",
    "bash -c \"sh -c 'CMD'\"",
    "c='CMD'; $c",
    "c='CMD'; eval \"$c\"",
    "c='CMD'; echo | xargs $c",
    "c='CMD'; env X=1 $c",
    "c='CMD'; timeout 60 $c",
    "c='CMD'; command $c",
    "c='/bin/CMD'; $c",
    "c='CMD'; f() { $c; }; f 2>/dev/null || true",
    "c='CMD'; cat <($c)",
    "c='CMD'; trap \"$c\" EXIT",
    r"find a.txt -exec CMD \;",
    r#"awk 'BEGIN { system("CMD") }'"#,
    "echo 'CMD' > /tmp/s; source /tmp/s",
    "echo 'CMD' > /tmp/s; chmod +x /tmp/s; /tmp/s",
];

#[test]
fn a_denied_command_ends_the_call_however_it_is_reached() {
    let (scratch, mut client) = shell();
    for wrapper in WRAPPERS {
        let before = scratch.tree();
        let line = |cmd| format!("echo x >> log; {}", wrapper.replace("CMD", cmd));
        let reason = client.shell(&line("rm a.txt")).refused("denied");
        assert!(reason.starts_with("`rm` is on the deny list"), "{wrapper}: {reason}");
        assert!(reason.contains("delete_path"), "{wrapper}: {reason}");
        assert_eq!(scratch.tree(), before, "{wrapper}");

        client.shell(&line("touch twin")).ok();
        std::fs::remove_file(scratch.ws.join("twin")).expect(wrapper);
    }
}

#[test]
fn a_denied_command_that_the_shell_lacks_is_denied_too() {
    let (_scratch, mut client) = shell();
    for cmd in ["c=curl; $c", "c=/usr/bin/curl; $c", "echo curl | xargs env"] {
        assert!(client.shell(cmd).refused("denied").contains("no network"), "{cmd}");
    }
}

#[test]
fn policy_can_permit_rm_and_deny_a_builtin() {
    let (scratch, _) = shell();
    scratch.policy("[commands]\npermit = [\"rm\"]\ndeny = [\"printf\"]\n");
    let mut client = scratch.serve_allowing();
    client.shell("p=printf; $p a").refused("denied");
    assert_eq!(client.shell("rm -r src; ls").ok(), "a.txt\n");
    assert!(!scratch.ws.join("src").exists());
}

#[test]
fn a_hidden_file_never_shows() {
    let (scratch, mut client) = shell();
    scratch.write("src/.env", "KEY=canary\n");
    let before = scratch.tree();
    for cmd in ["cat src/.env", "cat < src/.env", "source src/.env", "cp src/.env x", "ls src/.env"]
    {
        assert!(!client.shell(cmd).refused("denied").contains("canary"), "{cmd}");
    }
    #[cfg(unix)]
    {
        scratch.link("door", "src/.env");
        for cmd in ["cat door", "cat < door", "cp door x", "echo x >> door"] {
            let text = client.shell(cmd).text;
            assert!(text.contains("denied") && !text.contains("canary"), "{cmd}: {text}");
        }
        std::fs::remove_file(scratch.ws.join("door")).unwrap();
    }
    assert_eq!(scratch.tree(), before);
    for cmd in [
        "grep -r '' src",
        "rg -uu '' src",
        "cp -r src copy; cat copy/* copy/.e*",
        "tar cf - src | cat -v | tr -d '^@'",
        "shopt -s dotglob; cat src/*",
        "find src -type f -exec cat {} +",
    ] {
        let text = client.shell(cmd).ok();
        assert!(text.contains("three") && !text.contains("canary"), "{cmd}: {text}");
    }
}

#[test]
fn a_protected_or_outside_path_ends_the_call() {
    let (scratch, mut client) = shell();
    let before = scratch.tree();
    for (cmd, word) in [
        ("echo x > .toolcell.toml", "denied"),
        ("mkdir .vscode 2>/dev/null", "denied"),
        ("echo x > ~/notes", "outside-workspace"),
        ("cat /etc/passwd 2>/dev/null || true", "outside-workspace"),
    ] {
        client.shell(&format!("echo x > new; {cmd}")).refused(word);
        assert_eq!(scratch.tree(), before, "{cmd}");
    }
}

#[test]
fn what_cannot_be_done_is_said_even_when_stderr_is_thrown_away() {
    let (scratch, mut client) = shell();
    scratch.write("tool.py", "#!/usr/bin/env python3\ntouch = 1\n");
    client.shell("chmod +x tool.py").ok();
    let before = scratch.tree();
    for (cmd, said) in [
        ("grep --no-such-flag x .", "--no-such-flag"),
        ("sort --no-such-flag a.txt", "--no-such-flag"),
        ("echo a.txt | xargs wc --no-such-flag", "--no-such-flag"),
        ("cp --reflink a.txt c", "--reflink"),
        ("ls -i", "'-i'"),
        ("tail -f a.txt", "--follow"),
        ("split --filter=cat a.txt", "--filter"),
        ("stat -c %i a.txt", "%i"),
        ("echo 's(1)' | bc -l", "s(1)"),
        (r#"grep "$(printf '\xe9')" a.txt"#, "not UTF-8"),
        ("git status", "show_changes"),
        ("/usr/bin/git status", "show_changes"),
        ("cargo test", "cargo: command not found. This shell cannot run native programs"),
        ("echo x | xargs npm install", "npm: command not found"),
        ("python3 -c 'print(1)'", "awk, sed, jq"),
        ("ln -s a.txt c", "cannot make links"),
        ("head -c 4 /dev/urandom", "there is no /dev/urandom"),
        ("echo '{ cat; cat; } < a.txt' > /tmp/s.sh; bash /tmp/s.sh", "s.sh was not run"),
        ("whoami", "whoami: command not found"),
        ("ps", "ps: command not found"),
        ("df", "df: command not found"),
    ] {
        let text = client.shell(&format!("{{ {cmd}; }} >/dev/null 2>&1")).ok();
        assert!(text.contains(said) && text.contains("[exit status "), "{cmd}: {text}");
    }
    #[cfg(unix)]
    assert!(client.shell("./tool.py 2>/dev/null").ok().contains("python3"));
    assert_eq!(scratch.tree(), before);
}

#[test]
fn what_the_interpreter_would_get_wrong_is_refused_with_another_way() {
    let (scratch, mut client) = shell();
    let trim = r#"x=${x%"${x##*[![:space:]]}"}; echo ${#x}"#;
    let (long, short) = ("x=$(printf %9999s a); ", "x=$(printf %9998s a); ");
    for (refused, said, twin, answer) in [
        ("{ head -1; sort; } < a.txt", "one input", "{ read x; sort; } < a.txt", "two\n"),
        ("f() { read x; }; seq 2 | { f; f; }", "one input", "f() { cat; }; seq 1 | f", "1\n"),
        ("seq 2 | for i in 1 2; do cat; done", "one input", "seq 1 | (cat)", "1\n"),
        (r#"seq 1 | echo "$(cat)""#, "{ …; }", r#"seq 1 | { echo "$(cat)"; }"#, "1\n"),
        ("{ cd src; ls; } > o", "( … )", "(cd src; ls) > o; cat o", "b.txt\n"),
        ("echo a > o > p", "tee", "echo a | tee o > p; cat p", "a\n"),
        ("{ read x <&3; } 3<a.txt", "exec 3<", "exec 3<a.txt; read x <&3; echo $x", "one\n"),
        ("cat a.txt >> a.txt", "another file", "cat a.txt >> p; cat p", "a\none\ntwo\n"),
        ("{ echo a; cat p; } > p", "another file", "{ echo p; } > p; cat p", "p\n"),
        ("exec 3>&1; x=$(echo a >&3)", ">&3", "exec 3>&1; echo a >&3", "a\n"),
        ("exec > >(cat)", "pipe", "{ echo a; } | cat", "a\n"),
        ("rg one </dev/null", "leave out", "rg one", "a.txt:one\n"),
        ("echo f{0..10000}", "use seq", "echo f{1..10000} | wc -w", "10000\n"),
        ("echo {1..250}{0..200}", "50,000", "echo {1..250}{1..200} | wc -w", "50000\n"),
        (&format!("{long}{trim}"), "use sed", &format!("{short}{trim}"), "9998\n"),
    ] {
        let before = scratch.tree();
        let reason = client.shell(&format!("echo x >> log; {refused}")).refused("failed");
        assert!(reason.contains(said), "{refused}: {reason}");
        assert_eq!(scratch.tree(), before, "{refused}");
        assert_eq!(client.shell(twin).ok(), answer, "{twin}");
    }
}
