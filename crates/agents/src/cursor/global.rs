//! The editor's one database for all projects. It runs to gigabytes, and is only ever read by key.

use std::cmp::Reverse;
use std::io;

use foldhash::HashMap;
use segue_session::hash;

use super::{bubbles, project};
use crate::database::{Database, text, unfamiliar};
use crate::format::{Reads, Signature};
use crate::json::{Fields, Text};
use crate::listing::{Asked, Held};
use crate::output::Output;
use crate::{Checked, Format, Transcript};

pub(super) static FORMAT: Format = Format {
    locations: &["globalStorage/state.vscdb"],
    sessions: Some(sessions),
    is_resumable: false,
    ..Format::new(
        "The editor's database",
        Checked::Samples,
        Signature::Tables(recognises),
        Reads::Whole(read),
    )
};

const VALUE: &str = "SELECT value FROM cursorDiskKV WHERE key = ?";
const LENGTH: &str = "SELECT octet_length(value), rowid FROM cursorDiskKV WHERE key = ?";

/// So many of the latest conversations are looked into even if their rows seem the same.
const ALWAYS_READ: usize = 32;

fn recognises(database: &Database) -> bool {
    signs(database, None).is_ok_and(|all| !all.is_empty())
}

/// Each conversation's id, and what the length and the number of its row tell without the row being read.
fn signs(database: &Database, only: Option<&str>) -> io::Result<Vec<(String, u64)>> {
    let first = format!("composerData:{}", only.unwrap_or_default());
    let last = if only.is_some() { &first } else { "composerData;" };
    let query = "SELECT substr(key, 14), octet_length(value), rowid FROM cursorDiskKV WHERE key BETWEEN ? AND ?";
    database.rows(query, [&first, last], |row| {
        Ok((text(row, 0)?, hash(&(row.get::<_, Option<i64>>(1)?, row.get::<_, i64>(2)?))))
    })
}

fn sessions(database: &Database, asked: &Asked<'_>) -> io::Result<Vec<Held>> {
    let mut before: Vec<&Held> = asked.before.iter().collect();
    before.sort_by_key(|held| Reverse((held.records > 0, held.updated)));
    let older: HashMap<&str, &Held> =
        before.into_iter().skip(ALWAYS_READ).map(|held| (&*held.id, held)).collect();
    let each = |(id, sign): (String, u64)| match older.get(&*id).filter(|held| held.sign == sign) {
        Some(held) => Ok((*held).clone()),
        None => Ok(Held { sign, ..held(database, id)? }),
    };
    signs(database, asked.only)?.into_iter().map(each).collect()
}

fn held(database: &Database, id: String) -> io::Result<Held> {
    let json = database.text(VALUE, [format!("composerData:{id}")])?.unwrap_or_default();
    let composer = Fields::parse(&json);
    let mut held = bubbles::held(&composer, id);
    let headers = composer.list("fullConversationHeadersOnly");
    // A call's result arrives in its own row, and leaves the conversation's as it is.
    for header in headers.iter().rev().take(4) {
        let key = format!("bubbleId:{}:{}", held.id, header.string("bubbleId"));
        let row = database.rows(LENGTH, [key], |row| {
            Ok((row.get::<_, Option<i64>>(0)?, row.get::<_, i64>(1)?))
        })?;
        held.version = hash(&(held.version, row));
    }
    // One with neither list is in a new format, unless it is a draft. Reading it says so.
    let is_unfamiliar = composer.has("name")
        && !composer.has("fullConversationHeadersOnly")
        && !composer.has("conversation");
    held.records += headers.len() as u64 + u64::from(is_unfamiliar);
    held.subagents = composer
        .get::<Vec<Text<'_>>>("subComposerIds")
        .into_iter()
        .flatten()
        .map(Text::into_string)
        .collect();
    Ok(held)
}

fn read(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let database = Database::open(&transcript.path)?;
    let id = transcript.name.id();
    let json =
        database.text(VALUE, [format!("composerData:{id}")])?.ok_or(io::ErrorKind::NotFound)?;
    let composer = crate::document::parse(&json)?;
    if !composer.has("fullConversationHeadersOnly") && !composer.has("conversation") {
        return Err(unfamiliar(&format!("the conversation {id} has no list of messages")));
    }
    let keys = composer
        .list("fullConversationHeadersOnly")
        .into_iter()
        .map(|header| format!("bubbleId:{id}:{}", header.string("bubbleId")));
    let mut rows = keys.map(|key| database.text(VALUE, [key])).peekable();
    let first = rows.peek().and_then(|row| row.as_ref().ok()?.as_deref());
    out.header().cwd = project::of_composer(
        &composer,
        Fields::parse(first.unwrap_or_default()),
        &database,
        transcript,
    )?;
    let inline =
        composer.items("conversation").into_iter().map(|bubble| Ok(Some(bubble.get().to_owned())));
    if rows.peek().is_some() {
        bubbles::read(&composer, rows, out)
    } else {
        bubbles::read(&composer, inline, out)
    }
}
