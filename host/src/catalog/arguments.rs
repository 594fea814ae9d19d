//! Reads a call's arguments as its schema means them, and refuses the rest.

use serde_json::{Map, Value};

use super::Tool;
use crate::refusal::{Refusal, Word};
use crate::text;

/// Enough to mend a call with; the message does not grow with the input.
const MAX_PROBLEMS: usize = 4;
const MAX_PROBLEM_CHARACTERS: usize = 300;
/// From 2^53 on, a float has lost the digits that were meant.
const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;

impl Tool {
    pub fn validate(&self, arguments: Map<String, Value>) -> Result<Value, Refusal> {
        let (schema, mut arguments) = (&self.spec.input_schema, Value::Object(arguments));
        let validator = self.validator.get_or_init(|| {
            let mut schema = Map::clone(schema);
            // A misspelt `dryRun` must not write, whether or not the schema's author thought of it.
            schema.entry("additionalProperties").or_insert(false.into());
            jsonschema::validator_for(&schema.into()).map_err(|error| error.to_string())
        });
        let validator = validator.as_ref().map_err(|error| {
            Word::Failed.because(format!("the tool's schema is invalid: {error}"))
        })?;
        loosen(&mut arguments, schema);
        if validator.is_valid(&arguments) {
            return Ok(arguments);
        }
        let problem = |error: jsonschema::ValidationError<'_>| {
            let place = error.instance_path().to_string();
            let problem =
                error.masked_with(place.strip_prefix('/').unwrap_or("the arguments")).to_string();
            text::head(&problem, MAX_PROBLEM_CHARACTERS).to_owned()
        };
        let problems: Vec<_> =
            validator.iter_errors(&arguments).take(MAX_PROBLEMS).map(problem).collect();
        let names: Vec<_> = schema
            .get("properties")
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(Map::keys)
            .map(String::as_str)
            .collect();
        let names = if names.is_empty() { "no arguments".to_owned() } else { names.join(", ") };
        Err(Word::Invalid.because(format!(
            "{}. {} takes {names}.",
            problems.join("; "),
            self.spec.name
        )))
    }
}

/// Models send `"2"` for 2, a list as its JSON text, and `null` for what they leave out.
fn loosen(value: &mut Value, schema: &Map<String, Value>) {
    let wanted = schema.get("type").and_then(Value::as_str);
    if let (Value::String(text), Some("integer" | "number" | "boolean" | "array" | "object")) =
        (&*value, wanted)
        && let Ok(parsed) = serde_json::from_str(text)
    {
        *value = parsed;
    }
    match value {
        // The schema takes 2.0 for an integer, and so must the tool.
        Value::Number(number) if wanted == Some("integer") && number.is_f64() => {
            let whole = number
                .as_f64()
                .filter(|float| float.fract() == 0.0 && float.abs() < EXACT_INTEGERS);
            *number = whole.map_or(number.clone(), |float| (float as i64).into());
        }
        Value::Array(items) => {
            if let Some(Value::Object(schema)) = schema.get("items") {
                items.iter_mut().for_each(|item| loosen(item, schema));
            }
        }
        Value::Object(fields) => {
            let is_required = |name: &str| {
                schema
                    .get("required")
                    .and_then(Value::as_array)
                    .is_some_and(|names| names.iter().any(|known| known == name))
            };
            fields.retain(|name, field| {
                let Some(Value::Object(schema)) =
                    schema.get("properties").and_then(|properties| properties.get(name))
                else {
                    return true;
                };
                loosen(field, schema);
                !field.is_null() || is_required(name)
            });
        }
        _ => {}
    }
}

/// Visits each string at `place`, such as `path` or `files/*/path`.
pub fn for_each_string<E>(
    value: &mut Value,
    place: &str,
    visit: &mut impl FnMut(&mut String) -> Result<(), E>,
) -> Result<(), E> {
    let (step, rest) = place.split_once('/').unwrap_or((place, ""));
    match (value, step) {
        (Value::String(text), "") => visit(text),
        (Value::Array(items), "*") => {
            items.iter_mut().try_for_each(|item| for_each_string(item, rest, visit))
        }
        (Value::Object(fields), name) => {
            fields.get_mut(name).map_or(Ok(()), |field| for_each_string(field, rest, visit))
        }
        _ => Ok(()),
    }
}
