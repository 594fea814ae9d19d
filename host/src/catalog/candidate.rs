//! A component on its way in: compiled, asked and checked, but not yet installed.

use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};

use super::{Catalog, Store, schema};
use crate::sandbox::{Manifest, Program, Role, Sandbox};

pub struct Candidate {
    pub program: Arc<Program>,
    pub manifest: Manifest,
    pub uses_http: bool,
}

impl Candidate {
    /// Blocks while it compiles. The only code of the component's that runs has no power at all.
    pub fn examine(sandbox: &Arc<Sandbox>, program: Arc<Program>, role: Role) -> Result<Self> {
        let manifest = match sandbox.inspect(&program, role)? {
            Some(manifest) => manifest,
            None => {
                let runtime =
                    tokio::runtime::Builder::new_current_thread().enable_time().build()?;
                let listed = runtime.block_on(sandbox.describe(program.clone()));
                let listed =
                    listed.map_err(|refusal| anyhow!("it did not list its tools: {refusal}"))?;
                // A command is added by name, by the user.
                Manifest { commands: Vec::new(), ..listed }
            }
        };
        ensure!(manifest != Manifest::default(), "it offers no tools");
        schema::check(&manifest)?;
        Ok(Self { uses_http: program.imports("wasi:http/outgoing-handler"), program, manifest })
    }

    /// Two strangers can both be `component.wasm`. One must not replace the other, and get its grant, by chance.
    pub fn check_succession(&self, store: &Store, origin: &str) -> Result<()> {
        let Ok(old) = store.record(&self.program.name) else { return Ok(()) };
        let is_offered = |name: &str| self.manifest.tools.iter().any(|tool| tool.name == name);
        ensure!(
            old.origin == origin || old.manifest.tools.iter().any(|tool| is_offered(&tool.name)),
            "an unrelated component from {} is already named {}",
            old.origin,
            self.program.name
        );
        Ok(())
    }

    pub fn install(self, store: &Store, origin: String) -> Result<()> {
        let (writer, built_in) = (store.lock()?, Catalog::built_in());
        // Another `add` may have taken one of its names while the user was deciding.
        built_in.with_sound(store).check_room(&self.program.name, &self.manifest)?;
        writer.put(&self.program, origin, self.manifest)
    }
}
