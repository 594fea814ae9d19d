//! `sed`, with all of GNU's commands.

mod editor;
mod input;
mod output;
mod parser;
mod replacement;
mod script;

use utility::{Options, Result, bail, unsupported};

/// The exit status for trouble that is neither bad usage nor a missing input.
const PANIC: u8 = 4;

#[derive(Default)]
pub struct Settings {
    quiet: bool,
    extended: bool,
    /// Each file has its own line numbers and its own last line.
    separate: bool,
    /// The backup's suffix, which may be empty.
    in_place: Option<String>,
    follow_links: bool,
    /// No more is read than the script needs, and each line is written at once.
    unbuffered: bool,
    /// What ends a line.
    newline: u8,
    /// Where `l` wraps.
    line_length: usize,
}

pub fn main(mut options: Options) -> Result<u8> {
    let mut settings = Settings { newline: b'\n', line_length: 70, ..Settings::default() };
    let mut pieces = Vec::new();
    while let Some(flag) = options.flag()? {
        match &*flag {
            "-n" | "--quiet" | "--silent" => settings.quiet = true,
            "-E" | "-r" | "--regexp-extended" => settings.extended = true,
            "-s" | "--separate" => settings.separate = true,
            "-z" | "--null-data" => settings.newline = 0,
            "-l" | "--line-length" => settings.line_length = options.number()?,
            "-e" | "--expression" => pieces.push(options.value()?.into_bytes()),
            "-f" | "--file" => {
                pieces.push(crate::without_newline(&utility::read(&options.value()?)?).to_vec());
            }
            "-i" | "--in-place" => {
                settings.in_place = Some(options.optional_value().unwrap_or_default());
                settings.separate = true;
            }
            "--follow-symlinks" => settings.follow_links = true,
            "-u" | "--unbuffered" => settings.unbuffered = true,
            // Nothing translates line ends.
            "-b" | "--binary" => {}
            _ => unsupported!("{flag}"),
        }
    }
    let mut files = options.operands;
    if pieces.is_empty() {
        if files.is_empty() {
            bail!("usage: sed [OPTION]... SCRIPT [FILE]...");
        }
        pieces.push(files.remove(0).into_bytes());
    }
    let source = pieces.join(&b'\n');
    settings.quiet |= source.starts_with(b"#n\n");
    let script = match parser::parse(&source, settings.extended)? {
        Ok(script) => script,
        Err(error) => return Ok(error.report("sed", PANIC)),
    };
    if files.is_empty() {
        if settings.in_place.is_some() {
            bail!("no input files");
        }
        files.push("-".into());
    }
    editor::run(&script, &settings, files)
}
