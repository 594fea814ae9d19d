//! The tool that returns a file's bytes as an image, as audio or as a resource.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use toolcell_sdk::{Content, Result, bail, tool};

use crate::problem::{self, Wanted};

/// The largest file, in MiB. It travels as one message, and models take no larger image.
const MAX_MIB: u64 = 16;

/// The bytes that a path in a URI escapes.
const ESCAPED: &AsciiSet = &{
    let mut set = CONTROLS.add(b' ');
    let mut signs: &[u8] = b"\"#%<>?[\\]^`{|}~";
    while let [sign, rest @ ..] = signs {
        (set, signs) = (set.add(*sign), rest);
    }
    set
};

/// Read an image or audio file. Any other file comes as a base64 resource.
#[tool(access = read)]
pub fn read_media_file(#[path] path: String) -> Result<Content> {
    let (real, data) = problem::read_at(&path, Wanted::File, |path| read_up_to(path, MAX_MIB))?;
    let Some(data) = data else {
        bail!("{path} is over {MAX_MIB} MiB, too large to send. Ask the user for a smaller copy.");
    };
    Ok(match by_signature(&data).or_else(|| by_extension(&real)) {
        Some(mime_type) if mime_type.starts_with("image/") => Content::image(data, mime_type),
        Some(mime_type) => Content::audio(data, mime_type),
        None => {
            let absolute = std::path::absolute(real)?;
            let escaped = percent_encode(absolute.as_os_str().as_encoded_bytes(), ESCAPED);
            Content::blob_resource(&format!("file://{escaped}"), data, "application/octet-stream")
        }
    })
}

/// A whole file, or `None`, without reading it, if it is larger than `mib`.
pub fn read_up_to(path: &Path, mib: u64) -> io::Result<Option<Vec<u8>>> {
    let mut file = File::open(path)?;
    if file.metadata()?.len() > mib << 20 {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// A model's API rejects an image under the wrong type, and images are often misnamed.
fn by_signature(data: &[u8]) -> Option<&'static str> {
    Some(match data {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        _ => return None,
    })
}

fn by_extension(path: &Path) -> Option<&'static str> {
    Some(match path.extension()?.to_ascii_lowercase().to_str()? {
        "bmp" => "image/bmp",
        "gif" => "image/gif",
        "jpeg" | "jpg" => "image/jpeg",
        "png" => "image/png",
        "svg" => "image/svg+xml",
        "webp" => "image/webp",
        "flac" => "audio/flac",
        "mp3" => "audio/mpeg",
        "ogg" => "audio/ogg",
        "wav" => "audio/wav",
        _ => return None,
    })
}
