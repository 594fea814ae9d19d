//! The options of `set` and `shopt`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy)]
pub enum Switch {
    AllExport,
    Braces,
    ErrExit,
    ErrTrace,
    FuncTrace,
    NoClobber,
    NoExec,
    NoGlob,
    NoUnset,
    Physical,
    PipeFail,
    Trace,
    Aliases,
    DotGlob,
    EchoEscapes,
    ExtGlob,
    FailGlob,
    GlobStar,
    InheritErrExit,
    LastPipe,
    NoCaseGlob,
    NoCaseMatch,
    NullGlob,
    Ampersand,
    // These matter only at a terminal.
    HashAll,
    HistoryExpansion,
    History,
    Monitor,
}

/// Each with its name for `set -o`, and its letter.
pub const SET_SWITCHES: &[(Switch, &str, Option<u8>)] = &[
    (Switch::AllExport, "allexport", Some(b'a')),
    (Switch::Braces, "braceexpand", Some(b'B')),
    (Switch::ErrExit, "errexit", Some(b'e')),
    (Switch::ErrTrace, "errtrace", Some(b'E')),
    (Switch::FuncTrace, "functrace", Some(b'T')),
    (Switch::HashAll, "hashall", Some(b'h')),
    (Switch::HistoryExpansion, "histexpand", Some(b'H')),
    (Switch::History, "history", None),
    (Switch::Monitor, "monitor", Some(b'm')),
    (Switch::NoClobber, "noclobber", Some(b'C')),
    (Switch::NoExec, "noexec", Some(b'n')),
    (Switch::NoGlob, "noglob", Some(b'f')),
    (Switch::NoUnset, "nounset", Some(b'u')),
    (Switch::Physical, "physical", Some(b'P')),
    (Switch::PipeFail, "pipefail", None),
    (Switch::Trace, "xtrace", Some(b'x')),
];

pub const SHOPT_SWITCHES: &[(Switch, &str, Option<u8>)] = &[
    (Switch::DotGlob, "dotglob", None),
    (Switch::Aliases, "expand_aliases", None),
    (Switch::ExtGlob, "extglob", None),
    (Switch::FailGlob, "failglob", None),
    (Switch::GlobStar, "globstar", None),
    (Switch::InheritErrExit, "inherit_errexit", None),
    (Switch::LastPipe, "lastpipe", None),
    (Switch::NoCaseGlob, "nocaseglob", None),
    (Switch::NoCaseMatch, "nocasematch", None),
    (Switch::NullGlob, "nullglob", None),
    (Switch::Ampersand, "patsub_replacement", None),
    (Switch::EchoEscapes, "xpg_echo", None),
];

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Switches(u32);

impl Default for Switches {
    fn default() -> Self {
        let on = [Switch::Braces, Switch::HashAll, Switch::Ampersand];
        Self(on.into_iter().map(|switch| 1 << switch as u32).sum())
    }
}

impl Switches {
    pub fn has(self, switch: Switch) -> bool {
        self.0 & (1 << switch as u32) != 0
    }

    pub fn set(&mut self, switch: Switch, on: bool) {
        self.0 = self.0 & !(1 << switch as u32) | u32::from(on) << switch as u32;
    }

    /// As `$-` shows them.
    pub fn letters(self) -> Vec<u8> {
        let on = SET_SWITCHES.iter().filter(|(switch, ..)| self.has(*switch));
        let mut letters: Vec<u8> = on.filter_map(|(.., letter)| *letter).collect();
        letters.sort_by_key(|letter| (letter.is_ascii_uppercase(), *letter));
        letters
    }
}
