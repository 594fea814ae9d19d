//! WIT values from JSON, and back.

use serde::{Serialize, Serializer};
use serde_json::Value;
use wasmtime::component::{Type, Val};

/// `None` if `json` does not fit. After the schema's check, that is a number out of range.
pub fn from_json(json: &Value, ty: &Type) -> Option<Val> {
    let payload = |json: &Value, ty: Option<Type>| match ty {
        Some(ty) => from_json(json, &ty).map(|value| Some(Box::new(value))),
        None => Some(None),
    };
    Some(match ty {
        Type::Bool => Val::Bool(json.as_bool()?),
        Type::S8 => Val::S8(integer(json)?),
        Type::U8 => Val::U8(integer(json)?),
        Type::S16 => Val::S16(integer(json)?),
        Type::U16 => Val::U16(integer(json)?),
        Type::S32 => Val::S32(integer(json)?),
        Type::U32 => Val::U32(integer(json)?),
        Type::S64 => Val::S64(integer(json)?),
        Type::U64 => Val::U64(integer(json)?),
        // From the digits: rounding to 64 bits and then to 32 can land on a neighbour.
        Type::Float32 => Val::Float32(
            json.as_number()?.to_string().parse().ok().filter(|float: &f32| float.is_finite())?,
        ),
        Type::Float64 => Val::Float64(json.as_f64()?),
        Type::Char => Val::Char(json.as_str()?.parse().ok()?),
        Type::String => Val::String(json.as_str()?.to_owned()),
        Type::List(list) => {
            let ty = list.ty();
            Val::List(
                json.as_array()?.iter().map(|item| from_json(item, &ty)).collect::<Option<_>>()?,
            )
        }
        Type::Record(record) => {
            let fields = record.fields().map(|field| {
                Some((field.name.to_owned(), from_json(&json[field.name], &field.ty)?))
            });
            Val::Record(fields.collect::<Option<_>>()?)
        }
        Type::Tuple(tuple) => {
            let items = tuple.types().enumerate().map(|(index, ty)| from_json(&json[index], &ty));
            Val::Tuple(items.collect::<Option<_>>()?)
        }
        Type::Variant(variant) => {
            let case = variant.cases().find(|case| json["tag"] == case.name)?;
            Val::Variant(case.name.to_owned(), payload(&json["val"], case.ty)?)
        }
        Type::Enum(_) => Val::Enum(json.as_str()?.to_owned()),
        Type::Flags(_) => Val::Flags(serde::Deserialize::deserialize(json).ok()?),
        Type::Option(_) if json.is_null() => Val::Option(None),
        Type::Option(option) => Val::Option(match option.ty() {
            inner @ Type::Option(_) => payload(&json["some"], Some(inner))?,
            inner => payload(json, Some(inner))?,
        }),
        Type::Result(result) => Val::Result(match json.get("ok") {
            Some(ok) => Ok(payload(ok, result.ok())?),
            None => Err(payload(json.get("err")?, result.err())?),
        }),
        _ => return None,
    })
}

/// A schema takes 2.0 for an integer. Past 2^53 a float has lost the digits that were meant.
fn integer<T: TryFrom<i128>>(json: &Value) -> Option<T> {
    let whole =
        || json.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 2f64.powi(53));
    json.as_number()?.as_i128().or_else(|| whole().map(|float| float as i128))?.try_into().ok()
}

/// A string as itself, and anything else as JSON.
pub fn to_text(value: Val) -> serde_json::Result<String> {
    match value {
        Val::String(text) => Ok(text),
        value => serde_json::to_string(&Json(&value)),
    }
}

struct Json<'a>(&'a Val);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let member =
            |out: S, name: &str, value: Option<&Val>| out.collect_map([(name, value.map(Json))]);
        match self.0 {
            Val::Bool(value) => value.serialize(out),
            Val::S8(value) => value.serialize(out),
            Val::U8(value) => value.serialize(out),
            Val::S16(value) => value.serialize(out),
            Val::U16(value) => value.serialize(out),
            Val::S32(value) => value.serialize(out),
            Val::U32(value) => value.serialize(out),
            Val::S64(value) => value.serialize(out),
            Val::U64(value) => value.serialize(out),
            Val::Float32(value) if value.is_finite() => value.serialize(out),
            Val::Float64(value) if value.is_finite() => value.serialize(out),
            // JSON has no such numbers, and `null` would pass for an absent one.
            Val::Float32(value) => out.collect_str(value),
            Val::Float64(value) => out.collect_str(value),
            Val::Char(value) => value.serialize(out),
            Val::String(text) | Val::Enum(text) => text.serialize(out),
            Val::Flags(names) => names.serialize(out),
            Val::List(items) | Val::Tuple(items) => out.collect_seq(items.iter().map(Json)),
            Val::Record(fields) => {
                out.collect_map(fields.iter().map(|(name, value)| (name, Json(value))))
            }
            Val::Variant(tag, value) => {
                let (tag, value) =
                    (Val::Enum(tag.clone()), value.as_deref().map(|value| ("val", Json(value))));
                out.collect_map([("tag", Json(&tag))].into_iter().chain(value))
            }
            Val::Option(value) => match value.as_deref() {
                inner @ Some(Val::Option(_)) => member(out, "some", inner),
                value => value.map(Json).serialize(out),
            },
            Val::Result(Ok(value)) => member(out, "ok", value.as_deref()),
            Val::Result(Err(value)) => member(out, "err", value.as_deref()),
            _ => Err(serde::ser::Error::custom("the value's type has no form in JSON")),
        }
    }
}
