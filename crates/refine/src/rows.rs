//! A session as a model reads it: the conversation nearly whole, and little of what tools printed.

use jiff::Timestamp;
use segue_session::text::{head, one_line, shortened, tail, withhold_orders};
use segue_session::{Action, Actor, Event, Kind, Line, Notice, Outcome};
use xxhash_rust::xxh3::Xxh3;

/// A longer message goes on in the next row, so that any row fits any chunk.
const ROW_BYTES: usize = 1200;

/// Of a message that is longer still, the two ends are read.
const MESSAGE_BYTES: usize = 12_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub line: Line,
    pub time: Option<Timestamp>,
    pub(crate) speaker: Speaker,
    label: String,
    /// On one line, so that none of it can pose as another row.
    pub(crate) text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Speaker {
    User,
    /// The agent, or what stands in for a request.
    Agent,
    /// Anyone may have written it.
    Tool,
}

/// The event must be clean.
pub fn rows_of(event: &Event<'_>) -> Vec<Row> {
    use Speaker::{Agent, Tool, User};
    let (speaker, label, most): (_, String, _) = match &event.kind {
        _ if event.actor == Actor::Subagent => return Vec::new(),
        Kind::Human { .. } => (User, "user".into(), MESSAGE_BYTES),
        Kind::Assistant(_) => (Agent, "agent".into(), MESSAGE_BYTES / 2),
        Kind::Plan(_) => (Agent, "plan".into(), 2 * ROW_BYTES),
        Kind::Notice(notice @ (Notice::ProposedPlan | Notice::ApprovedPlan)) => {
            (Agent, notice.describe(), MESSAGE_BYTES / 2)
        }
        Kind::Compaction => (Agent, "summary".into(), ROW_BYTES),
        Kind::Call { action: Action::Command { .. }, .. } => (Agent, "command".into(), 240),
        Kind::Call { action: Action::Question, .. } => (Agent, "question".into(), ROW_BYTES),
        Kind::Call { action: Action::Edit(_), .. } => (Tool, "edit".into(), 120),
        Kind::Result { outcome: outcome @ (Outcome::Failed(_) | Outcome::Refused), .. } => {
            (Tool, format!("result ({})", outcome.describe()), 500)
        }
        Kind::Result { outcome, .. } => (Tool, format!("result ({})", outcome.describe()), 100),
        Kind::Call { tool, .. } => (Tool, format!("call of {}", head(&one_line(tool), 60)), 80),
        Kind::Notice(notice @ (Notice::Request | Notice::Handoff | Notice::Choice)) => {
            (Agent, notice.describe(), 2 * ROW_BYTES)
        }
        Kind::Notice(
            notice @ (Notice::Interrupt | Notice::Limit | Notice::Error | Notice::GoalEnded),
        ) => (Tool, notice.describe(), 200),
        Kind::Notice(notice @ Notice::Attachment(_)) => {
            (Tool, head(&one_line(&notice.describe()), 120).to_owned(), ROW_BYTES)
        }
        Kind::Notice(_) => return Vec::new(),
    };
    let text = match event.text.len() > most {
        true => format!("{} {}", shortened(&event.text, most * 2 / 3), tail(&event.text, most / 3)),
        false => event.text.to_string(),
    };
    let text = one_line(&if speaker == Tool { withhold_orders(text) } else { text });
    let (mut rest, mut rows) = (&*text, Vec::new());
    while rows.is_empty() || !rest.is_empty() {
        let own = head(rest, ROW_BYTES);
        rest = rest[own.len()..].trim_start();
        rows.push(Row {
            line: event.line,
            time: event.time,
            speaker,
            label: label.clone(),
            text: own.into(),
        });
    }
    rows
}

impl std::fmt::Display for Row {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{} {}: {}", self.line, self.label, self.text)
    }
}

pub fn hash_of(rows: &[Row]) -> u64 {
    let mut hasher = Xxh3::new();
    rows.iter().for_each(|row| hasher.update(row.to_string().as_bytes()));
    hasher.digest()
}
