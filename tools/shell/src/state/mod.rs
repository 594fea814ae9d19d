//! All that a subshell inherits, but for open files. A copy is cheap, and can be sent to another cell.

mod special;
mod switches;
mod variables;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use special::{Special, now, own_user};
pub use switches::{SET_SWITCHES, SHOPT_SWITCHES, Switch, Switches};
pub use variables::{Key, Shadowed, Text, Value, Variable, Variables};

use crate::syntax::{Aliases, Function};
use crate::text::{Bytes, Locale};

pub const PATH: &str = "/usr/bin:/bin";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    pub variables: Variables,
    pub special: Special,
    pub functions: Rc<BTreeMap<String, Defined>>,
    pub aliases: Aliases,
    pub switches: Switches,
    /// By the signal's name, without `SIG`.
    pub traps: BTreeMap<String, Trap>,
    pub zero: Text,
    pub positional: Rc<VecDeque<Text>>,
    /// The working folder with no link in it, and as it was reached.
    pub cwd: String,
    pub pwd: String,
    /// What `pushd` has left, the latest first.
    pub folders: Vec<String>,
    pub status: u8,
    /// The functions and sourced files that are running, the innermost last.
    pub calls: Vec<Call>,
    /// The file that the running code came from.
    pub file: Option<Text>,
    pub line: u32,
    pub loops: u32,
    /// The running command's status is tested, so its failure is no error.
    pub tested: bool,
    /// The shell was given its commands by `-c`.
    pub has_string: bool,
    /// The background jobs that nobody has waited for; `%1` is the first.
    pub jobs: Vec<u32>,
    /// How many letters of its argument `getopts` has read.
    pub letters_read: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Defined {
    pub function: Rc<Function>,
    pub file: Option<Text>,
    pub exported: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Trap {
    pub action: Text,
    /// A subshell lists its parent's traps, and does not run them.
    pub active: bool,
}

/// What was called, and from where.
#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    pub name: Text,
    pub file: Option<Text>,
    pub line: u32,
}

impl State {
    pub fn is_on(&self, switch: Switch) -> bool {
        self.switches.has(switch)
    }

    pub fn set_positional(&mut self, args: &[Bytes]) {
        self.positional = Rc::new(args.iter().cloned().map(Rc::new).collect());
    }

    /// A plain variable's value.
    pub fn text(&self, name: &str) -> Option<&Text> {
        self.variables.get(name)?.get(None)
    }

    /// The working folder, and then those that `pushd` has left.
    pub fn folder_stack(&self) -> impl Iterator<Item = &String> {
        [&self.pwd].into_iter().chain(&self.folders)
    }

    pub fn locale(&self) -> Locale {
        let mut settings =
            ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(|it| self.text(it));
        match settings.find(|setting| !setting.is_empty()).map(|setting| &setting[..]) {
            None | Some(b"C" | b"POSIX") => Locale::C,
            Some(_) => Locale::Utf8,
        }
    }

    /// How a pattern is read where `ignoring_case` is the switch that applies.
    pub fn pattern_syntax(&self, ignoring_case: Option<Switch>) -> wildcard::Syntax {
        wildcard::Syntax {
            locale: self.locale(),
            extended: self.is_on(Switch::ExtGlob),
            ignores_case: ignoring_case.is_some_and(|switch| self.is_on(switch)),
        }
    }

    /// As a subshell starts.
    pub fn inherited(&self) -> Self {
        let mut state = self.clone();
        for (signal, trap) in &mut state.traps {
            trap.active &= signal == "ERR" && self.is_on(Switch::ErrTrace);
        }
        state.special.enter_subshell();
        state
    }
}
