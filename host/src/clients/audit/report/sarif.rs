//! The report as SARIF 2.1.0, for code scanning.

use std::path::Path;

use serde_json::{Value, json};
use url::Url;

use super::Report;
use crate::clients::audit::finding::{Finding, Flag};
use crate::text::escape;

/// Stands for the folder below which files are named by relative paths, as code scanning wants.
const ROOT: &str = "SRCROOT";

impl Report {
    pub fn sarif(&self, root: &Path) -> Value {
        let root = Url::from_directory_path(root).ok();
        let location = |file: &Path, region: Option<Value>| {
            let uri = Url::from_file_path(file).map(String::from).unwrap_or_default();
            let artifact = match root.as_ref().and_then(|root| uri.strip_prefix(root.as_str())) {
                Some(relative) => {
                    json!({"uri": as_uri(relative).replace(':', "%3A"), "uriBaseId": ROOT})
                }
                None => json!({"uri": as_uri(&uri)}),
            };
            let mut place = json!({"artifactLocation": artifact});
            if let Some(region) = region {
                place["region"] = region;
            }
            json!([{"physicalLocation": place}])
        };
        let result = |about: &str, finding: &Finding, file: &Path, line: usize| {
            let fix = finding.fix.as_ref().map(|fix| format!(". Fix: {fix}")).unwrap_or_default();
            json!({
                "ruleId": finding.flag,
                "ruleIndex": finding.flag as usize,
                "level": finding.flag.level(),
                "message": message(&format!("{about}: {}{fix}", finding.message)),
                "locations": location(file, Some(json!({"startLine": line}))),
            })
        };

        let of_servers = self.servers.iter().flat_map(|row| {
            row.findings.iter().map(|finding| result(&row.name, finding, &row.file, row.line))
        });
        let holes = self.policy.iter().flat_map(|policy| &policy.holes);
        let of_policy = holes.map(|it| result("Fleet policy", &it.finding, &it.file, it.line));
        let notifications = self.unreadable.iter().map(|unread| {
            let region = unread.why.at.map(|at| json!({"startLine": at.line, "startColumn": at.column}));
            let locations = location(&unread.file, region);
            json!({"level": "error", "message": message(&unread.why.message), "locations": locations})
        });
        let rules = Flag::ALL.map(|(flag, level, meaning)| {
            json!({"id": flag, "shortDescription": {"text": meaning}, "defaultConfiguration": {"level": level}})
        });
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {"name": "toolcell", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
                "originalUriBaseIds": {ROOT: {"uri": as_uri(root.as_ref().map_or("file:///", Url::as_str))}},
                "columnKind": "unicodeCodePoints",
                "invocations": [{
                    "executionSuccessful": self.unreadable.is_empty(),
                    "toolExecutionNotifications": notifications.collect::<Vec<_>>(),
                }],
                "results": of_servers.chain(of_policy).collect::<Vec<_>>(),
            }],
        })
    }
}

/// In a message, braces mark a placeholder and square brackets a link.
fn message(text: &str) -> Value {
    let text = escape(text).replace('{', "{{").replace('}', "}}");
    json!({"text": text.replace("](", "] (")})
}

/// URLs may hold characters that RFC 3986, which SARIF follows, does not allow in a path.
fn as_uri(url: &str) -> String {
    ['[', ']', '|', '^']
        .iter()
        .fold(url.to_owned(), |url, &c| url.replace(c, &format!("%{:X}", c as u8)))
}
