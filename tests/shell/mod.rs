//! End to end: `run_command`.

pub mod cases;
mod limits;
mod refusals;
mod results;
mod review;

use crate::support::{Client, Scratch};

/// A small workspace, and a server that allows everything.
fn shell() -> (Scratch, Client) {
    let scratch = Scratch::new();
    scratch.write("a.txt", "one\ntwo\n").write("src/b.txt", "two\nthree\n");
    let client = scratch.serve_allowing();
    (scratch, client)
}
