//! Copies all that can be read of a damaged database into a new one.

use jiff::Timestamp;
use segue_session::{Event, Line, ParseResult, Redacted, SessionName};

use crate::block::Area;
use crate::read::Texts;
use crate::recover::MAX_GAP;
use crate::sessions::{parsed, session_name};
use crate::{Batch, LastRead, Recovery, Result, SessionId, SessionUpdate, Store, StoredSession};

/// How the gaps that damage leaves in a session end.
const LOST: &str = "lost when the store was damaged";

/// Copies the sessions, memories and tombstones, and counts them in `recovery`.
pub(crate) fn salvage(
    old: &Store,
    new: &Store,
    now: Timestamp,
    recovery: &mut Recovery,
) -> Result<()> {
    let mut forgotten = old.forgotten().unwrap_or_default();
    forgotten.extend(new.folder.forgotten_names());
    new.add_forgotten(&forgotten, now)?;
    new.keep_tombstones(&old.tombstones().unwrap_or_default())?;
    new.revise(|memories| {
        let mut revisions = old.forgotten_revisions().unwrap_or_default().into_iter();
        revisions.try_for_each(|(id, hashes)| memories.add_tombstones(&id, &hashes))
    })?;
    new.dismiss(&old.dismissed().unwrap_or_default(), now)?;
    recovery.memories = new.salvage_memories(old, &forgotten)?;
    let mut id = 0;
    let mut last_found = 0;
    while id < last_found + MAX_GAP {
        id += 1;
        let Some((batch, update)) = session(old, SessionId(id)) else {
            continue;
        };
        last_found = id;
        if forgotten.contains(&update.name) || new.stored(&update.name)?.is_some() {
            continue;
        }
        if update.parsed.diagnostics.gaps.iter().any(|gap| gap.ends_with(LOST)) {
            recovery.in_part += 1;
        } else {
            recovery.whole += 1;
        }
        new.commit(batch, update)?;
    }
    Ok(())
}

/// What can be read of one session. It comes back with no cursor and the oldest of versions, so that it is read again if it can be.
fn session(old: &Store, id: SessionId) -> Option<(Batch, SessionUpdate)> {
    let row = old.with_id(id).unwrap_or_default();
    let (name, mut parsed) = parse_result(old, id, row.as_ref())?;

    let mut batch = Batch::new_generation(None);
    let mut last_line = Line(0);
    read_intact_blocks(old, id, Area::Current, |event| {
        last_line = event.line;
        batch.push(&Redacted::again(event));
    });
    let mut superseded = 0;
    read_intact_blocks(old, id, Area::Superseded, |event| {
        superseded += 1;
        batch.push_superseded(&Redacted::again(event));
    });
    parsed.last_line = parsed.last_line.max(last_line);

    let mut source = LastRead::default();
    let gaps = &mut parsed.diagnostics.gaps;
    match &row {
        None => gaps.push(format!("which turns were rewound, {LOST}")),
        Some(row) => {
            if row.extent != batch.extent() || superseded < row.superseded.events {
                gaps.push(format!("some events, {LOST}"));
            }
            row.source.note_if_partial(&mut parsed);
            parsed.branch = row.branch.clone();
            source.path = row.source.path.clone();
            source.machine = row.source.machine.clone();
        }
    }
    let update = SessionUpdate {
        name,
        source,
        checkout: row.as_ref().and_then(|row| old.checkout(row.checkout?).ok()?),
        metadata: row.map(|row| row.metadata).unwrap_or_default(),
        parsed: Redacted::again(parsed),
        cursor: Vec::new(),
        files: old.files(id).unwrap_or_default(),
        fixes: Vec::new(),
        lost: None,
        fold: None,
    };
    Some((batch, update))
}

/// A session's name and parse result, or as much of that as its row repeats.
fn parse_result(
    old: &Store,
    id: SessionId,
    row: Option<&StoredSession>,
) -> Option<(SessionName, ParseResult)> {
    let found = old.rows("SELECT name, reading FROM readings WHERE session = ?", [id.0], |row| {
        Ok((session_name(row)?, parsed(row, "reading")?))
    });
    if let Some(found) = found.unwrap_or_default().pop() {
        return Some(found);
    }
    let StoredSession { name, metadata, .. } = row?;
    let mut parsed = ParseResult::default();
    parsed.header.cwd = metadata.cwd.clone();
    parsed.header.parent = metadata.parent.clone();
    parsed.header.started = metadata.started;
    parsed.header.updated = metadata.updated;
    Some((name.clone(), parsed))
}

/// Passes on the events of each block in an area that can still be read.
fn read_intact_blocks(old: &Store, id: SessionId, area: Area, mut sink: impl FnMut(Event<'_>)) {
    let sql = "SELECT first_event FROM blocks WHERE session = ? AND first_event >= ? AND first_event < ? ORDER BY 1";
    let numbers = area.numbers();
    let starts = old.rows(sql, [id.0, numbers.start, numbers.end], |row| Ok(row.get::<_, u32>(0)?));
    for start in starts.unwrap_or_default() {
        if let Ok(mut block) = old.block(id, start, Texts::With) {
            block.drain().flatten().for_each(&mut sink);
        }
    }
}
