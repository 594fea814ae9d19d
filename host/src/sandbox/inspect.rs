//! Reads what a component offers from its type, and says what is wrong with one that cannot be used.

use anyhow::{Context, Result, bail, ensure};

use super::engine::Sandbox;
use super::plain;
use super::program::Program;
use super::tool::{Access, Manifest, TOOLS_EXPORT};

const RUN_EXPORT: &str = "wasi:cli/run@0.2";

/// What the user adds a component as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Tools,
    Command,
}

impl Sandbox {
    /// Compiles and links the component, and runs none of it. `None` for one that lists its own tools.
    pub fn inspect(&self, program: &Program, role: Role) -> Result<Option<Manifest>> {
        let wasm = program.wasm()?;
        match wasm.first_chunk() {
            Some(b"\0asm\x01\0\0\0") => bail!(
                "it is a core WebAssembly module, not a component; build it for wasm32-wasip2"
            ),
            Some([0, b'a', b's', b'm', ..]) => {}
            _ => bail!("it is not a WebAssembly binary"),
        }
        self.compile(program).context("it is cut short, damaged or beyond this engine")?;
        let component =
            program.link(self).context("it needs an import that toolcell lacks")?.component();
        let (engine, shape) = (component.engine(), component.component_type());
        let exports =
            |prefix: &str| shape.exports(engine).any(|(name, _)| name.starts_with(prefix));

        if role == Role::Command {
            ensure!(exports(RUN_EXPORT), "it is not a program: it does not export {RUN_EXPORT}");
            // A command runs within the shell's call, where this import would be honoured.
            ensure!(
                !program.imports("toolcell:tool/spawn"),
                "it imports toolcell:tool/spawn, which is for the built-in shell alone"
            );
            return Ok(Some(Manifest { tools: Vec::new(), commands: vec![program.name.clone()] }));
        }
        if exports(TOOLS_EXPORT) {
            return Ok(None);
        }
        ensure!(
            !exports("toolcell:"),
            "it was built for another version of toolcell, not for {TOOLS_EXPORT}"
        );
        // It cannot say what it needs, so it gets what it could use, and its changes are reviewed.
        let access = if program.imports("wasi:filesystem/") { Access::Write } else { Access::None };
        let tools = plain::tools(component, &wasm, access)?;
        ensure!(
            !tools.is_empty() || !exports(RUN_EXPORT),
            "it is a program; add it with --command NAME"
        );
        Ok(Some(Manifest { tools, commands: Vec::new() }))
    }
}

impl Program {
    /// Whether an import's name starts so. It must have been inspected.
    pub fn imports(&self, prefix: &str) -> bool {
        self.if_linked().map(|linked| linked.component()).is_some_and(|component| {
            let shape = component.component_type();
            shape.imports(component.engine()).any(|(name, _)| name.starts_with(prefix))
        })
    }
}
