//! End to end: audit, the fleet policy, launch and install.

mod audit;
mod files;
mod fleet;
mod install;
#[cfg(unix)]
mod launch;
mod registry;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::Scratch;

/// A scratch machine whose search path holds only stand-ins, each of which leaves a marker if run.
struct Desk {
    scratch: Scratch,
    variables: Vec<(String, String)>,
}

impl std::ops::Deref for Desk {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

struct Ran {
    status: i32,
    out: String,
    err: String,
}

fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Ran { status: output.status.code().unwrap(), out, err }
}

fn write_program(scratch: &Scratch, path: &Path, script: &str) {
    scratch.write(path, format!("#!/bin/sh\n{script}\n"));
    #[cfg(unix)]
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}

/// An entry that runs `line`, which is split as a shell would.
fn stdio(line: &str) -> Value {
    let argv = shlex::split(line).unwrap();
    json!({"command": argv[0], "args": argv[1..]})
}

fn with(mut entry: Value, key: &str, value: Value) -> Value {
    entry[key] = value;
    entry
}

const PINNED: &str = "npx -y @playwright/mcp@0.0.83";
const MISSPELT: &str = "npx @playwrigth/mcp@latest";

impl Desk {
    fn new() -> Self {
        let desk = Self { scratch: Scratch::new(), variables: Vec::new() };
        for name in ["npx", "bunx", "pnpm", "uvx", "pipx", "docker", "sh", "env", "server"] {
            desk.program(name, &format!(": > '{}'", desk.outside.join("marker").display()));
        }
        desk
    }

    fn program(&self, name: &str, script: &str) {
        let name = format!("bin/{name}{}", if cfg!(windows) { ".cmd" } else { "" });
        write_program(self, &self.outside.join(name), script);
    }

    fn set(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.variables.push((name.into(), value.to_string()));
        self
    }

    /// Where desktop applications keep their settings.
    fn apps(&self) -> PathBuf {
        self.home.join(if cfg!(target_os = "macos") {
            "Library/Application Support"
        } else {
            ".config"
        })
    }

    /// Gives the current project these servers.
    fn servers(&self, servers: Value) -> &Self {
        self.write(".mcp.json", json!({"mcpServers": servers}).to_string());
        self
    }

    /// The managed settings' place in the scratch machine.
    fn managed(&self) -> PathBuf {
        self.outside.join("managed/managed-settings.json")
    }

    fn audit(&self, args: &[&str]) -> Ran {
        let mut command = self.command(&["audit"]);
        command.args(args).env("PATH", self.outside.join("bin")).envs(self.variables.clone());
        if !args.contains(&"--managed") {
            // Never the real machine's policy.
            let managed = self.managed();
            command.arg("--managed").arg(if managed.exists() { &managed } else { &self.outside });
        }
        run(&mut command)
    }

    fn report(&self, args: &[&str]) -> Value {
        let ran = self.audit(&[args, &["--format", "json"]].concat());
        serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("no report: {}", ran.err))
    }

    /// Audits the entries offline, and expects each to have exactly its flags.
    #[track_caller]
    fn expect(&self, cases: &[(Value, &str)]) {
        let named =
            cases.iter().enumerate().map(|(index, case)| (format!("s{index}"), case.0.clone()));
        let report = self.servers(named.collect()).report(&["--offline"]);
        assert_eq!(report["servers"].as_array().unwrap().len(), cases.len(), "{report:#}");
        for ((entry, expected), found) in cases.iter().zip(flags(&report)) {
            assert_eq!(found, *expected, "{entry}");
        }
    }
}

/// Each server's flags, as the table prints them.
fn flags(report: &Value) -> Vec<String> {
    let line = |server: &Value| {
        let flags = server["flags"].as_array().unwrap().iter().map(|flag| flag.as_str().unwrap());
        flags.collect::<Vec<_>>().join(" ")
    };
    report["servers"].as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
