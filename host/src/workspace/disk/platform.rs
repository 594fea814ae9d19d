//! What each platform spells its own way for an open file.

use std::fs::File;
use std::io;

use crate::workspace::status::Owner;

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, offset);
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::write_all_at(file, bytes, offset);
    #[cfg(windows)]
    return io::Seek::seek(&mut &*file, io::SeekFrom::Start(offset))
        .and_then(|_| io::Write::write_all(&mut &*file, bytes));
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    let old = file.metadata()?.permissions();
    let mut new = old.clone();
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        new.set_mode(old.mode() & !0o7777 | mode);
    }
    #[cfg(not(unix))]
    new.set_readonly(mode & 0o222 == 0);
    // A file system with one mode for all files may refuse even to be told that mode.
    if new == old { Ok(()) } else { file.set_permissions(new) }
}

#[cfg(unix)]
pub fn set_owner(file: &File, owner: Owner) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let now = file.metadata()?;
    if (now.uid(), now.gid()) == (owner.user, owner.group) {
        return Ok(());
    }
    fchown(file, Some(owner.user), Some(owner.group))
}

#[cfg(not(unix))]
pub fn set_owner(_: &File, _: Owner) -> io::Result<()> {
    Ok(())
}

/// Gives a file's replacement its access list, labels and tags, as far as the user may set them.
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub fn keep_extended_attributes(old: &File, new: &File) {
    use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fsetxattr};
    // Asking with no room, to learn the length, gives 0 in some releases of rustix.
    fn fetch(get: impl Fn(&mut [u8]) -> rustix::io::Result<usize>) -> Option<Vec<u8>> {
        let mut bytes = vec![0; 256];
        loop {
            match get(&mut bytes) {
                Ok(length) if length < bytes.len() => return Some(bytes[..length].to_vec()),
                // macOS fills the room with the start of a resource fork, and reports no error.
                Ok(_) | Err(rustix::io::Errno::RANGE) => bytes.resize(bytes.len() * 2, 0),
                Err(_) => return None,
            }
        }
    }
    let names = fetch(|buffer| flistxattr(old, buffer)).unwrap_or_default();
    // Writing to a program takes its capabilities away, and so does replacing it.
    for name in names
        .split(|&byte| byte == 0)
        .filter(|name| !name.is_empty() && *name != b"security.capability")
    {
        if let Some(value) = fetch(|buffer| fgetxattr(old, name, buffer)) {
            // The system keeps some names to itself, and gives the new file its own.
            let _ = fsetxattr(new, name, &value, XattrFlags::empty());
        }
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn keep_extended_attributes(_: &File, _: &File) {}

/// Whether it is on ext4, XFS or Btrfs, whose ways are known.
#[cfg(target_os = "linux")]
pub fn is_on_native_file_system(open: impl std::os::fd::AsFd) -> bool {
    const MAGIC_NUMBERS: [u32; 3] = [0xEF53, 0x5846_5342, 0x9123_683E];
    rustix::fs::fstatfs(open).is_ok_and(|system| MAGIC_NUMBERS.contains(&(system.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
pub fn is_on_native_file_system<T>(_: T) -> bool {
    false
}

/// A hint that lets the syncs of several files share one wait. It promises nothing by itself.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "no safe crate has sync_file_range")]
pub fn start_writing_back(file: &File) {
    // SAFETY: the call takes no pointer, and `file` keeps the descriptor open.
    unsafe {
        libc::sync_file_range(
            std::os::fd::AsRawFd::as_raw_fd(file),
            0,
            0,
            libc::SYNC_FILE_RANGE_WRITE,
        )
    };
}

#[cfg(not(target_os = "linux"))]
pub fn start_writing_back(_: &File) {}
