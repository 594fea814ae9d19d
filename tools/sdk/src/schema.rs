//! Turns a type's JSON Schema into the plain form that every client accepts.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

pub fn of_input<T: JsonSchema>() -> Value {
    portable::<T>(SchemaSettings::draft2020_12().for_deserialize())
}

pub fn of_output<T: JsonSchema>() -> Value {
    portable::<T>(SchemaSettings::draft2020_12().for_serialize())
}

fn portable<T: JsonSchema>(mut settings: SchemaSettings) -> Value {
    settings.meta_schema = None;
    settings.inline_subschemas = true;
    let generator = settings.with_transform(RecursiveTransform(simplify)).into_generator();
    let mut root = generator.into_root_schema_for::<T>();
    root.remove("$defs");
    // Some clients insist on `properties`, even where there are none.
    root.ensure_object().entry("properties").or_insert(json!({}));
    root.to_value()
}

fn simplify(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    // Only a recursive type still has a `$ref`. Without it, any value fits there and serde checks.
    for noise in ["title", "format", "$ref"] {
        schema.shift_remove(noise);
    }
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = unwrap_lines(text);
    }
    merge_constants(schema);

    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    for (name, property) in properties.into_iter().flatten() {
        if let Some(property) = property.as_object_mut()
            && !required.iter().any(|required| required == name)
        {
            drop_null(property);
        }
    }
}

/// An optional member is left out, not null.
fn drop_null(schema: &mut Map<String, Value>) {
    if schema.get("default") == Some(&Value::Null) {
        schema.shift_remove("default");
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_slice() {
            schema["type"] = only.clone();
        }
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
        if let [Value::Object(only)] = choices.as_slice() {
            let only = only.clone();
            schema.shift_remove("anyOf");
            for (keyword, value) in only {
                schema.entry(keyword).or_insert(value);
            }
        }
    }
}

/// An enum whose variants have doc comments comes as a `oneOf`; this makes it an `enum` again.
fn merge_constants(schema: &mut Map<String, Value>) {
    let Some(Value::Array(choices)) = schema.get("oneOf") else { return };
    let mut names = Vec::new();
    let mut notes =
        Vec::from_iter(schema.get("description").and_then(Value::as_str).map(Into::into));
    for choice in choices {
        match (&choice["const"], &choice["enum"]) {
            (Value::String(name), _) => {
                let doc = choice["description"].as_str();
                notes.extend(doc.map(|doc| format!("{name}: {}", unwrap_lines(doc))));
                names.push(json!(name));
            }
            (_, Value::Array(more)) if choice["type"] == "string" => names.extend(more.clone()),
            _ => return,
        }
    }
    schema.shift_remove("oneOf");
    schema.insert("type".into(), json!("string"));
    schema.insert("enum".into(), names.into());
    if !notes.is_empty() {
        schema.insert("description".into(), notes.join(" ").into());
    }
}

/// Extends a location through lists to the strings in them: `paths` becomes `paths/*`.
///
/// # Panics
///
/// If it leads to no string, since the host would then check nothing.
pub fn strings_at(root: &Value, location: &str) -> String {
    let mut schema = location.split('/').fold(root, |schema, step| match step {
        "*" => &schema["items"],
        name => &schema["properties"][name],
    });
    let mut location = location.to_owned();
    while schema["type"] == "array" {
        schema = &schema["items"];
        location.push_str("/*");
    }
    assert!(schema["type"] == "string", "the arguments hold no string at {location}");
    location
}

/// Joins the lines of a doc comment, keeping its paragraphs and list items apart.
pub fn unwrap_lines(doc: &str) -> String {
    let mut text = String::new();
    for line in doc.trim().lines().map(str::trim) {
        if !text.is_empty() {
            let apart = line.is_empty() || line.starts_with("- ") || text.ends_with('\n');
            text.push(if apart { '\n' } else { ' ' });
        }
        text.push_str(line);
    }
    text
}
