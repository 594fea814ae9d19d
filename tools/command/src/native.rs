//! A stand-in for the host in native tests: commands are the machine's own programs.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::{BROKEN_PIPE, Finished, Request};

/// Runs a program to its end; none if it cannot be started.
pub fn spawn(request: Request) -> Option<Finished> {
    let (name, args) = request.args.split_first()?;
    let mut command = Command::new(name);
    command.args(args).env_clear().envs(request.env).current_dir(request.cwd);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().ok()?;
    let mut stdin = child.stdin.take()?;
    std::thread::spawn(move || stdin.write_all(&request.stdin));
    let output = child.wait_with_output().ok()?;
    let status = output.status.code().map_or(BROKEN_PIPE, |code| code as u8);
    Some(Finished { status, stdout: output.stdout, stderr: output.stderr })
}

/// There are no command components here.
pub fn commands() -> Vec<String> {
    Vec::new()
}

/// There is no deny list here.
pub fn dispatch(_name: &str) {}

/// Writes the line to standard error.
pub fn notice(message: &str) {
    eprintln!("{message}");
}

/// A native process starts in its working directory.
pub fn enter_working_directory() {}
