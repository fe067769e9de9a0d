//! Keeps the conversation's text, within a ceiling, and the rules in it.

use segue_session::{Event, Notice, text};
use serde::{Deserialize, Serialize};

use super::statements;
use crate::Link;
use crate::facts::{Facts, Message, Speaker};
use crate::language::sentences;

/// The longest message that is kept whole. Of a longer one, the two ends are kept.
const MAX_MESSAGE_BYTES: usize = 64 << 10;

/// The most text that is kept whole, beyond which the oldest messages are cut to their openings. It
/// is some 500,000 tokens, so only a handoff longer than that could tell.
const MAX_WHOLE_BYTES: usize = 2 << 20;

/// The most rules and withdrawals that are kept. Beyond it, those from the middle of the session
/// are dropped.
const MAX_STATEMENTS: usize = 8000;

const OPENING_BYTES: usize = 200;

/// How much of an old approved plan is kept. It may govern the work for longer than any other
/// message.
const OLD_PLAN_BYTES: usize = 16 << 10;

/// The fold's state for messages.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Messages {
    focus: Vec<String>,
    /// The messages before this one have been cut.
    first_whole: usize,
    whole_bytes: usize,
    /// Only a title is wanted.
    #[serde(skip)]
    pub(super) skips_rules: bool,
}

impl Messages {
    pub(super) fn new(focus: Option<&str>) -> Self {
        let focus = focus.map(|focus| match sentences::topics(focus) {
            topics if topics.is_empty() => vec![focus.trim().to_lowercase()],
            topics => topics,
        });
        Self { focus: focus.unwrap_or_default(), ..Self::default() }
    }

    pub(super) fn push(&mut self, speaker: Speaker, event: &Event<'_>, facts: &mut Facts) {
        let mut text = text::both_ends(event.text.trim(), MAX_MESSAGE_BYTES);
        match speaker {
            Speaker::Human { .. } if !self.skips_rules => {
                facts.statements.extend(statements::find(&text, event.line))
            }
            Speaker::Notice(Notice::Handoff) => {
                facts.add_link(Link::in_document(&event.text, event.line, event.time));
                // What it says is in the link.
                text.clear();
            }
            _ => {}
        }
        if facts.statements.len() > MAX_STATEMENTS {
            facts.statements.drain(MAX_STATEMENTS / 4..facts.statements.len() - MAX_STATEMENTS / 2);
        }
        let lowered = if self.focus.is_empty() { String::new() } else { text.to_lowercase() };
        let touched = (0..u16::BITS).zip(&self.focus).filter(|(_, topic)| lowered.contains(*topic));
        let topics = touched.map(|(bit, _)| 1 << bit).sum();
        self.whole_bytes += text.len();
        facts.messages.push(Message {
            line: event.line,
            time: event.time,
            speaker,
            text,
            topics,
            inherited: false,
            carried: None,
        });
        while self.whole_bytes > MAX_WHOLE_BYTES {
            self.cut_oldest(facts);
        }
    }

    fn cut_oldest(&mut self, facts: &mut Facts) {
        let is_narration =
            facts.messages.get(self.first_whole + 1).is_some_and(Message::is_assistant);
        let oldest = &mut facts.messages[self.first_whole];
        self.whole_bytes -= oldest.text.len();
        self.first_whole += 1;
        oldest.text = match oldest.topics {
            _ if oldest.is(&Notice::ApprovedPlan) => text::shortened(&oldest.text, OLD_PLAN_BYTES),
            0 if is_narration && oldest.is_assistant() => String::new(),
            0 => text::shortened(&oldest.text, OPENING_BYTES),
            _ => text::shortened(&oldest.text, 5 * OPENING_BYTES),
        };
    }
}
