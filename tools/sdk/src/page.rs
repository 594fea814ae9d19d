//! Builds a reply that stays within the text limit and can say how to get the rest.

/// Characters kept free for the closing note: two sentences with a few numbers and names.
const NOTE_ROOM: usize = 300;

/// Text that takes whole pieces until it is full.
///
/// ```
/// let mut page = toolcell_sdk::Page::new();
/// let shown = (1..=100_000).take_while(|n| page.push_line(&n.to_string())).count();
/// let text = page.finish_with(&format!("Cut. Go on with offset={}.", shown + 1));
/// assert!(text.chars().count() <= toolcell_sdk::text_limit());
/// ```
#[derive(Debug)]
pub struct Page {
    text: String,
    room: usize,
}

impl Page {
    /// A page as large as the call's [`text_limit`](crate::text_limit).
    pub fn new() -> Self {
        Self::with_limit(crate::text_limit())
    }

    /// A page of `limit` characters, its note included.
    pub fn with_limit(limit: usize) -> Self {
        Self { text: String::new(), room: limit - NOTE_ROOM.min(limit / 2) }
    }

    /// How many more characters fit.
    pub fn room(&self) -> usize {
        self.room
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Adds all of `piece`, or nothing if it does not fit.
    #[must_use]
    pub fn push(&mut self, piece: &str) -> bool {
        self.push_after("", piece)
    }

    /// Like [`push`](Self::push), with a line break between this piece and the one before.
    #[must_use]
    pub fn push_line(&mut self, line: &str) -> bool {
        self.push_after(if self.is_empty() { "" } else { "\n" }, line)
    }

    fn push_after(&mut self, separator: &str, piece: &str) -> bool {
        let Some(room) = self.room.checked_sub(separator.len() + piece.chars().count()) else {
            return false;
        };
        self.room = room;
        self.text.extend([separator, piece]);
        true
    }

    pub fn finish(self) -> String {
        self.text
    }

    /// The text and then `[note]` on a line of its own.
    pub fn finish_with(mut self, note: &str) -> String {
        let separator = if self.is_empty() || self.text.ends_with('\n') { "" } else { "\n" };
        self.text.extend([separator, "[", note, "]"]);
        self.text
    }
}

impl Default for Page {
    fn default() -> Self {
        Self::new()
    }
}
