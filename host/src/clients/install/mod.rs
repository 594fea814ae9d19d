//! Adds toolcell to a host's configuration, and takes it out again.

mod receipt;
mod splice;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::document::{self, Format, Position};
use super::hosts::{File, Host};
use super::machine::Machine;
use super::rewrite;
use super::shown::Shown;
use crate::places::Places;
use receipt::Receipt;
use splice::Slot;

/// The entry's name.
const NAME: &str = "toolcell";

/// One of a host's configuration files, as it is now.
pub struct Target {
    pub path: PathBuf,
    slot: Slot,
    /// Whether the host wants the transport named.
    typed: bool,
    text: Option<String>,
    current: Option<Value>,
    receipt_path: PathBuf,
    /// Only if it describes the current entry.
    receipt: Option<Receipt>,
}

/// A change to a [`Target`], not yet made.
pub struct Change {
    /// For a person: only what goes and what comes, since the lines around may hold secrets.
    pub shown: String,
    after: String,
    receipt: Option<Receipt>,
}

/// The user's files of `host`, the one to install into first.
pub fn candidates(host: &'static Host, machine: &Machine) -> Vec<(PathBuf, &'static File)> {
    let files = host.files.iter().filter(|it| it.installable);
    let paths = files.flat_map(|file| {
        let templates = file.template(machine.platform);
        let paths = templates.into_iter().flat_map(|it| machine.paths(Path::new(""), &it));
        paths.map(move |path| (path, file))
    });
    let mut paths: Vec<_> = paths.collect();
    paths
        .sort_by_cached_key(|(path, _)| (!path.exists(), !path.parent().is_some_and(Path::exists)));
    paths
}

impl Target {
    pub fn open(path: PathBuf, file: &File, places: &Places) -> Result<Self> {
        let key = file.servers.first().context("this kind of file holds no servers")?;
        let slot = Slot { format: Format::of(&path), path: [key, &[NAME][..]].concat() };
        let read = || {
            let text = document::read(&path)?;
            anyhow::Ok((slot.get(text.as_deref().unwrap_or_default())?, text))
        };
        let (current, text) = read().with_context(|| format!("cannot read {}", path.display()))?;
        let receipt_path = Receipt::path(places, &path);
        let receipt = Receipt::read(&receipt_path).filter(|it| Some(&it.entry) == current.as_ref());
        Ok(Self {
            path,
            slot,
            typed: key.ends_with(&["servers"]),
            text,
            current,
            receipt_path,
            receipt,
        })
    }

    /// The change that makes the host run `program`, unless it already does.
    pub fn adding(&self, program: &str, arguments: &[String]) -> Result<Option<Change>> {
        let mut entry = if self.typed { json!({"type": "stdio"}) } else { json!({}) };
        entry["command"] = program.into();
        entry["args"] = arguments.into();
        let (mut shown, base) = match &self.current {
            None => (String::new(), self.text.clone().unwrap_or_default()),
            Some(current) if *current == entry => return Ok(None),
            // It may hold flags that the user chose, such as --read-only.
            Some(_) if self.receipt.is_none() => bail!(
                "{} has a `{NAME}` entry that was written or changed by hand; \
                 to replace it, run this with --remove first",
                self.path.display()
            ),
            Some(current) => self.without(current)?,
        };
        let insertion = self.slot.put(&base, &entry);
        let insertion =
            insertion.with_context(|| format!("cannot add to {}", self.path.display()))?;
        shown += &hunk('+', &base[..insertion.at], &insertion.text);
        let absent =
            self.path.ancestors().take_while(|path| !path.exists()).last().map(Path::to_owned);
        let created = absent.or_else(|| self.receipt.as_ref()?.created.clone());
        let after = insertion.apply(&base);
        Ok(Some(Change {
            shown,
            after,
            receipt: Some(Receipt::new(entry, insertion.text, created)),
        }))
    }

    /// The change that takes the entry out, if there is one.
    pub fn removing(&self) -> Result<Option<Change>> {
        let without = self.current.as_ref().map(|entry| self.without(entry)).transpose()?;
        Ok(without.map(|(shown, after)| Change { shown, after, receipt: None }))
    }

    /// What goes, for a person, and what is left.
    fn without(&self, entry: &Value) -> Result<(String, String)> {
        let text = self.text.as_deref().unwrap_or_default();
        if let Some(Receipt { inserted, .. }) = &self.receipt
            && let Some(earlier) = self.slot.undo(text, entry, inserted)
        {
            let before = &text[..text.rfind(inserted).unwrap_or_default()];
            return Ok((hunk('-', before, inserted), earlier));
        }
        let arguments = entry["args"].as_array().into_iter().flatten();
        let argv = [&entry["command"]].into_iter().chain(arguments).filter_map(Value::as_str);
        let argv = Shown::Harmless.command(&argv.map(str::to_owned).collect::<Vec<_>>());
        let shown = format!("- {}: {}\n", self.slot.path.join("."), super::command_line(&argv));
        Ok((shown, self.slot.cut(text)?))
    }

    pub fn apply(&self, change: &Change) -> Result<()> {
        self.write(change).with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn write(&self, change: &Change) -> Result<()> {
        let created = self.receipt.as_ref().and_then(|receipt| receipt.created.as_ref());
        if let Some(created) = created.filter(|_| change.after.is_empty()) {
            rewrite::ensure_unchanged(&self.path, self.text.as_deref())?;
            fs::remove_file(&self.path)?;
            // A folder in which the host has since put something stays.
            let mut made = self.path.ancestors().skip(1).take_while(|it| it.starts_with(created));
            let _ = made.try_for_each(fs::remove_dir);
        } else {
            rewrite::replace(&self.path, self.text.as_deref(), &change.after)?;
        }
        match &change.receipt {
            Some(receipt) => receipt.write(&self.receipt_path),
            None if self.receipt_path.exists() => Ok(fs::remove_file(&self.receipt_path)?),
            None => Ok(()),
        }
    }
}

/// `text`, which follows `before`, with a sign on each line.
fn hunk(sign: char, before: &str, text: &str) -> String {
    let lines = text.trim_start_matches(['\r', '\n']);
    let line =
        Position::after(before).line + text[..text.len() - lines.len()].matches('\n').count();
    let signed = lines.trim_end().lines().map(|line| format!("{sign} {line}\n"));
    std::iter::once(format!("@@ line {line}\n")).chain(signed).collect()
}
