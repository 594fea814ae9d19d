//! Writes an archive, in GNU's format.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::PathBuf;

use flate2::{Compression, GzBuilder};
use tar::{EntryType, Header};
use toolcell_sdk::attributes::{self, Kind};
use utility::{BUFFER_BYTES, Context, Result, bail, unsupported};

use super::listing::Listing;
use super::{Settings, carry_on, within};

/// A header's size, and what content is padded to, in bytes.
const BLOCK: u64 = 512;
/// What the whole archive is padded to, in bytes.
const RECORD: u64 = 20 * BLOCK;
/// The room for a name in a header, in bytes. A longer one gets a member of its own.
const NAME_BYTES: usize = 100;

struct Creator<'a> {
    settings: &'a Settings,
    out: &'a mut dyn Write,
    written: u64,
    listing: Listing,
    /// The archive, which must not hold itself.
    itself: Option<PathBuf>,
    status: u8,
}

pub fn run(settings: &Settings, append: bool) -> Result<u8> {
    if settings.members.is_empty() {
        bail!("Cowardly refusing to create an empty archive");
    }
    let earlier = if append { earlier_members(settings)? } else { Vec::new() };
    let out: Box<dyn Write> = match &settings.archive {
        Some(name) => Box::new(File::create(name).context(format_args!("{name}: Cannot open"))?),
        None => Box::new(utility::Pipe),
    };
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    let status = if settings.gzip {
        let mut encoder =
            GzBuilder::new().operating_system(crate::UNIX).write(&mut out, Compression::default());
        let status = write(settings, &earlier, &mut encoder)?;
        encoder.finish()?;
        status
    } else {
        write(settings, &earlier, &mut out)?
    };
    out.flush()?;
    Ok(status)
}

/// The archive that is to be added to, without its ending.
fn earlier_members(settings: &Settings) -> Result<Vec<u8>> {
    let name = settings
        .archive
        .as_deref()
        .filter(|_| !settings.gzip)
        .ok_or("-r needs -f and no compression")?;
    let mut bytes = if fs::exists(name)? { utility::read(name)? } else { Vec::new() };
    let mut end = 0;
    for entry in tar::Archive::new(&bytes[..]).entries()?.raw(true) {
        let entry = entry.context("Cannot update what is not a plain tar archive")?;
        end = entry.raw_file_position() + entry.header().entry_size()?;
    }
    bytes.truncate(end as usize);
    Ok(bytes)
}

fn write(settings: &Settings, earlier: &[u8], out: &mut dyn Write) -> Result<u8> {
    let listing = Listing::new(settings, settings.verbosity, settings.archive.is_none());
    let itself = settings.archive.as_deref().map(resolved).transpose()?;
    let mut creator = Creator { settings, out, written: 0, listing, itself, status: 0 };
    creator.put(earlier, BLOCK)?;
    for (folder, name) in &settings.members {
        let trimmed = Some(name.trim_end_matches('/')).filter(|name| !name.is_empty());
        creator.add(folder, trimmed.unwrap_or(name))?;
    }
    creator.put(io::repeat(0).take(2 * BLOCK), RECORD)?;
    creator.listing.finish()?;
    Ok(creator.status)
}

/// The absolute path without `.` and `..`, going by the text alone.
fn resolved(path: &str) -> Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        if part == std::path::Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
        }
    }
    Ok(resolved)
}

impl Creator<'_> {
    fn add(&mut self, folder: &str, name: &str) -> Result {
        if self.settings.excludes(name) {
            return Ok(());
        }
        let outcome = self.member(folder, name).context(name);
        carry_on(outcome, &mut self.status)
    }

    fn member(&mut self, folder: &str, name: &str) -> Result {
        let path = within(folder, name);
        let status = attributes::stat(&path, self.settings.follow_links).context("Cannot stat")?;
        let mut header = Header::new_gnu();
        header.set_mode(status.mode);
        header.set_uid(self.settings.owner[0].unwrap_or(status.user).into());
        header.set_gid(self.settings.owner[1].unwrap_or(status.group).into());
        header.set_mtime((status.modified / 1_000_000_000).max(0) as u64);
        header.set_size(0);
        match status.kind {
            Kind::Folder => {
                header.set_entry_type(EntryType::Directory);
                self.header(header, &format!("{name}/"), None)?;
                if self.settings.flat {
                    return Ok(());
                }
                utility::children(&path)?
                    .iter()
                    .try_for_each(|child| self.add(folder, &format!("{name}/{child}")))
            }
            Kind::Link => {
                header.set_entry_type(EntryType::Symlink);
                let target = fs::read_link(&path)?;
                self.header(
                    header,
                    name,
                    Some(utility::utf8(target.as_os_str().as_encoded_bytes())?),
                )
            }
            Kind::File if self.itself == Some(resolved(&path)?) => {
                eprintln!("tar: {name}: file is the archive; not dumped");
                Ok(())
            }
            Kind::File => {
                let file = File::open(&path).context("Cannot open")?;
                header.set_entry_type(EntryType::Regular);
                header.set_size(status.size);
                self.header(header, name, None)?;
                // The header has promised this many bytes, whatever happens to the file.
                self.put(file.chain(io::repeat(0)).take(status.size), BLOCK)
            }
            Kind::Other => unsupported!("{name}, a special file,"),
        }
    }

    /// The `tar` crate would drop a leading `./`, which GNU's keeps, so names are set here.
    fn header(&mut self, mut header: Header, name: &str, link: Option<&str>) -> Result {
        self.listing.show(&header, name, link)?;
        let after_dots =
            name.rmatch_indices("../").find(|(at, _)| *at == 0 || name[..*at].ends_with('/'));
        let stored =
            name[after_dots.map_or(0, |(at, dots)| at + dots.len())..].trim_start_matches('/');
        let stored = if stored.is_empty() { "./" } else { stored };
        header.as_old_mut().linkname =
            self.field(link.unwrap_or_default(), EntryType::GNULongLink)?;
        header.as_old_mut().name = self.field(stored, EntryType::GNULongName)?;
        header.set_cksum();
        self.put(&header.as_bytes()[..], BLOCK)
    }

    fn field(&mut self, text: &str, overflow: EntryType) -> Result<[u8; NAME_BYTES]> {
        if text.len() > NAME_BYTES {
            let mut header = Header::new_gnu();
            header.as_old_mut().name = self.field("././@LongLink", overflow)?;
            header.set_entry_type(overflow);
            header.set_mode(0o644);
            header.set_size(text.len() as u64 + 1);
            header.set_cksum();
            self.put(header.as_bytes().chain(text.as_bytes()).chain(&[0][..]), BLOCK)?;
        }
        Ok(std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(0)))
    }

    fn put(&mut self, mut content: impl Read, multiple: u64) -> Result {
        self.written += io::copy(&mut content, self.out)?;
        let padding = self.written.next_multiple_of(multiple) - self.written;
        self.written += io::copy(&mut io::repeat(0).take(padding), self.out)?;
        Ok(())
    }
}
