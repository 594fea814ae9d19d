//! Reads a gzip file: its members in turn, and then any padding.

use std::fmt;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::bufread::GzDecoder;
use utility::BUFFER_BYTES;

const MAGIC: &[u8] = b"\x1f\x8b";

/// The other compressors' signatures, so that a refusal can name them.
const FOREIGN: [(&[u8], &str); 5] = [
    (b"BZh9", "bzip2"),
    (b"\xfd7zX", "xz"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"\x1f\x9d", "compress"),
    (b"PK\x03\x04", "zip"),
];

/// Bytes after the last member. All of the content has come before this error.
#[derive(Debug)]
pub struct TrailingGarbage;

impl fmt::Display for TrailingGarbage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("trailing garbage ignored")
    }
}

impl std::error::Error for TrailingGarbage {}

pub type Source = Box<dyn BufRead>;

/// The input, inflated if it is gzip, and whether it is.
pub fn sniff(mut input: Box<dyn Read>) -> utility::Result<(Source, bool)> {
    let mut head = Vec::new();
    input.by_ref().take(4).read_to_end(&mut head)?;
    if let Some((_, name)) = FOREIGN.iter().find(|(magic, _)| head.starts_with(magic)) {
        utility::unsupported!("the {name} format");
    }
    let is_gzip = head.starts_with(MAGIC);
    let mut source: Source =
        Box::new(BufReader::with_capacity(BUFFER_BYTES, Cursor::new(head).chain(input)));
    if is_gzip {
        source =
            Box::new(BufReader::with_capacity(BUFFER_BYTES, Members(Some(GzDecoder::new(source)))));
    }
    Ok((source, is_gzip))
}

struct Members(Option<GzDecoder<Source>>);

impl Read for Members {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(mut member) = self.0.take() {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                self.0 = Some(member);
                return Ok(count);
            }
            let mut rest = member.into_inner();
            while let [0, ..] = rest.fill_buf()? {
                rest.consume(1);
            }
            match rest.fill_buf()?.first() {
                None => {}
                first if first == MAGIC.first() => self.0 = Some(GzDecoder::new(rest)),
                Some(_) => return Err(io::Error::other(TrailingGarbage)),
            }
        }
        Ok(0)
    }
}
