//! The index's rows in SQLite: its segments, their spans, and the backlog.

use std::collections::BTreeMap;
use std::ops::Range;

use rusqlite::{Connection, OptionalExtension, Row, Transaction, params};
use segue_search::TERMS_VERSION;
use tantivy::DocId;

use super::SessionSet;
use crate::sessions::unsigned;
use crate::{Result, SessionId, Store};

const SEGMENT_COLUMNS: &str = "id, name, terms_version, documents, live_documents";
const SPAN_COLUMNS: &str =
    "session, first_event, end_event, bytes, first_document, end_document, segment";

/// Consecutive events of one session.
#[derive(Clone, Debug)]
pub(super) struct EventRun {
    pub(super) session: SessionId,
    pub(super) events: Range<u32>,
    /// The size of their text.
    pub(super) bytes: u64,
}

/// Indexed events, with their documents in a segment. Events that cannot be searched for have none.
#[derive(Clone, Debug)]
pub(super) struct Span {
    pub(super) run: EventRun,
    pub(super) documents: Range<DocId>,
}

/// A segment as the database describes it.
#[derive(Clone, Debug)]
pub(super) struct SegmentRow {
    pub(super) id: i64,
    pub(super) name: String,
    pub(super) terms_version: u16,
    pub(super) documents: u32,
    /// The documents that are in a span. The rest are of removed sessions, or were indexed again elsewhere.
    pub(super) live_documents: u32,
}

/// A segment whose files are written, and which the database does not know yet.
pub(super) struct NewSegment {
    pub(super) name: String,
    pub(super) documents: u32,
    pub(super) spans: Vec<Span>,
}

/// What some sessions have in one segment.
pub(super) struct Part {
    pub(super) segment: SegmentRow,
    /// In order of document.
    pub(super) spans: Vec<Span>,
}

/// Where all events of some sessions were at one moment.
pub(super) struct Layout {
    pub(super) parts: Vec<Part>,
    /// In the order of their arrival.
    pub(super) backlog: Vec<EventRun>,
}

impl SegmentRow {
    /// Whether text gave other terms when it was written.
    pub(super) fn is_outdated(&self) -> bool {
        self.terms_version < TERMS_VERSION
    }

    pub(super) fn dead_documents(&self) -> u32 {
        self.documents.saturating_sub(self.live_documents)
    }
}

impl Part {
    pub(super) fn bytes(&self) -> u64 {
        self.spans.iter().map(|span| span.run.bytes).sum()
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = EventRun> {
        self.spans.iter().map(|span| span.run.clone())
    }
}

impl Store {
    pub(super) fn layout(&self, sessions: SessionSet<'_>) -> Result<Layout> {
        let mut connection = self.connection();
        // In one transaction, so that events on their way from the backlog to a span are seen exactly once.
        let sql = connection.transaction()?;
        Ok(Layout { parts: read_parts(&sql, sessions)?, backlog: read_backlog(&sql, sessions)? })
    }

    pub(super) fn backlog(&self, sessions: SessionSet<'_>) -> Result<Vec<EventRun>> {
        read_backlog(&self.connection(), sessions)
    }

    /// Every segment, the oldest first.
    pub(super) fn segments(&self) -> Result<Vec<SegmentRow>> {
        self.rows(&format!("SELECT {SEGMENT_COLUMNS} FROM segments ORDER BY id"), [], segment_row)
    }

    /// The spans of all sessions in a segment, in order of document.
    pub(super) fn spans_in(&self, segment: &SegmentRow) -> Result<Vec<Span>> {
        let query =
            format!("SELECT {SPAN_COLUMNS} FROM spans WHERE segment = ? ORDER BY first_document");
        self.rows(&query, [segment.id], span)
    }

    /// The repository or folder that a session began in. It says which sessions are likely to be
    /// searched together, and has no bearing on any answer.
    pub(super) fn neighbourhood(&self, session: SessionId) -> Result<Option<String>> {
        let query = "SELECT coalesce(places.place ->> 'common', places.place ->> 'root') \
                     FROM sessions JOIN places ON places.id = sessions.place WHERE sessions.id = ?";
        let connection = self.connection();
        let found = connection.prepare_cached(query)?.query_row([session.0], |row| row.get(0));
        Ok(found.optional()?.flatten())
    }

    /// Records a segment that was built from the backlog, and takes its events out of the backlog.
    pub(super) fn add_segment(&self, segment: &NewSegment) -> Result<()> {
        self.write(|sql| {
            for Span { run, .. } in &segment.spans {
                remove_from_backlog(sql, run)?;
            }
            insert_segment(sql, segment)
        })
    }

    /// Puts a merged segment in the place of those that went into it.
    pub(super) fn replace_segments(&self, old: &[SegmentRow], merged: &NewSegment) -> Result<()> {
        self.write(|sql| {
            for segment in old {
                sql.execute("DELETE FROM segments WHERE id = ?", [segment.id])?;
            }
            insert_segment(sql, merged)
        })
    }

    /// Gives up a segment. The events of all its sessions go back into the backlog.
    pub(super) fn discard_segment(&self, segment: &SegmentRow) -> Result<()> {
        self.write(|sql| {
            let requeue = "INSERT INTO backlog (session, first_event, end_event, bytes) \
                           SELECT session, first_event, end_event, bytes FROM spans WHERE segment = ?";
            sql.execute(requeue, [segment.id])?;
            sql.execute("DELETE FROM segments WHERE id = ?", [segment.id])?;
            Ok(())
        })
    }

