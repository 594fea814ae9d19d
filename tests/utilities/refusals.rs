//! What a command cannot do, it refuses aloud, and it leaves the files alone.

use crate::support::Scratch;

/// A command line, what it is refused for, and a twin that works.
const REFUSALS: &[(&str, &str, &str)] = &[
    ("sed --posix -i s/a/b/ f", "sed: --posix", "sed -E s/a/b/ f"),
    (
        r"sed -i 's/\bcaf\b/x/' latin1",
        "sed: a word's edge beside a byte that is not UTF-8 (set LC_ALL=C)",
        r"LC_ALL=C sed 's/\bcaf\b/x/' latin1",
    ),
    ("awk -M 1 f", "awk: -M", "awk -F, 1 f"),
    ("awk -i join 1 f", "awk: -i join", "awk -i inplace 1 f"),
    (r#"awk '{print |& "cat"}' f"#, "awk: `|&`", r#"awk '{print | "cat"}' f"#),
    (r#"awk '{printf "%1$s", $0}' f"#, "awk: `$` in a format", r#"awk '{printf "%1s", $0}' f"#),
    (
        r#"TZ=Asia/Tokyo awk 'BEGIN{print strftime("%H", 0)}'"#,
        "awk: a time zone other than UTC",
        r#"TZ=UTC awk 'BEGIN{print strftime("%H", 0)}'"#,
    ),
    ("diff -e f f", "diff: -e", "diff -u f f"),
    ("diff --color=always f f", "diff: --color", "diff --color=never f f"),
    ("cmp -n 1K f f", "cmp: `1K`, which is not a plain decimal count,", "cmp -n 1024 f f"),
    (
        "diff -c f latin1 | patch f",
        "patch: a context diff (use diff -u)",
        "diff -u f latin1 | patch --dry-run f",
    ),
    (
        r"printf 'diff --git a/l b/l\nnew file mode 120000\n' | patch -p1",
        "patch: a patch for a link or a submodule",
        r"printf 'diff --git a/l b/l\nnew file mode 100644\n' | patch -p1 --dry-run",
    ),
    ("jq -n --stream .", "jq: --stream", "jq -n --tab ."),
    ("jq -n '1 | @base32'", "jq: @base32", "jq -n '1 | @base64'"),
    ("tar -cjf o.tbz f", "tar: -j", "tar -czf /tmp/o.tgz f"),
    (
        "tar -cf o.tar . --exclude=f",
        "tar: --exclude after a file's name (put it first)",
        "tar -cf /tmp/o.tar --exclude=f .",
    ),
    ("echo BZh9 | tar -x", "tar: the bzip2 format", "tar -cz f | tar -t"),
    ("gzip -l f", "gzip: -l", "gzip -c f | gzip -t"),
];

#[test]
fn an_unsupported_request_is_named_even_when_errors_are_silenced() {
    let scratch = Scratch::new();
    scratch.write("f", "a\n").write("latin1", b"caf\xe9\n");
    let (mut client, before) = (scratch.serve_allowing(), scratch.tree());
    for (line, what, twin) in REFUSALS {
        let passed = client.shell(&format!("{twin} > /dev/null; echo $?")).ok();
        assert_eq!(passed, "0\n", "{twin}");
        let refused = client.shell(&format!("{line} 2> /dev/null; echo $?")).ok();
        let words: Vec<_> = refused.lines().filter(|line| !line.is_empty()).collect();
        assert_eq!(words, ["2", &format!("{what} is not supported")], "{line}");
        assert_eq!(scratch.tree(), before, "{line}");
    }
}

#[test]
fn an_edit_in_place_that_fails_part_of_the_way_leaves_the_file_whole() {
    let scratch = Scratch::new();
    scratch.write("f", "2\n0\n");
    let mut client = scratch.serve_allowing();
    let failed = client.shell("awk -i inplace '{print 4 / $1}' f").ok();
    assert_eq!(failed, "[stderr]\nawk: division by zero attempted\n[exit status 2]\n");
    assert_eq!(scratch.text("f"), "2\n0\n");
    client.shell("awk -i inplace '{print 4 * $1}' f").ok();
    assert_eq!(scratch.text("f"), "8\n0\n");
}

#[test]
fn tar_extracts_no_name_that_climbs() {
    let scratch = Scratch::new();
    scratch.write("ab/f", "x\n");
    let mut client = scratch.serve_allowing();
    // Both names have the same sum of bytes, so the header's checksum still holds.
    let archive = "mkdir -p /tmp/in/-% && cp ab/f /tmp/in/-%/p && tar -C /tmp/in -c -- -%/p";
    let before = scratch.tree();
    let climbing = client.shell(&format!("{archive} | sed '1s|^-%/p|../f|' | tar -x -C ab")).ok();
    assert_eq!(climbing, "[stderr]\ntar: ../f: Member name contains '..'\n[exit status 2]\n");
    assert_eq!(scratch.tree(), before);
    client.shell(&format!("{archive} | tar -x -C ab")).ok();
    assert_eq!(scratch.text("ab/-%/p"), "x\n");
}

#[cfg(unix)]
#[test]
fn tar_stores_a_link_but_extracts_only_the_files_beside_it() {
    let scratch = Scratch::new();
    scratch.write("in/f", "x\n").link("in/link", "f");
    let mut client = scratch.serve_allowing();
    let listed = client.shell("tar -c in/link | tar -tv | awk '{print $6, $7, $8}'").ok();
    assert_eq!(listed, "in/link -> f\n");
    let text = client.shell("mkdir out; tar -c in | tar -x -C out; echo $?; ls out/in").ok();
    assert!(text.starts_with("2\nf\n"), "{text}");
    assert!(text.contains("tar: extracting the link or special file out/in/link is not"), "{text}");
}
