//! Words a command's output for the model: stdout exactly, then stderr and the status, labelled.

use std::fmt::Write;

use toolcell_command::Capture;

/// Characters kept back for the labels and for the host's notices.
const LABEL_ROOM: usize = 700;

/// At most `limit` characters. A flood on one stream never pushes out the other or the status.
pub fn render(stdout: &Capture, stderr: &Capture, status: u8, limit: usize) -> String {
    let room = limit - LABEL_ROOM.min(limit / 2);
    let stderr = show("stderr", stderr, room - stdout.start.len().min(room * 3 / 4));
    let mut text = show("stdout", stdout, room.saturating_sub(stderr.chars().count()));
    if !stderr.is_empty() {
        label(&mut text, "stderr");
        text.push_str(&stderr);
    }
    if status != 0 {
        label(&mut text, &format!("exit status {status}"));
    }
    text
}

fn label(text: &mut String, words: &str) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    let _ = writeln!(text, "[{words}]");
}

/// The whole lines of a stream that fit in `room` characters, and a label for whatever was done.
fn show(name: &str, stream: &Capture, mut room: usize) -> String {
    let mut text = String::new();
    let (mut shown, mut escaped) = (0, false);
    'fill: for chunk in stream.start.utf8_chunks() {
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
    if (shown as u64) < stream.bytes {
        let note = match text.rfind('\n') {
            Some(end) => {
                text.truncate(end + 1);
                let kept = text.lines().count();
                format!(
                    "{name} cut after line {kept} of {}; narrow the command, or pipe it to \
                     `tail -n +{}`",
                    stream.lines,
                    kept + 1
                )
            }
            None => format!(
                "{name} cut after byte {shown} of {}; narrow the command, or pipe it to \
                 `tail -c +{}`",
                stream.bytes,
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
