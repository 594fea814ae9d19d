//! Which tools and commands exist.

mod arguments;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

pub use arguments::for_each_string;

use crate::sandbox::{Manifest, Program, Source, ToolSpec};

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
