//! Sets up one interpreter and runs one script in it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use bashkit::hooks::{HookAction, ToolEvent};
use bashkit::{Bash, Error, ExecOptions, ExecutionLimits, MemoryLimits, SessionLimits};

use crate::files::Files;
use crate::programs::{self, BUILTINS, Programs};
use crate::report::Output;
use crate::script::Script;
use crate::spawned::{Buffered, Producer, Routed, Unknown};
use crate::{bytes, escapes};

/// The home folder lies outside the workspace. With this one, `~` is refused in so many words.
const HOME: &str = "/no-home-folder";
/// Characters. bashkit stops searching for the end of a pattern here, and takes what it has.
const MAX_TRIMMED: usize = 9_999;
/// bash's status for a syntax error.
const SYNTAX_ERROR: u8 = 2;

/// The variable that carries what `export -f` exports to a shell that a command starts.
const FUNCTIONS: &str = "TOOLCELL_FUNCTIONS";

/// Runs a call's command line. The first `keep` bytes of each stream also go to the cell's own as
/// they come, where the host finds them if the call ends early. An error says why it did.
pub fn run_line(line: &str, keep: usize) -> Result<Output, String> {
    let script = Script::read(&bytes::encode(line.into()), false)?;
    let mut room = [keep; 2];
    let options = ExecOptions::new().streaming(Box::new(move |stdout, stderr| {
        copy(stdout.as_bytes(), &mut room[0], std::io::stdout());
        copy(stderr.as_bytes(), &mut room[1], std::io::stderr());
    }));
    let env = [
        ("HOME", HOME),
        ("LANG", "C.UTF-8"),
        ("PATH", programs::PATH),
        ("TMPDIR", "/tmp"),
        ("TZ", "UTC"),
    ];
    run(script, options, env.map(|(key, value)| (key.to_owned(), value.to_owned())))
}

fn copy(piece: &[u8], room: &mut usize, mut stream: impl Write) {
    let piece = &piece[..piece.len().min(*room)];
    *room -= piece.len();
    if !piece.is_empty() {
        // Only a copy: the result does not depend on it.
        let _ = stream.write_all(&bytes::decode(piece)).and_then(|()| stream.flush());
    }
}

/// Runs one built-in command, such as `sh -c …`, for a program that spawned it.
pub fn run_words(words: &[String], stdin: Vec<u8>) -> Result<Output, String> {
    let words = words.iter().map(|word| bytes::encode(word.clone().into()));
    let mut options = ExecOptions::new().positional(words);
    if !stdin.is_empty() {
        options = options.stdin(bytes::encode(stdin));
    }
    let env = std::env::vars().map(|(key, value)| (key, bytes::encode(value.into())));
    let functions = bytes::encode(std::env::var(FUNCTIONS).unwrap_or_default().into());
    run(Script { functions, ..Script::read(r#""$@""#, false)? }, options, env)
}

fn run(
    script: Script,
    options: ExecOptions,
    env: impl IntoIterator<Item = (String, String)>,
) -> Result<Output, String> {
    let Script { text, concurrent, routed, trims_by_search, named, runs_files, functions } = script;
    let programs = Arc::new(Programs { offered: toolcell_command::commands(), named, runs_files });
    let mut builder = Bash::builder()
        .fs(Arc::new(Files { programs: Arc::clone(&programs) }))
        .cwd(std::env::current_dir().map_err(|error| error.to_string())?)
        .rootfs(false)
        .username("")
        .hostname("")
        .concurrent_jobs(concurrent)
        .limits(no_limits())
        .memory_limits(MemoryLimits::unlimited())
        .session_limits(SessionLimits::unlimited())
        .builtin_filter(|name| BUILTINS.contains(&name))
        .command_resolver(Arc::new(Unknown));
    if !functions.is_empty() {
        builder = builder.env(FUNCTIONS, &functions);
    }
    builder = builder.before_tool(Box::new(move |event| before_command(event, &functions)));
    for name in programs.offered.iter().filter(|name| !BUILTINS.contains(&name.as_str())) {
        builder = match name.as_str() {
            "seq" if concurrent => builder.command(name, Producer),
            "yes" => builder.command(name, Producer),
            _ if concurrent || !routed || name == "rg" => {
                builder.builtin(name, Box::new(Buffered(name.clone())))
            }
            _ => builder.command(name, Routed),
        };
    }
    for (key, value) in env {
        builder = builder.env(key, value);
    }
    let mut bash = builder.build();

    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let runtime = runtime.map_err(|error| error.to_string())?;
    let result = runtime.block_on(bash.exec_with_options(&text, options));
    let is_long = |value: &String| value.chars().count() >= MAX_TRIMMED;
    if trims_by_search && bash.shell_state_view().variables.values().any(is_long) {
        return Err(format!(
            "this shell cannot trim a value of {MAX_TRIMMED} characters or more by a pattern with \
             `[`, `?` or two `*`; use sed."
        ));
    }
    // The cell's memory goes back in one piece.
    std::mem::forget(bash);
    match result {
        Ok(result) => Ok(Output {
            stdout: bytes::decode(result.stdout.into_bytes()),
            stderr: bytes::decode(result.stderr.into_bytes()),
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

thread_local! {
    /// The names that the deny list has let pass.
    static PERMITTED: RefCell<BTreeSet<String>> = const { RefCell::new(BTreeSet::new()) };
}

/// `functions` are the exported ones, which bashkit does not hand to a new shell by itself.
fn before_command(mut event: ToolEvent, functions: &str) -> HookAction<ToolEvent> {
    // A loop need not ask the host in every round.
    if PERMITTED.with_borrow(|names| !names.contains(&event.name)) {
        toolcell_command::dispatch(&event.name);
        PERMITTED.with_borrow_mut(|names| names.insert(event.name.clone()));
    }
    escapes::protect_arguments(&event.name, &mut event.args);
    let (inner, before) = match (event.name.as_str(), event.args.as_mut_slice()) {
        ("eval", [inner]) => (inner, ""),
        ("sh" | "bash", [flag, inner, ..]) if flag.starts_with('-') && flag.ends_with('c') => {
            (inner, functions)
        }
        _ => return HookAction::Continue(event),
    };
    match Script::read(inner, true) {
        Ok(script) => *inner = before.to_owned() + &script.text,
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
