//! Why a server is not launched or registered. Each text starts with its word and a colon.

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(
        "unknown-id: no policy defines `{0}`; add it with `toolcell launch --register ID -- PROGRAM…`"
    )]
    UnknownId(String),
    #[error(
        "extra-argument: `launch` takes an id and nothing else; arguments belong in the entry's argv"
    )]
    ExtraArgument,
    #[error("missing-program: there is no program {0}")]
    MissingProgram(String),
    #[error(
        "wrong-digest: {program} has sha256 {found}, not the entry's; if you updated it, register it again"
    )]
    WrongDigest { program: String, found: String },
    #[error("not-absolute: argv must start with a program's absolute path")]
    NotAbsolute,
    #[error("shell: {0} would read a command line; name the server's own program")]
    Shell(String),
    #[error("unpinned: {0} is no exact version; install one version, and name its program")]
    Unpinned(String),
    #[error(
        "downloads: {0} would be downloaded at start; install it, and name its program (or give `docker run` --pull=never, `uv run` --offline)"
    )]
    Downloads(String),
    #[error("administrator: {0}")]
    Administrator(&'static str),
    #[error("invalid-id: an id has only letters, digits, `-` and `_`, and does not start with `-`")]
    InvalidId,
}
