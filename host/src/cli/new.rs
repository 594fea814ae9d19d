//! `toolcell new`: a crate with one working tool, and its own copy of the SDK.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::catalog::Catalog;
use crate::text::escape;

/// The SDK's files by their paths in the project, which build.rs lists.
static SDK: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));

/// The name becomes a crate's, a function's and a type's.
const RUST_WORDS: &str = "abstract alloc as async await become bool box break char const continue \
    core crate do dyn else enum extern false final fn for gen if impl in let loop macro match mod \
    move mut override priv pub ref return self static std str struct super tests toolcell_sdk trait \
    true try type typeof unsafe unsized use virtual where while yield";

/// Make a Rust crate with a working tool and a test
#[derive(clap::Args)]
pub struct Args {
    /// The folder to make. Its name is the component's and the tool's
    #[arg(value_name = "NAME")]
    folder: PathBuf,
}

pub fn run(Args { folder }: Args) -> Result<ExitCode> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let (tool, catalog) = (name.replace('-', "_"), Catalog::built_in());
    catalog.check_component_name(&name)?;
    ensure!(catalog.tool(&tool).is_none(), "`{tool}` is a built-in tool");
    ensure!(
        name.starts_with(char::is_alphabetic),
        "`{name}` cannot name a crate: start with a letter"
    );
    ensure!(
        !RUST_WORDS.split_whitespace().any(|word| word == tool),
        "Rust has its own use for `{tool}`"
    );
    ensure!(folder.symlink_metadata().is_err(), "{} already exists", folder.display());
    write_crate(&folder, &name, &tool)
        .with_context(|| format!("cannot make {}", folder.display()))?;

    let folder = folder.to_string_lossy();
    let (shown, quoted) = (escape(&folder), shlex::try_quote(&folder)?);
    writeln!(
        anstream::stdout(),
        "Made {shown}. The tool is in src/lib.rs. Next:\n  toolcell add {}\n  toolcell call {tool} '{{\"path\": \"README.md\"}}'",
        escape(&quoted)
    )?;
    Ok(ExitCode::SUCCESS)
}

fn write_crate(folder: &Path, name: &str, tool: &str) -> std::io::Result<()> {
    let write = |path: &str, text: &str| {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)
    };
    let fill = |template: &str| template.replace("{{crate}}", name).replace("{{tool}}", tool);
    write("Cargo.toml", &fill(include_str!("../../templates/manifest.toml")))?;
    write("src/lib.rs", &fill(include_str!("../../templates/lib.rs")))?;
    write(".gitignore", "/target/\n")?;
    SDK.iter().try_for_each(|&(path, text)| match path {
        // Cargo keeps the versions that the SDK was tested with, and drops the entries that it does not need.
        "tools/Cargo.lock" => write("Cargo.lock", text),
        _ => write(&format!("vendor/{path}"), text),
    })
}
