//! From a path as a tool typed it to the place that it means, with the rules checked on both.

use super::{NULL, SCRATCH, View};
use crate::policy::{Layer, Rule};
use crate::refusal::{Refusal, Word};
use crate::workspace::fault::{Fault, Optional, Result};
use crate::workspace::path::{self, MAX_NAME_BYTES, MAX_PATH_BYTES};
use crate::workspace::status::{Kind, Status};

/// Linux's own limit.
const MAX_LINKS: usize = 40;

/// Whether a link at the very end of a path is followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Follow {
    Yes,
    No,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Zone {
    Workspace,
    /// The call's own `/tmp` and `/dev`.
    Scratch,
    Null,
    /// A folder on the way to a root. It can be passed through and looked at, but not opened.
    Above,
}

#[derive(Debug)]
pub(super) struct Resolved {
    /// With no link or dot in it.
    pub path: String,
    pub zone: Zone,
    /// `None` where the folder exists and the last name does not.
    pub status: Option<Status>,
    /// What the path read before each link was followed.
    pub spellings: Vec<String>,
    /// It ended in a slash or a dot.
    pub wants_folder: bool,
}

impl Resolved {
    pub fn existing(&self) -> Result<Status> {
        self.status.ok_or(Fault::NotFound)
    }
}

impl View {
    /// `typed` is absolute.
    pub(super) fn resolve(&self, typed: &str, follow: Follow) -> Result<Resolved> {
        if typed.contains('\0') {
            return Err(Fault::Invalid);
        }
        let (mut pending, mut spellings, mut left_root) = (typed.to_owned(), Vec::new(), false);
        loop {
            let wants_folder = matches!(path::split(&pending).1, "" | "." | "..");
            let (plain, rest) = self.up_to_first_parent(&pending)?;
            let zone = self.zone(&plain).filter(|zone| {
                !(left_root && *zone == Zone::Scratch && !SCRATCH.contains(&plain.as_str()))
            });
            let zone = zone.ok_or_else(|| self.outside(typed))?;
            let found = self.deepest(&plain, zone);
            let is_file = matches!(&found, Ok((at, status)) if at.len() == plain.len() && status.kind == Kind::File);
            self.check_visible(&plain, !is_file, typed)?;
            let (at, status) = found?;
            let beyond = path::below(at, &plain).unwrap_or_default();
            let is_last = beyond.is_empty() && rest.is_none();

            pending = match (status.kind, rest) {
                (Kind::Link, _) if !is_last || wants_folder || follow == Follow::Yes => {
                    if spellings.len() == MAX_LINKS {
                        return Err(Fault::LinkLoop);
                    }
                    let target = path::from_typed(&self.tree.read_link(at)?);
                    let start = path::absolute(path::parent(at), &target);
                    let end = rest.map_or_else(
                        || (if wants_folder { "/" } else { "" }).to_owned(),
                        |rest| format!("/../{rest}"),
                    );
                    let next = path::join(&start, beyond) + &end;
                    // A link's target is a place on the real disk, where this `/tmp` is not.
                    left_root = true;
                    spellings.push(plain);
                    next
                }
                (Kind::Folder, Some(rest)) if beyond.is_empty() => {
                    left_root |= zone == Zone::Workspace;
                    format!("{}/{rest}", path::parent(at))
                }
                (Kind::Folder, None) if !beyond.contains('/') => {
                    let status = beyond.is_empty().then_some(status);
                    return Ok(Resolved { path: plain, zone, status, spellings, wants_folder });
                }
                (Kind::Folder, _) => return Err(Fault::NotFound),
                _ if is_last && !wants_folder => {
                    return Ok(Resolved {
                        path: plain,
                        zone,
                        status: Some(status),
                        spellings,
                        wants_folder,
                    });
                }
                _ => return Err(Fault::NotFolder),
            };
        }
    }

