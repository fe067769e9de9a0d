//! The transcripts that both the editor and the program write. They have no results, and hardly any times.

use std::io;
use std::path::Path;

use segue_session::{CallId, Header, Notice, Outcome, Phase};

use super::messages::{Messages, Results};
use super::{TOOLS, project};
use crate::format::{Reads, Signature};
use crate::json::Fields;
use crate::output::{Output, Reader};
use crate::transcript::folder_name;
use crate::{Checked, Format, Transcript, document};

pub(super) static LINES: Format = Format {
    locations: &[
        "projects/*/agent-transcripts/*/{id}.jsonl",
        "projects/*/agent-transcripts/{id}.jsonl",
        "projects/*/agent-transcripts/*/subagents/{id}.jsonl",
    ],
    describe,
    is_resumable: false,
    ..Format::new(
        "Agent transcripts",
        Checked::Samples,
        Signature::Line(|record| {
            record.has("role") && !record.has("type") && record.object("message").has("content")
        }),
        Reads::Lines(|| Box::<Messages>::default()),
    )
};

pub(super) static TEXT: Format = Format {
    locations: &["projects/*/agent-transcripts/{id}.txt"],
    describe,
    is_retired: true,
    is_resumable: false,
    ..Format::new(
        "Agent transcripts in plain text",
        Checked::Docs,
        Signature::Path(|path| {
            folder_name(path, 1) == Some("agent-transcripts")
                && path.extension().is_some_and(|end| end == "txt")
        }),
        Reads::Whole(read_text),
    )
};

const NO_RESULTS: &str = "how its commands and edits ended, which Cursor leaves out of this file";

fn describe(path: &Path, header: &mut Header) {
    if folder_name(path, 1) == Some("subagents") {
        header.parent = folder_name(path, 2).map(str::to_owned);
    }
    header.cwd = header.cwd.take().or_else(|| project::of_transcript(path));
}

impl Reader for Messages {
    fn record(&mut self, json: &str, out: &mut Output<'_>) -> serde_json::Result<()> {
        let record: Fields<'_> = serde_json::from_str(json)?;
        match (record.text("role"), &*record.string("type"), &*record.string("status")) {
            (Some(role), ..) => {
                let message = record.object("message");
                if message.list("content").iter().any(|part| part.string("type") == "tool_use") {
                    out.gap(NO_RESULTS);
                }
                self.message(&role, &message, Results::Missing, out);
            }
            (_, "turn_ended", "aborted" | "cancelled") => out.notice(Notice::Interrupt, ""),
            (_, "turn_ended", "error") => out.failure("", &record.string("error")),
            (_, "turn_ended", _) => out.notice(Notice::TurnEnd, ""),
            (_, other, _) => out.unfamiliar(other),
        }
        Ok(())
    }
}

/// Reads a plain-text transcript. Each block is at the file's line on which it begins.
fn read_text(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let text = document::load(&transcript.path)?;
    let lines: Vec<&str> = text.lines().collect();
    let is_marker = |line: &str| {
        matches!(line.trim_end(), "user:" | "assistant:")
            || ["[Thinking]", "[Tool call]", "[Tool result]"]
                .iter()
                .any(|marker| line.starts_with(marker))
    };
    let mut messages = Messages::default();
    for block in lines.chunk_by(|_, next| !is_marker(next)) {
        out.begin_record(block.iter().map(|line| line.len() + 1).sum());
        let marker = block[0].trim_end();
        let body = block[1..].join("\n");
        match marker.strip_prefix("[Tool call]") {
            Some(tool) => {
                let arguments = block[1..].iter().filter_map(|line| line.trim().split_once(": "));
                let id = CallId::at(out.line(), 0);
                out.gap(NO_RESULTS);
                TOOLS.call(
                    id,
                    tool.trim(),
                    &serde_json::Value::from_iter(arguments).to_string(),
                    out,
                );
                out.result(id, Outcome::Unknown, "");
            }
            None if marker == "user:" => messages.user(&body, out),
            None if marker == "assistant:" => out.reply(Phase::Unknown, &body),
            // What follows these markers' own paragraph is speech again.
            None if is_marker(marker) => {
                let said = body.split_once("\n\n").map_or("", |(_, said)| said);
                out.reply(Phase::Unknown, said);
            }
            None => out.reply(Phase::Unknown, ""),
        }
        for _ in 1..block.len() {
            out.begin_line();
        }
    }
    Ok(())
}
