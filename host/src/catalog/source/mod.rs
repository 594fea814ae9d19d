//! Gets a component's bytes from where the user says they are. Only `toolcell add` comes here.

mod cargo;
mod download;
mod oci;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};
use url::Url;

use super::rules::check_digest;
use oci::Reference;

/// Many times a component with a whole interpreter in it.
const MAX_COMPONENT_MIB: u64 = 256;

pub struct Fetched {
    pub wasm: Vec<u8>,
    /// What the source suggests that the component be called.
    pub name: String,
    /// For the log and the record. It holds no password or signed query.
    pub origin: String,
}

/// `sha256` is what the user expects the WebAssembly's digest to be.
pub fn fetch(source: &str, sha256: Option<&str>) -> Result<Fetched> {
    let sha256 = sha256.map(|typed| typed.trim().to_ascii_lowercase().replace("sha256:", ""));
    sha256.as_deref().map(check_digest).transpose().context("--sha256 is malformed")?;
    let scheme = source.split_once("://").map(|(scheme, rest)| (scheme.to_ascii_lowercase(), rest));
    let fetched = match scheme.as_ref().map(|(scheme, rest)| (scheme.as_str(), *rest)) {
        Some(("https", _)) if sha256.is_some() => from_url(source)?,
        Some(("https", _)) => bail!("a URL needs --sha256 with the file's digest"),
        Some(("oci", reference)) => from_registry(reference)?,
        Some((scheme, _)) => bail!("{scheme}:// is not supported; use https://, oci:// or a path"),
        None if Reference::is_evident(source) && !Path::new(source).exists() => {
            from_registry(source)?
        }
        None => from_path(Path::new(source)).with_context(|| format!("cannot add {source}"))?,
    };
    if let Some(wanted) = sha256 {
        check_sha256(&fetched.wasm, &wanted)
            .with_context(|| format!("cannot add {}", fetched.origin))?;
    }
    Ok(fetched)
}

/// Whether [`fetch`] would run cargo, and so the source's own code.
pub fn needs_building(source: &str) -> bool {
    Path::new(source).join("Cargo.toml").exists()
}

fn from_path(path: &Path) -> Result<Fetched> {
    let path = dunce::canonicalize(path)?;
    let (name, file) = match path.is_dir() {
        true => cargo::build(&path)?,
        false => {
            (path.file_name().unwrap_or_default().to_string_lossy().into_owned(), path.clone())
        }
    };
    let metadata = file.metadata()?;
    ensure!(metadata.is_file(), "it is not a regular file");
    check_size(metadata.len(), MAX_COMPONENT_MIB)?;
    Ok(Fetched {
        wasm: std::fs::read(file)?,
        name: name_from(&name),
        origin: path.display().to_string(),
    })
}

fn from_url(url: &str) -> Result<Fetched> {
    let url = Url::parse(url).context("the URL is malformed")?;
    let origin = format!("{}{}", url.origin().ascii_serialization(), url.path());
    let wasm = block_on(async {
        let response = download::send(download::client(&url)?.get(url.clone())).await?;
        download::body(response, MAX_COMPONENT_MIB).await
    });
    let name = name_from(url.path().rsplit('/').next().unwrap_or_default());
    Ok(Fetched { wasm: wasm.with_context(|| format!("cannot download {origin}"))?, name, origin })
}

fn from_registry(text: &str) -> Result<Fetched> {
    let (reference, origin) = (Reference::parse(text)?, format!("oci://{text}"));
    let wasm = block_on(reference.pull()).with_context(|| format!("cannot pull {origin}"))?;
    Ok(Fetched { wasm, name: name_from(&reference.name), origin })
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
}

fn check_size(bytes: u64, max_mib: u64) -> Result<()> {
    ensure!(bytes <= max_mib << 20, "it is larger than {max_mib} MiB");
    Ok(())
}

fn check_sha256(bytes: &[u8], wanted: &str) -> Result<()> {
    let found = hex::encode(Sha256::digest(bytes));
    ensure!(found == wanted, "wrong digest: its SHA-256 is {found}, not {wanted}");
    Ok(())
}

/// `My Tool.v2.wasm` gives `my-tool`.
fn name_from(file: &str) -> String {
    let stem = file.split('.').next().unwrap_or_default();
    stem.to_ascii_lowercase().replace(' ', "-")
}
