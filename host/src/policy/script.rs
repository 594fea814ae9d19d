//! Cuts a shell's command line into its simple commands, without running or expanding anything.

use std::iter::Peekable;
use std::str::Chars;

/// Real lines nest two or three deep. Past this a line counts as not read to its end.
pub(super) const MAX_NESTING: usize = 16;

#[derive(Debug, PartialEq, Eq)]
pub struct Script {
    /// The words of each, without quotes or redirections. A variable stays as written, and a
    /// substitution leaves a `$` and comes before the command that holds it.
    pub commands: Vec<Vec<String>>,
    /// False if it stopped at a here-document, a `case`, arithmetic or an array, where a word in
    /// a program's place need not be one.
    pub is_whole: bool,
}

impl Script {
    pub fn of(line: &str) -> Self {
        let mut scanner = Scanner { rest: line.chars().peekable(), commands: Vec::new() };
        let is_whole = scanner.list(None, 0).is_some();
        Self { commands: scanner.commands, is_whole }
    }
}

struct Scanner<'a> {
    rest: Peekable<Chars<'a>>,
    commands: Vec<Vec<String>>,
}

impl Scanner<'_> {
    /// Reads up to `close`. `None` means that the rest of the line is not plain.
    fn list(&mut self, close: Option<char>, depth: usize) -> Option<()> {
        (depth < MAX_NESTING).then_some(())?;
        let mut words: Vec<String> = Vec::new();
        while let Some(&next) = self.rest.peek() {
            if Some(next) != close && !" \t\n;&|()<>#".contains(next) {
                let word = self.word(close, depth)?;
                match word.as_str() {
                    "case" => return None,
                    "[[" => {
                        self.condition(close, depth)?;
                        words.push(word);
                    }
                    // The descriptor in `2>log`.
                    _ if word.parse::<u8>().is_ok()
                        && matches!(self.rest.peek(), Some('<' | '>')) => {}
                    _ => words.push(word),
                }
                continue;
            }
            self.rest.next();
            match next {
                _ if Some(next) == close => break,
                ' ' | '\t' => {}
                '#' => while self.rest.next_if(|&c| c != '\n').is_some() {},
                '<' if self.rest.peek() == Some(&'<') => {
                    self.end(&mut words);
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
                    self.end(&mut words);
                    self.list(Some(')'), depth + 1)?;
                    // What follows `<(…)` is an argument, not a program.
                    words.push("$".into());
                }
                _ => self.end(&mut words),
            }
        }
        self.end(&mut words);
        Some(())
    }

    fn end(&mut self, words: &mut Vec<String>) {
        self.commands.extend(Some(std::mem::take(words)).filter(|words| !words.is_empty()));
    }

    /// Passes over the rest of `[[ … ]]`, where operators start no command.
    fn condition(&mut self, close: Option<char>, depth: usize) -> Option<()> {
        while self.word(close, depth)? != "]]" {
            self.rest.next()?;
        }
        Some(())
    }

    /// Reads one word and removes its quotes.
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
                    self.list(Some('`'), depth + 1)?;
                }
                '$' => {
                    word.push('$');
                    match self.rest.next_if(|&c| c == '(' || c == '{' || (c == '\'' && !quoted)) {
                        Some('(') if self.rest.peek() != Some(&'(') => {
                            self.list(Some(')'), depth + 1)?
                        }
                        Some('{') => {
                            word.push('{');
                            while let Some(c) = self.rest.next_if(|&c| !"}{'\"\\".contains(c)) {
                                word.push(c);
                            }
                            word.push(self.rest.next_if_eq(&'}')?);
                        }
                        Some(_) => return None,
                        None => {}
                    }
                }
                other => word.push(other),
            }
        }
        Some(word)
    }
}
