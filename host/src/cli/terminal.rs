//! Shows prompts and diffs to the user, a screen at a time, and takes their answer.

use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};

use anstyle::{AnsiColor, Style};
use parking_lot::Mutex;

use crate::approval::{Answer, BY_TERMINAL, Desk, Form, POLL, Person};
use crate::sandbox::off_thread;

pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Writes one line of a prompt or a diff, already escaped, in the colour that its first character calls for.
pub fn write_coloured(out: &mut impl Write, line: &str) -> io::Result<()> {
    let style = match line.as_bytes().first() {
        Some(b'+') => AnsiColor::Green.on_default(),
        Some(b'-') => AnsiColor::Red.on_default(),
        Some(b'@') => AnsiColor::Cyan.on_default(),
        Some(b' ' | b'\\') | None => Style::new(),
        Some(_) => Style::new().bold(),
    };
    writeln!(out, "{style}{line}{style:#}")
}

/// The lines that the user types. A thread reads them, so that a prompt can end without one.
pub struct Keyboard(Receiver<String>);

impl Keyboard {
    pub fn listen() -> Self {
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self(lines)
    }

    /// Drops what was typed for an earlier prompt. Fails at the end of input.
    pub fn forget(&self) -> io::Result<()> {
        while self.wait()?.is_some() {}
        Ok(())
    }

    fn wait(&self) -> io::Result<Option<String>> {
        match self.0.recv_timeout(POLL) {
            Ok(line) => Ok(Some(line)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    /// Pages through `prompt` until the user says `y` or `n`. `None` if it stops being `open` first.
    pub fn decide(
        &self,
        prompt: impl BufRead,
        open: impl Fn() -> bool,
    ) -> io::Result<Option<bool>> {
        let (mut out, mut lines) = (anstream::stderr(), prompt.lines().peekable());
        let size = terminal_size::terminal_size_of(io::stderr());
        let (columns, rows) = size.map_or((80, usize::MAX), |(width, height)| {
            (usize::from(width.0), usize::from(height.0))
        });
        loop {
            // A long line wraps, and must not push the lines above it off the screen unseen.
            let mut used = 0;
            let height = |line: &io::Result<String>| {
                line.as_ref().map_or(1, |line| line.chars().count().div_ceil(columns).max(1))
            };
            while let Some(line) =
                lines.next_if(|line| used == 0 || used + height(line) < rows.saturating_sub(1))
            {
                used += height(&line);
                write_coloured(&mut out, &line?)?;
            }
            write!(
                out,
                "{}",
                if lines.peek().is_some() {
                    "Enter for more. Approve? [y/n] "
                } else {
                    "\nApprove? [y/n] "
                }
            )?;
            out.flush()?;
            let typed = loop {
                match self.wait()? {
                    Some(typed) => break typed,
                    None if open() => {}
                    None => return writeln!(out).map(|()| None),
                }
            };
            match typed.trim().to_ascii_lowercase().as_str() {
                "y" | "yes" => return Ok(Some(true)),
                "n" | "no" => return Ok(Some(false)),
                _ => {}
            }
        }
    }
}

/// The user at this process's own terminal.
pub struct AtTerminal {
    desk: Desk,
    keyboard: std::sync::Arc<Mutex<Keyboard>>,
}

impl AtTerminal {
    pub fn new(desk: Desk) -> Self {
        Self { desk, keyboard: Mutex::new(Keyboard::listen()).into() }
    }
}

#[async_trait::async_trait]
impl Person for AtTerminal {
    async fn ask(&self, form: &Form) -> Answer {
        let (desk, keyboard, form) = (self.desk.clone(), self.keyboard.clone(), form.clone());
        // The question ends with this future.
        let asking = std::sync::Arc::new(());
        let still_asking = std::sync::Arc::downgrade(&asking);
        let decided = off_thread(move || {
            let open = || still_asking.strong_count() > 0;
            match desk.prompt(&form.key) {
                Ok(whole) => keyboard.lock().decide(BufReader::new(whole), open),
                Err(_) => keyboard.lock().decide(form.message.as_bytes(), open),
            }
        });
        if matches!(decided.await, Ok(Some(true))) {
            Answer::Yes { remember: false }
        } else {
            Answer::No
        }
    }

    fn route(&self) -> &'static str {
        BY_TERMINAL
    }
}
