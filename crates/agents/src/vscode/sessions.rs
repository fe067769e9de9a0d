//! The three places in which VS Code has kept the same document for a session.

use std::io;

use segue_session::hash;

use super::log::{Node, replay};
use super::requests;
use crate::database::{Database, unfamiliar};
use crate::format::{Reads, Signature};
use crate::json::{Fields, Raw};
use crate::listing::{Asked, Held};
use crate::output::{Output, fill};
use crate::{Checked, Format, Transcript, document, editor};

pub(super) static LOG: Format = Format {
    locations: &[
        "workspaceStorage/*/chatSessions/{id}.jsonl",
        "globalStorage/emptyWindowChatSessions/{id}.jsonl",
    ],
    is_resumable: false,
    ..Format::new(
        "Mutation logs",
        Checked::Samples,
        Signature::Document(|first| {
            first.get("kind") == Some(0) && first.object("v").has("requests")
        }),
        Reads::Whole(read_log),
    )
};

pub(super) static SNAPSHOT: Format = Format {
    locations: &[
        "workspaceStorage/*/chatSessions/{id}.json",
        "globalStorage/emptyWindowChatSessions/{id}.json",
    ],
    is_resumable: false,
    ..Format::new(
        "Snapshots and exports",
        Checked::Samples,
        Signature::Document(|session| {
            session.has("requests")
                && (session.has("responderUsername") || session.has("creationDate"))
        }),
        Reads::Whole(read_snapshot),
    )
};

pub(super) static DATABASE: Format = Format {
    locations: &["workspaceStorage/*/state.vscdb"],
    sessions: Some(sessions),
    is_retired: true,
    is_resumable: false,
    ..Format::new(
        "Workspaces' databases, before March 2025",
        Checked::Docs,
        Signature::Tables(|database| editor::item(database, KEY).is_ok_and(|list| list.is_some())),
        Reads::Whole(read_stored),
    )
};

const KEY: &str = "interactive.sessions";

fn read_log(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let text = document::load(&transcript.path)?;
    let (session, damaged) = replay(&text);
    out.parsed.diagnostics.damaged_lines += damaged;
    if damaged > 0 {
        out.gap(&format!("{damaged} of the changes in its log"));
    }
    match session {
        Some(session) => read(transcript, session, out),
        None if text.trim().is_empty() => Ok(()),
        None => Err(unfamiliar("its first line is half-written, or not the whole session")),
    }
}

fn read_snapshot(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let text = document::load(&transcript.path)?;
    document::parse(&text)?;
    read(transcript, Node::Json(&text), out)
}

fn stored(list: &str) -> impl Iterator<Item = (Fields<'_>, &str)> {
    let all: Vec<Raw<'_>> = serde_json::from_str(list).unwrap_or_default();
    all.into_iter().map(|session| (Fields::parse(session.get()), session.get()))
}

fn sessions(database: &Database, asked: &Asked<'_>) -> io::Result<Vec<Held>> {
    let list = editor::item(database, KEY)?.unwrap_or_default();
    let held = |(session, json): (Fields<'_>, &str)| {
        Some(Held {
            id: session
                .first(&["sessionId"])
                .filter(|id| asked.only.is_none_or(|only| only == id))?
                .into_owned(),
            records: session.items("requests").len() as u64,
            updated: session
                .time("lastMessageDate")
                .or(session.time("creationDate"))
                .unwrap_or_default(),
            version: hash(&json),
            ..Held::default()
        })
    };
    Ok(stored(&list).filter_map(held).collect())
}

fn read_stored(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let list = editor::item(&Database::open(&transcript.path)?, KEY)?.unwrap_or_default();
    let found =
        stored(&list).find(|(session, _)| session.string("sessionId") == transcript.name.id());
    read(transcript, Node::Json(found.ok_or(io::ErrorKind::NotFound)?.1), out)
}

fn read(transcript: &Transcript, mut session: Node<'_>, out: &mut Output<'_>) -> io::Result<()> {
    if matches!(session.member("requests"), Node::Json("null")) {
        return Err(unfamiliar("it has no requests"));
    }
    let requests = std::mem::take(session.member("requests").items());
    let json = session.to_json();
    let about = Fields::parse(&json);
    let header = out.header();
    fill(&mut header.id, about.text("sessionId").as_deref());
    fill(&mut header.title, about.text("customTitle").as_deref());
    header.started = about.time("creationDate");
    header.updated = about.time("lastMessageDate");
    header.cwd = (editor::path_in(&about, "workingDirectory"))
        .or_else(|| editor::workspace_of(&transcript.path))
        .or_else(|| requests::folder(&Fields::parse(&requests.first()?.to_json())));
    let mut chat = requests::Chat::default();
    for request in &requests {
        if let Some(request) = out.record(&request.to_json()) {
            requests::read(&request, &mut chat, out);
        }
        if out.stopped {
            break;
        }
    }
    Ok(())
}
