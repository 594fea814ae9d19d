//! A compiled jq program.

use jaq_core::ops::{Cmp, Math};

use crate::builtins::Pure;
use crate::value::Value;

/// A number in a variable, a parameter or a label counts scopes outwards.
pub enum Filter {
    Identity,
    Constant(Value),
    Variable(usize),
    Parameter(usize),
    /// The target and the key; the flag is `?`.
    Index(Box<[Filter; 2]>, bool),
    Iterate(bool),
    Collect(Box<Filter>),
    Object(Vec<[Filter; 2]>),
    Pipe(Box<[Filter; 2]>),
    Comma(Box<[Filter; 2]>),
    Alternative(Box<[Filter; 2]>),
    Math(Math, Box<[Filter; 2]>),
    Compare(Cmp, Box<[Filter; 2]>),
    /// `paths |= f`.
    Update(Box<[Filter; 2]>),
    /// `source as $x | body`.
    Bind(Box<[Filter; 2]>),
    If(Box<[Filter; 3]>),
    Try(Box<[Filter; 2]>),
    /// The source, the start and the update; `foreach` has an extraction too.
    Fold(Box<[Filter; 3]>, Option<Box<Filter>>),
    Label(Box<Filter>),
    Break(usize),
    Call {
        function: usize,
        scope: usize,
        arguments: Vec<Filter>,
    },
    Pure(Pure, Vec<Filter>),
    Primitive(Primitive, Vec<Filter>),
}

/// The built-in filters that need more than their arguments' values.
#[derive(Clone, Copy)]
pub enum Primitive {
    Empty,
    Path,
    GetPath,
    Recurse,
    Range,
    Inputs,
    InputFilename,
}

impl Primitive {
    pub fn named(name: &str, arity: usize) -> Option<Self> {
        Some(match (name, arity) {
            ("empty", 0) => Self::Empty,
            ("path", 1) => Self::Path,
            ("getpath", 1) => Self::GetPath,
            ("recurse", 1) => Self::Recurse,
            ("_range", 0) => Self::Range,
            ("inputs", 0) => Self::Inputs,
            ("input_filename", 0) => Self::InputFilename,
            _ => return None,
        })
    }
}
