use toolcell_sdk::{Context, Result, tool};

/// Counts the words in a file.
#[tool(access = read)]
fn {{tool}}(
    /// The file to read.
    #[path]
    path: String,
    /// Count only this word.
    word: Option<String>,
) -> Result<String> {
    let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
    let is_wanted = |found: &&str| word.as_ref().is_none_or(|word| word == found);
    Ok(text.split_whitespace().filter(is_wanted).count().to_string())
}

toolcell_sdk::export!({{tool}});

#[cfg(test)]
mod tests {
    #[test]
    fn it_counts_one_word() {
        let count = super::{{tool}}("Cargo.toml".into(), Some("[package]".into()));
        assert_eq!(count.unwrap(), "1");
    }
}
