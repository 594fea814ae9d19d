//! `wasi:filesystem` on the view, so that any component gets its rules, staging and undo unchanged.

mod convert;
mod descriptor;
mod streams;

use std::sync::Arc;

use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime_wasi::p2::bindings::filesystem::{preopens, types};
use wasmtime_wasi::p2::{FsError, FsResult};

pub(super) use streams::{WRITE_BYTES, read_some, stream_error};

use super::cell::{Cell, Charge};
use super::channel::Channel;
use crate::workspace::{Fault, Follow, Kind, OpenFile, Status, path};

pub fn link(linker: &mut Linker<Cell>) -> wasmtime::Result<()> {
    preopens::add_to_linker::<_, HasSelf<_>>(linker, |cell| cell)?;
    types::add_to_linker::<_, HasSelf<_>>(linker, |cell| cell)
}

enum Descriptor {
    /// The preopen named `/`. wasi-libc has no working folder until the guest sets one, and sends
    /// `a` and `/a` here alike. So this is the working folder for a guest that never asked for it,
    /// and the top of all paths for one that did.
    Top,
    Folder(String),
    /// With the path that opened it.
    File(Arc<OpenFile>, String),
    /// Such as `/dev/stdin`. It can only be a stream.
    Device(Arc<Channel>),
}

struct Listing {
    entries: std::vec::IntoIter<(String, Kind)>,
    _memory: Charge,
}

/// The generated traits name wasmtime-wasi's own resource types; the table holds ours under the same numbers.
fn recast<From: 'static, To: 'static>(resource: &Resource<From>) -> Resource<To> {
    if resource.owned() {
        Resource::new_own(resource.rep())
    } else {
        Resource::new_borrow(resource.rep())
    }
}

impl Cell {
    fn descriptor(&self, handle: &Resource<types::Descriptor>) -> FsResult<&Descriptor> {
        Ok(self.table.get(&recast(handle))?)
    }

    fn file(&self, handle: &Resource<types::Descriptor>) -> FsResult<&Arc<OpenFile>> {
        match self.descriptor(handle)? {
            Descriptor::File(file, _) => Ok(file),
            Descriptor::Device(_) => Err(types::ErrorCode::InvalidSeek.into()),
            _ => Err(types::ErrorCode::IsDirectory.into()),
        }
    }

    fn path_of(&self, handle: &Resource<types::Descriptor>) -> FsResult<&str> {
        Ok(match self.descriptor(handle)? {
            Descriptor::Top => {
                self.process.cwd.as_deref().filter(|_| !self.knows_cwd).unwrap_or("/")
            }
            Descriptor::Folder(path) | Descriptor::File(_, path) => path,
            Descriptor::Device(_) => return Err(types::ErrorCode::NotDirectory.into()),
        })
    }

    /// `path` is absolute.
    pub(super) fn status_of(&self, path: &str, follow: Follow) -> Result<Status, Fault> {
        match self.device(path) {
            Some(device) => Ok(device.status()),
            None => self.view()?.stat(path, follow),
        }
    }

    fn path_at(&self, handle: &Resource<types::Descriptor>, typed: &str) -> FsResult<String> {
        if typed.is_empty() {
            return Err(types::ErrorCode::NoEntry.into());
        }
        let is_top = matches!(self.descriptor(handle)?, Descriptor::Top);
        let is_absolute = is_top && !self.knows_cwd && self.given.is_absolute(typed);
        Ok(path::absolute(if is_absolute { "/" } else { self.path_of(handle)? }, typed))
    }
}

impl preopens::Host for Cell {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Resource<types::Descriptor>, String)>> {
        let Some(view) = &self.scope.powers.view else { return Ok(Vec::new()) };
        let workspace = view.lock().workspace().clone();
        let roots = workspace.entrances().map(|root| (Descriptor::Folder(root.to_owned()), root));
        let preopens = roots.chain([(Descriptor::Top, "/")]);
        preopens
            .map(|(descriptor, name)| Ok((recast(&self.table.push(descriptor)?), name.to_owned())))
            .collect()
    }
}

impl types::Host for Cell {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<types::ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> wasmtime::Result<Option<types::ErrorCode>> {
        Ok(self.table.get(&error)?.downcast_ref().copied())
    }
}

impl types::HostDirectoryEntryStream for Cell {
    async fn read_directory_entry(
        &mut self,
        listing: Resource<types::DirectoryEntryStream>,
    ) -> FsResult<Option<types::DirectoryEntry>> {
        let next = self.table.get_mut::<Listing>(&recast(&listing))?.entries.next();
        Ok(next.map(|(name, kind)| types::DirectoryEntry { type_: kind.into(), name }))
    }

    fn drop(&mut self, listing: Resource<types::DirectoryEntryStream>) -> wasmtime::Result<()> {
        Ok(self.table.delete::<Listing>(recast(&listing)).map(drop)?)
    }
}
