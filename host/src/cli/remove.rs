//! `toolcell remove`: uninstall a component, sound or not.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::catalog::Store;
use crate::log::{Entry, Event, Log};
use crate::places::Places;
use crate::sandbox::Sandbox;

/// Uninstall a component or command that `add` installed
#[derive(clap::Args)]
pub struct Args {
    name: String,
}

pub fn run(Args { name }: Args) -> Result<ExitCode> {
    let places = Places::find()?;
    let store = Store::new(&places);
    let names = store.names()?;
    let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    ensure!(names.contains(&name), "no added component is named `{name}`; there are: {known}");
    let digest = store.digest(&name);
    store.lock()?.remove(&name).with_context(|| format!("cannot remove {name}"))?;
    if let Some(digest) = &digest {
        Sandbox::new(places.compiled_code(), 1).forget(&name, digest);
    }
    let detail = digest.map(|digest| format!("sha256 {digest}"));
    Log::new(&places).record(&Entry { detail, ..Entry::new(Event::Remove, &name, "ok") });
    writeln!(anstream::stdout(), "Removed {name}.")?;
    Ok(ExitCode::SUCCESS)
}
