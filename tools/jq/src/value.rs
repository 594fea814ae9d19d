//! JSON values, with jq's order and arithmetic.

use std::cmp::Ordering;
use std::rc::Rc;

use indexmap::IndexMap;
use jaq_core::ops::Math;
use utility::bail;

use crate::signal::Outcome;

pub type Text = Rc<String>;
pub type Map = IndexMap<Text, Value, foldhash::fast::FixedState>;

/// How much of a value an error message shows, in bytes.
const EXCERPT_BYTES: usize = 11;

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    /// With its digits as they were read, if a float would lose some.
    Number(f64, Option<Text>),
    String(Text),
    Array(Rc<Vec<Value>>),
    Object(Rc<Map>),
}

use Value::{Array, Bool, Null, Number, Object};

impl Value {
    pub fn parse_number(text: &str) -> Option<Self> {
        let number: f64 = text.parse().ok()?;
        let digits = text.split(['e', 'E']).next()?.trim_matches(['-', '0', '.']);
        let is_json = text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
        let lossy = is_json && digits.len() > f64::DIGITS as usize && number.to_string() != text;
        Some(Number(number, lossy.then(|| Rc::new(text.to_owned()))))
    }

    pub fn object<const N: usize>(entries: [(&str, Self); N]) -> Self {
        entries.into_iter().map(|(key, value)| (Rc::new(key.to_owned()), value)).collect()
    }

    pub fn is_true(&self) -> bool {
        !matches!(self, Null | Bool(false))
    }

    pub fn kind(&self) -> &'static str {
        ["null", "boolean", "number", "string", "array", "object"][self.rank()]
    }

    fn rank(&self) -> usize {
        match self {
            Null => 0,
            Bool(_) => 1,
            Number(..) => 2,
            Self::String(_) => 3,
            Array(_) => 4,
            Object(_) => 5,
        }
    }

    /// The value as an error message names it.
    pub fn described(&self) -> String {
        let mut json = self.to_json();
        if json.len() > EXCERPT_BYTES + "...".len() {
            json.replace_range(json.floor_char_boundary(EXCERPT_BYTES).., "...");
        }
        format!("{} ({json})", self.kind())
    }

    /// `tostring`.
    pub fn to_text(&self) -> Text {
        if let Self::String(text) = self { text.clone() } else { Rc::new(self.to_json()) }
    }

    pub fn number(&self) -> Outcome<f64> {
        if let Number(number, _) = self {
            Ok(*number)
        } else {
            bail!("{} number required", self.described())
        }
    }

    pub fn string(&self) -> Outcome<&Text> {
        if let Self::String(text) = self {
            Ok(text)
        } else {
            bail!("{} is not a string", self.described())
        }
    }

    pub fn array(&self) -> Outcome<&[Self]> {
        if let Array(items) = self {
            Ok(items)
        } else {
            bail!("{} is not an array", self.described())
        }
    }

    pub fn calculate(self, operator: Math, right: Self) -> Outcome<Self> {
        Ok(match (self, operator, right) {
            (Null, Math::Add, value) | (value, Math::Add, Null) => value,
            (left @ Number(..), _, right @ Number(divisor, _))
                if operator == Math::Div && divisor == 0.0
                    || operator == Math::Rem && divisor.abs() < 1.0 =>
            {
                let (left, right) = (left.described(), right.described());
                bail!("{left} and {right} cannot be divided because the divisor is zero")
            }
            (Number(a, _), Math::Rem, Number(b, _)) => {
                ((a as i64).checked_rem(b as i64).unwrap_or(0) as f64).into()
            }
            (Number(a, _), _, Number(b, _)) => operator.run::<f64, f64>(a, b).into(),
            (Self::String(mut a), Math::Add, Self::String(b)) => {
                Rc::make_mut(&mut a).push_str(&b);
                Self::String(a)
            }
            (Array(mut a), Math::Add, Array(b)) => {
                Rc::make_mut(&mut a).extend_from_slice(&b);
                Array(a)
            }
            (Object(mut a), Math::Add | Math::Mul, Object(b)) => {
                for (key, new) in b.iter() {
                    let slot = Rc::make_mut(&mut a).entry(key.clone()).or_default();
                    *slot = match (std::mem::take(slot), operator, new) {
                        (old @ Object(_), Math::Mul, Object(_)) => {
                            old.calculate(operator, new.clone())?
                        }
                        _ => new.clone(),
                    };
                }
                Object(a)
            }
            (Array(a), Math::Sub, Array(b)) => {
                a.iter().filter(|item| !b.contains(item)).cloned().collect()
            }
            (Self::String(text), Math::Mul, Number(n, _))
            | (Number(n, _), Math::Mul, Self::String(text)) => {
                if n > 0.0 {
                    text.repeat((n as usize).max(1)).into()
                } else {
                    Null
                }
            }
            (Self::String(text), Math::Div, Self::String(separator)) => {
                match separator.is_empty() || text.is_empty() {
                    true => text.chars().map(|char| Self::from(char.to_string())).collect(),
                    false => text.split(&**separator).map(Self::from).collect(),
                }
            }
            (left, _, right) => {
                let verb = match operator {
                    Math::Add => "added",
                    Math::Sub => "subtracted",
                    Math::Mul => "multiplied",
                    Math::Div | Math::Rem => "divided",
                };
                bail!("{} and {} cannot be {verb}", left.described(), right.described())
            }
        })
    }
}

