//! A document that takes offers of text for as long as they fit its budget.
//!
//! Offers come in order of importance, and are printed in order of section and item. A later offer
//! for the same slot replaces the earlier, which is how an item grows from short to whole.

use std::collections::BTreeMap;

use segue_session::tokens;

/// A cautious guess at the bytes in a token, by which a text is cut to the room that is left.
const BYTES_PER_TOKEN: usize = 4;

/// The least room in which an item is of use.
const MIN_ITEM_BYTES: usize = 40;

/// A section of a document. They are printed in this order, which is from the present backwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Section {
    Identity,
    Stop,
    Task,
    Documents,
    Rules,
    LiftedRules,
    Words,
    /// A model's notes.
    Notes,
    InHand,
    Calls,
    Output,
    Subagents,
    Setbacks,
    Failures,
    Checks,
    Files,
    Effects,
    Todos,
    Checkpoint,
    Earlier,
    Errors,
    Summary,
    Chain,
    /// In a brief, the other sessions.
    Others,
}

/// An item within its section, and a part of that item. Part 0 is the item itself.
pub(super) type Slot = (Section, u64, u64);

/// An amount of room, or what a text takes of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub(super) tokens: usize,
    pub(super) bytes: usize,
}

/// The text in one slot.
#[derive(Clone)]
struct SlotText {
    text: String,
    size: Size,
    /// The most bytes of its source that it was allowed. All of them, if it is whole.
    limit: usize,
}

/// A document under construction, and the room left in its budget.
pub(super) struct Page {
    room: Size,
    /// Counting is most of the work, and is skipped where the bytes will run out first.
    counts_tokens: bool,
    headings: BTreeMap<Section, String>,
    slots: BTreeMap<Slot, SlotText>,
    /// Each accepted offer, with what it replaced.
    history: Vec<(Slot, Option<SlotText>)>,
}

impl Page {
    pub(super) fn new(room: Size) -> Self {
        Self {
            room,
            counts_tokens: room.tokens <= room.bytes,
            headings: BTreeMap::new(),
            slots: BTreeMap::new(),
            history: Vec::new(),
        }
    }

    /// Sets a section's heading. It is charged to the section's first item, and is not printed
    /// without one.
    pub(super) fn set_heading(&mut self, section: Section, heading: impl Into<String>) {
        self.headings.insert(section, heading.into());
    }

    /// Puts the text in a slot if it fits, and returns whether it did. A part is refused while its
    /// item is not on the page.
    pub(super) fn offer(&mut self, slot: Slot, text: String) -> bool {
        self.put(slot, text, 0)
    }

    /// Like [`Page::offer`], but never replaces a text with a shorter one.
    pub(super) fn grow(&mut self, slot: Slot, text: String) -> bool {
        self.slots.get(&slot).is_some_and(|current| current.text.len() >= text.len())
            || self.offer(slot, text)
    }

    /// Offers what `quote` makes of a `source` with up to `limit` of its bytes, or with as many as fit.
    pub(super) fn offer_excerpt(
        &mut self,
        slot: Slot,
        source: &str,
        limit: usize,
        quote: impl Fn(usize) -> String,
    ) -> bool {
        const TRIES: usize = 3;
        let current = self.slots.get(&slot).map(|current| current.limit);
        let wanted = limit.min(source.len());
        if current.is_some_and(|current| current >= wanted) {
            return true;
        }
        // Prose has more bytes to a token than the guess, so a text that is a little longer may fit.
        let mut limit = wanted.min((current.unwrap_or(0) + self.bytes_left()) * 5 / 4);
        for _ in 0..TRIES {
            if limit < wanted && limit < current.unwrap_or(0) + 2 * MIN_ITEM_BYTES {
                break;
            }
            // Redaction can make a text longer.
            let is_whole = limit == source.len();
            if self.put(slot, quote(if is_whole { 2 * limit + 100 } else { limit }), limit) {
                return true;
            }
            limit = limit * 3 / 4;
        }
        false
    }

    fn put(&mut self, slot: Slot, text: String, limit: usize) -> bool {
        // No token is longer than this, which saves counting what cannot fit.
        const MAX_TOKEN_BYTES: usize = 128;
        let (section, item, part) = slot;
        let current = self.slots.get_mut(&slot);
        let freed = current.as_ref().map(|current| current.size).unwrap_or_default();
        if let Some(current) = current.filter(|current| current.text == text) {
            current.limit = current.limit.max(limit);
            return true;
        }
        let tokens = self.room.tokens + freed.tokens;
        let bytes = self.room.bytes + freed.bytes;
        if (part > 0 && !self.has((section, item, 0)))
            || text.len() > bytes.min(tokens.saturating_mul(MAX_TOKEN_BYTES))
        {
            return false;
        }
        let size = self.size_of(&format!("{text}\n"));
        let mut heading = Size::default();
        if self.is_empty(section) {
            let text = self.headings.get(&section).map_or("", String::as_str);
            heading = self.size_of(&format!("\n{text}\n"));
        }
        let tokens = tokens.checked_sub(size.tokens + heading.tokens);
        let bytes = bytes.checked_sub(size.bytes + heading.bytes);
        let (Some(tokens), Some(bytes)) = (tokens, bytes) else { return false };
        self.room = Size { tokens, bytes };
        self.history.push((slot, self.slots.insert(slot, SlotText { text, size, limit })));
        true
    }

    fn size_of(&self, text: &str) -> Size {
        Size { tokens: if self.counts_tokens { tokens::count(text) } else { 0 }, bytes: text.len() }
    }

    /// About how much more text would fit.
    pub(super) fn bytes_left(&self) -> usize {
        self.room.bytes.min(self.room.tokens.saturating_mul(BYTES_PER_TOKEN))
    }

    pub(super) fn is_full(&self) -> bool {
        self.bytes_left() < MIN_ITEM_BYTES
    }

    pub(super) fn has(&self, slot: Slot) -> bool {
        self.slots.contains_key(&slot)
    }

    pub(super) fn items(&self, section: Section) -> usize {
        self.slots.keys().filter(|(of, _, part)| *of == section && *part == 0).count()
    }

    fn is_empty(&self, section: Section) -> bool {
        self.slots.range((section, 0, 0)..=(section, u64::MAX, u64::MAX)).next().is_none()
    }

    /// Takes back the least important offer. Returns false if there is none.
    pub(super) fn undo(&mut self) -> bool {
        match self.history.pop() {
            Some((slot, Some(earlier))) => {
                self.slots.insert(slot, earlier);
            }
            Some((slot, None)) => {
                self.slots.remove(&slot);
            }
            None => return false,
        }
        true
    }

    pub(super) fn text(&self) -> String {
        let mut text = String::new();
        let mut current = Section::Identity;
        for ((section, ..), entry) in &self.slots {
            if std::mem::replace(&mut current, *section) != *section {
                text.push('\n');
                text.extend(self.headings.get(section).map(|heading| format!("{heading}\n")));
            }
            text.extend([&entry.text, "\n"]);
        }
        text
    }
}
