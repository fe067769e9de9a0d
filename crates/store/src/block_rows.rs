//! The rows of the `blocks` and `texts` tables, and the index's backlog of them.

use std::ops::Range;

use rusqlite::{OptionalExtension, Row, Transaction, params};
use segue_session::Line;

use crate::block::{Area, Block, PackedBlock};
use crate::sessions::blob;
use crate::{Error, Result, SessionId, Store};

/// About the most text in one row of the index's backlog.
const BACKLOG_ROW_BYTES: u64 = 16 << 20;

impl Store {
    /// The blocks in one area of a session, in order and without their texts.
    pub(crate) fn packed_blocks(&self, session: SessionId, area: Area) -> Result<Vec<PackedBlock>> {
        let sql = "SELECT first_event - ?2, first_message, first_line, entries, hash \
                   FROM blocks LEFT JOIN texts ON id = blocks.text \
                   WHERE session = ?1 AND first_event >= ?2 AND first_event < ?3 ORDER BY first_event";
        let numbers = area.numbers();
        self.rows(sql, [session.0, numbers.start, numbers.end], |row| {
            Ok(PackedBlock {
                first_event: row.get(0)?,
                first_message: row.get(1)?,
                first_line: Line(row.get(2)?),
                records: row.get(3)?,
                hash: row.get(4)?,
                text: None,
            })
        })
    }

    /// Decompresses a block, with its text.
    pub(crate) fn unpack(&self, packed: &PackedBlock) -> Result<Block> {
        let text = match &packed.text {
            Some(text) => Block::unpack_text(text)?,
            None => {
                let copy = |row: &Row<'_>| Ok(blob(row, 0)?.to_vec());
                let mut found =
                    self.rows("SELECT text FROM texts WHERE hash = ?", [packed.hash], copy)?;
                // It was there when the block was listed, so another process has removed the block.
                Block::unpack_text(&found.pop().ok_or(Error::WriteConflict)?)?
            }
        };
        Ok(Block {
            first_event: packed.first_event,
            first_message: packed.first_message,
            records: Block::unpack_records(&packed.records)?,
            text: Some(text),
        })
    }
}

/// Writes blocks into an area that holds `stored_events` already. The first may replace the area's last,
/// and then the id of that one's text is returned.
pub(crate) fn write_blocks(
    sql: &Transaction<'_>,
    session: SessionId,
    area: Area,
    blocks: &[PackedBlock],
    stored_events: u32,
) -> Result<Vec<i64>> {
    let mut loosened = Vec::new();
    if let Some(first) = blocks.first()
        && first.first_event < stored_events
    {
        loosened = remove_blocks(sql, session, area.place(first.first_event..stored_events))?;
    }
    for block in blocks {
        let text = text_id(sql, block)?;
        sql.prepare_cached("INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?)")?.execute(params![
            session.0,
            area.numbers().start + block.first_event,
            block.first_message,
            block.first_line.0,
            text,
            block.records
        ])?;
    }
    Ok(loosened)
}

/// The id of a block's text, which is stored unless another block has the same.
fn text_id(sql: &Transaction<'_>, block: &PackedBlock) -> Result<i64> {
    let mut find = sql.prepare_cached("SELECT id FROM texts WHERE hash = ?")?;
    if let Some(id) = find.query_row([block.hash], |row| row.get(0)).optional()? {
        return Ok(id);
    }
    let text = block.text.as_ref().ok_or(Error::WriteConflict)?;
    let mut insert = sql.prepare_cached("INSERT INTO texts (hash, text) VALUES (?, ?)")?;
    Ok(insert.insert(params![block.hash, text])?)
}

/// Removes the blocks that begin at these events, and returns the ids of their texts.
pub(crate) fn remove_blocks(
    sql: &Transaction<'_>,
    session: SessionId,
    events: Range<u32>,
) -> Result<Vec<i64>> {
    let mut delete = sql.prepare_cached(
        "DELETE FROM blocks WHERE session = ? AND first_event >= ? AND first_event < ? RETURNING text",
    )?;
    let texts = delete.query_map([session.0, events.start, events.end], |row| row.get(0))?;
    Ok(texts.collect::<rusqlite::Result<_>>()?)
}

/// Removes those of these texts that no block uses any more.
pub(crate) fn remove_unused_texts(sql: &Transaction<'_>, texts: &[i64]) -> Result<()> {
    for text in texts {
        sql.prepare_cached(
            "DELETE FROM texts WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM blocks WHERE text = ?1)",
        )?
        .execute([text])?;
    }
    Ok(())
}

/// Asks the index to take in these events, which have so many bytes of text. It shares out and
/// breaks off its work by rows, so many events get several.
pub(crate) fn write_backlog(
    sql: &Transaction<'_>,
    session: SessionId,
    events: Range<u32>,
    bytes: u64,
) -> Result<()> {
    if events.is_empty() {
        return Ok(());
    }
    let count = events.len() as u64;
    let rows = bytes.div_ceil(BACKLOG_ROW_BYTES).clamp(1, count);
    let start_of = |row: u64| events.start + (count * row / rows) as u32;
    let mut insert = sql.prepare_cached(
        "INSERT INTO backlog (session, first_event, end_event, bytes) VALUES (?, ?, ?, ?)",
    )?;
    for row in 0..rows {
        let share = (bytes / rows).cast_signed();
        insert.execute(params![session.0, start_of(row), start_of(row + 1), share])?;
    }
    Ok(())
}
