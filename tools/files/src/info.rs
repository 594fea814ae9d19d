//! The tools that describe a path and the workspace.

use jiff::Timestamp;
use toolcell_sdk::attributes::{self, Instant, Kind};
use toolcell_sdk::{Result, roots, tool};

use crate::problem::{self, Wanted};

/// Get the size, times, kind and permissions of a file or directory.
#[tool(access = read)]
pub fn get_file_info(#[path] path: String) -> Result<String> {
    let (_, status) = problem::read_at(&path, Wanted::Either, |path| attributes::stat(path, true))?;
    Ok(format!(
        "size: {}\ncreated: {}\nmodified: {}\naccessed: {}\n\
         isDirectory: {}\nisFile: {}\npermissions: {:03o}",
        status.size,
        status.created.map_or(Ok("unknown".into()), date)?,
        date(status.modified)?,
        date(status.accessed)?,
        status.kind == Kind::Folder,
        status.kind == Kind::File,
        status.mode & 0o777,
    ))
}

/// List the directories that these tools can reach. Relative paths start at the first.
#[tool]
pub fn list_allowed_directories() -> String {
    format!("Allowed directories:\n{}", roots().join("\n"))
}

/// As JavaScript prints a date, which is what callers of this tool have learnt to read.
fn date(instant: Instant) -> Result<String> {
    const FORMAT: &str = "%a %b %d %Y %H:%M:%S GMT+0000 (Coordinated Universal Time)";
    let time = Timestamp::from_nanosecond(instant.into()).map_err(toolcell_sdk::Error::msg)?;
    Ok(time.strftime(FORMAT).to_string())
}
