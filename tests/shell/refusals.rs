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
        ("shopt -s extdebug", "shopt: extdebug is not supported"),
        ("read -Z x", "read: -Z is not supported"),
        ("[ -n \"$OSTYPE\" ]", "$OSTYPE is not set"),
        (r"printf 'cd src\r\n' > /tmp/s.sh; bash /tmp/s.sh", "s.sh has CRLF line ends"),
        (r"printf '\xef\xbb\xbftrue' > /tmp/s.sh; . /tmp/s.sh", "byte order mark"),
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
fn what_the_language_lacks_ends_the_call_even_in_a_subshell() {
    let (scratch, mut client) = shell();
    for (refused, said, twin, answer) in [
        ("select x in a; do break; done", "`select`", "for x in a; do echo $x; done", "a\n"),
        ("x=$(eval coproc cat)", "`coproc`", "x=$(eval cat a.txt); echo $x", "one two\n"),
        ("trap : DEBUG & wait", "trap: DEBUG", "trap 'echo a' EXIT", "a\n"),
        (
            "f=a.txt; cat $f | sort > \"$f\"",
            "would empty a.txt",
            "cat a.txt | sort > b; cat b",
            "one\ntwo\n",
        ),
        ("sort < b | uniq > b", "would empty b", "echo b | cat > b; cat b", "b\n"),
        ("GLOBIGNORE=a.txt", "GLOBIGNORE", "GLOBIGNORE=; echo a*", "a.txt\n"),
        ("x=a; (echo ${x@P}) 2>/dev/null", "${…@P}", "x=a; echo ${x@U}", "A\n"),
        ("declare -n a=b b=a; echo $a", "circle", "declare -n a=b; b=c; echo $a", "c\n"),
    ] {
        let before = scratch.tree();
        let reason = client.shell(&format!("echo x >> log; {refused}")).refused("failed");
        assert!(reason.contains(said), "{refused}: {reason}");
        assert_eq!(scratch.tree(), before, "{refused}");
        assert_eq!(client.shell(twin).ok(), answer, "{twin}");
    }
}
