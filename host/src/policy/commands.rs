//! The shell's deny list, and which programs a command line plainly runs.
//!
//! The list gives clear answers early. It is not the boundary: the cell is.

use std::iter::Peekable;
use std::str::Chars;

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

/// Real lines nest two or three deep. Past this the shell's own check takes over.
const MAX_NESTING: usize = 16;

/// Words after which the program is still to come.
const PREFIXES: &[&str] = &[
    "!", "{", "if", "then", "elif", "else", "while", "until", "do", "time", "command", "exec",
    "env", "nohup", "xargs",
];

/// The programs that `line` plainly runs, in order.
///
/// This errs towards naming too few, since a wrong name would refuse an innocent line: it stops
/// at a here-document, a `case` or a `[[`, and does not guess what a variable holds.
pub fn programs_in(line: &str) -> Vec<String> {
    let mut scanner = Scanner { rest: line.chars().peekable(), programs: Vec::new() };
    scanner.commands(None, 0);
    scanner.programs
}

struct Scanner<'a> {
    rest: Peekable<Chars<'a>>,
    programs: Vec<String>,
}

impl Scanner<'_> {
    /// Reads up to `close`. `None` means that the rest of the line is not plain.
    fn commands(&mut self, close: Option<char>, depth: usize) -> Option<()> {
        (depth < MAX_NESTING).then_some(())?;
        let mut words: Vec<String> = Vec::new();
        while let Some(&next) = self.rest.peek() {
            if Some(next) != close && !" \t\n;&|()<>#".contains(next) {
                let word = self.word(close, depth)?;
                (!["case", "[["].contains(&word.as_str())).then_some(())?;
                words.push(word);
                continue;
            }
            self.rest.next();
            match next {
                _ if Some(next) == close => break,
                ' ' | '\t' => {}
                '#' => while self.rest.next_if(|&c| c != '\n').is_some() {},
                '<' if self.rest.peek() == Some(&'<') => {
                    self.simple_command(&words, depth);
                    return None;
                }
                '<' | '>' => {
                    while self.rest.next_if(|&c| " \t>&|".contains(c)).is_some() {}
                    self.word(close, depth)?;
                }
                // Arithmetic, an array or a function's definition.
                '(' if self.rest.peek() == Some(&'(')
                    || words.last().is_some_and(|word| word.ends_with('=')) =>
                {
                    return None;
                }
                '(' if self.rest.next_if_eq(&')').is_some() => words.clear(),
                '(' => {
                    self.simple_command(&std::mem::take(&mut words), depth);
                    self.commands(Some(')'), depth + 1)?;
                    // What follows `<(…)` is an argument, not a program.
                    words.push("$".into());
                }
                _ => self.simple_command(&std::mem::take(&mut words), depth),
            }
        }
        self.simple_command(&words, depth);
        Some(())
    }

    /// Reads one word and removes its quotes. An expansion leaves its `$`.
    fn word(&mut self, close: Option<char>, depth: usize) -> Option<String> {
        let (mut word, mut quoted) = (String::new(), false);
        while let Some(next) =
            self.rest.next_if(|&c| quoted || !(Some(c) == close || " \t\n;&|()<>".contains(c)))
        {
            match next {
                '"' => quoted = !quoted,
                '\\' => word.extend(self.rest.next().filter(|&c| c != '\n')),
                '\'' if !quoted => word.extend(self.rest.by_ref().take_while(|&c| c != '\'')),
                '`' => {
                    word.push('$');
                    self.commands(Some('`'), depth + 1)?;
                }
                '$' => {
                    word.push('$');
                    match self.rest.next_if(|&c| c == '(' || c == '{' || (c == '\'' && !quoted)) {
                        Some('(') if self.rest.peek() != Some(&'(') => {
                            self.commands(Some(')'), depth + 1)?
                        }
                        Some('{') => self
                            .rest
                            .find(|&c| "}{'\"\\".contains(c))
                            .filter(|&c| c == '}')
                            .map(drop)?,
                        Some(_) => return None,
                        None => {}
                    }
                }
                other => word.push(other),
            }
        }
        Some(word)
    }

    fn simple_command(&mut self, words: &[String], depth: usize) {
        let start =
            words.iter().position(|word| !word.contains('=') && !PREFIXES.contains(&word.as_str()));
        let [program, arguments @ ..] = &words[start.unwrap_or(words.len())..] else { return };
        if program.is_empty()
            || program.contains('$')
            || program.starts_with('-')
            || ["fi", "done", "}", "for"].contains(&program.as_str())
        {
            return;
        }
        self.programs.push(program.clone());
        if let ("sh" | "bash", [flag, script, ..]) = (base_name(program), arguments)
            && flag == "-c"
        {
            let mut inner = Scanner { rest: script.chars().peekable(), programs: Vec::new() };
            inner.commands(None, depth + 1);
            self.programs.append(&mut inner.programs);
        }
    }
}
