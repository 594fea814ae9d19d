//! File operations through `std::fs` alone. The tests run the same script on a plain folder.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

/// Runs each line, `OPERATION PATH [ARGUMENT]`, and gives a line for its answer.
pub fn run(base: &Path, script: &str) -> String {
    let answer = |line: &str| {
        let mut words = line.splitn(3, ' ');
        let [operation, path, argument] = [(); 3].map(|()| words.next().unwrap_or_default());
        let answer = apply(operation, &base.join(path), argument, &base.join(argument));
        answer.unwrap_or_else(|error| format!("{:?}", kind_of(&error))) + "\n"
    };
    script.lines().map(answer).collect()
}

/// The standard library for WASI has no name for this one error.
fn kind_of(error: &io::Error) -> io::ErrorKind {
    const WASI_NOT_EMPTY: i32 = 55;
    match error.raw_os_error() {
        Some(WASI_NOT_EMPTY) if cfg!(target_os = "wasi") => io::ErrorKind::DirectoryNotEmpty,
        _ => error.kind(),
    }
}

fn apply(operation: &str, path: &Path, argument: &str, other: &Path) -> io::Result<String> {
    let number: u64 = argument.parse().unwrap_or_default();
    let writing = || File::options().read(true).write(true).open(path);
    match operation {
        "read" => return Ok(fs::read(path)?.escape_ascii().to_string()),
        "stat" => {
            let found = fs::metadata(path)?;
            return Ok(if found.is_dir() { "folder".to_owned() } else { found.len().to_string() });
        }
        "list" => {
            let names =
                fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().display().to_string()));
            let mut names = names.collect::<io::Result<Vec<_>>>()?;
            names.sort();
            return Ok(names.join(" "));
        }
        "watch" => {
            let (mut reader, mut seen) = (File::open(path)?, String::new());
            fs::write(path, argument)?;
            return reader.read_to_string(&mut seen).map(|_| seen);
        }
        "write" => fs::write(path, argument)?,
        "new" => File::create_new(path)?.write_all(argument.as_bytes())?,
        "append" => File::options().append(true).open(path)?.write_all(argument.as_bytes())?,
        "poke" => writing()
            .and_then(|mut file| file.seek(SeekFrom::Start(number)).and(file.write_all(b"!")))?,
        "truncate" => writing()?.set_len(number)?,
        "truncate-reading" => File::open(path)?.set_len(0)?,
        "mebibytes" => {
            let (mut file, block) = (File::create(path)?, vec![b'x'; 1 << 20]);
            (0..number).try_for_each(|_| file.write_all(&block))?;
        }
        "many" => (0..number).try_for_each(|index| fs::write(path.join(index.to_string()), "x"))?,
        "date" => writing()?
            .set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(number))?,
        "mkdir" => fs::create_dir(path)?,
        "mkdirs" => fs::create_dir_all(path)?,
        "remove" => fs::remove_file(path)?,
        "rmdir" => fs::remove_dir(path)?,
        "rmtree" => fs::remove_dir_all(path)?,
        "rename" => fs::rename(path, other)?,
        "link" => fs::hard_link(path, other)?,
        _ => return Err(io::ErrorKind::Unsupported.into()),
    }
    Ok("ok".to_owned())
}
