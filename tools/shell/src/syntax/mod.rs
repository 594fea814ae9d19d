//! The shell's language as a tree, and the parser that builds it from bytes.

mod commands;
mod conditions;
mod parameters;
mod parser;
mod redirects;
mod words;

use std::cell::RefCell;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use commands::{DECLARING, KEYWORDS, only_command};
pub use conditions::{is_binary_test, is_unary_test};
pub use parser::{Aliases, Error, Parser};

use crate::text::Bytes;

/// Everything here can be sent to a subshell in another cell.
macro_rules! nodes {
    ($($node:item)*) => { $(#[derive(Clone, Debug, Serialize, Deserialize)] $node)* };
}

pub type List = Vec<Item>;
pub type Word = Vec<Part>;

nodes! {
    pub enum Item {
        Chain(Chain),
        Background(Command),
    }

    /// Pipelines joined by `&&` and `||`.
    pub struct Chain {
        pub first: Pipeline,
        /// Each runs if the status so far is success (`true`) or failure (`false`).
        pub rest: Vec<(bool, Pipeline)>,
    }

    pub struct Pipeline {
        pub negated: bool,
        pub timed: bool,
        pub stages: Vec<Command>,
    }

    pub struct Command {
        pub form: Form,
        pub redirects: Vec<Redirect>,
        pub line: u32,
        /// As it was written, if its status is its own and not that of a command inside it.
        pub source: Option<Rc<Bytes>>,
    }

    pub enum Form {
        Simple(Simple),
        Group(List),
        Subshell(List),
        If { branches: Vec<(List, List)>, otherwise: List },
        /// Goes on while the condition's success equals `wanted`.
        While { wanted: bool, condition: List, body: List },
        For { name: String, words: Option<Vec<Word>>, body: List },
        Count { start: Word, condition: Word, step: Word, body: List },
        Case { subject: Word, arms: Vec<Arm> },
        Arithmetic(Word),
        Test(Condition),
        Function(String, Rc<Function>),
    }

    pub struct Simple {
        pub assignments: Vec<Assignment>,
        pub arguments: Vec<Argument>,
        /// Whether expanding it runs other commands.
        pub substitutes: bool,
    }

    pub enum Argument {
        Word(Word),
        /// After `declare` and its like, where `name=value` is neither split nor globbed.
        Assignment(Assignment),
    }

    pub struct Assignment {
        pub name: String,
        pub subscript: Option<Word>,
        pub appends: bool,
        pub value: Assigned,
    }

    pub enum Assigned {
        Word(Word),
        Array(Vec<Element>),
    }

    pub struct Element {
        /// `[key]=`, or with `true`, `[key]+=`.
        pub key: Option<(Word, bool)>,
        pub value: Word,
    }

    pub struct Function {
        pub body: Command,
        /// The body as it was written; none if a here-document of its lies beyond that.
        pub source: Option<Bytes>,
    }

    pub struct Arm {
        pub patterns: Vec<Word>,
        pub body: List,
        pub then: AfterArm,
    }

    #[derive(Copy, PartialEq)]
    pub enum AfterArm { Stop, RunNext, TestNext }

    /// Inside `[[ … ]]`.
    pub enum Condition {
        Not(Box<Self>),
        All(Vec<Self>),
        Any(Vec<Self>),
        Unary(u8, Word),
        Binary(Word, Bytes, Word),
    }

    pub struct Redirect {
        pub descriptor: Descriptor,
        pub target: Target,
    }

    pub enum Descriptor {
        Number(u32),
        /// `&>`: standard output and error.
        Both,
        /// `{name}>`: a free one, whose number goes in that variable.
        Variable(String),
    }

    pub enum Target {
        File(Opening, Word),
        /// `>&` and `<&`.
        Copy(Word),
        /// The parser fills this in when it reaches the end of the line.
        Document(Rc<RefCell<Word>>),
        Line(Word),
    }

    #[derive(Copy, PartialEq)]
    pub enum Opening { Read, Write, Clobber, Append, ReadWrite }

    pub enum Part {
        /// Not quoted, so braces, tildes and wildcards count.
        Plain(Bytes),
        Quoted(Bytes),
        /// Between double quotes.
        Double(Word),
        Parameter(Box<Parameter>),
        Output(Rc<List>),
        /// `<(…)`, or with `true`, `>(…)`.
        Process(bool, Rc<Command>),
        Arithmetic(Word),
        /// A `${…}` that means nothing, which is an error only if it is reached.
        Bad(Bytes),
    }

    pub struct Parameter {
        pub name: String,
        pub subscript: Option<Subscript>,
        pub indirect: bool,
        pub braced: bool,
        pub operation: Operation,
    }

    pub enum Subscript {
        /// `@` or `*`.
        All(u8),
        At(Word),
    }

    pub enum Operation {
        None,
        Length,
        Keys,
        /// The variables whose names start so, with `@` or `*`.
        Names(u8),
        /// `-`, `=`, `?` or `+`; after a colon, empty counts as unset.
        Fallback { sign: u8, colon: bool, word: Word },
        Trim { from_end: bool, longest: bool, pattern: Word },
        /// `scope` is `/`, `#` or `%`.
        Replace { scope: Option<u8>, pattern: Word, with: Word },
        Slice { offset: Word, length: Option<Word> },
        /// `^`, `,` or `~`.
        Recase { sign: u8, all: bool, pattern: Word },
        Transform(u8),
    }
}

impl Simple {
    /// The command's name, if no expansion can change it.
    pub fn literal_name(&self) -> Option<&[u8]> {
        match self.arguments.first()? {
            Argument::Word(word) => {
                literal(word).filter(|name| !name.iter().any(|byte| b"*?[{~(".contains(byte)))
            }
            Argument::Assignment(_) => None,
        }
    }
}

/// The text of a word that has no quote or substitution in it.
pub fn literal(word: &Word) -> Option<&[u8]> {
    match &word[..] {
        [Part::Plain(text)] => Some(text),
        _ => None,
    }
}

/// The length of the variable's name that `text` starts with.
pub fn name_length(text: &[u8]) -> usize {
    match text.first() {
        Some(b'0'..=b'9') => 0,
        _ => text.iter().take_while(|byte| is_in_name(**byte)).count(),
    }
}

pub fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// `text`, if it can name a variable.
pub fn name(text: &[u8]) -> Option<&str> {
    str::from_utf8(text).ok().filter(|name| !name.is_empty() && name_length(text) == name.len())
}
