//! The operations that change a view, each after the rules that it must pass.

use std::sync::Arc;

use super::content::Content;
use super::resolve::{Follow, Resolved, Zone};
use super::stage::MAX_DEPTH;
use super::tree::Spot;
use super::{Access, OpenFile, SCRATCH, View};
use crate::refusal::Word;
use crate::workspace::fault::{Fault, Result};
use crate::workspace::path::{self, MAX_PATH_BYTES};
use crate::workspace::status::{Instant, Kind};

/// No tool may make a program that runs as someone else.
pub(super) const SET_ID_BITS: u32 = 0o6000;

impl View {
    pub(super) fn create_file(&mut self, resolved: &Resolved) -> Result<OpenFile> {
        self.check_writable(resolved, Kind::File)?;
        Ok(OpenFile::new(self.put_new(&resolved.path, Kind::File)?, None))
    }

    pub(super) fn open_to_write(
        &mut self,
        resolved: &Resolved,
        truncate: bool,
    ) -> Result<OpenFile> {
        self.check_writable(resolved, Kind::File)?;
        // A commit replaces the file, which its mode would not stop.
        if resolved.existing()?.mode & 0o222 == 0 {
            return Err(Fault::NotPermitted);
        }
        let inode = Arc::clone(&self.node(&resolved.path)?.inode);
        if truncate {
            inode.staged.lock().replace_content(Content::new(&self.spool));
        }
        self.tree.open(&resolved.path)
    }

    pub fn create_folder(&mut self, typed: &str) -> Result<()> {
        let resolved = self.resolve(without_final_slash(typed), Follow::No)?;
        if resolved.status.is_some() {
            return Err(Fault::Exists);
        }
        self.check_writable(&resolved, Kind::Folder)?;
        self.put_new(&resolved.path, Kind::Folder).map(drop)
    }

    pub fn remove_file(&mut self, typed: &str) -> Result<()> {
        let resolved = self.resolve_entry(typed)?;
        match resolved.existing()?.kind {
            Kind::Folder => return Err(Fault::IsFolder),
            // Undo could not bring it back.
            Kind::Other => return Err(Fault::Special),
            kind => self.check_writable(&resolved, kind)?,
        }
        self.take(&resolved.path).map(drop)
    }

    pub fn remove_folder(&mut self, typed: &str) -> Result<()> {
        let resolved = self.resolve_entry(typed)?;
        if resolved.existing()?.kind != Kind::Folder {
            return Err(Fault::NotFolder);
        }
        self.check_writable(&resolved, Kind::Folder)?;
        self.check_empty(&resolved.path)?;
        self.take(&resolved.path).map(drop)
    }

    pub fn rename(&mut self, typed_from: &str, typed_to: &str) -> Result<()> {
        let (from, to) = (self.resolve_entry(typed_from)?, self.resolve_entry(typed_to)?);
        let kind = from.existing()?.kind;
        let key = |path: &str| self.workspace().key(path, path).into_owned();
        let (from_key, to_key) = (key(&from.path), key(&to.path));
        match (kind, to.status.filter(|_| from_key != to_key).map(|status| status.kind)) {
            _ if from.path == to.path => return Ok(()),
            _ if from_key != to_key && path::is_within(&from_key, &to_key) => {
                return Err(Fault::Invalid);
            }
            _ if from_key != to_key && path::is_within(&to_key, &from_key) => {
                return Err(Fault::NotEmpty);
            }
            (Kind::Other, _) | (_, Some(Kind::Other)) => return Err(Fault::Special),
            (Kind::Folder, Some(Kind::Folder)) => self.check_empty(&to.path)?,
            (Kind::Folder, Some(_)) => return Err(Fault::NotFolder),
            (_, Some(Kind::Folder)) => return Err(Fault::IsFolder),
            (Kind::File | Kind::Link, _) if to.wants_folder => return Err(Fault::NotFolder),
            _ => {}
        }
        self.check_writable(&from, kind)?;
        self.check_writable(&to, kind)?;
        let below = self.check_below_move(&from.path, &to.path, kind)?;

        if self.file_system(path::parent(&from.path))?
            != self.file_system(path::parent(&to.path))?
        {
            // Children first: a folder that is cut loose no longer shows the disk's entries.
            for path in below.iter().rev().chain([&from.path]) {
                self.copy_in(path)?;
            }
        }
        let node = self.take(&from.path)?;
        if let Some(replaced) = to.status.filter(|_| from_key != to_key) {
            self.take(&to.path)?;
            // Saving by rename cannot copy the mode in WASI, and must not lose it.
            if node.origin.is_none() && (kind, replaced.kind) == (Kind::File, Kind::File) {
                node.inode.staged.lock().mode.get_or_insert(replaced.mode);
            }
        }
        self.put(&to.path, node).map(drop)
    }

