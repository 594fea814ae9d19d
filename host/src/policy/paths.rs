//! Which workspace paths are hidden or protected.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use anyhow::{Context, Result};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use unicode_normalization::UnicodeNormalization;

use super::{File, Layer, Rule};

/// What usually holds a credential.
#[rustfmt::skip]
const HIDDEN: &[&str] = &[
    ".env", ".env.*", "!.env*.example", "!.env*.sample", "!.env*.template", ".envrc",
    "*.pem", "*.key", "*.p12", "*.pfx", "id_rsa*", "id_ecdsa*", "id_ed25519*",
    ".ssh/", ".aws/", ".gnupg/", ".kube/", ".netrc", ".npmrc", ".pypirc", ".git-credentials",
    "**/.git/config", "**/.git/objects/", "**/.git/modules/**/config", "**/.git/modules/**/objects/",
    // MCP hosts' configurations.
    ".mcp.json", ".claude.json", "claude_desktop_config.json", "managed-mcp.json", "mcp_config.json",
    "mcp-config.json", "gemini-extension.json", "**/.cursor/mcp.json", "**/.vscode/mcp.json",
    "**/code/user/mcp.json", "**/.codex/config.toml", "**/.gemini/settings.json",
    "**/.zed/settings.json", "**/.config/zed/settings.json", "**/roaming/zed/settings.json",
    "**/.kiro/settings/mcp.json",
];

/// What another program will run or trust.
#[rustfmt::skip]
const PROTECTED: &[&str] = &[
    ".git", ".gitconfig", ".gitmodules", ".husky/", ".toolcell.toml",
    ".claude/", ".codex/", ".cursor/", ".devin/", ".gemini/", ".kiro/", ".zed/", ".vscode/", ".idea/",
    ".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases",
    ".zshrc", ".zshenv", ".zprofile", ".zlogin", ".zlogout", ".cshrc", ".tcshrc", ".kshrc",
    "**/.config/fish/", "profile.ps1", "microsoft.powershell_profile.ps1",
];

static DEFAULT_HIDDEN: LazyLock<Defaults> = LazyLock::new(|| Defaults::new(HIDDEN));
static DEFAULT_PROTECTED: LazyLock<Defaults> = LazyLock::new(|| Defaults::new(PROTECTED));

/// A built-in list, behind a sieve that nearly every name fails. A walk asks about each entry.
struct Defaults {
    patterns: &'static [&'static str],
    /// How a name starts and ends if it can be a pattern's last. Their only wildcard is `*`.
    ends: Vec<(&'static str, &'static str)>,
    /// For each byte, a bit for each of `ends` that lets a name start with it, and end with it.
    by_byte: [(u64, u64); 256],
    compiled: OnceLock<Gitignore>,
}

impl Defaults {
    fn new(patterns: &'static [&'static str]) -> Self {
        assert!(patterns.len() <= u64::BITS as usize);
        let ends = |pattern: &&'static str| {
            let name = pattern.trim_end_matches('/').rsplit('/').next()?;
            name.split('*').next().zip(name.rsplit('*').next())
        };
        let ends: Vec<_> = patterns.iter().filter_map(ends).collect();
        let by_byte = std::array::from_fn(|byte| {
            let fits = |edge: Option<u8>| u64::from(edge.is_none_or(|it| usize::from(it) == byte));
            ends.iter().rfold((0, 0), |(first, last), (start, end)| {
                (first << 1 | fits(start.bytes().next()), last << 1 | fits(end.bytes().last()))
            })
        });
        Self { patterns, ends, by_byte, compiled: OnceLock::new() }
    }

    fn may_fit(&self, name: &str) -> bool {
        let by = |byte: Option<u8>| self.by_byte[usize::from(byte.unwrap_or_default())];
        let mut candidates = by(name.bytes().next()).0 & by(name.bytes().next_back()).1;
        while let Some((start, end)) = self.ends.get(candidates.trailing_zeros() as usize) {
            if name.starts_with(start) && name.ends_with(end) {
                return true;
            }
            candidates &= candidates - 1;
        }
        false
    }

    /// None if no pattern can fit `path`.
    fn for_path(&self, path: &str) -> Option<&Gitignore> {
        let name = path.bytes().rposition(|byte| byte == b'/').map_or(path, |at| &path[at + 1..]);
        let compile = || compile(self.patterns).expect("the built-in patterns are valid");
        self.may_fit(name).then(|| self.compiled.get_or_init(compile))
    }
}

fn compile(patterns: &[impl AsRef<str>]) -> Result<Gitignore> {
    if patterns.is_empty() {
        return Ok(Gitignore::empty());
    }
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false);
    for pattern in patterns {
        let pattern = fold(pattern.as_ref());
        // git would read `./secrets` as matching nothing, and `#x` as a comment.
        let pattern = pattern
            .strip_prefix("./")
            .map_or_else(|| pattern.to_string(), |rest| format!("/{rest}"));
        builder.add_line(
            None,
            &if pattern.starts_with('#') { format!("\\{pattern}") } else { pattern },
        )?;
    }
    Ok(builder.build()?)
}

