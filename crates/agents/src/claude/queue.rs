//! Words typed while Claude Code works wait in a queue.
//!
//! Some versions record them only as they enter it, and others again when they are delivered.
//! So each is emitted on entering, and counts as repeated if it turns up again.

use std::collections::VecDeque;

use segue_session::text::clean;
use segue_session::{Delivery, Line, LineRange, Liveness};
use serde::{Deserialize, Serialize};

use crate::output::Output;

/// The most prompts that are remembered. It is more than anyone types ahead, and bounds memory for
/// a file that never empties its queue.
const MAX_WAITING: usize = 64;

/// How far into a message a queued entry is looked for.
const MAX_LINES: usize = 500;

/// The queued prompts, by how far each has got.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Queue {
    /// `None` for an entry that no person typed.
    waiting: VecDeque<Option<QueuedPrompt>>,
    /// Out of the queue since the model last replied, and perhaps about to be sent as a prompt.
    taken: Vec<QueuedPrompt>,
    /// Taken before that. An attachment may still record them, but a prompt in the same words is a new one.
    absorbed: Vec<QueuedPrompt>,
    /// Taken to be the next prompt. In a fork, the whole copied history comes before it does.
    next: Vec<QueuedPrompt>,
}

/// A prompt that a person typed while the agent worked.
#[derive(Serialize, Deserialize)]
struct QueuedPrompt {
    line: Line,
    /// Redacted, since a reader's state is stored.
    text: String,
}

impl Queue {
    pub(super) fn push(&mut self, line: Line, typed: Option<&str>) {
        if self.waiting.len() == MAX_WAITING {
            self.waiting.pop_front();
        }
        self.waiting.push_back(typed.map(|text| QueuedPrompt { line, text: clean(text) }));
    }

    /// Takes the entry with these words, or else the oldest.
    pub(super) fn take(&mut self, typed: Option<&str>, is_next_prompt: bool) {
        let named = typed.map(clean).and_then(|typed| {
            self.waiting
                .iter()
                .position(|queued| queued.as_ref().is_some_and(|queued| queued.text == typed))
        });
        let index = named.unwrap_or(0);
        let list = if is_next_prompt { &mut self.next } else { &mut self.taken };
        list.drain(..list.len().saturating_sub(MAX_WAITING));
        list.extend(self.waiting.remove(index).flatten());
    }

    /// Notes that the user took the entry with these words back to edit it, or else every entry.
    pub(super) fn withdraw(&mut self, typed: Option<&str>, out: &mut Output<'_>) {
        let typed = typed.map(clean);
        let is_named = |entry: &Option<QueuedPrompt>| {
            entry
                .as_ref()
                .is_some_and(|entry| typed.as_ref().is_none_or(|typed| *typed == entry.text))
        };
        let (withdrawn, kept): (Vec<_>, Vec<_>) = self.waiting.drain(..).partition(is_named);
        self.waiting = kept.into();
        for entry in withdrawn.iter().flatten() {
            out.parsed.branch.mark(LineRange::one(entry.line), Liveness::Rewound);
        }
    }

    /// Notes that this text reached the model. Several entries may arrive as one message.
    /// Returns whether any did.
    pub(super) fn deliver(&mut self, text: &str, delivery: Delivery, out: &mut Output<'_>) -> bool {
        if delivery != Delivery::MidTurn {
            self.absorbed.clear();
        }
        let typed = self.waiting.iter().flatten().count();
        if typed + self.taken.len() + self.next.len() + self.absorbed.len() == 0 {
            return false;
        }
        let text = clean(text);
        let line_starts: Vec<usize> = std::iter::once(0)
            .chain(text.match_indices('\n').map(|(at, _)| at + 1))
            .take(MAX_LINES)
            .collect();
        let mut found = false;
        let mut is_undelivered = |entry: &QueuedPrompt| {
            let repeated = line_starts
                .iter()
                .filter_map(|start| text[*start..].strip_prefix(&entry.text))
                .any(|after| after.is_empty() || after.starts_with('\n'));
            if repeated {
                out.parsed.branch.mark(LineRange::one(entry.line), Liveness::Repeated);
            }
            found |= repeated;
            !repeated
        };
        self.taken.retain(&mut is_undelivered);
        self.next.retain(&mut is_undelivered);
        self.waiting.retain(|entry| entry.as_ref().is_none_or(&mut is_undelivered));
        self.absorbed.retain(is_undelivered);
        found
    }

    /// Notes that the model has replied.
    pub(super) fn model_replied(&mut self) {
        self.absorbed.append(&mut self.taken);
        self.absorbed.drain(..self.absorbed.len().saturating_sub(MAX_WAITING));
    }

    /// Forgets the waiting prompts. A queue does not outlive its process. A prompt that was never
    /// in it shows that it is gone.
    pub(super) fn clear(&mut self) {
        self.waiting.clear();
    }

    pub(super) fn still_waiting(&self) -> Vec<Line> {
        self.waiting.iter().flatten().map(|entry| entry.line).collect()
    }
}
