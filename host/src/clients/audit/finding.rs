//! What the audit can say about a server or a policy.

use serde::Serialize;

/// In the order in which they are printed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
pub enum Flag {
    Stdio,
    Unpinned,
    NotFound,
    Unknown,
    Lookalike,
    Shell,
    Env,
    Secret,
    Missing,
    Plaintext,
    AutoApprove,
    Blocked,
    Policy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Note,
    Warning,
    Error,
}

impl Flag {
    /// Each flag in order, with its level and meaning.
    pub const ALL: [(Self, Level, &str); 13] = [
        (Self::Stdio, Level::Note, "The server runs as the user"),
        (Self::Unpinned, Level::Warning, "A download has no exact version or digest"),
        (Self::NotFound, Level::Error, "The registry has no such package"),
        (Self::Unknown, Level::Warning, "A check could not be completed"),
        (Self::Lookalike, Level::Error, "A name is a slip away from a well-known server's"),
        (Self::Shell, Level::Warning, "A shell reads the command"),
        (Self::Env, Level::Warning, "A variable changes what is loaded"),
        (Self::Secret, Level::Error, "A credential is written out"),
        (Self::Missing, Level::Warning, "The program does not exist"),
        (Self::Plaintext, Level::Error, "Traffic leaves the machine unencrypted"),
        (Self::AutoApprove, Level::Warning, "The host is told not to ask"),
        (Self::Blocked, Level::Warning, "The fleet policy would not load the server"),
        (Self::Policy, Level::Warning, "The fleet policy has a hole"),
    ];

    pub fn level(self) -> Level {
        Self::ALL[self as usize].1
    }

    pub fn with(self, message: impl Into<String>, fix: impl Into<String>) -> Finding {
        Finding { flag: self, message: message.into(), fix: Some(fix.into()) }
    }
}

impl std::fmt::Display for Flag {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    pub flag: Flag,
    pub message: String,
    /// Only `STDIO`, which is information, can be without one.
    pub fix: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_of_flags_is_in_their_order() {
        assert!(Flag::ALL.iter().enumerate().all(|(index, (flag, ..))| *flag as usize == index));
    }
}
