//! Each method of a WASI descriptor: a look-up in the table, and one call on the view.

use std::sync::Arc;

use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, DescriptorFlags, DescriptorStat, DescriptorType, ErrorCode, MetadataHashValue,
    NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsResult};

use super::convert::instant;
use super::streams::{FileStream, read_some};
use super::{Descriptor, Listing, recast};
use crate::sandbox::cell::{Cell, Charge};
use crate::sandbox::channel::Stream;
use crate::sandbox::leave_protocol_thread;
use crate::workspace::{Fault, Follow, OpenOptions, Opened, Status};

type Handle = Resource<types::Descriptor>;

impl Cell {
    fn status(&self, handle: &Handle) -> FsResult<Status> {
        match self.descriptor(handle)? {
            Descriptor::File(file, _) => Ok(file.status()),
            Descriptor::Device(device) => Ok(device.status()),
            _ => Ok(self.view()?.stat(self.path_of(handle)?, Follow::Yes)?),
        }
    }

    fn status_at(&self, handle: &Handle, flags: PathFlags, path: &str) -> FsResult<Status> {
        Ok(self.status_of(&self.path_at(handle, path)?, flags.into())?)
    }

    fn output(
        &mut self,
        handle: &Handle,
        offset: Option<u64>,
    ) -> FsResult<Resource<DynOutputStream>> {
        if let Descriptor::Device(device) = self.descriptor(handle)? {
            let stream = Box::new(Stream::from(device.clone()));
            return Ok(self.table.push::<DynOutputStream>(stream)?);
        }
        let file = Some(self.file(handle)?.clone())
            .filter(|file| file.is_writable())
            .ok_or(Fault::BadHandle)?;
        Ok(self.table.push::<DynOutputStream>(Box::new(FileStream { file, offset }))?)
    }
}

impl types::HostDescriptor for Cell {
    async fn open_at(
        &mut self,
        at: Handle,
        follow: PathFlags,
        path: String,
        open: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Handle> {
        let options = OpenOptions {
            write: flags.contains(DescriptorFlags::WRITE),
            create: open.contains(OpenFlags::CREATE),
            exclusive: open.contains(OpenFlags::EXCLUSIVE),
            truncate: open.contains(OpenFlags::TRUNCATE),
            folder: open.contains(OpenFlags::DIRECTORY),
        };
        // The first write will copy the file.
        if options.write && !options.truncate {
            leave_protocol_thread().await;
        }
        let path = self.path_at(&at, &path)?;
        if let Some(device) = self.device(&path).filter(|_| !options.folder) {
            return Ok(recast(&self.table.push(Descriptor::Device(device))?));
        }
        let descriptor = match self.view()?.open(&path, follow.into(), options)? {
            Opened::File(file) => Descriptor::File(Arc::new(file), path),
            Opened::Folder(path) => Descriptor::Folder(path),
        };
        Ok(recast(&self.table.push(descriptor)?))
    }

    fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        Ok(self.table.delete::<Descriptor>(recast(&handle)).map(drop)?)
    }

    fn read_via_stream(
        &mut self,
        handle: Handle,
        offset: u64,
    ) -> FsResult<Resource<DynInputStream>> {
        let stream: DynInputStream = match self.descriptor(&handle)? {
            Descriptor::Device(device) if offset == 0 => Box::new(Stream::from(device.clone())),
            _ => Box::new(FileStream { file: self.file(&handle)?.clone(), offset: Some(offset) }),
        };
        Ok(self.table.push(stream)?)
    }

    fn write_via_stream(
        &mut self,
        handle: Handle,
        offset: u64,
    ) -> FsResult<Resource<DynOutputStream>> {
        self.output(&handle, Some(offset))
    }

    fn append_via_stream(&mut self, handle: Handle) -> FsResult<Resource<DynOutputStream>> {
        self.output(&handle, None)
    }

    async fn read(
        &mut self,
        handle: Handle,
        length: u64,
        offset: u64,
    ) -> FsResult<(Vec<u8>, bool)> {
        let bytes = read_some(self.file(&handle)?, offset, length)?;
        let ended = bytes.is_empty() && length > 0;
        Ok((bytes, ended))
    }

    async fn write(&mut self, handle: Handle, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        self.file(&handle)?.write(Some(offset), &bytes)?;
        Ok(bytes.len() as u64)
    }

    async fn set_size(&mut self, handle: Handle, size: u64) -> FsResult<()> {
        Ok(self.file(&handle)?.set_length(size)?)
    }

    async fn read_directory(
        &mut self,
        handle: Handle,
    ) -> FsResult<Resource<types::DirectoryEntryStream>> {
        leave_protocol_thread().await;
        let entries = self.view()?.list(self.path_of(&handle)?)?;
        let mut memory = Charge::new(&self.scope);
        memory
            .add(entries.iter().map(|entry| size_of_val(entry) + entry.0.len()).sum())
            .map_err(Fault::from)?;
        Ok(recast(&self.table.push(Listing { entries: entries.into_iter(), _memory: memory })?))
    }

