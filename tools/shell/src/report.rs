//! Words a command's output for the model: stdout exactly, then stderr and the status, labelled.

use std::fmt::Write;

/// Characters kept back for the labels and for the host's notices.
const LABEL_ROOM: usize = 700;

pub struct Output {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub status: u8,
}

impl Output {
    /// At most `limit` characters. A flood on one stream never pushes out the other or the status.
    pub fn render(&self, limit: usize) -> String {
        let room = limit - LABEL_ROOM.min(limit / 2);
        let stderr = show("stderr", &self.stderr, room - self.stdout.len().min(room * 3 / 4));
        let mut text = show("stdout", &self.stdout, room.saturating_sub(stderr.chars().count()));
        if !stderr.is_empty() {
            label(&mut text, "stderr");
            text.push_str(&stderr);
        }
        if self.status != 0 {
            label(&mut text, &format!("exit status {}", self.status));
        }
        text
    }
}

fn label(text: &mut String, words: &str) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    let _ = writeln!(text, "[{words}]");
}

/// The whole lines of a stream that fit in `room` characters, and a label for whatever was done.
fn show(name: &str, bytes: &[u8], mut room: usize) -> String {
    let mut text = String::new();
    let (mut shown, mut escaped) = (0, false);
    'fill: for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            let Some(left) = room.checked_sub(1) else { break 'fill };
            text.push(character);
            (room, shown) = (left, shown + character.len_utf8());
        }
        for byte in chunk.invalid() {
            let Some(left) = room.checked_sub(r"\xff".len()) else { break 'fill };
            let _ = write!(text, r"\x{byte:02x}");
            (room, shown, escaped) = (left, shown + 1, true);
        }
    }
    if shown < bytes.len() {
        let lines = |bytes: &[u8]| bytes.split_inclusive(|byte| *byte == b'\n').count();
        let note = match text.rfind('\n') {
            Some(end) => {
                text.truncate(end + 1);
                let kept = lines(text.as_bytes());
                format!(
                    "{name} cut after line {kept} of {}; narrow the command, or pipe it to \
                     `tail -n +{}`",
                    lines(bytes),
                    kept + 1
                )
            }
            None => format!(
                "{name} cut after byte {shown} of {}; narrow the command, or pipe it to \
                 `tail -c +{}`",
                bytes.len(),
                shown + 1
            ),
        };
        label(&mut text, &note);
    }
    if escaped {
        label(&mut text, &format!(r"{name} is not UTF-8: stray bytes are shown as \xNN"));
    }
    text
}
