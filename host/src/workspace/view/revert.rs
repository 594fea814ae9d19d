//! Stages the reverse of a commit. An undo is then reviewed and committed like any other change.

use super::View;
use super::content::Content;
use super::resolve::{Follow, Resolved};
use super::tree::Node;
use crate::refusal::{Refusal, Word};
use crate::workspace::change::{Change, Side, digest, trouble};
use crate::workspace::fault::{Fault, Optional, Result};
use crate::workspace::history::Commit;
use crate::workspace::status::Kind;

impl View {
    pub fn revert(&mut self, commit: &Commit) -> Result<(), Refusal> {
        // What was committed can be taken back, whatever its size.
        self.spool.lock().lift_quota();
        self.max_paths = u64::MAX;
        self.undoes.push(commit.id.clone());
        let workspace = self.workspace().clone();
        let explain = |side: &Side, fault| {
            match (workspace.display(&side.path), fault) {
            (path, Fault::NotFound | Fault::Exists | Fault::NotEmpty | Fault::NotFolder) => Word::Conflict.because(format!(
                "{path} has changed since commit {}, and undoing it would lose that work. Undo the later change first, or edit the file.",
                commit.id
            )),
            (path, fault) => trouble(path, fault),
        }
        };

        // A file that was moved and then written is checked as it was written.
        let last_changes =
            commit.changes.chunk_by(|a, b| a.path() == b.path()).filter_map(<[_]>::last);
        for change in last_changes {
            if let Some(after) = change.after().filter(|after| after.kind != Kind::Folder) {
                let sets_mode = matches!(change, Change::Rewrite { .. } | Change::Adjust { .. });
                self.check_still(after, sets_mode).map_err(|fault| explain(after, fault))?;
            }
        }
        for change in &commit.changes {
            if let Change::Rewrite { before, after } | Change::Adjust { before, after } = change {
                let restored = self
                    .place(&after.path, after.kind)
                    .and_then(|_| self.restore(commit, before, &after.path));
                restored.map_err(|fault| explain(after, fault))?;
            }
        }
        // Out from the leaves, then in from the root, so that moves may cross or nest.
        let mut returning: Vec<(&Side, Option<Node>)> = Vec::new();
        for change in commit.changes.iter().rev() {
            match change {
                Change::Create { after } => {
                    self.take_created(after).map_err(|fault| explain(after, fault))?
                }
                Change::Move { before, after } => {
                    returning.push((
                        before,
                        Some(
                            self.take_moved(before, after)
                                .map_err(|fault| explain(after, fault))?,
                        ),
                    ));
                }
                Change::Delete { before } => returning.push((before, None)),
                Change::Rewrite { .. } | Change::Adjust { .. } => {}
            }
        }
        returning.sort_by(|a, b| a.0.path.cmp(&b.0.path));
        for (before, node) in returning {
            self.put_back(commit, before, node).map_err(|fault| explain(before, fault))?;
        }
        Ok(())
    }

    /// A path of the commit, which must still lead through real folders and be open to writing.
    fn place(&self, path: &str, kind: Kind) -> Result<Resolved> {
        let resolved = self.resolve(path, Follow::No)?;
        if resolved.path != path {
            return Err(Fault::NotFound);
        }
        self.check_writable(&resolved, kind)?;
        Ok(resolved)
    }

    /// A later change of mode is work to lose only where the undo `sets_mode`.
    fn check_still(&mut self, side: &Side, sets_mode: bool) -> Result<()> {
        let status = self.place(&side.path, side.kind)?.existing()?;
        let same = status.kind == side.kind
            && match side.kind {
                Kind::File => {
                    let now =
                        digest(self.open_to_read(&side.path)?.reader(), &mut std::io::sink())?;
                    (!sets_mode || side.has_mode(status.mode)) && Some(now) == side.digest
                }
                _ => self.tree.read_link(&side.path).optional()? == side.target,
            };
        if same { Ok(()) } else { Err(Fault::NotFound) }
    }

    fn take_created(&mut self, after: &Side) -> Result<()> {
        if self.place(&after.path, after.kind)?.existing()?.kind != after.kind {
            return Err(Fault::NotFound);
        }
        if after.kind == Kind::Folder {
            self.check_empty(&after.path)?;
        }
        self.take(&after.path).map(drop)
    }

    fn take_moved(&mut self, before: &Side, after: &Side) -> Result<Node> {
        if self.place(&after.path, after.kind)?.existing()?.kind != after.kind {
            return Err(Fault::NotFound);
        }
        self.check_below_move(&after.path, &before.path, after.kind)?;
        self.take(&after.path)
    }

    fn put_back(&mut self, commit: &Commit, before: &Side, moved: Option<Node>) -> Result<()> {
        if self.place(&before.path, before.kind)?.status.is_some() {
            return Err(Fault::Exists);
        }
        match moved {
            Some(node) => self.put(&before.path, node).map(drop),
            None => self
                .put_new(&before.path, before.kind)
                .and_then(|_| self.restore(commit, before, &before.path)),
        }
    }

    /// Makes what is at `path` as `before` was.
    fn restore(&mut self, commit: &Commit, before: &Side, path: &str) -> Result<()> {
        let content =
            commit.saved(before)?.map(|bytes| Content::copy_of(&self.spool, bytes)).transpose()?;
        let mut staged = self.node(path)?.inode.staged.lock();
        if let Some(content) = content {
            staged.replace_content(content);
        }
        (staged.mode, staged.owner, staged.modified) =
            (Some(before.mode), before.owner, before.modified);
        staged.target.clone_from(&before.target);
        Ok(())
    }
}
