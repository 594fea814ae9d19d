//! End-to-end tests: each drives the real binary in a scratch folder.

#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod addons;
mod clients;
mod core;
mod files;
mod manifests;
mod mcp;
mod search;
mod shell;
mod support;
mod utilities;
