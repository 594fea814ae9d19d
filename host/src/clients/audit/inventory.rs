//! Reads the servers, and the settings that bear on them, out of one file after another.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;

use super::server::{Origin, Server, plugin_root};
use crate::clients::document::{self, Document, Format, Member, Unreadable};
use crate::clients::hosts::{self, CLAUDE_CODE, File, Key, Scope};
use crate::clients::secrets;

/// Claude Code's settings on which servers load, and which of them run unasked.
const CLAUDE_SETTINGS: &[Key] = &[
    &["allowedMcpServers"],
    &["deniedMcpServers"],
    &["allowManagedMcpServersOnly"],
    &["enableAllProjectMcpServers"],
    &["enabledMcpjsonServers"],
    &["disabledMcpjsonServers"],
    &["permissions", "allow"],
    &["env"],
];

pub struct Setting {
    pub origin: Rc<Origin>,
    /// Its key, with a dot between the names.
    pub name: String,
    pub line: usize,
    pub value: Value,
}

pub struct Problem {
    pub origin: Rc<Origin>,
    pub why: Unreadable,
}

#[derive(Default)]
pub struct Inventory {
    pub servers: Vec<Server>,
    pub settings: Vec<Setting>,
    pub problems: Vec<Problem>,
    /// The files that exist.
    pub files: Vec<Rc<Origin>>,
    /// The projects that `~/.claude.json` names.
    pub projects: Vec<PathBuf>,
}

impl Inventory {
    /// Reads a file, and says whether it exists.
    pub fn read(&mut self, origin: Origin, file: &File) -> bool {
        let Some(text) = document::read(&origin.path).transpose() else { return false };
        self.add(origin, file, text.as_deref().map_err(Unreadable::clone));
        true
    }

    /// Takes in a file's text, or the reason that there is none.
    pub fn add(&mut self, origin: Origin, file: &File, text: Result<&str, Unreadable>) {
        let origin = Rc::new(origin);
        self.files.push(origin.clone());
        let outcome = text.and_then(|text| {
            let document = Document::parse(text, Format::of(&origin.path))?;
            Reader { inventory: self, document: &document, file }.read(&origin)
        });
        self.problems.extend(outcome.err().map(|why| Problem { origin, why }));
    }

    /// Reads a file that something names, so that its absence is a problem.
    pub fn require(&mut self, origin: Origin, file: &File) {
        if !self.read(origin.clone(), file) {
            let why = Unreadable::because("no such file");
            self.problems.push(Problem { origin: Rc::new(origin), why });
        }
    }

    /// The settings of this name that hold in `project`: the machine's, the user's and its own.
    pub fn settings_for<'a>(
        &'a self,
        name: &'a str,
        project: Option<&'a Path>,
    ) -> impl Iterator<Item = &'a Setting> {
        self.settings.iter().filter(move |setting| {
            let theirs = setting.origin.project.as_deref();
            setting.name == name && (theirs.is_none() || theirs == project)
        })
    }
}

struct Reader<'a> {
    inventory: &'a mut Inventory,
    document: &'a Document<'a>,
    file: &'a File,
}

impl<'a> Reader<'a> {
    fn read(&mut self, origin: &Rc<Origin>) -> Result<(), Unreadable> {
        let top = self.document.top()?;
        let mut found = self.read_section(origin, &top);
        if self.file.has_projects {
            found |= self.read_projects(origin, &top)?;
        }
        // A plugin may leave out the key, and list its servers at the top.
        if !found && !self.file.shared && origin.scope == Scope::Plugin {
            self.read_entries(origin, top);
            return Ok(());
        }
        match self.stranger(&top, found) {
            Some(member) => Err(self.unknown_shape(member)),
            None => Ok(()),
        }
    }

