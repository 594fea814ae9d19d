//! Makes one edit: matches in a file's decoded text, and splices the result into its bytes.

use std::borrow::Cow;
use std::ops::Range;

use toolcell_sdk::{Context, Result, ensure};

use super::find::{self, Replacement};
use super::{Edit, MAX_MIB};
use crate::encoding::{self, Encoding};

/// How a file spells its text. It is judged once, so that one edit cannot change it for the next.
pub struct Document {
    pub(super) encoding: Encoding,
    pub(super) binary: bool,
    /// New text is written as Windows-1252.
    legacy: bool,
    /// Lines end in a lone CR.
    classic: bool,
}

impl Document {
    pub fn of(bytes: &[u8]) -> Self {
        let detected = Encoding::detect(bytes);
        let encoding = detected.unwrap_or(Encoding::Narrow);
        let stray = detected == Some(Encoding::Narrow) && str::from_utf8(bytes).is_err();
        Self {
            encoding,
            binary: detected.is_none(),
            legacy: stray && encoding::is_legacy(bytes),
            classic: encoding.line_ends(bytes).next().is_none()
                && encoding.decode(bytes).contains('\r'),
        }
    }

    /// The text, without the mark of a wide encoding.
    pub(super) fn text<'a>(&self, bytes: &'a [u8]) -> Cow<'a, str> {
        self.encoding.decode(&bytes[self.encoding.mark(bytes)..])
    }

    /// `bytes` after the edit. It touches no file.
    pub fn apply(&self, bytes: &[u8], edit: &Edit) -> Result<Vec<u8>> {
        let (old, new) = (edit.old_text.as_str(), edit.new_text.as_str());
        let text = self.text(bytes);
        // To spell out a CR is to ask for exactly those line ends, which is how to change them.
        let literal = old.contains('\r') && text.contains(old);
        let (view, old, new) = match literal {
            true => (Cow::from(&*text), old.into(), new.into()),
            false if old.contains('\r') => (self.fold(&text), self.fold(old), self.fold(new)),
            false => (self.fold(&text), old.into(), new.into()),
        };
        let found = find::replacement(&view, &old, &new, edit.replace_all == Some(true))?;
        // Narrowing could part a CR that is spelt out from its LF.
        let spelt = new.contains('\r');
        let Replacement { starts, length, text: new } =
            if spelt { found } else { narrowed(found, &view) };

        let mut walk = Walk::new(self.encoding, bytes, &text, &view);
        let mut out = Vec::with_capacity(bytes.len() + new.len());
        let mut kept = 0;
        for start in starts {
            let (from, text_from) = walk.advance(start);
            let (to, text_to) = walk.advance(start + length);
            out.extend(&bytes[kept..from]);
            if literal || !new.contains('\n') {
                self.encode(&new, &mut out)?;
            } else {
                let usual = self.line_end_near(&text, text_to, &mut walk.line_end);
                let replaced = &text[text_from..text_to];
                self.encode(&with_line_ends(&new, spelt, replaced, usual), &mut out)?;
            }
            kept = to;
            ensure!(
                (out.len() + bytes.len() - kept) as u64 <= MAX_MIB << 20,
                "the file would grow past {MAX_MIB} MiB. Use sed in run_command."
            );
        }
        out.extend(&bytes[kept..]);
        Ok(out)
    }

    /// The text with each line end as LF.
    fn fold<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match text.contains('\r') {
            false => text.into(),
            true if self.classic => text.replace("\r\n", "\n").replace('\r', "\n").into(),
            true => text.replace("\r\n", "\n").into(),
        }
    }

    /// The end of the line at `at`, or of the one before if that has none. `known` remembers how
    /// far the answer holds, so that many matches in one long line do not each search it.
    fn line_end_near(&self, text: &str, at: usize, known: &mut Option<Known>) -> &'static str {
        if self.classic {
            return "\r";
        }
        if let Some((span, end)) = known
            && span.contains(&at)
        {
            return end;
        }
        let ahead = text[at..].find('\n').map(|distance| at + distance);
        let feed = ahead.or_else(|| text.rfind('\n'));
        let end = if feed.is_some_and(|feed| text[..feed].ends_with('\r')) { "\r\n" } else { "\n" };
        *known = Some((at..ahead.unwrap_or(text.len()) + 1, end));
        end
    }

    fn encode(&self, text: &str, out: &mut Vec<u8>) -> Result<()> {
        if !self.legacy || text.is_ascii() {
            self.encoding.encode(text, out);
            return Ok(());
        }
        for character in text.chars() {
            out.push(encoding::to_windows_1252(character).with_context(|| {
                format!(
                    "the file is not UTF-8, and Windows-1252, the guess for it, has no \
                     {character:?}. Leave that out, or ask the user to convert the file."
                )
            })?);
        }
        Ok(())
    }
}

/// A stretch of text, and the line end that applies in it.
type Known = (Range<usize>, &'static str);

/// Leaves out what the old and new text share at both ends, so that context keeps its own bytes.
fn narrowed(found: Replacement, view: &str) -> Replacement {
    fn shared(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    }
    let Replacement { mut starts, length, text } = found;
    let old = &view[starts[0]..][..length];
    let front = shared(old.chars().zip(text.chars()));
    let back = shared(old[front..].chars().rev().zip(text[front..].chars().rev()));
    starts.iter_mut().for_each(|start| *start += front);
    let text = text[front..text.len() - back].to_owned();
    Replacement { starts, length: length - front - back, text }
}

/// Gives each LF in `new` the line end at the same place in `replaced`, and after those `usual`.
/// With `spelt`, a CRLF in `new` is the caller's own and stays.
fn with_line_ends(new: &str, spelt: bool, replaced: &str, usual: &'static str) -> String {
    let mut ends = replaced.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
    let mut text = String::with_capacity(new.len());
    for line in new.split_inclusive('\n') {
        let Some(content) = line.strip_suffix('\n') else { return text + line };
        let end = ends.next().map_or(usual, |old| if old.ends_with('\r') { "\r\n" } else { "\n" });
        text.extend([content, if spelt && content.ends_with('\r') { "\n" } else { end }]);
    }
    text
}

/// Steps through a file's bytes, its text and the view that was searched, keeping them level.
struct Walk<'a> {
    encoding: Encoding,
    bytes: &'a [u8],
    text: &'a str,
    view: &'a str,
    /// The same place in each of the three.
    at: (usize, usize, usize),
    line_end: Option<Known>,
}

impl<'a> Walk<'a> {
    fn new(encoding: Encoding, bytes: &'a [u8], text: &'a str, view: &'a str) -> Self {
        Self { encoding, bytes, text, view, at: (encoding.mark(bytes), 0, 0), line_end: None }
    }

    /// Goes on to an offset in the view, and gives the offsets in the bytes and in the text.
    fn advance(&mut self, target: usize) -> (usize, usize) {
        let plain = self.encoding == Encoding::Narrow && self.bytes.len() == self.text.len();
        let folded = self.view.len() < self.text.len();
        if plain && !folded {
            return (target, target);
        }
        let (byte, text, view) = &mut self.at;
        while *view < target {
            let (character, length) = self.encoding.first(&self.bytes[*byte..]);
            if !(folded && self.text[*text..].starts_with("\r\n")) {
                *view += character.len_utf8();
            }
            *byte += length;
            *text += character.len_utf8();
        }
        (*byte, *text)
    }
}
