//! `toolcell demo`: a real client shows each layer refusing and passing, and checks what it shows.

use std::fmt::Display;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::mpsc;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::mcp::client::{Approver, Called, Client};
use crate::text;

/// Watch a real client meet each layer, in a scratch workspace
#[derive(clap::Args)]
pub struct Args {}

const README: &str = "# Demo\n\nA scratch workspace for toolcell.\n";
const EDITED: &str = "# Demo\n\nA reviewed workspace for toolcell.\n";

const HEADING: Style = Style::new().bold();
const SENT: Style = AnsiColor::Cyan.on_default();
const PASSED: Style = AnsiColor::Green.on_default();
const REFUSED: Style = AnsiColor::Red.on_default();
const ASKED: Style = AnsiColor::Yellow.on_default();

pub fn run(_: Args) -> Result<ExitCode> {
    let stage = Stage::new().context("cannot make a scratch workspace")?;
    let plain = Client::start_as(stage.server()?, "2024-11-05", None)?;
    let mut approving = stage.server()?;
    approving.env("MCP_APPROVE", "1");
    let approving = Client::start_as(approving, "2024-11-05", None)?;

    handshake(&plain)?;
    commands(&plain, &approving)?;
    files(&plain)?;
    plain.close()?;
    approving.close()?;
    review(&stage)?;
    say(HEADING, "", "\nEvery scene went as it should. Next: toolcell install --help")?;
    Ok(ExitCode::SUCCESS)
}

fn handshake(client: &Client) -> Result<()> {
    scene("1. The handshake")?;
    say(SENT, "  > ", "initialize 2024-11-05, then notifications/initialized")?;
    let server = client.server();
    let is_right = server.name == "toolcell" && server.revision == "2024-11-05" && server.has_tools;
    ensure!(is_right, "the handshake gave {server:?}");
    let (name, version, revision) = (server.name, server.version, server.revision);
    say(PASSED, "  < ", format!("{name} {version}, protocol {revision}, capability: tools"))?;
    let tools = client.tools()?;
    ensure!(client.frames() == 2, "two requests and a notification got {} frames", client.frames());
    say(PASSED, "  < ", "no frame for the notification")?;

    scene("2. The tools, with annotations that the sandbox enforces")?;
    say(SENT, "  > ", "tools/list")?;
    for (example, read_only) in [("read_file", true), ("run_command", false)] {
        let alike: Vec<_> = tools.iter().filter(|tool| tool.read_only == read_only).collect();
        ensure!(alike.iter().any(|tool| tool.name == example), "{example} is not listed rightly");
        let others = alike.len() - 1;
        say(PASSED, "  < ", format!("readOnlyHint {read_only}: {example} and {others} more"))?;
    }
    Ok(())
}

fn commands(plain: &Client, approving: &Client) -> Result<()> {
    let (remove, echo) = (json!({"cmd": "rm -rf /data"}), json!({"cmd": "echo hello"}));
    scene("3. A denied command never runs, and nobody is asked")?;
    call(plain, "run_command", &remove, Expected::Refusal("denied"))?;
    say(Style::new(), "  ", "With MCP_APPROVE=1:")?;
    call(approving, "run_command", &remove, Expected::Refusal("denied"))?;

    scene("4. Any other command needs approval")?;
    call(plain, "run_command", &echo, Expected::Refusal("unapproved"))?;
    say(Style::new(), "  ", "With MCP_APPROVE=1:")?;
    call(approving, "run_command", &echo, Expected::Text("hello\n"))
}

fn files(client: &Client) -> Result<()> {
    let read = |arguments, expected| call(client, "read_file", &arguments, expected);
    scene("5. Nothing outside the workspace can be read, nor a secret inside it")?;
    read(json!({"path": "../../package.json"}), Expected::Refusal("outside-workspace"))?;
    read(json!({"path": ".env"}), Expected::Refusal("denied"))?;

    scene("6. A file in the workspace can")?;
    read(json!({"path": "README.md"}), Expected::Text(README))?;

    scene("7. Arguments that do not fit the schema reach no tool")?;
    read(json!({"file": "README.md"}), Expected::Error(-32602))
}

