//! Other programs' MCP servers: audit, fleet policy, install and launch.

pub mod audit;
mod command;
mod document;
pub mod hosts;
pub mod install;
mod jsonc;
pub mod launch;
pub mod machine;
mod package;
mod rewrite;
mod runners;
mod secrets;
mod variables;

/// Whether `word` is in a list that has a space between its words.
fn among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

/// `words` as a line to read, or to paste into a shell.
pub fn command_line<S: AsRef<str>>(words: &[S]) -> String {
    let plain =
        |c: char| c.is_alphanumeric() || "@%+=:,./-_".contains(c) || (cfg!(windows) && c == '\\');
    let quoted = words.iter().map(AsRef::as_ref).map(|word| {
        let bare = !word.is_empty() && word.chars().all(plain);
        if bare { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    });
    quoted.collect::<Vec<_>>().join(" ")
}
