//! An edit leaves every byte outside its matches alone, in any encoding and with any line ends.
//!
//! A file is built from filler and matches, so the right result is known without searching it.

use bstr::ByteSlice;
use fastrand::Rng;
use serde_json::json;

use super::{start, wide};

const CASES: u64 = 400;

#[derive(Debug, Clone, Copy)]
enum Encoding {
    Utf8,
    /// Any bytes at all around the matches: Latin-1, Shift JIS, broken UTF-8, binary.
    Bytes,
    Wide(usize, bool),
}

impl Encoding {
    fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Wide(unit, big_endian) => wide(text, unit, big_endian),
            Self::Utf8 | Self::Bytes => text.into(),
        }
    }

    /// Bytes that hold no `<`, so no match, and no line end but `ends`.
    fn filler(self, random: &mut Rng, ends: &[&str]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for _ in 0..random.usize(..40) {
            let text = ["a", " ", "\t", "é", "Ċ", "語", "😀", "\u{feff}", "old", ">", "\\", "$1"];
            bytes.extend(match (self, random.u8(..8)) {
                (_, 0) => self.encode(random.choice(ends).unwrap()),
                (Self::Bytes, 1..5) => vec![random.u8(0x80..)],
                (Self::Bytes, 5) if random.u8(..20) == 0 => vec![0],
                // Half of a surrogate pair, the same in both byte orders.
                (Self::Wide(2, _), 1) => vec![0xD8, 0xD8],
                _ => self.encode(random.choice(text).unwrap()),
            });
        }
        bytes
    }
}

/// One to three lines in angle brackets.
fn phrase(random: &mut Rng, words: &[&str]) -> String {
    let lines: Vec<_> = (0..random.usize(1..4)).map(|_| *random.choice(words).unwrap()).collect();
    format!("<{}>", lines.join("\n"))
}

#[test]
fn an_edit_changes_only_the_bytes_that_it_matched() {
    let (scratch, mut client) = start();
    for seed in 0..CASES {
        let random = &mut Rng::with_seed(seed);
        let wide = Encoding::Wide(random.choice([2, 2, 4]).unwrap(), random.bool());
        let encoding = random.choice([Encoding::Utf8, Encoding::Bytes, wide]).unwrap();
        let styles: [&[&str]; 4] = [&["\n"], &["\r\n"], &["\r"], &["\n", "\r\n"]];
        let ends = random.choice(styles).unwrap();
        let words = ["old", "new", "", "  x", "$&", "é😀"];
        // What a file of unknown bytes should get for new text outside ASCII is not known.
        let words = &words[..if matches!(encoding, Encoding::Bytes) { 5 } else { 6 }];
        let (old, new) = (phrase(random, words), phrase(random, words));

        let marked = matches!(encoding, Encoding::Wide(..)) || random.bool();
        let mut before = encoding.encode(if marked { "\u{feff}#" } else { "#" });
        let mut after = before.clone();
        let matches = random.usize(1..4);
        for _ in 0..matches {
            let (filler, end) = (encoding.filler(random, ends), random.choice(ends).unwrap());
            for (file, text) in [(&mut before, &old), (&mut after, &new)] {
                file.extend(&filler);
                file.extend(encoding.encode(&format!("{text} \n").replace('\n', end)));
            }
        }
        let last = encoding.filler(random, ends);
        before.extend(&last);
        after.extend(&last);

        scratch.write("f", &before);
        let edits = json!([{"oldText": old, "newText": new, "replaceAll": matches > 1}]);
        let answer = client.call("edit_file", json!({"path": "f", "edits": edits}));
        let case = format!("seed {seed}, {encoding:?}, {edits}: {}", answer.text);
        assert_eq!(answer.refusal, None, "{case}");
        assert_eq!(scratch.read("f").as_bstr(), after.as_bstr(), "{case}");
    }
}
