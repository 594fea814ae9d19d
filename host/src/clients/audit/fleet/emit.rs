//! Writes a managed allowlist from the servers that have no finding.

use serde_json::{Value, json};

use super::{ALLOWED, MANAGED_ONLY};
use crate::clients::audit::report::Row;
use crate::clients::audit::server::{Server, Transport};
use crate::clients::variables::{self, Syntax};

pub struct Allowlist {
    pub settings: Value,
    /// A line for each server that is not in it, saying why.
    pub left_out: Vec<String>,
}

/// The list entry for a server whose command or address is `words`.
pub fn entry(transport: &Transport, words: &[String]) -> Option<Value> {
    match transport {
        Transport::Stdio(_) => Some(json!({"serverCommand": words})),
        Transport::Remote(_) => {
            // A pattern with no path would allow every path.
            let written = words.first()?;
            let url = url::Url::parse(written).map_or_else(|_| written.clone(), String::from);
            Some(json!({"serverUrl": url}))
        }
        Transport::Elsewhere => None,
    }
}

pub fn allowlist(servers: &[Server], rows: &[Row]) -> Allowlist {
    let (mut entries, mut left_out) = (Vec::new(), Vec::new());
    let mut seen = std::collections::HashSet::new();
    for (server, row) in servers.iter().zip(rows) {
        let inexact = |url: &str| url.contains('*') || variables::occur_in(url, Syntax::Shell);
        let why = match &server.transport {
            _ if row.has_finding() => format!("it has a finding ({})", row.flag_line()),
            _ if row.words() != server.words() => "it may hold a credential".to_owned(),
            Transport::Remote(url) if inexact(url) => {
                "its URL would not be an exact pattern".to_owned()
            }
            _ => {
                entries.extend(
                    entry(&server.transport, server.words())
                        .filter(|it| seen.insert(it.to_string())),
                );
                continue;
            }
        };
        left_out.push(format!("left out `{}` of {}: {why}", row.name, row.file.display()));
    }
    Allowlist { settings: json!({MANAGED_ONLY: true, ALLOWED: entries}), left_out }
}
