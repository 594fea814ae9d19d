//! Large inputs, and both sides of each limit.

use crate::support::Scratch;

/// Copying the whole at each step would take these far past a call's time limit.
#[test]
fn a_value_that_grows_in_a_loop_is_not_copied_each_time() {
    let scratch = Scratch::new();
    let mut client = scratch.serve_allowing();
    for line in [
        r#"awk 'BEGIN{for (; i < 200000; i++) s = s sprintf("%50s", ""); print length(s) / 50}'"#,
        "jq -n 'reduce range(200000) as $i ([]; . + [$i]) | length'",
        r#"jq -n 'reduce range(200000) as $i ({}; .["\($i)"] = ([$i] | first)) | length'"#,
    ] {
        assert_eq!(client.shell(line).ok(), "200000\n", "{line}");
    }
}

#[test]
fn a_record_may_be_longer_than_any_buffer() {
    let scratch = Scratch::new();
    let long = "é".repeat(100_000);
    scratch.write("f", format!("{long}\r\n{long}"));
    let mut client = scratch.serve_allowing();
    assert_eq!(client.shell(r"awk -v RS='\r?\n' '{print length}' f").ok(), "100000\n100000\n");
    assert_eq!(client.shell("sed -E 's/.{1,9}é+/x/' f").ok(), "x\r\nx");
    assert_eq!(client.shell(r#"sed 's/é*/"&"/' f | jq length"#).ok(), "100000\n100000\n");
}

#[test]
fn json_may_nest_256_deep() {
    let scratch = Scratch::new();
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    scratch.write("deep", nested(256)).write("deeper", nested(257));
    let mut client = scratch.serve_allowing();
    assert_eq!(client.shell("jq -cj . deep").ok(), nested(256));
    assert!(client.shell("jq . deeper").ok().contains("Exceeds depth limit for parsing"));
}

#[test]
fn diff_calls_a_file_binary_for_a_nul_in_its_first_block() {
    let scratch = Scratch::new();
    let with_nul_at = |at| "a".repeat(at) + "\0";
    scratch.write("early", with_nul_at(4095)).write("late", with_nul_at(4096)).write("empty", "");
    let line = "diff empty early; diff empty late | head -n 1";
    let text = scratch.serve_allowing().shell(line).ok();
    assert_eq!(text, "Binary files empty and early differ\n0a1\n");
}

#[test]
fn a_patch_may_have_lost_three_blank_lines_from_its_end() {
    let scratch = Scratch::new();
    let mut client = scratch.serve_allowing();
    for (lost, expected) in [(3, "0\nb\n"), (4, "2\na\n")] {
        scratch.write("f", format!("a\n{}", "\n".repeat(lost)));
        scratch.write("p", format!("@@ -1,{0} +1,{0} @@\n-a\n+b\n", lost + 1));
        assert_eq!(client.shell("patch -s f p 2> /dev/null; echo $?; head -n 1 f").ok(), expected);
    }
}
