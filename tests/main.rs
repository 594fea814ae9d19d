//! End-to-end tests: each drives the real binary in a scratch folder.

#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod clients;
mod files;
mod mcp;
mod search;
mod shell;
mod support;
mod utilities;
