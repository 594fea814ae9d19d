//! An MCP client with no manners of its own: a test sees and sends every frame.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

/// Only a hung server takes this long; a first call may have to compile its component.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Client {
    pub child: Child,
    input: Option<ChildStdin>,
    lines: mpsc::Receiver<String>,
    last_id: u64,
}

impl Client {
    pub fn start(mut server: Command) -> Self {
        let mut child = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { input: child.stdin.take(), child, lines, last_id: 0 }
    }

    pub fn initialized(mut self) -> Self {
        self.initialize("2025-11-25", json!({}));
        self
    }

    /// The whole handshake; gives the server's result.
    pub fn initialize(&mut self, version: &str, capabilities: Value) -> Value {
        let info = json!({"name": "test-client", "version": "1"});
        let params =
            json!({"protocolVersion": version, "capabilities": capabilities, "clientInfo": info});
        let reply = self.request("initialize", params);
        self.notify("notifications/initialized", json!({}));
        reply["result"].clone()
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, frame: Value) {
        self.send_bytes(format!("{frame}\n").as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Sends a request without waiting, and gives its id.
    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    pub fn begin_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.begin("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// The next line of standard output, which must be a frame.
    pub fn receive(&mut self) -> Value {
        let line = self.lines.recv_timeout(PATIENCE).expect("the server sent no frame");
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not a frame: {line}"))
    }

    /// The next frame, which must answer request `id`.
    pub fn reply_to(&mut self, id: u64) -> Value {
        let frame = self.receive();
        assert!(
            frame["id"] == id && frame.get("method").is_none(),
            "not the reply to {id}: {frame}"
        );
        frame
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.reply_to(id)
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Answer {
        let id = self.begin_call(tool, arguments);
        Answer::from(self.reply_to(id))
    }

    pub fn shell(&mut self, cmd: &str) -> Answer {
        self.call("run_command", json!({"cmd": cmd}))
    }

    /// Ends the input; gives the exit status and the lines not yet received.
    pub fn finish(mut self) -> (ExitStatus, Vec<String>) {
        self.input = None;
        (self.child.wait().unwrap(), self.lines.iter().collect())
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The result of a `tools/call`.
#[derive(Debug, Clone)]
pub struct Answer {
    pub result: Value,
    /// Its text blocks, joined by line breaks.
    pub text: String,
    /// The refusal's word, if it is one.
    pub refusal: Option<String>,
}

impl From<Value> for Answer {
    fn from(frame: Value) -> Self {
        let result = frame.get("result").unwrap_or_else(|| panic!("no result: {frame}")).clone();
        let blocks = result["content"].as_array().unwrap_or_else(|| panic!("no content: {frame}"));
        let text =
            blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n");
        let refusal = result["_meta"]["toolcell/refusal"].as_str().map(str::to_owned);
        assert_eq!(result["isError"] == true, refusal.is_some(), "{frame}");
        Self { result, text, refusal }
    }
}

impl Answer {
    /// The text of a call that passed.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.refusal, None, "{}", self.text);
        self.text
    }

    /// The reason of a call that was refused with `word`.
    #[track_caller]
    pub fn refused(self, word: &str) -> String {
        assert_eq!(self.refusal.as_deref(), Some(word), "{}", self.text);
        self.text.strip_prefix(&format!("{word}: ")).unwrap().to_owned()
    }
}