    async fn create_directory_at(&mut self, at: Handle, path: String) -> FsResult<()> {
        Ok(self.view()?.create_folder(&self.path_at(&at, &path)?)?)
    }

    async fn remove_directory_at(&mut self, at: Handle, path: String) -> FsResult<()> {
        leave_protocol_thread().await;
        Ok(self.view()?.remove_folder(&self.path_at(&at, &path)?)?)
    }

    async fn unlink_file_at(&mut self, at: Handle, path: String) -> FsResult<()> {
        Ok(self.view()?.remove_file(&self.path_at(&at, &path)?)?)
    }

    async fn rename_at(
        &mut self,
        at: Handle,
        path: String,
        new_at: Handle,
        new_path: String,
    ) -> FsResult<()> {
        leave_protocol_thread().await;
        Ok(self.view()?.rename(&self.path_at(&at, &path)?, &self.path_at(&new_at, &new_path)?)?)
    }

    async fn readlink_at(&mut self, at: Handle, path: String) -> FsResult<String> {
        Ok(self.view()?.read_link(&self.path_at(&at, &path)?)?)
    }

    /// A second name would carry a file out from under its rules.
    async fn link_at(
        &mut self,
        _: Handle,
        _: PathFlags,
        _: String,
        _: Handle,
        _: String,
    ) -> FsResult<()> {
        Err(ErrorCode::NotPermitted.into())
    }

    async fn symlink_at(&mut self, _: Handle, _: String, _: String) -> FsResult<()> {
        Err(ErrorCode::NotPermitted.into())
    }

    async fn stat(&mut self, handle: Handle) -> FsResult<DescriptorStat> {
        Ok(self.status(&handle)?.into())
    }

    async fn stat_at(
        &mut self,
        at: Handle,
        flags: PathFlags,
        path: String,
    ) -> FsResult<DescriptorStat> {
        Ok(self.status_at(&at, flags, &path)?.into())
    }

    async fn metadata_hash(&mut self, handle: Handle) -> FsResult<MetadataHashValue> {
        Ok(self.status(&handle)?.into())
    }

    async fn metadata_hash_at(
        &mut self,
        at: Handle,
        flags: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        match self.status_of(&self.path_at(&at, &path)?, flags.into()) {
            // wasi-libc asks this of each entry in a listing, and ends the listing at an error.
            Err(Fault::NotFound | Fault::NotPermitted) => {
                Ok(MetadataHashValue { lower: u64::MAX, upper: u64::MAX })
            }
            status => Ok(status?.into()),
        }
    }

    async fn is_same_object(&mut self, a: Handle, b: Handle) -> wasmtime::Result<bool> {
        let identity =
            |handle| self.status(handle).ok().map(|status| (status.device, status.inode));
        Ok(identity(&a).is_some_and(|a| Some(a) == identity(&b)))
    }

    async fn get_type(&mut self, handle: Handle) -> FsResult<DescriptorType> {
        Ok(match self.descriptor(&handle)? {
            Descriptor::File(file, _) => file.status().kind.into(),
            Descriptor::Device(_) => DescriptorType::CharacterDevice,
            _ => DescriptorType::Directory,
        })
    }

    async fn get_flags(&mut self, handle: Handle) -> FsResult<DescriptorFlags> {
        Ok(match self.descriptor(&handle)? {
            Descriptor::File(file, _) if file.is_writable() => {
                DescriptorFlags::READ | DescriptorFlags::WRITE
            }
            Descriptor::Device(_) => DescriptorFlags::READ | DescriptorFlags::WRITE,
            Descriptor::File(..) => DescriptorFlags::READ,
            _ => DescriptorFlags::READ | DescriptorFlags::MUTATE_DIRECTORY,
        })
    }

    /// The time of last access is the file system's own affair.
    async fn set_times(
        &mut self,
        handle: Handle,
        _: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        let Some(time) = instant(modified)? else { return Ok(()) };
        match self.descriptor(&handle)? {
            Descriptor::File(file, _) if file.is_writable() => Ok(file.set_modified(time)?),
            _ => Ok(self.view()?.set_modified(self.path_of(&handle)?, Follow::Yes, time)?),
        }
    }

    async fn set_times_at(
        &mut self,
        at: Handle,
        flags: PathFlags,
        path: String,
        _: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        match instant(modified)? {
            Some(time) => {
                Ok(self.view()?.set_modified(&self.path_at(&at, &path)?, flags.into(), time)?)
            }
            None => self.status_at(&at, flags, &path).map(drop),
        }
    }

    /// Only a commit reaches the disk, and it always syncs.
    async fn sync(&mut self, _: Handle) -> FsResult<()> {
        Ok(())
    }

    async fn sync_data(&mut self, _: Handle) -> FsResult<()> {
        Ok(())
    }

    async fn advise(&mut self, _: Handle, _: u64, _: u64, _: Advice) -> FsResult<()> {
        Ok(())
    }
}
