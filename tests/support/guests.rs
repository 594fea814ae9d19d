//! Builds the tests' own components.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Builds the workspace at `folder`, given from `tests/`, and gives the folder of its `.wasm` files.
/// Examples are in `examples/` there. Call it once for each workspace, from a `LazyLock`.
pub fn build(folder: &str) -> PathBuf {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("guests");
    let built = Command::new(env!("CARGO"))
        .args([
            "build",
            "--release",
            "--locked",
            "--target",
            "wasm32-wasip2",
            "--workspace",
            "--lib",
            "--examples",
        ])
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests").join(folder))
        .env("CARGO_TARGET_DIR", &target)
        .env("CARGO_BUILD_BUILD_DIR", &target)
        .env_remove("RUSTFLAGS")
        .output()
        .unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    target.join("wasm32-wasip2/release")
}
