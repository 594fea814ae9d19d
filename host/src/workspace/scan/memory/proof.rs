//! When an equal stamp proves equal bytes.
//!
//! A stamp includes the change time, which the kernel sets at every change and no program can set
//! back. That leaves three ways for a change to go unseen, and each is closed before a file is read:
//!
//! 1. It falls in the same clock tick as the last one. So a young stamp is not taken.
//! 2. A write has set the time but not yet copied its bytes. So such writes are waited for.
//! 3. It goes through a memory map, which sets the time only when it dirties a clean page. So dirty
//!    pages are sent to the disk, after which the next store counts as a change again.
//!
//! Only some of Linux's file systems are known to keep these promises. Elsewhere, and on network,
//! overlay and in-memory file systems, nothing is remembered.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::time::Duration;

pub use platform::{brief_status, settle};

pub use crate::workspace::disk::is_on_native_file_system as is_dependable;

use crate::workspace::disk::Folder;
use crate::workspace::{Instant, Status, now};

/// Several of the kernel's ticks, which last 10 ms at most.
pub const FINE_TICK: Duration = Duration::from_millis(40);
/// For a file system that keeps whole seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// A hash, under a key that nobody outside the process knows.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Stamp(u64);

impl Stamp {
    pub fn of(status: &Status) -> Self {
        static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        let Status { device, inode, size, modified, changed, .. } = *status;
        Self(KEY.hash_one([device, inode, size, modified as u64, changed as u64]))
    }

    /// Of an entry of `folder` or, with an empty name, of the folder itself.
    pub fn at(folder: &Folder, name: &str) -> Option<Self> {
        brief_status(folder, name).as_ref().map(Self::of)
    }

    /// None unless any change from now on will give another stamp.
    pub fn if_ripe(status: &Status) -> Option<Self> {
        let whole_seconds = status.changed % 1_000_000_000 == 0;
        let tick = if whole_seconds { COARSE_TICK } else { FINE_TICK };
        (now().saturating_sub(status.changed) > tick.as_nanos() as Instant)
            .then(|| Self::of(status))
    }
}

#[cfg(target_os = "linux")]
mod platform {
    use std::fs::File;
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, SeekFrom, seek, statat};

    use super::{Folder, Instant, Status};

    /// As much of it as a stamp takes, in one system call.
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between processors")]
    pub fn brief_status(folder: &Folder, name: &str) -> Option<Status> {
        let found = statat(folder, name, AtFlags::SYMLINK_NOFOLLOW | AtFlags::EMPTY_PATH).ok()?;
        let time = |seconds: Instant, nanos: Instant| {
            seconds.checked_mul(1_000_000_000)?.checked_add(nanos)
        };
        Some(Status {
            device: found.st_dev as u64,
            inode: found.st_ino as u64,
            size: found.st_size as u64,
            changed: time(found.st_ctime as Instant, found.st_ctime_nsec as Instant)?,
            modified: time(found.st_mtime as Instant, found.st_mtime_nsec as Instant)?,
            ..Status::default()
        })
    }

    /// Closes the second and third ways, and says whether that worked.
    #[expect(unsafe_code, reason = "no safe crate has sync_file_range")]
    pub fn settle(file: &File) -> bool {
        // Seeking data takes the lock that a write holds; on XFS, reading does.
        let waited = matches!(seek(file, SeekFrom::Data(0)), Ok(_) | Err(rustix::io::Errno::NXIO));
        let flags = libc::SYNC_FILE_RANGE_WAIT_BEFORE | libc::SYNC_FILE_RANGE_WRITE;
        // SAFETY: the call takes no pointer, and `file` keeps the descriptor open.
        let cleaned = unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, flags) } == 0;
        waited && cleaned && seek(file, SeekFrom::Start(0)).is_ok()
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use super::{Folder, Status};

    pub fn brief_status(_: &Folder, _: &str) -> Option<Status> {
        None
    }

    pub fn settle(_: &std::fs::File) -> bool {
        false
    }
}
