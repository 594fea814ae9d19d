//! A shell function's call takes a few KiB of the stack in the cell's memory, which is 1 MiB by default.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "wasi") {
        println!("cargo::rustc-link-arg=-zstack-size={}", 4 << 20);
    }
}