    /// The path up to its first `..`, without dots and with a root's alias replaced, and what follows that.
    fn up_to_first_parent<'a>(&self, pending: &'a str) -> Result<(String, Option<&'a str>)> {
        let (mut plain, mut rest, mut remaining) =
            (String::with_capacity(pending.len()), None, pending);
        while rest.is_none() && !remaining.is_empty() {
            let (name, after) = remaining.split_once('/').unwrap_or((remaining, ""));
            match name {
                "" | "." => {}
                ".." => rest = Some(after),
                _ if name.len() > MAX_NAME_BYTES => return Err(Fault::NameTooLong),
                _ => plain.extend(["/", name]),
            }
            remaining = after;
        }
        if pending.len() > MAX_PATH_BYTES {
            return Err(Fault::NameTooLong);
        }
        let workspace = &self.tree.workspace;
        let real = workspace
            .aliases
            .iter()
            .find_map(|(alias, root)| Some(path::join(root, path::below(alias, &plain)?)));
        let plain = real.unwrap_or(if plain.is_empty() { "/".to_owned() } else { plain });
        if cfg!(windows)
            && workspace.relative(&plain).flat_map(path::names).any(path::misleads_windows)
        {
            return Err(Fault::Invalid);
        }
        Ok((plain, rest))
    }

    pub(super) fn zone(&self, plain: &str) -> Option<Zone> {
        let workspace = &self.tree.workspace;
        let is_above =
            |folder: &str| workspace.entrances().any(|root| path::is_within(folder, root));
        if workspace.disk.locate(plain).is_some() {
            return Some(Zone::Workspace);
        }
        if self.has_scratch {
            if path::is_within(NULL, plain) {
                return Some(Zone::Null);
            }
            // What lies beside a workspace under `/tmp` is outside it, not scratch.
            let is_scratch = |top| {
                let first = path::below(top, plain).map(|rest| path::names(rest).next());
                first
                    .is_some_and(|first| first.is_none_or(|name| !is_above(&path::join(top, name))))
            };
            if SCRATCH.into_iter().any(is_scratch) {
                return Some(Zone::Scratch);
            }
        }
        is_above(plain).then_some(Zone::Above)
    }

    /// The longest start of `plain` that exists with no link above it.
    fn deepest<'a>(&self, plain: &'a str, zone: Zone) -> Result<(&'a str, Status)> {
        let made_up = |kind, mode| Status { mode, ..Self::identified(Status::new(kind), plain) };
        match zone {
            Zone::Above => return Ok((plain, made_up(Kind::Folder, 0o111))),
            Zone::Null => return Ok((NULL, made_up(Kind::Other, 0o666))),
            Zone::Workspace | Zone::Scratch => {}
        }
        let mut at = plain;
        loop {
            match self.tree.status(at).optional()? {
                Some(status) => return Ok((at, status)),
                None if self
                    .tree
                    .workspace
                    .disk
                    .locate(at)
                    .is_some_and(|(_, rest)| rest.is_empty()) =>
                {
                    let reason = format!(
                        "the workspace folder {at} is gone. Ask the user to bring it back."
                    );
                    return Err(Word::Failed.because(reason).into());
                }
                None => at = path::parent(at),
            }
        }
    }

    /// `shown` is the name for the message, which must not tell where a link leads.
    pub(super) fn check_visible(
        &self,
        path: &str,
        folder: bool,
        shown: &str,
    ) -> Result<(), Refusal> {
        let Some(rule) = self.tree.workspace.hidden(path, folder) else { return Ok(()) };
        let shown = self.tree.workspace.display(shown);
        let reason = format!(
            "{shown} reaches a hidden path ({rule}). Go on without it, or ask the user for what you need from it."
        );
        Err(Word::Denied.because(reason).by(rule))
    }

    pub(super) fn outside(&self, typed: &str) -> Refusal {
        let workspace = &self.tree.workspace;
        let (shown, roots) =
            (workspace.display(typed), workspace.roots().collect::<Vec<_>>().join(", "));
        let reason = format!("{shown} leads out of the workspace. Use a path inside {roots}.");
        Word::OutsideWorkspace
            .because(reason)
            .by(Rule::new(Layer::Sandbox, "the workspace's roots"))
    }
}
