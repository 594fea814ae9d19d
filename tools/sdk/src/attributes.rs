//! What `std::fs` cannot say or do under WASI: modes, owners, link counts and creation times.

use std::io;
use std::path::Path;

#[cfg(target_family = "wasm")]
use crate::bindings::toolcell::tool::attributes as host;
use crate::bindings::toolcell::tool::attributes::Problem;
pub use crate::bindings::toolcell::tool::attributes::{Instant, Kind, Status};
#[cfg(not(target_family = "wasm"))]
use crate::native as host;

/// The raw OS error, in a cell, of a loop of links. `ErrorKind` has no stable name for it.
pub const LINK_LOOP: i32 = 32;

/// Describes a path or, with `follow`, what a link there leads to.
pub fn stat(path: impl AsRef<Path>, follow: bool) -> io::Result<Status> {
    Ok(host::stat(&absolute(path.as_ref())?, follow)?)
}

/// The names in a folder, in byte order, and what each is. Several times as quick as `fs::read_dir`.
pub fn list(folder: impl AsRef<Path>) -> io::Result<Vec<(String, Kind)>> {
    #[cfg(target_family = "wasm")]
    return crate::folder::list(folder.as_ref());
    #[cfg(not(target_family = "wasm"))]
    return host::list(folder.as_ref());
}

/// Stages new permission bits, as in `0o755`. Follows links.
pub fn set_mode(path: impl AsRef<Path>, mode: u32) -> io::Result<()> {
    Ok(host::set_mode(&absolute(path.as_ref())?, mode)?)
}

fn absolute(path: &Path) -> io::Result<String> {
    let path = std::path::absolute(path)?.into_os_string();
    path.into_string().map_err(|_| io::ErrorKind::InvalidFilename.into())
}

impl From<Problem> for io::Error {
    fn from(problem: Problem) -> Self {
        match problem {
            Problem::NotFound => io::ErrorKind::NotFound.into(),
            Problem::NotAFolder => io::ErrorKind::NotADirectory.into(),
            Problem::NotPermitted => io::ErrorKind::PermissionDenied.into(),
            Problem::LinkLoop => Self::from_raw_os_error(LINK_LOOP),
            Problem::Other => io::ErrorKind::Other.into(),
        }
    }
}
