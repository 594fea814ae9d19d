//! What an added component may call itself, its tools and its commands.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};

use super::Catalog;
use crate::sandbox::{MAX_NAME_CHARACTERS, Manifest, Program};
use crate::text::head;

/// The shell answers to these itself, so a command of such a name would never run.
const SHELL_WORDS: &str = "alias bash bg bind break builtin caller case cd command compgen complete \
    continue coproc declare dirs disown do done echo elif else enable esac eval exec exit export \
    false fc fg fi for function getopts hash help history if in jobs kill let local logout mapfile \
    popd printf pushd pwd read readarray readonly return select set sh shift shopt source suspend \
    test then time times trap true type typeset ulimit umask unalias unset until wait which while";

/// `what` is a component, a tool or a command. The rule keeps a name safe in a file name, a flag and a prompt.
fn check_name(what: &str, name: &str) -> Result<()> {
    let is_plain = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-');
    ensure!(
        (1..=MAX_NAME_CHARACTERS).contains(&name.len())
            && name.chars().all(is_plain)
            && !name.starts_with('-'),
        "`{}` cannot name a {what}: use 1 to {MAX_NAME_CHARACTERS} of a-z, 0-9, `_` and `-`, with no `-` first",
        head(name, 2 * MAX_NAME_CHARACTERS)
    );
    Ok(())
}

pub fn check_digest(hex: &str) -> Result<()> {
    ensure!(
        hex.len() == 64 && hex.chars().all(|c| matches!(c, '0'..='9' | 'a'..='f')),
        "a SHA-256 digest is 64 hex digits"
    );
    Ok(())
}

impl Catalog {
    pub fn check_component_name(&self, name: &str) -> Result<()> {
        check_name("component", name)?;
        let is_device = matches!(
            name.as_bytes(),
            b"con"
                | b"prn"
                | b"aux"
                | b"nul"
                | [b'c', b'o', b'm', b'0'..=b'9']
                | [b'l', b'p', b't', b'0'..=b'9']
        );
        ensure!(!is_device, "`{name}` cannot name a component: Windows keeps it for a device");
        ensure!(
            !self.programs.iter().any(|program| program.is_built_in() && program.name == name),
            "`{name}` is the name of a built-in component"
        );
        Ok(())
    }

    /// Whether the component `name` may offer this, in place of any that has its name now.
    pub fn check_room(&self, name: &str, manifest: &Manifest) -> Result<()> {
        self.check_component_name(name)?;
        let vacant = |what: &str, wanted: &str, holder: Option<&Program>| match holder {
            Some(holder) if holder.is_built_in() => bail!("`{wanted}` is a built-in {what}"),
            Some(holder) if holder.name != name => {
                bail!("the component {} already has a {what} named `{wanted}`", holder.name)
            }
            _ => check_name(what, wanted),
        };
        let mut seen = HashSet::new();
        for tool in manifest.tools.iter().map(|tool| &tool.name) {
            vacant("tool", tool, self.tool(tool).map(|tool| &*tool.program))?;
            ensure!(seen.insert(tool), "it has two tools named `{tool}`");
        }
        for command in &manifest.commands {
            vacant("command", command, self.commands.get(command).map(|program| &**program))?;
            let is_shell_word = SHELL_WORDS.split_whitespace().any(|word| word == command);
            ensure!(!is_shell_word, "`{command}` is a built-in command");
        }
        Ok(())
    }
}
