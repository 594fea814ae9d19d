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
        ("while :; do echo x; done | sed s/x/y/ | while read x; do echo $x; break; done", "y\n"),
        ("seq 100000 > /tmp/n; while read n; do m=$n; done < /tmp/n; echo $m", "100000\n"),
        ("for i in $(seq 100); do cat a.txt | sort | wc -l & done | uniq", "2\n"),
        ("x=$(seq 300000); echo ${#x}", "1988894\n"),
    ] {
        assert_eq!(client.shell(cmd).ok(), text, "{cmd}");
    }
}

#[test]
fn a_filter_ends_when_its_reader_does_or_when_it_has_its_answer() {
    let (_scratch, mut client) = shell();
    let filters = [
        "grep 1",
        "rg 1",
        "sed p",
        "awk 1",
        "jq .",
        "gzip | zcat",
        "tr a b",
        "cut -c1",
        "tee",
        "rev",
    ];
    let answers = ["grep -m1 1", "rg -m1 1", "sed q", "awk '{ print; exit }'", "jq -n input"];
    let lines = filters.map(|filter| format!("yes 1 | {filter} | head -1")).into_iter();
    // These do not wait for a buffer to fill.
    let slow = answers.map(|answer| format!("while echo 1; do sleep 0.05; done | {answer}"));
    for line in lines.chain(slow) {
        assert_eq!(client.shell(&line).ok(), "1\n", "{line}");
    }
    let line = r#"awk 'BEGIN { "yes" | getline x; close("yes"); print x }'"#;
    assert_eq!(client.shell(line).ok(), "y\n");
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
    let mut client =
        scratch.policy("[limits]\nseconds = 2\nmemory_mib = 64\n").serve_capped(&["--allow", "*"]);
    let before = scratch.tree();
    for (cmd, word, said) in [
        ("while :; do :; done", "limit", "2 s"),
        ("sleep 100", "limit", "2 s"),
        ("x=x; while :; do x=$x$x; done", "limit", "64 MiB"),
        ("yes", "limit", "printed more than 64 MiB"),
        ("x=$(yes)", "limit", "64 MiB"),
        ("f() { f; }; f", "failed", "depth"),
        ("f() { f | f & wait; }; f", "limit", ""),
        ("echo 'env sh /tmp/s' > /tmp/s; sh /tmp/s", "limit", ""),
    ] {
        let reason = client.shell(&format!("echo x > new; echo started; {cmd}")).refused(word);
        assert!(reason.contains(said) && reason.contains("so far]\nstarted"), "{cmd}: {reason}");
        assert_eq!(scratch.tree(), before, "{cmd}");
    }
}

#[test]
fn sixty_three_commands_may_run_at_once() {
    let (_scratch, mut client) = shell();
    let nested: fn(usize) -> String = |count| format!("{}expr y", "env ".repeat(count - 1));
    for line in [nested, |count| format!("yes{} | head -1", " | cat".repeat(count - 2))] {
        assert_eq!(client.shell(&line(63)).ok(), "y\n");
        assert!(client.shell(&line(64)).refused("limit").contains("more than 63 commands"));
    }
}

#[test]
fn functions_go_a_thousand_deep_and_constructs_two_hundred() {
    let (_scratch, mut client) = shell();
    let calls =
        |depth| format!("f() {{ (($1 > 1)) || return; f $(($1 - 1)); }}; f {depth}; echo end");
    assert_eq!(client.shell(&calls(1000)).ok(), "end\n");
    assert!(client.shell(&calls(1001)).refused("failed").contains("depth of 1000 calls"));
    let groups =
        |depth: usize| format!("{}echo a;{}", "{ ".repeat(depth - 1), " };".repeat(depth - 1));
    assert_eq!(client.shell(&groups(200)).ok(), "a\n");
    assert!(client.shell(&groups(201)).refused("failed").contains("more than 200 deep"));
}

#[test]
fn timeout_ends_one_command_and_the_line_goes_on() {
    let (_scratch, mut client) = shell();
    let cmd = "timeout 0.1 sleep 20; echo $?; timeout 20 cat a.txt; echo $?";
    assert_eq!(client.shell(cmd).ok(), "124\none\ntwo\n0\n");
    // What it has printed stays, and what it has started ends with it.
    let cmd = "timeout 2 sh -c 'echo a; sleep 100; echo b'; echo $?";
    assert_eq!(client.shell(cmd).ok(), "a\n124\n");
}

#[test]
fn a_job_runs_beside_the_line_and_the_call_waits_for_it() {
    let (scratch, mut client) = shell();
    let cmd = "(until [ -e /tmp/go ]; do sleep 0.01; done; echo late | tee new) & echo early; : > /tmp/go";
    assert_eq!(client.shell(cmd).ok(), "early\nlate\n");
    assert_eq!(scratch.text("new"), "late\n");
    let cmd = "while :; do sleep 1; done & kill %1; wait %1; echo $?";
    assert_eq!(client.shell(cmd).ok(), "143\n");
}
