//! A server on loopback, and a client that shows a test every status, header and event.

mod connections;
mod gate;
mod identities;
mod sessions;
mod tokens;

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::Duration;

use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

use super::{MODERN, forms, frame, modern, opening};
use crate::support::{Answer, Scratch};

/// Only a hung server takes this long; a first call may have to compile its component.
const PATIENCE: Duration = Duration::from_secs(300);

/// `toolcell token create ARGS`.
fn token(scratch: &Scratch, args: &[&str]) -> String {
    let output = scratch.run(&[&["token", "create"], args].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().strip_suffix('\n').unwrap().to_owned()
}

struct Server {
    child: Child,
    address: String,
    client: reqwest::Client,
}

impl Server {
    fn start(scratch: &Scratch, flags: &[&str]) -> Self {
        let mut command = scratch.server(&[&["--http", "127.0.0.1:0"], flags].concat());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let said = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        let address = said.split_once("http://").and_then(|(_, url)| url.strip_suffix("/mcp"));
        let address = address.unwrap_or_else(|| panic!("{said}")).to_owned();
        let client = toolcell::net::client_builder().no_proxy().timeout(PATIENCE).build().unwrap();
        Self { child, address, client }
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("http://{}{path}", self.address));
        request.header("accept", "application/json, text/event-stream")
    }

    /// A request of 2026-07-28, with no token yet.
    fn modern(&self, method: &str, params: Value) -> RequestBuilder {
        let mut request = self.request(Method::POST, "/mcp");
        if let Some(tool) = params["name"].as_str() {
            request = request.header("mcp-name", tool);
        }
        let request = request.header("mcp-protocol-version", MODERN).header("mcp-method", method);
        request.json(&frame(1, method, modern(params, forms())))
    }

    fn call(&self, token: &str, params: Value) -> RequestBuilder {
        self.modern("tools/call", params).bearer_auth(token)
    }

    async fn reply(&self, token: &str, params: Value) -> Value {
        Events::of(self.call(token, params)).await.next().await.unwrap()
    }

    async fn answer(&self, token: &str, params: Value) -> Answer {
        self.reply(token, params).await.into()
    }

    fn open(&self, token: &str, revision: &str) -> RequestBuilder {
        self.request(Method::POST, "/mcp").bearer_auth(token).json(&opening(revision, forms()))
    }

    async fn session(&self, token: &str, revision: &str) -> Session<'_> {
        let mut opened = Events::of(self.open(token, revision)).await;
        assert_eq!(opened.next().await.unwrap()["result"]["protocolVersion"], revision);
        let id = opened.response.headers()["mcp-session-id"].to_str().unwrap().to_owned();
        let session = Session { server: self, token: token.into(), id, revision: revision.into() };
        let initialized = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        assert_eq!(status(session.post(&initialized)).await, 202);
        session
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Clone)]
struct Session<'a> {
    server: &'a Server,
    token: String,
    id: String,
    revision: String,
}

impl Session<'_> {
    fn request(&self, method: Method) -> RequestBuilder {
        let request = self.server.request(method, "/mcp").bearer_auth(&self.token);
        request.header("mcp-session-id", &self.id).header("mcp-protocol-version", &self.revision)
    }

    fn post(&self, body: &Value) -> RequestBuilder {
        self.request(Method::POST).json(body)
    }

    async fn call(&self, id: u32, params: Value) -> Events {
        Events::of(self.post(&frame(id, "tools/call", params))).await
    }
}

async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

/// The frames of a response, whether it is one JSON document or a stream of events.
struct Events {
    response: Response,
    unread: Vec<u8>,
}

impl Events {
    async fn of(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        assert_eq!(response.status(), 200, "{}", response.text().await.unwrap());
        Self { response, unread: Vec::new() }
    }

    async fn next(&mut self) -> Option<Value> {
        loop {
            while let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                let line: Vec<_> = self.unread.drain(..=end).collect();
                if let Some(data) = line.strip_prefix(b"data:") {
                    return Some(serde_json::from_slice(data).unwrap());
                }
            }
            match self.response.chunk().await.unwrap() {
                Some(chunk) => self.unread.extend(chunk),
                None => return serde_json::from_slice(&std::mem::take(&mut self.unread)).ok(),
            }
        }
    }

    async fn answer(mut self) -> Answer {
        self.next().await.unwrap().into()
    }
}
