//! `cmp`.

use std::io::{self, BufRead, BufReader, Read, Write};

use utility::{BUFFER_BYTES, Context, Options, Result, bail, unsupported};

pub fn main(mut options: Options) -> Result<u8> {
    let (mut silent, mut list, mut show) = (false, false, false);
    let (mut limit, mut skips) = (u64::MAX, [0, 0]);
    while let Some(flag) = options.flag()? {
        match &*flag {
            "-s" | "--quiet" | "--silent" => silent = true,
            "-l" | "--verbose" => list = true,
            "-b" | "--print-bytes" => show = true,
            "-n" | "--bytes" => limit = count(&options.value()?)?,
            "-i" | "--ignore-initial" => {
                let value = options.value()?;
                let (first, second) = value.split_once(':').unwrap_or((&value, &value));
                skips = [count(first)?, count(second)?];
            }
            _ => unsupported!("{flag}"),
        }
    }
    let names = match &options.operands[..] {
        [first] => [&**first, "-"],
        [first, second, offsets @ ..] if offsets.len() <= 2 => {
            for (skip, offset) in skips.iter_mut().zip(offsets) {
                *skip = count(offset)?;
            }
            [&**first, second]
        }
        _ => bail!("usage: cmp [OPTION]... FILE1 [FILE2 [SKIP1 [SKIP2]]]"),
    };
    if silent && list {
        bail!("options -l and -s are incompatible");
    }
    let open = |side: usize| -> Result<_> {
        let mut file = utility::open(names[side]).context(names[side])?;
        io::copy(&mut file.by_ref().take(skips[side]), &mut io::sink())?;
        Ok(BufReader::with_capacity(BUFFER_BYTES, file.take(limit)))
    };
    let (mut first, mut second) = (open(0)?, open(1)?);
    let size =
        |side: usize| Some(std::fs::metadata(names[side]).ok()?.len().saturating_sub(skips[side]));
    let widest =
        [size(0), size(1)].into_iter().flatten().fold(limit.min(i64::MAX as u64), u64::min);
    let width = widest.to_string().len();
    let (mut out, mut done, mut line, mut status) = (utility::stdout(), 0, 1, 0);
    loop {
        let (a, b) = (first.fill_buf()?, second.fill_buf()?);
        let length = a.len().min(b.len());
        if length == 0 {
            if a.len() != b.len() && !silent {
                eprintln!("cmp: EOF on {} after byte {done}", names[usize::from(b.is_empty())]);
            }
            out.flush()?;
            return Ok(status | u8::from(a.len() != b.len()));
        }
        // This runs on vectors, while `==` would have wasi-libc compare byte by byte.
        let differences = a.iter().zip(b).fold(0, |bits, (x, y)| bits | (x ^ y));
        let searched = if differences == 0 { 0 } else { length };
        for at in (0..searched).filter(|&at| a[at] != b[at]) {
            let (byte, [x, y]) = (done + at as u64 + 1, [a[at], b[at]]);
            status = 1;
            if list && show {
                writeln!(out, "{byte:width$} {x:3o} {:4} {y:3o} {}", visible(x), visible(y))?;
            } else if list {
                writeln!(out, "{byte:width$} {x:3o} {y:3o}")?;
            } else {
                let line = line + memchr::memchr_iter(b'\n', &a[..at]).count();
                let bytes = format!(" is {x:3o} {} {y:3o} {}", visible(x), visible(y));
                let ([first, second], bytes) = (names, if show { &*bytes } else { "" });
                if !silent {
                    writeln!(out, "{first} {second} differ: byte {byte}, line {line}{bytes}")?;
                }
                out.flush()?;
                return Ok(status);
            }
        }
        line += memchr::memchr_iter(b'\n', &a[..length]).count();
        done += length as u64;
        first.consume(length);
        second.consume(length);
    }
}

fn count(text: &str) -> Result<u64> {
    match text.parse() {
        Ok(count) if count == 0 || !text.starts_with('0') => Ok(count),
        _ => unsupported!("`{text}`, which is not a plain decimal count,"),
    }
}

/// As `cat -t` shows a byte.
fn visible(byte: u8) -> String {
    match byte {
        0x80.. => format!("M-{}", visible(byte - 0x80)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("^{}", char::from(byte ^ 0x40)),
    }
}
