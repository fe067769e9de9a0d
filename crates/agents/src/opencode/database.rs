//! The tables of 1.x and 2.x, which share a file. It holds credentials too, in tables that are never read.

use std::collections::BTreeMap;
use std::io;

use jiff::Timestamp;
use segue_session::hash;

use super::messages::{Conversation, MOVE};
use crate::database::{Database, text, unfamiliar};
use crate::format::{Reads, Signature};
use crate::json::Fields;
use crate::listing::{Asked, Held};
use crate::output::Output;
use crate::{Checked, Format, Transcript};

pub(super) static FORMAT: Format = Format {
    locations: &["opencode*.db"],
    sessions: Some(sessions),
    ..Format::new(
        "Database, 1.x and 2.x",
        Checked::Program("1.19.5, 2.2.5"),
        Signature::Tables(recognises),
        Reads::Whole(read),
    )
};

/// The major version whose tables hold a session.
#[derive(Clone, Copy, PartialEq)]
enum Generation {
    First,
    Second,
}

impl Generation {
    /// The names of the tables of its sessions and of their messages.
    fn tables(self) -> (&'static str, &'static str) {
        if self == Self::First { ("session", "message") } else { ("session_v2", "session_message") }
    }

    /// When a session's last message last changed. Earlier ones do so only together with it.
    fn last_change(self) -> &'static str {
        match self {
            Self::First => {
                "SELECT max(m.time_updated, coalesce((SELECT max(time_updated) FROM part WHERE message_id = m.id), 0))
                 FROM message m WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 1"
            }
            Self::Second => "SELECT time_updated FROM session_message WHERE session_id = s.id ORDER BY seq DESC LIMIT 1",
        }
    }
}

fn recognises(database: &Database) -> bool {
    let has = |table| database.has(table).unwrap_or(false);
    has("session_v2") || (has("session") && has("part"))
}

fn sessions(database: &Database, asked: &Asked<'_>) -> io::Result<Vec<Held>> {
    Ok(generations(database, asked.only)?.into_values().map(|(_, held)| held).collect())
}

/// Each session, with the version whose tables to read. 2.x copies the sessions of 1.x under their
/// ids, and either may go on with one afterwards.
fn generations(
    database: &Database,
    only: Option<&str>,
) -> io::Result<BTreeMap<String, (Generation, Held)>> {
    let mut all = BTreeMap::<_, (Generation, Held)>::new();
    let mut is_known = false;
    for generation in [Generation::First, Generation::Second] {
        let (sessions, messages) = generation.tables();
        if !database.has(sessions)? {
            continue;
        }
        is_known = true;
        let query = format!(
            "SELECT id, time_updated, revert, title, (SELECT count(*) FROM {messages} WHERE session_id = s.id), ({})
             FROM {sessions} s WHERE {}",
            generation.last_change(),
            if only.is_some() { "id = ?" } else { "? IS NULL" },
        );
        let rows = database.rows(&query, [only], |row| {
            let (touched, records, changed): (i64, i64, Option<i64>) =
                (row.get(1)?, row.get(4)?, row.get(5)?);
            Ok(Held {
                id: row.get(0)?,
                records: records as u64,
                updated: Timestamp::from_millisecond(touched.max(changed.unwrap_or(0)))
                    .unwrap_or_default(),
                version: hash(&(sessions, touched, text(row, 2)?, text(row, 3)?, records, changed)),
                ..Held::default()
            })
        })?;
        for held in rows {
            if all
                .get(&held.id)
                .is_none_or(|(_, first)| held.records > 0 && first.updated <= held.updated)
            {
                all.insert(held.id.clone(), (generation, held));
            }
        }
    }
    if is_known { Ok(all) } else { Err(unfamiliar("it has no table of sessions")) }
}

fn read(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let database = Database::open(&transcript.path)?;
    let id = transcript.name.id();
    let (generation, _) =
        generations(&database, Some(id))?.remove(id).ok_or(io::ErrorKind::NotFound)?;
    let (sessions, messages) = generation.tables();
    let query = format!(
        "SELECT json_object('id', id, 'parentID', parent_id, 'directory', directory, 'title', title, 'revert', revert,
                            'time', json_object('created', time_created)) FROM {sessions} WHERE id = ?"
    );
    let info = database.text(&query, [id])?.unwrap_or_default();
    // Ids hold a clock that wraps around.
    let (kind, order) =
        if generation == Generation::First { ("''", "time_created, id") } else { ("type", "seq") };
    let query = format!("SELECT id, {kind} FROM {messages} WHERE session_id = ? ORDER BY {order}");
    let data = format!("SELECT data FROM {messages} WHERE id = ?");
    let rows = database.rows(&query, [id], |row| Ok((text(row, 0)?, text(row, 1)?)))?;
    let first_move = match rows.iter().find(|(_, kind)| kind == MOVE) {
        Some((message, _)) => database.text(&data, [message])?,
        None => None,
    };
    let first_move = first_move.as_deref().map(Fields::parse);
    let mut conversation = Conversation::begin(&Fields::parse(&info), first_move.as_ref(), out);
    for (message, kind) in rows {
        if out.stopped {
            break;
        }
        let json = database.text(&data, [&message])?.unwrap_or_default();
        let Some(fields) = out.record(&json) else { continue };
        if generation == Generation::Second {
            conversation.entry(&message, &kind, &fields, out);
            continue;
        }
        let query = "SELECT data FROM part WHERE message_id = ? ORDER BY time_created, id";
        let parts = database.rows(query, [&message], |row| text(row, 0))?;
        conversation.message(&message, &fields, &parts, out);
    }
    Ok(())
}
