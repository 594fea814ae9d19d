//! Where we answer otherwise than the real commands, on purpose.

use crate::support::Scratch;

#[test]
fn jq_keeps_the_digits_that_a_float_would_lose() {
    let scratch = Scratch::new();
    let mut client = scratch.serve_allowing();
    let line = r#"echo '{"id":12345678901234567891,"n":1.50}' | jq -c '.n += 1'"#;
    assert_eq!(client.shell(line).ok(), "{\"id\":12345678901234567891,\"n\":2.5}\n");
}

#[test]
fn jq_has_what_later_versions_added_and_mended() {
    let scratch = Scratch::new();
    let mut client = scratch.serve_allowing();
    for (filter, expected) in [
        ("[limit(0; 1, 2)]", "[]"),
        ("[1, 2, 3] | .[] |= empty", "[]"),
        (r#""é," | index(",")"#, "1"),
        (r#""ab" | gsub(""; "-")"#, r#""-a-b-""#),
        ("{a: {b: 1, c: 2}} | pick(.a.c)", r#"{"a":{"c":2}}"#),
        (r#"[(-1 | abs), (" a " | trim), add(1, 2), skip(1; 4, 5)]"#, r#"[1,"a",3,5]"#),
        ("1 | if . > 1 then 0 end", "1"),
        ("[1, 2, 3] | [.[1.7, -1.2, -0.5]]", "[2,3,1]"),
    ] {
        assert_eq!(client.shell(&format!("jq -nc '{filter}'")).ok(), format!("{expected}\n"));
    }
    assert_eq!(client.shell("jq -e . < /dev/null; echo $?").ok(), "4\n");
}

#[test]
fn awk_keeps_a_latin_1_byte_that_gawk_would_replace_or_drop() {
    let scratch = Scratch::new();
    scratch.write("f", b"caf\xe9\n");
    scratch.serve_allowing().shell(r#"awk -i inplace '{printf "%-5s|\n", toupper($0)}' f"#).ok();
    assert_eq!(scratch.read("f"), b"CAF\xe9 |\n");
}
