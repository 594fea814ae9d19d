//! An open folder, and what can be done to one name in it. The only user of cap-std.

use std::fs::File;
use std::io;
use std::path::Path;

use cap_fs_ext::{
    DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt, SystemTimeSpec,
};
use cap_std::fs::{Dir, FileType, Metadata, OpenOptions};

use super::checkpoint;
use crate::policy::fold;
use crate::workspace::fault::{Fault, Optional, Result};
use crate::workspace::path;
use crate::workspace::status::{Instant, Kind, Status, instant, system_time};

#[derive(Debug)]
pub struct Folder {
    dir: Dir,
    /// It was opened to be listed, and has not been. Any other is opened once more for that.
    unlisted: bool,
}

impl From<Dir> for Folder {
    fn from(dir: Dir) -> Self {
        Self { dir, unlisted: false }
    }
}

impl Folder {
    pub(super) fn open(root: &Path, rest: &str) -> Result<Self> {
        #[cfg(target_os = "linux")]
        if let Some(opened) = Self::open_at_once(rustix::fs::CWD, &root.join(rest)) {
            return opened;
        }
        Self::open_stepwise(root, rest)
    }

    /// `rest` has no dot in it, and is not empty.
    pub fn open_below(&self, rest: &str) -> Result<Self> {
        #[cfg(target_os = "linux")]
        if let Some(opened) = Self::open_at_once(self, rest.as_ref()) {
            return opened;
        }
        self.open_below_stepwise(rest)
    }

    /// None on an old kernel, or in a container that filters the call.
    #[cfg(target_os = "linux")]
    fn open_at_once(from: impl std::os::fd::AsFd, path: &Path) -> Option<Result<Self>> {
        use rustix::fs::{Mode, OFlags, ResolveFlags, openat2};
        use rustix::io::Errno;
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        match openat2(from, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
            Ok(handle) => Some(Ok(Dir::from(handle).into())),
            Err(Errno::NOSYS | Errno::PERM) => None,
            Err(errno) => Some(Err(io::Error::from(errno).into())),
        }
    }

    fn open_stepwise(root: &Path, rest: &str) -> Result<Self> {
        if root.symlink_metadata()?.is_symlink() {
            return Err(Fault::LinkLoop);
        }
        let root = Self::from(Dir::open_ambient_dir(root, cap_std::ambient_authority())?);
        if rest.is_empty() { Ok(root) } else { root.open_below_stepwise(rest) }
    }

    fn open_below_stepwise(&self, rest: &str) -> Result<Self> {
        let mut names = path::names(rest);
        let first = self.open_folder(names.next().ok_or(Fault::Invalid)?)?;
        names.try_fold(first, |folder, name| folder.open_folder(name))
    }

    pub fn open_folder(&self, name: &str) -> Result<Self> {
        if cfg!(windows) && self.status(name)?.kind != Kind::Folder {
            return Err(Fault::NotFolder);
        }
        Ok(self.dir.open_dir_nofollow(name)?.into())
    }

