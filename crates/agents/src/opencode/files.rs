//! Sessions in JSON: a file for each record, as before 1.2, or one that was exported.

use std::io;
use std::path::{Path, PathBuf};

use super::messages::{Conversation, MOVE};
use crate::format::{Reads, Signature};
use crate::json::Fields;
use crate::output::Output;
use crate::walk::children;
use crate::{Checked, Format, Transcript, document};

pub(super) static STORAGE: Format = Format {
    locations: &["storage/session/*/{id}.json"],
    companions: |session| {
        Vec::from_iter(folder(
            session,
            "message",
            &session.file_stem().unwrap_or_default().to_string_lossy(),
        ))
    },
    ..Format::new(
        "A JSON file per record, before 1.2",
        Checked::Samples,
        Signature::Document(|info| info.string("id").starts_with("ses_") && info.has("projectID")),
        Reads::Whole(read_storage),
    )
};

pub(super) static EXPORT: Format = Format {
    is_resumable: false,
    ..Format::new(
        "An export",
        Checked::Samples,
        Signature::Document(|export| {
            export.has("messages") && export.object("info").string("id").starts_with("ses_")
        }),
        Reads::Whole(read_export),
    )
};

/// The folder of the messages or parts that belong to this id.
fn folder(session: &Path, kind: &str, id: &str) -> Option<PathBuf> {
    Some(session.ancestors().nth(3)?.join(kind).join(id))
}

/// Each record in the folder with its id, in order of id.
fn records(folder: Option<PathBuf>) -> Vec<(String, String)> {
    let files = folder.iter().flat_map(|folder| children(folder));
    let mut records: Vec<_> = files
        .filter_map(|(name, path)| {
            Some((name.strip_suffix(".json")?.to_owned(), document::sidecar(&path)))
        })
        .collect();
    records.sort();
    records
}

fn read_storage(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let path = &transcript.path;
    let info = document::load(&transcript.path)?;
    let mut conversation = Conversation::begin(&document::parse(&info)?, None, out);
    let mut messages = records(folder(path, "message", transcript.name.id()));
    // One that is half-written has no time, and is the latest.
    messages.sort_by_cached_key(|(_, json)| {
        Fields::parse(json).object("time").get("created").unwrap_or(u64::MAX)
    });
    for (id, json) in &messages {
        if let Some(message) = out.record(json) {
            let parts: Vec<String> =
                records(folder(path, "part", id)).into_iter().map(|(_, json)| json).collect();
            conversation.message(id, &message, &parts, out);
        }
    }
    Ok(())
}

fn read_export(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let text = document::load(&transcript.path)?;
    let export = document::parse(&text)?;
    let first_move = export.list("messages").into_iter().find(|entry| entry.string("type") == MOVE);
    let mut conversation = Conversation::begin(&export.object("info"), first_move.as_ref(), out);
    for item in export.items("messages") {
        let Some(message) = out.record(item.get()) else { continue };
        let info = message.object("info");
        let parts = message.items("parts");
        match message.text("type") {
            Some(kind) => conversation.entry(&message.string("id"), &kind, &message, out),
            None => conversation.message(
                &info.string("id"),
                &info,
                &Vec::from_iter(parts.iter().map(|part| part.get())),
                out,
            ),
        }
    }
    out.parsed.bytes = text.len() as u64;
    Ok(())
}
