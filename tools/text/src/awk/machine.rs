//! The state of a running awk program: its variables, and what setting the special ones does.

use std::collections::HashMap;
use std::rc::{Rc, Weak};

use utility::{Error, Result, bail, unsupported};

use super::array::{Array, Key};
use super::format;
use super::input::MainInput;
use super::reader::Terminator;
use super::record::{Record, Splitter};
use super::streams::Streams;
use super::syntax::*;
use super::value::{Bytes, Value};
use crate::chars;
use crate::regex::{Dialect, Flags, Regex};

/// Computed regexes kept compiled. A program that makes one for each record must not keep them all.
const CACHED_REGEXES: usize = 256;

/// A shorter text is quicker to scan again than to remember.
const LONG_TEXT_BYTES: usize = 256;

/// Why evaluation left the normal path.
pub enum Jump {
    Break,
    Continue,
    Next,
    NextFile,
    Exit,
    Return(Value),
    Fail(Error),
}

impl<E: Into<Error>> From<E> for Jump {
    fn from(error: E) -> Self {
        Self::Fail(error.into())
    }
}

pub type Flow<T = ()> = std::result::Result<T, Jump>;

/// A `Place` whose subscripts have been evaluated.
pub enum Location {
    Variable(Slot),
    Field(usize),
    Element(Array, Key),
}

