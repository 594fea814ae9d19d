//! Compiled code on disk. It is native code and is trusted, so the folder is private and no workspace shows it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use wasmtime::Engine;
use wasmtime::component::Component;

use super::program::Program;
use crate::{places, text};

/// Older builds of a component are kept this long, in case two versions of toolcell share the cache.
const SUPERSEDED_AFTER: Duration = Duration::from_secs(24 * 3600);

/// Loads the component, compiling it first if the cache lacks it.
pub fn load(folder: &Path, engine: &Engine, program: &Program) -> Result<Component> {
    let path = entry(folder, engine, program);
    if let Some(component) = read(engine, &path) {
        return Ok(component);
    }
    // Servers that start together compile each component once.
    let lock = lock(folder, program);
    if let Some(component) = read(engine, &path) {
        return Ok(component);
    }
    let code = engine.precompile_component(&program.wasm()?)?;
    let stored = lock.and_then(|_lock| write(&path, &code)).inspect(|()| sweep(folder, program));
    if let Err(error) = &stored {
        text::warn(format_args!("cannot keep compiled code in {}: {error}", folder.display()));
    }
    let component = match stored.ok().and_then(|()| read(engine, &path)) {
        Some(component) => component,
        #[expect(unsafe_code, reason = "wasmtime cannot check compiled code")]
        // SAFETY: this engine has just made these bytes.
        None => unsafe { Component::deserialize(engine, &code)? },
    };
    drop(code);
    return_freed_memory();
    Ok(component)
}

/// Whether some build of each of these very components is there. It starts no engine.
pub fn has_all<'a>(folder: &Path, mut programs: impl Iterator<Item = &'a Program>) -> bool {
    let built = entries_of(folder, "").filter(|path| path.extension() == Some("cwasm".as_ref()));
    let pin = |path: PathBuf| Some(path.file_stem()?.to_str()?.rsplit_once('.')?.0.to_owned());
    let pins: HashSet<_> = built.filter_map(pin).collect();
    programs.all(|program| pins.contains(&format!("{}.{}", program.name, program.digest)))
}

/// Deletes every build of this very component.
pub fn forget(folder: &Path, name: &str, digest: &str) {
    for path in entries_of(folder, &format!("{name}.{digest}.")) {
        // What stays only takes up room.
        let _ = fs::remove_file(path);
    }
}

fn entry(folder: &Path, engine: &Engine, program: &Program) -> PathBuf {
    let mut hasher = std::hash::DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut hasher);
    folder.join(format!("{}.{}.{:016x}.cwasm", program.name, program.digest, hasher.finish()))
}

fn entries_of(folder: &Path, prefix: &str) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(move |entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
}

fn lock(folder: &Path, program: &Program) -> io::Result<File> {
    places::create_private_folder(folder)?;
    let file = places::private_file()
        .write(true)
        .create(true)
        .open(folder.join(format!(".{}.lock", program.name)))?;
    file.lock().map(|()| file)
}

/// The file beside an entry that holds its checksum.
fn seal_of(path: &Path) -> PathBuf {
    path.with_extension("crc32")
}

/// Against damage, not forgery: whoever could write the code could write its seal.
fn checksum(code: impl Read) -> io::Result<[u8; 4]> {
    /// Few system calls, and it stays in the processor's cache.
    const PIECE_BYTES: usize = 128 << 10;
    let (mut code, mut sum) =
        (BufReader::with_capacity(PIECE_BYTES, code), crc32fast::Hasher::new());
    while let piece @ [_, ..] = code.fill_buf()? {
        sum.update(piece);
        let length = piece.len();
        code.consume(length);
    }
    Ok(sum.finalize().to_le_bytes())
}

fn read(engine: &Engine, path: &Path) -> Option<Component> {
    let file = File::open(path).ok().filter(|file| is_ours_alone(file).unwrap_or(false))?;
    // Damaged code would run all the same, outside any check.
    if fs::read(seal_of(path)).ok()? != checksum(&file).ok()? {
        return None;
    }
    #[expect(unsafe_code, reason = "wasmtime cannot check compiled code")]
    // SAFETY: only this user can have written the file, `write` put it there whole, and it is never changed in place.
    unsafe { Component::deserialize_file(engine, path) }.ok()
}

#[cfg(unix)]
fn is_ours_alone(file: &File) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    let metadata = file.metadata()?;
    Ok(metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0)
}

#[cfg(not(unix))]
fn is_ours_alone(_: &File) -> io::Result<bool> {
    Ok(true)
}

fn write(path: &Path, code: &[u8]) -> io::Result<()> {
    places::write_whole(&seal_of(path), &checksum(code)?)?;
    places::write_whole(path, code)
}

fn sweep(folder: &Path, program: &Program) {
    let is_old = |path: &PathBuf| {
        fs::metadata(path)
            .and_then(|file| file.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > SUPERSEDED_AFTER))
    };
    for path in entries_of(folder, &format!("{}.", program.name)).filter(is_old) {
        // Another process may be using it, or may have removed it.
        let _ = fs::remove_file(path);
    }
}

/// Compiling takes hundreds of megabytes, which each of its threads would keep while the server idles.
fn return_freed_memory() {
    rayon::spawn_broadcast(|_| mimalloc::collect(true));
    mimalloc::collect(true);
}
