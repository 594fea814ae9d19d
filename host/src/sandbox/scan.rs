//! The batched interface for walking and scanning, as an adaptor on the view.

use wasmtime::component::Linker;

use super::cell::Cell;

pub fn link(_: &mut Linker<Cell>) -> wasmtime::Result<()> {
    Ok(())
}
