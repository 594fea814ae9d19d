//! Which commands the shell has, and where they seem to be.

/// bashkit's commands that belong to the language. Its utilities and its fakes are left out.
#[rustfmt::skip]
pub const BUILTINS: &[&str] = &[
    ".", ":", "[", "alias", "bash", "break", "builtin", "caller", "cd", "command", "continue",
    "declare", "dirs", "echo", "eval", "exec", "exit", "export", "false", "getopts", "hash", "let",
    "local", "mapfile", "popd", "printf", "pushd", "pwd", "read", "readarray", "readonly", "return",
    "set", "sh", "shift", "shopt", "source", "test", "trap", "true", "type", "typeset", "unalias",
    "unset", "wait", "which",
];

/// Where scripts expect programs to be.
pub const FOLDERS: [&str; 3] = ["/bin", "/usr/bin", "/usr/local/bin"];
pub const PATH: &str = "/usr/bin:/bin";

/// The name in a path such as `/usr/bin/env`.
pub fn in_program_folder(path: &str) -> Option<&str> {
    let (folder, name) = path.rsplit_once('/')?;
    FOLDERS.contains(&folder).then_some(name)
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
