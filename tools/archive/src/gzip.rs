//! `gzip`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use flate2::{Compression, GzBuilder};
use toolcell_sdk::attributes::{self, Kind};
use utility::{Context, Error, Options, Result, bail, unsupported};

use crate::inflate;

/// The exit status when a file was passed over.
const WARNING: u8 = 2;

#[derive(Default)]
struct Settings {
    decompress: bool,
    to_stdout: bool,
    test: bool,
    keep: bool,
    force: bool,
    recursive: bool,
    no_name: bool,
    quiet: bool,
    verbose: bool,
    level: Compression,
    suffix: String,
}

pub fn main(mut options: Options) -> Result<u8> {
    let mut s = Settings { suffix: ".gz".into(), ..Settings::default() };
    while let Some(flag) = options.flag()? {
        match &*flag {
            "-d" | "--decompress" | "--uncompress" => s.decompress = true,
            "-c" | "--stdout" | "--to-stdout" => s.to_stdout = true,
            "-t" | "--test" => (s.test, s.decompress, s.to_stdout) = (true, true, true),
            "-k" | "--keep" => s.keep = true,
            "-f" | "--force" => s.force = true,
            "-r" | "--recursive" => s.recursive = true,
            "-n" | "--no-name" => s.no_name = true,
            "-q" | "--quiet" => s.quiet = true,
            "-v" | "--verbose" => s.verbose = true,
            "-S" | "--suffix" => s.suffix = options.value()?,
            "--fast" => s.level = Compression::fast(),
            "--best" => s.level = Compression::best(),
            _ if let Ok(level @ 1..=9) = flag[1..].parse() => s.level = Compression::new(level),
            _ => unsupported!("{flag}"),
        }
    }
    if s.suffix.is_empty() {
        bail!("invalid suffix ''");
    }
    if options.operands.is_empty() {
        options.operands.push("-".into());
    }
    s.each(options.operands)
}

impl Settings {
    /// Goes on after a failure, which outranks a warning in the exit status.
    fn each(&self, names: Vec<String>) -> Result<u8> {
        names.into_iter().try_fold(0, |worst, name| {
            let status = match self.file(name.clone()).context(&name) {
                Err(error @ Error::Failed(_)) => error.report("gzip", 1),
                status => status?,
            };
            Ok(if worst == 1 || status == 0 { worst } else { status })
        })
    }

    fn warn(&self, name: &str, message: &str, status: u8) -> Result<u8> {
        if !self.quiet {
            eprintln!("gzip: {name} {message}");
        }
        Ok(status)
    }

    fn file(&self, mut name: String) -> Result<u8> {
        if utility::is_stdin(&name) {
            return self.print(&name);
        }
        let suffixed = format!("{name}{}", self.suffix);
        if self.decompress && !Path::new(&name).exists() && Path::new(&suffixed).exists() {
            name.clone_from(&suffixed);
        }
        if fs::metadata(&name)?.is_dir() {
            if !self.recursive {
                return self.warn(&name, "is a directory -- ignored", WARNING);
            }
            return self.each(
                utility::children(&name)?.iter().map(|child| format!("{name}/{child}")).collect(),
            );
        }
        if self.to_stdout {
            return self.print(&name);
        }
        let status = attributes::stat(&name, self.force)?;
        if status.kind != Kind::File {
            bail!("not a regular file");
        }
        let plain = name.strip_suffix(&self.suffix).map(str::to_owned);
        let plain = plain.or_else(|| Some(format!("{}.tar", name.strip_suffix(".tgz")?)));
        let target = match (self.decompress, plain) {
            (true, Some(plain)) => plain,
            (true, None) if self.recursive => return Ok(0),
            (true, None) => return self.warn(&name, "has an unknown suffix -- ignored", WARNING),
            (false, Some(_)) if !self.force => {
                return self.warn(&name, "already has the suffix -- unchanged", 0);
            }
            (false, _) => suffixed,
        };
        if !self.force && Path::new(&target).exists() {
            eprintln!("gzip: {target} already exists; not overwritten");
            return Ok(WARNING);
        }
        // Held back until it is whole, so that a damaged input replaces nothing.
        let mut content = Vec::new();
        let exit_status = self.convert(&name, &mut content)?;
        let mut file = File::create(&target)?;
        file.write_all(&content)?;
        file.set_modified(fs::metadata(&name)?.modified()?)?;
        attributes::set_mode(&target, status.mode)?;
        if !self.keep {
            fs::remove_file(&name)?;
        }
        if self.verbose {
            eprintln!("{name}: {} {target}", if self.keep { "created" } else { "replaced with" });
        }
        Ok(exit_status)
    }

    fn print(&self, name: &str) -> Result<u8> {
        if !self.test {
            return self.convert(name, &mut utility::stdout());
        }
        let status = self.convert(name, &mut io::sink())?;
        if self.verbose {
            eprintln!("{name}:\t OK");
        }
        Ok(status)
    }

    fn convert(&self, name: &str, out: &mut impl Write) -> Result<u8> {
        let (mut input, mut status) = (utility::open(name)?, 0);
        if self.decompress {
            let (mut source, is_gzip) = inflate::sniff(input)?;
            if !(is_gzip || self.force && self.to_stdout) {
                bail!("not in gzip format");
            }
            if let Err(error) = io::copy(&mut source, out) {
                let garbage = error.downcast::<inflate::TrailingGarbage>()?;
                status = self.warn(name, &format!("-- {garbage}"), WARNING)?;
            }
        } else {
            let mut header = GzBuilder::new().operating_system(crate::UNIX);
            if !self.no_name && !utility::is_stdin(name) {
                let age = fs::metadata(name)?.modified()?.duration_since(std::time::UNIX_EPOCH);
                header = header.filename(name.rsplit('/').next().unwrap_or(name));
                header = header.mtime(age.map_or(0, |age| age.as_secs() as u32));
            }
            let mut encoder = header.write(&mut *out, self.level);
            io::copy(&mut input, &mut encoder)?;
            encoder.finish()?;
        }
        out.flush()?;
        Ok(status)
    }
}