pub fn sorted_entries(map: &Map) -> Vec<(&Text, &Value)> {
    let mut entries: Vec<_> = map.iter().collect();
    entries.sort_unstable_by_key(|(key, _)| *key);
    entries
}

impl Value {
    /// jq's order, in which a NaN is below every number, another NaN included.
    pub fn compare(&self, other: &Self) -> Ordering {
        self.order(other, Ordering::Less)
    }

    fn order(&self, other: &Self, two_nans: Ordering) -> Ordering {
        let order = |(a, b): (&Self, &Self)| Some(a.order(b, two_nans)).filter(|it| it.is_ne());
        match (self, other) {
            (Bool(a), Bool(b)) => a.cmp(b),
            (Number(a, _), Number(b, _)) => {
                a.partial_cmp(b).unwrap_or(b.is_nan().cmp(&a.is_nan()).then(two_nans))
            }
            (Self::String(a), Self::String(b)) => a.cmp(b),
            (Array(a), Array(b)) => {
                a.iter().zip(b.iter()).find_map(order).unwrap_or(a.len().cmp(&b.len()))
            }
            (Object(a), Object(b)) => {
                let [a, b] =
                    [a, b].map(|map| sorted_entries(map).into_iter().collect::<(Vec<_>, Vec<_>)>());
                let values = || a.1.into_iter().zip(b.1).find_map(order).unwrap_or(Ordering::Equal);
                a.0.cmp(&b.0).then_with(values)
            }
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

/// For sorting, which needs a total order.
impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        self.order(other, Ordering::Equal)
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.compare(other).is_eq()
    }
}

impl Eq for Value {}

macro_rules! conversions {
    ($($from:ty => |$name:ident| $value:expr;)*) => {$(
        impl From<$from> for Value {
            fn from($name: $from) -> Self {
                $value
            }
        }
    )*};
}

conversions! {
    bool => |truth| Bool(truth);
    f64 => |number| Number(number, None);
    usize => |count| Number(count as f64, None);
    String => |text| Self::String(Rc::new(text));
    &str => |text| text.to_owned().into();
    Vec<Value> => |items| Array(Rc::new(items));
}

impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Array(Rc::new(items.into_iter().collect()))
    }
}

impl FromIterator<(Text, Self)> for Value {
    fn from_iter<I: IntoIterator<Item = (Text, Self)>>(entries: I) -> Self {
        Object(Rc::new(entries.into_iter().collect()))
    }
}
