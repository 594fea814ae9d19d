//! A workspace in a scratch folder, beside a home folder and a secret.

use std::path::Path;
use std::sync::Arc;

use toolcell::places::Places;
use toolcell::policy::{File, Layer, Policy};
use toolcell::workspace::Workspace;

pub const SECRET: &str = "secret";

pub fn workspace(folder: &Path) -> Arc<Workspace> {
    std::fs::create_dir_all(folder.join("ws")).unwrap();
    std::fs::write(folder.join("outside"), SECRET).unwrap();
    let [home, config, state, cache] =
        ["home", "config", "state", "cache"].map(|name| folder.join(name));
    let none = |layer| File::parse(layer, "", "").unwrap();
    let policy = Policy::new(none(Layer::User), none(Layer::Administrator));
    Arc::new(
        Workspace::open(&[folder.join("ws")], policy, &Places { home, config, state, cache })
            .unwrap()
            .0,
    )
}
