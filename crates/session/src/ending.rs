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

/// Where a turn stands. Each event that bears on it gives one; [`Progress::then`] chains them.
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
    /// The agent put a question through a tool, and is waiting.
    Waiting,
    Stopped(Ending),
    /// The agent's own end-of-turn record, which it also writes after errors and interrupts.
    Closed,
}

impl Progress {
    pub fn of(event: &Event<'_>) -> Option<Self> {
        if event.actor != Actor::Main {
            return None;
        }
        Some(match &event.kind {
            Kind::Human { .. } | Kind::Notice(Notice::Request | Notice::Handoff) => Self::Requested,
            Kind::Assistant(phase) => {
                let asked = asks(&event.text);
                // With no recorded phase, only a lead-in such as "Now the tests:" promises more.
                let leads_in = event.text.trim_end().ends_with([':', '：']);
                match phase {
                    Phase::Final => Self::Answered { asked },
                    Phase::Unknown if !leads_in => Self::Answered { asked },
                    _ => Self::Working { asked },
                }
            }
            Kind::Call { action: Action::Question, .. } => Self::Waiting,
            Kind::Call { .. } | Kind::Notice(Notice::Choice) => Self::Working { asked: false },
            Kind::Notice(Notice::TurnEnd) => Self::Closed,
            Kind::Notice(Notice::Interrupt) => Self::Stopped(Ending::Interrupted),
            Kind::Notice(Notice::Limit) => Self::Stopped(Ending::Limit),
            Kind::Notice(Notice::Error) => Self::Stopped(Ending::Error),
            _ => return None,
        })
    }

    #[must_use]
    pub fn then(self, next: Self) -> Self {
        match (self, next) {
            (Self::Working { asked }, Self::Closed) => Self::Answered { asked },
            (_, Self::Closed) => self,
            _ => next,
        }
    }

    /// `None` while nothing but end-of-turn records has been seen.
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
    let is_option =
        |line: &str| line.starts_with(|c: char| c.is_ascii_digit() || "-*|".contains(c));
    let is_bold = |line: &str| line.starts_with("**");
    for line in text.lines().rev().map(str::trim).filter(|line| !line.is_empty()).take(8) {
        let bare = line.trim_end_matches(['*', '_', ')', '"']);
        if bare.ends_with(['?', '？']) {
            return true;
        }
        if !is_option(line) || is_bold(line) {
            return line.rsplit_once("? ").is_some_and(|(_, remark)| remark.len() < 100);
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_counts_only_at_the_close() {
        assert!(asks("Done.\n\nShall I push?"));
        assert!(asks("Which one?\n1. SQLite\n2. Postgres"));
        assert!(asks("Want me to push? It needs a review first."));
        assert!(asks("続けますか？"));
        assert!(!asks("Why did it fail?\nThe divisor was wrong."));
        assert!(!asks("Changed:\n- a.rs\n- b.rs"));
    }

    #[test]
    fn the_end_of_a_turn_does_not_hide_what_stopped_it() {
        let ending = |progress: Progress| progress.then(Progress::Closed).ending();
        assert_eq!(ending(Progress::Stopped(Ending::Limit)), Some(Ending::Limit));
        assert_eq!(ending(Progress::Requested), Some(Ending::MidTurn));
        assert_eq!(ending(Progress::Working { asked: false }), Some(Ending::Finished));
    }
}