    pub fn set_mode(&mut self, typed: &str, mode: u32) -> Result<()> {
        let resolved = self.resolve(typed, Follow::Yes)?;
        let status = resolved.existing()?;
        if status.kind == Kind::Other
            || mode > 0o7777
            || (status.kind == Kind::File && mode & !status.mode & SET_ID_BITS != 0)
        {
            return Err(Fault::NotPermitted);
        }
        self.check_writable(&resolved, status.kind)?;
        self.node(&resolved.path)?.inode.staged.lock().mode = Some(mode);
        Ok(())
    }

    pub fn set_modified(&mut self, typed: &str, follow: Follow, time: Instant) -> Result<()> {
        let resolved = self.resolve(typed, follow)?;
        match resolved.existing()?.kind {
            Kind::Other => return Err(Fault::Special),
            kind => self.check_writable(&resolved, kind)?,
        }
        self.node(&resolved.path)?.inode.staged.lock().modified = Some(time);
        Ok(())
    }

    /// Resolves a name that is to be removed or replaced: never what a link leads to, and never a root.
    fn resolve_entry(&self, typed: &str) -> Result<Resolved> {
        let name = without_final_slash(typed);
        let resolved = Resolved { wants_folder: name != typed, ..self.resolve(name, Follow::No)? };
        let holds_root = self.workspace().roots().any(|root| path::is_within(&resolved.path, root));
        match resolved.status {
            _ if resolved.zone == Zone::Above => Err(self.outside(typed).into()),
            _ if holds_root || SCRATCH.contains(&resolved.path.as_str()) => {
                Err(Fault::NotPermitted)
            }
            _ if matches!(path::split(name).1, "." | "..") => Err(Fault::Invalid),
            Some(status) if resolved.wants_folder && status.kind != Kind::Folder => {
                Err(Fault::NotFolder)
            }
            _ => Ok(resolved),
        }
    }

    pub(super) fn check_writable(&self, resolved: &Resolved, kind: Kind) -> Result<()> {
        let shown = resolved.spellings.first().unwrap_or(&resolved.path);
        match (resolved.zone, &self.access) {
            (Zone::Above, _) => Err(self.outside(shown).into()),
            (Zone::Null, _) => Err(Fault::NotPermitted),
            (Zone::Workspace, Access::Read(rule)) => {
                let shown = self.workspace().display(shown);
                let reason =
                    format!("this call may only read ({rule}), and tried to change {shown}.");
                Err(Word::Denied.because(reason).by(rule.clone()).into())
            }
            _ => resolved
                .spellings
                .iter()
                .chain([&resolved.path])
                .try_for_each(|path| self.check_path(path, kind, shown)),
        }
    }

    fn check_path(&self, path: &str, kind: Kind, shown: &str) -> Result<()> {
        if path.len() > MAX_PATH_BYTES || path::names(path).count() > MAX_DEPTH {
            return Err(Fault::NameTooLong);
        }
        self.check_visible(path, kind != Kind::File, shown)?;
        let Some(rule) = self.workspace().protected(path, kind != Kind::File) else {
            return Ok(());
        };
        let shown = self.workspace().display(shown);
        let reason = format!(
            "changing {shown} would change a protected path ({rule}). Tell the user what to change there."
        );
        Err(Word::Denied.because(reason).by(rule).into())
    }

    /// A move counts for everything beneath it, at both ends. Gives those paths.
    pub(super) fn check_below_move(&self, from: &str, to: &str, kind: Kind) -> Result<Vec<String>> {
        let below = if kind == Kind::Folder { self.tree.descendants(from)? } else { Vec::new() };
        for (path, kind) in &below {
            self.check_path(path, *kind, from)?;
            self.check_path(
                &path::join(to, path::below(from, path).unwrap_or_default()),
                *kind,
                to,
            )?;
        }
        Ok(below.into_iter().map(|(path, _)| path).collect())
    }

    /// A folder that holds only hidden entries looks empty to the tool, which must learn why it stays.
    pub(super) fn check_empty(&self, folder: &str) -> Result<()> {
        let mut hidden = None;
        for (name, kind) in self.tree.entries(folder)? {
            match self.check_visible(&path::join(folder, &name), kind != Kind::File, folder) {
                Ok(()) => return Err(Fault::NotEmpty),
                Err(refusal) => hidden = Some(refusal),
            }
        }
        hidden.map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    /// Equal for two folders that one rename can join. `None` in the call's own `/tmp`.
    fn file_system(&self, mut path: &str) -> Result<Option<(u64, String)>> {
        let Some((root, _)) = self.workspace().disk.locate(path) else { return Ok(None) };
        while matches!(self.tree.spot(path), Spot::Staged(node) if node.origin.is_none()) {
            path = path::parent(path);
        }
        // Windows has no device numbers here; there the first name is the drive.
        let drive = path::names(&root.path).next().filter(|_| cfg!(windows)).unwrap_or_default();
        Ok(Some((self.tree.status(path)?.device, drive.to_owned())))
    }
}

fn without_final_slash(typed: &str) -> &str {
    Some(typed.trim_end_matches('/')).filter(|name| !name.is_empty()).unwrap_or(typed)
}
