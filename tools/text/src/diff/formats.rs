//! `--old-line-format` and its two siblings.

use std::io::Write;

use utility::{Output, Result, unsupported};

use super::Settings;
use super::changes::Comparison;

pub fn print(settings: &Settings, out: &mut Output, comparison: &Comparison) -> Result {
    let [old, new, unchanged] =
        settings.line_formats.each_ref().map(|format| format.as_deref().unwrap_or("%l\n"));
    for [same, removed, added] in comparison.stretches()? {
        for (format, side, span) in [(unchanged, 0, same), (old, 0, removed), (new, 1, added)] {
            span.into_iter()
                .try_for_each(|at| line(out, format, comparison.lines[side][at], at + 1))?;
        }
    }
    Ok(())
}

fn line(out: &mut Output, mut format: &str, line: &[u8], number: usize) -> Result {
    while let Some((text, rest)) = format.split_once('%') {
        out.write_all(text.as_bytes())?;
        match rest.as_bytes() {
            [b'L', ..] => out.write_all(line)?,
            [b'l', ..] => out.write_all(crate::without_newline(line))?,
            [b'%', ..] => out.write_all(b"%")?,
            [b'd', b'n', ..] => write!(out, "{number}")?,
            _ => unsupported!("`%{rest}` in a line format"),
        }
        format = rest.strip_prefix("dn").unwrap_or(&rest[1..]);
    }
    Ok(out.write_all(format.as_bytes())?)
}
