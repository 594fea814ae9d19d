//! `read` and `mapfile`.

use std::time::{Duration, Instant};

use bstr::ByteSlice;
use toolcell_command::Channel;

use super::Flags;
use crate::expand::{Piece, split};
use crate::run::{Flow, Shell};
use crate::text::{Bytes, Locale};

/// 128 plus SIGALRM.
const TIMED_OUT: u8 = 142;

/// Where records come from, and what ends one.
struct Source {
    channel: Channel,
    delimiter: u8,
    deadline: Option<Instant>,
}

impl Source {
    fn new(shell: &Shell, flags: &Flags) -> Flow<Self> {
        let channel = shell.channel(flags.value(b'u').map_or(Ok(0), |it| shell.number(it, 1))?)?;
        let delimiter = flags.value(b'd').map_or(b'\n', |text| text.first().copied().unwrap_or(0));
        let seconds = |text: &[u8]| {
            Instant::now()
                .checked_add(Duration::try_from_secs_f64(text.to_str().ok()?.parse().ok()?).ok()?)
        };
        let deadline = flags.value(b't').map(|text| {
            seconds(text).ok_or_else(|| {
                shell.fail(1, format_args!("{}: invalid timeout specification", text.as_bstr()))
            })
        });
        Ok(Self { channel, delimiter, deadline: deadline.transpose()? })
    }

    /// Up to `most` bytes, and none past `stop`. Or else the status for there being none.
    fn take(&self, shell: &Shell, most: u32, stop: Option<u8>) -> Flow<Result<Bytes, u8>> {
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        if left.is_some_and(|left| !self.channel.is_ready(left)) {
            return Ok(Err(TIMED_OUT));
        }
        let bytes = self.channel.read_some(most, stop);
        let bytes = bytes.map_err(|error| shell.fail_on("read error", &error))?;
        Ok(if bytes.is_empty() { Err(1) } else { Ok(bytes) })
    }
}

/// What `read` has read, with which bytes a backslash has quoted.
#[derive(Default)]
struct Record {
    text: Bytes,
    quoted: Vec<usize>,
}

impl Record {
    /// Reads it, and gives the status.
    fn fill(&mut self, shell: &Shell, source: &Source, flags: &Flags) -> Flow {
        let most = flags
            .value(b'N')
            .or(flags.value(b'n'))
            .map(|it| shell.number::<usize>(it, 1))
            .transpose()?;
        let (mut is_escaped, mut counted, mut count) = (false, 0, 0);
        while most != Some(count) {
            let wanted = if most.is_some() { 1 } else { u32::MAX };
            let bytes = match source.take(shell, wanted, Some(source.delimiter))? {
                Ok(bytes) => bytes,
                Err(status) => return Ok(status),
            };
            for byte in bytes {
                match (byte, std::mem::take(&mut is_escaped)) {
                    (b'\n', true) => {}
                    (b'\\', false) if !flags.has(b'r') => is_escaped = true,
                    (_, false) if byte == source.delimiter && !flags.has(b'N') => return Ok(0),
                    (0, _) => {}
                    (_, is_quoted) => {
                        self.quoted.extend(is_quoted.then_some(self.text.len()));
                        self.text.push(byte);
                    }
                }
            }
            let last = &self.text[counted..];
            let is_partial =
                || str::from_utf8(last).is_err_and(|error| error.error_len().is_none());
            if most.is_some()
                && !last.is_empty()
                && (shell.state.locale() == Locale::C || !is_partial())
            {
                (counted, count) = (self.text.len(), count + 1);
            }
        }
        Ok(0)
    }

    /// At most `most` fields: the last takes all that is left.
    fn fields(&self, shell: &Shell, most: usize) -> Vec<Bytes> {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for &at in &self.quoted {
            pieces.extend([
                Piece::Loose(self.text[done..at].into()),
                Piece::Quoted(vec![self.text[at]]),
            ]);
            done = at + 1;
        }
        pieces.push(Piece::Loose(self.text[done..].into()));
        let mut fields = split(pieces, &shell.state);
        if fields.len() > most {
            fields.truncate(most);
            let last = self.text.iter().rposition(|byte| !shell.state.is_blank_separator(*byte));
            let (end, field) = (last.map_or(0, |last| last + 1), &mut fields[most - 1]);
            field.text = self.text[field.start..end.max(field.start)].into();
        }
        fields.into_iter().map(|field| field.text).collect()
    }
}

pub fn read(shell: &mut Shell, mut names: &[Bytes]) -> Flow {
    // With no terminal, there is nothing to prompt, edit or hide.
    let flags = shell.flags(&mut names, "a:d:ei:n:N:p:rst:u:")?;
    let source = Source::new(shell, &flags)?;
    if flags.value(b't') == Some(b"0") {
        return Ok(u8::from(!source.channel.is_ready(Duration::ZERO)));
    }
    let mut record = Record::default();
    let status = record.fill(shell, &source, &flags)?;
    let most = if flags.has(b'a') { usize::MAX } else { names.len() };
    if most == 0 {
        return shell.set("REPLY", record.text).map(|()| status);
    }
    let values = if flags.has(b'N') { vec![record.text] } else { record.fields(shell, most) };
    if let Some(array) = flags.value(b'a') {
        return shell.set_list(array, values, None).map(|()| status);
    }
    let mut values = values.into_iter();
    for name in names {
        let place = shell.place_named(name)?;
        shell.assign(place, values.next().unwrap_or_default(), false)?;
    }
    Ok(status)
}

pub fn mapfile(shell: &mut Shell, mut names: &[Bytes]) -> Flow {
    let flags = shell.flags(&mut names, "d:n:O:s:tu:")?;
    let source = Source::new(shell, &flags)?;
    let [most, origin, skipped] = [b'n', b'O', b's']
        .map(|it| flags.value(it).map_or(Ok(0), |it| shell.number::<usize>(it, 1)));
    let (most, origin, skipped) = (most?, origin?, skipped?);
    let (mut lines, mut line) = (Vec::new(), Bytes::new());
    // With no count it takes all there is, so it may read past a delimiter.
    let stop = (most > 0).then_some(source.delimiter);
    while (most == 0 || lines.len() < most + skipped)
        && let Ok(bytes) = source.take(shell, u32::MAX, stop)?
    {
        for piece in bytes.split_inclusive(|byte| *byte == source.delimiter) {
            line.extend(piece);
            if line.ends_with(&[source.delimiter]) {
                line.truncate(line.len() - usize::from(flags.has(b't')));
                lines.push(std::mem::take(&mut line));
            }
        }
    }
    lines.extend(Some(line).filter(|line| !line.is_empty()));
    lines.drain(..skipped.min(lines.len()));
    lines.iter_mut().for_each(|line| line.truncate(line.find_byte(0).unwrap_or(line.len())));
    let name = names.first().map_or(&b"MAPFILE"[..], |name| name);
    shell.set_list(name, lines, flags.has(b'O').then_some(origin)).map(|()| 0)
}
