//! Only the call's own limits stop a command line, and they say so.

use super::shell;

#[test]
fn real_work_is_not_stopped() {
    let (scratch, _) = shell();
    // The tests' host is not optimised, and shares its machine.
    let mut client = scratch.policy("[limits]\nseconds = 300\n").serve_allowing();
    for (cmd, text) in [
        ("i=0; while ((i < 100000)); do i=$((i + 1)); done; echo $i", "100000\n"),
        ("for i in {1..100000}; do :; done; echo $i", "100000\n"),
        ("seq 100000 | while read n; do m=$n; done; echo done", "done\n"),
        ("seq 1000000 | sort -r | head -1", "999999\n"),
        ("seq 1000000000 | head -1", "1\n"),
        ("yes | head -1", "y\n"),
        ("while :; do echo x; done | head -1", "x\n"),
        ("x=$(seq 300000); echo ${#x}", "1988894\n"),
    ] {
        assert_eq!(client.shell(cmd).ok(), text, "{cmd}");
    }
}

#[test]
fn fifty_megabytes_can_be_sorted() {
    let (scratch, _) = shell();
    let line = |n: u32| format!("{:099}\n", n * 7 % 500_000);
    scratch.write("big", (0..500_000).map(line).collect::<String>());
    let mut client = scratch.policy("[limits]\nseconds = 300\n").serve_allowing();
    let text =
        client.shell("sort big > /tmp/sorted; wc -c < /tmp/sorted; tail -c 7 /tmp/sorted").ok();
    assert_eq!(text, "50000000\n499999\n");
}

#[test]
fn a_flood_is_cut_at_a_line_and_leaves_room_for_stderr_and_the_status() {
    let (_scratch, mut client) = shell();
    let text = client.shell("seq 100000; echo oops >&2; exit 3").ok();
    let (shown, labels) = text.split_once("[stdout cut after line ").unwrap();
    let last = shown.lines().count();
    assert_eq!(shown, (1..=last).map(|n| format!("{n}\n")).collect::<String>());
    let advice = format!("narrow the command, or pipe it to `tail -n +{}`", last + 1);
    assert_eq!(labels, format!("{last} of 100000; {advice}]\n[stderr]\noops\n[exit status 3]\n"));
    assert!((39_000..=40_000).contains(&text.len()), "{}", text.len());
    assert_eq!(client.shell(&format!("seq {last}")).ok(), shown);
}

#[test]
fn a_syntax_error_comes_after_the_output_of_the_lines_before_it() {
    let text = shell().1.shell("echo first\nif true; then").ok();
    assert!(text.starts_with("first\n[stderr]\n") && text.contains("syntax error"), "{text}");
    assert!(text.ends_with("[exit status 2]\n"), "{text}");
}

#[test]
fn a_line_that_never_ends_is_refused_with_its_output_so_far_and_commits_nothing() {
    let (scratch, _) = shell();
    let mut client = scratch.policy("[limits]\nseconds = 2\nmemory_mib = 64\n").serve_allowing();
    let before = scratch.tree();
    for (cmd, word, said) in [
        ("while :; do :; done", "limit", "2 s"),
        ("sleep 100", "limit", "2 s"),
        ("x=x; while :; do x=$x$x; done", "limit", "64 MiB"),
        ("f() { f; }; f", "failed", "depth"),
        ("echo 'env sh /tmp/s' > /tmp/s; sh /tmp/s", "limit", ""),
    ] {
        let reason = client.shell(&format!("echo x > new; echo started; {cmd}")).refused(word);
        assert!(reason.contains(said) && reason.contains("so far]\nstarted"), "{cmd}: {reason}");
        assert_eq!(scratch.tree(), before, "{cmd}");
    }
}

#[test]
fn fifteen_commands_may_run_inside_one_another() {
    let (_scratch, mut client) = shell();
    let nested = |depth: usize| format!("{}cat a.txt", "env ".repeat(depth - 1));
    assert_eq!(client.shell(&nested(15)).ok(), "one\ntwo\n");
    assert!(client.shell(&nested(16)).refused("limit").contains("more than 15 commands"));
}

#[test]
fn timeout_ends_one_command_and_the_line_goes_on() {
    let (_scratch, mut client) = shell();
    let cmd = "timeout 0.1 sleep 20; echo $?; timeout 20 cat a.txt; echo $?";
    assert_eq!(client.shell(cmd).ok(), "124\none\ntwo\n0\n");
}
