//! What is known of a file without opening it.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    File,
    Folder,
    Link,
    /// A FIFO, a socket or a device. It never opens.
    Other,
}

/// Nanoseconds since 1970.
pub type Instant = i64;

pub fn instant(time: SystemTime) -> Instant {
    match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(since) => since.as_nanos().try_into().unwrap_or(Instant::MAX),
        Err(before) => {
            before.duration().as_nanos().try_into().map_or(Instant::MIN, |nanos: Instant| -nanos)
        }
    }
}

pub fn system_time(time: Instant) -> SystemTime {
    let span = Duration::from_nanos(time.unsigned_abs());
    if time < 0 { SystemTime::UNIX_EPOCH - span } else { SystemTime::UNIX_EPOCH + span }
}

pub fn now() -> Instant {
    instant(SystemTime::now())
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    pub user: u32,
    pub group: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Status {
    pub kind: Kind,
    pub size: u64,
    pub mode: u32,
    pub owner: Owner,
    pub links: u64,
    pub device: u64,
    pub inode: u64,
    pub created: Option<Instant>,
    pub modified: Instant,
    pub accessed: Instant,
    pub changed: Instant,
}

impl Status {
    /// Whether nothing has been done to it between the two looks. Work inside a folder is not work on it.
    pub fn is_unchanged(&self, earlier: &Self) -> bool {
        let stamp = |status: &Self| {
            (status.device, status.inode, status.size, status.mode, status.modified, status.changed)
        };
        self.kind == earlier.kind && (self.kind == Kind::Folder || stamp(self) == stamp(earlier))
    }

    /// Something that a call makes now, as the platform would make it.
    pub fn new(kind: Kind) -> Self {
        let (owner, umask) = *CREATOR;
        let mode = match kind {
            Kind::Link => 0o777,
            Kind::Folder => 0o777 & !umask,
            Kind::File | Kind::Other => 0o666 & !umask,
        };
        let now = now();
        Self {
            kind,
            mode,
            owner,
            links: 1,
            created: Some(now),
            modified: now,
            accessed: now,
            changed: now,
            ..Self::default()
        }
    }
}

static CREATOR: std::sync::LazyLock<(Owner, u32)> = std::sync::LazyLock::new(|| {
    #[cfg(unix)]
    {
        use rustix::process::{getegid, geteuid, umask};
        // Reading the mask means setting it; a file made in that instant is only more private.
        let mask = umask(rustix::fs::Mode::from_raw_mode(0o077));
        umask(mask);
        #[allow(clippy::useless_conversion, reason = "a mode is 16 bits wide on macOS")]
        (Owner { user: geteuid().as_raw(), group: getegid().as_raw() }, u32::from(mask.bits()))
    }
    #[cfg(not(unix))]
    (Owner::default(), 0o022)
});
