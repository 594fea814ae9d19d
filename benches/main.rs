//! `cargo bench [-- GROUP...]`: toolcell beside its peers, in one run, through real stdio and HTTP.
//! docs/speed.md has the method.

#![expect(clippy::print_stdout, reason = "the report is the output")]
#![cfg_attr(
    target_os = "linux",
    expect(clippy::unwrap_used, reason = "a panic is how a benchmark fails")
)]

#[cfg(target_os = "linux")]
mod linux;

fn main() {
    #[cfg(target_os = "linux")]
    linux::run(&std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect::<Vec<_>>());
    #[cfg(not(target_os = "linux"))]
    println!("The benchmark reads /proc and compares with GNU tools, so it runs on Linux only.");
}
