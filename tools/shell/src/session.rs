//! Sets up one interpreter and runs one script in it.

use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bashkit::hooks::{HookAction, ToolEvent};
use bashkit::{Bash, Error, ExecOptions, ExecutionLimits, MemoryLimits, SessionLimits};

use crate::files::Files;
use crate::programs::{self, BUILTINS, Producer, Programs, Spawned, Unknown};
use crate::report::Output;
use crate::script::Script;
use crate::{bytes, escapes};

/// The home folder lies outside the workspace. With this one, `~` is refused in so many words.
const HOME: &str = "/no-home-folder";
/// bash's status for a syntax error.
const SYNTAX_ERROR: u8 = 2;

/// Why a script could not be run to its end.
pub struct Stop {
    pub reason: String,
    pub so_far: Output,
}

impl From<String> for Stop {
    fn from(reason: String) -> Self {
        Self { reason, so_far: Output::default() }
    }
}

/// Runs a call's command line. The first `keep` bytes of each stream also go to the cell's own as
/// they come, where the host finds them if a limit ends the call.
pub fn run_line(line: &str, keep: usize) -> Result<Output, Stop> {
    let script = Script::read(&bytes::encode(line.into()))?;
    let so_far = Arc::new(Mutex::new(Output::default()));
    let shared = Arc::clone(&so_far);
    let options = ExecOptions::new().streaming(Box::new(move |stdout, stderr| {
        let mut so_far = shared.lock().unwrap_or_else(PoisonError::into_inner);
        record(stdout.as_bytes(), keep, &mut so_far.stdout, std::io::stdout());
        record(stderr.as_bytes(), keep, &mut so_far.stderr, std::io::stderr());
    }));
    let env = [("HOME", HOME), ("LANG", "C.UTF-8"), ("PATH", programs::PATH), ("TMPDIR", "/tmp")];
    let env = env.map(|(key, value)| (key.to_owned(), value.to_owned()));
    run(script, options, env).map_err(|reason| {
        let mut so_far = so_far.lock().unwrap_or_else(PoisonError::into_inner);
        Stop { reason, so_far: std::mem::take(&mut so_far) }
    })
}

fn record(piece: &[u8], keep: usize, kept: &mut Vec<u8>, mut stream: impl Write) {
    let piece = &piece[..piece.len().min(keep.saturating_sub(kept.len()))];
    if !piece.is_empty() {
        let piece = bytes::decode(piece);
        // Only a copy: the result does not depend on it.
        let _ = stream.write_all(&piece).and_then(|()| stream.flush());
        kept.extend(piece);
    }
}

/// Runs one built-in command, such as `sh -c …`, for a program that spawned it.
pub fn run_words(words: &[String], stdin: Vec<u8>) -> Result<Output, Stop> {
    let words = words.iter().map(|word| bytes::encode(word.clone().into()));
    let mut options = ExecOptions::new().positional(words);
if !stdin.is_empty() { options = options.stdin(bytes::encode(stdin)); }
    let env = std::env::vars().map(|(key, value)| (key, bytes::encode(value.into())));
    Ok(run(Script::read(r#""$@""#)?, options, env)?)
}

fn run(
    script: Script,
    options: ExecOptions,
    env: impl IntoIterator<Item = (String, String)>,
) -> Result<Output, String> {
    let Script { text, concurrent, named, runs_files } = script;
    let programs = Arc::new(Programs { offered: toolcell_command::commands(), named, runs_files });
    let mut builder = Bash::builder()
        .fs(Arc::new(Files { programs: Arc::clone(&programs) }))
        .cwd(std::env::current_dir().map_err(|error| error.to_string())?)
        .rootfs(false)
        // The host follows links, and knows which may be followed.
        .follow_symlinks(false)
        .username("")
        .hostname("")
        .concurrent_jobs(concurrent)
        .limits(no_limits())
        .memory_limits(MemoryLimits::unlimited())
        .session_limits(SessionLimits::unlimited())
        .builtin_filter(|name| BUILTINS.contains(&name))
        .command_resolver(Arc::new(Unknown))
        .before_tool(Box::new(before_command));
    let own = |name: &str| crate::COMMANDS.iter().any(|(own, _)| *own == name);
    for name in programs.offered.iter().filter(|name| !own(name) && !BUILTINS.contains(&&***name)) {
        builder = match name.as_str() {
            "seq" if concurrent => builder.command(name, Producer),
            "yes" => builder.command(name, Producer),
            _ => builder.builtin(name, Box::new(Spawned(name.clone()))),
        };
    }
    for (key, value) in env {
        builder = builder.env(key, value);
    }
    let mut bash = builder.build();

    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let runtime = runtime.map_err(|error| error.to_string())?;
    let result = runtime.block_on(bash.exec_with_options(&text, options));
    // The cell's memory goes back in one piece.
    std::mem::forget(bash);
    match result {
        Ok(result) => Ok(Output {
            stdout: bytes::decode(result.stdout.as_bytes()),
            stderr: bytes::decode(result.stderr.as_bytes()),
            status: result.exit_code.to_le_bytes()[0],
        }),
        Err(error @ Error::Parse { .. }) => Ok(Output {
            stdout: Vec::new(),
            stderr: format!("bash: {error}\n").into(),
            status: SYNTAX_ERROR,
        }),
        Err(error) => Err(format!("the shell stopped: {error}")),
    }
}

fn before_command(mut event: ToolEvent) -> HookAction<ToolEvent> {
    toolcell_command::dispatch(&event.name);
    escapes::protect_arguments(&event.name, &mut event.args);
    let inner = match (event.name.as_str(), event.args.as_mut_slice()) {
        ("eval", [inner]) => inner,
        ("sh" | "bash", [flag, inner, ..]) if flag.starts_with('-') && flag.ends_with('c') => inner,
        _ => return HookAction::Continue(event),
    };
    match Script::read(inner) {
        Ok(script) => *inner = script.text,
        Err(reason) => {
            toolcell_command::notice(&reason);
            return HookAction::Cancel(reason);
        }
    }
    HookAction::Continue(event)
}

/// The host's limits on time and memory are the only ones.
fn no_limits() -> ExecutionLimits {
    const FOREVER: Duration = Duration::from_secs(365 * 24 * 60 * 60);
    // Not the largest value, since bashkit adds some of these together.
    const PLENTY: usize = usize::MAX / 4;
    ExecutionLimits {
        max_work_units: u64::MAX / 4,
        max_aggregate_input_bytes: u64::MAX / 4,
        max_live_intermediate_bytes: u64::MAX / 4,
        max_commands: PLENTY,
        max_loop_iterations: PLENTY,
        max_total_loop_iterations: PLENTY,
        timeout: FOREVER,
        parser_timeout: FOREVER,
        max_input_bytes: PLENTY,
        max_parser_operations: PLENTY,
        max_stdout_bytes: PLENTY,
        max_stderr_bytes: PLENTY,
        max_word_split_fields: PLENTY,
        max_word_split_bytes: PLENTY,
        max_background_jobs: PLENTY,
        max_history_entries: 0,
        ..ExecutionLimits::default()
    }
}
