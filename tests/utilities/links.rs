//! Edits of a symbolic link and sums over hard links, which end as GNU's do.

#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use crate::support::Scratch;

fn linked() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("f", "a\n").link("link", "f");
    std::fs::set_permissions(scratch.ws.join("f"), PermissionsExt::from_mode(0o750)).unwrap();
    scratch
}

#[test]
fn an_edit_in_place_puts_a_file_where_the_link_was() {
    for edit in ["sed -i s/a/b/", "sed -i.bak s/a/b/", r#"awk -i inplace '{print "b"}'"#] {
        let scratch = linked();
        assert_eq!(scratch.serve_allowing().shell(&format!("{edit} link")).ok(), "");
        assert_eq!([scratch.text("link"), scratch.text("f")], ["b\n", "a\n"], "{edit}");
        let status = scratch.ws.join("link").symlink_metadata().unwrap();
        assert_eq!(status.permissions().mode(), 0o100750, "{edit}");
        assert_eq!(scratch.ws.join("link.bak").is_symlink(), edit.contains(".bak"));
    }
}

#[test]
fn sed_edits_the_target_when_told_to_follow_links() {
    let scratch = linked();
    scratch.serve_allowing().shell("sed -i.bak --follow-symlinks s/a/b/ link").ok();
    assert_eq!([scratch.text("f"), scratch.text("f.bak")], ["b\n", "a\n"]);
    assert!(scratch.ws.join("link").is_symlink());
}

#[test]
fn patch_leaves_a_link_alone() {
    let scratch = linked();
    scratch.write("p", "--- link\n+++ link\n@@ -1 +1 @@\n-a\n+b\n");
    assert_eq!(
        scratch.serve_allowing().shell("patch < p; echo $?").ok(),
        "File link is not a regular file -- refusing to patch\n\
         1 out of 1 hunk ignored -- saving rejects to file link.rej\n1\n"
    );
    assert_eq!([scratch.text("f"), scratch.text("link.rej")], ["a\n".into(), scratch.text("p")]);
}

#[test]
fn du_counts_nothing_twice() {
    let scratch = Scratch::new();
    scratch.write("a/b/f", vec![1; 40 << 10]).write("a/one", "1").write("c/two", "2");
    std::fs::hard_link(scratch.ws.join("a/b/f"), scratch.ws.join("c/g")).unwrap();
    let mut client = scratch.serve_allowing();
    for (operands, sizes) in [
        ("-s c", "48 c"),
        ("-s a c", "52 a,8 c"),
        ("-a", "40 ./a/b/f,44 ./a/b,4 ./a/one,52 ./a,4 ./c/two,8 ./c,64 ."),
        ("-c a/b a a", "44 a/b,8 a,52 total"),
        ("a/one a/one a --exclude=b", "4 a/one,4 a"),
    ] {
        let expected = sizes.replace(' ', "\t").replace(',', "\n") + "\n";
        assert_eq!(client.shell(&format!("du {operands}")).ok(), expected, "{operands}");
    }
}
