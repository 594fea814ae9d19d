//! The only code that knows wasmtime: the engine, its cache, the cell, and a file for each capability.

// Defines `bindings!`: wasmtime's `bindgen!` on `wit/`, wherever build.rs found that.
include!(concat!(env!("OUT_DIR"), "/bindings.rs"));

mod attributes;
mod cache;
mod cell;
mod channel;
mod config;
mod engine;
mod environment;
mod filesystem;
mod given;
mod history;
mod http;
mod inspect;
mod plain;
mod program;
mod scan;
mod spare;
mod spawn;
mod thread;
mod tool;

pub use cell::{Powers, Progress};
pub use engine::Sandbox;
pub use history::Ledger;
pub use http::{HostRule, Network};
pub use inspect::Role;
pub use plain::MAX_NAME_CHARACTERS;
pub use program::{Program, Source};
pub use spawn::Shell;
pub use thread::{leave_protocol_thread, off_thread, off_thread_in_two};
pub use tool::{
    Access, BlobResource, Content, Manifest, Media, Ran, Reply, TextResource, ToolSpec,
};
