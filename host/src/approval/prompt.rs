//! What a person reads before they answer. Only the host's own words start a line unindented or unmarked.

use std::fmt::Write as _;
use std::io::{self, BufWriter, Write};
use std::sync::OnceLock;

use serde_json::Value;

use super::{Desk, Form, Key, Request};
use crate::refusal::Refusal;
use crate::text::{count, escape, escape_block, head};

/// What hosts show of a form without cutting it or burying the buttons.
const FORM_BYTES: usize = 6000;
/// The list of paths goes on well past that, since it is what the person must not miss.
const FORM_SUMMARY_CHARACTERS: usize = 100_000;
/// Of a command, above the changes that it made.
const REMINDER_CHARACTERS: usize = 300;

/// A call, as an approval is bound to it.
#[derive(Debug)]
pub struct Subject {
    pub identity: String,
    pub roots: Vec<String>,
    pub tool: String,
    /// The component's digest.
    pub component: String,
    pub arguments: Value,
    /// Those among the arguments.
    pub command_lines: Vec<String>,
    /// Filled when it is first needed: most calls ask nobody.
    pub key: OnceLock<Key>,
}

impl Subject {
    pub(super) fn key(&self) -> Key {
        *self.key.get_or_init(|| {
            let mut arguments = self.arguments.clone();
            arguments.sort_all_objects();
            Key::of(&(&self.identity, &self.roots, &self.tool, &self.component, arguments))
        })
    }

    fn title(&self, wish: &str) -> String {
        let (tool, identity, roots) =
            (escape(&self.tool), escape(&self.identity), self.roots.join(", "));
        format!("{tool}, called by {identity}, wants to {wish} in {}\n\n", escape(&roots))
    }
}

/// `text` with a bar before each line, so that none can pass for the prompt's own.
fn quoted(text: &str) -> String {
    escape_block(text).lines().flat_map(|line| ["  | ", line, "\n"]).collect()
}

/// Leaves the whole prompt on the desk, if that can be written, and gives the form.
pub(super) fn post(desk: &Desk, request: &Request) -> Result<Form, Refusal> {
    let (key, subject) = (request.key(), &request.subject);
    let id = key.id();
    let see_all = format!("`toolcell approve {id}` in a terminal shows it all.\n");
    let mut draft = desk.draft().map(BufWriter::new);
    let mut write = |text: &str| {
        if let Err(error) = draft.as_mut().map_or(Ok(()), |draft| draft.write_all(text.as_bytes()))
        {
            draft = Err(error);
        }
    };

    let message = match request.ran.as_ref().and_then(|ran| ran.changes.as_ref()) {
        None => {
            let mut text = subject.title("run");
            for (name, value) in subject.arguments.as_object().into_iter().flatten() {
                let value = value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned);
                let _ = write!(text, "  {}:\n{}", escape(name), quoted(&value));
            }
            write(&text);
            match head(&text, FORM_BYTES) {
                start if start.len() < text.len() => {
                    format!("{start}\nThe rest is too long for this form. {see_all}")
                }
                _ => text,
            }
        }
        Some(changes) => {
            let mut top = subject.title(&format!("make {}", count(changes.list.len(), "change")));
            for line in &subject.command_lines {
                let start = head(line, REMINDER_CHARACTERS);
                top += &quoted(&format!(
                    "{start}{}",
                    if start.len() < line.len() { "..." } else { "" }
                ));
                top.push('\n');
            }
            // The paths come first on the page and are known last, so the diffs wait in a file.
            let (mut summary, mut short_diff) = (String::new(), Some(String::new()));
            let mut long_diff = desk.draft().map(|file| BufWriter::new(file.into_file()));
            for described in changes.described() {
                let described = described?;
                let diff = escape_block(&described.diff);
                let _ = writeln!(summary, "  {}", described.summary);
                short_diff = short_diff
                    .filter(|text| summary.len() + text.len() + diff.len() <= FORM_BYTES)
                    .map(|text| text + &diff);
                long_diff =
                    long_diff.and_then(|mut file| file.write_all(diff.as_bytes()).map(|()| file));
            }
            write(&format!("{top}{summary}\n"));
            draft = draft.and_then(|mut draft| {
                let mut diffs = long_diff?.into_inner()?;
                io::Seek::rewind(&mut diffs)?;
                io::copy(&mut diffs, &mut draft).map(|_| draft)
            });
            let listed = head(&summary, FORM_SUMMARY_CHARACTERS);
            let more = match summary[listed.len()..].lines().count() {
                0 => String::new(),
                unlisted => format!("  and {unlisted} more\n"),
            };
            format!(
                "{top}{listed}{more}\n{}",
                short_diff
                    .unwrap_or_else(|| format!("The diff is too long for this form. {see_all}"))
            )
        }
    };
    // Without the desk a form can still be answered, and the refusal says why a terminal cannot.
    let _ = draft.and_then(|draft| desk.post(&key, draft.into_inner()?));
    Ok(Form { key, message: message.trim_end().to_owned(), remember: request.remember.clone() })
}
