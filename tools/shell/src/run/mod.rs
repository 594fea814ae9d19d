//! The interpreter: one shell's state and open files, and the walk over its commands.

mod assign;
mod compound;
mod jobs;
mod lists;
mod pipeline;
mod programs;
mod redirect;
mod scripts;
mod simple;

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::rc::Rc;

use bstr::ByteSlice;
use toolcell_command::{BROKEN_PIPE, Channel, Channels, Job, give_up, reason, unsupported};

pub use assign::{Elements, Place, split_subscript};
pub use jobs::resume_fork;
pub use programs::{Program, offered};

use crate::state::{self, PATH, State, Switch, Variable};
use crate::text::{self, decimal};

/// An exit status, or what cuts the commands around this one short.
pub type Flow<T = u8> = Result<T, Stop>;

pub enum Stop {
    /// With how many loops it is to leave.
    Break(u32),
    Continue(u32),
    Return(u8),
    Exit(u8),
    /// It has been reported. It is the status of a built-in command or a redirection; anywhere
    /// else it ends the whole line.
    Error(u8),
    /// A program has taken this shell's place.
    Replaced(Job),
}

/// Takes an error for the status that it is.
pub fn caught(flow: Flow) -> Flow {
    match flow {
        Err(Stop::Error(status)) => Ok(status),
        other => other,
    }
}

pub struct Shell {
    pub state: State,
    pub files: Channels,
    pub jobs: jobs::Jobs,
    /// The built-in command that is running, for its messages.
    pub builtin: Option<&'static str>,
    /// The next program is to take this shell's place.
    pub is_replaceable: bool,
    /// Of the last command substitution in the command that is being expanded.
    pub substituted: Option<u8>,
    /// Functions, `eval`s and the like that are running inside one another.
    depth: u32,
    /// While a trap runs, the status that it interrupted.
    pub interrupted: Option<u8>,
}

impl Shell {
    /// With this cell's working folder and streams.
    pub fn new(zero: &str, env: impl IntoIterator<Item = (String, String)>) -> Box<Self> {
        let cwd = std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned();
        let mut state =
            State { zero: Rc::new(zero.into()), pwd: cwd.clone(), cwd, ..State::default() };
        state.special.id = toolcell_command::this_job();
        state.special.began = state::now().as_secs() as i64;
        let mut shell = Self::with(state, Channel::inherited());
        *shell.state.variables.entry("PATH") = Variable::text(PATH);
        for (name, value) in env {
            match programs::exported_function(&name) {
                Some(name) => shell.import_function(name, &value),
                None => *shell.state.variables.entry(&name) = Variable::text(value).with(b'x'),
            }
        }
        shell.set_first_variables();
        shell
    }

    fn with(state: State, files: Channels) -> Box<Self> {
        Box::new(Self {
            state,
            files,
            jobs: jobs::Jobs::default(),
            builtin: None,
            is_replaceable: false,
            substituted: None,
            depth: 0,
            interrupted: None,
        })
    }

    fn set_first_variables(&mut self) {
        let state = &mut self.state;
        // The parent may have come here through a link.
        let is_here = |pwd: &&str| {
            *pwd != state.cwd && std::fs::canonicalize(pwd).is_ok_and(|it| it == *state.cwd)
        };
        if let Some(pwd) = state.text("PWD").and_then(|pwd| pwd.to_str().ok()).filter(is_here) {
            state.pwd = pwd.to_owned();
        }
        let level = state.text("SHLVL").and_then(|level| text::integer(level)).unwrap_or(0);
        *state.variables.entry("SHLVL") = Variable::text(decimal(level.wrapping_add(1))).with(b'x');
        *state.variables.entry("PWD") = Variable::text(state.pwd.clone()).with(b'x');
        *state.variables.entry("IFS") = Variable::text(" \t\n");
        *state.variables.entry("OPTIND") = Variable::text("1").with(b'i');
        *state.variables.entry("OPTERR") = Variable::text("1");
        state.special.last_argument = state.zero.clone();
        state.variables.replace("_", None);
        state.variables.entry("OLDPWD").attributes.set(b'x', true);
    }

    pub fn channel(&self, descriptor: u32) -> Flow<Channel> {
        let missing = || self.fail(1, format_args!("{descriptor}: Bad file descriptor"));
        self.files.get(&descriptor).cloned().ok_or_else(missing)
    }

    /// Writes to standard output, and gives success. A pipe with no reader ends the shell.
    pub fn print(&self, bytes: impl AsRef<[u8]>) -> Flow {
        match (&self.channel(1)?).write_all(bytes.as_ref()) {
            Ok(()) => Ok(0),
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(Stop::Exit(BROKEN_PIPE)),
            Err(error) => Err(self.fail_on("write error", &error)),
        }
    }

    pub fn print_error(&self, line: impl Display) {
        if let Some(mut stderr) = self.files.get(&2) {
            // There is nowhere left to report a failure.
            let _ = stderr.write_all(format!("{line}\n").as_bytes());
        }
    }

    pub fn complain(&self, message: impl Display) {
        let place = self.state.file.as_ref().unwrap_or(&self.state.zero).as_bstr();
        let builtin = self.builtin.map(|name| format!("{name}: ")).unwrap_or_default();
        self.print_error(format_args!("{place}: line {}: {builtin}{message}", self.state.line));
    }

    pub fn fail(&self, status: u8, message: impl Display) -> Stop {
        self.complain(message);
        Stop::Error(status)
    }

    pub fn fail_on(&self, subject: impl AsRef<[u8]>, error: &io::Error) -> Stop {
        self.fail(1, format_args!("{}: {}", subject.as_ref().as_bstr(), reason(error)))
    }

    /// An error in a word or an assignment. `set -e` makes it fatal even where the status is tested.
    pub fn blunder(&self, message: impl Display) -> Stop {
        self.complain(message);
        let is_fatal = self.builtin.is_none() && self.state.is_on(Switch::ErrExit);
        if is_fatal { Stop::Exit(1) } else { Stop::Error(1) }
    }

    /// An error that a shell does not outlive, such as an unset variable under `set -u`.
    pub fn die(&self, message: impl Display) -> Stop {
        self.complain(message);
        let is_outermost = self.state.has_string && self.state.special.subshells == 0;
        Stop::Exit(if is_outermost && !self.state.is_on(Switch::ErrExit) { 127 } else { 1 })
    }

    /// Ends the call at something that bash would do and it cannot: what follows may rest on it.
    pub fn refuse(&self, what: impl Display) -> Stop {
        let builtin = self.builtin.map(|name| format!("{name}: ")).unwrap_or_default();
        give_up(format_args!("{builtin}{what} is not supported in this shell"))
    }

    /// `typed` as the host takes it.
    pub fn path(&self, typed: &[u8]) -> io::Result<String> {
        match typed.to_str() {
            Ok("") => Err(ErrorKind::NotFound.into()),
            Ok(path) if path.starts_with('/') => Ok(path.to_owned()),
            Ok(path) => Ok(format!("{}/{path}", self.state.cwd.trim_end_matches('/'))),
            Err(_) => {
                unsupported(format_args!(
                    "`{}` is not UTF-8, as a name must be",
                    typed.escape_ascii()
                ));
                Err(ErrorKind::InvalidFilename.into())
            }
        }
    }
}
