//! What a built-in component needs to offer shell commands, and to run other ones.
//!
//! A command is a [`Main`] that uses std's streams, files and environment; [`export_commands!`]
//! gives it a name.

mod channel;
mod request;
mod words;

use std::fmt::Display;
use std::io::Write;

pub use channel::{Capture, Channel, Channels, Kind, Mode, is_output, stdin};
pub use host::{commands, dispatch, is_running, kill, notice, this_job, wait_for_all};
use imported::toolcell::tool::spawn as host;
pub use request::{Job, Request};
pub use words::{NATIVE_ADVICE, not_found, reason};

mod imported {
    wit_bindgen::generate!({ path: "../../wit", world: "spawner" });
}

#[doc(hidden)]
pub mod exported {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "command",
        pub_export_macro: true,
        export_macro_name: "export_command_world",
    });
}

/// Takes the arguments, of which the first is the command's name, and gives the exit status.
pub type Main = fn(Vec<String>) -> u8;

/// The status of a command that was asked for something that it cannot do.
pub const UNSUPPORTED: u8 = 2;
/// The status that a shell gives a command that does not exist.
pub const NOT_FOUND: u8 = 127;
/// The status of a command that wrote to a closed pipe: 128 plus SIGPIPE.
pub const BROKEN_PIPE: u8 = 141;

/// Reports an unknown flag, or input that cannot be handled, and gives the status to exit with.
///
/// The message reaches the call's result even under `2>/dev/null`, since an empty answer would
/// read as "no matches". Start it with the command's name, and do not print it as well.
pub fn unsupported(message: impl Display) -> u8 {
    notice(&message.to_string());
    UNSUPPORTED
}

/// Ends the whole call as `failed`, so that nothing is committed.
pub fn give_up(reason: impl Display) -> ! {
    host::give_up(&reason.to_string());
    unreachable!("the host has stopped this cell")
}

/// Runs `load`, which should be jiff's first use of its time zones.
///
/// jiff looks in Android's folders before it takes its own copy, and naming a path outside the
/// workspace ends the call. Meanwhile, this points those folders at nothing.
pub fn without_android_zones<T>(load: impl FnOnce() -> T) -> T {
    const FOLDERS: [&str; 2] = ["ANDROID_ROOT", "ANDROID_DATA"];
    // SAFETY: a cell has one thread.
    FOLDERS.iter().for_each(|name| unsafe { std::env::set_var(name, "/dev/none") });
    let loaded = load();
    // SAFETY: as above.
    FOLDERS.iter().for_each(|name| unsafe { std::env::remove_var(name) });
    loaded
}

/// Moves to the cell's working directory, which wasi-libc does not ask for by itself.
/// If the folder is gone, the command ends: relative paths must not quietly come to mean other files.
fn enter_working_directory() {
    if let Some(folder) = wasip2::cli::environment::initial_cwd()
        && let Err(error) = std::env::set_current_dir(&folder)
    {
        notice(&format!("cannot work in {folder}: {}", reason(&error)));
        std::process::exit(1);
    }
}

/// Runs the command of `table` that the first argument names.
#[doc(hidden)]
pub fn run(table: &[(&str, Main)]) -> u8 {
    enter_working_directory();
    let args: Vec<String> = std::env::args().collect();
    let name = args.first().map_or("", String::as_str);
    let Some((_, main)) = table.iter().find(|(known, _)| *known == name) else {
        return NOT_FOUND;
    };
    let status = main(args);
    // No runtime's exit flushes a last line that lacks its line break.
    if std::io::stdout().flush().is_ok() { status } else { BROKEN_PIPE }
}

/// Exports commands: `export_commands! { "sed" => sed::main, "awk" => awk::main }`.
#[macro_export]
macro_rules! export_commands {
    ($($name:literal => $main:expr),+ $(,)?) => {
        /// The commands of this component.
        pub const COMMANDS: &[(&str, $crate::Main)] = &[$(($name, $main)),+];

        #[cfg(target_os = "wasi")]
        const _: () = {
            struct Commands;

            impl $crate::exported::exports::toolcell::tool::commands::Guest for Commands {
                fn list_commands() -> Vec<String> {
                    COMMANDS.iter().map(|(name, _)| (*name).to_owned()).collect()
                }

                fn run() -> u8 {
                    $crate::run(COMMANDS)
                }
            }

            use $crate::exported;
            exported::export_command_world!(Commands with_types_in exported);
        };
    };
}
