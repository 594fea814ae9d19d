//! The JSON Schema of a WIT type, as `value` reads it.

use serde_json::{Map, Value, json};
use wasmtime::component::Type;

/// A kind of type that JSON cannot carry.
#[derive(Debug, thiserror::Error)]
#[error("the type {0} is not supported")]
pub struct Unsupported(&'static str);

/// An `option` parameter is one that may be left out. The host reads `null` there as absent.
pub fn of_parameters<'a>(
    parameters: impl Iterator<Item = (&'a str, Type)>,
) -> Result<Map<String, Value>, Unsupported> {
    members(parameters, |ty| match ty {
        Type::Option(option) => of_some(&option.ty()),
        ty => of(ty),
    })
}

pub fn of(ty: &Type) -> Result<Value, Unsupported> {
    let within = |low: i64, high: i64| json!({"type": "integer", "minimum": low, "maximum": high});
    let one_of = |names: Vec<&str>| json!({"type": "string", "enum": names});
    let or_null = |ty: Option<Type>| ty.as_ref().map_or(Ok(json!({"type": "null"})), of);
    Ok(match ty {
        Type::Bool => json!({"type": "boolean"}),
        Type::S8 => within(i8::MIN.into(), i8::MAX.into()),
        Type::U8 => within(0, u8::MAX.into()),
        Type::S16 => within(i16::MIN.into(), i16::MAX.into()),
        Type::U16 => within(0, u16::MAX.into()),
        Type::S32 => within(i32::MIN.into(), i32::MAX.into()),
        Type::U32 => within(0, u32::MAX.into()),
        // Many clients hold a schema's numbers as floats, which cannot state these bounds.
        Type::S64 => json!({"type": "integer"}),
        Type::U64 => json!({"type": "integer", "minimum": 0}),
        Type::Float32 | Type::Float64 => json!({"type": "number"}),
        Type::Char => json!({"type": "string", "minLength": 1, "maxLength": 1}),
        Type::String => json!({"type": "string"}),
        Type::List(list) => json!({"type": "array", "items": of(&list.ty())?}),
        Type::Record(record) => {
            members(record.fields().map(|field| (field.name, field.ty)), of)?.into()
        }
        Type::Tuple(tuple) => {
            let (items, length) = (tuple.types().map(|ty| of(&ty)), tuple.types().len());
            let items = items.collect::<Result<Vec<_>, _>>()?;
            // Some clients refuse an array that has no `items`.
            json!({"type": "array", "prefixItems": items, "items": {}, "minItems": length, "maxItems": length})
        }
        Type::Variant(variant) => {
            let cases = variant.cases().map(|case| {
                let payload = case.ty.as_ref().map(of).transpose()?.map(|schema| ("val", schema));
                Ok(exactly([("tag", one_of(vec![case.name]))].into_iter().chain(payload)))
            });
            json!({"anyOf": cases.collect::<Result<Vec<_>, _>>()?})
        }
        Type::Enum(cases) => one_of(cases.names().collect()),
        Type::Flags(flags) => {
            json!({"type": "array", "items": one_of(flags.names().collect()), "uniqueItems": true})
        }
        Type::Option(option) => json!({"anyOf": [of_some(&option.ty())?, {"type": "null"}]}),
        Type::Result(result) => {
            let (ok, err) = (or_null(result.ok())?, or_null(result.err())?);
            json!({"anyOf": [exactly([("ok", ok)]), exactly([("err", err)])]})
        }
        Type::Own(_) | Type::Borrow(_) => return Err(Unsupported("resource")),
        Type::Future(_) => return Err(Unsupported("future")),
        Type::Stream(_) => return Err(Unsupported("stream")),
        Type::ErrorContext => return Err(Unsupported("error-context")),
        Type::Map(_) => return Err(Unsupported("map")),
        Type::FixedLengthList(_) => return Err(Unsupported("fixed-length list")),
    })
}

/// Within another option, `null` alone could not tell `none` from `some(none)`.
fn of_some(ty: &Type) -> Result<Value, Unsupported> {
    Ok(if let Type::Option(_) = ty { exactly([("some", of(ty)?)]) } else { of(ty)? })
}

fn members<'a>(
    members: impl Iterator<Item = (&'a str, Type)>,
    schema_of: fn(&Type) -> Result<Value, Unsupported>,
) -> Result<Map<String, Value>, Unsupported> {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (name, ty) in members {
        properties.insert(name.to_owned(), schema_of(&ty)?);
        required.extend((!matches!(ty, Type::Option(_))).then(|| name.to_owned()));
    }
    Ok(object(properties, required))
}

fn exactly<'a>(members: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let properties: Map<_, _> =
        members.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    let required = properties.keys().cloned().collect();
    object(properties, required).into()
}

fn object(properties: Map<String, Value>, required: Vec<String>) -> Map<String, Value> {
    Map::from_iter([
        ("type".to_owned(), "object".into()),
        ("properties".to_owned(), properties.into()),
        ("required".to_owned(), required.into()),
        ("additionalProperties".to_owned(), false.into()),
    ])
}
