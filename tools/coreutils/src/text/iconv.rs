//! `iconv`, for the encodings that source files come in.

use std::io::Write;

use crate::job::{Job, Outcome, Stop, Utility};

/// Windows-1252 from 0x80 to 0x9F, where it differs from Latin-1. NUL marks a gap.
const WINDOWS: &str = "€\0‚ƒ„…†‡ˆ‰Š‹Œ\0Ž\0\0‘’“”•–—˜™š›œ\0žŸ";

/// Converts text between UTF-8, UTF-16, ASCII, ISO-8859-1 and CP1252.
#[derive(clap::Parser)]
pub struct Iconv {
    #[arg(short, long, default_value = "UTF-8", value_parser = encoding)]
    from_code: Encoding,
    #[arg(short, long, default_value = "UTF-8", value_parser = encoding)]
    to_code: Encoding,
    /// Leave out what cannot be converted.
    #[arg(short = 'c')]
    omit: bool,
    #[arg(short, long)]
    output: Option<String>,
    #[arg(default_value = "-")]
    files: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Ascii,
    Latin1,
    Windows,
    Utf8,
    /// With a byte order mark.
    Utf16,
    Utf16Le,
    Utf16Be,
}

fn encoding(name: &str) -> Result<Encoding, &'static str> {
    Ok(match name.to_ascii_uppercase().replace(['-', '_'], "").as_str() {
        "ASCII" | "USASCII" => Encoding::Ascii,
        "ISO88591" | "LATIN1" => Encoding::Latin1,
        "CP1252" | "WINDOWS1252" => Encoding::Windows,
        "UTF8" => Encoding::Utf8,
        "UTF16" => Encoding::Utf16,
        "UTF16LE" => Encoding::Utf16Le,
        "UTF16BE" => Encoding::Utf16Be,
        _ => return Err("not an encoding known here"),
    })
}

impl Utility for Iconv {
    fn run(self, job: &mut Job) -> Outcome {
        let input = job.read_all(&self.files, usize::MAX);
        let mut output =
            if self.to_code == Encoding::Utf16 { vec![0xFF, 0xFE] } else { Vec::new() };
        let converted = self.from_code.decode(&input).all(|character| {
            character.and_then(|it| self.to_code.encode(it, &mut output)).is_some() || self.omit
        });
        match self.output {
            Some(file) if converted && job.status == 0 => std::fs::write(file, output)?,
            Some(_) => {}
            None => job.out.write_all(&output)?,
        }
        if converted { Ok(()) } else { Err(Stop::Failed("illegal input sequence".to_owned())) }
    }
}

impl Encoding {
    /// Each character, or none where the bytes spell none.
    fn decode<'a>(self, bytes: &'a [u8]) -> Box<dyn Iterator<Item = Option<char>> + 'a> {
        match (self, bytes) {
            (Self::Utf8, _) => Box::new(bytes.utf8_chunks().flat_map(|chunk| {
                chunk.valid().chars().map(Some).chain(chunk.invalid().iter().map(|_| None))
            })),
            (Self::Utf16, [0xFE, 0xFF, rest @ ..]) => Self::Utf16Be.decode(rest),
            (Self::Utf16, [0xFF, 0xFE, rest @ ..] | rest) => Self::Utf16Le.decode(rest),
            (Self::Utf16Le | Self::Utf16Be, _) => {
                let (pairs, odd) = bytes.as_chunks();
                let unit =
                    if self == Self::Utf16Be { u16::from_be_bytes } else { u16::from_le_bytes };
                let characters = char::decode_utf16(pairs.iter().copied().map(unit));
                Box::new(characters.map(Result::ok).chain(odd.iter().map(|_| None)))
            }
            _ => Box::new(bytes.iter().map(move |byte| self.character(*byte))),
        }
    }

    /// For the encodings of one byte a character.
    fn character(self, byte: u8) -> Option<char> {
        match (self, byte) {
            (Self::Ascii, 0x80..) => None,
            (Self::Windows, 0x80..0xA0) => {
                WINDOWS.chars().nth(usize::from(byte - 0x80)).filter(|found| *found != '\0')
            }
            _ => Some(byte.into()),
        }
    }

    fn encode(self, character: char, output: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::Utf8 => output.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            Self::Utf16 | Self::Utf16Le | Self::Utf16Be => {
                let bytes = if self == Self::Utf16Be { u16::to_be_bytes } else { u16::to_le_bytes };
                output.extend(character.encode_utf16(&mut [0; 2]).iter().copied().flat_map(bytes));
            }
            _ => {
                let mut likely = u8::try_from(character).into_iter().chain(0x80..0xA0);
                output.push(likely.find(|byte| self.character(*byte) == Some(character))?);
            }
        }
        Some(())
    }
}
