//! `stat`.

use std::io::Write;

use toolcell_sdk::attributes::{self, Instant, Kind, Status};

use super::show;
use crate::job::{Job, Outcome, Stop, Utility};

/// GNU's, less the device and the inode, which the view does not have.
const DEFAULT: &str = "  File: %n\n  Size: %-10s\t%F\n Links: %h\n\
                       Access: (%04a/%A)  Uid: %u   Gid: %g\n\
                       Access: %x\nModify: %y\nChange: %z\n Birth: %w";

/// Describes files.
#[derive(clap::Parser)]
pub struct Stat {
    #[arg(short = 'L', long)]
    dereference: bool,
    /// With %a %A %b %B %F %g %h %n %N %s %u %w %W %x %X %y %Y %z %Z.
    #[arg(short = 'c', long, default_value = DEFAULT, hide_default_value = true)]
    format: String,
    /// Like --format, with \n and \t, and no line break added.
    #[arg(long)]
    printf: Option<String>,
    #[arg(required = true)]
    paths: Vec<String>,
}

impl Utility for Stat {
    fn run(self, job: &mut Job) -> Outcome {
        let format = match self.printf {
            Some(format) => unescape(&format)?,
            None => self.format + "\n",
        };
        for path in &self.paths {
            let status = attributes::stat(path, self.dereference);
            if let Some(status) = job.check(status, format_args!("cannot statx '{path}'")) {
                job.out.write_all(expand(&format, path, &status)?.as_bytes())?;
            }
        }
        Ok(())
    }
}

fn unescape(format: &str) -> Outcome<String> {
    let plain = format.replace("\\n", "\n").replace("\\t", "\t").replace("\\0", "\0");
    if plain.contains('\\') {
        return Err(Stop::Unsupported(r"--printf knows only the escapes \n, \t and \0".to_owned()));
    }
    Ok(plain)
}

fn expand(mut format: &str, path: &str, status: &Status) -> Outcome<String> {
    let mut text = String::new();
    while let Some((before, rest)) = format.split_once('%') {
        text.push_str(before);
        let directive = rest.trim_start_matches(|c: char| c == '-' || c.is_ascii_digit());
        let padding = &rest[..rest.len() - directive.len()];
        let mut after = directive.chars();
        let value = field(after.next().unwrap_or('%'), path, status)?;
        let width = padding.trim_start_matches('-').parse::<u16>().unwrap_or(0).into();
        text.push_str(&match padding.chars().next() {
            Some('-') => format!("{value:<width$}"),
            Some('0') => format!("{value:0>width$}"),
            _ => format!("{value:>width$}"),
        });
        format = after.as_str();
    }
    Ok(text + format)
}

fn field(letter: char, path: &str, status: &Status) -> Outcome<String> {
    let time = |instant: Instant| show::zoned(instant).strftime(show::FULL_TIME).to_string();
    let seconds = |instant: Instant| instant.div_euclid(1_000_000_000).to_string();
    Ok(match letter {
        '%' => "%".to_owned(),
        'a' => format!("{:o}", status.mode),
        'A' => show::permissions(status),
        'b' => (show::space(status) / 512).to_string(),
        'B' => "512".to_owned(),
        'F' => String::from(match status.kind {
            Kind::File if status.size == 0 => "regular empty file",
            Kind::File => "regular file",
            Kind::Folder => "directory",
            Kind::Link => "symbolic link",
            Kind::Other => "special file",
        }),
        'g' => status.group.to_string(),
        'h' => status.links.to_string(),
        'n' => path.to_owned(),
        'N' if status.kind == Kind::Link => {
            format!("'{path}' -> '{}'", std::fs::read_link(path)?.display())
        }
        'N' => format!("'{path}'"),
        's' => status.size.to_string(),
        'u' => status.user.to_string(),
        'w' => status.created.map_or("-".to_owned(), time),
        'W' => seconds(status.created.unwrap_or(0)),
        'x' => time(status.accessed),
        'X' => seconds(status.accessed),
        'y' => time(status.modified),
        'Y' => seconds(status.modified),
        'z' => time(status.changed),
        'Z' => seconds(status.changed),
        _ => return Err(Stop::Unsupported(format!("%{letter} is not known here; see --help"))),
    })
}
