//! A scratch machine, and a client that speaks raw MCP to the real binary.

mod client;
pub mod guests;
mod scratch;

pub use client::{Answer, Client};
pub use scratch::{Scratch, Tree, tree};
