//! awk's built-in functions.

use std::ops::Range;
use std::rc::Rc;

use utility::{Result, bail, unsupported};

use super::array::{self, Array, Key};
use super::machine::{Flow, Location, Machine};
use super::record::Splitter;
use super::syntax::{Builtin, Expr, FPAT, FS, RLENGTH, RSTART, SUBSEP};
use super::value::{Bytes, Value, hexadecimal_prefix};
use crate::chars;
use crate::regex::Regex;

impl Machine<'_> {
    /// The parser has checked the number of arguments.
    #[inline(never)]
    pub fn builtin(&mut self, builtin: Builtin, args: &[Expr]) -> Flow<Value> {
        Ok(match builtin {
            Builtin::Math(function) => Value::Number(function(self.eval_number(&args[0])?)),
            Builtin::Bits(function) => {
                let numbers = args.iter().map(|arg| match self.eval_number(arg)? {
                    ..0.0 => bail!("negative values are not allowed in bit operations"),
                    number => Ok(number as u64),
                });
                let numbers = numbers.collect::<Flow<Vec<_>>>()?;
                Value::Number(numbers.into_iter().reduce(function).unwrap_or(0) as f64)
            }
            Builtin::Atan2 => {
                Value::Number(self.eval_number(&args[0])?.atan2(self.eval_number(&args[1])?))
            }
            Builtin::Rand => Value::Number(self.random.f64()),
            Builtin::Srand => {
                let seed = self.number_or(args.first(), now)?.trunc();
                self.random.seed(seed as u64);
                Value::Number(std::mem::replace(&mut self.seed, seed))
            }
            Builtin::Length => match args.first().map(|arg| self.eval(arg)).transpose()? {
                Some(Value::Array(array)) => array.borrow().len().into(),
                value => {
                    let text = match value {
                        Some(value) => self.text(value)?,
                        None => self.whole_record()?,
                    };
                    if self.is_ascii(&text) { text.len() } else { chars::count(&text) }.into()
                }
            },
            Builtin::Substr => {
                let text = self.eval_text(&args[0])?;
                let skipped = (self.eval_number(&args[1])? as usize).saturating_sub(1);
                let start = if self.is_ascii(&text) {
                    skipped.min(text.len())
                } else {
                    chars::offset(&text, skipped)
                };
                let rest = &text[start..];
                let length = self.number_or(args.get(2), || f64::INFINITY)?;
                rest[..chars::offset(rest, length as usize)].to_vec().into()
            }
            Builtin::Index => {
                let (text, part) = (self.eval_text(&args[0])?, self.eval_text(&args[1])?);
                let (text, part) = (self.folded(text), self.folded(part));
                let found = memchr::memmem::find(&text, &part);
                found.map_or(0, |at| chars::count(&text[..at]) + 1).into()
            }
            Builtin::Split | Builtin::Patsplit => self.split(builtin, args)?.into(),
            Builtin::Sub { global } => self.sub(global, args)?.into(),
            Builtin::Gensub => self.gensub(args)?,
            Builtin::Match => self.find(args)?,
            Builtin::Sprintf => {
                let mut text = Vec::new();
                self.sprintf(&mut text, args)?;
                text.into()
            }
            Builtin::Case { upper } => chars::recase(&self.eval_text(&args[0])?, upper).into(),
            Builtin::Strtonum => {
                let value = self.eval(&args[0])?;
                let text = self.text(value.clone())?;
                let octal = str::from_utf8(&text).ok().filter(|text| text.starts_with('0'));
                let octal = octal.and_then(|text| u64::from_str_radix(text, 8).ok());
                let based = hexadecimal_prefix(&text).map(|(n, _)| n).or(octal.map(|n| n as f64));
                Value::Number(based.unwrap_or_else(|| value.number()))
            }
            Builtin::Sort { indices } => self.sort(indices, args)?.into(),
            Builtin::IsArray => matches!(self.peek(&args[0])?, Value::Array(_)).into(),
            Builtin::TypeOf => match self.peek(&args[0])? {
                Value::Array(_) => "array".into(),
                Value::Unset => "untyped".into(),
                Value::Blank => "unassigned".into(),
                Value::Number(_) => "number".into(),
                value if value.numeric().is_some() => "strnum".into(),
                _ => "string".into(),
            },
            Builtin::Systime => Value::Number(now()),
            Builtin::Strftime => {
                let format = args.first().map(|arg| self.eval_text(arg)).transpose()?;
                let format = format.as_ref().map_or(&b"%a %b %e %H:%M:%S %Z %Y"[..], |text| text);
                utility::time::format(format, self.number_or(args.get(1), now)?)?.as_str().into()
            }
            Builtin::Mktime => Value::Number(mktime(&self.eval_text(&args[0])?).unwrap_or(-1.0)),
            Builtin::System => {
                let command = self.eval_text(&args[0])?;
                Value::Number(self.streams.system(&command)?.into())
            }
            Builtin::Close => {
                let name = self.eval_text(&args[0])?;
                Value::Number(self.streams.close(&name)?.map_or(-1.0, f64::from))
            }
            Builtin::Flush => {
                self.streams.flush()?;
                Value::Number(0.0)
            }
        })
    }

    fn number_or(&mut self, arg: Option<&Expr>, default: fn() -> f64) -> Flow<f64> {
        arg.map_or_else(|| Ok(default()), |arg| self.eval_number(arg))
    }

    pub fn array_argument(&mut self, arg: &Expr) -> Flow<Array> {
        let Expr::Place(place) = arg else { bail!("an argument is not an array") };
        self.array(place)
    }

    fn split(&mut self, builtin: Builtin, args: &[Expr]) -> Flow<usize> {
        let text = self.eval_text(&args[0])?;
        let splitter = match (builtin, args.get(2)) {
            (Builtin::Patsplit, Some(regex)) => Splitter::Content(self.regex(regex)?),
            (Builtin::Patsplit, None) => Splitter::Content(self.compile(&self.special(FPAT)?)?),
            (_, Some(Expr::Regex(index))) if self.program.regexes[*index].is_empty() => {
                Splitter::Chars
            }
            (_, Some(regex @ Expr::Regex(_))) => Splitter::Separator(self.regex(regex)?),
            (_, Some(separator)) => {
                let separator = self.eval_text(separator)?;
                self.splitter_for(&separator)?
            }
            (_, None) => self.splitter_for(&self.special(FS)?)?,
        };
        let mut spans = Vec::new();
        splitter.split(&text, |span| spans.push(span))?;
        if let Some(separators) = args.get(3) {
            let gaps = spans.windows(2).map(|pair| Value::input(&text[pair[0].end..pair[1].start]));
            let separators = self.array_argument(separators)?;
            array::fill(&separators, gaps);
            if let (Some(first), Some(last)) = (spans.first(), spans.last()) {
                for (at, gap) in [(0, &text[..first.start]), (spans.len(), &text[last.end..])] {
                    if !gap.is_empty() || matches!(splitter, Splitter::Content(_)) {
                        separators.borrow_mut().insert(array::index(at), Value::input(gap));
                    }
                }
            }
        }
        let parts = spans.into_iter().map(|span| Value::input(&text[span]));
        Ok(array::fill(&self.array_argument(&args[1])?, parts))
    }

    fn sub(&mut self, global: bool, args: &[Expr]) -> Flow<usize> {
        let (regex, template) = (self.regex(&args[0])?, self.eval_text(&args[1])?);
        let location = match args.get(2) {
            None => Location::Field(0),
            Some(Expr::Place(place)) => self.locate(place)?,
            Some(_) => bail!("the third argument of sub or gsub cannot be changed"),
        };
        let old = self.load(&location)?;
        let old = self.text(old)?;
        let (new, count) = regex.replace(&old, 1, global, |out, found| {
            expand(out, &template, &old[found]);
            Ok(())
        })?;
        if count > 0 {
            self.store(&location, new.into())?;
        }
        Ok(count)
    }

    fn gensub(&mut self, args: &[Expr]) -> Flow<Value> {
        let (regex, template) = (self.regex(&args[0])?, self.eval_text(&args[1])?);
        let how = self.eval_text(&args[2])?;
        let old = match args.get(3) {
            Some(target) => self.eval_text(target)?,
            None => self.whole_record()?,
        };
        let global = matches!(how.first(), Some(b'g' | b'G'));
        let first = (Value::Text(how).number() as usize).max(1);
        let (new, count) = regex.replace(&old, first, global, |out, found| {
            expand_groups(out, &template, &regex, &old, found)
        })?;
        Ok(if count > 0 { new.into() } else { Value::Text(old) })
    }

    /// `match`.
    fn find(&mut self, args: &[Expr]) -> Flow<Value> {
        let (text, regex) = (self.eval_text(&args[0])?, self.regex(&args[1])?);
        let found = regex.matches(&text).next().transpose()?;
        let position = |span: &Range<usize>| -> [Value; 2] {
            [chars::count(&text[..span.start]) + 1, chars::count(&text[span.clone()])]
                .map(Value::from)
        };
        [self.globals[RSTART], self.globals[RLENGTH]] =
            found.as_ref().map_or([0.0, -1.0].map(Value::Number), position);
        if let Some(array) = args.get(2) {
            let (array, separator) = (self.array_argument(array)?, self.special(SUBSEP)?);
            let mut table = array.borrow_mut();
            table.clear();
            let groups = found.map(|found| regex.groups(&text, found)).transpose()?;
            for (number, span) in groups.into_iter().flatten().enumerate() {
                let (Some(span), key) = (span, array::index(number)) else { continue };
                table.insert(key.clone(), Value::input(&text[span.clone()]));
                for (name, value) in ["start", "length"].into_iter().zip(position(&span)) {
                    let key = [&key.text, &separator, name.as_bytes()].concat();
                    table.insert(Rc::new(key).into(), value);
                }
            }
        }
        Ok(self.globals[RSTART].clone())
    }

    /// `asort` and `asorti`.
    fn sort(&mut self, indices: bool, args: &[Expr]) -> Flow<usize> {
        let source = self.array_argument(&args[0])?;
        let target = args.get(1).map_or(Ok(source.clone()), |arg| self.array_argument(arg))?;
        let order = match args.get(2) {
            Some(order) => self.eval_text(order)?.to_vec(),
            None => if indices { "@ind_str_asc" } else { "@val_type_asc" }.into(),
        };
        let pick = |(key, value)| if indices { Value::Text(key) } else { value };
        Ok(array::fill(&target, self.sorted(&source, &order)?.into_iter().map(pick)))
    }

    /// The keys for a `for` loop, in the order that `PROCINFO["sorted_in"]` asks for.
    pub fn traversal(&self, array: &Array) -> Result<Vec<Value>> {
        let order = match &self.globals[super::syntax::PROCINFO] {
            Value::Array(info) => info.borrow().get(&b"sorted_in".to_vec()).cloned(),
            _ => None,
        };
        let keys = match &self.text(order.unwrap_or_default())?[..] {
            b"" | b"@unsorted" => array::keys(&array.borrow()),
            order => self.sorted(array, order)?.into_iter().map(|(key, _)| key).collect(),
        };
        let table = array.borrow();
        Ok(keys.into_iter().map(|key| array::loop_value(&table, key)).collect())
    }

    fn sorted(&self, array: &Array, order: &[u8]) -> Result<Vec<(Bytes, Value)>> {
        let order = String::from_utf8_lossy(order);
        let words: Vec<_> = order.split('_').collect();
        let [of @ ("@ind" | "@val"), by @ ("str" | "num" | "type"), way @ ("asc" | "desc")] =
            words[..]
        else {
            unsupported!("sorting by `{order}`");
        };
        let mut rows = Vec::new();
        for (Key { text: key, .. }, value) in array.borrow().iter() {
            let subject = if of == "@ind" { Value::Text(key.clone()) } else { value.clone() };
            let number = match by {
                "num" => subject.number(),
                "type" => subject.numeric().unwrap_or(f64::INFINITY),
                _ => 0.0,
            };
            let text = self.folded(self.text(subject).unwrap_or_default());
            rows.push((number, (text, key.clone()), value.clone()));
        }
        rows.sort_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
        if way == "desc" {
            rows.reverse();
        }
        Ok(rows.into_iter().map(|(_, (_, key), value)| (key, value)).collect())
    }
}

