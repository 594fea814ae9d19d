//! `toolcell:tool/attributes`: modes and owners, which WASI lacks, on the same view.

use wasmtime::component::{HasSelf, Linker};

use super::cell::Cell;
use super::tool::bindings::toolcell::tool::attributes::{self, Problem};
use crate::workspace::{Fault, Follow, Kind, Status};

pub fn link(linker: &mut Linker<Cell>) -> wasmtime::Result<()> {
    attributes::add_to_linker::<_, HasSelf<_>>(linker, |cell| cell)
}

impl attributes::Host for Cell {
    fn stat(
        &mut self,
        path: String,
        follow: bool,
    ) -> wasmtime::Result<Result<attributes::Status, Problem>> {
        let follow = if follow { Follow::Yes } else { Follow::No };
        answer(self.status_of(&self.absolute(&path), follow).map(Into::into))
    }

    fn set_mode(&mut self, path: String, mode: u32) -> wasmtime::Result<Result<(), Problem>> {
        answer(self.view().and_then(|mut view| view.set_mode(&self.absolute(&path), mode)))
    }
}

impl Cell {
    /// For our own interfaces, whose paths reach the host as they were typed.
    pub fn absolute(&self, path: &str) -> String {
        crate::workspace::path::absolute(self.process.cwd.as_deref().unwrap_or("/"), path)
    }
}

/// A refusal ends the call; any other fault is the guest's to handle.
pub(super) fn answer<T>(result: Result<T, Fault>) -> wasmtime::Result<Result<T, Problem>> {
    Ok(Err(match result {
        Ok(value) => return Ok(Ok(value)),
        Err(Fault::Refused(refusal)) => return Err(refusal.into()),
        Err(Fault::NotFound) => Problem::NotFound,
        Err(Fault::NotFolder) => Problem::NotAFolder,
        Err(Fault::LinkLoop) => Problem::LinkLoop,
        Err(Fault::NotPermitted) => Problem::NotPermitted,
        Err(_) => Problem::Other,
    }))
}

impl From<Kind> for attributes::Kind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::File => Self::File,
            Kind::Folder => Self::Folder,
            Kind::Link => Self::Link,
            Kind::Other => Self::Other,
        }
    }
}

impl From<Status> for attributes::Status {
    fn from(
        Status { kind, size, mode, owner, links, created, modified, accessed, changed, .. }: Status,
    ) -> Self {
        Self {
            kind: kind.into(),
            size,
            mode,
            user: owner.user,
            group: owner.group,
            links,
            created,
            modified,
            accessed,
            changed,
        }
    }
}
