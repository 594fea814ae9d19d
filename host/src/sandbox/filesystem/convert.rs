//! The view's values in WASI's terms.

use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    DescriptorStat, DescriptorType, ErrorCode, MetadataHashValue, NewTimestamp, PathFlags,
};
use wasmtime_wasi::p2::{FsError, FsResult};

use crate::workspace::{Fault, Follow, Instant, Kind, Status, now};

const NANOS: i64 = 1_000_000_000;

/// A refusal traps, which ends the call whatever the guest would have made of an errno.
impl From<Fault> for FsError {
    fn from(fault: Fault) -> Self {
        Self::from(match fault {
            Fault::Refused(refusal) => return Self::trap(refusal),
            Fault::NotFound => ErrorCode::NoEntry,
            Fault::Exists => ErrorCode::Exist,
            Fault::NotFolder => ErrorCode::NotDirectory,
            Fault::IsFolder => ErrorCode::IsDirectory,
            Fault::NotEmpty => ErrorCode::NotEmpty,
            Fault::LinkLoop => ErrorCode::Loop,
            Fault::NotPermitted => ErrorCode::Access,
            Fault::Invalid => ErrorCode::Invalid,
            Fault::NameTooLong => ErrorCode::NameTooLong,
            Fault::Special => ErrorCode::Unsupported,
            Fault::BadHandle => ErrorCode::BadDescriptor,
            Fault::Io(error) => error.into(),
        })
    }
}

impl From<PathFlags> for Follow {
    fn from(flags: PathFlags) -> Self {
        if flags.contains(PathFlags::SYMLINK_FOLLOW) { Self::Yes } else { Self::No }
    }
}

impl From<Kind> for DescriptorType {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::File => Self::RegularFile,
            Kind::Folder => Self::Directory,
            Kind::Link => Self::SymbolicLink,
            Kind::Other => Self::CharacterDevice,
        }
    }
}

impl From<Status> for DescriptorStat {
    fn from(status: Status) -> Self {
        // WASI has no time before 1970.
        let time = |time: Instant| {
            Some(Datetime {
                seconds: (time.max(0) / NANOS) as u64,
                nanoseconds: (time.max(0) % NANOS) as u32,
            })
        };
        Self {
            type_: status.kind.into(),
            link_count: status.links,
            size: status.size,
            data_access_timestamp: time(status.accessed),
            data_modification_timestamp: time(status.modified),
            status_change_timestamp: time(status.changed),
        }
    }
}

impl From<Status> for MetadataHashValue {
    fn from(status: Status) -> Self {
        // wasi-libc takes the lower half for the inode, and has no device to go with it.
        Self { lower: status.inode ^ status.device.rotate_left(40), upper: status.device }
    }
}

pub fn instant(time: NewTimestamp) -> FsResult<Option<Instant>> {
    match time {
        NewTimestamp::NoChange => Ok(None),
        NewTimestamp::Now => Ok(Some(now())),
        NewTimestamp::Timestamp(Datetime { seconds, nanoseconds }) => {
            let nanos = i128::from(seconds) * i128::from(NANOS) + i128::from(nanoseconds);
            Ok(Some(nanos.try_into().map_err(|_| ErrorCode::Overflow)?))
        }
    }
}
