//! The commands that the host runs for the shell.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use bashkit::{
    Builtin, BuiltinContext, Command, CommandContext, CommandResolver, CommandStatus, ExecResult,
    Result, async_trait,
};
use toolcell_command::{BROKEN_PIPE, Finished, Request, unsupported};

use crate::bytes;

/// bashkit's commands that belong to the language. Its utilities and its fakes are left out.
#[rustfmt::skip]
pub const BUILTINS: &[&str] = &[
    ".", ":", "[", "alias", "break", "caller", "cd", "continue", "dirs", "echo", "eval", "exit",
    "export", "false", "hash", "local", "mapfile", "popd", "printf", "pushd", "pwd", "read",
    "readarray", "readonly", "return", "set", "shift", "shopt", "source", "test", "trap", "true",
    "type", "unalias", "unset", "wait", "which",
];

/// Bytes of a [`Producer`]'s first run: what a pipe holds on Linux.
const FIRST_ROOM: usize = 64 << 10;
/// Bytes. No reader that ever ends wants more of `yes`.
const MAX_YES: usize = 16 << 20;

pub const PATH: &str = "/usr/bin:/bin";

/// The name in a path such as `/usr/bin/env`.
pub fn in_program_folder(path: &str) -> Option<&str> {
    let (folder, name) = path.rsplit_once('/')?;
    ["/bin", "/usr/bin", "/usr/local/bin"].contains(&folder).then_some(name)
}

pub struct Programs {
    /// What the host can spawn.
    pub offered: Vec<String>,
    /// Programs that the script runs by a path such as `/usr/bin/git`.
    pub named: Vec<String>,
    /// Whether the script may run a file as a program.
    pub runs_files: bool,
}

impl Programs {
    pub fn has(&self, name: &str) -> bool {
        self.offered.iter().any(|offered| offered == name)
    }

    /// A named one has a stub too, so that it meets the deny list and the advice like a bare name.
    pub fn has_stub(&self, name: &str) -> bool {
        self.has(name) || self.named.iter().any(|named| named == name)
    }
}

/// A command that runs in a cell of its own.
pub struct Spawned(pub String);

#[async_trait]
impl Builtin for Spawned {
    async fn execute(&self, context: BuiltinContext<'_>) -> Result<ExecResult> {
        let mut request = match request(&self.0, context.args, context.env, context.cwd) {
            Ok(request) => request,
            Err(status) => return Ok(ExecResult::err("", status.into())),
        };
        if let Some(stdin) = context.stdin_bytes() {
            request.stdin = bytes::decode(stdin);
            // Only rg must tell an empty pipe from no pipe.
            request.env.extend((self.0 == "rg").then(|| ("TOOLCELL_PIPED".into(), "1".into())));
        }
        let devices = lend_devices(&context).await?;
        let Finished { status, stdout, stderr } = request.run();
        take_back_devices(&context, devices).await?;
        Ok(ExecResult {
            stdout: bytes::encode(stdout).into(),
            stderr: bytes::encode(stderr).into(),
            exit_code: status.into(),
            ..ExecResult::default()
        })
    }
}

/// An error is the status to exit with, and has been reported.
fn request(
    name: &str,
    args: &[String],
    env: &HashMap<String, String>,
    cwd: &Path,
) -> std::result::Result<Request, u8> {
    let args = [name].into_iter().chain(args.iter().map(String::as_str)).map(bytes::decode_word);
    let env = env.iter().map(|(key, value)| Some((key.clone(), bytes::decode_word(value)?)));
    let (Some(args), Some(env)) = (args.collect(), env.collect()) else {
        return Err(unsupported(format_args!(
            "{name}: an argument or exported variable is not UTF-8; pass such bytes in a file or a \
             pipe"
        )));
    };
    let cwd = cwd.to_string_lossy().into_owned();
    Ok(Request { args, env, cwd, stdin: Vec::new(), stdout_limit: None, time_limit: None })
}

/// `yes` or `seq`: a command whose output may have no end, and is the same each time. It runs with
/// more and more room for output, until it ends or its reader does.
pub struct Producer;

#[async_trait]
impl Command for Producer {
    async fn execute(&self, context: CommandContext<'_>) -> Result<CommandStatus> {
        let request = match request(context.name, context.args, context.env, context.cwd) {
            Ok(request) => request,
            Err(status) => return Ok(CommandStatus::with_code(status.into())),
        };
        let mut sent = 0;
        loop {
            let room = FIRST_ROOM.max(sent * 16);
            let finished = Request { stdout_limit: Some(room as u64), ..request.clone() }.run();
            context.stdout.write_all(finished.stdout.get(sent..).unwrap_or_default()).await?;
            sent = finished.stdout.len();
            if sent < room {
                context.stderr.write_all(&finished.stderr).await?;
                return Ok(CommandStatus::with_code(finished.status.into()));
            }
            if context.name == "yes" && sent >= MAX_YES {
                toolcell_command::notice(&format!(
                    "yes: ended after {sent} bytes, since its reader waits for all of its input"
                ));
                return Ok(CommandStatus::with_code(BROKEN_PIPE.into()));
            }
        }
    }
}

/// `/dev/stdin` and the `/dev/fd/63` of a process substitution exist only inside the interpreter.
/// This copies those that the arguments name to the call's private `/dev`, and gives their sizes.
async fn lend_devices<'a>(context: &BuiltinContext<'a>) -> Result<Vec<(&'a Path, usize)>> {
    let mut lent = Vec::new();
    for arg in context.args {
        let Some(at) = arg.find("/dev/") else { continue };
        let path = Path::new(&arg[at..]);
        let content = match &arg[at + "/dev/".len()..] {
            "stdout" | "stderr" | "fd/1" | "fd/2" => Vec::new(),
            name if name == "stdin" || name.strip_prefix("fd/").is_some_and(is_number) => {
                let Ok(content) = context.fs.read_file(path).await else { continue };
                bytes::decode(&content)
            }
            _ => continue,
        };
        if lent.iter().all(|(other, _)| *other != path) {
            fs::create_dir_all("/dev/fd")?;
            fs::write(path, &content)?;
            lent.push((path, content.len()));
        }
    }
    Ok(lent)
}

fn is_number(text: &str) -> bool {
    text.parse::<u32>().is_ok()
}

/// Passes on what the command wrote to the devices that were empty.
async fn take_back_devices(context: &BuiltinContext<'_>, lent: Vec<(&Path, usize)>) -> Result<()> {
    for (path, size) in lent {
        let written = if size == 0 { fs::read(path)? } else { Vec::new() };
        fs::remove_file(path)?;
        if !written.is_empty() {
            context.fs.append_file(path, bytes::encode(written).as_bytes()).await?;
        }
    }
    Ok(())
}

/// Sends every unknown name to the host too, where it meets the deny list first.
pub struct Unknown;

impl CommandResolver for Unknown {
    fn resolve(&self, name: &str) -> Option<Arc<dyn Builtin>> {
        Some(Arc::new(Spawned(name.to_owned())))
    }
}
