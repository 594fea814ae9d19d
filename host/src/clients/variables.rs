//! Expands variables in an entry the way its host does. An unset one stays as written.

/// How a host writes a variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// The host expands nothing.
    None,
    /// `${NAME}` and `${NAME:-default}`.
    Braces,
    /// Those, and `${env:NAME}`.
    Editor,
    /// All of those, `$NAME` and `%NAME%`.
    Shell,
}

pub struct Reference<'a> {
    pub name: &'a str,
    pub default: Option<&'a str>,
    /// Bytes from the sigil to the end.
    pub length: usize,
}

/// Bytes in a reference. Bounds the search for its end, so that `${${${…` takes linear time.
const LONGEST_REFERENCE: usize = 4096;

/// The variable that `text` starts with.
pub fn reference(text: &str, syntax: Syntax) -> Option<Reference<'_>> {
    let text = &text[..text.floor_char_boundary(LONGEST_REFERENCE)];
    if let Some(rest) = text.strip_prefix("${").filter(|_| syntax != Syntax::None) {
        let (inside, _) = rest.split_once('}')?;
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(n, d)| (n, Some(d)));
        let name = name.strip_prefix("env:").filter(|_| syntax != Syntax::Braces).unwrap_or(name);
        return Some(Reference { name, default, length: inside.len() + 3 });
    }
    let rest = text.strip_prefix(['$', '%']).filter(|_| syntax == Syntax::Shell)?;
    let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    // Two characters between percent signs are an escape in a URL, as in `%C3%A9`.
    let closed = rest[name.len()..].starts_with('%') && name.len() > 2;
    let sigils = if text.starts_with('$') { 1 } else { closed.then_some(2)? };
    let named = name.starts_with(|c: char| !c.is_ascii_digit());
    named.then_some(Reference { name, default: None, length: name.len() + sigils })
}

pub fn expand<'v>(text: &str, syntax: Syntax, value: impl Fn(&str) -> Option<&'v str>) -> String {
    let (mut out, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(['$', '%']) {
        out.push_str(&rest[..start]);
        rest = &rest[start..];
        let found = reference(rest, syntax);
        let length = found.as_ref().map_or(1, |found| found.length);
        let known = found.and_then(|found| value(found.name).or(found.default));
        out.push_str(known.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    out + rest
}

/// Whether `text` holds a variable.
pub fn occur_in(text: &str, syntax: Syntax) -> bool {
    text.match_indices(['$', '%']).any(|(at, _)| reference(&text[at..], syntax).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_syntax_expands_its_own_forms_and_leaves_the_rest() {
        let text = "${VAR} ${UNSET:-d} ${UNSET} ${env:VAR} $VAR %VAR% 5% $ ${";
        let with = |syntax| expand(text, syntax, |name| (name == "VAR").then_some("$v"));
        assert_eq!(with(Syntax::None), text);
        assert_eq!(with(Syntax::Braces), "$v d ${UNSET} ${env:VAR} $VAR %VAR% 5% $ ${");
        assert_eq!(with(Syntax::Editor), "$v d ${UNSET} $v $VAR %VAR% 5% $ ${");
        assert_eq!(with(Syntax::Shell), "$v d ${UNSET} $v $v $v 5% $ ${");
    }

    #[test]
    fn a_reference_ends_within_the_limit() {
        let of_length = |bytes: usize| format!("${{{}}}", "A".repeat(bytes - 3));
        assert!(occur_in(&of_length(LONGEST_REFERENCE), Syntax::Braces));
        assert!(!occur_in(&of_length(LONGEST_REFERENCE + 1), Syntax::Braces));
    }
}
