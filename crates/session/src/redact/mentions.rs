//! The places where a text speaks of a credential, and no value is tied to the word.

use std::ops::Range;

use super::names::Sense;
use super::values::within;

/// How far after a mention a value is still near it.
const MAX_BYTES_AFTER: usize = 160;
const MAX_LINES_AFTER: usize = 4;

/// How far before a mention, on its line, a value is still near it.
const MAX_BYTES_BEFORE: usize = 48;

/// A word that makes a secret likely nearby.
pub(super) struct Mention {
    pub(super) range: Range<usize>,
    /// `None` for a word about logging in, such as `admin`, which names no credential itself.
    pub(super) sense: Option<Sense>,
}

impl Mention {
    /// The mention that a word about logging in is, unless it is in a path.
    pub(super) fn of_login(text: &str, range: Range<usize>) -> Option<Self> {
        if text[..range.start].ends_with(['/', '\\']) {
            None
        } else {
            Some(Self { range, sense: None })
        }
    }

    /// Whether it can hardly be of anything but a credential.
    pub(super) fn is_sure(&self) -> bool {
        self.sense.is_some_and(|sense| sense != Sense::Weak)
    }

    /// The part of the text that is near it. That ends with its paragraph.
    pub(super) fn surroundings(&self, text: &str) -> Range<usize> {
        let before = text[..self.range.start].bytes().rev().take(MAX_BYTES_BEFORE);
        let start = self.range.start - before.take_while(|byte| *byte != b'\n').count();
        let after = within(&text[self.range.end..], MAX_BYTES_AFTER);
        let lines_after = if self.sense.is_some() { MAX_LINES_AFTER } else { 1 };
        let lines = after.split_inclusive('\n').take(1 + lines_after).enumerate();
        let paragraph = lines.take_while(|(index, line)| *index < 2 || *line != "\n");
        start..self.range.end + paragraph.map(|(_, line)| line.len()).sum::<usize>()
    }
}
