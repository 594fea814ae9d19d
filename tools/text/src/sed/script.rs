//! A parsed sed script: a flat list of commands, in which blocks and labels have become jumps.

use super::replacement::Replacement;
use crate::regex::Regex;

#[derive(Default)]
pub struct Script {
    pub commands: Vec<Command>,
    /// The files that commands write. They are emptied before any input is read.
    pub outputs: Vec<String>,
}

pub struct Command {
    pub from: Option<Address>,
    pub to: Option<Address>,
    pub negated: bool,
    pub action: Action,
}

pub enum Address {
    Line(u64),
    Last,
    /// `None` stands for the regex that was used last.
    Matching(Option<Regex>),
    /// `first~step`.
    Every(u64, u64),
    /// `+count`, which only ends a range.
    Following(u64),
    /// `~count`, which only ends a range.
    Multiple(u64),
}

pub enum Action {
    /// A command that is only its letter.
    Plain(u8),
    /// `{`, with the index of the command after its `}`.
    Block(usize),
    /// `b`; or `t` and `T`, which jump only if whether a substitution was made equals `when`.
    Branch {
        when: Option<bool>,
        target: usize,
    },
    Append(Vec<u8>),
    Insert(Vec<u8>),
    Change(Vec<u8>),
    ReadFile(String),
    ReadLine(String),
    /// `w` and `W`, with an index into `Script::outputs`.
    Write {
        output: usize,
        first_line: bool,
    },
    Quit {
        print: bool,
        status: u8,
    },
    List(Option<usize>),
    Execute(Vec<u8>),
    Substitute(Box<Substitution>),
    Transliterate(Vec<(Vec<u8>, Vec<u8>)>),
}

#[derive(Default)]
pub struct Substitution {
    pub regex: Option<Regex>,
    pub replacement: Replacement,
    pub occurrence: Option<usize>,
    pub global: bool,
    pub print: bool,
    pub execute: bool,
    pub output: Option<usize>,
}
