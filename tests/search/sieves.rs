//! The quick ways to the lines that could match lose none of them.

use crate::support::Scratch;

/// A file is looked through in windows that double, starting anew after each line that could match.
#[test]
fn one_of_several_words_is_found_at_any_distance_from_the_last() {
    let gaps = (0..400).chain([896, 8064, 16_256].into_iter().flat_map(|edge| edge - 12..edge));
    let (mut text, mut expected) = (String::new(), Vec::new());
    for (index, gap) in gaps.enumerate() {
        text += &format!("{}\nLongeſt Word\nfoxes\nFOX\n", "-".repeat(gap));
        expected.extend([4 * index + 2, 4 * index + 4].map(|line| line.to_string()));
    }
    let scratch = Scratch::new();
    scratch.write("f", text);
    let mut client = scratch.serve_allowing();
    for command in [
        r"grep -niE 'fox\b|longest word' f",
        r"grep -nE 'FOX|Longeſt Word' f",
        r"rg -ni --crlf 'fox$|longest word' f",
    ] {
        let found = client.shell(&format!("{command} | cut -d: -f1")).ok();
        assert_eq!(found.lines().collect::<Vec<_>>(), expected, "{command}");
    }
}

/// `--passthru` gives every line to the regex engine, and marks those that match.
#[test]
fn a_random_pattern_finds_the_lines_that_match_one_by_one() {
    const PARTS: &[&str] = &[
        r"\d",
        r"\d{3}",
        "[A-Z]+",
        r"\w{6}",
        r"\w{12}",
        ".{80}",
        "[^ ]{12}",
        r"\p{Han}",
        r"[^\x00-\x7F]",
        "-",
        "-?",
        "^",
        "$",
        r"\b",
        "|",
        "kab",
        "(KAB|77-)",
        r"\s",
        "(?-u:[^a-z ])",
    ];
    const PIECES: &[&str] =
        &["7", "77", "-", " ", "KAB", "kab", "\u{212a}aB", "longer_words", "漢", "٣", "\t"];
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(9));
    let mut text = String::new();
    for _ in 0..200 {
        text.extend((0..random.usize(..30)).map(|_| *random.choice(PIECES).unwrap()));
        text += random.choice(["\n", "\n", "\r\n"]).unwrap();
    }
    scratch.write("f", text + "777");
    let (mut client, mut matched) = (scratch.serve_allowing(), 0);
    for _ in 0..200 {
        let pattern: String =
            (0..random.usize(1..4)).map(|_| *random.choice(PARTS).unwrap()).collect();
        let flags = random.choice(["", "-i", "--crlf", "-w", "-S"]).unwrap();
        let [sieved, plain] = ["", "--passthru"].map(|more| {
            client.shell(&format!("rg -n {flags} {more} -e '{pattern}' f | sed -n 's/:.*//p'")).ok()
        });
        assert_eq!(sieved, plain, "{flags} {pattern}");
        matched += usize::from(plain.lines().count() > 1);
    }
    assert!(matched > 100, "only {matched} patterns matched");
}
