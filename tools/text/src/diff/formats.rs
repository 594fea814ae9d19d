//! `--old-line-format`, `--old-group-format` and their siblings.

use std::io::Write;
use std::ops::Range;

use utility::{Output, Result, unsupported};

use super::Settings;
use super::changes::Comparison;

pub fn print(settings: &Settings, out: &mut Output, comparison: &Comparison) -> Result {
    let line_formats = settings.line_formats.each_ref().map(|it| it.as_deref().unwrap_or("%l\n"));
    let [old, new, unchanged, changed] = settings.group_formats.each_ref().map(Option::as_deref);
    let (old, new) = (old.or(changed).unwrap_or("%<"), new.or(changed).unwrap_or("%>"));
    let both = [old, new].concat();
    let mut group = |mut format: &str, spans: [&Range<usize>; 3]| -> Result {
        while let Some((text, rest)) = format.split_once('%') {
            out.write_all(text.as_bytes())?;
            match rest.chars().next().and_then(|sign| "<>=%".find(sign)) {
                Some(kind @ ..3) => spans[kind].clone().try_for_each(|at| {
                    line(out, line_formats[kind], comparison.lines[kind % 2][at], at + 1)
                })?,
                Some(_) => out.write_all(b"%")?,
                None => unsupported!("`%{rest}` in a group format"),
            }
            format = &rest[1..];
        }
        Ok(out.write_all(format.as_bytes())?)
    };
    for [same, removed, added] in comparison.stretches()? {
        if !same.is_empty() {
            let moved = added.start - same.len()..added.start;
            group(unchanged.unwrap_or("%="), [&same, &moved, &same])?;
        }
        let format = match (removed.is_empty(), added.is_empty()) {
            (true, true) => "",
            (false, true) => old,
            (true, false) => new,
            (false, false) => changed.unwrap_or(&both),
        };
        group(format, [&removed, &added, &removed])?;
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
