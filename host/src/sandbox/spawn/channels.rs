//! The `channel` resource: a look-up in the table, and one call on the channel.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use wasmtime::component::Resource;

use super::wit::{self, Mode, Problem};
use crate::sandbox::cell::Cell;
use crate::sandbox::channel::{Channel, Position};
use crate::sandbox::leave_protocol_thread;
use crate::workspace::{Fault, Follow, Kind, OpenOptions, Opened};

pub type Shared = Arc<Channel>;
type Handle = Resource<Shared>;
type Answer<T> = wasmtime::Result<Result<T, Problem>>;

impl Cell {
    fn open_channel(&self, path: &str, mode: Mode) -> Result<Shared, Fault> {
        let path = self.absolute(path);
        if let Some(device) = self.device(&path) {
            return Ok(device);
        }
        let options = OpenOptions {
            write: mode != Mode::Read,
            create: mode != Mode::Read,
            exclusive: mode == Mode::CreateNew,
            truncate: mode == Mode::Replace,
            folder: false,
        };
        let Opened::File(file) = self.view()?.open(&path, Follow::Yes, options)? else {
            return Err(Fault::IsFolder);
        };
        let (reads, appends) = (matches!(mode, Mode::Read | Mode::ReadWrite), mode == Mode::Append);
        Ok(Arc::new(match file.status().kind {
            Kind::File => Channel::File(Position { file, offset: 0.into(), reads, appends }),
            _ => Channel::Null,
        }))
    }
}

impl wit::HostChannel for Cell {
    async fn open(&mut self, path: String, mode: Mode) -> Answer<Handle> {
        self.shell()?;
        // The first write will copy the file.
        if matches!(mode, Mode::Append | Mode::ReadWrite) {
            leave_protocol_thread().await;
        }
        Ok(match answer(self.open_channel(&path, mode))? {
            Ok(channel) => Ok(self.table.push(channel)?),
            Err(problem) => Err(problem),
        })
    }

    fn pipe(&mut self, bounded: bool) -> wasmtime::Result<(Handle, Handle)> {
        self.shell()?;
        let (reader, writer) = Channel::pipe(&self.scope, bounded);
        Ok((self.table.push(Arc::new(reader))?, self.table.push(Arc::new(writer))?))
    }

    fn inherited(&mut self) -> wasmtime::Result<Vec<(u32, Handle)>> {
        self.shell()?;
        let channels = self.process.channels.iter().cloned();
        channels.map(|(number, channel)| Ok((number, self.table.push(channel)?))).collect()
    }

    fn kind(&mut self, handle: Handle) -> wasmtime::Result<wit::Kind> {
        Ok(match **self.table.get(&handle)? {
            Channel::File(_) => wit::Kind::File,
            Channel::Reader(_) | Channel::Writer(_) => wit::Kind::Pipe,
            Channel::Captured(..) => wit::Kind::Captured,
            _ => wit::Kind::Device,
        })
    }

    fn is_file(&mut self, handle: Handle, path: String) -> wasmtime::Result<bool> {
        let Channel::File(Position { file, .. }) = &**self.table.get(&handle)? else {
            return Ok(false);
        };
        let path = self.absolute(&path);
        Ok(answer(self.view().and_then(|view| view.is_open_as(&path, file)))? == Ok(true))
    }

    async fn is_ready(&mut self, handle: Handle, milliseconds: u64) -> wasmtime::Result<bool> {
        let channel = self.table.get(&handle)?.clone();
        let deadline = self.scope.clock().saturating_add(Duration::from_millis(milliseconds));
        Ok(tokio::select! {
            biased;
            () = channel.ready() => true,
            () = self.scope.until(deadline) => false,
        })
    }

    async fn read(&mut self, handle: Handle, most: u32, delimiter: Option<u8>) -> Answer<Vec<u8>> {
        let channel = self.table.get(&handle)?.clone();
        channel.ready().await;
        answer(channel.read(most as usize, delimiter))
    }

    fn unread(&mut self, handle: Handle, bytes: u64) -> wasmtime::Result<()> {
        self.table.get(&handle)?.unread(bytes);
        Ok(())
    }

    async fn write(&mut self, handle: Handle, bytes: Vec<u8>) -> Answer<()> {
        let channel = self.table.get(&handle)?.clone();
        channel.ready().await;
        answer(channel.write(&bytes))
    }

    fn captured(&mut self, handle: Handle) -> wasmtime::Result<Option<wit::Capture>> {
        Ok(self.table.get(&handle)?.capture().map(|capture| wit::Capture {
            lines: capture.lines(),
            bytes: capture.bytes,
            start: capture.start,
        }))
    }

    fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        Ok(self.table.delete(handle).map(drop)?)
    }
}

/// A refusal ends the call; any other fault is the guest's to handle.
fn answer<T>(result: Result<T, Fault>) -> Answer<T> {
    Ok(Err(match result {
        Ok(value) => return Ok(Ok(value)),
        Err(Fault::Refused(refusal)) => return Err(refusal.into()),
        Err(Fault::NotFound) => Problem::NotFound,
        Err(Fault::Exists) => Problem::Exists,
        Err(Fault::NotFolder) => Problem::NotAFolder,
        Err(Fault::IsFolder) => Problem::IsAFolder,
        Err(Fault::LinkLoop) => Problem::LinkLoop,
        Err(Fault::NotPermitted) => Problem::NotPermitted,
        Err(Fault::NameTooLong) => Problem::NameTooLong,
        Err(Fault::BadHandle) => Problem::BadDescriptor,
        Err(Fault::Io(error)) if error.kind() == ErrorKind::BrokenPipe => Problem::BrokenPipe,
        Err(_) => Problem::Other,
    }))
}
