//! The normal, unified and context formats.

use std::io::{Result, Write};
use std::ops::Range;

use utility::Output;

use super::changes::{Change, Comparison};
use super::{Settings, Style};

/// How much of a function's first line `-p` shows, in bytes.
const FUNCTION_BYTES: usize = 40;

pub fn hunks(settings: &Settings, out: &mut Output, comparison: &Comparison) -> Result<()> {
    let (lines, context) = (&comparison.lines, settings.context);
    let near = |a: &Change, b: &Change| {
        let reach = if b.ignorable { context } else { context.saturating_mul(2).saturating_add(1) };
        b.spans[0].start - a.spans[0].end < reach
    };
    let (mut searched, mut function) = (0, Vec::new());
    for hunk in comparison.changes.chunk_by(near) {
        if hunk.iter().all(|change| change.ignorable) {
            continue;
        }
        let spans = [0, 1].map(|side| {
            let (start, end) = (hunk[0].spans[side].start, hunk[hunk.len() - 1].spans[side].end);
            start.saturating_sub(context)..end.saturating_add(context).min(lines[side].len())
        });
        if settings.show_function {
            let opens = |line: &&&[u8]| line[0].is_ascii_alphabetic() || b"$_".contains(&line[0]);
            if let Some(line) = lines[0][searched..spans[0].start].iter().rfind(opens) {
                function = [b" ", line[..line.len().min(FUNCTION_BYTES)].trim_ascii_end()].concat();
            }
            searched = spans[0].start;
        }
        match settings.style {
            Style::Unified => unified(out, lines, hunk, spans, &function)?,
            Style::Context => with_context(out, lines, hunk, spans, &function)?,
            _ => normal(out, lines, spans)?,
        }
    }
    Ok(())
}

type Lines<'a> = [Vec<&'a [u8]>; 2];

pub fn marked(out: &mut impl Write, mark: &str, lines: &[&[u8]]) -> Result<()> {
    for line in lines {
        out.write_all(mark.as_bytes())?;
        out.write_all(line)?;
        if !line.ends_with(b"\n") {
            out.write_all(b"\n\\ No newline at end of file\n")?;
        }
    }
    Ok(())
}

fn first_and_last(span: &Range<usize>) -> String {
    if span.len() > 1 { format!("{},{}", span.start + 1, span.end) } else { span.end.to_string() }
}

pub fn first_and_count(span: &Range<usize>) -> String {
    match span.len() {
        0 => format!("{},0", span.start),
        1 => span.end.to_string(),
        count => format!("{},{count}", span.start + 1),
    }
}

fn normal(out: &mut Output, lines: &Lines, [old, new]: [Range<usize>; 2]) -> Result<()> {
    let letter = if old.is_empty() {
        'a'
    } else if new.is_empty() {
        'd'
    } else {
        'c'
    };
    writeln!(out, "{}{letter}{}", first_and_last(&old), first_and_last(&new))?;
    marked(out, "< ", &lines[0][old])?;
    if letter == 'c' {
        writeln!(out, "---")?;
    }
    marked(out, "> ", &lines[1][new])
}

fn unified(
    out: &mut Output,
    lines: &Lines,
    hunk: &[Change],
    [old, new]: [Range<usize>; 2],
    function: &[u8],
) -> Result<()> {
    write!(out, "@@ -{} +{} @@", first_and_count(&old), first_and_count(&new))?;
    out.write_all(&[function, b"\n"].concat())?;
    let mut done = old.start;
    for Change { spans: [removed, added], .. } in hunk {
        marked(out, " ", &lines[0][done..removed.start])?;
        marked(out, "-", &lines[0][removed.clone()])?;
        marked(out, "+", &lines[1][added.clone()])?;
        done = removed.end;
    }
    marked(out, " ", &lines[0][done..old.end])
}

fn with_context(
    out: &mut Output,
    lines: &Lines,
    hunk: &[Change],
    spans: [Range<usize>; 2],
    function: &[u8],
) -> Result<()> {
    out.write_all(&[b"***************", function, b"\n"].concat())?;
    for (side, rule, alone) in [(0, "***", "- "), (1, "---", "+ ")] {
        writeln!(out, "{rule} {} {rule}{}", first_and_last(&spans[side]), &rule[..1])?;
        if hunk.iter().all(|change| change.spans[side].is_empty()) {
            continue;
        }
        let mut done = spans[side].start;
        for Change { spans, .. } in hunk {
            marked(out, "  ", &lines[side][done..spans[side].start])?;
            let mark = if spans[1 - side].is_empty() { alone } else { "! " };
            marked(out, mark, &lines[side][spans[side].clone()])?;
            done = spans[side].end;
        }
        marked(out, "  ", &lines[side][done..spans[side].end])?;
    }
    Ok(())
}
