//! What the shell's search commands do that the real ones cannot show.

use crate::support::Scratch;

#[test]
fn an_unsupported_flag_is_reported_even_when_errors_are_discarded() {
    let scratch = Scratch::new();
    scratch.write("a", "x\n");
    let mut client = scratch.serve_allowing();
    for (line, message) in [
        ("grep --no-such-flag x .", "grep: --no-such-flag is not supported"),
        ("grep --color=always x a", "grep: --color=always is not supported"),
        ("grep -E '(' a", r"grep: Unmatched ( or \("),
        ("rg --sort modified x", "rg: --sort=modified is not supported"),
        ("rg -z x", "rg: -z is not supported"),
        ("rg -g '[' x", "unclosed character class"),
        ("find . -user root", "find: -user is not supported"),
        ("find . -printf %i", "find: %i in -printf is not supported"),
        ("find . -newermt 'last spring'", "find: the date 'last spring' is not supported"),
        ("find . -exec cargo {} +", "cargo"),
        ("tree --du", "tree: --du is not supported"),
    ] {
        let text = client.shell(&format!("{line} 2>/dev/null && echo passed")).ok();
        assert!(text.contains(message) && !text.contains("passed"), "{line}: {text}");
    }
}

#[test]
fn grep_refuses_context_around_a_line_that_it_withholds() {
    let scratch = Scratch::new();
    scratch.write("f", b"one\ncaf\xe9\ntwo\n");
    let mut client = scratch.serve_allowing();
    assert_eq!(client.shell("grep -a -A1 caf f | tail -n 1").ok(), "two\n");
    let text = client.shell("grep -A1 caf f > /dev/null 2>&1; echo $?").ok();
    assert!(text.starts_with("2\n") && text.contains("not supported (add -a)"), "{text}");
}

#[test]
fn grep_refuses_a_word_edge_beside_a_latin_1_letter() {
    let scratch = Scratch::new();
    scratch.write("f", b"caf\xe9 noir\n");
    let mut client = scratch.serve_allowing();
    assert_eq!(client.shell(r"grep -c '\bnoir' f; LC_ALL=C grep -c 'caf\b' f").ok(), "1\n1\n");
    let text = client.shell(r"grep -c 'caf\b' f 2> /dev/null; echo $?").ok();
    assert!(text.starts_with("2\n") && text.contains("(set LC_ALL=C) is not supported"), "{text}");
}

/// ripgrep itself anchors these at the ends of whatever it has read.
#[test]
fn rg_anchors_at_the_ends_of_each_record() {
    let scratch = Scratch::new();
    scratch.write("f", "ab\0b1\0cb\0b2\0");
    let line = r"rg --null-data -c '\Ab' f; rg --null-data -c 'b\z' f";
    assert_eq!(scratch.serve_allowing().shell(line).ok(), "2\x002\x00");
}

/// The recordings are of grep 3.8, whose `\w` knew only ASCII.
#[test]
fn a_perl_word_is_of_any_script_as_in_later_greps() {
    let scratch = Scratch::new();
    scratch.write("f", "naïve ٣\n");
    let line = r"grep -oP '\w+' f; grep -cP '\bve|\d' f; rg -oP '\d' f";
    assert_eq!(scratch.serve_allowing().shell(line).ok(), "naïve\n٣\n0\n٣\n");
}

#[test]
fn a_file_that_is_one_line_is_searched_in_little_more_memory_than_its_size() {
    let scratch = Scratch::new();
    let text = format!("first\n{}hit\nlast hit\n", "x".repeat(40 << 20));
    scratch.policy("[limits]\nmemory_mib = 64\n").write("f", text);
    let line = "grep -no hit f; grep -rc hit .; rg -c hit";
    assert_eq!(scratch.serve_allowing().shell(line).ok(), "2:hit\n3:hit\n./f:2\nf:2\n");
}

#[test]
fn a_search_sees_what_the_same_call_has_staged() {
    let scratch = Scratch::new();
    scratch.write(".git/HEAD", "").write("old/deep/a", "hit\n").write("gone", "hit\n");
    scratch.write("changed", "hit\n").write("ignored", "hit\n");
    let line = "mv old new; find gone -delete; echo miss > changed; echo hit > new/deep/b
        echo ignored > .gitignore; mkdir /tmp/t; echo hit > /tmp/t/c
        rg -l hit; grep -rl hit . /tmp/t; find . -type f -size -5c ! -empty";
    assert_eq!(
        scratch.serve_allowing().shell(line).ok(),
        "new/deep/a\nnew/deep/b\n./ignored\n./new/deep/a\n./new/deep/b\n/tmp/t/c\n\
         ./ignored\n./new/deep/a\n./new/deep/b\n"
    );
}

#[test]
fn find_cannot_run_a_denied_command() {
    let scratch = Scratch::new();
    scratch.write("a", "x");
    let (mut client, before) = (scratch.serve_allowing(), scratch.tree());
    assert_eq!(client.shell("c=cat; find a -exec $c {} +").ok(), "x");
    assert!(client.shell("c=rm; find a -exec $c {} +").refused("denied").contains("rm"));
    assert_eq!(scratch.tree(), before);
}

#[test]
fn pruning_and_depth_hold_across_the_hosts_batches() {
    let scratch = Scratch::new();
    for index in 0..2_500 {
        scratch.write(format!("big/{}/{index}", index % 3), "x\n");
    }
    scratch.write("last/file", "x\n");
    let line = "find . -name big -prune -o -print; find big -depth | tail -n 2; grep -r x | wc -l";
    assert_eq!(
        scratch.serve_allowing().shell(line).ok(),
        ".\n./last\n./last/file\nbig/2\nbig\n2501\n"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_reported_and_never_altered() {
    use std::os::unix::ffi::OsStrExt;
    let scratch = Scratch::new();
    scratch.write(std::ffi::OsStr::from_bytes(b"caf\xe9"), "x\n").write("real\u{fffd}", "x\n");
    let mut client = scratch.serve_allowing();
    for line in ["find . -type f", "grep -rl x ."] {
        let text = client.shell(&format!("{line} 2>/dev/null")).ok();
        assert!(text.starts_with("./real\u{fffd}\n") && text.contains("not UTF-8"), "{text}");
    }
}
