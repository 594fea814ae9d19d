//! `wasi:cli/environment`: what the cell was started with, and nothing of the host's.

use wasmtime::component::{HasSelf, Linker};
use wasmtime_wasi::p2::bindings::cli::environment;

use super::cell::Cell;

pub fn link(linker: &mut Linker<Cell>) -> wasmtime::Result<()> {
    environment::add_to_linker::<_, HasSelf<_>>(linker, |cell| cell)
}

impl environment::Host for Cell {
    fn get_environment(&mut self) -> wasmtime::Result<Vec<(String, String)>> {
        Ok(self.process.env.clone())
    }

    fn get_arguments(&mut self) -> wasmtime::Result<Vec<String>> {
        Ok(self.process.args.clone())
    }

    fn initial_cwd(&mut self) -> wasmtime::Result<Option<String>> {
        self.knows_cwd = true;
        Ok(self.process.cwd.clone())
    }
}