    /// As [`Self::open_folder`], for one that is about to be listed.
    pub fn open_folder_to_list(&self, name: &str) -> Result<Self> {
        #[cfg(target_os = "linux")]
        {
            let mut options = OpenOptions::new();
            cap_std::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_DIRECTORY);
            let file = self.dir.open_with(name, options.read(true).follow(FollowSymlinks::No))?;
            Ok(Self { dir: Dir::from_std_file(file.into_std()), unlisted: true })
        }
        #[cfg(not(target_os = "linux"))]
        self.open_folder(name)
    }

    pub fn status(&self, name: &str) -> Result<Status> {
        let status = status_of(&if name == "." {
            self.dir.dir_metadata()
        } else {
            self.dir.symlink_metadata(name)
        }?);
        // `ENV~1` is a second name for `.env` that no rule would know.
        if cfg!(windows)
            && name.contains('~')
            && self.any_name(|listed| fold(listed) == fold(name)).is_none()
        {
            return Err(Fault::Invalid);
        }
        Ok(status)
    }

    /// It does not block, even on a FIFO.
    fn open_to_read(&self, name: &str) -> Result<cap_std::fs::File> {
        let mut options = OpenOptions::new();
        Ok(self
            .dir
            .open_with(name, options.read(true).nonblock(true).follow(FollowSymlinks::No))?)
    }

    /// Opens a regular file to read. Anything else is an error at once.
    pub fn open_file(&self, name: &str) -> Result<(File, Status)> {
        let file = self.open_to_read(name)?;
        let status = status_of(&file.metadata()?);
        match status.kind {
            Kind::File => Ok((file.into_std(), status)),
            Kind::Folder => Err(Fault::IsFolder),
            Kind::Link | Kind::Other => Err(Fault::Special),
        }
    }

    pub fn read_link(&self, name: &str) -> Result<String> {
        self.dir
            .read_link_contents(name)?
            .into_os_string()
            .into_string()
            .map_err(|_| Fault::Invalid)
    }

    /// In no order. A name that is not UTF-8 is listed as near as can be, and does not open.
    pub fn each_entry(&mut self, mut take: impl FnMut(&str, Kind)) -> Result<()> {
        let unlisted = std::mem::take(&mut self.unlisted);
        Ok(self.list(unlisted, |name, kind| match kind {
            // Some file systems do not say in their listing.
            Kind::Other => take(name, self.status(name).map_or(kind, |status| status.kind)),
            kind => take(name, kind),
        })?)
    }

    pub fn entries(mut self) -> Result<Vec<(String, Kind)>> {
        let mut entries = Vec::new();
        self.each_entry(|name, kind| entries.push((name.to_owned(), kind)))?;
        Ok(entries)
    }

    /// Half the system calls of the portable way, and no allocation.
    #[cfg(target_os = "linux")]
    fn list(&self, unlisted: bool, mut take: impl FnMut(&str, Kind)) -> io::Result<()> {
        use std::os::fd::AsFd;

        use rustix::fs::{FileType, Mode, OFlags, RawDir, openat};
        /// As in the C library.
        const BUFFER_BYTES: usize = 32 << 10;
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let mut buffer = [std::mem::MaybeUninit::uninit(); BUFFER_BYTES];
        let again = (!unlisted).then(|| openat(self, c".", flags, Mode::empty())).transpose()?;
        let handle = again.as_ref().map_or(self.as_fd(), AsFd::as_fd);
        let mut entries = RawDir::new(handle, &mut buffer);
        while let Some(entry) = entries.next().transpose()? {
            let name = entry.file_name().to_string_lossy();
            match entry.file_type() {
                _ if name == "." || name == ".." => {}
                FileType::RegularFile => take(&name, Kind::File),
                FileType::Directory => take(&name, Kind::Folder),
                FileType::Symlink => take(&name, Kind::Link),
                _ => take(&name, Kind::Other),
            }
        }
        Ok(())
    }

    #[cfg(not(target_os = "linux"))]
    fn list(&self, _: bool, take: impl FnMut(&str, Kind)) -> io::Result<()> {
        self.list_portably(take)
    }

    #[cfg(any(test, not(target_os = "linux")))]
    fn list_portably(&self, mut take: impl FnMut(&str, Kind)) -> io::Result<()> {
        for entry in self.dir.entries()? {
            let entry = entry?;
            take(&entry.file_name().to_string_lossy(), kind_of(entry.file_type()?));
        }
        Ok(())
    }

    pub(super) fn any_name(&self, wanted: impl Fn(&str) -> bool) -> Option<String> {
        let names =
            self.dir.entries().ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        names.into_iter().find(|name| wanted(name))
    }

    /// The user's mask applies to `mode`.
    #[cfg_attr(not(unix), expect(unused_variables, reason = "Windows has no modes"))]
    pub fn create_file(&self, name: &str, mode: u32) -> Result<File> {
        checkpoint()?;
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::mode(&mut options, mode);
        Ok(self.dir.open_with(name, options.write(true).create_new(true))?.into_std())
    }

    pub fn create_folder(&self, name: &str) -> Result<()> {
        checkpoint()?;
        Ok(self.dir.create_dir(name)?)
    }

    /// Only an undo makes a link, to bring back one that a commit deleted.
    pub fn create_link(&self, name: &str, target: &str) -> Result<()> {
        checkpoint()?;
        #[cfg(unix)]
        self.dir.symlink_contents(target, name)?;
        #[cfg(not(unix))]
        DirExt::symlink(&self.dir, target, name)?;
        Ok(())
    }

    /// Removes a file, a link or an empty folder, if there is one.
    pub fn remove(&self, name: &str) -> Result<()> {
        let Some(status) = self.status(name).optional()? else { return Ok(()) };
        checkpoint()?;
        Ok(if status.kind == Kind::Folder {
            self.dir.remove_dir(name)
        } else {
            self.dir.remove_file_or_symlink(name)
        }?)
    }

    pub fn rename_over(&self, name: &str, to: &Self, new_name: &str) -> Result<()> {
        checkpoint()?;
        Ok(self.dir.rename(name, &to.dir, new_name)?)
    }

    /// Fails with `Exists` where the new name is taken.
    pub fn rename(&self, name: &str, to: &Self, new_name: &str) -> Result<()> {
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        {
            use rustix::fs::{RenameFlags, renameat_with};
            use rustix::io::Errno;
            checkpoint()?;
            match renameat_with(&self.dir, name, &to.dir, new_name, RenameFlags::NOREPLACE) {
                // A file system that cannot check and rename in one step.
                Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
                done => return Ok(done.map_err(io::Error::from)?),
            }
        }
        self.rename_after_a_look(name, to, new_name)
    }

    fn rename_after_a_look(&self, name: &str, to: &Self, new_name: &str) -> Result<()> {
        match to.status(new_name).optional()? {
            Some(_) => Err(Fault::Exists),
            None => self.rename_over(name, to, new_name),
        }
    }

    pub fn set_mode(&self, name: &str, mode: u32) -> Result<()> {
        checkpoint()?;
        let metadata = self.dir.symlink_metadata(name)?;
        if metadata.is_symlink() {
            return Err(Fault::LinkLoop);
        }
        let mut permissions = metadata.permissions();
        #[cfg(unix)]
        cap_std::fs::PermissionsExt::set_mode(&mut permissions, mode);
        #[cfg(not(unix))]
        permissions.set_readonly(mode & 0o222 == 0);
        Ok(self.dir.set_permissions(name, permissions)?)
    }

    pub fn set_modified(&self, name: &str, time: Instant) -> Result<()> {
        checkpoint()?;
        let time = SystemTimeSpec::Absolute(cap_std::time::SystemTime::from_std(system_time(time)));
        Ok(self.dir.set_symlink_times(name, None, Some(time))?)
    }

    /// A file or a folder, unless its mode shuts it. Windows journals modes and times itself.
    pub fn open_to_sync(&self, name: &str) -> Result<Option<File>> {
        match cfg!(unix).then(|| self.open_to_read(name)).transpose() {
            Err(Fault::NotPermitted) => Ok(None),
            opened => Ok(opened?.map(cap_std::fs::File::into_std)),
        }
    }

    /// Makes its names survive a power cut. Windows has no such call, and journals names itself.
    pub fn sync(&self) -> Result<()> {
        checkpoint()?;
        if cfg!(unix) {
            self.dir.open(".")?.sync_all()?;
        }
        Ok(())
    }
}

