//! `/dev/stdin`, and the `/dev/fd/63` of a process substitution, exist only inside the interpreter.
//! While a command runs, those that it names are copied to the call's private `/dev`.

use std::fs;
use std::path::{Path, PathBuf};

use bashkit::{FileSystem, Result};
use toolcell_command::Finished;

use crate::bytes;

pub struct Lent {
    path: PathBuf,
    /// Whatever is in it afterwards is then the command's output.
    was_empty: bool,
}

pub async fn lend(args: &[String], files: &dyn FileSystem) -> Result<Vec<Lent>> {
    let mut lent: Vec<Lent> = Vec::new();
    for (_, name) in args.iter().filter_map(|arg| arg.split_once("/dev/")) {
        let path = PathBuf::from(format!("/dev/{name}"));
        explain_if_endless(&path);
        let numbered = name.strip_prefix("fd/").is_some_and(|number| number.parse::<u32>().is_ok());
        let content = match name {
            "stdout" | "stderr" | "fd/1" | "fd/2" => Vec::new(),
            _ if name == "stdin" || numbered => match files.read_file(&path).await {
                Ok(content) => bytes::decode(content),
                Err(_) => continue,
            },
            _ => continue,
        };
        if lent.iter().all(|other| other.path != path) {
            fs::create_dir_all("/dev/fd")?;
            fs::write(&path, &content)?;
            lent.push(Lent { path, was_empty: content.is_empty() });
        }
    }
    Ok(lent)
}

/// A cell reads a file to its end, so there can be no device that has none.
pub fn explain_if_endless(path: &Path) {
    if matches!(path.to_str(), Some("/dev/zero" | "/dev/random" | "/dev/urandom")) {
        let path = path.display();
        toolcell_command::notice(&format!("there is no {path}; use `truncate -s` or `shuf -r`"));
    }
}

pub async fn take_back(
    lent: Vec<Lent>,
    files: &dyn FileSystem,
    finished: &mut Finished,
) -> Result<()> {
    for Lent { path, was_empty } in lent {
        // A shell that the command started may have lent the same one, and removed it.
        let written = if was_empty { fs::read(&path).unwrap_or_default() } else { Vec::new() };
        let _ = fs::remove_file(&path);
        match path.to_str() {
            Some("/dev/stdout" | "/dev/fd/1") => finished.stdout.extend(written),
            Some("/dev/stderr" | "/dev/fd/2") => finished.stderr.extend(written),
            _ if written.is_empty() => {}
            _ => files.append_file(&path, bytes::encode(written).as_bytes()).await?,
        }
    }
    Ok(())
}
