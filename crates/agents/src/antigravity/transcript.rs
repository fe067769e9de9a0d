//! The plain transcript that current builds write for each conversation.

use serde_json::Value;

use super::project;
use super::steps::{Status, Step, Steps};
use crate::format::{Reads, Signature};
use crate::json::Fields;
use crate::output::{Output, Reader};
use crate::{Checked, Format};

pub(super) static FORMAT: Format = Format {
    locations: &[
        "brain/{id}/.system_generated/logs/transcript_full.jsonl",
        "brain/{id}/.system_generated/logs/transcript.jsonl",
    ],
    describe: project::describe,
    ..Format::new(
        "Transcripts",
        Checked::Samples,
        Signature::Line(|record| record.has("step_index") && record.has("source")),
        Reads::Lines(|| Box::<Steps>::default()),
    )
};

impl Reader for Steps {
    fn record(&mut self, json: &str, out: &mut Output<'_>) -> serde_json::Result<()> {
        let record: Fields<'_> = serde_json::from_str(json)?;
        let kind = out.needed(&record, "type", "step");
        let text = record.string("content");
        let step = match (&*record.string("source"), &*kind) {
            ("USER_EXPLICIT", "USER_INPUT") => Step::User(out.needed(&record, "content", &kind)),
            (_, "PLANNER_RESPONSE") => {
                if record.string("status") == "DONE" {
                    out.needs(&record, &["tool_calls", "content", "thinking"], &kind);
                }
                Step::Reply(text, record.list("tool_calls").iter().map(call).collect())
            }
            (_, "CHECKPOINT") => Step::Checkpoint(text),
            (_, "SYSTEM_MESSAGE") | ("USER_EXPLICIT" | "USER_IMPLICIT", _) => Step::Notice(text),
            (_, "EPHEMERAL_MESSAGE") => Step::Ephemeral(text),
            (_, "ERROR_MESSAGE") => Step::Error(record.first(&["error"]).unwrap_or(text)),
            (_, "CONVERSATION_HISTORY" | "KNOWLEDGE_ARTIFACTS" | "") => Step::Empty,
            ("MODEL", _) => {
                let text = record.first(&["content", "error"]).unwrap_or_default();
                Step::Result(Status::named(&record.string("status")), record.get("exit_code"), text)
            }
            (source, other) => {
                out.unfamiliar(&format!("{source} {other}"));
                Step::Empty
            }
        };
        self.take(
            record.get("step_index").unwrap_or(out.line().0.into()),
            record.time("created_at"),
            step,
            out,
        );
        Ok(())
    }
}

/// A call's tool and arguments. The clipped transcript writes every argument as JSON inside a
/// string.
fn call(call: &Fields<'_>) -> (String, String) {
    let arguments = call.object("args");
    let decoded = |name: &str| {
        let text = arguments.text(name)?;
        // One that was clipped no longer parses.
        serde_json::from_str(&text).ok().or_else(|| Some(text.strip_prefix('"')?.into()))
    };
    let twice: Option<Vec<(&str, Value)>> =
        arguments.0.iter().map(|(name, _)| Some((&**name, decoded(name)?))).collect();
    let json = twice.filter(|all| !all.is_empty()).map_or_else(
        || call.embedded("args").into_owned(),
        |all| Value::from_iter(all).to_string(),
    );
    (call.string("name").into_owned(), json)
}
