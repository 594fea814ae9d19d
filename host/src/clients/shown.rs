//! How much of another program's command or address is printed.
//!
//! A short password looks like any other word, so no search for credentials can find them all.
//! By default a word is therefore printed only if it is known to be something else.

use std::path::Path;

use super::command::{Run, is_followed, program_name};
use super::secrets::{MASK, mask_argv, mask_text};
use super::variables::{self, Syntax};
use super::{among, is_network_path};

/// The subcommands of runners and servers, and the parts of an endpoint's path.
const COMMON_WORDS: &str = "run exec x dlx tool container serve server start stdio http sse mcp api \
    v1 v2 v3 . * /c /C -jar -Command -File";
const SCRIPT_ENDINGS: &str = "js mjs cjs ts py sh ps1 jar";
/// Letters after a single dash, as in `-lc`. More may be an option with its value, as in `-psecret`.
const LONGEST_CLUSTER: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shown {
    /// Only what is known to be no credential.
    Harmless,
    /// All that is not recognised as one.
    Unrecognised,
}

impl Shown {
    pub fn command(self, argv: &[String]) -> Vec<String> {
        let masked = mask_argv(argv);
        let Some((program, arguments)) = masked.split_first() else { return masked };
        if self == Self::Unrecognised || is_toolcells_own(argv) {
            return masked;
        }
        let run = Run::of(argv);
        let arguments = arguments.iter().map(|word| argument(word, &run));
        std::iter::once(self.program(program)).chain(arguments).collect()
    }

    /// A program's name or path. People also write a whole command line in its place.
    pub fn program(self, program: &str) -> String {
        let masked = mask_text(program);
        if self == Self::Unrecognised {
            return masked;
        }
        let words: Vec<_> = masked.split(' ').map(str::to_owned).collect();
        let run = Run::of(&words);
        let shown = words.iter().enumerate().map(|(index, word)| {
            let continues_path = word.contains(['/', '\\']) && !word.contains([':', '=', '@']);
            if index == 0 || continues_path { word.clone() } else { argument(word, &run) }
        });
        shown.collect::<Vec<_>>().join(" ")
    }

    pub fn address(self, url: &str) -> String {
        let masked = mask_text(url);
        if self == Self::Unrecognised { masked } else { address(&masked) }
    }
}

/// These take folders, tools' names and an id, and no credential.
fn is_toolcells_own(argv: &[String]) -> bool {
    let [program, subcommand, rest @ ..] = argv else { return false };
    program_name(program) == "toolcell"
        && (subcommand == "serve" || (subcommand == "launch" && rest.len() == 1))
}

fn argument(word: &str, run: &Run) -> String {
    match word.split_once('=') {
        Some((name, value)) if is_option(name) => format!("{name}={}", operand(value, run)),
        _ if is_option(word) => word.to_owned(),
        _ => operand(word, run),
    }
}

fn is_option(word: &str) -> bool {
    match word.strip_prefix("--") {
        Some(name) => name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)),
        None => word.strip_prefix('-').is_some_and(|letters| {
            letters.len() <= LONGEST_CLUSTER && letters.chars().all(|c| c.is_ascii_alphabetic())
        }),
    }
}

fn operand(word: &str, run: &Run) -> String {
    let is_script = word.rsplit_once('.').is_some_and(|(_, ending)| among(SCRIPT_ENDINGS, ending));
    let is_program = (is_script || is_followed(word)) && !word.contains([' ', '=', '?']);
    let is_package = run.packages().any(|package| package.spec == word);
    let exists =
        || Path::new(word).is_absolute() && !is_network_path(word) && Path::new(word).exists();
    if is_common(word) || is_program || is_package || exists() {
        return word.to_owned();
    }
    match word.split_once("://") {
        Some((scheme, rest)) if scheme.chars().all(char::is_alphabetic) && !rest.contains(' ') => {
            address(word)
        }
        _ => MASK.to_owned(),
    }
}

/// A word that every server may have, or a variable that stands for the value.
fn is_common(word: &str) -> bool {
    let variable = variables::reference(word, Syntax::Editor);
    word.is_empty()
        || among(COMMON_WORDS, word)
        || variable.is_some_and(|it| it.length == word.len() && it.default.is_none())
}

/// Keeps the scheme, the host and the port. A login, a path and a query can each hold a key.
fn address(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + "://".len()));
    let (login, rest) = match rest.rsplit_once('@') {
        // What follows may be the host, or the end of a key in the path or the query.
        Some((login, _)) if login.contains(['/', '?', '#', ';']) => return [scheme, MASK].concat(),
        Some((_, rest)) => (format!("{MASK}@"), rest),
        None => (String::new(), rest),
    };
    let (place, tail) = rest.split_at(rest.find(['?', '#', ';']).unwrap_or(rest.len()));
    let parts = place.split('/').enumerate();
    let parts = parts.map(|(index, part)| if index == 0 || is_common(part) { part } else { MASK });
    let tail = tail.get(..1).map(|mark| [mark, MASK].concat()).unwrap_or_default();
    format!("{scheme}{login}{}{tail}", parts.collect::<Vec<_>>().join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clients::command::words;

    fn shown(line: &str) -> String {
        Shown::Harmless.command(&words(line)).join(" ")
    }

    #[test]
    fn a_word_that_could_be_a_password_is_masked_wherever_it_stands() {
        for (line, expected) in [
            ("server admin hunter2 1234 $ecret", "server *** *** *** ***"),
            ("server --db=hunter2 -phunter2 /no/such/hunter2", "server --db=*** *** ***"),
            ("docker run -it -e DB=hunter2 image", "docker run -it -e *** image"),
            ("sh -c 'server hunter2 a.js'", "sh -c ***"),
            ("'npx a hunter2'", "npx a ***"),
            ("server ${X:-hunter2}", "server ***"),
            (
                "server https://hunter2@h:1/hunter2/mcp?k=hunter2",
                "server https://***@h:1/***/mcp?***",
            ),
            ("server https://h/?k=a@hunter2 db://h;k=hunter2", "server https://*** db://h;***"),
        ] {
            assert_eq!(shown(line), expected);
        }
    }

    #[test]
    fn what_says_which_server_it_is_stays() {
        for line in [
            "cmd /c npx -y --package=@a/b@1.0.0 -- serve --stdio ${KEY}",
            "node dist/index.js https://a.test/v1/mcp",
            "/opt/toolcell launch docs",
            "toolcell serve /no/such --allow edit_file",
        ] {
            assert_eq!(shown(line), line);
        }
        let existing = ["server".to_owned(), env!("CARGO_MANIFEST_DIR").to_owned()];
        assert_eq!(Shown::Harmless.command(&existing), existing);
        assert_eq!(Shown::Harmless.program(r"C:\Program Files\a.exe"), r"C:\Program Files\a.exe");
    }
}
