//! awk's values, and how text is read as a number.

use std::rc::Rc;

use super::array::Array;

pub type Bytes = Rc<Vec<u8>>;

#[derive(Clone, Default)]
pub enum Value {
    /// It may yet become an array.
    #[default]
    Unset,
    /// Never assigned, but read as a scalar, which it must stay.
    Blank,
    Number(f64),
    Text(Bytes),
    /// Text from outside the program, which compares as a number if it looks like one.
    Input(Bytes),
    Array(Array),
}

impl Value {
    pub fn input(bytes: &[u8]) -> Self {
        Self::Input(Rc::new(bytes.to_vec()))
    }

    pub fn number(&self) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Text(text) | Self::Input(text) => numeric_prefix(text.trim_ascii_start()).0,
            Self::Unset | Self::Blank | Self::Array(_) => 0.0,
        }
    }

    /// The number that this is in a comparison, if it is one.
    pub fn numeric(&self) -> Option<f64> {
        match self {
            Self::Unset | Self::Blank => Some(0.0),
            Self::Number(number) => Some(*number),
            Self::Input(text) => {
                let text = text.trim_ascii();
                let (number, length) = numeric_prefix(text);
                (length > 0 && length == text.len()).then_some(number)
            }
            Self::Text(_) | Self::Array(_) => None,
        }
    }

    pub fn is_true(&self) -> bool {
        match (self.numeric(), self) {
            (Some(number), _) => number != 0.0,
            (None, Self::Text(text) | Self::Input(text)) => !text.is_empty(),
            (None, _) => false,
        }
    }
}

impl From<Vec<u8>> for Value {
    fn from(text: Vec<u8>) -> Self {
        Self::Text(Rc::new(text))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        text.as_bytes().to_vec().into()
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Number(count as f64)
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        usize::from(truth).into()
    }
}

/// The decimal number that opens `text` and its length, or zeros.
pub fn numeric_prefix(text: &[u8]) -> (f64, usize) {
    let digits =
        |from: usize| from + text[from..].iter().take_while(|c| c.is_ascii_digit()).count();
    let sign = |at: usize| at + usize::from(matches!(text.get(at), Some(b'+' | b'-')));
    let start = sign(0);
    let mut end = digits(start);
    if text.get(end) == Some(&b'.') {
        end = digits(end + 1);
    }
    if matches!(text.get(end), Some(b'e' | b'E')) && digits(sign(end + 1)) > sign(end + 1) {
        end = digits(sign(end + 1));
    }
    if start == 1 && [b"inf", b"nan"].iter().any(|word| text[1..].eq_ignore_ascii_case(*word)) {
        end = text.len();
    }
    let number = str::from_utf8(&text[..end]).ok().and_then(|text| text.parse().ok());
    number.map_or((0.0, 0), |number| (number, end))
}

pub fn hexadecimal_prefix(text: &[u8]) -> Option<(f64, usize)> {
    let [b'0', b'x' | b'X', digits @ ..] = text else { return None };
    let digits = digits.iter().map_while(|&digit| char::from(digit).to_digit(16));
    let (number, length) = digits.fold((0.0, 2), |(n, at), d| (n * 16.0 + f64::from(d), at + 1));
    (length > 2).then_some((number, length))
}
