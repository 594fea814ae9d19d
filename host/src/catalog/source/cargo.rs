//! Builds a crate into a component with the user's own cargo.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

const TARGET: &str = "wasm32-wasip2";

#[derive(Deserialize)]
struct Manifest {
    package: Package,
}

#[derive(Deserialize)]
struct Package {
    name: String,
}

/// The part of cargo's `compiler-artifact` message that says what was made, and from what.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

/// Gives the package's name and the file that was built.
pub fn build(folder: &Path) -> Result<(String, PathBuf)> {
    let manifest = dunce::canonicalize(folder.join("Cargo.toml"))
        .context("it has no Cargo.toml; build it with its own tools, then add the .wasm file")?;
    let Manifest { package } = toml::from_str(&std::fs::read_to_string(&manifest)?)
        .map_err(|error| anyhow::anyhow!("its Cargo.toml names no package: {}", error.message()))?;
    let built = Command::new("cargo")
        .args([
            "build",
            "--release",
            "--target",
            TARGET,
            "--message-format=json-render-diagnostics",
        ])
        .current_dir(folder)
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo; is Rust installed?")?;
    ensure!(
        built.status.success(),
        "cargo failed. If it lacks the target, run: rustup target add {TARGET}"
    );

    let files: Vec<_> = built
        .stdout
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice::<Artifact>(line).ok())
        .filter(|artifact| {
            dunce::canonicalize(&artifact.manifest_path).is_ok_and(|path| path == manifest)
        })
        .flat_map(|artifact| artifact.filenames)
        .filter(|file| file.extension().is_some_and(|extension| extension == "wasm"))
        .collect();
    match &files[..] {
        [file] => Ok((package.name, file.clone())),
        [] => bail!("it makes no .wasm file; set `crate-type = [\"cdylib\"]` under [lib]"),
        _ => bail!("it makes several .wasm files; add one of {files:?}"),
    }
}
