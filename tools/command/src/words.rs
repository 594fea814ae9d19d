//! Messages that every command words alike.

use std::io::{self, ErrorKind};

pub const NATIVE_ADVICE: &str = "This shell cannot run native programs; use another tool of yours \
                                 that can, or ask the user to run it.";

/// Groups of missing programs, with what serves here in their place.
const INSTEAD: &[(&[&str], &str)] = &[
    (&["git"], "show_changes shows what you changed here, and undo_changes reverts it."),
    (&["cargo", "rustc", "go", "make", "gcc", "pytest"], "Nothing can be built or tested here."),
    (&["npm", "npx", "yarn", "pnpm", "pip", "uv"], "Nothing can be installed here."),
    (&["python", "python3", "node", "perl", "ruby"], "For text and JSON there are awk, sed, jq."),
    (&["ln", "link", "mkfifo"], "Tools cannot make links or special files; cp makes a copy."),
    (&["less", "more", "vi", "vim", "nano"], "There is no terminal; use cat or edit_file."),
    (&["fd", "ag", "ack"], "There are find and rg."),
];

/// Says that there is no such command, and what serves in its place.
pub fn not_found(name: &str) -> String {
    let mut message = format!("{name}: command not found. {NATIVE_ADVICE}");
    if let Some((_, instead)) = INSTEAD.iter().find(|(names, _)| names.contains(&name)) {
        message.push(' ');
        message.push_str(instead);
    }
    message
}

/// The complaint in a usage message of uutils, which ends the process before we could see it.
pub(crate) fn usage_error(name: &str, stderr: &[u8]) -> Option<String> {
    let stderr = str::from_utf8(stderr).ok()?.trim_end();
    let first = stderr.lines().next()?;
    if stderr.ends_with("For more information, try '--help'.") {
        Some(format!("{name}: {}", first.strip_prefix("error: ")?))
    } else {
        let hint = stderr.strip_prefix(first)?.trim_start().strip_prefix("Try '")?;
        (hint.strip_prefix(name)? == " --help' for more information.").then(|| first.to_owned())
    }
}

/// An error as C's `strerror` words it, which is what people know from GNU's tools.
pub fn reason(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::NotFound => "No such file or directory".to_owned(),
        ErrorKind::NotADirectory => "Not a directory".to_owned(),
        ErrorKind::PermissionDenied => "Permission denied".to_owned(),
        _ => error.to_string().split(" (os error").next().unwrap_or_default().to_owned(),
    }
}
