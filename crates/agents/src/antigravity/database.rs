//! The database of one conversation, whose steps are protocol buffers.

use std::io;

use jiff::Timestamp;
use prost::Message;

use super::project;
use super::steps::{Status, Step, Steps};
use crate::database::Database;
use crate::format::{Reads, Signature};
use crate::output::Output;
use crate::{Checked, Format, Transcript};

pub(super) static FORMAT: Format = Format {
    locations: &["conversations/{id}.db"],
    describe: project::describe,
    ..Format::new(
        "Conversations' databases",
        Checked::Samples,
        Signature::Tables(|database| database.has("trajectory_meta").unwrap_or(false)),
        Reads::Whole(read),
    )
};

/// The protocol buffer of one step, with the fields that segue uses.
#[derive(Message)]
struct Payload {
    #[prost(int32, tag = "1")]
    kind: i32,
    #[prost(int32, tag = "4")]
    status: i32,
    #[prost(message, required, tag = "5")]
    metadata: Metadata,
    #[prost(message, optional, tag = "19")]
    input: Option<Input>,
    #[prost(message, optional, tag = "20")]
    reply: Option<Reply>,
    #[prost(message, required, tag = "140")]
    tool: Generic,
}

#[derive(Message)]
struct Metadata {
    #[prost(message, optional, tag = "1")]
    created: Option<Seconds>,
    #[prost(int32, tag = "3")]
    source: i32,
}

#[derive(Message)]
struct Seconds {
    #[prost(int64, tag = "1")]
    seconds: i64,
}

#[derive(Message)]
struct Input {
    #[prost(string, tag = "2")]
    text: String,
    #[prost(message, repeated, tag = "3")]
    items: Vec<Words>,
}

#[derive(Message)]
struct Words {
    #[prost(string, tag = "1")]
    text: String,
}

#[derive(Message)]
struct Reply {
    #[prost(string, tag = "1")]
    text: String,
    #[prost(message, repeated, tag = "7")]
    calls: Vec<Call>,
    #[prost(string, tag = "8")]
    shown: String,
}

#[derive(Message)]
struct Call {
    #[prost(string, tag = "2")]
    name: String,
    #[prost(string, tag = "3")]
    arguments: String,
}

#[derive(Message)]
struct Generic {
    #[prost(message, required, tag = "2")]
    result: Words,
}

fn read(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let database = Database::open(&transcript.path)?;
    let mut steps = Steps::default();
    for index in
        database.rows("SELECT idx FROM steps ORDER BY idx", [], |row| row.get::<_, i64>(0))?
    {
        let bytes = database
            .bytes("SELECT step_payload FROM steps WHERE idx = ?", [index])?
            .unwrap_or_default();
        if !out.begin_record(bytes.len()) {
            break;
        }
        let Ok(payload) = Payload::decode(&*bytes).inspect_err(|_| out.damaged()) else { continue };
        let time = payload
            .metadata
            .created
            .as_ref()
            .and_then(|created| Timestamp::from_second(created.seconds).ok());
        let step = step(payload, out);
        steps.take(index as u64, time, step, out);
    }
    Ok(())
}

fn step(payload: Payload, out: &mut Output<'_>) -> Step<'static> {
    const MODEL: i32 = 2;
    const IMPLICIT_USER: i32 = 3;
    let status = match payload.status {
        2 => Status::Running,
        6 | 12 => Status::Stopped,
        7 => Status::Failed,
        _ => Status::Done,
    };
    match (payload.kind, payload.input, payload.reply) {
        (14, Some(Input { text, items }), _) => {
            let text = if text.is_empty() {
                items.into_iter().map(|item| item.text).collect()
            } else {
                text
            };
            if payload.metadata.source == IMPLICIT_USER {
                Step::Notice(text.into())
            } else {
                Step::User(text.into())
            }
        }
        (15, _, Some(Reply { text, shown, calls })) => {
            let calls = calls.into_iter().map(|call| (call.name, call.arguments)).collect();
            Step::Reply(if shown.is_empty() { text } else { shown }.into(), calls)
        }
        (17, ..) => Step::Error("".into()),
        (15 | 23 | 90 | 98 | 101, ..) => Step::Empty,
        _ if payload.metadata.source == MODEL || payload.kind == 132 => {
            Step::Result(status, None, payload.tool.result.text.into())
        }
        (other, ..) => {
            out.unfamiliar(&format!("step of type {other}"));
            Step::Empty
        }
    }
}
