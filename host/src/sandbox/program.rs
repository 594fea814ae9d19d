//! A component, by its digest, loaded when it is first needed.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use wasmparser::{Parser, Payload};
use wasmtime::component::InstancePre;

use super::cache;
use super::cell::Cell;
use super::engine::Sandbox;

pub enum Source {
    Embedded(&'static [u8]),
    File(PathBuf),
    /// One that is not yet installed.
    Memory(Vec<u8>),
}

pub struct Program {
    /// Safe in a file name.
    pub name: String,
    /// SHA-256 of the WebAssembly, in hex.
    pub digest: String,
    source: Source,
    linked: OnceLock<Linked>,
    loading: Mutex<()>,
}

struct Linked {
    ready: InstancePre<Cell>,
    /// Instantiating it runs none of its code.
    is_inert: bool,
}

impl Program {
    pub fn new(name: &str, digest: &str, source: Source) -> Arc<Self> {
        Arc::new(Self {
            name: name.to_owned(),
            digest: digest.to_owned(),
            source,
            linked: OnceLock::new(),
            loading: Mutex::new(()),
        })
    }

    pub fn of(name: &str, wasm: Vec<u8>) -> Arc<Self> {
        Self::new(name, &hex::encode(Sha256::digest(&wasm)), Source::Memory(wasm))
    }

    pub fn pin(&self) -> (&str, &str) {
        (&self.name, &self.digest)
    }

    pub fn check_pin(&self) -> Result<()> {
        self.wasm().map(drop)
    }

    pub fn is_built_in(&self) -> bool {
        matches!(self.source, Source::Embedded(_))
    }

    pub fn wasm(&self) -> Result<Cow<'_, [u8]>> {
        let path = match &self.source {
            Source::Embedded(wasm) => return Ok(Cow::Borrowed(wasm)),
            Source::Memory(wasm) => return Ok(Cow::Borrowed(wasm)),
            Source::File(path) => path,
        };
        let wasm =
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(
            hex::encode(Sha256::digest(&wasm)) == self.digest,
            "{} no longer matches its pinned digest",
            path.display()
        );
        Ok(wasm.into())
    }

    pub(super) fn if_linked(&self) -> Option<&InstancePre<Cell>> {
        self.linked.get().map(|linked| &linked.ready)
    }

    pub(super) fn if_inert(&self) -> Option<&InstancePre<Cell>> {
        self.linked.get().filter(|linked| linked.is_inert).map(|linked| &linked.ready)
    }

    /// Blocks for seconds if the cache lacks it.
    pub(super) fn link(&self, sandbox: &Sandbox) -> Result<&InstancePre<Cell>> {
        let _loading = self.loading.lock();
        if let Some(linked) = self.if_linked() {
            return Ok(linked);
        }
        // Cached code must not hide that the stored file has changed.
        let wasm = self.wasm()?;
        // A test answers for the built-in ones, so that their WebAssembly need not be paged in.
        let is_inert = self.is_built_in() || has_no_start_function(&wasm);
        drop(wasm);
        let runtime = sandbox.runtime()?;
        let ready =
            runtime.linker.instantiate_pre(&cache::load(&sandbox.cache, &runtime.engine, self)?)?;
        Ok(&self.linked.get_or_init(|| Linked { ready, is_inert }).ready)
    }
}

fn has_no_start_function(wasm: &[u8]) -> bool {
    use Payload::{ComponentStartSection, StartSection};
    let mut payloads = Parser::new(0).parse_all(wasm);
    !payloads
        .any(|it| matches!(it, Err(_) | Ok(StartSection { .. } | ComponentStartSection { .. })))
}

impl Sandbox {
    pub fn are_compiled<'a>(&self, programs: impl Iterator<Item = &'a Program>) -> bool {
        cache::has_all(&self.cache, programs)
    }

    /// Frees the room that a component's code takes in the cache.
    pub fn forget(&self, name: &str, digest: &str) {
        cache::forget(&self.cache, name, digest);
    }

    /// Puts the component's code in the cache, and keeps none of it in memory.
    pub fn compile(&self, program: &Program) -> Result<()> {
        cache::load(&self.cache, &self.runtime()?.engine, program).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_built_in_component_has_a_start_function() {
        for program in &crate::catalog::Catalog::built_in().programs {
            assert!(has_no_start_function(&program.wasm().unwrap()), "{}", program.name);
        }
    }

    #[test]
    fn a_start_function_is_seen_inside_a_component() {
        let holding = |sections: &[u8]| {
            let module = [b"\0asm\x01\0\0\0", sections].concat();
            [&b"\0asm\x0d\0\x01\0\x01"[..], &[module.len() as u8], &module].concat()
        };
        assert!(has_no_start_function(&holding(&[])));
        assert!(!has_no_start_function(&holding(&[8, 1, 0])));
    }
}