pub struct Machine<'p> {
    pub program: &'p Program,
    pub globals: Vec<Value>,
    /// The locals of every running function; those of the innermost start at `frame`.
    pub stack: Vec<Value>,
    pub frame: usize,
    pub record: Record,
    pub splitter: Splitter,
    pub terminator: Terminator,
    pub streams: Streams,
    pub input: MainInput,
    pub status: u8,
    pub seed: f64,
    pub random: fastrand::Rng,
    literals: Vec<Rc<Regex>>,
    computed: HashMap<Bytes, Rc<Regex>, foldhash::fast::FixedState>,
    ignore_case: bool,
    last_long: (Weak<Vec<u8>>, bool),
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Program) -> Result<Self> {
        let mut globals = vec![Value::Unset; program.globals.len()];
        let texts = [(FS, " "), (OFS, " "), (ORS, "\n"), (RS, "\n"), (SUBSEP, "\x1c")];
        let formats = [(CONVFMT, "%.6g"), (OFMT, "%.6g"), (FPAT, "[^[:space:]]+")];
        for (special, text) in texts.into_iter().chain(formats) {
            globals[special] = text.into();
        }
        for special in [NR, FNR, RSTART, RLENGTH, ARGIND, IGNORECASE] {
            globals[special] = Value::Number(0.0);
        }
        let mut machine = Self {
            program,
            globals,
            stack: Vec::new(),
            frame: 0,
            record: Record::default(),
            splitter: Splitter::Blanks,
            terminator: Terminator::Byte(b'\n'),
            streams: Streams::new(),
            input: MainInput::default(),
            status: 0,
            seed: 1.0,
            random: fastrand::Rng::with_seed(1),
            literals: Vec::new(),
            computed: HashMap::default(),
            ignore_case: false,
            last_long: Default::default(),
        };
        machine.compile_literals()?;
        Ok(machine)
    }

    fn compile_literals(&mut self) -> Result {
        self.computed.clear();
        let sources = self.program.regexes.iter();
        self.literals = sources.map(|source| self.compile(source)).collect::<Result<_>>()?;
        Ok(())
    }

    pub fn compile(&mut self, source: &Bytes) -> Result<Rc<Regex>> {
        if let Some(regex) = self.computed.get(source) {
            return Ok(regex.clone());
        }
        if self.computed.len() == CACHED_REGEXES {
            self.computed.clear();
        }
        let flags = Flags { ignore_case: self.ignore_case, multiline: false };
        let regex = Rc::new(Regex::new(source, Dialect::Awk, flags)?);
        self.computed.insert(source.clone(), regex.clone());
        Ok(regex)
    }

    /// An operand where a regex is expected: a literal, or any value as text.
    pub fn regex(&mut self, expr: &Expr) -> Flow<Rc<Regex>> {
        if let Expr::Regex(index) = expr {
            return Ok(self.literals[*index].clone());
        }
        let source = self.eval_text(expr)?;
        Ok(self.compile(&source)?)
    }

    pub fn text(&self, value: Value) -> Result<Bytes> {
        format::text(value, &self.globals[CONVFMT])
    }

    pub fn special(&self, index: usize) -> Result<Bytes> {
        self.text(self.globals[index].clone())
    }

    pub fn whole_record(&mut self) -> Result<Bytes> {
        self.record.whole(&self.globals[CONVFMT])
    }

    pub fn slot(&mut self, slot: Slot) -> &mut Value {
        match slot {
            Slot::Global(index) => &mut self.globals[index],
            Slot::Local(index) => &mut self.stack[self.frame + index],
        }
    }

    pub fn locate(&mut self, place: &Place) -> Flow<Location> {
        Ok(match place {
            Place::Variable(slot) => Location::Variable(*slot),
            Place::Field(number) => match self.eval(number)?.number() {
                ..=-1.0 => bail!("attempt to access a negative field"),
                number => Location::Field(number as usize),
            },
            Place::Element(array, key) => Location::Element(self.array(array)?, self.key(key)?),
        })
    }

    pub fn key(&mut self, subscripts: &[Expr]) -> Flow<Key> {
        let first = self.eval(&subscripts[0])?;
        let is_input = matches!((&first, subscripts), (Value::Input(_), [_]));
        let mut text = self.text(first)?;
        for subscript in &subscripts[1..] {
            let (separator, part) = (self.special(SUBSEP)?, self.eval_text(subscript)?);
            Rc::make_mut(&mut text).extend(separator.iter().chain(part.iter()));
        }
        Ok(Key { text, is_input })
    }

    /// The array at `place`, which becomes one if it was unset.
    pub fn array(&mut self, place: &Place) -> Flow<Array> {
        let location = self.locate(place)?;
        match self.load(&location)? {
            Value::Array(array) => Ok(array),
            Value::Unset => {
                let array = Array::default();
                self.store(&location, Value::Array(array.clone()))?;
                Ok(array)
            }
            _ => bail!("attempt to use a scalar as an array"),
        }
    }

    pub fn load(&mut self, location: &Location) -> Result<Value> {
        Ok(match location {
            Location::Variable(Slot::Global(NF)) => self.record.count()?.into(),
            Location::Variable(slot) => self.slot(*slot).clone(),
            Location::Field(0) => Value::Input(self.whole_record()?),
            Location::Field(number) => self.record.field(*number)?,
            Location::Element(array, key) => {
                array.borrow_mut().entry(key.clone()).or_default().clone()
            }
        })
    }

    pub fn store(&mut self, location: &Location, value: Value) -> Result {
        let old = match location {
            Location::Variable(Slot::Global(index @ ..=IGNORECASE)) => {
                return self.set_special(*index, value);
            }
            Location::Field(0) => {
                self.record.set(self.text(value)?, self.splitter.clone());
                return Ok(());
            }
            Location::Field(number) => {
                return self.record.set_field(*number, value, self.special(OFS)?);
            }
            Location::Variable(slot) => Some(std::mem::replace(self.slot(*slot), value)),
            Location::Element(array, key) => array.borrow_mut().insert(key.clone(), value),
        };
        if let Some(Value::Array(_)) = old {
            bail!("attempt to use an array in a scalar context");
        }
        Ok(())
    }

    fn set_special(&mut self, index: usize, value: Value) -> Result {
        self.globals[index] = value.clone();
        match index {
            NF if value.number() < 0.0 => bail!("NF set to negative value"),
            NF => self.record.set_count(value.number() as usize, self.special(OFS)?)?,
            FS => self.splitter = self.field_splitter()?,
            RS => {
                let source = self.text(value)?;
                self.terminator = match source[..] {
                    [] => Terminator::BlankLines,
                    [byte] => Terminator::Byte(byte),
                    _ => Terminator::Regex(self.compile(&source)?),
                };
                if !matches!(self.splitter, Splitter::Content(_) | Splitter::Widths(_)) {
                    self.splitter = self.field_splitter()?;
                }
            }
            FPAT => self.splitter = Splitter::Content(self.compile(&self.text(value)?)?),
            FIELDWIDTHS => {
                let text = self.text(value)?;
                let words = str::from_utf8(&text).unwrap_or("?").split_whitespace();
                let width = |word: &str| if word == "*" { Ok(usize::MAX) } else { word.parse() };
                let Ok(widths) = words.map(width).collect() else {
                    unsupported!("FIELDWIDTHS with anything but widths and `*`");
                };
                self.splitter = Splitter::Widths(widths);
            }
            IGNORECASE => {
                self.ignore_case = value.is_true();
                self.compile_literals()?;
                if let Splitter::Separator(_) = self.splitter {
                    self.splitter = self.field_splitter()?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn field_splitter(&mut self) -> Result<Splitter> {
        match (self.splitter_for(&self.special(FS)?)?, &self.terminator) {
            // Between paragraphs, a newline separates fields too.
            (Splitter::Byte(byte), Terminator::BlankLines) => {
                let either = format!("[\n\\{byte:03o}]").into_bytes();
                Ok(Splitter::Separator(self.compile(&either.into())?))
            }
            (splitter, _) => Ok(splitter),
        }
    }

    pub fn splitter_for(&mut self, separator: &Bytes) -> Result<Splitter> {
        Ok(match separator[..] {
            [] => Splitter::Chars,
            [b' '] => Splitter::Blanks,
            [byte] => Splitter::Byte(byte),
            _ => Splitter::Separator(self.compile(separator)?),
        })
    }

    /// Remembers the last long text, so that walking it with `substr` takes linear time.
    pub fn is_ascii(&mut self, text: &Bytes) -> bool {
        if text.len() < LONG_TEXT_BYTES {
            return text.is_ascii();
        }
        if self.last_long.0.as_ptr() != Rc::as_ptr(text) {
            self.last_long = (Rc::downgrade(text), text.is_ascii());
        }
        self.last_long.1
    }

    /// `text` as IGNORECASE would have it compared.
    pub fn folded(&self, text: Bytes) -> Bytes {
        if self.ignore_case { Rc::new(chars::recase(&text, false)) } else { text }
    }
}