/// The replacement of `sub` and `gsub`, where a backslash matters only on the way to an `&`.
fn expand(out: &mut Vec<u8>, mut template: &[u8], found: &[u8]) {
    loop {
        let (text, rest): (&[u8], _) = match template {
            [] => return,
            [b'\\', b'\\', b'\\', b'&', rest @ ..] => (b"\\&", rest),
            [b'\\', b'\\', b'\\', b'\\', rest @ ..] => (b"\\\\", rest),
            [b'\\', b'\\', b'&', ..] => (b"\\", &template[2..]),
            [b'\\', b'&', rest @ ..] => (b"&", rest),
            [b'&', rest @ ..] => (found, rest),
            _ => template.split_at(1),
        };
        out.extend(text);
        template = rest;
    }
}

/// The replacement of `gensub`.
fn expand_groups(
    out: &mut Vec<u8>,
    template: &[u8],
    regex: &Regex,
    text: &[u8],
    found: Range<usize>,
) -> Result {
    let groups = regex.groups(text, found)?;
    let group = |number: u8| groups.get(usize::from(number)).cloned().flatten().unwrap_or(0..0);
    let mut bytes = template.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, if byte == b'\\' { bytes.next() } else { None }) {
            (b'&', _) => out.extend(&text[group(0)]),
            (_, Some(digit @ b'0'..=b'9')) => out.extend(&text[group(digit - b'0')]),
            (_, escaped) => out.push(escaped.unwrap_or(byte)),
        }
    }
    Ok(())
}

fn now() -> f64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0.0, |since| since.as_secs() as f64)
}

/// `YYYY MM DD HH MM SS`.
fn mktime(text: &[u8]) -> Option<f64> {
    let parts = str::from_utf8(text).ok()?.split_whitespace().map_while(|part| part.parse().ok());
    let mut fields: [f64; 6] = *parts.collect::<Vec<_>>().first_chunk()?;
    fields[1] -= 1.0;
    utility::time::seconds(fields)
}
