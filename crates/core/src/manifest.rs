//! A handoff without its text, for a program that passes work between agents.

use schemars::JsonSchema;
use segue_session::{Ending, Line, Schema, SessionName};
use serde::Serialize;
use serde_json::{Value, json};

use crate::handoff::HandoffReply;

/// How many items of each kind are listed.
const MAX_OF_EACH: usize = 20;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Manifest {
    /// The session and its last line, so it is the same until the session goes on.
    pub handoff_id: String,
    /// The caller's own, echoed and not stored.
    pub correlation_id: Option<String>,
    pub session: SessionName,
    pub ending: Ending,
    pub running: bool,
    /// The session whose work it went on with.
    pub continues: Option<String>,
    pub items: Vec<Item>,
    /// How many more items there are, beyond 20 of each kind.
    pub omitted: usize,
}

impl Schema for Manifest {
    const NAME: &'static str = "segue.manifest/1";
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Item {
    /// Its kind and pointer, which never change.
    pub id: String,
    /// "beginning", "request", "rule", "withdrawal", "check", "claim" or "file".
    pub kind: &'static str,
    /// The tool call that gives its text.
    pub call: Value,
}

impl Manifest {
    pub fn of(reply: &HandoffReply, correlation_id: Option<String>) -> Self {
        let handoff = &reply.handoff;
        let own = handoff.session.as_str();
        let here = |line: Line| (own.to_owned(), line);
        let at = |quote: &segue_handoff::Quote| {
            (quote.session.clone().unwrap_or_else(|| own.to_owned()), quote.line)
        };
        // Each list has its newest first.
        let lists: [(&str, Vec<(String, Line)>); 7] = [
            ("beginning", handoff.beginning.iter().map(at).collect()),
            (
                "request",
                handoff.carried_requests.iter().chain(&handoff.requests).rev().map(at).collect(),
            ),
            (
                "rule",
                handoff.rules.iter().rev().map(|rule| (rule.session.clone(), rule.line)).collect(),
            ),
            (
                "withdrawal",
                handoff
                    .rules
                    .iter()
                    .rev()
                    .flat_map(|rule| rule.withdrawn.iter().chain(&rule.exceptions))
                    .map(at)
                    .collect(),
            ),
            ("check", handoff.checks.iter().map(|check| here(check.line)).collect()),
            ("claim", handoff.claims.iter().rev().map(|claim| here(claim.line)).collect()),
            ("file", handoff.files.iter().map(|file| here(file.line)).collect()),
        ];
        let (mut items, mut omitted) = (Vec::new(), 0);
        for (kind, mut pointers) in lists {
            pointers.dedup();
            omitted += pointers.len().saturating_sub(MAX_OF_EACH);
            items.extend(pointers.into_iter().take(MAX_OF_EACH).map(|(session, line)| Item {
                id: format!("{kind}:{session}:{line}"),
                kind,
                call: json!({"tool": "show", "arguments": {"session": session, "lines": line.0.to_string()}}),
            }));
        }
        Self {
            handoff_id: format!("{own}@L{}", reply.source_lines),
            correlation_id,
            session: handoff.session.clone(),
            ending: handoff.ending,
            running: handoff.running,
            continues: handoff.continues.clone(),
            items,
            omitted,
        }
    }
}
