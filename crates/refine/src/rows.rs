//! A session as a model reads it: the conversation nearly whole, and little of what tools printed.

use jiff::Timestamp;
use segue_session::text::{head, one_line, shortened, tail, withhold_orders};
use segue_session::{Action, Actor, Event, Kind, Line, Notice, Outcome, Redacted};
use xxhash_rust::xxh3::Xxh3;

/// The size limit of a row. A longer message goes on in the next row, so that any row fits any chunk.
const ROW_BYTES: usize = 1200;

/// The most that is read of a message. Of a longer one, that is its two ends.
const MESSAGE_BYTES: usize = 12_000;

/// One line of what a model reads: an event, or a part of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub line: Line,
    pub time: Option<Timestamp>,
    pub(crate) speaker: Speaker,
    label: String,
    /// On one line, so that none of it can pose as another row.
    pub(crate) text: String,
}

/// Whose words a row holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Speaker {
    User,
    /// The agent, or what stands in for a request.
    Agent,
    /// Anyone may have written it.
    Tool,
}

/// How an event is shown.
struct Style {
    speaker: Speaker,
    label: String,
    max_bytes: usize,
}

/// The rows of an event. There are none if it tells a model nothing.
pub fn rows_of(event: &Redacted<Event<'_>>) -> Vec<Row> {
    let Some(Style { speaker, label, max_bytes }) = style_of(event) else { return Vec::new() };
    let mut text = if event.text.len() > max_bytes {
        format!(
            "{} {}",
            shortened(&event.text, max_bytes * 2 / 3),
            tail(&event.text, max_bytes / 3)
        )
    } else {
        event.text.to_string()
    };
    if speaker == Speaker::Tool {
        text = withhold_orders(text);
    }
    let text = one_line(&text);
    let mut rest = &*text;
    let mut rows = Vec::new();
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

fn style_of(event: &Event<'_>) -> Option<Style> {
    use Speaker::{Agent, Tool, User};
    let (speaker, label, max_bytes): (_, String, _) = match &event.kind {
        _ if event.actor == Actor::Subagent => return None,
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
        Kind::Notice(_) => return None,
    };
    Some(Style { speaker, label, max_bytes })
}

impl std::fmt::Display for Row {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{} {}: {}", self.line, self.label, self.text)
    }
}

pub(crate) fn hash_of(rows: &[Row]) -> u64 {
    let mut hasher = Xxh3::new();
    for row in rows {
        hasher.update(row.to_string().as_bytes());
    }
    hasher.digest()
}
