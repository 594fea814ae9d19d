//! The peers, and a home folder for toolcell. Both live under the target folder and are kept between runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::server::{Server, Wire};
use super::timed;

pub const OFFICIAL: &str = "server-filesystem";
pub const RUST_PEER: &str = "rust-mcp-filesystem";

pub struct Rig {
    pub folder: PathBuf,
}

/// The time and the output of a program that must succeed.
pub fn output(command: &mut Command) -> (Duration, String) {
    let (time, output) = timed(|| command.stdin(Stdio::null()).output().unwrap());
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    (time, String::from_utf8_lossy(&output.stdout).into_owned())
}

impl Rig {
    pub fn new() -> Self {
        let rig = Self { folder: Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench") };
        let peers = rig.folder.join("peers");
        for (name, program) in [("rust-mcp-filesystem@0.4.5", RUST_PEER), ("ripgrep@15.2.0", "rg")]
        {
            if !peers.join("bin").join(program).exists() {
                println!("installing {name}");
                output(
                    Command::new(env!("CARGO"))
                        .args(["install", "--locked", name, "--root"])
                        .arg(&peers),
                );
            }
        }
        if !peers.join("node_modules").exists() {
            output(
                Command::new("npm")
                    .args([
                        "install",
                        "@modelcontextprotocol/server-filesystem@2026.8.31",
                        "--prefix",
                    ])
                    .arg(&peers),
            );
        }
        rig.fresh("home");
        let cache = rig.folder.join("cache/toolcell/code");
        let sandbox = toolcell::sandbox::Sandbox::new(cache, 1);
        toolcell::catalog::Catalog::built_in()
            .programs
            .iter()
            .for_each(|program| sandbox.compile(program).unwrap());
        rig
    }

    /// An empty folder.
    pub fn fresh(&self, name: &str) -> PathBuf {
        let folder = self.folder.join(name);
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        folder
    }

    pub fn toolcell(&self, workspace: &Path, args: &[&str]) -> Command {
        self.running(env!("CARGO_BIN_EXE_toolcell").as_ref(), workspace, args)
    }

    /// With the default policy and the log on. The variable stands in for a person who says yes.
    pub fn running(&self, binary: &Path, workspace: &Path, args: &[&str]) -> Command {
        let mut command = Command::new(binary);
        command.args(args).current_dir(workspace).env_clear().env("MCP_APPROVE", "1");
        command
            .env("HOME", self.folder.join("home"))
            .env("XDG_CACHE_HOME", self.folder.join("cache"));
        command
    }

    pub fn ours(&self, workspace: &Path) -> Command {
        self.toolcell(workspace, &["serve", "."])
    }

    pub fn serve(&self, workspace: &Path) -> Server {
        Server::start(self.ours(workspace), Wire::Pipes)
    }

    pub fn official(&self, workspace: &Path) -> Command {
        let mut command = Command::new("node");
        command.arg(
            self.folder
                .join("peers/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"),
        );
        command.arg(workspace).stderr(Stdio::null());
        command
    }

    pub fn rust_peer(&self, workspace: &Path) -> Command {
        let mut command = Command::new(self.folder.join("peers/bin").join(RUST_PEER));
        command.arg("--allow-write").arg(workspace).stderr(Stdio::null());
        command
    }

    /// Told to search what toolcell does: dot files too, under the tree's own ignore files.
    pub fn rg(&self, workspace: &Path) -> Command {
        let mut command = Command::new(self.folder.join("peers/bin/rg"));
        command.current_dir(workspace).args([
            "--no-config",
            "--hidden",
            "--no-ignore-parent",
            "--no-ignore-global",
            "--no-require-git",
            "-n",
        ]);
        command
    }

    pub fn bash(&self, workspace: &Path, line: &str) -> Command {
        let mut command = Command::new("bash");
        command
            .current_dir(workspace)
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("LC_ALL", "C.UTF-8")
            .args(["-c", line]);
        command
    }
}
