//! The database of the program's 1.x and of its headless runs. It holds credentials too, in tables that are never read.

use std::collections::BTreeMap;
use std::io;

use jiff::Timestamp;
use segue_session::{Kind, Notice, Outcome, Phase, hash};

use super::tools::{Calls, prompt};
use crate::database::{Database, text, unfamiliar};
use crate::format::{Reads, Signature};
use crate::json::{self, Fields, Text};
use crate::listing::{Asked, Held};
use crate::output::{Output, fill, update};
use crate::{Checked, Format, Transcript, document};

pub(super) static FORMAT: Format = Format {
    locations: &["data.sqlite3"],
    sessions: Some(|database, asked| {
        Ok(rows(database, asked)?.into_values().map(|row| row.held).collect())
    }),
    ..Format::new(
        "The database: CLI 1.x, and 2.x headless",
        Checked::Samples,
        Signature::Tables(|database| {
            TABLES.iter().any(|(table, _)| database.has(table).unwrap_or(false))
        }),
        Reads::Whole(read),
    )
};

pub(super) static SAVED: Format = Format {
    is_resumable: false,
    ..Format::new(
        "A chat saved by CLI 1.x",
        Checked::Samples,
        Signature::Document(|chat| chat.has("conversation_id") && chat.has("history")),
        Reads::Whole(|transcript, out| conversation(&document::load(&transcript.path)?, out)),
    )
};

/// The tables of conversations, each with the SQL for a row's id and time. The older keeps one chat
/// for each folder.
const TABLES: [(&str, &str); 2] = [
    (
        "conversations",
        "iif(json_valid(CAST(value AS TEXT)), CAST(value AS TEXT) ->> 'conversation_id', NULL) AS id, 0 AS time",
    ),
    ("conversations_v2", "conversation_id AS id, updated_at AS time"),
];

/// What the program sends as a prompt when the user answers "n" to a call, or stops it.
const DENIED: &str =
    "I deny this tool request. Ask a follow up question clarifying the expected action";
const INTERRUPTED: &str = "The user interrupted the tool execution.";

struct Row {
    held: Held,
    table: &'static str,
    number: i64,
    folder: String,
}

/// The newest row for each id.
fn rows(database: &Database, asked: &Asked<'_>) -> io::Result<BTreeMap<String, Row>> {
    let mut rows = BTreeMap::new();
    for (table, columns) in TABLES {
        if !database.has(table)? {
            continue;
        }
        let query = format!(
            "SELECT {columns}, octet_length(value), rowid, key FROM {table} WHERE id = coalesce(?, id) ORDER BY time"
        );
        let found = database.rows(&query, [asked.only], |row| {
            let (time, bytes, number): (i64, Option<i64>, i64) =
                (row.get(1)?, row.get(2)?, row.get(3)?);
            let held = Held {
                id: text(row, 0)?,
                records: (bytes.unwrap_or(0) as u64).div_ceil(4 << 10),
                updated: Timestamp::from_millisecond(time).unwrap_or_default(),
                version: hash(&(time, bytes, number)),
                ..Held::default()
            };
            Ok((held.id.clone(), Row { held, table, number, folder: text(row, 4)? }))
        })?;
        rows.extend(found);
    }
    Ok(rows)
}

fn read(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let database = Database::open(&transcript.path)?;
    let id = transcript.name.id();
    let row = rows(&database, &Asked { only: Some(id), before: &[] })?
        .remove(id)
        .ok_or(io::ErrorKind::NotFound)?;
    fill(&mut out.header().cwd, Some(&row.folder));
    let value =
        database.text(&format!("SELECT value FROM {} WHERE rowid = ?", row.table), [row.number])?;
    conversation(&value.unwrap_or_default(), out)
}

/// Emits a conversation's events. Each entry has two lines, the user's side and the model's.
fn conversation(json: &str, out: &mut Output<'_>) -> io::Result<()> {
    let chat = document::parse(json)?;
    let mut calls = Calls::default();
    if !chat.has("history") {
        return Err(unfamiliar("a conversation has no history"));
    }
    let history = chat.list("history");
    let first = history
        .first()
        .map(|entry| entry.at("user", &["env_context", "env_state"]))
        .unwrap_or_default();
    fill(&mut out.header().id, chat.text("conversation_id").as_deref());
    fill(&mut out.header().cwd, first.text("current_working_directory").as_deref());
    out.parsed.bytes = json.len() as u64;
    // A compaction drops the history that it sums up.
    if let Some(summary) =
        chat.items("latest_summary").first().and_then(|summary| json::parse::<Text<'_>>(*summary))
    {
        out.begin_record(0);
        out.emit(Kind::Compaction, summary.0);
        out.gap("the turns before its compaction, which Kiro does not keep");
    }
    for entry in &history {
        out.begin_record(0);
        user(&entry.object("user"), &mut calls, out);
        out.begin_record(0);
        let metadata = entry.object("request_metadata");
        out.set_time(metadata.time("stream_end_timestamp_ms"));
        update(&mut out.header().model, metadata.text("model_id").as_deref());
        for (variant, body) in entry.object("assistant").0 {
            let body = Fields::parse(body.get());
            out.reply(
                if &*variant == "Response" { Phase::Final } else { Phase::Commentary },
                &body.string("content"),
            );
            for call in body.list("tool_uses") {
                calls.call(&call.string("id"), &call.string("name"), &call.embedded("args"), out);
            }
        }
    }
    if !history.is_empty() {
        return Ok(());
    }
    for said in chat.get::<Vec<Text<'_>>>("transcript").unwrap_or_default() {
        out.begin_record(0);
        match said.strip_prefix("> ") {
            Some(typed) if typed.starts_with('/') => out.notice(Notice::Context, typed),
            Some(typed) => prompt(typed, out),
            None => {
                out.reply(Phase::Unknown, said.split("\n[Tool uses:").next().unwrap_or_default())
            }
        }
    }
    Ok(())
}

fn user(user: &Fields<'_>, calls: &mut Calls, out: &mut Output<'_>) {
    out.set_time(user.time("timestamp"));
    if let Some(context) = user.first(&["additional_context"]) {
        out.hook_context(context);
    }
    out.needed(user, "content", "user");
    for (variant, body) in user.object("content").0 {
        let body = Fields::parse(body.get());
        if !matches!(&*variant, "Prompt" | "ToolUseResults" | "CancelledToolUses") {
            out.unfamiliar(&variant);
        }
        let sent = body.string("prompt");
        for result in body.list("tool_use_results") {
            let outcome = match &*result.string("status") {
                _ if sent == INTERRUPTED => Outcome::Interrupted,
                _ if &*variant == "CancelledToolUses" => Outcome::Refused,
                "Success" => Outcome::Succeeded,
                _ => Outcome::Failed(None),
            };
            let blocks = result.list("content");
            let blocks = blocks
                .iter()
                .map(|block| block.embedded(if block.has("Json") { "Json" } else { "Text" }));
            calls.result(&result.string("tool_use_id"), outcome, &Vec::from_iter(blocks), out);
        }
        match &*sent {
            "" | DENIED => {}
            INTERRUPTED => out.notice(Notice::Interrupt, ""),
            typed => calls.prompt(typed, out),
        }
    }
}
