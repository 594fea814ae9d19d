//! `wasi:config/store`: the granted variables again, for components that read their settings this way.

use wasmtime::component::{ComponentType, Linker, Lower};

use super::cell::Cell;

/// A draft's version matches only itself, so each that toolchains use is linked.
const INTERFACES: [&str; 3] = [
    "wasi:config/runtime@0.2.0-draft",
    "wasi:config/store@0.2.0-draft",
    "wasi:config/store@0.2.0-rc.1",
];

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "the interface names errors that a list in memory cannot have")]
enum Error {
    #[component(name = "upstream")]
    Upstream(String),
    #[component(name = "io")]
    Io(String),
}

pub fn link(linker: &mut Linker<Cell>) -> wasmtime::Result<()> {
    for interface in INTERFACES {
        let mut store = linker.instance(interface)?;
        store.func_wrap("get", |cell, (key,): (String,)| {
            let found = cell.data().scope.powers.env.iter().find(|(name, _)| *name == key);
            Ok((Ok::<_, Error>(found.map(|(_, value)| value.clone())),))
        })?;
        store.func_wrap("get-all", |cell, (): ()| {
            Ok((Ok::<_, Error>(cell.data().scope.powers.env.clone()),))
        })?;
    }
    Ok(())
}
