//! Decides which folders are the workspace: those named, else the client's roots, else the
//! current folder.

#![expect(deprecated, reason = "roots are deprecated from 2026-07-28, and hosts still offer them")]

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use rmcp::model::{InputRequest, InputResponses, ListRootsRequest, ListRootsResult, Root};
use rmcp::{Peer, RoleServer};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use crate::call::{Caller, Pipeline, Session};
use crate::{text, workspace};

/// How long a call waits for the roots. A client answers from memory, with nobody to ask.
const PATIENCE: Duration = Duration::from_secs(10);

/// The question's name in `inputRequests` and `inputResponses`.
const KEY: &str = "roots";

pub struct Workspace {
    /// The session of a client that has no roots, or whose roots do not count.
    pub default: Arc<Session>,
    /// Present only if no folder was named: roots never widen, or move, a named workspace.
    pub roots: Option<Roots>,
}

impl Workspace {
    pub fn fixed(default: Arc<Session>) -> Self {
        Self { default, roots: None }
    }

    /// The workspace of the user who started the server.
    pub fn local(pipeline: &Arc<Pipeline>, named: &[PathBuf]) -> Result<Self> {
        if !named.is_empty() {
            return Ok(Self::fixed(pipeline.session(named, Caller::local())?));
        }
        let current = std::env::current_dir().ok();
        let current = current.filter(|folder| !workspace::is_too_wide(folder, &pipeline.places));
        let default = pipeline.session(current.as_slice(), Caller::local())?;
        let roots = Roots {
            pipeline: pipeline.clone(),
            default: default.clone(),
            changes: AtomicU64::default(),
            answer: tokio::sync::Mutex::default(),
            last: Mutex::default(),
        };
        Ok(Self { default, roots: Some(roots) })
    }
}

pub struct Roots {
    pipeline: Arc<Pipeline>,
    default: Arc<Session>,
    /// How often the client has said that its roots changed.
    changes: AtomicU64,
    /// Its last answer, with the count of changes at which it was asked. Locked while it is asked;
    /// the lock is first come, first served, so the calls that wait for it keep their order.
    answer: tokio::sync::Mutex<(Option<u64>, Vec<Root>)>,
    last: Mutex<Option<(Vec<Root>, Arc<Session>)>>,
}

impl Roots {
    pub fn expire(&self) {
        self.changes.fetch_add(1, Ordering::Relaxed);
    }

    pub fn is_being_asked(&self) -> bool {
        self.answer.try_lock().is_err()
    }

    /// The session on the roots of a client that takes requests. It is asked once for each change.
    pub async fn ask(
        &self,
        peer: &Peer<RoleServer>,
        closing: &CancellationToken,
    ) -> Result<Arc<Session>> {
        let (asked_at, roots) = &mut *self.answer.lock().await;
        let changes = Some(self.changes.load(Ordering::Relaxed));
        if *asked_at != changes {
            let listed = tokio::select! {
                biased;
                listed = tokio::time::timeout(PATIENCE, peer.list_roots()) => listed.ok(),
                () = closing.cancelled() => None,
            };
            if listed.is_none() && !closing.is_cancelled() {
                text::warn("the client offers roots but did not list them; going on without");
            }
            *roots = listed.and_then(Result::ok).map(|it| it.roots).unwrap_or_default();
            *asked_at = changes;
        }
        self.session(roots)
    }

    /// The question as an entry of `inputRequests`.
    pub fn input_request() -> (String, InputRequest) {
        (KEY.to_owned(), InputRequest::ListRoots(ListRootsRequest::default()))
    }

    /// The session on the roots that a retry carries, if it carries any.
    pub fn returned(&self, responses: Option<&InputResponses>) -> Option<Result<Arc<Session>>> {
        let listed = ListRootsResult::deserialize(responses?.get(KEY)?);
        Some(listed.context("the roots cannot be read").and_then(|it| self.session(&it.roots)))
    }

    fn session(&self, roots: &[Root]) -> Result<Arc<Session>> {
        let mut last = self.last.lock();
        if let Some((_, session)) = last.as_ref().filter(|(known, _)| known == roots) {
            return Ok(session.clone());
        }
        let usable = |root: &Root| {
            let warn = |why: &_| text::warn(format_args!("passing over root {}: {why}", root.uri));
            self.folder(root).inspect_err(warn).ok()
        };
        let folders: Vec<_> = roots.iter().filter_map(usable).collect();
        let session = if folders.is_empty() {
            self.default.clone()
        } else {
            self.pipeline.session(&folders, Caller::local())?
        };
        *last = Some((roots.to_vec(), session.clone()));
        Ok(session)
    }

    fn folder(&self, root: &Root) -> Result<PathBuf> {
        let url = url::Url::parse(&root.uri).ok().filter(|url| url.scheme() == "file");
        let path = url.and_then(|url| url.to_file_path().ok()).context("it is not a local path")?;
        let folder = dunce::canonicalize(path)?;
        ensure!(folder.is_dir(), "it is not a folder");
        let too_wide = workspace::is_too_wide(&folder, &self.pipeline.places);
        ensure!(!too_wide, "so wide a folder is served only if it is named after `toolcell serve`");
        Ok(folder)
    }
}
