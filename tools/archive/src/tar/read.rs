//! Lists or extracts an archive's members.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use tar::{Archive, Entry, EntryType};
use toolcell_sdk::attributes;
use utility::{Context, Result, bail, unsupported};
use wildcard::Wildcard;

use super::listing::Listing;
use super::{Settings, TROUBLE, ancestry, carry_on};
use crate::inflate::{self, Source};

/// The permissions that a member keeps without `-p`, as under the usual umask.
const USUAL_BITS: u32 = 0o755;

/// A name on the command line.
struct Wanted<'a> {
    folder: &'a str,
    name: &'a str,
    pattern: Option<Wildcard>,
    found: bool,
}

pub fn run(settings: &Settings, extract: bool) -> Result<u8> {
    let name = settings.archive.as_deref().unwrap_or("-");
    let (source, is_gzip) =
        inflate::sniff(utility::open(name).context(format_args!("{name}: Cannot open"))?)?;
    if settings.gzip && !is_gzip {
        bail!("{name}: not in gzip format");
    }
    let mut wanted = Vec::new();
    for (folder, name) in &settings.members {
        let name = name.trim_end_matches('/');
        let pattern = settings.wildcards.then(|| Wildcard::from(name));
        wanted.push(Wanted { folder, name, pattern, found: false });
    }
    let mut listing = Listing::new(
        settings,
        settings.verbosity.saturating_add((!extract).into()),
        settings.to_stdout,
    );
    let (mut archive, mut status, mut folder_modes) = (Archive::new(source), 0, Vec::new());
    for entry in archive.entries()? {
        let mut entry = entry.context("This does not look like a tar archive")?;
        let name = utility::utf8(&entry.path_bytes())?.to_owned();
        let mut folder = wanted.is_empty().then_some(&*settings.folder);
        for wanted in &mut wanted {
            let is_it = |path| {
                wanted.pattern.as_ref().map_or(path == wanted.name, |glob| glob.matches(path))
            };
            if ancestry(&name).any(is_it) {
                (wanted.found, folder) = (true, Some(wanted.folder));
            }
        }
        let is_member = entry.header().entry_type() != EntryType::XGlobalHeader;
        let Some(folder) = folder.filter(|_| is_member && !settings.excludes(&name)) else {
            continue;
        };
        let parts: Vec<_> =
            name.split('/').filter(|part| !part.is_empty()).skip(settings.strip).collect();
        if extract && parts.is_empty() {
            continue;
        }
        let link = entry.link_name_bytes().map(|link| String::from_utf8_lossy(&link).into_owned());
        listing.show(entry.header(), &name, link.as_deref())?;
        if extract && settings.to_stdout {
            io::copy(&mut entry, &mut utility::Pipe)?;
        } else if extract {
            if !folder.is_empty() {
                fs::read_dir(folder).context(format_args!("{folder}: Cannot open"))?;
            }
            let outcome = unpack(settings, &mut entry, folder, &parts, &mut folder_modes);
            carry_on(outcome.context(&name), &mut status)?;
        }
    }
    // gzip's checksum comes after the archive's end.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    // Last, since a folder's mode may forbid writing in it.
    for (path, mode) in folder_modes.into_iter().rev() {
        attributes::set_mode(&path, mode).context(path)?;
    }
    for wanted in wanted.iter().filter(|wanted| !wanted.found) {
        eprintln!("tar: {}: Not found in archive", wanted.name);
        status = TROUBLE;
    }
    listing.finish().map(|()| status)
}

fn unpack(
    settings: &Settings,
    entry: &mut Entry<Source>,
    folder: &str,
    parts: &[&str],
    folder_modes: &mut Vec<(String, u32)>,
) -> Result {
    if parts.contains(&"..") {
        bail!("Member name contains '..'");
    }
    let path = format!("{folder}{}", parts.join("/"));
    let mode = entry.header().mode()? & if settings.exact_modes { 0o777 } else { USUAL_BITS };
    match entry.header().entry_type() {
        EntryType::Directory => {
            fs::create_dir_all(&path).context("Cannot mkdir")?;
            if attributes::stat(&path, true)?.mode != mode && parts != ["."] {
                folder_modes.push((path, mode));
            }
            return Ok(());
        }
        EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {}
        _ => unsupported!("extracting the link or special file {path}"),
    }
    // GNU's replaces a link that is in the way; writing through it would change another file.
    match fs::symlink_metadata(&path) {
        Ok(_) if settings.skip_old => return Ok(()),
        Ok(_) if settings.keep_old => bail!("Cannot open: File exists"),
        Ok(_) => fs::remove_file(&path).context("Cannot open")?,
        Err(_) => {
            Path::new(&path).parent().map_or(Ok(()), fs::create_dir_all).context("Cannot open")?
        }
    }
    let mut file = io::BufWriter::with_capacity(
        utility::BUFFER_BYTES,
        File::create(&path).context("Cannot open")?,
    );
    if io::copy(entry, &mut file)? < entry.size() {
        bail!("Unexpected EOF in archive");
    }
    file.flush()?;
    let modified = UNIX_EPOCH.checked_add(Duration::from_secs(entry.header().mtime()?));
    if let Some(time) = modified.filter(|_| !settings.touch) {
        file.get_ref().set_modified(time)?;
    }
    Ok(attributes::set_mode(&path, mode)?)
}
