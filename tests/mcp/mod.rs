//! End to end: MCP on stdio and over HTTP.

mod demo;
mod elicitation;
mod fixtures;
mod frames;
mod http;
mod revisions;
mod roots;
mod streams;

use serde_json::{Value, json};

use crate::support::{Client, Scratch};

const HANDSHAKE_REVISIONS: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
const MODERN: &str = "2026-07-28";

/// The largest request, as documented.
const REQUEST_BYTES: usize = 64 << 20;

/// A workspace that holds `a.txt`.
fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.txt", "one\n");
    scratch
}

fn client_at(scratch: &Scratch, revision: &str, capabilities: Value) -> Client {
    let mut client = Client::start(scratch.server(&[]));
    client.initialize(revision, capabilities);
    client
}

fn frame(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

fn response(request: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": request["id"], "result": result})
}

fn opening(revision: &str, capabilities: Value) -> Value {
    let info = json!({"name": "test-client", "version": "1"});
    let params =
        json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": info});
    frame(0, "initialize", params)
}

/// The parameters of a `tools/call`.
fn call(tool: &str, arguments: Value) -> Value {
    json!({"name": tool, "arguments": arguments})
}

fn read() -> Value {
    call("read_file", json!({"path": "a.txt"}))
}

fn write(content: &str) -> Value {
    call("write_file", json!({"path": "a.txt", "content": content}))
}

/// `params` as a client of 2026-07-28 sends them.
fn modern(mut params: Value, capabilities: Value) -> Value {
    params["_meta"]["io.modelcontextprotocol/protocolVersion"] = MODERN.into();
    params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = capabilities;
    params
}

fn forms() -> Value {
    json!({"elicitation": {}})
}

fn yes() -> Value {
    json!({"action": "accept", "content": {"approve": true}})
}

/// `params` once more, with `answer` to the form in the result `question`.
fn retry(mut params: Value, question: &Value, answer: Value) -> Value {
    assert_eq!(question["resultType"], "input_required", "{question}");
    params["requestState"] = question["requestState"].clone();
    params["inputResponses"]["approval"] = answer;
    params
}

/// Shows that the server lives, and that it had nothing else to send.
#[track_caller]
fn assert_quiet(client: &mut Client) {
    assert_eq!(client.request("ping", json!({}))["result"], json!({}));
}
