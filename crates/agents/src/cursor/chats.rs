//! The database that Cursor's program keeps for each chat: blobs by hash, and a root that lists the messages.

use std::io;

use prost::Message;

use super::messages::{Messages, Results};
use super::project;
use crate::database::{Database, unfamiliar};
use crate::format::{Reads, Signature};
use crate::json::Fields;
use crate::output::{Output, fill};
use crate::{Checked, Format, Transcript, document, editor};

pub(super) static FORMAT: Format = Format {
    locations: &["chats/*/{id}/store.db"],
    companions: |path| vec![path.with_file_name("meta.json")],
    ..Format::new(
        "The program's databases",
        Checked::Docs,
        Signature::Tables(|database| {
            ["blobs", "meta"].iter().all(|table| database.has(table).unwrap_or(false))
        }),
        Reads::Whole(read),
    )
};

/// The blob that lists a chat's messages.
#[derive(Message)]
struct Root {
    #[prost(bytes = "vec", repeated, tag = "1")]
    messages: Vec<Vec<u8>>,
    #[prost(string, repeated, tag = "9")]
    workspaces: Vec<String>,
    #[prost(bytes = "vec", repeated, tag = "13")]
    archives: Vec<Vec<u8>>,
}

/// What a compaction took out of the root.
#[derive(Message)]
struct Archive {
    #[prost(bytes = "vec", repeated, tag = "1")]
    messages: Vec<Vec<u8>>,
}

fn read(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let database = Database::open(&transcript.path)?;
    let blob = |id: &str| {
        Ok::<_, io::Error>(
            database.bytes("SELECT data FROM blobs WHERE id = ?", [id])?.unwrap_or_default(),
        )
    };
    let meta = database.text("SELECT value FROM meta WHERE key = '0'", [])?.unwrap_or_default();
    let meta = hex::decode(meta).map_err(|_| unfamiliar("its meta row is not hexadecimal"))?;
    let meta = String::from_utf8_lossy(&meta);
    let beside = document::sidecar(&transcript.path.with_file_name("meta.json"));
    let meta = Fields::parse(&meta);
    let beside = Fields::parse(&beside);
    if !meta.0.is_empty() && !meta.has("latestRootBlobId") {
        return Err(unfamiliar("it names no root"));
    }
    let root = Root::decode(&*blob(&meta.string("latestRootBlobId"))?)
        .map_err(|_| unfamiliar("its root may be encrypted"))?;

    let header = out.header();
    fill(&mut header.id, meta.text("agentId").as_deref());
    fill(&mut header.title, meta.text("name").as_deref().filter(|name| *name != "New Agent"));
    fill(&mut header.model, meta.text("lastUsedModel").as_deref());
    fill(&mut header.parent, meta.object("subagentInfo").text("parentAgentId").as_deref());
    header.cwd = (beside.first(&["cwd"]).map(String::from))
        .or_else(|| editor::path_of(root.workspaces.first()?))
        .or_else(|| {
            project::of_transcript_with(transcript.path.ancestors().nth(4)?, transcript.name.id())
        });
    header.started = meta.time("createdAt");
    header.updated =
        beside.time("updatedAtMs").or(transcript.file_metadata().map(|(_, time)| time));

    let mut ids = Vec::new();
    for archive in &root.archives {
        ids.extend(Archive::decode(&*blob(&hex::encode(archive))?).unwrap_or_default().messages);
    }
    // The first messages stay at the top of the root, and so come before all that was archived.
    let mut messages = Messages::default();
    let mut preamble = 0;
    for id in &root.messages {
        let json = String::from_utf8_lossy(&blob(&hex::encode(id))?).into_owned();
        let message = Fields::parse(&json);
        let is_context = message.content("content").trim_start().starts_with("<user_info>")
            && !json.contains("<user_query>");
        if message.string("role") != "system" && !is_context {
            break;
        }
        preamble += 1;
    }
    ids.retain(|id| !root.messages[..preamble].contains(id));
    for id in root.messages[..preamble].iter().chain(&ids).chain(&root.messages[preamble..]) {
        let bytes = blob(&hex::encode(id))?;
        if let Some(message) = out.record(&String::from_utf8_lossy(&bytes)) {
            messages.message(&message.string("role"), &message, Results::Recorded, out);
        }
        if out.stopped {
            return Ok(());
        }
    }
    let is_unreadable =
        out.line().0 > 0 && out.parsed.diagnostics.damaged_lines == out.line().0 as usize;
    if is_unreadable { Err(unfamiliar("its messages may be encrypted")) } else { Ok(()) }
}
