//! What an installation added, which the file itself cannot say: `"mcpServers": {}` may have been
//! there before, or the key may not, or the file.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::places::{self, Places};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    version: u32,
    pub entry: Value,
    pub inserted: String,
    /// The file, or the highest folder above it, that did not exist.
    pub created: Option<PathBuf>,
}

impl Receipt {
    pub fn new(entry: Value, inserted: String, created: Option<PathBuf>) -> Self {
        Self { version: VERSION, entry, inserted, created }
    }

    pub fn path(places: &Places, file: &Path) -> PathBuf {
        let name = blake3::hash(file.as_os_str().as_encoded_bytes());
        places.state.join("installs").join(format!("{name}.json"))
    }

    /// Without one the entry can still be removed, so one that cannot be read is none.
    pub fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice::<Self>(&fs::read(path).ok()?)
            .ok()
            .filter(|it| it.version == VERSION)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        Ok(places::write_whole(path, &serde_json::to_vec(self)?)?)
    }
}
