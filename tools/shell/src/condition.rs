//! The questions of `[[ … ]]` and `test`.

use std::cell::RefCell;
use std::collections::BTreeMap;

use bstr::ByteSlice;
use fancy_regex::{BytesMode, Regex, RegexBuilder};
use toolcell_posix_regex::{self as posix, Dialect};
use toolcell_sdk::attributes::{Kind, Status};
use wildcard::Syntax;

use crate::run::{Flow, Shell, Stop, caught, split_subscript};
use crate::state::{SET_SWITCHES, Switch, Variable, own_user};
use crate::syntax::{Condition, Word};
use crate::text::{Bytes, Locale};

/// Compiled patterns to keep. A loop has a handful.
const MAX_REGEXES: usize = 64;

impl Shell {
    pub fn run_condition(&mut self, condition: &Condition) -> Flow {
        caught(self.is_true(condition).map(|holds| u8::from(!holds)))
    }

    fn is_true(&mut self, condition: &Condition) -> Flow<bool> {
        match condition {
            Condition::Not(inner) => Ok(!self.is_true(inner)?),
            Condition::All(all) | Condition::Any(all) => {
                let deciding = matches!(condition, Condition::Any(_));
                for inner in all {
                    if self.is_true(inner)? == deciding {
                        return Ok(deciding);
                    }
                }
                Ok(!deciding)
            }
            Condition::Unary(letter, word) => {
                let operand = self.expand_text(word)?;
                self.test_unary(*letter, &operand)
            }
            Condition::Binary(left, operator, right) => self.compare(left, operator, right),
        }
    }

    fn compare(&mut self, left: &Word, operator: &[u8], right: &Word) -> Flow<bool> {
        if let Some(holds) = numeric(operator) {
            return Ok(holds(&self.evaluate(left)?, &self.evaluate(right)?));
        }
        let left = self.expand_text(left)?;
        match operator {
            b"=" | b"==" | b"!=" => {
                let syntax = Syntax {
                    extended: true,
                    ..self.state.pattern_syntax(Some(Switch::NoCaseMatch))
                };
                Ok(self.expand_pattern(right, syntax)?.matches(&left) != (operator == b"!="))
            }
            b"=~" => {
                let regex = self.expand_regex(right)?;
                let groups = self.search(&left, regex)?;
                let found = !groups.is_empty();
                *self.state.variables.entry("BASH_REMATCH") = Variable::list(groups);
                Ok(found)
            }
            _ => {
                let right = self.expand_text(right)?;
                Ok(self.test_binary(&left, operator, &right))
            }
        }
    }

    /// The match and its groups, or nothing.
    fn search(&self, text: &[u8], regex: Bytes) -> Flow<Vec<Bytes>> {
        thread_local! {
            static COMPILED: RefCell<BTreeMap<(Bytes, bool, bool), Regex>> = const { RefCell::new(BTreeMap::new()) };
        }
        // Compiling for Unicode takes ten times as long.
        let bytes = (text.is_ascii() && regex.is_ascii()) || self.state.locale() == Locale::C;
        let key = (regex, bytes, self.state.is_on(Switch::NoCaseMatch));
        COMPILED.with_borrow_mut(|compiled| {
            if !compiled.contains_key(&key) {
                if compiled.len() == MAX_REGEXES {
                    compiled.clear();
                }
                compiled.insert(key.clone(), self.compile(&key)?);
            }
            let found = compiled[&key].captures(text).map_err(|error| self.beyond_us(error))?;
            let groups = found.iter().flat_map(|found| found.iter());
            Ok(groups
                .map(|group| group.map_or(Bytes::new(), |it| text[it.range()].into()))
                .collect())
        })
    }

    fn compile(&self, (regex, bytes, ignores_case): &(Bytes, bool, bool)) -> Flow<Regex> {
        let dialect =
            Dialect { syntax: posix::Syntax::Extended, bytes: *bytes, ..Dialect::default() };
        let translation = posix::translate(regex, dialect)
            .map_err(|error| self.fail(2, format_args!("{}: {error}", regex.as_bstr())))?;
        RegexBuilder::new(&translation.pattern)
            .bytes_mode(if *bytes { BytesMode::Ascii } else { BytesMode::UnicodeBytes })
            .leftmost_longest(translation.ambiguous)
            .case_insensitive(*ignores_case)
            .dot_matches_new_line(true)
            .build()
            .map_err(|error| self.beyond_us(error))
    }

