//! Finds the lines that differ between two texts.

use std::borrow::Cow;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use utility::{Result, unsupported};

use super::{Blanks, Settings};

pub struct Change {
    /// The lines taken from the old text, and those put in from the new.
    pub spans: [Range<usize>; 2],
    /// All of its lines are of a kind that `-B` or `-I` names.
    pub ignorable: bool,
}

pub struct Comparison<'a> {
    pub lines: [Vec<&'a [u8]>; 2],
    pub changes: Vec<Change>,
}

impl<'a> Comparison<'a> {
    pub fn new(settings: &Settings, texts: &'a [Vec<u8>; 2]) -> Result<Self> {
        let lines = texts.each_ref().map(|text| crate::lines(text).collect::<Vec<_>>());
        // As GNU's, leave out the ends that are the same, so that a change does not slide into them.
        let head = lines[0].iter().zip(&lines[1]).take_while(|(old, new)| old == new).count();
        let head = head.saturating_sub(settings.context);
        let [old, new] = lines.each_ref().map(|lines| &lines[head..]);
        let tail =
            old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
        let tail = tail.saturating_sub(settings.context);
        let mut input = InternedInput::default();
        input.update_before(old[..old.len() - tail].iter().map(|line| essence(settings, line)));
        input.update_after(new[..new.len() - tail].iter().map(|line| essence(settings, line)));
        let algorithm = if settings.minimal { Algorithm::MyersMinimal } else { Algorithm::Myers };
        let mut diff = Diff::compute(algorithm, &input);
        diff.postprocess_no_heuristic(&input);
        let mut changes = Vec::new();
        for hunk in diff.hunks() {
            let spans = [hunk.before, hunk.after]
                .map(|span| head + span.start as usize..head + span.end as usize);
            let mut ignorable = true;
            for line in lines[0][spans[0].clone()].iter().chain(&lines[1][spans[1].clone()]) {
                ignorable = ignorable && is_ignorable(settings, line)?;
            }
            changes.push(Change { spans, ignorable });
        }
        Ok(Self { lines, changes })
    }

    /// The whole of both texts, as runs of unchanged old lines, each with what is then removed and added.
    pub fn stretches(&self) -> Result<impl Iterator<Item = [Range<usize>; 3]>> {
        if self.changes.iter().any(|change| change.ignorable) {
            unsupported!("-B or -I with this format");
        }
        let end = self.lines.each_ref().map(|lines| lines.len()..lines.len());
        let (spans, mut done) = (self.changes.iter().map(|change| change.spans.clone()), 0);
        Ok(spans.chain([end]).map(move |[removed, added]| {
            [std::mem::replace(&mut done, removed.end)..removed.start, removed, added]
        }))
    }
}

fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// What counts of a line.
fn essence<'a>(settings: &Settings, line: &'a [u8]) -> Cow<'a, [u8]> {
    let trimmed = || &line[..line.iter().rposition(|byte| !is_space(byte)).map_or(0, |at| at + 1)];
    let mut essence = match settings.blanks {
        Blanks::Count => Cow::Borrowed(line),
        Blanks::Trailing => Cow::Borrowed(trimmed()),
        Blanks::Amount => {
            let runs = trimmed().chunk_by(|a, b| is_space(a) && is_space(b));
            runs.map(|run| if is_space(&run[0]) { b' ' } else { run[0] }).collect()
        }
        Blanks::All => line.iter().copied().filter(|byte| !is_space(byte)).collect(),
    };
    if settings.ignore_case {
        essence.to_mut().make_ascii_lowercase();
    }
    essence
}

fn is_ignorable(settings: &Settings, line: &[u8]) -> Result<bool> {
    let mut ignorable =
        settings.ignore_blank_lines && matches!(*essence(settings, line), [] | [b'\n']);
    for regex in &settings.ignored_lines {
        ignorable = ignorable || regex.is_match(crate::without_newline(line))?;
    }
    Ok(ignorable)
}