#[cfg(unix)]
impl std::os::fd::AsFd for Folder {
    fn as_fd(&self) -> std::os::fd::BorrowedFd<'_> {
        self.dir.as_fd()
    }
}

fn kind_of(file_type: FileType) -> Kind {
    match file_type {
        _ if file_type.is_symlink() => Kind::Link,
        _ if file_type.is_dir() => Kind::Folder,
        _ if file_type.is_file() => Kind::File,
        _ => Kind::Other,
    }
}

fn status_of(metadata: &Metadata) -> Status {
    let time = |time: io::Result<cap_std::time::SystemTime>| {
        time.ok().map(|time| instant(time.into_std()))
    };
    let (kind, modified) =
        (kind_of(metadata.file_type()), time(metadata.modified()).unwrap_or_default());
    let portable = Status {
        kind,
        size: metadata.len(),
        mode: (if kind == Kind::File { 0o644 } else { 0o755 })
            & if metadata.permissions().readonly() { 0o555 } else { 0o777 },
        links: 1,
        created: time(metadata.created()),
        modified,
        accessed: time(metadata.accessed()).unwrap_or(modified),
        changed: modified,
        ..Status::default()
    };
    #[cfg(unix)]
    let portable = {
        use cap_std::fs::MetadataExt;
        Status {
            mode: metadata.mode() & 0o7777,
            owner: crate::workspace::status::Owner { user: metadata.uid(), group: metadata.gid() },
            links: metadata.nlink(),
            device: metadata.dev(),
            inode: metadata.ino(),
            changed: metadata
                .ctime()
                .saturating_mul(1_000_000_000)
                .saturating_add(metadata.ctime_nsec()),
            ..portable
        }
    };
    portable
}

