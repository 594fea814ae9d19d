//! The variables whose values the shell works out when they are read.

use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use toolcell_command::notice;
use toolcell_sdk::attributes;

use super::{State, Text, Variable};
use crate::text::{Bytes, decimal, integer};

/// The release of bash whose language this is.
const VERSION: [&str; 5] = ["5", "2", "15", "1", "release"];
/// bash sets these. Nothing here pretends to know the machine, or bash's own tables.
#[rustfmt::skip]
const ABSENT: &[&str] = &[
    "BASHOPTS", "BASH_ALIASES", "BASH_ARGC", "BASH_ARGV", "BASH_ARGV0", "BASH_CMDS",
    "BASH_EXECUTION_STRING", "GROUPS", "HOSTNAME", "HOSTTYPE", "MACHTYPE", "OSTYPE", "PPID",
    "SHELLOPTS",
];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Special {
    /// `$$`.
    pub id: u32,
    /// `$!`.
    pub last_job: Option<u32>,
    /// `$_`.
    pub last_argument: Text,
    pub command: Text,
    pub statuses: Vec<u8>,
    pub subshells: u32,
    /// The second since 1970 at which `$SECONDS` was 0.
    pub began: i64,
    /// None until `$RANDOM` is first read or set.
    seed: Option<u32>,
    last_random: u32,
}

pub fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Whose the files are that this call makes.
pub fn own_user() -> u32 {
    attributes::stat("/dev/null", false).map_or(u32::MAX, |status| status.user)
}

fn entropy() -> u32 {
    RandomState::new().hash_one(()) as u32
}

impl Special {
    pub(super) fn enter_subshell(&mut self) {
        (self.subshells, self.seed) = (self.subshells + 1, None);
    }

    /// Whether it was one of these that was set. Most take no notice.
    pub fn assign(&mut self, name: &str, value: &[u8]) -> bool {
        let number = || integer(value).unwrap_or(0);
        match name {
            "RANDOM" => (self.seed, self.last_random) = (Some(number() as u32), 0),
            "SECONDS" => self.began = (now().as_secs() as i64).wrapping_sub(number()),
            "_" | "BASHPID" | "EPOCHREALTIME" | "EPOCHSECONDS" | "FUNCNAME" | "LINENO"
            | "PIPESTATUS" | "SRANDOM" => {}
            _ => return false,
        }
        true
    }

    /// Park and Miller's generator, folded as bash folds it, so that a seed gives the same numbers.
    fn random(&mut self) -> u32 {
        let previous = self.last_random;
        while self.last_random == previous {
            let seed = Some(self.seed.unwrap_or_else(entropy)).filter(|seed| *seed != 0);
            let seed = (u64::from(seed.unwrap_or(123_459_876)) * 16_807 % 0x7fff_ffff) as u32;
            (self.seed, self.last_random) = (Some(seed), (seed >> 16 ^ seed) & 0x7fff);
        }
        self.last_random
    }
}

impl State {
    /// The variable of this name, whether stored or worked out.
    pub fn variable(&mut self, name: &str) -> Option<Variable> {
        if let Some(variable) = self.variables.get(name) {
            return Some(variable.clone());
        }
        let number = |number: i64| Variable::text(decimal(number));
        let (special, calls) = (&mut self.special, self.calls.iter().rev());
        Some(match name {
            "_" => Variable::text(&special.last_argument[..]),
            "BASH" | "SHELL" => Variable::text("/usr/bin/bash"),
            "BASH_COMMAND" => Variable::text(&special.command[..]),
            "BASH_LINENO" => Variable::list(calls.map(|call| decimal(call.line))),
            "BASH_SOURCE" => {
                let files = [&self.file].into_iter().chain(calls.map(|call| &call.file));
                Variable::list(files.flatten().map(Rc::clone))
            }
            "BASH_SUBSHELL" => number(special.subshells.into()),
            "BASH_VERSINFO" => Variable::list(VERSION.map(Vec::from)),
            "BASH_VERSION" => {
                let [major, minor, patch, build, kind] = VERSION;
                Variable::text(format!("{major}.{minor}.{patch}({build})-{kind}"))
            }
            // Subshells in one cell need numbers apart from those of its jobs.
            "BASHPID" => number(
                i64::from(toolcell_command::this_job()) + (i64::from(special.subshells) << 20),
            ),
            "EPOCHREALTIME" => Variable::text(format!("{:.6}", now().as_secs_f64())),
            "EPOCHSECONDS" => number(now().as_secs() as i64),
            "FUNCNAME" if self.variables.is_in_function() => {
                Variable::list(calls.map(|call| call.name.clone()))
            }
            "LINENO" => number(self.line.into()),
            "PIPESTATUS" => Variable::list(special.statuses.iter().map(decimal)),
            "PS4" => Variable::text("+ "),
            "RANDOM" => number(special.random().into()),
            "SECONDS" => number((now().as_secs() as i64).wrapping_sub(special.began)),
            "SRANDOM" => number(entropy().into()),
            "EUID" | "UID" => number(own_user().into()),
            "DIRSTACK" => {
                Variable::list(self.folder_stack().map(|folder| Bytes::from(&folder[..])))
            }
            _ if ABSENT.contains(&name) => {
                notice(&format!("${name} is not set in this shell"));
                return None;
            }
            _ => return None,
        })
    }
}
