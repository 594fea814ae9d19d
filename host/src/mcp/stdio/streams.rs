//! Standard input and output, without a thread where the platform allows it.
//!
//! A pipe or socket on Unix is made non-blocking and used from the runtime's own thread. Anything
//! else (Windows, a terminal, a plain file) goes through tokio's threads.

use std::io;

use tokio::io::{AsyncRead, AsyncWriteExt};

pub type Source = Box<dyn AsyncRead + Send + Unpin>;

pub enum Sink {
    #[cfg(unix)]
    Direct(std::fs::File),
    Threaded,
}

impl Sink {
    /// Writes as much as can be written without waiting.
    #[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix can write at once"))]
    pub fn write_now(&self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            #[cfg(unix)]
            Self::Direct(file) => match io::Write::write(&mut &*file, bytes) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(0),
                written => written,
            },
            Self::Threaded => Ok(0),
        }
    }

    pub async fn write_all(&self, bytes: &[u8]) -> io::Result<()> {
        match self {
            // Registered for this write alone: a socket that stayed registered would wake the
            // server each time the client read a reply.
            #[cfg(unix)]
            Self::Direct(file) => {
                let copy = file.try_clone()?;
                tokio::net::unix::pipe::Sender::from_file_unchecked(copy)?.write_all(bytes).await
            }
            Self::Threaded => {
                let mut stdout = tokio::io::stdout();
                stdout.write_all(bytes).await?;
                stdout.flush().await
            }
        }
    }
}

/// Puts the descriptors back as they were, since whoever started the server may share them.
#[derive(Default)]
pub struct Restore {
    #[cfg(unix)]
    flags: Vec<(std::os::fd::BorrowedFd<'static>, rustix::fs::OFlags)>,
}

#[cfg(not(unix))]
pub fn open() -> io::Result<(Source, Sink, Restore)> {
    Ok((Box::new(tokio::io::stdin()), Sink::Threaded, Restore::default()))
}

#[cfg(unix)]
pub fn open() -> io::Result<(Source, Sink, Restore)> {
    let mut restore = Restore::default();
    let source: Source = match restore.unblock(rustix::stdio::stdin())? {
        Some(file) => Box::new(tokio::net::unix::pipe::Receiver::from_file_unchecked(file)?),
        None => Box::new(tokio::io::stdin()),
    };
    let sink = restore.unblock(rustix::stdio::stdout())?.map_or(Sink::Threaded, Sink::Direct);
    Ok((source, sink, restore))
}

#[cfg(unix)]
impl Restore {
    /// A non-blocking copy of `stream`, if it is a pipe or a socket.
    fn unblock(
        &mut self,
        stream: std::os::fd::BorrowedFd<'static>,
    ) -> io::Result<Option<std::fs::File>> {
        use rustix::fs::{FileType, OFlags, fcntl_getfl, fcntl_setfl, fstat};
        let kind = FileType::from_raw_mode(fstat(stream)?.st_mode);
        if !matches!(kind, FileType::Fifo | FileType::Socket) {
            return Ok(None);
        }
        let flags = fcntl_getfl(stream)?;
        fcntl_setfl(stream, flags | OFlags::NONBLOCK)?;
        self.flags.push((stream, flags));
        Ok(Some(stream.try_clone_to_owned()?.into()))
    }
}

#[cfg(unix)]
impl Drop for Restore {
    fn drop(&mut self) {
        // Last first: input and output may be one socket.
        for (stream, flags) in self.flags.drain(..).rev() {
            let _ = rustix::fs::fcntl_setfl(stream, flags);
        }
    }
}
