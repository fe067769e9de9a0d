//! The log that the program kept for each session in 2.x, with the file about it that lies beside.

use std::io;
use std::path::Path;

use segue_session::{Header, Kind, Notice, Outcome, Phase};
use serde::{Deserialize, Serialize};

use super::tools::Calls;
use crate::format::{Reads, Signature};
use crate::json::{self, Fields};
use crate::output::{Output, Reader, fill, update};
use crate::{Checked, Format, Transcript, document};

pub(super) static FORMAT: Format = Format {
    locations: &["sessions/cli/{id}.jsonl"],
    describe: |path: &Path, header| {
        about(&Fields::parse(&document::sidecar(&path.with_extension("json"))), header)
    },
    companions: |path| vec![path.with_extension("json")],
    ..Format::new(
        "Logs: CLI 2.x",
        Checked::Samples,
        Signature::Line(|record| {
            record.string("version") == "v1" && record.has("kind") && record.has("data")
        }),
        Reads::Lines(|| Box::<PairReader>::default()),
    )
};

pub(super) static EXPORT: Format = Format {
    is_resumable: false,
    ..Format::new(
        "A chat saved by CLI 2.x",
        Checked::Docs,
        Signature::Document(|export| export.string("format") == "kiro-session-export-v1"),
        Reads::Whole(read_export),
    )
};

fn about(session: &Fields<'_>, header: &mut Header) {
    fill(&mut header.id, session.text("session_id").as_deref());
    fill(&mut header.cwd, session.text("cwd").as_deref());
    update(&mut header.title, session.text("title").as_deref());
    update(
        &mut header.model,
        session.at("session_state", &["rts_model_state", "model_info"]).text("model_id").as_deref(),
    );
    // Only prompts have times.
    header.updated = header.updated.max(session.time("updated_at"));
    header.forked = session.string("session_created_reason") == "rewind";
    // Ordinary sessions give this reason too, and have no parent.
    if session.string("session_created_reason") == "subagent" {
        fill(&mut header.parent, session.text("parent_session_id").as_deref());
    }
}

fn read_export(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let text = document::load(&transcript.path)?;
    let export = document::parse(&text)?;
    let mut reader = PairReader::default();
    about(&export.object("metadata"), out.header());
    for entry in export.items("log_entries") {
        if out.begin_record(entry.get().len()) && reader.record(entry.get(), out).is_err() {
            out.damaged();
        }
    }
    Ok(())
}

/// The state of the reader of a 2.x log.
#[derive(Default, Serialize, Deserialize)]
struct PairReader(Calls);

impl Reader for PairReader {
    fn record(&mut self, json: &str, out: &mut Output<'_>) -> serde_json::Result<()> {
        let record: Fields<'_> = serde_json::from_str(json)?;
        let kind = record.string("kind");
        let data = record.object("data");
        let blocks = data.list("content");
        let of_kind = |wanted: &'static str| {
            blocks.iter().filter(move |block| block.string("kind") == wanted)
        };
        let text = json::join(of_kind("text").map(|block| block.string("data")));
        if matches!(&*kind, "Prompt" | "AssistantMessage" | "ToolResults") {
            out.needs(&data, &["content"], &kind);
        }
        match &*kind {
            "Prompt" => {
                out.set_time(data.object("meta").time("timestamp"));
                // A rewind starts a new session that copies the earlier lines.
                fill(&mut out.header().origin, data.text("message_id").as_deref());
                self.0.prompt(&text, out);
            }
            "AssistantMessage" => {
                out.reply(
                    if of_kind("toolUse").count() == 0 { Phase::Final } else { Phase::Commentary },
                    &text,
                );
                for call in of_kind("toolUse").map(|block| block.object("data")) {
                    self.0.call(
                        &call.string("toolUseId"),
                        &call.string("name"),
                        &call.embedded("input"),
                        out,
                    );
                }
            }
            "ToolResults" => {
                for result in of_kind("toolResult").map(|block| block.object("data")) {
                    let id = result.string("toolUseId");
                    let outcome = match &*out.needed(&result, "status", "tool result") {
                        _ if data.at("results", &[&id]).string("result") == "Cancelled" => {
                            Outcome::Interrupted
                        }
                        "success" => Outcome::Succeeded,
                        "" => Outcome::Unknown,
                        _ => Outcome::Failed(None),
                    };
                    self.0.result(
                        &id,
                        outcome,
                        &Vec::from_iter(
                            result.list("content").iter().map(|block| block.embedded("data")),
                        ),
                        out,
                    );
                    if outcome == Outcome::Interrupted {
                        out.notice(Notice::Interrupt, "");
                    }
                }
            }
            "Compaction" | "Clear" => out.emit(Kind::Compaction, data.string("summary")),
            "CancelledPrompt" => out.notice(Notice::Interrupt, ""),
            other => out.unfamiliar(other),
        }
        Ok(())
    }
}
