//! An MCP server whose every tool is a WebAssembly component on a private view of one workspace.
//!
//! Start at `call`. Imports run one way:
//! cli → mcp → call → catalog, approval, log → sandbox → workspace → policy.

pub mod cli;
pub mod clients;
pub mod identity;
pub mod log;
pub mod mcp;
pub mod net;
pub mod places;
pub mod policy;
pub mod text;
