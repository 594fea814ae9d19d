//! Vets what a stranger's tools declare, before the host or a client acts on it.

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Map, Value};

use crate::sandbox::Manifest;
use crate::text::head;

/// Every start-up reads it, and a model reads it in every conversation.
const MAX_MANIFEST_KIB: usize = 256;
/// With each `$ref` written out. The host validates outside any cell, so no time limit would stop it.
const MAX_NODES: usize = 100_000;
const MAX_DEPTH: usize = 64;
/// Of a schema's own text in a message.
const MAX_QUOTED_CHARACTERS: usize = 300;

pub fn check(manifest: &Manifest) -> Result<()> {
    ensure!(
        serde_json::to_vec(manifest)?.len() <= MAX_MANIFEST_KIB << 10,
        "its tools' descriptions and schemas take more than {MAX_MANIFEST_KIB} KiB"
    );
    for tool in &manifest.tools {
        let output = tool.output_schema.as_ref().map(|schema| ("output", schema));
        for (side, schema) in [("input", &tool.input_schema)].into_iter().chain(output) {
            check_schema(schema)
                .with_context(|| format!("the {side} schema of `{}` is invalid", tool.name))?;
        }
    }
    Ok(())
}

fn check_schema(schema: &Map<String, Value>) -> Result<()> {
    let root = Value::Object(schema.clone());
    ensure!(root["type"] == "object", "its `type` must be \"object\"");
    walk(&root, &root, 0, &mut 0)?;
    jsonschema::validator_for(&root)
        .map(drop)
        .map_err(|error| anyhow!("{}", head(&error.to_string(), MAX_QUOTED_CHARACTERS)))
}

/// Visits all that a validator could, following each reference.
fn walk(root: &Value, node: &Value, depth: usize, nodes: &mut usize) -> Result<()> {
    *nodes += 1;
    ensure!(depth <= MAX_DEPTH, "it refers to itself, or nests more than {MAX_DEPTH} deep");
    ensure!(*nodes <= MAX_NODES, "written out, it has more than {MAX_NODES} parts");
    let mut visit = |child| walk(root, child, depth + 1, nodes);
    match node {
        Value::Array(items) => items.iter().try_for_each(visit),
        Value::Object(members) => {
            members.iter().try_for_each(|member| match (&**member.0, member.1) {
                ("$ref" | "$dynamicRef" | "$recursiveRef", Value::String(target)) => {
                    // A validator would decode `%`, and so might reach another place than this does.
                    let pointer = target.strip_prefix('#').filter(|pointer| !pointer.contains('%'));
                    visit(pointer.and_then(|pointer| root.pointer(pointer)).with_context(|| {
                        let target = head(target, MAX_QUOTED_CHARACTERS);
                        format!("`{target}` is not a place in this schema, such as `#/$defs/name`")
                    })?)
                }
                ("$id" | "id", Value::String(_))
                    if depth > 0 && (member.0 == "$id" || is_draft_4(root)) =>
                {
                    Err(anyhow!("an inner `{}` would make references point elsewhere", member.0))
                }
                (_, value) => visit(value),
            })
        }
        _ => Ok(()),
    }
}

fn is_draft_4(root: &Value) -> bool {
    root["$schema"].as_str().is_some_and(|dialect| dialect.contains("draft-04"))
}
