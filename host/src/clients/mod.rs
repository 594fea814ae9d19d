//! Other programs' MCP servers: audit, fleet policy, install and launch.

pub mod audit;
pub mod command;
pub mod document;
pub mod hosts;
pub mod install;
mod jsonc;
pub mod launch;
pub mod machine;
pub mod package;
mod rewrite;
pub mod runners;
pub mod secrets;
pub mod shown;
mod variables;

/// Whether `word` is in a list that has a space between its words.
fn among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

/// Merely looking at a network share sends it the user's Windows credentials.
fn is_network_path(path: &str) -> bool {
    path.starts_with(['/', '\\']) && path[1..].starts_with(['/', '\\'])
}

/// Whether `name` has only letters, digits, `-` and `_`.
fn is_label(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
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

/// Whether `text` is `pattern` with anything in the place of each `*`.
fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = text.strip_prefix(first).and_then(|it| it.strip_suffix(last));
    inside
        .and_then(|it| middle.split('*').try_fold(it, |it, part| Some(it.split_once(part)?.1)))
        .is_some()
}
