//! The vectors of windows and of memories. All are of one space: another model's replace them.

use crate::records::{Memory, MemoryId};
use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension, Transaction, params};
use segue_search::meaning::{Vector, VectorBlock};
use segue_session::SessionName;
use serde::{Deserialize, Serialize};

use crate::memories::to_json;
use crate::sessions::blob;
use crate::wire::{decode, encode};
use crate::{Error, Result, ScopeId, SessionId, Sessions, Store, StoredSession};

const SPACE: &str = "space";

/// What made the vectors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Space {
    pub identity: String,
    pub windows_version: u32,
    /// Its vector for a fixed sentence, by which it is known under another name, and another under its name.
    pub probe: Vec<u8>,
}

/// How far a session has been embedded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Embedded {
    pub events: u32,
    pub message_bytes: u64,
}

/// A strip, which never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorBlockKey {
    id: i64,
    pub session: u32,
    pub end: Embedded,
}

impl Store {
    /// `None` until the user has asked for embeddings.
    pub fn space(&self) -> Result<Option<Space>> {
        space(&self.connection())
    }

    /// Unless `keeps_vectors`, all that there are go.
    pub fn set_space(&self, space: &Space, keeps_vectors: bool) -> Result<()> {
        self.write(|sql| {
            if !keeps_vectors {
                sql.execute_batch("DELETE FROM strips; DELETE FROM memory_vectors")?;
            }
            Ok(sql
                .execute("REPLACE INTO notes VALUES (?, ?)", (SPACE, to_json(space).into_bytes()))
                .map(drop)?)
        })
    }

    /// The blocks of these sessions, each session's in order.
    pub fn vector_blocks(&self, sessions: Sessions<'_>) -> Result<Vec<VectorBlockKey>> {
        let sql = "SELECT id, session, events, message_bytes FROM strips \
                   WHERE session BETWEEN ? AND ? ORDER BY session, events";
        let mut keys = Vec::new();
        for ids in sessions.id_ranges() {
            keys.extend(self.rows(sql, [ids.start(), ids.end()], key)?);
        }
        Ok(keys)
    }

    /// How far each of these sessions is embedded, if at all.
    pub fn embedded(&self, sessions: Sessions<'_>) -> Result<HashMap<u32, Embedded>> {
        Ok(self.vector_blocks(sessions)?.into_iter().map(|key| (key.session, key.end)).collect())
    }

    /// The blocks of a session under any id, which includes those from before it was last replaced.
    pub fn vector_blocks_of(&self, name: &SessionName) -> Result<Vec<VectorBlockKey>> {
        let sql = "SELECT id, session, events, message_bytes FROM strips WHERE name = ? ORDER BY session, events";
        self.rows(sql, [name.as_str()], key)
    }

    /// It is empty if it has gone meanwhile.
    pub fn vector_block(&self, key: &VectorBlockKey) -> Result<VectorBlock> {
        let each = |row: &rusqlite::Row<'_>| {
            Ok(VectorBlock { windows: decode(blob(row, 0)?)?, vectors: row.get(1)? })
        };
        Ok(self
            .rows("SELECT windows, vectors FROM strips WHERE id = ?", [key.id], each)?
            .pop()
            .unwrap_or_default())
    }

    /// Fails with [`Error::WriteConflict`] if the session or the space has changed, or it is no longer at `from`.
    pub fn add_vector_block(
        &self,
        (space, stored): (&Space, &StoredSession),
        (from, to): (Embedded, Embedded),
        vector_block: &VectorBlock,
    ) -> Result<()> {
        self.write_in(space, |sql| {
            let (name, SessionId(id)) = (stored.name.as_str(), stored.id);
            let now = "SELECT (SELECT coalesce(max(events), 0) FROM strips WHERE (name, session) = (?1, ?2)) FROM sessions WHERE id = ?2";
            if sql.prepare_cached(now)?.query_row((name, id), |row| row.get(0)).optional()? != Some(from.events) {
                return Err(Error::WriteConflict);
            }
            let row = params![name, id, to.events, to.message_bytes.cast_signed(), encode(&vector_block.windows), vector_block.vectors];
            sql.prepare_cached("INSERT INTO strips VALUES (NULL, ?, ?, ?, ?, ?, ?)")?.execute(row)?;
            if to.events == stored.extent.events {
                sql.prepare_cached("DELETE FROM strips WHERE name = ? AND session != ?")?.execute((name, id))?;
            }
            Ok(())
        })
    }

    /// The hash of the text that each memory's vector is of.
    pub fn embedded_memories(&self) -> Result<HashMap<String, u64>> {
        let each =
            |row: &rusqlite::Row<'_>| Ok((row.get(0)?, row.get::<_, i64>(1)?.cast_unsigned()));
        Ok(self.rows("SELECT memory, hash FROM memory_vectors", [], each)?.into_iter().collect())
    }

    pub fn add_memory_vectors(
        &self,
        space: &Space,
        vectors: &[(&MemoryId, u64, Vector)],
    ) -> Result<()> {
        self.write_in(space, |sql| {
            let mut add = sql.prepare_cached(
                "REPLACE INTO memory_vectors SELECT id, ?2, ?3 FROM memories WHERE id = ?1",
            )?;
            vectors.iter().try_for_each(|(id, hash, vector)| {
                Ok(add.execute((id.as_str(), hash.cast_signed(), &vector.0)).map(drop)?)
            })
        })
    }

    /// Each memory's number, the hash of the text that was embedded, and what `score` makes of its vector.
    pub fn score_memories<T>(
        &self,
        ScopeId(scope_id): ScopeId,
        score: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<(i64, u64, T)>> {
        let sql = "SELECT number, hash, vector FROM memories JOIN memory_vectors ON memory = id WHERE shelf = ?";
        self.rows(sql, [scope_id], |row| {
            Ok((row.get(0)?, row.get::<_, i64>(1)?.cast_unsigned(), score(blob(row, 2)?)))
        })
    }

    fn write_in(
        &self,
        wanted: &Space,
        work: impl FnOnce(&Transaction<'_>) -> Result<()>,
    ) -> Result<()> {
        self.write(|sql| {
            if space(sql)?.as_ref() == Some(wanted) { work(sql) } else { Err(Error::WriteConflict) }
        })
    }
}

/// What is embedded of a memory.
pub fn text_to_embed(memory: &Memory) -> String {
    memory.reason.iter().fold(memory.text.clone(), |text, reason| format!("{text}\n{reason}"))
}

fn space(sql: &Connection) -> Result<Option<Space>> {
    let note = sql
        .prepare_cached("SELECT value FROM notes WHERE key = ?")?
        .query_row([SPACE], |row| row.get::<_, Vec<u8>>(0));
    Ok(note.optional()?.and_then(|json| serde_json::from_slice(&json).ok()))
}

fn key(row: &rusqlite::Row<'_>) -> Result<VectorBlockKey> {
    let end =
        Embedded { events: row.get(2)?, message_bytes: row.get::<_, i64>(3)?.cast_unsigned() };
    Ok(VectorBlockKey { id: row.get(0)?, session: row.get(1)?, end })
}
