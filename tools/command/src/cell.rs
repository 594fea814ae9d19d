//! The host, as a cell reaches it through `wit/spawn.wit`.

use crate::{Finished, Request};
use imported::toolcell::tool::spawn as host;

mod imported {
    wit_bindgen::generate!({ path: "../../wit", world: "spawner" });
}

pub mod exported {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "command",
        pub_export_macro: true,
        export_macro_name: "export_command_world",
    });
}

/// Runs a command to its end; none if there is no such command.
pub fn spawn(request: Request) -> Option<Finished> {
    let Request { args, env, cwd, stdin, stdout_limit, time_limit } = request;
    let time_limit = time_limit.map(|time| time.as_millis().try_into().unwrap_or(u64::MAX));
    let host::Finished { status, stdout, stderr } =
        host::run(&host::Request { args, env, cwd, stdin, stdout_limit, time_limit })?;
    Some(Finished { status, stdout, stderr })
}

/// The names that [`spawn`] knows.
pub fn commands() -> Vec<String> {
    host::commands()
}

/// Announces a command that the caller will run by itself. Does not return if policy denies it.
pub fn dispatch(name: &str) {
    host::dispatch(name);
}

/// Adds a line to the call's result, wherever standard error goes.
pub fn notice(message: &str) {
    host::notice(message);
}

/// Moves to the cell's working directory, which wasi-libc does not ask for by itself.
/// If the folder is gone, the command ends: relative paths must not quietly come to mean other files.
pub fn enter_working_directory() {
    if let Some(folder) = wasip2::cli::environment::initial_cwd()
        && let Err(error) = std::env::set_current_dir(&folder)
    {
        notice(&format!("cannot work in {folder}: {}", crate::reason(&error)));
        std::process::exit(1);
    }
}
