//! Which entries a caller wants, in ripgrep's order: globs, ignore files, names, dot files.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use ignore::Match;
use ignore::overrides::{Override, OverrideBuilder};

use super::Options;
use super::ignores::Verdict;
use crate::workspace::path;

/// In bytes, for all of a walk's globs: they are compiled outside the cell's memory limit.
pub const MAX_GLOB_BYTES: usize = 64 << 10;

pub struct Choice {
    start: String,
    globs: Override,
    file_names: GlobSet,
    dropped_folders: GlobSet,
}

#[derive(PartialEq)]
pub enum Chosen {
    Yes,
    No,
    /// No, because of [`Options::skip`].
    Skipped,
}

impl Choice {
    pub fn new(options: &Options, start: &str) -> Result<Self, String> {
        let file_names = || options.file_names.iter().map(|(glob, _)| glob);
        let all = options.globs.iter().map(|(glob, _)| glob).chain(file_names());
        let all = all.chain(&options.dropped_folders).chain([&options.glob_prefix]);
        if all.map(|glob| glob.len() + 1).sum::<usize>() > MAX_GLOB_BYTES {
            return Err(format!("the globs are longer than {MAX_GLOB_BYTES} bytes. Give fewer."));
        }
        Ok(Self {
            start: start.to_owned(),
            globs: overrides(&options.globs).map_err(invalid)?,
            file_names: names(file_names()).map_err(invalid)?,
            dropped_folders: names(options.dropped_folders.iter()).map_err(invalid)?,
        })
    }

    /// What the globs take `folder` for, with a slash after it if it is not empty.
    pub fn glob_folder(&self, options: &Options, folder: &str) -> String {
        match path::below(&self.start, folder).unwrap_or_default() {
            _ if self.globs.is_empty() => String::new(),
            "" => options.glob_prefix.clone(),
            below => [&options.glob_prefix, below, "/"].concat(),
        }
    }

    pub fn of(
        &self,
        options: &Options,
        glob_folder: &str,
        name: &str,
        folder: bool,
        ignored: Verdict,
    ) -> Chosen {
        if !self.globs.is_empty() {
            match self.globs.matched([glob_folder, name].concat(), folder) {
                Match::Ignore(_) => return Chosen::No,
                Match::Whitelist(_) if options.globs_override => return Chosen::Yes,
                _ => {}
            }
        }
        if ignored == Verdict::Ignored || (options.skip.git_folders && name == ".git") {
            return Chosen::Skipped;
        }
        let kept = match folder {
            true if self.dropped_folders.is_empty() => None,
            true => self.dropped_folders.is_match(name).then_some(false),
            false if self.file_names.is_empty() => None,
            false => self.file_names.matches(name).last().map(|&rule| options.file_names[rule].1),
        };
        let dot_file = options.skip.dot_files && name.starts_with('.');
        match kept {
            Some(false) => Chosen::No,
            None if dot_file && ignored != Verdict::Kept => Chosen::Skipped,
            _ => Chosen::Yes,
        }
    }
}

fn invalid(error: impl std::fmt::Display) -> String {
    format!("{error}. Put a backslash before a character meant literally.")
}

fn overrides(globs: &[(String, bool)]) -> Result<Override, ignore::Error> {
    let mut builder = OverrideBuilder::new(".");
    for (glob, ignore_case) in globs {
        builder.case_insensitive(*ignore_case)?.add(glob)?;
    }
    builder.build()
}

fn names<'a>(globs: impl Iterator<Item = &'a String>) -> Result<GlobSet, globset::Error> {
    let mut builder = GlobSetBuilder::new();
    for glob in globs {
        builder.add(GlobBuilder::new(glob).backslash_escape(true).build()?);
    }
    builder.build()
}
