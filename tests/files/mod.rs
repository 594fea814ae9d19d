//! End to end: the tools that read, write, edit, list, move and delete files.

mod change;
mod cut;
mod edit;
mod edit_property;
mod errors;
mod list;
mod read;
mod walk_through;

use serde_json::{Value, json};

use crate::support::{Client, Scratch};

/// The default `reply_characters`.
const TEXT_LIMIT: usize = 40_000;

/// An empty workspace and a server that asks nothing.
fn start() -> (Scratch, Client) {
    let scratch = Scratch::new();
    let client = scratch.serve_allowing();
    (scratch, client)
}

fn read(client: &mut Client, arguments: Value) -> String {
    client.call("read_text_file", arguments).ok()
}

/// The arguments of `edit_file` for one replacement.
fn one_edit(path: &str, old: &str, new: &str) -> Value {
    json!({"path": path, "edits": [{"oldText": old, "newText": new}]})
}

/// The reason why a call fails, after checking that it left the workspace as it was.
#[track_caller]
fn failure(scratch: &Scratch, client: &mut Client, tool: &str, arguments: Value) -> String {
    let before = scratch.tree();
    let reason = client.call(tool, arguments).refused("failed");
    assert_eq!(scratch.tree(), before);
    reason
}

/// `text` in units of 2 or 4 bytes.
fn wide(text: &str, unit: usize, big_endian: bool) -> Vec<u8> {
    let units: Vec<u32> = match unit {
        2 => text.encode_utf16().map(u32::from).collect(),
        _ => text.chars().map(u32::from).collect(),
    };
    let bytes = |value: u32| match big_endian {
        true => value.to_be_bytes()[4 - unit..].to_vec(),
        false => value.to_le_bytes()[..unit].to_vec(),
    };
    units.into_iter().flat_map(bytes).collect()
}

#[cfg(unix)]
fn set_mode(scratch: &Scratch, path: &str, mode: u32) {
    let permissions = std::os::unix::fs::PermissionsExt::from_mode(mode);
    std::fs::set_permissions(scratch.ws.join(path), permissions).unwrap();
}

#[test]
fn the_file_tools_take_a_small_part_of_the_tool_list() {
    let (_scratch, mut client) = start();
    let manifest: Value =
        serde_json::from_str(include_str!("../../tools/files/manifest.json")).unwrap();
    let ours = manifest["tools"].as_array().unwrap();
    let listed = client.request("tools/list", json!({}))["result"]["tools"].take();
    let listed = listed.as_array().unwrap().iter();
    let listed: Vec<_> =
        listed.filter(|tool| ours.iter().any(|our| our["name"] == tool["name"])).collect();
    assert_eq!(listed.len(), 14);
    let size = json!(listed).to_string().len();
    assert!(size <= 6800, "{size}");
}
