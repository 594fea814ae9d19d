//! Hands a command to the host, in each of the forms that bashkit can call one.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use bashkit::{
    Builtin, BuiltinContext, Command, CommandContext, CommandOutput, CommandResolver,
    CommandStatus, ExecResult, FileSystem, Result, async_trait,
};
use toolcell_command::{BROKEN_PIPE, Finished, Request, unsupported};

use crate::{bytes, devices};

/// Bytes that bashkit appends to a file at once. A piece must not end inside a stand-in.
const PIECE: usize = 4096;
/// Bytes of a [`Producer`]'s first run: what a pipe holds on Linux.
const FIRST_ROOM: usize = 64 << 10;
/// Bytes. No reader that ever ends wants more of `yes`.
const MAX_YES: usize = 16 << 20;

/// The usual form: bashkit opens the redirections before the command runs, as bash does.
pub struct Routed;

#[async_trait]
impl Command for Routed {
    async fn execute(&self, context: CommandContext<'_>) -> Result<CommandStatus> {
        let mut request = match request(context.name, context.args, context.env, context.cwd) {
            Ok(request) => request,
            Err(status) => return Ok(CommandStatus::with_code(status.into())),
        };
        while let Some(piece) = context.stdin.read_chunk().await? {
            request.stdin.extend(piece);
        }
        request.stdin = bytes::decode(request.stdin);
        let Finished { status, stdout, stderr } = run(request, &*context.fs).await?;
        send(stdout, &context.stdout).await?;
        send(stderr, &context.stderr).await?;
        Ok(CommandStatus::with_code(status.into()))
    }
}

async fn send(output: Vec<u8>, to: &CommandOutput) -> Result<()> {
    let text = bytes::encode(output);
    let mut rest = text.as_str();
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(rest.floor_char_boundary(PIECE));
        to.write_all(piece.as_bytes()).await?;
        rest = after;
    }
    Ok(())
}

/// The form for stages that run side by side, where a [`Routed`] command inside a loop would take
/// the loop's pipe away. It can also tell an empty pipe from none.
pub struct Buffered(pub String);

#[async_trait]
impl Builtin for Buffered {
    async fn execute(&self, context: BuiltinContext<'_>) -> Result<ExecResult> {
        let mut request = match request(&self.0, context.args, context.env, context.cwd) {
            Ok(request) => request,
            Err(status) => return Ok(ExecResult::err("", status.into())),
        };
        if let Some(stdin) = context.stdin_bytes() {
            request.stdin = bytes::decode(stdin);
            // It searches the folder unless its input is a pipe, however empty.
            request.env.extend((self.0 == "rg").then(|| ("TOOLCELL_PIPED".into(), "1".into())));
        }
        let Finished { status, stdout, stderr } = run(request, &*context.fs).await?;
        Ok(ExecResult {
            stdout: bytes::encode(stdout).into(),
            stderr: bytes::encode(stderr).into(),
            exit_code: status.into(),
            ..ExecResult::default()
        })
    }
}

/// Sends every unknown name to the host too, where it meets the deny list first.
pub struct Unknown;

impl CommandResolver for Unknown {
    fn resolve(&self, name: &str) -> Option<Arc<dyn Builtin>> {
        Some(Arc::new(Buffered(name.to_owned())))
    }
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

async fn run(request: Request, files: &dyn FileSystem) -> Result<Finished> {
    let lent = devices::lend(&request.args, files).await?;
    let mut finished = request.run();
    devices::take_back(lent, files, &mut finished).await?;
    Ok(finished)
}
