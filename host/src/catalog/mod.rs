//! Which tools and commands exist.

mod arguments;
mod candidate;
pub mod grant;
mod live;
mod rules;
mod schema;
pub mod source;
mod store;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use anyhow::Result;

pub use arguments::for_each_string;
pub use candidate::Candidate;
pub use live::LiveCatalog;
pub use store::Store;

use crate::sandbox::{Manifest, Program, Source, ToolSpec};
use crate::text;

/// A component of `tools/`, as build.rs embeds it.
struct Embedded {
    name: &'static str,
    digest: &'static str,
    wasm: &'static [u8],
    /// What it answers when asked, kept beside its source so that start-up compiles nothing.
    manifest: &'static str,
}

static EMBEDDED: &[Embedded] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

pub struct Tool {
    pub spec: ToolSpec,
    pub program: Arc<Program>,
    validator: OnceLock<Result<jsonschema::Validator, String>>,
}

impl Tool {
    fn is_of_built_in(&self, component: &str) -> bool {
        self.program.is_built_in() && self.program.name == component
    }

    /// The shell may run commands, and has a use even where it may not write.
    pub fn is_shell(&self) -> bool {
        self.is_of_built_in("shell")
    }

    pub fn uses_history(&self) -> bool {
        self.is_of_built_in("history")
    }
}

#[derive(Clone, Default)]
pub struct Catalog {
    pub programs: Vec<Arc<Program>>,
    /// In the order that `tools/list` gives.
    pub tools: Vec<Arc<Tool>>,
    pub commands: Arc<BTreeMap<String, Arc<Program>>>,
}

impl Catalog {
    pub fn built_in() -> Self {
        let mut catalog = Self::default();
        for Embedded { name, digest, wasm, manifest } in EMBEDDED {
            let manifest =
                serde_json::from_str(manifest).expect("a test checks each built-in manifest");
            catalog.add(Program::new(name, digest, Source::Embedded(wasm)), manifest);
        }
        catalog
    }

    /// With what the store holds, leaving out loudly what is unsound. Programs that `earlier` has loaded stay loaded.
    fn with_added(&self, store: &Store, earlier: &Self) -> Self {
        self.with_stored(store, earlier, |problem| text::warn(format_args!("{problem:#}")))
    }

    /// With what the store holds, for a caller that has no use for what is unsound.
    pub fn with_sound(&self, store: &Store) -> Self {
        self.with_stored(store, self, drop)
    }

    fn with_stored(&self, store: &Store, earlier: &Self, report: impl Fn(anyhow::Error)) -> Self {
        let mut catalog = self.clone();
        for name in store.names().map_err(&report).unwrap_or_default() {
            if let Err(problem) = catalog.add_stored(store, &name, earlier) {
                report(
                    problem
                        .context(format!("{name} is left out until you add it again or remove it")),
                );
            }
        }
        catalog
    }

    fn add_stored(&mut self, store: &Store, name: &str, earlier: &Self) -> Result<()> {
        let record = store.record(name)?;
        self.check_room(name, &record.manifest)?;
        let program = store.program(name, &record)?;
        let loaded = earlier.programs.iter().find(|known| known.pin() == program.pin());
        self.add(loaded.cloned().unwrap_or(program), record.manifest);
        Ok(())
    }

    fn pins(&self) -> impl Iterator<Item = (&str, &str)> {
        self.programs.iter().map(|program| program.pin())
    }

    fn add(&mut self, program: Arc<Program>, manifest: Manifest) {
        let tool =
            |spec| Arc::new(Tool { spec, program: program.clone(), validator: OnceLock::new() });
        self.tools.extend(manifest.tools.into_iter().map(tool));
        Arc::make_mut(&mut self.commands)
            .extend(manifest.commands.into_iter().map(|name| (name, program.clone())));
        self.programs.push(program);
    }

    pub fn tool(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.iter().find(|tool| tool.spec.name == name)
    }
}
