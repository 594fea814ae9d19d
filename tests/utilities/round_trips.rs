//! Whatever the bytes, what one command does its opposite undoes.

use crate::support::Scratch;

const FILES: usize = 60;

/// A few lines that mix line ends, encodings and what looks like a patch's own syntax.
fn awkward_text(random: &mut fastrand::Rng) -> Vec<u8> {
    const PIECES: [&[u8]; 12] = [
        b"a\n",
        b"a\r\n",
        b"b\n",
        b"\n",
        b"\r",
        b"caf\xe9",
        "é".as_bytes(),
        b"\0",
        b"-- x\n",
        b"++ x\n",
        b"@@ -1 +1 @@\n",
        b"\\ No\n",
    ];
    (0..random.usize(1..24)).flat_map(|_| PIECES[random.usize(..PIECES.len())]).copied().collect()
}

fn fill(scratch: &Scratch, folder: &str, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    for number in 0..FILES {
        scratch.write(format!("{folder}/{number}"), awkward_text(&mut random));
    }
}

fn contents(scratch: &Scratch, folder: &str) -> Vec<Vec<u8>> {
    (0..FILES).map(|number| scratch.read(format!("{folder}/{number}"))).collect()
}

#[test]
fn patch_applies_and_reverses_what_diff_writes() {
    let scratch = Scratch::new();
    let mut client = scratch.serve_allowing();
    for context in [0, 1, 3] {
        fill(&scratch, "old", context);
        fill(&scratch, "new", context + 10);
        let old = contents(&scratch, "old");
        let forwards = format!("diff -ar -U{context} old new > p; patch -s -d old -p1 < p");
        assert_eq!(client.shell(&format!("{forwards}; echo $?")).ok(), "0\n");
        assert_eq!(contents(&scratch, "old"), contents(&scratch, "new"));
        assert_eq!(client.shell("patch -Rs -d old -p1 < p; echo $?").ok(), "0\n");
        assert_eq!(contents(&scratch, "old"), old);
    }
}

#[test]
fn editing_and_archiving_change_no_byte_that_they_were_not_asked_to() {
    let scratch = Scratch::new();
    fill(&scratch, "d", 7);
    let (mut client, before) = (scratch.serve_allowing(), contents(&scratch, "d"));
    for there_and_back in [
        "sed -i 's/a/Z/g' d/* && sed -i 'y/Z/a/' d/*",
        r#"awk -i inplace '{gsub(/a/, "Z"); printf "%s%s", $0, RT}' d/* && sed -zi s/Z/a/g d/*"#,
        "gzip -r d && gunzip -r d",
        "tar -czf /tmp/d.tgz d && sed -i d d/* && tar -xf /tmp/d.tgz",
    ] {
        assert_eq!(client.shell(&format!("{there_and_back}; echo $?")).ok(), "0\n");
        assert_eq!(contents(&scratch, "d"), before, "{there_and_back}");
    }
}
