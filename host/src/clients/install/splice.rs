//! Puts toolcell's entry into a configuration's text, or cuts it out, touching no other byte.
//!
//! An entry goes in as one inserted run of text, never by printing a tree again. That is what
//! lets it come out and leave the file exactly as it was.

use anyhow::{Context, Result, bail};
use serde::Serialize as _;
use serde_json::{Value, json};

use crate::clients::document::{Document, Format};
use crate::clients::{jsonc, rewrite};

pub struct Insertion {
    pub at: usize,
    pub text: String,
}

impl Insertion {
    pub fn apply(&self, text: &str) -> String {
        [&text[..self.at], &self.text, &text[self.at..]].concat()
    }
}

/// Where an entry lives: the kind of file, and the names that lead to it, its own last.
pub struct Slot {
    pub format: Format,
    pub path: Vec<&'static str>,
}

impl Slot {
    pub fn get(&self, text: &str) -> Result<Option<Value>> {
        let document = Document::parse(text, self.format)?;
        Ok(document.find(&document.top()?, &self.path).map(|member| member.node.value()))
    }

    /// The insertion that gives `text` this entry.
    pub fn put(&self, text: &str, entry: &Value) -> Result<Insertion> {
        let document = Document::parse(text, self.format)?;
        let (mut holder, mut members, mut missing) =
            (document.root(), document.top()?, &self.path[..]);
        while let [name, rest @ ..] = missing
            && let Some(member) = document.find(&members, &[name])
        {
            let fault = || document.fault(member.offset, &format!("`{name}` is not an object"));
            members = document.members(member.node).ok_or_else(fault)?;
            (holder, missing) = (Some(member.node), rest);
        }
        let (name, below) = missing.split_first().context("it has two entries for toolcell")?;
        let value = below.iter().rev().fold(entry.clone(), |value, name| json!({*name: value}));
        let open =
            holder.map(|node| document.span(node).start).filter(|&at| text[at..].starts_with('{'));

        let insertion = match (self.format, open) {
            (Format::Json, Some(open)) => {
                into_object(text, open, name, &value, members.is_empty())?
            }
            (Format::Json, None) => at_end(text, &pretty(&json!({*name: value}), "  ")?),
            (Format::Toml, Some(open)) => {
                let comma = if members.is_empty() { "" } else { "," };
                Insertion {
                    at: open + 1,
                    text: format!(" {name} = {{ {} }}{comma}", toml_pairs(entry).join(", ")),
                }
            }
            (Format::Toml, None) => {
                let gap = if text.trim().is_empty() { "" } else { "\n" };
                at_end(
                    text,
                    &format!("{gap}[{}]\n{}", self.path.join("."), toml_pairs(entry).join("\n")),
                )
            }
        };
        if self.get(&insertion.apply(text)).ok().flatten().as_ref() != Some(entry) {
            bail!("its layout leaves no place for the entry; add this by hand: {entry}");
        }
        Ok(insertion)
    }

    /// `text` as it was before `inserted` gave it `entry`, if that can still be told.
    pub fn undo(&self, text: &str, entry: &Value, inserted: &str) -> Option<String> {
        let at = text.rfind(inserted)?;
        let (before, after) = (&text[..at], &text[at + inserted.len()..]);
        let earlier = [before, after].concat();
        // A table that is whole lines stands alone, whatever has been added below it.
        let whole_lines = inserted.ends_with('\n') && (before.is_empty() || before.ends_with('\n'));
        let again = self.put(&earlier, entry).ok()?;
        ((self.format == Format::Toml && whole_lines) || again.apply(&earlier) == text)
            .then_some(earlier)
    }

    /// `text` without the entry, however it came to be there.
    pub fn cut(&self, text: &str) -> Result<String> {
        let (name, above) = self.path.split_last().context("an entry has a name")?;
        if self.format == Format::Toml {
            return rewrite::edit_toml(text, |toml| {
                let holder = above.iter().fold(toml.as_item_mut(), |item, name| &mut item[name]);
                holder.as_table_like_mut().map(|table| table.remove(name));
            });
        }
        let document = Document::parse(text, self.format)?;
        let member = document.find(&document.top()?, &self.path).context("it has no such entry")?;
        let (start, end) = (member.offset, document.span(member.node).end);
        let code = jsonc::without_comments(text);
        let next = code.len() - code[end..].trim_start().len();
        let previous = code[..start].trim_end().len() - 1;
        let comma = [next, previous].into_iter().find(|&at| code[at..].starts_with(','));

        // The entry takes its line with it, unless a comment above would then swallow what follows.
        let indented = text[..start].trim_end_matches([' ', '\t']);
        let rest = text[end..].trim_start_matches([',', ' ', '\t']);
        let above = indented.strip_suffix('\n').filter(|_| rest.starts_with(['\r', '\n']));
        let start = above.map_or(start, |above| above.trim_end_matches('\r').len());
        let mut cuts = vec![(start, end)];
        cuts.extend(comma.map(|at| (at, at + 1)));
        cuts.sort();
        let mut text = text.to_owned();
        cuts.into_iter().rev().for_each(|(start, end)| text.replace_range(start..end, ""));
        Ok(text)
    }
}

