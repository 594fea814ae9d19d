//! Lists a folder through WASI itself. wasi-libc would have the host stat every entry, for an
//! inode number that std does not show.

use std::io;
use std::path::Path;

use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{
    DescriptorFlags, DescriptorType, DirectoryEntry, ErrorCode, OpenFlags, PathFlags,
};

use crate::attributes::Kind;

pub fn list(folder: &Path) -> io::Result<Vec<(String, Kind)>> {
    let absolute = std::path::absolute(folder)?;
    // std's attempt fails alike, with the error as its callers know it.
    listed(&absolute)
        .map_err(|code| std::fs::read_dir(folder).err().unwrap_or(io::Error::other(code)))
}

fn listed(absolute: &Path) -> Result<Vec<(String, Kind)>, ErrorCode> {
    let preopens = preopens::get_directories();
    let holders =
        preopens.iter().filter_map(|(root, at)| Some((root, absolute.strip_prefix(at).ok()?)));
    let (root, below) =
        holders.min_by_key(|(_, below)| below.as_os_str().len()).ok_or(ErrorCode::NoEntry)?;
    let below = Path::new(".").join(below);
    let (follow, flags) = (PathFlags::SYMLINK_FOLLOW, DescriptorFlags::READ);
    let folder = root.open_at(follow, &below.to_string_lossy(), OpenFlags::DIRECTORY, flags)?;
    let (listing, mut entries) = (folder.read_directory()?, Vec::new());
    while let Some(DirectoryEntry { type_, name }) = listing.read_directory_entry()? {
        let kind = match type_ {
            DescriptorType::RegularFile => Kind::File,
            DescriptorType::Directory => Kind::Folder,
            DescriptorType::SymbolicLink => Kind::Link,
            _ => Kind::Other,
        };
        entries.push((name, kind));
    }
    Ok(entries)
}
