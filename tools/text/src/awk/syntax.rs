//! The tree of an awk program, with every name resolved to an index.

use std::rc::Rc;

use super::value::Value;

#[derive(Default)]
pub struct Program {
    pub begin: Vec<Statement>,
    pub begin_file: Vec<Statement>,
    pub rules: Vec<Rule>,
    pub end_file: Vec<Statement>,
    pub end: Vec<Statement>,
    /// False for a program of `BEGIN` rules alone.
    pub reads_input: bool,
    pub functions: Vec<Function>,
    /// The names of the global variables, starting with `SPECIALS`.
    pub globals: Vec<String>,
    /// The sources of the regex literals.
    pub regexes: Vec<Rc<Vec<u8>>>,
}

pub struct Rule {
    pub pattern: Option<Expr>,
    /// The end of a range pattern.
    pub until: Option<Expr>,
    pub action: Statement,
}

pub struct Function {
    pub name: String,
    pub parameters: usize,
    /// `None` while it has only been called.
    pub body: Option<Statement>,
}

pub enum Statement {
    Expr(Expr),
    Print {
        formatted: bool,
        arguments: Vec<Expr>,
        to: Option<(Redirect, Expr)>,
    },
    Block(Vec<Statement>),
    If(Expr, Box<Statement>, Option<Box<Statement>>),
    Loop {
        test_first: bool,
        condition: Option<Expr>,
        step: Option<Expr>,
        body: Box<Statement>,
    },
    ForIn(Place, Place, Box<Statement>),
    /// A case without a label is the default.
    Switch(Expr, Vec<(Option<Expr>, Statement)>),
    Delete(Place),
    Break,
    Continue,
    Next,
    NextFile,
    Exit(Option<Expr>),
    Return(Option<Expr>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Redirect {
    Truncate,
    Append,
    Pipe,
}

pub enum Expr {
    Constant(Value),
    Regex(usize),
    Place(Place),
    /// One or more expressions in parentheses.
    Group(Vec<Expr>),
    Assign(Place, Option<Arithmetic>, Box<Expr>),
    PostIncrement(Place, f64),
    Conditional(Box<[Expr; 3]>),
    Binary(Operator, Box<[Expr; 2]>),
    Arithmetic(Arithmetic, Box<[Expr; 2]>),
    Not(Box<Expr>),
    Concat(Vec<Expr>),
    In(Vec<Expr>, Place),
    Call(usize, Vec<Expr>),
    Builtin(Builtin, Vec<Expr>),
    Getline(Source, Option<Place>),
}

pub enum Source {
    Main,
    File(Box<Expr>),
    Command(Box<Expr>),
}

/// What can be assigned to.
pub enum Place {
    Variable(Slot),
    Field(Box<Expr>),
    Element(Box<Place>, Vec<Expr>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    Global(usize),
    Local(usize),
}

#[derive(Clone, Copy)]
pub enum Operator {
    And,
    Or,
    Matches,
    Compare(fn(std::cmp::Ordering) -> bool),
}

#[derive(Clone, Copy)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

#[derive(Clone, Copy)]
pub enum Builtin {
    Math(fn(f64) -> f64),
    Bits(fn(u64, u64) -> u64),
    Atan2,
    Rand,
    Srand,
    Length,
    Substr,
    Index,
    Split,
    Patsplit,
    Sub { global: bool },
    Gensub,
    Match,
    Sprintf,
    Case { upper: bool },
    Strtonum,
    Sort { indices: bool },
    IsArray,
    TypeOf,
    Systime,
    Strftime,
    Mktime,
    System,
    Close,
    Flush,
}

impl Builtin {
    /// The function of this name, and how many arguments it takes.
    pub fn named(name: &str) -> Option<(Self, std::ops::RangeInclusive<usize>)> {
        Some(match name {
            "int" => (Self::Math(f64::trunc), 1..=1),
            "sqrt" => (Self::Math(f64::sqrt), 1..=1),
            "exp" => (Self::Math(f64::exp), 1..=1),
            "log" => (Self::Math(f64::ln), 1..=1),
            "sin" => (Self::Math(f64::sin), 1..=1),
            "cos" => (Self::Math(f64::cos), 1..=1),
            "compl" => (Self::Math(|n| (!(n as u64) & ((1 << 53) - 1)) as f64), 1..=1),
            "and" => (Self::Bits(|a, b| a & b), 2..=usize::MAX),
            "or" => (Self::Bits(|a, b| a | b), 2..=usize::MAX),
            "xor" => (Self::Bits(|a, b| a ^ b), 2..=usize::MAX),
            "lshift" => (Self::Bits(|a, b| a.wrapping_shl(b as u32)), 2..=2),
            "rshift" => (Self::Bits(|a, b| a.wrapping_shr(b as u32)), 2..=2),
            "atan2" => (Self::Atan2, 2..=2),
            "rand" => (Self::Rand, 0..=0),
            "srand" => (Self::Srand, 0..=1),
            "length" => (Self::Length, 0..=1),
            "substr" => (Self::Substr, 2..=3),
            "index" => (Self::Index, 2..=2),
            "split" => (Self::Split, 2..=4),
            "patsplit" => (Self::Patsplit, 2..=4),
            "sub" | "gsub" => (Self::Sub { global: name == "gsub" }, 2..=3),
            "gensub" => (Self::Gensub, 3..=4),
            "match" => (Self::Match, 2..=3),
            "sprintf" => (Self::Sprintf, 1..=usize::MAX),
            "tolower" | "toupper" => (Self::Case { upper: name == "toupper" }, 1..=1),
            "strtonum" => (Self::Strtonum, 1..=1),
            "asort" | "asorti" => (Self::Sort { indices: name == "asorti" }, 1..=3),
            "isarray" => (Self::IsArray, 1..=1),
            "typeof" => (Self::TypeOf, 1..=1),
            "systime" => (Self::Systime, 0..=0),
            "strftime" => (Self::Strftime, 0..=3),
            "mktime" => (Self::Mktime, 1..=2),
            "system" => (Self::System, 1..=1),
            "close" => (Self::Close, 1..=1),
            "fflush" => (Self::Flush, 0..=1),
            _ => return None,
        })
    }
}

macro_rules! specials {
    ($($name:ident)*) => {
        /// The variables that awk itself reads or sets. Each constant is its index among the globals.
        pub const SPECIALS: &[&str] = &[$(stringify!($name)),*];
        specials!(0; $($name)*);
    };
    ($index:expr; $name:ident $($rest:ident)*) => {
        pub const $name: usize = $index;
        specials!($name + 1; $($rest)*);
    };
    ($index:expr;) => {};
}

specials!(NF NR FNR FS OFS ORS RS RT FPAT FIELDWIDTHS IGNORECASE SUBSEP CONVFMT OFMT RSTART RLENGTH
    FILENAME ARGC ARGV ARGIND ENVIRON PROCINFO ERRNO);