/// Makes the member the first of the object at `open`, so that no other needs a new comma.
fn into_object(
    text: &str,
    open: usize,
    name: &str,
    value: &Value,
    empty: bool,
) -> Result<Insertion> {
    let code = jsonc::without_comments(text);
    let inside = &code[open + 1..];
    let gap = &inside[..inside.len() - inside.trim_start().len()];
    let outer = indent_at(text, open);
    // The first name in the file is one level in.
    let step = code.find('"').map(|first| indent_at(text, first));
    let step = step.filter(|it| !it.is_empty()).unwrap_or("  ");
    let member = |indent: &str| {
        let member = format!("\n\"{name}\": {}", pretty(value, step)?);
        anyhow::Ok(member.replace('\n', &format!("{}{indent}", rewrite::newline(text))))
    };
    Ok(match (gap.find(['\r', '\n']), empty) {
        (Some(line_end), false) => {
            let text = member(indent_at(text, open + 1 + gap.len()))? + ",";
            Insertion { at: open + 1 + line_end, text }
        }
        (Some(line_end), true) => {
            Insertion { at: open + 1 + line_end, text: member(&[outer, step].concat())? }
        }
        (None, true) => {
            let text = member(&[outer, step].concat())? + rewrite::newline(text) + outer;
            Insertion { at: open + 1, text }
        }
        (None, false) => Insertion { at: open + 1, text: format!("\"{name}\":{value},") },
    })
}

/// The space that starts the line on which `offset` lies.
fn indent_at(text: &str, offset: usize) -> &str {
    let line = text[..offset].rsplit('\n').next().unwrap_or_default();
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn at_end(text: &str, lines: &str) -> Insertion {
    let open_line = !text.trim_start_matches('\u{feff}').is_empty() && !text.ends_with('\n');
    let lines = format!("{}{lines}\n", if open_line { "\n" } else { "" });
    Insertion { at: text.len(), text: lines.replace('\n', rewrite::newline(text)) }
}

fn pretty(value: &Value, step: &str) -> Result<String> {
    let formatter = serde_json::ser::PrettyFormatter::with_indent(step.as_bytes());
    let mut out = serde_json::Serializer::with_formatter(Vec::new(), formatter);
    value.serialize(&mut out)?;
    Ok(String::from_utf8(out.into_inner())?)
}

/// An entry holds strings and lists of them, which TOML writes as JSON does.
fn toml_pairs(entry: &Value) -> Vec<String> {
    entry.as_object().into_iter().flatten().map(|(key, value)| format!("{key} = {value}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slot(format: Format) -> Slot {
        Slot { format, path: vec!["s", "toolcell"] }
    }

    #[test]
    fn an_entry_goes_into_any_layout_and_comes_out_without_a_trace() {
        let mut random = fastrand::Rng::with_seed(7);
        let gaps = ["", "", " ", "\n", "\r\n\t", " // é, }\n  ", "/* {\n */"];
        let shapes = [
            "",
            "{ }",
            r#"{ "s" : { } }"#,
            r#"{ "a" : 1 , }"#,
            r#"{ "s" : { "b" : { } } , "c" : [ ] }"#,
        ];
        let (slot, entry) = (slot(Format::Json), json!({"command": "c:\\é", "args": ["a"]}));
        for _ in 0..500 {
            let tokens = shapes[random.usize(..shapes.len())].split(' ');
            let text: String =
                tokens.flat_map(|it| [gaps[random.usize(..gaps.len())], it]).collect();
            let insertion = slot.put(&text, &entry).unwrap();
            let installed = insertion.apply(&text);
            assert_eq!(slot.undo(&installed, &entry, &insertion.text).as_ref(), Some(&text));
            // Plain JSON stays plain, on the way in and by either way out.
            let cut = slot.cut(&installed).unwrap();
            let is_plain = |text: &str| serde_json::from_str::<Value>(text).is_ok();
            assert!(!is_plain(&text) || (is_plain(&installed) && is_plain(&cut)), "{installed}");
            assert_eq!(slot.get(&cut).unwrap(), None);
            assert_eq!(cut.matches('é').count(), text.matches('é').count(), "{cut}");
        }
    }

    #[test]
    fn so_it_does_in_toml() {
        let (slot, entry) = (slot(Format::Toml), json!({"command": "c:\\é\"", "args": ["a"]}));
        for text in [
            "",
            "\u{feff}",
            "# c",
            "a = 1\r\n",
            "s = {}",
            "s = { b = {} } # c\n",
            "s.b.c = 1\n",
            "[s]\n[t]",
        ] {
            let insertion = slot.put(text, &entry).unwrap();
            let installed = insertion.apply(text);
            assert_eq!(slot.undo(&installed, &entry, &insertion.text).as_deref(), Some(text));
            assert_eq!(slot.get(&slot.cut(&installed).unwrap()).unwrap(), None);
        }
    }
}
