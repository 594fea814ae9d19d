//! What a built-in component needs to offer shell commands, and to run other ones.
//!
//! A command is a [`Main`] that uses std's streams, files and environment; [`export_commands!`]
//! gives it a name. Off WASI the host is replaced by a stand-in, so commands can be tested natively.

use std::fmt::Display;
use std::io::Write;
use std::time::Duration;

#[cfg_attr(target_os = "wasi", path = "cell.rs")]
#[cfg_attr(not(target_os = "wasi"), path = "native.rs")]
#[doc(hidden)]
pub mod host;

mod words;

pub use host::{commands, dispatch, enter_working_directory, notice, spawn};
pub use words::{NATIVE_ADVICE, reason};

/// Takes the arguments, of which the first is the command's name, and gives the exit status.
pub type Main = fn(Vec<String>) -> u8;

/// The status of a command that was asked for something that it cannot do.
pub const UNSUPPORTED: u8 = 2;
/// The status that a shell gives a command that does not exist.
pub const NOT_FOUND: u8 = 127;
/// The status of a command that wrote to a closed pipe: 128 plus SIGPIPE.
pub const BROKEN_PIPE: u8 = 141;

/// A command to [`spawn`].
#[derive(Clone, Debug)]
pub struct Request {
    /// The first is the command's name.
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub cwd: String,
    pub stdin: Vec<u8>,
    /// A write past this many bytes ends the command with status 141, as a closed pipe would.
    pub stdout_limit: Option<u64>,
    /// After this long the command is ended, with status 124.
    pub time_limit: Option<Duration>,
}

impl Request {
    /// A command with this one's environment and working directory, and no input.
    pub fn new(args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            args: args.into_iter().map(Into::into).collect(),
            env: std::env::vars().collect(),
            cwd: std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned(),
            stdin: Vec::new(),
            stdout_limit: None,
            time_limit: None,
        }
    }

    /// A line for the shell, as C's `system` and `popen` take.
    pub fn shell(line: &str) -> Self {
        Self::new(["sh", "-c", line])
    }

    /// Like [`spawn`], but a missing command or a wrong flag is reported in the call's result.
    pub fn run(self) -> Finished {
        let name = self.args.first().cloned().unwrap_or_default();
        let Some(mut finished) = spawn(self) else {
            notice(&words::not_found(&name));
            return Finished { status: NOT_FOUND, ..Finished::default() };
        };
        if let Some(problem) = words::usage_error(&name, &finished.stderr) {
            notice(&problem);
            finished.stderr.clear();
        }
        finished
    }
}

/// What a spawned command left.
#[derive(Clone, Debug, Default)]
pub struct Finished {
    pub status: u8,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Finished {
    /// Writes the output to this command's own streams, and gives the status.
    pub fn relay(&self) -> std::io::Result<u8> {
        std::io::stderr().write_all(&self.stderr)?;
        let mut stdout = std::io::stdout();
        stdout.write_all(&self.stdout)?;
        stdout.flush()?;
        Ok(self.status)
    }
}

/// Reports an unknown flag, or input that cannot be handled, and gives the status to exit with.
///
/// The message reaches the call's result even under `2>/dev/null`, since an empty answer would
/// read as "no matches". Start it with the command's name, and do not print it as well.
pub fn unsupported(message: impl Display) -> u8 {
    notice(&message.to_string());
    UNSUPPORTED
}

/// Runs `load`, which should be jiff's first use of its time zones.
///
/// jiff looks in Android's folders before it takes its own copy, and naming a path outside the
/// workspace ends the call. Meanwhile, this points those folders at nothing.
#[cfg(target_os = "wasi")]
pub fn without_android_zones<T>(load: impl FnOnce() -> T) -> T {
    const FOLDERS: [&str; 2] = ["ANDROID_ROOT", "ANDROID_DATA"];
    // SAFETY: a cell has one thread.
    FOLDERS.iter().for_each(|name| unsafe { std::env::set_var(name, "/dev/none") });
    let loaded = load();
    // SAFETY: as above.
    FOLDERS.iter().for_each(|name| unsafe { std::env::remove_var(name) });
    loaded
}

/// Runs `load`: a native process may look where it likes.
#[cfg(not(target_os = "wasi"))]
pub fn without_android_zones<T>(load: impl FnOnce() -> T) -> T {
    load()
}

/// Runs the command of `table` that the first argument names.
pub fn run(table: &[(&str, Main)], args: Vec<String>) -> u8 {
    let name = args.first().map_or("", String::as_str);
    let Some((_, main)) = table.iter().find(|(known, _)| *known == name) else {
        return NOT_FOUND;
    };
    let status = main(args);
    // No runtime's exit flushes a last line that lacks its line break.
    if std::io::stdout().flush().is_ok() { status } else { BROKEN_PIPE }
}

/// Exports commands: `export_commands! { "sed" => sed::main, "awk" => awk::main }`.
///
/// It also defines the table `COMMANDS`, which a native test can give to [`run`].
#[macro_export]
macro_rules! export_commands {
    ($($name:literal => $main:expr),+ $(,)?) => {
        /// The commands of this component.
        pub const COMMANDS: &[(&str, $crate::Main)] = &[$(($name, $main)),+];

        #[cfg(target_os = "wasi")]
        const _: () = {
            struct Commands;

            impl $crate::host::exported::exports::toolcell::tool::commands::Guest for Commands {
                fn list_commands() -> Vec<String> {
                    COMMANDS.iter().map(|(name, _)| (*name).to_owned()).collect()
                }

                fn run() -> u8 {
                    $crate::enter_working_directory();
                    $crate::run(COMMANDS, ::std::env::args().collect())
                }
            }

            use $crate::host::exported;
            exported::export_command_world!(Commands with_types_in exported);
        };
    };
}
