//! Many clients over HTTP on loopback, each with its own identity.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

use futures::future::join_all;
use serde_json::{Value, json};

use super::report::{Report, time};
use super::rig::{Rig, output};
use super::server::Process;
use super::{median, trees};

const CLIENTS: usize = 64;

struct Client {
    http: reqwest::Client,
    url: String,
    token: String,
}

impl Client {
    async fn call(&self, tool: &str, arguments: Value) -> Duration {
        let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
        let frame = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments, "_meta": meta}});
        let request = self
            .http
            .post(&self.url)
            .bearer_auth(&self.token)
            .header("accept", "application/json, text/event-stream");
        let request = request
            .header("mcp-protocol-version", "2026-07-28")
            .header("mcp-method", "tools/call")
            .header("mcp-name", tool)
            .json(&frame);
        let start = Instant::now();
        let body = request.send().await.unwrap().error_for_status().unwrap().text().await.unwrap();
        assert!(body.contains("\"content\"") && !body.contains("toolcell/refusal"), "{body}");
        start.elapsed()
    }

    async fn read(&self) -> Duration {
        self.call("read_file", json!({"path": "note.txt"})).await
    }

    /// Reads until `end`, and adds a mark to a shared file after every `reads` of them. Gives both counts.
    async fn work(&self, end: Instant, reads: usize) -> (usize, usize) {
        let mut done = 0;
        while Instant::now() < end {
            self.read().await;
            done += 1;
            if done % reads == 0 {
                self.call(
                    "edit_file",
                    json!({"path": "shared", "edits": [{"oldText": "end", "newText": "xend"}]}),
                )
                .await;
            }
        }
        (done, done / reads)
    }
}

pub fn run(rig: &Rig, report: &mut Report) {
    let (folder, _) = trees::small(rig);
    std::fs::write(folder.join("shared"), "end").unwrap();
    // One client alone is timed too, and is quicker than any agent.
    let mut command =
        rig.toolcell(&folder, &["serve", ".", "--http", "127.0.0.1:0", "--rate-limit", "100000"]);
    let mut server = Process(command.stderr(Stdio::piped()).spawn().unwrap());
    let said = BufReader::new(server.0.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    let client = |number| Client {
        http: toolcell::net::client_builder().no_proxy().build().unwrap(),
        url: said.rsplit(' ').next().unwrap().to_owned(),
        token: output(&mut rig.toolcell(&folder, &["token", "create", &format!("client{number}")]))
            .1
            .trim()
            .to_owned(),
    };
    let clients: Vec<_> = (0..CLIENTS).map(client).collect();
    let all = async |seconds, reads| {
        let end = Instant::now() + Duration::from_secs(seconds);
        let counts = join_all(clients.iter().map(|client| client.work(end, reads))).await;
        counts.into_iter().fold((0, 0), |sum, counts| (sum.0 + counts.0, sum.1 + counts.1))
    };

    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let mut times = Vec::new();
        for _ in 0..3000 {
            times.push(clients[0].read().await);
        }
        report.figure("read 4 KiB over HTTP", time(median(times)));
        report.figure(
            &format!("reads a second, {CLIENTS} HTTP clients"),
            all(5, usize::MAX).await.0 / 5,
        );

        let (early, at_first, late) =
            (all(15, 50).await, server.status("VmRSS"), all(45, 50).await);
        let (reads, edits) = (early.0 + late.0, early.1 + late.1);
        assert_eq!(
            std::fs::read_to_string(folder.join("shared")).unwrap(),
            "x".repeat(edits) + "end"
        );
        let memory = format!("{at_first:.0} MB at 15 s, {:.0} MB at 60 s", server.status("VmRSS"));
        report.figure(
            "the same clients reading, and editing one file, for a minute",
            format!("{reads} reads, {edits} edits, none lost; {memory}"),
        );
    });
}
