//! An MCP server whose every tool is a WebAssembly component on a private view of one workspace.
//!
//! Start at `call`. Imports run one way:
//! cli → mcp → call → catalog, approval, log → sandbox → workspace → policy.

pub mod approval;
pub mod call;
pub mod catalog;
pub mod cli;
pub mod clients;
pub mod identity;
pub mod log;
pub mod mcp;
pub mod net;
pub mod places;
pub mod policy;
pub mod refusal;
pub mod sandbox;
pub mod text;
pub mod workspace;

/// `BYTES` from the system's random source, in hex.
pub fn random_id<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has a random source");
    hex::encode(bytes)
}
