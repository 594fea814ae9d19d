//! Gets a component's bytes from where the user says they are. Only `toolcell add` comes here.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Five times a component with a whole Python interpreter in it.
const MAX_COMPONENT_MIB: u64 = 256;

pub struct Fetched {
    pub wasm: Vec<u8>,
    /// What the source suggests that the component be called.
    pub name: String,
    /// For the log and the record. It holds no password or signed query.
    pub origin: String,
}

pub fn fetch(source: &str) -> Result<Fetched> {
    read(Path::new(source))
}

fn read(path: &Path) -> Result<Fetched> {
    let read = || -> Result<Fetched> {
        ensure!(path.metadata()?.is_file(), "it is not a regular file");
        let mut wasm = Vec::new();
        std::fs::File::open(path)?.take((MAX_COMPONENT_MIB << 20) + 1).read_to_end(&mut wasm)?;
        ensure!(
            wasm.len() as u64 <= MAX_COMPONENT_MIB << 20,
            "it is larger than {MAX_COMPONENT_MIB} MiB"
        );
        let name = name_from(&path.file_name().unwrap_or_default().to_string_lossy());
        Ok(Fetched { wasm, name, origin: dunce::canonicalize(path)?.display().to_string() })
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// `My Tool.v2.wasm` gives `my-tool`.
fn name_from(file: &str) -> String {
    let stem = file.split('.').next().unwrap_or_default();
    stem.to_ascii_lowercase().replace(' ', "-")
}