/// The one spelling of all the names that some file system takes for the same.
pub fn fold(name: &str) -> Cow<'_, str> {
    if name.is_ascii() {
        let has_capital = name.bytes().any(|byte| byte.is_ascii_uppercase());
        return if has_capital { name.to_ascii_lowercase().into() } else { name.into() };
    }
    // HFS+ passes over these. Going through upper case first turns `ſ` into `s`.
    let skipped = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let letters = name
        .nfd()
        .filter(|c| !skipped(c))
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase);
    letters.nfc().collect::<String>().into()
}

/// Paths are relative to a root. `folder` is true for anything but a regular file.
#[derive(Debug)]
pub struct PathRules {
    hide: Vec<(Layer, Gitignore)>,
    protect: Vec<(Layer, Gitignore)>,
    permit: Gitignore,
}

impl PathRules {
    pub(super) fn new<'a>(
        permit: &[String],
        files: impl Iterator<Item = &'a File>,
    ) -> Result<Self> {
        let permit = compile(permit).context("paths.permit")?;
        let mut rules = Self { hide: Vec::new(), protect: Vec::new(), permit };
        for file in files {
            for (lists, patterns) in
                [(&mut rules.hide, &file.paths.hide), (&mut rules.protect, &file.paths.protect)]
            {
                if !patterns.is_empty() {
                    lists.push((file.layer, compile(patterns).with_context(|| file.name.clone())?));
                }
            }
        }
        Ok(rules)
    }

    pub fn hidden(&self, path: &str, folder: bool) -> Option<Rule> {
        self.first_hit("hide", &DEFAULT_HIDDEN, &self.hide, levels(&fold(path), folder))
    }

    /// False only if no path that ends in this folded name is hidden for the name's sake.
    pub fn may_hide(&self, name: &str) -> bool {
        !self.hide.is_empty() || DEFAULT_HIDDEN.may_fit(name)
    }

    /// As [`Self::hidden`], and quicker, for an entry of a folder that is known not to be hidden.
    pub fn hides_entry(&self, path: &str, folder: bool) -> bool {
        let path = fold(path);
        self.first_hit("hide", &DEFAULT_HIDDEN, &self.hide, [(&*path, folder)].into_iter())
            .is_some()
    }

    pub fn protected(&self, path: &str, folder: bool) -> Option<Rule> {
        self.first_hit("protect", &DEFAULT_PROTECTED, &self.protect, levels(&fold(path), folder))
    }

    fn first_hit<'a>(
        &self,
        key: &str,
        defaults: &Defaults,
        lists: &[(Layer, Gitignore)],
        levels: impl Iterator<Item = (&'a str, bool)>,
    ) -> Option<Rule> {
        // Levels go from the path up, so `permit = [".vscode/"]` leaves `.vscode/mcp.json` hidden.
        let mut permitted = false;
        for (path, folder) in levels {
            permitted = permitted || self.permit.matched(path, folder).is_ignore();
            let defaults = defaults.for_path(path).filter(|_| !permitted);
            let defaults = defaults.map(|list| (Layer::Default, list));
            for (layer, list) in lists.iter().map(|(layer, list)| (*layer, list)).chain(defaults) {
                if let ignore::Match::Ignore(glob) = list.matched(path, folder) {
                    return Some(Rule::new(layer, format!("{key} {}", glob.original())));
                }
            }
        }
        None
    }
}

/// The path, then each folder above it.
fn levels(path: &str, folder: bool) -> impl Iterator<Item = (&str, bool)> {
    let above = path.rmatch_indices('/').map(|(at, _)| (&path[..at], true));
    (!path.is_empty()).then_some((path, folder)).into_iter().chain(above)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sieve_lets_through_all_that_a_built_in_pattern_fits() {
        for (patterns, defaults) in [(HIDDEN, &DEFAULT_HIDDEN), (PROTECTED, &DEFAULT_PROTECTED)] {
            assert!(defaults.for_path("src/main.rs").is_none());
            for pattern in patterns.iter().filter(|pattern| !pattern.starts_with('!')) {
                assert!(!pattern.contains(['?', '[', '{', '\\']) && fold(pattern) == *pattern);
                for filling in ["", "x.y"] {
                    let path = pattern.replace("**", "a").replace('*', filling);
                    let path = format!("top/{}", path.trim_end_matches('/'));
                    let list = defaults.for_path(&path).expect(&path);
                    assert!(list.matched(&path, true).is_ignore(), "{path}");
                }
            }
        }
    }
}
