//! The files that the interpreter itself opens: for redirections, globs, tests and scripts.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};
use std::{fs, str};

use bashkit::{DirEntry, FileSystem, FileSystemExt, FileType, Metadata, Result, async_trait};
use toolcell_sdk::attributes::{self, Kind};

use crate::programs::{self, Programs};
use crate::script::Script;
use crate::{bytes, devices};

/// The cell's file system, with a stub for each program in the usual folders.
pub struct Files {
    pub programs: Arc<Programs>,
}

impl Files {
    /// The answer for a path in a program folder, which the host would refuse as outside.
    fn stub<'a>(&self, path: &'a Path) -> Option<io::Result<&'a str>> {
        let name = programs::in_program_folder(path.to_str()?)?;
        Some(if self.programs.has_stub(name) { Ok(name) } else { Err(not_found()) })
    }

    fn describe(&self, path: &Path, follow: bool) -> Result<Metadata> {
        if let Some(stub) = self.stub(path) {
            return Ok(stub.map(|_| Metadata { mode: 0o755, ..plain(FileType::File) })?);
        }
        if programs::FOLDERS.iter().any(|folder| Path::new(folder).starts_with(path)) {
            return Ok(Metadata { mode: 0o755, ..plain(FileType::Directory) });
        }
        let status = attributes::stat(path, follow).map_err(worded)?;
        let time = |nanos| UNIX_EPOCH + Duration::from_nanos(u64::try_from(nanos).unwrap_or(0));
        Ok(Metadata {
            file_type: match status.kind {
                Kind::File => FileType::File,
                Kind::Folder => FileType::Directory,
                Kind::Link => FileType::Symlink,
                Kind::Other => FileType::Fifo,
            },
            size: status.size,
            mode: status.mode,
            modified: time(status.modified),
            created: time(status.created.unwrap_or(status.modified)),
        })
    }

    /// bashkit would take a Python script or a native program for a shell script, and run its lines.
    fn check_not_foreign(&self, path: &Path, content: &[u8]) -> Result<()> {
        let first = content.split(|byte| *byte == b'\n').next().unwrap_or_default();
        let kind = match first.strip_prefix(b"#!").and_then(|line| str::from_utf8(line).ok()) {
            Some(line) => line
                .split_whitespace()
                .filter_map(|word| word.rsplit('/').next())
                .find(|word| *word != "env" && !word.starts_with('-'))
                .filter(|interpreter| !self.programs.has(interpreter))
                .map(|interpreter| format!("needs {interpreter}")),
            None => first.contains(&0).then(|| "is a native program".to_owned()),
        };
        match kind {
            Some(kind) if self.describe(path, true)?.mode & 0o111 != 0 => {
                let advice = toolcell_command::NATIVE_ADVICE;
                withhold(path, &format!("it {kind}. {advice}"))
            }
            _ => Ok(()),
        }
    }
}

/// A script file gets the checks of a command line. It cannot be respelt, since it may be data.
fn check_script(path: &Path, content: &str) -> Result<()> {
    let shebang = content.lines().next().filter(|line| line.starts_with("#!"));
    if path.extension().is_none_or(|it| it != "sh") && !shebang.is_some_and(|it| it.contains("sh"))
    {
        return Ok(());
    }
    match Script::read(content, true) {
        Ok(script) if script.text == content => Ok(()),
        Ok(_) => {
            withhold(path, r"a script file cannot hold $'\xNN' or a long range; use printf, seq.")
        }
        Err(reason) => withhold(path, &reason),
    }
}

fn withhold(path: &Path, reason: &str) -> Result<()> {
    toolcell_command::notice(&format!("{} was not run: {reason}", path.display()));
    Err(worded(ErrorKind::PermissionDenied.into()).into())
}

fn plain(file_type: FileType) -> Metadata {
    Metadata { file_type, size: 0, mode: 0o644, modified: UNIX_EPOCH, created: UNIX_EPOCH }
}

fn not_found() -> io::Error {
    worded(ErrorKind::NotFound.into())
}

fn worded(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), toolcell_command::reason(&error))
}

/// Utilities do these, in cells of their own; the language never does.
fn left_to_utilities<T>() -> Result<T> {
    Err(io::Error::from(ErrorKind::Unsupported).into())
}

#[async_trait]
impl FileSystemExt for Files {}

#[async_trait]
impl FileSystem for Files {
    async fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        if let Some(name) = self.stub(path).transpose()? {
            // With a PATH, a name that is missing would find this stub again.
            let run = format!(r#"PATH=/dev/none {name} "$@""#);
            // The comment is how bashkit knows its own stubs, and runs them with no new shell.
            return Ok(format!("#!/bin/sh\n# bashkit builtin: {name}\n{run}\n").into());
        }
        devices::explain_if_endless(path);
        let content = fs::read(path).map_err(worded)?;
        if !self.programs.runs_files {
            return Ok(bytes::encode(content).into());
        }
        self.check_not_foreign(path, &content)?;
        let content = bytes::encode(content);
        check_script(path, &content)?;
        Ok(content.into())
    }

    async fn write_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        Ok(fs::write(path, bytes::decode(content)).map_err(worded)?)
    }

    async fn append_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        let file = fs::File::options().append(true).create(true).open(path);
        Ok(file.and_then(|mut file| file.write_all(&bytes::decode(content))).map_err(worded)?)
    }

    /// bashkit follows a link by itself, through `read_link`.
    async fn stat(&self, path: &Path) -> Result<Metadata> {
        self.describe(path, false)
    }

    async fn exists(&self, path: &Path) -> Result<bool> {
        Ok(self.describe(path, true).is_ok())
    }

    /// Only globs list folders, and they ask for no more than names and kinds.
    async fn read_dir(&self, path: &Path) -> Result<Vec<DirEntry>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(path).map_err(worded)? {
            let entry = entry?;
            let file_type = match entry.file_type()? {
                kind if kind.is_dir() => FileType::Directory,
                kind if kind.is_symlink() => FileType::Symlink,
                _ => FileType::File,
            };
            let name = entry.file_name().to_string_lossy().into_owned();
            entries.push(DirEntry { name, metadata: plain(file_type) });
        }
        Ok(entries)
    }

    async fn read_link(&self, path: &Path) -> Result<PathBuf> {
        // To name what lies outside or is hidden would end the call, even in a passing `[ -d ]`.
        if attributes::stat(path, true).is_err_and(|it| it.kind() == ErrorKind::PermissionDenied) {
            return Err(worded(ErrorKind::PermissionDenied.into()).into());
        }
        Ok(fs::read_link(path).map_err(worded)?)
    }

    async fn mkdir(&self, _path: &Path, _recursive: bool) -> Result<()> {
        left_to_utilities()
    }

    async fn remove(&self, _path: &Path, _recursive: bool) -> Result<()> {
        left_to_utilities()
    }

    async fn rename(&self, _from: &Path, _to: &Path) -> Result<()> {
        left_to_utilities()
    }

    async fn copy(&self, _from: &Path, _to: &Path) -> Result<()> {
        left_to_utilities()
    }

    async fn symlink(&self, _target: &Path, _link: &Path) -> Result<()> {
        left_to_utilities()
    }

    async fn chmod(&self, _path: &Path, _mode: u32) -> Result<()> {
        left_to_utilities()
    }
}
