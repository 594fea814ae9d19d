//! Lists a folder through WASI itself. wasi-libc would have the host stat every entry, for an
//! inode number that nothing here uses.

use std::io;
use std::path::Path;

use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{
    DescriptorFlags, DescriptorType, DirectoryEntry, ErrorCode, OpenFlags, PathFlags,
};

pub struct Entry {
    pub name: String,
    pub is_folder: bool,
}

pub fn entries(folder: &Path) -> io::Result<Vec<Entry>> {
    let absolute = std::path::absolute(folder)?;
    // std's attempt fails alike, with the error as the rest of this crate knows it.
    listed(&absolute)
        .map_err(|code| std::fs::read_dir(folder).err().unwrap_or(io::Error::other(code)))
}

fn listed(absolute: &Path) -> Result<Vec<Entry>, ErrorCode> {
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
        entries.push(Entry { name, is_folder: type_ == DescriptorType::Directory });
    }
    Ok(entries)
}
