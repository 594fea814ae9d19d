//! A running MCP server, and the thinnest client for it: only the write and the read are timed.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use super::timed;

#[derive(Debug, Clone, Copy)]
pub enum Wire {
    Pipes,
    /// What Node hosts give their children.
    Sockets,
}

/// Ends with its owner.
pub struct Process(pub Child);

impl Process {
    /// A field of `/proc/PID/status`, with sizes in MB.
    pub fn status(&self, field: &str) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id())).unwrap();
        let value = status
            .lines()
            .find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))
            .unwrap()
            .trim();
        value.strip_suffix(" kB").map_or_else(
            || value.parse().unwrap(),
            |size| size.parse::<f64>().unwrap() * 1024.0 / 1e6,
        )
    }

    pub fn descriptors(&self) -> usize {
        std::fs::read_dir(format!("/proc/{}/fd", self.0.id())).unwrap().count()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Server {
    pub process: Process,
    input: Box<dyn Write>,
    output: BufReader<Box<dyn Read>>,
    id: u64,
}

impl Server {
    /// Returns once the server has listed its tools.
    pub fn start(mut command: Command, wire: Wire) -> Self {
        let (child, input, output): (_, Box<dyn Write>, Box<dyn Read>) = match wire {
            Wire::Pipes => {
                let mut child =
                    command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
                let (input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
                (child, Box::new(input), Box::new(output))
            }
            Wire::Sockets => {
                let [(input, stdin), (output, stdout)] =
                    [(); 2].map(|()| UnixStream::pair().unwrap());
                let child = command
                    .stdin(OwnedFd::from(stdin))
                    .stdout(OwnedFd::from(stdout))
                    .spawn()
                    .unwrap();
                (child, Box::new(input), Box::new(output))
            }
        };
        let mut server = Self {
            process: Process(child),
            input,
            output: BufReader::with_capacity(1 << 16, output),
            id: 0,
        };
        let client = json!({"name": "bench", "version": "1"});
        server.request(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
        );
        server
            .input
            .write_all(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n")
            .unwrap();
        assert!(server.request("tools/list", json!({})).1["tools"].is_array());
        server
    }

    pub fn request(&mut self, method: &str, params: Value) -> (Duration, Value) {
        self.id += 1;
        let frame = format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "id": self.id, "method": method, "params": params})
        );
        let mut line = Vec::with_capacity(1 << 16);
        let (time, _) = timed(|| {
            self.input
                .write_all(frame.as_bytes())
                .and_then(|()| self.output.read_until(b'\n', &mut line))
                .unwrap()
        });
        let mut reply: Value = serde_json::from_slice(&line).unwrap();
        assert!(reply["id"] == self.id && reply["result"].is_object(), "{reply}");
        (time, reply["result"].take())
    }

    /// The time and the text of a call that must pass.
    pub fn call(&mut self, tool: &str, arguments: Value) -> (Duration, String) {
        let (time, result) =
            self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert!(result["isError"] != true, "{tool}: {result}");
        (time, result["content"][0]["text"].as_str().unwrap_or_default().to_owned())
    }

    pub fn shell(&mut self, line: &str) -> (Duration, String) {
        self.call("run_command", json!({"cmd": line}))
    }
}
