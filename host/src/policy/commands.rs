//! The shell's deny list, and which programs a command line plainly runs.
//!
//! The list gives clear answers early. It is not the boundary: the cell is.

use super::script::{MAX_NESTING, Script};
use super::{File, Layer, Rule};

/// Each group of programs, with what a model should do in their place.
const DENIED: &[(&[&str], &str)] = &[
    (&["rm", "shred"], "Use the delete_path tool, which the user can review and undo."),
    (&["sudo", "su", "doas"], "Nothing here needs more rights; run the command without it."),
    (
        &["curl", "wget", "ssh", "scp", "sftp", "ftp", "nc", "ncat", "telnet"],
        "The shell has no network; ask the user to fetch what you need into the workspace.",
    ),
    (&["dd"], "Use `head -c`, `tail -c` or `cp`."),
    (
        &["mkfs", "mount", "umount", "shutdown", "reboot"],
        "The shell reaches only the workspace's files.",
    ),
];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{program}` is on the deny list ({rule}). {advice}")]
pub struct DeniedCommand {
    pub program: String,
    pub rule: Rule,
    advice: &'static str,
}

pub(super) fn check<'a>(
    program: &str,
    permit: &[String],
    mut files: impl Iterator<Item = &'a File>,
) -> Result<(), DeniedCommand> {
    let name = base_name(program);
    let listed =
        |list: &[String]| list.iter().any(|entry| base_name(entry).eq_ignore_ascii_case(name));
    let default =
        DENIED.iter().find(|(names, _)| names.iter().any(|entry| entry.eq_ignore_ascii_case(name)));
    let layer = match files.find(|file| listed(&file.commands.deny)) {
        Some(file) => file.layer,
        None if default.is_some() && !listed(permit) => Layer::Default,
        None => return Ok(()),
    };
    let advice = default
        .map_or("Do without it, or ask the user to change the policy.", |(_, advice)| advice);
    Err(DeniedCommand {
        program: name.to_owned(),
        rule: Rule::new(layer, format!("deny {name}")),
        advice,
    })
}

fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// Words after which the program is still to come.
const PREFIXES: &[&str] = &[
    "!", "{", "if", "then", "elif", "else", "while", "until", "do", "time", "command", "exec",
    "env", "nohup", "xargs",
];

/// The programs that `line` plainly runs, in order.
///
/// This errs towards naming too few, since a wrong name would refuse an innocent line: it stops
/// where [`Script`] does, and does not guess what a variable holds.
pub fn programs_in(line: &str) -> Vec<String> {
    let mut programs = Vec::new();
    add_programs(line, 0, &mut programs);
    programs
}

fn add_programs(line: &str, depth: usize, programs: &mut Vec<String>) {
    for words in Script::of(line).commands {
        let start =
            words.iter().position(|word| !word.contains('=') && !PREFIXES.contains(&word.as_str()));
        let [program, arguments @ ..] = &words[start.unwrap_or(words.len())..] else { continue };
        if program.is_empty()
            || program.contains('$')
            || program.starts_with('-')
            || ["fi", "done", "}", "for", "[["].contains(&program.as_str())
        {
            continue;
        }
        programs.push(program.clone());
        if let ("sh" | "bash", [flag, script, ..]) = (base_name(program), arguments)
            && flag == "-c"
            && depth < MAX_NESTING
        {
            add_programs(script, depth + 1, programs);
        }
    }
}