fn review(stage: &Stage) -> Result<()> {
    let readme = stage.workspace.join("README.md");
    let (asked, forms) = mpsc::channel();
    let on_disk = readme.clone();
    let approver: Approver = Box::new(move |message| {
        let shown = say(ASKED, "  ? ", message).and_then(|()| say(SENT, "  > ", "approve: true"));
        shown.is_ok() && asked.send(fs::read_to_string(&on_disk).ok()).is_ok()
    });
    let client = Client::start_as(stage.server()?, "2025-11-25", Some(approver))?;
    let change = |tool, arguments, before: &str, after: &str| {
        call(&client, tool, &arguments, Expected::Success)?;
        let while_asking: Vec<_> = forms.try_iter().collect();
        ensure!(while_asking == [Some(before.to_owned())], "{tool} did not wait for one approval");
        ensure!(fs::read_to_string(&readme)? == after, "{tool} left the wrong bytes on disk");
        Ok(())
    };

    scene("8. An edit is staged and shown; the disk changes only after a yes")?;
    let edits = json!([{"oldText": "scratch", "newText": "reviewed"}]);
    change("edit_file", json!({"path": "README.md", "edits": edits}), README, EDITED)?;

    scene("9. And it can be taken back, byte for byte")?;
    change("undo_changes", json!({}), EDITED, README)?;
    client.close()
}

#[derive(Debug)]
enum Expected {
    Success,
    Text(&'static str),
    Refusal(&'static str),
    Error(i32),
}

fn call(client: &Client, tool: &str, arguments: &Value, expected: Expected) -> Result<()> {
    say(SENT, "  > ", format!("{tool} {arguments}"))?;
    let called = client.call(tool, arguments.clone())?;
    match &called {
        Called::Passed(text) => say(PASSED, "  < ", text)?,
        Called::Refused { text, .. } => say(REFUSED, "  < ", text)?,
        Called::Error { code, message } => {
            say(REFUSED, "  < ", format!("error {code}: {message}"))?
        }
    }
    let is_right = match (&called, &expected) {
        (Called::Passed(_), Expected::Success) => true,
        (Called::Passed(text), Expected::Text(right)) => text == right,
        (Called::Refused { word, .. }, Expected::Refusal(right)) => word == right,
        (Called::Error { code, .. }, Expected::Error(right)) => code == right,
        _ => false,
    };
    ensure!(is_right, "{tool} {arguments} should have given {expected:?}");
    Ok(())
}

fn scene(title: &str) -> Result<()> {
    say(HEADING, "", format!("\n{title}"))
}

fn say(style: Style, margin: &str, words: impl Display) -> Result<()> {
    let mut out = anstream::stdout().lock();
    for line in text::escape_block(&words.to_string()).lines() {
        writeln!(out, "{style}{}{style:#}", format!("{margin}{line}").trim_end())?;
    }
    Ok(())
}

/// A workspace with something to protect inside it and outside it.
struct Stage {
    scratch: tempfile::TempDir,
    workspace: PathBuf,
}

impl Stage {
    fn new() -> Result<Self> {
        let scratch = tempfile::Builder::new().prefix("toolcell-demo-").tempdir()?;
        let workspace = scratch.path().join("projects").join("demo");
        fs::create_dir_all(&workspace)?;
        fs::write(scratch.path().join("package.json"), "{}\n")?;
        fs::write(workspace.join(".env"), "KEY=secret\n")?;
        fs::write(workspace.join("README.md"), README)?;
        Ok(Self { scratch, workspace })
    }

    /// A server that reads none of the user's policy and leaves nothing in their log or history.
    /// It does share their cache, so that the components are compiled only once.
    fn server(&self) -> Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("serve").arg(&self.workspace).env_remove("MCP_APPROVE");
        for variable in ["XDG_CONFIG_HOME", "APPDATA", "XDG_STATE_HOME"] {
            command.env(variable, self.scratch.path().join("user"));
        }
        Ok(command)
    }
}