/// Linux takes the quicker ways, so these run the portable ones.
#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn opening_step_by_step_follows_no_link() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("a/b")).unwrap();
        std::os::unix::fs::symlink("a", root.join("link")).unwrap();
        let top = Folder::open(&root, "").unwrap();
        for open in [Folder::open_below, Folder::open_below_stepwise] {
            assert!(open(&top, "a/b").is_ok());
            assert!(open(&top, "link/b").optional().unwrap().is_none());
        }
        for open in [Folder::open, Folder::open_stepwise] {
            assert_eq!(
                open(&root, "a").unwrap().entries().unwrap(),
                [("b".to_owned(), Kind::Folder)]
            );
            for rest in ["link", "link/b", "missing"] {
                assert!(open(&root, rest).optional().unwrap().is_none(), "{rest}");
            }
            assert!(open(&root.join("link"), "b").is_err());
        }
    }

    #[test]
    fn a_folder_opened_to_list_is_no_link_and_lists_twice() {
        let scratch = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(scratch.path().join("a/b")).unwrap();
        std::fs::write(scratch.path().join("file"), "").unwrap();
        std::os::unix::fs::symlink("a", scratch.path().join("link")).unwrap();
        let root = Folder::open_stepwise(scratch.path(), "").unwrap();
        for name in ["link", "file"] {
            assert!(root.open_folder_to_list(name).optional().unwrap().is_none(), "{name}");
        }
        let (mut folder, mut names) = (root.open_folder_to_list("a").unwrap(), Vec::new());
        for _ in 0..2 {
            folder.each_entry(|name, _| names.push(name.to_owned())).unwrap();
        }
        assert_eq!(names, ["b", "b"]);
    }

    #[test]
    fn neither_rename_overwrites() {
        for rename in [Folder::rename, Folder::rename_after_a_look] {
            let scratch = tempfile::tempdir().unwrap();
            let folder = Folder::open_stepwise(scratch.path(), "").unwrap();
            std::fs::write(scratch.path().join("a"), "a").unwrap();
            std::fs::write(scratch.path().join("b"), "b").unwrap();
            assert!(matches!(rename(&folder, "a", &folder, "b"), Err(Fault::Exists)));
            rename(&folder, "a", &folder, "c").unwrap();
            assert_eq!(
                ["b", "c"].map(|name| std::fs::read(scratch.path().join(name)).unwrap()),
                [b"b", b"a"]
            );
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn the_portable_listing_agrees_with_the_quick_one() {
        use std::ffi::OsStr;
        use std::os::unix::ffi::OsStrExt;
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        std::fs::write(root.join(OsStr::from_bytes(b"caf\xe9")), "").unwrap();
        std::fs::create_dir(root.join("folder")).unwrap();
        std::os::unix::fs::symlink("folder", root.join("link")).unwrap();
        let folder = Folder::open(&root, "").unwrap();

        let mut portable = Vec::new();
        folder.list_portably(|name, kind| portable.push((name.to_owned(), kind))).unwrap();
        let wanted = [("caf\u{fffd}", Kind::File), ("folder", Kind::Folder), ("link", Kind::Link)];
        for mut entries in [portable, folder.entries().unwrap()] {
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            assert_eq!(entries, wanted.map(|(name, kind)| (name.to_owned(), kind)));
        }
    }
}
