//! Builds the components in `tools/` for wasm32-wasip2 and writes the table that embeds them.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};

const TARGET: &str = "wasm32-wasip2";

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let project = project(&out)?;
    let (tools, wit) = (project.join("tools"), project.join("wit"));
    fs::write(out.join("sdk.rs"), sdk_table(&project)?)?;
    let bindgen = format!("wasmtime::component::bindgen!({{ path: {wit:?}, $($options)* }});");
    let bindings =
        format!("macro_rules! bindings {{ ({{ $($options:tt)* }}) => {{ {bindgen} }} }}");
    fs::write(out.join("bindings.rs"), bindings)?;

    // OUT_DIR is TARGET[/PLATFORM]/PROFILE/build/CRATE/out. All of those share one build of the guests.
    let mut target = out.ancestors().nth(4).context("OUT_DIR is too shallow")?.to_owned();
    if target.ends_with(env::var("TARGET")?) {
        target.pop();
    }
    let guests = target.join("guests");
    install_target()?;
    build(&tools, &guests)?;

    let mut table = String::from("&[\n");
    for name in components(&tools)? {
        let wasm = fs::read(guests.join(TARGET).join(format!("release/toolcell_{name}.wasm")))?;
        let copy = out.join(format!("{name}.wasm"));
        fs::write(&copy, &wasm)?;
        let digest = hex::encode(Sha256::digest(&wasm));
        let manifest = tools.join(&name).join("manifest.json");
        writeln!(
            table,
            "Embedded {{ name: {name:?}, digest: {digest:?}, \
             wasm: include_bytes!({copy:?}), manifest: include_str!({manifest:?}) }},"
        )?;
    }
    Ok(fs::write(out.join("embedded.rs"), table + "]")?)
}

/// The folder that holds `tools/` and `wit/`: the checkout, or a copy of what a packaged crate carries.
fn project(out: &Path) -> Result<PathBuf> {
    let host = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    if host.join("Cargo.toml.orig").exists() {
        let copy = out.join("project");
        // An earlier build in this target folder may have left files that are no longer ours.
        if copy.exists() {
            fs::remove_dir_all(&copy)?;
        }
        unpack(&host.join("bundle"), &copy)?;
        return Ok(copy);
    }
    let checkout = host.parent().context("host/ has no parent")?;
    for folder in ["tools", "wit"] {
        println!("cargo::rerun-if-changed={}", checkout.join(folder).display());
    }
    Ok(checkout.to_owned())
}

/// Cargo leaves out of a package any folder with a `Cargo.toml`, so the bundle's end in `.in`.
fn unpack(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let copy = to.join(entry.file_name().to_string_lossy().trim_end_matches(".in"));
        if entry.file_type()?.is_dir() {
            unpack(&entry.path(), &copy)?;
        } else {
            fs::write(copy, fs::read(entry.path())?)?;
        }
    }
    Ok(())
}

/// What `toolcell new` copies into a crate, by its path in the project.
fn sdk_table(project: &Path) -> Result<String> {
    let mut paths =
        ["tools/Cargo.lock", "tools/Cargo.toml", "wit/tool.wit"].map(String::from).to_vec();
    for package in ["tools/sdk", "tools/sdk-macros"] {
        paths.push(format!("{package}/Cargo.toml"));
        for entry in fs::read_dir(project.join(package).join("src"))? {
            paths.push(format!("{package}/src/{}", entry?.file_name().display()));
        }
    }
    paths.sort();
    let row = |path: &String| format!("({path:?}, include_str!({:?})),\n", project.join(path));
    Ok(format!("&[\n{}]", paths.iter().map(row).collect::<String>()))
}

/// The crates that are components: those with a `manifest.json`.
fn components(tools: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(tools)? {
        let entry = entry?;
        if entry.path().join("manifest.json").exists() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}

fn install_target() -> Result<()> {
    let rustc = Command::new(env::var("RUSTC")?)
        .args(["--print", "target-libdir", "--target", TARGET])
        .output()?;
    if Path::new(String::from_utf8(rustc.stdout)?.trim()).exists() {
        return Ok(());
    }
    match Command::new("rustup").args(["target", "add", TARGET]).stdout(Stdio::null()).status() {
        Ok(status) if status.success() => {
            println!("cargo::warning=added the {TARGET} target with rustup");
            Ok(())
        }
        _ => bail!("the {TARGET} target is missing; run: rustup target add {TARGET}"),
    }
}

fn build(tools: &Path, guests: &Path) -> Result<()> {
    // uutils rebuilds whenever the nearest lock file above its output changes. Let that not be the host's.
    fs::create_dir_all(guests)?;
    fs::File::options().append(true).create(true).open(guests.join("Cargo.lock"))?;
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--release", "--locked", "--target", TARGET])
        .current_dir(tools)
        .env("CARGO_TARGET_DIR", guests)
        .env("CARGO_BUILD_BUILD_DIR", guests)
        // The outer build's flags and lints are meant for the host.
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .stdout(Stdio::null())
        .status()?;
    ensure!(status.success(), "the components in {} did not build", tools.display());
    Ok(())
}
