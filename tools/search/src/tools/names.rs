//! `search_files`: paths by glob.

use globset::GlobBuilder;
use toolcell_sdk::{Error, Result, anyhow, tool};
use walk::{Step, What};

use super::{Results, legible_path, locate_folder, options};

/// Finds files and folders by glob and gives their absolute paths. Skips .git and what .gitignore
/// ignores. To search contents, use grep_files.
#[tool(access = read)]
pub fn search_files(
    #[path] path: String,
    /// Such as `*.py` (any depth) or `src/**/*.{js,ts}` (relative to path).
    pattern: String,
    /// Globs to skip.
    exclude_patterns: Option<Vec<String>>,
    include_ignored: Option<bool>,
    /// Results to skip, after a cut reply.
    offset: Option<u64>,
) -> Result<String> {
    let folder = locate_folder(&path)?;
    let prefix = walk::prefix(&folder);
    let (glob, folders_only) = pattern.strip_suffix('/').map_or((&*pattern, false), |g| (g, true));
    let anchored = glob.contains('/');
    let glob =
        [&*prefix, "./", "/"].iter().find_map(|start| glob.strip_prefix(start)).unwrap_or(glob);
    let matcher = GlobBuilder::new(glob).literal_separator(true).backslash_escape(true).build();
    let matcher = matcher
        .map_err(|error| anyhow!("{error}. Put a backslash before a character meant literally."))?
        .compile_matcher();

    let mut options = options(exclude_patterns, include_ignored);
    if anchored && !glob.contains("**") && !glob.contains('[') {
        options.max_depth = u32::try_from(glob.split('/').count()).ok();
    }
    let mut results = Results::new(offset);
    let skipped = walk::walk(&folder, &prefix, &options, |entry| {
        if results.unreadable.about(entry) || (folders_only && entry.what != What::Folder) {
            return Ok::<_, Error>(Step::Continue);
        }
        let tried = if anchored { &entry.path[prefix.len()..] } else { entry.name };
        let fits = matcher.is_match(tried);
        let more = !fits || results.push(|| legible_path(entry.path));
        Ok(if more { Step::Continue } else { Step::Stop })
    })?;
    Ok(results.finish(skipped))
}
