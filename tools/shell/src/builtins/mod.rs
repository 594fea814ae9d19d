//! The commands that the shell has built in, and how they read their flags.

mod declare;
mod flow;
mod folders;
mod getopts;
mod lookup;
mod numbers;
mod print;
mod read;
mod signals;
mod switches;
mod test;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Display;

use bstr::ByteSlice;

pub use declare::{ATTRIBUTES, Array, declare};
pub use switches::{apply_switches, restore_switches};

use crate::run::{Flow, Shell, Stop, caught};
use crate::text::{self, Bytes, Letters};

/// Takes the arguments after its name.
type Builtin = fn(&mut Shell, &[Bytes]) -> Flow;

/// In order of their names.
const ALL: &[(&str, Builtin)] = &[
    (".", flow::source),
    (":", |_, _| Ok(0)),
    ("[", test::bracket),
    ("alias", lookup::alias),
    ("break", |shell, args| flow::leave_loop(shell, args, Stop::Break)),
    ("builtin", lookup::builtin),
    ("caller", flow::caller),
    ("cd", folders::cd),
    ("command", lookup::command),
    ("continue", |shell, args| flow::leave_loop(shell, args, Stop::Continue)),
    ("declare", declare_texts),
    ("dirs", folders::dirs),
    ("echo", print::echo),
    ("eval", flow::eval),
    ("exec", flow::exec),
    ("exit", flow::exit),
    ("export", declare_texts),
    ("false", |_, _| Ok(1)),
    ("getopts", getopts::getopts),
    ("hash", lookup::hash),
    ("help", lookup::help),
    ("jobs", signals::jobs),
    ("kill", signals::kill),
    ("let", flow::let_),
    ("local", declare_texts),
    ("mapfile", read::mapfile),
    ("popd", folders::popd),
    ("printf", print::printf),
    ("pushd", folders::pushd),
    ("pwd", folders::pwd),
    ("read", read::read),
    ("readarray", read::mapfile),
    ("readonly", declare_texts),
    ("return", flow::return_),
    ("set", switches::set),
    ("shift", flow::shift),
    ("shopt", switches::shopt),
    ("source", flow::source),
    ("test", test::test),
    ("trap", signals::trap),
    ("true", |_, _| Ok(0)),
    ("type", lookup::type_),
    ("typeset", declare_texts),
    ("unalias", lookup::unalias),
    ("unset", declare::unset),
    ("wait", signals::wait),
    ("which", lookup::which),
];

/// bash's status for a command that is used wrongly.
const MISUSE: u8 = 2;

fn declare_texts(shell: &mut Shell, args: &[Bytes]) -> Flow {
    declare(shell, args, &[])
}

pub fn find(name: &[u8]) -> Option<(&'static str, Builtin)> {
    ALL.binary_search_by_key(&name, |(known, _)| known.as_bytes()).ok().map(|at| ALL[at])
}

/// Runs `work` as the built-in command `name`, unless the deny list has that.
pub fn run_as(
    shell: &mut Shell,
    name: &'static str,
    work: impl FnOnce(&mut Shell) -> Flow,
) -> Flow {
    thread_local! {
        /// A loop need not ask the host in every round.
        static PERMITTED: RefCell<BTreeSet<&'static str>> = const { RefCell::new(BTreeSet::new()) };
    }
    if PERMITTED.with_borrow_mut(|names| names.insert(name)) {
        toolcell_command::dispatch(name);
    }
    let outer = shell.builtin.replace(name);
    let flow = work(shell);
    shell.builtin = outer;
    caught(flow)
}

#[derive(Default)]
struct Flags<'a> {
    letters: Letters,
    values: Vec<(u8, &'a [u8])>,
}

impl<'a> Flags<'a> {
    fn has(&self, letter: u8) -> bool {
        self.letters.has(letter)
    }

    fn value(&self, letter: u8) -> Option<&'a [u8]> {
        self.values.iter().rfind(|(given, _)| *given == letter).map(|(_, value)| *value)
    }
}

impl Shell {
    /// Takes the flags off the front of `args`. In `known`, a colon follows a letter that has a value.
    fn flags<'a>(&self, args: &mut &'a [Bytes], known: &str) -> Flow<Flags<'a>> {
        let mut flags = Flags::default();
        while let Some(mut letters) = args.first().and_then(|arg| arg.strip_prefix(b"-")) {
            if letters.is_empty() {
                break;
            }
            *args = &args[1..];
            if letters == b"-" {
                break;
            }
            let whole = letters;
            while let Some(&letter) = letters.split_off_first() {
                let at = known.find(char::from(letter)).filter(|_| letter != b':');
                let at = at.ok_or_else(|| self.lacks(format_args!("-{}", whole.as_bstr())))?;
                flags.letters.set(letter, true);
                if known[at + 1..].starts_with(':') {
                    let attached = Some(std::mem::take(&mut letters)).filter(|it| !it.is_empty());
                    let value = attached.or_else(|| args.split_off_first().map(|it| &it[..]));
                    let missing = || {
                        self.fail(
                            MISUSE,
                            format_args!("-{}: option requires an argument", char::from(letter)),
                        )
                    };
                    flags.values.push((letter, value.ok_or_else(missing)?));
                }
            }
        }
        Ok(flags)
    }

    /// For a flag that this command does not have. The result says so wherever standard error goes.
    pub fn lacks(&self, what: impl Display) -> Stop {
        let name = self.builtin.unwrap_or("bash");
        Stop::Error(toolcell_command::unsupported(format_args!("{name}: {what} is not supported")))
    }

    /// A whole number, or a failure with `status`.
    fn number<T: TryFrom<i64>>(&self, text: &[u8], status: u8) -> Flow<T> {
        let number = text::integer(text).and_then(|number| number.try_into().ok());
        number.ok_or_else(|| self.fail(status, format_args!("{}: invalid number", text.as_bstr())))
    }

    /// Does `work` for each of `args`, whatever fails, and gives the last failure.
    fn for_each(&mut self, args: &[Bytes], mut work: impl FnMut(&mut Self, &[u8]) -> Flow) -> Flow {
        args.iter().try_fold(0, |status, arg| {
            caught(work(self, arg)).map(|now| if now == 0 { status } else { now })
        })
    }

    fn print_lines(&self, lines: impl IntoIterator<Item = String>) -> Flow {
        self.print(lines.into_iter().map(|line| line + "\n").collect::<String>())
    }
}
