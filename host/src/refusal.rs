//! Why a call did not pass. Only the host makes one, from what it saw.

use std::fmt;

use crate::policy::{DeniedCommand, Rule};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Word {
    /// The arguments do not fit the schema.
    Invalid,
    /// Never passes, whoever approves.
    Denied,
    OutsideWorkspace,
    /// Would pass with approval.
    Unapproved,
    Limit,
    Conflict,
    /// The tool's own error, a trap, or a fault of the machine.
    Failed,
}

impl Word {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Denied => "denied",
            Self::OutsideWorkspace => "outside-workspace",
            Self::Unapproved => "unapproved",
            Self::Limit => "limit",
            Self::Conflict => "conflict",
            Self::Failed => "failed",
        }
    }

    /// `reason` says what happened, and what the caller can do instead.
    pub fn because(self, reason: impl Into<String>) -> Refusal {
        Refusal { word: self, reason: reason.into(), rule: None }
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A refused call changes no file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{word}: {reason}")]
pub struct Refusal {
    pub word: Word,
    pub reason: String,
    /// For the log, which keeps no reason: one may quote a file or name a hidden path.
    pub rule: Option<Rule>,
}

impl Refusal {
    pub fn by(self, rule: Rule) -> Self {
        Self { rule: Some(rule), ..self }
    }

    /// A call went past the limit that `key` sets in policy.
    pub fn limit(key: &str, what: impl fmt::Display) -> Self {
        let reason = format!(
            "{what}. Nothing was changed. Do less in one call, or ask the user to raise limits.{key}."
        );
        Word::Limit
            .because(reason)
            .by(Rule::new(crate::policy::Layer::Sandbox, format!("limits.{key}")))
    }
}

impl From<DeniedCommand> for Refusal {
    fn from(denied: DeniedCommand) -> Self {
        Word::Denied.because(denied.to_string()).by(denied.rule)
    }
}
