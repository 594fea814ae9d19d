//! Keeps text from files, tools and clients from acting on a terminal or a prompt.

use std::borrow::Cow;

/// `text` as one line, with every control, invisible and bidirectional character spelt out.
pub fn escape(text: &str) -> Cow<'_, str> {
    escape_but(text, &[])
}

/// As [`escape`], for text whose line breaks and tabs are its layout.
pub fn escape_block(text: &str) -> Cow<'_, str> {
    escape_but(text, &['\n', '\t'])
}

fn escape_but<'a>(text: &'a str, kept: &[char]) -> Cow<'a, str> {
    let escaped = |c: char| can_disguise(c) && !kept.contains(&c);
    if !text.contains(escaped) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if escaped(c) { out.extend(c.escape_default()) } else { out.push(c) }
    }
    out.into()
}

/// Controls, line separators, annotation marks, and what Unicode lists as `Default_Ignorable_Code_Point`.
fn can_disguise(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
            | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}'
            | '\u{fff0}'..='\u{fffb}' | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}'
            | '\u{e0000}'..='\u{e0fff}')
}

/// A remark for a syntax error at `offset`, if its line holds what pasting from a page brings
/// along and an editor hardly shows. Empty otherwise.
pub fn pasted_near(text: &str, offset: usize) -> String {
    let start = text[..text.floor_char_boundary(offset)].rfind('\n').map_or(0, |end| end + 1);
    let line = text[start..].trim_start_matches('\u{feff}').lines().next().unwrap_or_default();
    let is_pasted =
        |&c: &char| !c.is_ascii() && (c.is_whitespace() || can_disguise(c) || "‘’“”".contains(c));
    let found = line.chars().find(is_pasted);
    found.map(|c| format!("; the line holds `{c}` (U+{:04X})", u32::from(c))).unwrap_or_default()
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The longest start of `text` with at most `limit` characters, ending at a line if it holds one.
pub fn head(text: &str, limit: usize) -> &str {
    if text.len() <= limit {
        return text;
    }
    let Some((end, _)) = text.char_indices().nth(limit) else {
        return text;
    };
    &text[..text[..end].rfind('\n').map_or(end, |line_end| line_end + 1)]
}

/// Says something to the person who runs toolcell. Standard output may carry MCP, so never there.
pub fn warn(message: impl std::fmt::Display) {
    use std::io::Write as _;
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(std::io::stderr(), "toolcell: {}", escape(&message.to_string()));
}