    /// Says whether it held a map of servers, even an empty one.
    fn read_section(&mut self, origin: &Rc<Origin>, section: &[Member<'a>]) -> bool {
        let claude = if origin.host.id == CLAUDE_CODE { CLAUDE_SETTINGS } else { &[] };
        for key in claude.iter().chain(origin.host.never_ask) {
            let Some(member) = self.document.find(section, key) else { continue };
            let (name, value) = (key.join("."), member.node.value());
            // Claude Code writes empty lists for every project that it has seen.
            if !(name.ends_with("McpjsonServers") && value.as_array().is_some_and(Vec::is_empty)) {
                let line = self.document.line(member.offset);
                self.inventory.settings.push(Setting { origin: origin.clone(), name, line, value });
            }
        }
        let maps = self.file.servers.iter().filter_map(|key| self.document.find(section, key));
        let maps: Vec<_> = maps.collect();
        maps.iter().for_each(|map| self.read_map(origin, map));
        !maps.is_empty()
    }

    fn read_map(&mut self, origin: &Rc<Origin>, map: &Member<'a>) {
        if let Some(entries) = self.document.members(map.node) {
            return self.read_entries(origin, entries);
        }
        match map.node.value() {
            Value::Null => {}
            // A plugin's manifest may name the file that holds its servers.
            Value::String(name) if origin.scope == Scope::Plugin && self.file.shared => {
                let root = plugin_root(origin.path.parent().unwrap_or(&origin.path));
                let path: PathBuf = root.join(name).components().collect();
                if !self.inventory.files.iter().any(|read| read.path == path) {
                    let file = File { shared: false, ..*self.file };
                    self.inventory.require(Origin { path, ..Origin::clone(origin) }, &file);
                }
            }
            _ => self.complain(origin, map, "is not an object with a server under each name"),
        }
    }

    fn read_entries(&mut self, origin: &Rc<Origin>, entries: Vec<Member>) {
        for entry in entries {
            let (line, value) = (self.document.line(entry.offset), entry.node.value());
            // Plain JSON has no comments, so people write them as members.
            if value.is_string() && entry.name.starts_with(['/', '_', '$', '#']) {
                continue;
            }
            match Server::read(origin.clone(), entry.name.clone(), line, value) {
                Ok(server) => self.inventory.servers.push(server),
                Err(reason) => self.complain(origin, &entry, &reason),
            }
        }
    }

    fn read_projects(&mut self, origin: &Origin, top: &[Member<'a>]) -> Result<bool, Unreadable> {
        let Some(projects) = self.document.find(top, &["projects"]) else { return Ok(false) };
        let fault = || self.document.fault(projects.offset, "`projects` is not an object");
        let mut found = false;
        for project in self.document.members(projects.node).ok_or_else(fault)? {
            let folder = PathBuf::from(&project.name);
            let local =
                Origin { scope: Scope::Local, project: Some(folder.clone()), ..origin.clone() };
            let local = Rc::new(local);
            match self.document.members(project.node) {
                Some(section) => found |= self.read_section(&local, &section),
                None => self.complain(&local, &project, "is not an object"),
            }
            self.inventory.projects.push(folder);
        }
        Ok(found)
    }

    /// A member that may hold servers, in a place where the host does not look for them.
    fn stranger<'m>(&self, top: &'m [Member<'a>], found: bool) -> Option<&'m Member<'a>> {
        let squash = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
        let known = |name: &str| self.file.servers.iter().any(|key| *key == [name]);
        let like_a_map = |name: &str| {
            hosts::ANY_SERVERS.iter().any(|key| matches!(key, [it] if squash(it) == squash(name)))
        };
        let nothing_else = !found && !self.file.shared;
        top.iter().find(|member| {
            let filled = || self.document.members(member.node).is_none_or(|it| !it.is_empty());
            let harmless =
                known(&member.name) || member.name == "$schema" || member.name == "inputs";
            !self.file.servers.is_empty()
                && !harmless
                && (nothing_else || like_a_map(&member.name))
                && filled()
        })
    }

    fn unknown_shape(&self, member: &Member) -> Unreadable {
        let mut keys: Vec<_> =
            self.file.servers.iter().map(|key| format!("`{}`", key.join("."))).collect();
        keys.dedup();
        let (name, keys) = (secrets::mask_text(&member.name), keys.join(" or "));
        let reason = format!("cannot read servers from `{name}`: they belong under {keys}");
        self.document.fault(member.offset, &reason)
    }

    fn complain(&mut self, origin: &Rc<Origin>, member: &Member, reason: &str) {
        let reason = format!("`{}` {reason}", secrets::mask_text(&member.name));
        let why = self.document.fault(member.offset, &reason);
        self.inventory.problems.push(Problem { origin: origin.clone(), why });
    }
}
