//! The batched interface for walking and scanning, as an adaptor on the view.

use wasmtime::component::{HasSelf, Linker, Resource};

use super::cell::{Cell, Charge};
use super::thread::leave_protocol_thread;
use crate::workspace::Fault;
use crate::workspace::scan::{self, Unstarted};
use bindings::toolcell::tool::scan as wit;

mod bindings {
    bindings!({
        world: "scanner",
        imports: { default: async | trappable },
        with: {
            "toolcell:tool/attributes": super::super::tool::bindings::toolcell::tool::attributes,
            "toolcell:tool/scan.walk": super::OpenWalk,
        },
    });
}

pub fn link(linker: &mut Linker<Cell>) -> wasmtime::Result<()> {
    wit::add_to_linker::<_, HasSelf<_>>(linker, |cell| cell)
}

/// Until its last batch, a walk counts against the call's memory.
pub struct OpenWalk(Option<(scan::Walk, Charge)>);

impl wit::Host for Cell {}

impl wit::HostWalk for Cell {
    async fn start(
        &mut self,
        folder: String,
        options: wit::Options,
    ) -> wasmtime::Result<Result<Resource<OpenWalk>, String>> {
        leave_protocol_thread().await;
        let mut charge = Charge::new(&self.scope);
        charge.add(scan::READ_AHEAD)?;
        let started = scan::Walk::start(&*self.view()?, &self.absolute(&folder), options.into());
        match started {
            Ok(walk) => Ok(Ok(self.table.push(OpenWalk(Some((walk, charge))))?)),
            Err(Unstarted::Folder(Fault::Refused(refusal))) => Err(refusal.into()),
            Err(error) => Ok(Err(error.to_string())),
        }
    }

    async fn next(
        &mut self,
        walk: Resource<OpenWalk>,
        skip_below: Option<u32>,
    ) -> wasmtime::Result<wit::Batch> {
        let OpenWalk(open) = self.table.get_mut(&walk)?;
        let batch = match open {
            Some((walk, _)) => walk.next(skip_below),
            None => scan::Batch { last: true, ..scan::Batch::default() },
        };
        open.take_if(|_| batch.last);
        Ok(batch.into())
    }

    async fn drop(&mut self, walk: Resource<OpenWalk>) -> wasmtime::Result<()> {
        Ok(self.table.delete(walk).map(drop)?)
    }
}

impl From<wit::Options> for scan::Options {
    fn from(options: wit::Options) -> Self {
        let skip = options.skip;
        Self {
            max_depth: options.max_depth,
            links: match options.links {
                wit::Links::Listed => scan::Links::Listed,
                wit::Links::Examined => scan::Links::Examined,
                wit::Links::Followed => scan::Links::Followed,
            },
            with_status: options.with_status,
            skip: scan::Skip {
                git_ignored: skip.git_ignored,
                without_repository: skip.without_repository,
                dot_ignored: skip.dot_ignored,
                ignored_above: skip.ignored_above,
                unless_start_ignored: skip.unless_start_ignored,
                dot_files: skip.dot_files,
                git_folders: skip.git_folders,
            },
            globs: options.globs.into_iter().map(|it| (it.pattern, it.ignore_case)).collect(),
            glob_prefix: options.glob_prefix,
            globs_override: options.globs_override,
            file_names: options.file_names.into_iter().map(|it| (it.glob, it.keep)).collect(),
            dropped_folders: options.dropped_folders,
            read: options.read.map(
                |wit::Reading { required, fold_case, skip_binary, list_misses }| scan::Reading {
                    required,
                    fold_case,
                    skip_binary,
                    list_misses,
                },
            ),
        }
    }
}

impl From<scan::Batch> for wit::Batch {
    fn from(
        scan::Batch { entries, names, contents, statuses, skipped, last }: scan::Batch,
    ) -> Self {
        let entry = |scan::Entry { what, depth, name_length }| wit::Entry {
            what: wit::What::from(what),
            depth,
            name_length,
        };
        let entries = entries.into_iter().map(entry).collect();
        let statuses = statuses.into_iter().map(|status| status.map(Into::into)).collect();
        Self { entries, names, contents, statuses, skipped, last }
    }
}

impl From<scan::What> for wit::What {
    fn from(what: scan::What) -> Self {
        match what {
            scan::What::Folder => Self::Folder,
            scan::What::Link => Self::Link,
            scan::What::LinkToFile => Self::LinkToFile,
            scan::What::LinkToFolder => Self::LinkToFolder,
            scan::What::Special => Self::Special,
            scan::What::File => Self::File,
            scan::What::FileRead => Self::FileRead,
            scan::What::FileMissed => Self::FileMissed,
            scan::What::NotPermitted => Self::NotPermitted,
            scan::What::LinkBroken => Self::LinkBroken,
            scan::What::LinkLoop => Self::LinkLoop,
            scan::What::LinkLeavesWorkspace => Self::LinkLeavesWorkspace,
            scan::What::NameNotUtf8 => Self::NameNotUtf8,
            scan::What::TooLarge => Self::TooLarge,
            scan::What::Failed => Self::Failed,
        }
    }
}
