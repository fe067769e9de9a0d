//! How a session stands after each event.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Action, Actor, Event, Kind, Notice, Phase};

/// How a session's last turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The agent gave its answer.
    Finished,
    /// The agent asked the user something.
    Question,
    /// The user stopped the agent.
    Interrupted,
    /// A usage, rate or spend limit stopped the agent.
    Limit,
    /// Another error stopped the agent.
    Error,
    /// The transcript stops in the middle of a turn.
    MidTurn,
}

impl Ending {
    /// Every ending.
    pub const ALL: [Self; 6] = [
        Self::Finished,
        Self::Question,
        Self::Interrupted,
        Self::Limit,
        Self::Error,
        Self::MidTurn,
    ];

    /// The phrase for the ending in lists and handoffs.
    pub fn describe(self) -> &'static str {
        match self {
            Ending::Finished => "finished",
            Ending::Question => "question",
            Ending::Interrupted => "interrupted",
            Ending::Limit => "limit",
            Ending::Error => "error",
            Ending::MidTurn => "mid-turn",
        }
    }
}

/// The state of a turn. Each event that bears on it gives one; [`Progress::followed_by`] chains
/// them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Progress {
    /// The user spoke last.
    Requested,
    /// The agent is at work; `asked` if the last thing that it said was a question.
    Working {
        asked: bool,
    },
    /// The agent closed its turn.
    Answered {
        asked: bool,
    },
    /// The agent put a question through a tool, or proposed a plan, and is waiting.
    Waiting,
    Stopped(Ending),
    /// The agent's own end-of-turn record, which it also writes after errors and interrupts.
    Closed,
}

impl Progress {
    /// The state that an event puts its turn in, if it bears on that.
    pub fn of(event: &Event<'_>) -> Option<Self> {
        if event.actor != Actor::Main {
            return None;
        }
        Some(match &event.kind {
            Kind::Human { .. }
            | Kind::Notice(Notice::Request | Notice::Handoff | Notice::ApprovedPlan) => {
                Self::Requested
            }
            Kind::Assistant(phase) => {
                let asked = asks(&event.text);
                match phase {
                    Phase::Final => Self::Answered { asked },
                    Phase::Unknown if !promises_more(&event.text) => Self::Answered { asked },
                    _ => Self::Working { asked },
                }
            }
            Kind::Call { action: Action::Question, .. } | Kind::Notice(Notice::ProposedPlan) => {
                Self::Waiting
            }
            Kind::Call { .. } | Kind::Notice(Notice::Choice) => Self::Working { asked: false },
            Kind::Notice(Notice::TurnEnd) => Self::Closed,
            Kind::Notice(Notice::Interrupt) => Self::Stopped(Ending::Interrupted),
            Kind::Notice(Notice::Limit) => Self::Stopped(Ending::Limit),
            Kind::Notice(Notice::Error) => Self::Stopped(Ending::Error),
            _ => return None,
        })
    }

    /// The state after the next event's.
    #[must_use]
    pub fn followed_by(self, next: Self) -> Self {
        match (self, next) {
            (Self::Working { asked }, Self::Closed) => Self::Answered { asked },
            (_, Self::Closed) => self,
            _ => next,
        }
    }

    /// How the session ends if it stops here. `None` while nothing but end-of-turn records has been
    /// seen.
    pub fn ending(self) -> Option<Ending> {
        Some(match self {
            Self::Requested | Self::Working { .. } => Ending::MidTurn,
            Self::Answered { asked: false } => Ending::Finished,
            Self::Answered { asked: true } | Self::Waiting => Ending::Question,
            Self::Stopped(ending) => ending,
            Self::Closed => return None,
        })
    }
}

/// Whether a message closes on a question, perhaps followed by its options or a short remark.
fn asks(text: &str) -> bool {
    let is_option = |line: &str| {
        line.starts_with(|c: char| c.is_ascii_digit() || "-*|".contains(c))
            && !line.starts_with("**")
    };
    let is_sign_off = |line: &str| {
        ["Let me know", "Tell me", "Once you", "Just say"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    // "What would you like to change?" may be followed by any amount of background.
    if text.lines().next().is_some_and(|first| {
        first.trim_end().ends_with('?') && first.contains(" you ") && first.len() < 100
    }) {
        return true;
    }
    for line in text.lines().rev().map(str::trim).filter(|line| !line.is_empty()).take(8) {
        if line.trim_end_matches(['*', '_', ')', '"']).ends_with(['?', '？']) {
            return true;
        }
        if !is_option(line) && !is_sign_off(line) {
            let is_in_code =
                |before: &str| before.matches('`').count() % 2 == 1 || before.ends_with(' ');
            return line.contains('?')
                && line
                    .rsplit_once("? ")
                    .is_some_and(|(before, remark)| remark.len() < 100 && !is_in_code(before));
        }
    }
    false
}

/// Whether a message leads in to more work, as "Now the tests:" and "I'll read the parser." do.
fn promises_more(text: &str) -> bool {
    const MAX_LEAD_IN_BYTES: usize = 300;
    let text = text.trim();
    let announces = || {
        let last =
            text.rsplit(". ").next().and_then(|last| last.rsplit("! ").next()).unwrap_or(text);
        let last = last
            .trim_start_matches("Now ")
            .trim_start_matches("First, ")
            .replace('’', "'")
            .to_lowercase();
        let intent =
            ["i'll ", "i will ", "let me "].iter().find_map(|opening| last.strip_prefix(opening));
        let is_standing_by = |intent: &str| {
            ["know", "wait", "be ", "leave", "keep", "not ", "stop", "remember"]
                .iter()
                .any(|verb| intent.starts_with(verb))
        };
        intent.is_some_and(|intent| !is_standing_by(intent))
    };
    text.ends_with([':', '：'])
        || (text.len() <= MAX_LEAD_IN_BYTES && !text.contains('\n') && announces())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_counts_only_at_the_close() {
        assert!(asks("Done.\n\nShall I push?"));
        assert!(asks("Which one?\n1. SQLite\n2. Postgres"));
        assert!(asks("Want me to push? It needs a review first."));
        assert!(asks("SQLite or Postgres?\n\nLet me know and I will continue."));
        assert!(!asks("I used `x ? y : z` in it."));
        assert!(asks("続けますか？"));
        assert!(!asks("Why did it fail?\nThe divisor was wrong."));
        assert!(!asks("Changed:\n- a.rs\n- b.rs"));
    }

    #[test]
    fn an_announcement_is_not_an_answer() {
        assert!(
            promises_more("I'll start by reading the parser.")
                && promises_more("Good. Now let me run it.")
        );
        assert!(
            !promises_more("Fixed. Let me know if it recurs.")
                && !promises_more("Done. I'll wait for CI.")
        );
    }

    #[test]
    fn the_end_of_a_turn_does_not_hide_what_stopped_it() {
        let ending = |progress: Progress| progress.followed_by(Progress::Closed).ending();
        assert_eq!(ending(Progress::Stopped(Ending::Limit)), Some(Ending::Limit));
        assert_eq!(ending(Progress::Requested), Some(Ending::MidTurn));
        assert_eq!(ending(Progress::Working { asked: false }), Some(Ending::Finished));
    }
}
