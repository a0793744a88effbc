//! The one budget for a script's logs, result and error.

use crate::protocol::Text;

pub(super) struct OutputBudget {
    left: usize,
    pub dropped: usize,
}

impl OutputBudget {
    pub fn new(bytes: usize) -> Self {
        Self { left: bytes, dropped: 0 }
    }

    /// How many more bytes fit.
    pub fn left(&self) -> usize {
        self.left
    }

    /// Spends the budget on a text, and returns as much of it as fits.
    pub fn take(&mut self, Text { start: mut text, length }: Text) -> String {
        let length = length.max(text.len());
        text.truncate(text.floor_char_boundary(self.left));
        self.left -= text.len();
        self.dropped = self.dropped.saturating_add(length - text.len());
        text
    }
}
