//! The entries of Claude Code's allow and deny lists, and what each one matches.

use serde_json::Value;

use crate::clients::audit::address::Address;
use crate::clients::audit::inventory::Setting;
use crate::clients::shown::Shown;
use crate::clients::variables::{self, Syntax};
use crate::clients::{command_line, is_label, secrets};

#[derive(Debug, Clone, PartialEq)]
pub enum Rule {
    Name(String),
    Command(Vec<String>),
    Url(String),
}

/// Ordered, so that `min` is "and" and `max` is "or".
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    No,
    /// It depends on a variable that is not set.
    Maybe,
    Yes,
}

pub struct Entry<'a> {
    pub setting: &'a Setting,
    pub written: Rule,
    pub expanded: Rule,
}

pub struct List<'a> {
    pub setting: &'a Setting,
    pub entries: Vec<Entry<'a>>,
    /// The entries that Claude Code passes over: each one's number, and why.
    pub ignored: Vec<(usize, &'static str)>,
}

impl<'a> List<'a> {
    /// A value that is not a list has no entries: it allows nothing, and denies nothing.
    pub fn read<'v>(
        setting: &'a Setting,
        variable: impl Fn(&str) -> Option<&'v str> + Copy,
    ) -> Self {
        let allows = setting.name == super::ALLOWED;
        let mut list = Self { setting, entries: Vec::new(), ignored: Vec::new() };
        for (index, value) in setting.value.as_array().into_iter().flatten().enumerate() {
            let expand = |text: &String| variables::expand(text, Syntax::Braces, variable);
            let entry = Rule::read(value).and_then(|written| {
                let expanded = match &written {
                    Rule::Name(name) if allows && !is_label(name) => {
                        return Err("an allowed name has only letters, digits, `-` and `_`");
                    }
                    Rule::Url(url) if allows && changes_scope(url, variable) => {
                        return Err("a variable would change the URL's scheme, host or path");
                    }
                    Rule::Name(_) => written.clone(),
                    Rule::Command(argv) => Rule::Command(argv.iter().map(expand).collect()),
                    Rule::Url(url) => Rule::Url(expand(url)),
                };
                Ok(Entry { setting, written, expanded })
            });
            match entry {
                Ok(entry) => list.entries.push(entry),
                Err(why) => list.ignored.push((index + 1, why)),
            }
        }
        list
    }
}

/// Whether a variable brings a URL's own punctuation into `pattern`.
fn changes_scope<'v>(pattern: &str, variable: impl Fn(&str) -> Option<&'v str>) -> bool {
    let references = pattern
        .match_indices('$')
        .filter_map(|(at, _)| variables::reference(&pattern[at..], Syntax::Braces));
    let mut values = references.filter_map(|reference| variable(reference.name));
    values.any(|value| value.contains(['/', '\\', ':', '@', '?', '#', '*']) || value.contains(".."))
}

impl Rule {
    fn read(entry: &Value) -> Result<Self, &'static str> {
        let text = |value: &Value| value.as_str().filter(|it| !it.is_empty()).map(str::to_owned);
        let rule = match ["serverName", "serverCommand", "serverUrl"].map(|key| entry.get(key)) {
            [Some(name), None, None] => text(name).map(Self::Name),
            [None, Some(argv), None] => {
                let argv = serde_json::from_value::<Vec<String>>(argv.clone()).ok();
                argv.filter(|argv| !argv.is_empty()).map(Self::Command)
            }
            [None, None, Some(url)] => text(url).map(Self::Url),
            _ => return Err("it needs exactly one of serverName, serverCommand and serverUrl"),
        };
        rule.ok_or("its value is empty or of the wrong type")
    }

    /// Whether this rule covers a server that is known by `identity`, a rule of the same kind.
    pub fn covers(&self, identity: &Self, denying: bool) -> Match {
        let open = |text: &str| variables::occur_in(text, Syntax::Braces);
        let unsure = |a: &str, b: &str| if open(a) || open(b) { Match::Maybe } else { Match::No };
        match (self, identity) {
            (Self::Name(rule), Self::Name(name)) if rule == name => Match::Yes,
            (Self::Command(rule), Self::Command(argv)) if rule.len() == argv.len() => {
                let words = rule.iter().zip(argv);
                words
                    .map(|(a, b)| if a == b { Match::Yes } else { unsure(a, b) })
                    .min()
                    .unwrap_or(Match::No)
            }
            (Self::Url(rule), Self::Url(url)) => {
                match Address::pattern(rule).zip(Address::parse(url)) {
                    _ if rule == url => Match::Yes,
                    // A variable in a path cannot move the URL to another host.
                    Some((rule, url))
                        if !open(&rule.host) && !open(&url.host) && !rule.covers_host(&url) =>
                    {
                        Match::No
                    }
                    Some((_, address)) if open(&address.host) => Match::Maybe,
                    Some((rule, url)) if rule.allows(&url) || (denying && rule.denies(&url)) => {
                        Match::Yes
                    }
                    None if rule == "*" => Match::Yes,
                    _ => unsure(rule, url),
                }
            }
            _ => Match::No,
        }
    }
}

/// Shows no credential.
impl std::fmt::Display for Rule {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Name(name) => write!(formatter, "serverName `{}`", secrets::mask_text(name)),
            Self::Command(argv) => {
                write!(
                    formatter,
                    "serverCommand `{}`",
                    command_line(&Shown::Harmless.command(argv))
                )
            }
            Self::Url(url) => write!(formatter, "serverUrl `{}`", Shown::Harmless.address(url)),
        }
    }
}
