//! The flags that several subcommands share, and the policy files that they read.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};

use crate::places::{self, Places};
use crate::policy::{File, Layer, Policy};

/// The user's policy, or `chosen` in its place, over the administrator's.
pub fn read_policy(places: &Places, chosen: Option<&Path>) -> Result<Policy> {
    let read = |layer, path: &Path, required: bool| {
        let text = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && !required => String::new(),
            other => other.with_context(|| format!("cannot read {}", path.display()))?,
        };
        File::parse(layer, &path.display().to_string(), &text)
    };
    let user = read(Layer::User, chosen.unwrap_or(&places.user_policy()), chosen.is_some())?;
    Ok(Policy::new(
        user,
        read(Layer::Administrator, Path::new(places::ADMINISTRATOR_POLICY), false)?,
    ))
}