    /// Moves these parts back into the backlog, and leaves the rest of their segments alone.
    pub(super) fn requeue(&self, parts: &[&Part]) -> Result<()> {
        self.write(|sql| {
            let mut requeue = sql.prepare(
                "INSERT INTO backlog (session, first_event, end_event, bytes) \
                 SELECT session, first_event, end_event, bytes FROM spans WHERE session = ? AND first_event = ?",
            )?;
            let mut delete = sql.prepare("DELETE FROM spans WHERE session = ? AND first_event = ?")?;
            for run in parts.iter().flat_map(|part| part.runs()) {
                requeue.execute([run.session.0, run.events.start])?;
                delete.execute([run.session.0, run.events.start])?;
            }
            Ok(())
        })
    }
}

fn read_parts(sql: &Connection, sessions: SessionSet<'_>) -> Result<Vec<Part>> {
    let mut query = sql.prepare_cached(&format!(
        "SELECT {SPAN_COLUMNS} FROM spans WHERE session BETWEEN ? AND ?"
    ))?;
    let mut by_segment: BTreeMap<i64, Vec<Span>> = BTreeMap::new();
    for ids in sessions.id_ranges() {
        let mut rows = query.query([ids.start(), ids.end()])?;
        while let Some(row) = rows.next()? {
            by_segment.entry(row.get(6)?).or_default().push(span(row)?);
        }
    }
    let mut query =
        sql.prepare_cached(&format!("SELECT {SEGMENT_COLUMNS} FROM segments WHERE id = ?"))?;
    let mut parts = Vec::new();
    for (id, mut spans) in by_segment {
        spans.sort_by_key(|span| span.documents.start);
        let segment = query.query_row([id], |row| Ok(segment_row(row)))??;
        parts.push(Part { segment, spans });
    }
    Ok(parts)
}

fn read_backlog(sql: &Connection, sessions: SessionSet<'_>) -> Result<Vec<EventRun>> {
    // A store of format 1 still has the rows of sessions that were removed.
    let mut query = sql.prepare_cached(
        "SELECT session, first_event, end_event, bytes, sequence FROM backlog \
         WHERE session BETWEEN ? AND ? AND EXISTS (SELECT 1 FROM sessions WHERE id = session)",
    )?;
    let mut by_sequence: BTreeMap<i64, EventRun> = BTreeMap::new();
    for ids in sessions.id_ranges() {
        let mut rows = query.query([ids.start(), ids.end()])?;
        while let Some(row) = rows.next()? {
            by_sequence.insert(row.get(4)?, event_run(row)?);
        }
    }
    Ok(by_sequence.into_values().collect())
}

fn insert_segment(sql: &Transaction<'_>, segment: &NewSegment) -> Result<()> {
    if segment.documents == 0 {
        return Ok(());
    }
    let id = sql
        .prepare_cached("INSERT INTO segments (name, terms_version, documents) VALUES (?, ?, ?)")?
        .insert(params![segment.name, TERMS_VERSION, segment.documents])?;
    // A session may have been removed while its events were being indexed.
    let mut insert = sql.prepare_cached(&format!(
        "INSERT INTO spans ({SPAN_COLUMNS}) SELECT id, ?2, ?3, ?4, ?5, ?6, ?7 FROM sessions WHERE id = ?1"
    ))?;
    for Span { run, documents } in segment.spans.iter().filter(|span| !span.documents.is_empty()) {
        insert.execute(params![
            run.session.0,
            run.events.start,
            run.events.end,
            run.bytes.cast_signed(),
            documents.start,
            documents.end,
            id
        ])?;
    }
    Ok(())
}

/// The run begins where a row of the backlog does. If a segment filled up, it ends inside one.
fn remove_from_backlog(sql: &Transaction<'_>, run: &EventRun) -> Result<()> {
    const BEGINS_IN_RUN: &str = "session = ?1 AND first_event >= ?2 AND first_event < ?3";
    let values = [run.session.0, run.events.start, run.events.end];
    sql.prepare_cached(&format!("DELETE FROM backlog WHERE {BEGINS_IN_RUN} AND end_event <= ?3"))?
        .execute(values)?;
    sql.prepare_cached(&format!(
        "UPDATE backlog SET first_event = ?3, bytes = bytes * (end_event - ?3) / (end_event - first_event) \
         WHERE {BEGINS_IN_RUN}"
    ))?
    .execute(values)?;
    Ok(())
}

fn event_run(row: &Row<'_>) -> Result<EventRun> {
    Ok(EventRun {
        session: SessionId(row.get(0)?),
        events: row.get(1)?..row.get(2)?,
        bytes: unsigned(row, 3)?,
    })
}

fn span(row: &Row<'_>) -> Result<Span> {
    Ok(Span { run: event_run(row)?, documents: row.get(4)?..row.get(5)? })
}

fn segment_row(row: &Row<'_>) -> Result<SegmentRow> {
    Ok(SegmentRow {
        id: row.get(0)?,
        name: row.get(1)?,
        terms_version: row.get(2)?,
        documents: row.get(3)?,
        live_documents: row.get(4)?,
    })
}
