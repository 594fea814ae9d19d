//! `printf`'s numbers: read as C reads them, and written by uutils.

use std::io;

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use bstr::ByteSlice;
use uucore::extendedbigdecimal::ExtendedBigDecimal;
use uucore::format::num_format::{
    Case, Float, FloatVariant, ForceDecimal, Formatter, NumberAlignment, PositiveSign, Prefix,
    SignedInt, UnsignedInt, UnsignedIntVariant,
};
use uucore::parser::num_parser::{ExtendedParser, ExtendedParserError};

use crate::text::{self, Bytes};

/// The significant bits of the `long double` through which bash passes a number on x86-64.
const LONG_DOUBLE_BITS: i64 = 64;
/// Decimal places either way. No `long double` has more.
const MAX_SCALE: i64 = 5000;

pub trait Number: ExtendedParser + Default {}
impl<T: ExtendedParser + Default> Number for T {}

/// An error holds as much of it as was a number.
pub fn parse<T: Number>(text: &[u8]) -> Result<T, T> {
    let text = match text {
        [] => return Ok(T::default()),
        [b'\'' | b'"', rest @ ..] => {
            let code =
                text::character(rest).map(u32::from).or(rest.first().map(|it| u32::from(*it)));
            code.unwrap_or(0).to_string().into()
        }
        _ => text.to_str_lossy(),
    };
    T::extended_parse(&text).or_else(|error| match error {
        ExtendedParserError::Overflow(nearest) | ExtendedParserError::Underflow(nearest) => {
            Ok(nearest)
        }
        ExtendedParserError::PartialMatch(start, _) => Err(start),
        ExtendedParserError::NotNumeric => Err(T::default()),
    })
}

/// The flags, width and precision of one directive.
pub struct Layout {
    width: usize,
    precision: Option<usize>,
    alignment: NumberAlignment,
    positive_sign: PositiveSign,
    /// `#`.
    is_marked: bool,
}

impl Layout {
    /// A width below zero aligns to the left, and a precision below zero is none.
    pub fn new(flags: &[u8], width: i64, precision: i64) -> Self {
        Self {
            width: width.unsigned_abs().try_into().unwrap_or(usize::MAX),
            precision: precision.try_into().ok(),
            alignment: match (flags.contains(&b'-') || width < 0, flags.contains(&b'0')) {
                (true, _) => NumberAlignment::Left,
                (_, true) => NumberAlignment::RightZero,
                _ => NumberAlignment::RightSpace,
            },
            positive_sign: match (flags.contains(&b'+'), flags.contains(&b' ')) {
                (true, _) => PositiveSign::Plus,
                (_, true) => PositiveSign::Space,
                _ => PositiveSign::None,
            },
            is_marked: flags.contains(&b'#'),
        }
    }

    /// As in bash, width and precision count bytes.
    pub fn pad(&self, out: &mut Bytes, text: &[u8]) {
        let text = &text[..text.len().min(self.precision.unwrap_or(usize::MAX))];
        let gap = std::iter::repeat_n(b' ', self.width.saturating_sub(text.len()));
        match self.alignment {
            NumberAlignment::Left => out.extend(text.iter().copied().chain(gap)),
            _ => out.extend(gap.chain(text.iter().copied())),
        }
    }

    /// A precision leaves an integer no zeros to pad with.
    fn integer_alignment(&self) -> NumberAlignment {
        match (self.alignment, self.precision) {
            (NumberAlignment::RightZero, Some(_)) => NumberAlignment::RightSpace,
            (alignment, _) => alignment,
        }
    }

    pub fn signed(&self, number: i64) -> io::Result<Bytes> {
        let Self { width, precision, positive_sign, .. } = *self;
        written(
            SignedInt { width, precision, positive_sign, alignment: self.integer_alignment() },
            number,
        )
    }

    pub fn unsigned(&self, letter: u8, number: u64) -> io::Result<Bytes> {
        let prefix = if self.is_marked { Prefix::Yes } else { Prefix::No };
        let variant = match letter {
            b'u' => UnsignedIntVariant::Decimal,
            b'o' => UnsignedIntVariant::Octal(prefix),
            _ => UnsignedIntVariant::Hexadecimal(case(letter), prefix),
        };
        let Self { width, precision, .. } = *self;
        written(
            UnsignedInt { variant, width, precision, alignment: self.integer_alignment() },
            number,
        )
    }

    pub fn float(&self, letter: u8, mut number: ExtendedBigDecimal) -> io::Result<Bytes> {
        if let ExtendedBigDecimal::BigDecimal(exact) = &mut number {
            *exact = nearest_long_double(exact)
                .ok_or_else(|| io::Error::other("number out of range"))?;
        }
        let variant = match letter.to_ascii_lowercase() {
            b'e' => FloatVariant::Scientific,
            b'f' => FloatVariant::Decimal,
            _ => FloatVariant::Shortest,
        };
        let force_decimal = if self.is_marked { ForceDecimal::Yes } else { ForceDecimal::No };
        let Self { width, precision, positive_sign, alignment, .. } = *self;
        written(
            Float {
                variant,
                case: case(letter),
                force_decimal,
                width,
                positive_sign,
                alignment,
                precision,
            },
            &number,
        )
    }
}

fn case(letter: u8) -> Case {
    if letter.is_ascii_uppercase() { Case::Uppercase } else { Case::Lowercase }
}

fn written<T>(formatter: impl Formatter<T>, number: T) -> io::Result<Bytes> {
    let mut out = Bytes::new();
    formatter.fmt(&mut out, number).map(|()| out)
}

/// This decides which way `%.1f` takes 2.55, which no binary number is.
fn nearest_long_double(exact: &BigDecimal) -> Option<BigDecimal> {
    let (digits, scale) =
        Some(exact.as_bigint_and_exponent()).filter(|it| it.1.abs() <= MAX_SCALE)?;
    let power = |base: u32, exponent: i64| BigInt::from(base).pow(exponent.max(0) as u32);
    let (above, below) =
        (BigInt::from(digits.magnitude().clone()) * power(10, -scale), power(10, scale));
    // The quotient times 2 to the power of `shift`, with its remainder and divisor.
    let scaled = |shift: i64| {
        let (above, below) = (&above * power(2, shift), &below * power(2, -shift));
        (&above / &below, above % &below, below)
    };
    let guess = LONG_DOUBLE_BITS - (above.bits() as i64 - below.bits() as i64);
    let shift = guess - i64::from(scaled(guess).0.bits() as i64 > LONG_DOUBLE_BITS);
    let (whole, remainder, divisor) = scaled(shift);
    let rounds_up = (remainder * 2 + u8::from(whole.bit(0))) > divisor;
    let bits = BigInt::from_biguint(digits.sign(), (whole + u8::from(rounds_up)).into_parts().1);
    Some(BigDecimal::new(bits * power(5, shift) * power(2, -shift), shift.max(0)))
}
