//! Reads a JSON or TOML configuration, one level at a time: what is not asked for is never built.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fmt;
use std::io::{self, Read as _};
use std::ops::Range;
use std::path::Path;

use serde::Deserializer as _;
use serde::de::{MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::jsonc;
use crate::text::pasted_near;

/// Bytes in a configuration file: over ten times the largest `~/.claude.json` that we plan for.
const LARGEST_FILE: u64 = 256 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Json,
    Toml,
}

impl Format {
    pub fn of(path: &Path) -> Self {
        let toml = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
        if toml { Self::Toml } else { Self::Json }
    }
}

/// Both count from 1, and the column is in characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    /// Where the text that follows `before` starts.
    pub fn after(before: &str) -> Self {
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        let line = memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1;
        Self { line, column: last_line.trim_start_matches('\u{feff}').chars().count() + 1 }
    }
}

/// Why a file, or a part of it, cannot be used. It never quotes a value, which may be a secret.
#[derive(Debug, Clone, thiserror::Error, serde::Serialize)]
#[error("{}{message}", .at.map(|at| format!("line {}, column {}: ", at.line, at.column)).unwrap_or_default())]
pub struct Unreadable {
    #[serde(flatten)]
    pub at: Option<Position>,
    pub message: String,
}

impl Unreadable {
    pub fn because(reason: impl fmt::Display) -> Self {
        Self { at: None, message: reason.to_string() }
    }

    fn at(text: &str, offset: usize, reason: &str) -> Self {
        let at = Position::after(&text[..text.floor_char_boundary(offset)]);
        Self { at: Some(at), message: reason.to_owned() }
    }
}

/// A file's text, or nothing if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>, Unreadable> {
    use io::ErrorKind::{NotADirectory, NotFound};
    let metadata = match path.metadata() {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(None),
        other => other.map_err(Unreadable::because)?,
    };
    // A cloned repository can link its configuration to a device that never ends.
    if !metadata.is_file() {
        return Err(Unreadable::because("not a regular file"));
    }
    if metadata.len() > LARGEST_FILE {
        return Err(Unreadable::because(format_args!("larger than {} MiB", LARGEST_FILE >> 20)));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    std::fs::File::open(path)
        .and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut bytes))
        .map_err(Unreadable::because)?;
    if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, _, ..] | [_, 0, ..]) {
        return Err(Unreadable::because("saved as UTF-16, or not text; save it as UTF-8"));
    }
    String::from_utf8(bytes).map(Some).map_err(|error| {
        let valid = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        Unreadable::at(&valid, valid.len(), "not UTF-8; save it as UTF-8")
    })
}

pub struct Document<'t> {
    text: &'t str,
    body: Body<'t>,
    line_ends: OnceCell<Vec<usize>>,
}

enum Body<'t> {
    Json(String),
    Toml(toml_edit::Document<&'t str>),
}

/// A value that is known to be well formed, and not yet decoded.
#[derive(Clone, Copy)]
pub enum Node<'d> {
    Json(&'d str),
    Toml(&'d toml_edit::Item),
}

#[derive(Clone)]
pub struct Member<'d> {
    pub name: String,
    /// Where its name starts in the file.
    pub offset: usize,
    pub node: Node<'d>,
}

impl<'t> Document<'t> {
    pub fn parse(text: &'t str, format: Format) -> Result<Self, Unreadable> {
        let body = match format {
            Format::Json => Body::Json(checked_json(text)?),
            Format::Toml => Body::Toml(toml_edit::Document::parse(text).map_err(|error| {
                let offset = error.span().map_or(0, |span| span.start);
                Unreadable::at(
                    text,
                    offset,
                    &[error.message(), &pasted_near(text, offset)].concat(),
                )
            })?),
        };
        Ok(Self { text, body, line_ends: OnceCell::new() })
    }