    fn beyond_us(&self, error: fancy_regex::Error) -> Stop {
        self.refuse(format_args!("this regular expression ({error})"))
    }

    pub fn test_unary(&mut self, letter: u8, operand: &[u8]) -> Flow<bool> {
        let holds: fn(&Status) -> bool = match letter {
            b'n' | b'z' => return Ok(operand.is_empty() == (letter == b'z')),
            b'o' => {
                let switch = SET_SWITCHES.iter().find(|(_, name, _)| name.as_bytes() == operand);
                return Ok(switch.is_some_and(|(switch, ..)| self.state.is_on(*switch)));
            }
            b'v' => return self.is_set(operand),
            b'R' => {
                let variable = self.state.variables.get(&operand.to_str_lossy());
                return Ok(variable.is_some_and(|it| it.attributes.has(b'n') && it.count() > 0));
            }
            b'f' | b'p' | b'c' if let Some(channel) = self.channel_named(operand) => {
                use toolcell_command::Kind::{Captured, Device, File, Pipe};
                return Ok(matches!(
                    (letter, channel.kind()),
                    (b'f', File) | (b'p', Pipe | Captured) | (b'c', Device)
                ));
            }
            // There is no terminal.
            b't' => return Ok(false),
            b'a' | b'e' => |_| true,
            b'd' => |it| it.kind == Kind::Folder,
            b'f' => |it| it.kind == Kind::File,
            b'h' | b'L' => |it| it.kind == Kind::Link,
            b's' => |it| it.size > 0 || it.kind == Kind::Folder,
            b'r' => |it| it.mode & 0o400 != 0,
            b'w' => |it| it.mode & 0o200 != 0,
            b'x' => |it| it.mode & 0o100 != 0,
            b'u' => |it| it.mode & 0o4000 != 0,
            b'g' => |it| it.mode & 0o2000 != 0,
            b'k' => |it| it.mode & 0o1000 != 0,
            b'O' => |it| it.user == own_user(),
            b'N' => |it| it.modified > it.accessed,
            // The host does not tell one kind of special file from another, but those in `/dev` are its own.
            b'b' | b'c' | b'p' | b'S' if operand.starts_with(b"/dev/") => match letter {
                b'c' => |it| it.kind == Kind::Other,
                _ => |_| false,
            },
            b'b' | b'c' | b'p' | b'S'
                if !self.status(operand, true).is_ok_and(|it| it.kind == Kind::Other) =>
            {
                |_| false
            }
            _ => {
                return Err(
                    self.refuse(format_args!("the test -{} on this file", char::from(letter)))
                );
            }
        };
        Ok(self.status(operand, !b"hL".contains(&letter)).is_ok_and(|status| holds(&status)))
    }

    fn channel_named(&self, path: &[u8]) -> Option<&toolcell_command::Channel> {
        self.files.get(&Self::descriptor_named(path.to_str().ok()?)?)
    }

    fn is_set(&mut self, name: &[u8]) -> Flow<bool> {
        if let Some(number) = crate::text::descriptor(name) {
            return Ok(number as usize <= self.state.positional.len());
        }
        Ok(match split_subscript(name) {
            (name, Some(b"@" | b"*"), []) => {
                let name = self.whole(name)?;
                self.state.variable(&name).is_some_and(|it| it.count() > 0)
            }
            ("", ..) | (.., [_, ..]) => false,
            _ => {
                let place = self.place_named(name)?;
                self.get(&place).is_some()
            }
        })
    }

    /// Any operator that does not compare numbers.
    pub fn test_binary(&self, left: &[u8], operator: &[u8], right: &[u8]) -> bool {
        let modified = |path| self.status(path, true).ok().map(|status| status.modified);
        let real = |path| self.path(path).and_then(std::fs::canonicalize).ok();
        match operator {
            b"!=" => left != right,
            b"<" => left < right,
            b">" => left > right,
            b"-nt" => modified(left) > modified(right),
            b"-ot" => modified(left) < modified(right),
            b"-ef" => real(left).is_some_and(|left| Some(left) == real(right)),
            _ => left == right,
        }
    }
}

/// What an operator such as `-lt` asks of two numbers.
pub fn numeric(operator: &[u8]) -> Option<fn(&i64, &i64) -> bool> {
    Some(match operator {
        b"-eq" => i64::eq,
        b"-ne" => i64::ne,
        b"-lt" => i64::lt,
        b"-le" => i64::le,
        b"-gt" => i64::gt,
        b"-ge" => i64::ge,
        _ => return None,
    })
}
