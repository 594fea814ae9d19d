//! `file`: encodings, line ends and a few signatures. It does not guess a source file's language.

use std::io::Write;

use toolcell_sdk::attributes::{self, Kind};
use toolcell_sdk::serde::de::IgnoredAny;
use toolcell_sdk::serde_json;

use crate::job::{Job, Outcome, Utility};

/// How a file starts, what that makes it, and its media type.
const SIGNATURES: &[(&[u8], &str, &str)] = &[
    (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "PNG image data", "image/png"),
    (b"\xff\xd8\xff", "JPEG image data", "image/jpeg"),
    (b"GIF89a", "GIF image data", "image/gif"),
    (b"%PDF-", "PDF document", "application/pdf"),
    (b"\x1f\x8b", "gzip compressed data", "application/gzip"),
    (b"PK\x03\x04", "Zip archive data", "application/zip"),
    (b"\x7fELF", "ELF", "application/x-executable"),
    (b"\0asm", "WebAssembly (wasm) binary module", "application/wasm"),
    (b"SQLite format 3\0", "SQLite 3.x database", "application/vnd.sqlite3"),
];

/// Characters. A longer line is worth a mention.
const LONG_LINE: usize = 300;

/// Says what kind of data files hold.
#[derive(clap::Parser)]
pub struct File {
    #[arg(short, long)]
    brief: bool,
    #[arg(short = 'L', long)]
    dereference: bool,
    #[arg(short = 'i', long)]
    mime: bool,
    #[arg(long)]
    mime_type: bool,
    #[arg(long)]
    mime_encoding: bool,
    #[arg(required = true)]
    files: Vec<String>,
}

struct Verdict {
    words: String,
    media_type: &'static str,
    charset: &'static str,
}

fn binary(words: impl Into<String>, media_type: &'static str) -> Verdict {
    Verdict { words: words.into(), media_type, charset: "binary" }
}

impl Utility for File {
    fn run(self, job: &mut Job) -> Outcome {
        let width = self.files.iter().map(|file| file.chars().count() + 1).max().unwrap_or(0);
        for file in &self.files {
            if !self.brief {
                let name = if file == "-" { "/dev/stdin" } else { file };
                write!(job.out, "{:width$} ", format!("{name}:"))?;
            }
            let kind = match file.as_str() {
                "-" => Ok(Kind::File),
                _ => attributes::stat(file, self.dereference).map(|status| status.kind),
            };
            let Verdict { words, media_type, charset } = match kind {
                Ok(Kind::File) => judge(&job.read(file).unwrap_or_default()),
                Ok(Kind::Folder) => binary("directory", "inode/directory"),
                Ok(Kind::Link) => {
                    let target = std::fs::read_link(file)?;
                    binary(format!("symbolic link to {}", target.display()), "inode/symlink")
                }
                Ok(Kind::Other) => binary("special file", "application/octet-stream"),
                Err(error) => {
                    let reason = toolcell_command::reason(&error);
                    writeln!(job.out, "cannot open `{file}' ({reason})")?;
                    continue;
                }
            };
            match (self.mime || self.mime_type, self.mime || self.mime_encoding) {
                (true, true) => writeln!(job.out, "{media_type}; charset={charset}"),
                (true, false) => writeln!(job.out, "{media_type}"),
                (false, true) => writeln!(job.out, "{charset}"),
                (false, false) => writeln!(job.out, "{words}"),
            }?;
        }
        Ok(())
    }
}

fn judge(bytes: &[u8]) -> Verdict {
    if let Some((_, words, media_type)) = SIGNATURES.iter().find(|it| bytes.starts_with(it.0)) {
        return binary(*words, media_type);
    }
    let is_control = |byte: &u8| matches!(byte, 0..=6 | 14..=26 | 28..=31 | 127);
    let (words, charset) = match bytes {
        [] => return binary("empty", "inode/x-empty"),
        [0xFF, 0xFE, ..] => ("Unicode text, UTF-16, little-endian text", "utf-16le"),
        [0xFE, 0xFF, ..] => ("Unicode text, UTF-16, big-endian text", "utf-16be"),
        _ if bytes.iter().any(is_control) => return binary("data", "application/octet-stream"),
        _ if bytes.is_ascii() => ("ASCII text", "us-ascii"),
        [0xEF, 0xBB, 0xBF, ..] => ("Unicode text, UTF-8 (with BOM) text", "utf-8"),
        _ if str::from_utf8(bytes).is_ok() => ("Unicode text, UTF-8 text", "utf-8"),
        _ if bytes.iter().all(|byte| !matches!(byte, 0x80..0xA0)) => {
            ("ISO-8859 text", "iso-8859-1")
        }
        _ => ("Non-ISO extended-ASCII text", "unknown-8bit"),
    };
    if matches!(bytes.trim_ascii_start(), [b'{' | b'[', ..])
        && serde_json::from_slice::<IgnoredAny>(bytes).is_ok()
    {
        return Verdict { words: "JSON text data".into(), media_type: "application/json", charset };
    }
    // Without its NULs, UTF-16 shows the same line ends.
    let text = String::from_utf8_lossy(bytes).replace('\0', "");
    Verdict { words: words.to_owned() + &remarks(&text), media_type: "text/plain", charset }
}

fn remarks(text: &str) -> String {
    let mut remarks = String::new();
    let longest = text.split(['\r', '\n']).map(|line| line.chars().count()).max().unwrap_or(0);
    if longest > LONG_LINE {
        remarks += &format!(", with very long lines ({longest})");
    }
    let pairs = text.matches("\r\n").count();
    let alone = |end| text.matches(end).count() - pairs;
    let ends = [("CRLF", pairs), ("CR", alone('\r')), ("LF", alone('\n'))];
    let ends: Vec<_> = ends.iter().filter(|(_, count)| *count > 0).map(|(end, _)| *end).collect();
    match ends[..] {
        ["LF"] => {}
        [] => remarks += ", with no line terminators",
        _ => remarks += &format!(", with {} line terminators", ends.join(", ")),
    }
    remarks
}