    /// The whole document, unless it holds only space and comments.
    pub fn root(&self) -> Option<Node<'_>> {
        match &self.body {
            Body::Json(json) => Some(json.trim()).filter(|it| !it.is_empty()).map(Node::Json),
            Body::Toml(toml) => Some(Node::Toml(toml.as_item())),
        }
    }

    /// The members at the top.
    pub fn top(&self) -> Result<Vec<Member<'_>>, Unreadable> {
        let Some(root) = self.root() else { return Ok(Vec::new()) };
        self.members(root).ok_or_else(|| self.fault(self.span(root).start, "expected an object"))
    }

    /// The members of `node` if it is an object. Of two with one name the last counts, as in hosts.
    pub fn members<'d>(&self, node: Node<'d>) -> Option<Vec<Member<'d>>> {
        match node {
            Node::Json(json) => {
                let pairs = serde_json::Deserializer::from_str(json).deserialize_map(Pairs).ok()?;
                let members = pairs.into_iter().map(|(name, value)| Member {
                    name: serde_json::from_str(name).unwrap_or_else(|_| name.to_owned()),
                    offset: self.span(Node::Json(name)).start,
                    node: Node::Json(value),
                });
                let mut seen = HashSet::new();
                let mut last: Vec<_> =
                    members.rev().filter(|member| seen.insert(member.name.clone())).collect();
                last.reverse();
                Some(last)
            }
            Node::Toml(item) => {
                let table = item.as_table_like()?;
                let members = table.iter().map(|(name, item)| Member {
                    name: name.to_owned(),
                    offset: table.key(name).and_then(|key| key.span()).map_or(0, |it| it.start),
                    node: Node::Toml(item),
                });
                Some(members.collect())
            }
        }
    }

    /// The member that a path of names leads to from `members`.
    pub fn find<'d>(&self, members: &[Member<'d>], path: &[&str]) -> Option<Member<'d>> {
        let (name, rest) = path.split_first()?;
        let member = members.iter().find(|member| member.name == *name)?;
        if rest.is_empty() {
            Some(member.clone())
        } else {
            self.find(&self.members(member.node)?, rest)
        }
    }

    /// The bytes of the file that `node` covers.
    pub fn span(&self, node: Node) -> Range<usize> {
        match (node, &self.body) {
            (Node::Json(part), Body::Json(whole)) => {
                let start = part.as_ptr().addr() - whole.as_ptr().addr();
                start..start + part.len()
            }
            (Node::Toml(item), _) => item.span().unwrap_or_default(),
            (Node::Json(_), Body::Toml(_)) => unreachable!("a node of another document"),
        }
    }

    pub fn line(&self, offset: usize) -> usize {
        self.line_ends().partition_point(|&end| end < offset) + 1
    }

    fn line_ends(&self) -> &[usize] {
        self.line_ends.get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).collect())
    }

    pub fn fault(&self, offset: usize, reason: &str) -> Unreadable {
        let line = self.line(offset);
        let start = line.checked_sub(2).map_or(0, |above| self.line_ends()[above] + 1);
        let at = Position { line, ..Position::after(&self.text[start..offset]) };
        Unreadable { at: Some(at), message: reason.to_owned() }
    }
}

impl Node<'_> {
    /// The decoded value. It is null if it is nested too deeply or holds half a surrogate pair.
    pub fn value(self) -> Value {
        match self {
            Self::Json(json) => serde_json::from_str(json).unwrap_or_default(),
            Self::Toml(item) => item.clone().into_value().map_or(Value::Null, |it| from_toml(&it)),
        }
    }
}

fn from_toml(value: &toml_edit::Value) -> Value {
    use toml_edit::Value as Toml;
    match value {
        Toml::String(it) => it.value().as_str().into(),
        Toml::Integer(it) => (*it.value()).into(),
        Toml::Float(it) => (*it.value()).into(),
        Toml::Boolean(it) => (*it.value()).into(),
        Toml::Datetime(it) => it.value().to_string().into(),
        Toml::Array(it) => it.iter().map(from_toml).collect(),
        Toml::InlineTable(it) => it.iter().map(|(key, value)| (key, from_toml(value))).collect(),
    }
}

fn checked_json(text: &str) -> Result<String, Unreadable> {
    let json = jsonc::strict(text);
    match serde_json::from_str::<serde::de::IgnoredAny>(&json) {
        Err(error) if !json.trim().is_empty() => {
            let lines = json.split_inclusive('\n').take(error.line().saturating_sub(1));
            let offset = lines.map(str::len).sum::<usize>() + error.column();
            let message = error.to_string();
            let reason = message.split(" at line ").next().unwrap_or_default();
            let offset = json.floor_char_boundary(offset.saturating_sub(1));
            // What pasting from a page or a chat brings along, and an editor hardly shows.
            let stray = json[offset..]
                .chars()
                .next()
                .filter(|&c| !error.is_eof() && (!c.is_ascii() || "`'".contains(c)));
            let stray = stray.map(|c| format!(", found {c} (U+{:04X})", u32::from(c)));
            Err(Unreadable::at(text, offset, &format!("{reason}{}", stray.unwrap_or_default())))
        }
        _ => Ok(json),
    }
}

/// Collects an object's names and values as they are written.
struct Pairs;

impl<'d> Visitor<'d> for Pairs {
    type Value = Vec<(&'d str, &'d str)>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'d>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut pairs = Vec::new();
        while let Some((name, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            pairs.push((name.get(), value.get()));
        }
        Ok(pairs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_placed_in_the_text_as_it_was_saved() {
        let error = Document::parse("{ /* one\ntwo é */ \"a\" 1}", Format::Json).err().unwrap();
        assert_eq!(error.to_string(), "line 2, column 14: expected `:`");
        let pasted = Document::parse("{“a”: 1}", Format::Json).err().unwrap();
        assert_eq!(pasted.message, "key must be a string, found “ (U+201C)");
        let pasted = Document::parse("a = 1\nb = “c”", Format::Toml).err().unwrap();
        assert!(pasted.message.ends_with("; the line holds `“` (U+201C)"), "{pasted}");
    }
}
