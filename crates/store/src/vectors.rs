//! The vectors of windows and of memories. All are of one space: another model's replace them.

use std::ops::Range;

use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension, Row, Transaction, params};
use segue_search::meaning::{QueryVector, Vector, VectorBlock};
use segue_session::SessionName;
use serde::{Deserialize, Serialize};

use crate::memories::to_json;
use crate::records::{Memory, MemoryId};
use crate::sessions::{blob, unsigned};
use crate::wire::{decode, encode};
use crate::{Error, Result, ScopeId, SessionId, SessionSet, Store, StoredSession};

/// The key of the note that holds the [`Space`].
const SPACE: &str = "space";

/// What made the vectors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Space {
    pub identity: String,
    pub windows_version: u32,
    /// The model's vector for a fixed sentence. It tells the same model under another name, and another
    /// model under the same name.
    pub probe: Vec<u8>,
}

/// How far a session has been embedded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Embedded {
    pub events: u32,
    pub message_bytes: u64,
}

/// The name of a stored [`VectorBlock`]. A block never changes, so a server can keep it under this key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorBlockKey {
    id: i64,
    pub session: u32,
    /// How far the session is embedded with this block.
    pub end: Embedded,
}

/// A memory's vector, on its way into the store.
pub struct MemoryVector<'a> {
    pub id: &'a MemoryId,
    /// The hash of the text that was embedded, which shows whether the memory has been edited since.
    pub text_hash: u64,
    pub vector: Vector,
}

/// How near a memory is to a query.
pub struct MemorySimilarity {
    pub number: i64,
    pub text_hash: u64,
    pub similarity: f32,
}

impl Embedded {
    /// The size of the session's messages that have no vectors yet.
    pub fn bytes_left(self, stored: &StoredSession) -> u64 {
        stored.extent.message_bytes.saturating_sub(self.message_bytes)
    }
}

impl Store {
    /// What made the vectors. `None` until the user has asked for embeddings.
    pub fn space(&self) -> Result<Option<Space>> {
        read_space(&self.connection())
    }

    /// Records another name for the model that made the vectors, and keeps them.
    pub fn rename_space(&self, space: &Space) -> Result<()> {
        self.write(|sql| write_space(sql, space))
    }

    /// Records another model, and removes all vectors.
    pub fn replace_space(&self, space: &Space) -> Result<()> {
        self.write(|sql| {
            sql.execute_batch("DELETE FROM strips; DELETE FROM memory_vectors")?;
            write_space(sql, space)
        })
    }

    /// The blocks of these sessions, each session's in order.
    pub fn vector_blocks(&self, sessions: SessionSet<'_>) -> Result<Vec<VectorBlockKey>> {
        let sql = "SELECT id, session, events, message_bytes FROM strips \
                   WHERE session BETWEEN ? AND ? ORDER BY session, events";
        let mut keys = Vec::new();
        for ids in sessions.id_ranges() {
            keys.extend(self.rows(sql, [ids.start(), ids.end()], key)?);
        }
        Ok(keys)
    }

    /// How far each of these sessions is embedded, if at all.
    pub fn embedded(&self, sessions: SessionSet<'_>) -> Result<HashMap<u32, Embedded>> {
        Ok(self.vector_blocks(sessions)?.into_iter().map(|key| (key.session, key.end)).collect())
    }

    /// The blocks of a session under any id, which includes those from before it was last replaced.
    pub fn vector_blocks_of(&self, name: &SessionName) -> Result<Vec<VectorBlockKey>> {
        let sql = "SELECT id, session, events, message_bytes FROM strips WHERE name = ? ORDER BY session, events";
        self.rows(sql, [name.as_str()], key)
    }

    /// The block with this key. It is empty if it has gone meanwhile.
    pub fn vector_block(&self, key: &VectorBlockKey) -> Result<VectorBlock> {
        let block = |row: &Row<'_>| {
            Ok(VectorBlock { windows: decode(blob(row, 0)?)?, vectors: row.get(1)? })
        };
        let mut found =
            self.rows("SELECT windows, vectors FROM strips WHERE id = ?", [key.id], block)?;
        Ok(found.pop().unwrap_or_default())
    }

    /// Adds the block that takes a session's embedding over this range.
    ///
    /// Fails with [`Error::WriteConflict`] if the session or the space has changed, or if the session is no
    /// longer embedded exactly to the start of the range.
    pub fn add_vector_block(
        &self,
        space: &Space,
        stored: &StoredSession,
        range: Range<Embedded>,
        block: &VectorBlock,
    ) -> Result<()> {
        let name = stored.name.as_str();
        let SessionId(id) = stored.id;
        let Embedded { events, message_bytes } = range.end;
        self.write_in(space, |sql| {
            let query = "SELECT (SELECT coalesce(max(events), 0) FROM strips WHERE session = ?1) \
                         FROM sessions WHERE id = ?1";
            let done = sql.prepare_cached(query)?.query_row([id], |row| row.get(0)).optional()?;
            if done != Some(range.start.events) {
                return Err(Error::WriteConflict);
            }
            let windows = encode(&block.windows);
            sql.prepare_cached("INSERT INTO strips VALUES (NULL, ?, ?, ?, ?, ?, ?)")?.execute(
                params![name, id, events, message_bytes.cast_signed(), windows, block.vectors],
            )?;
            // The blocks under its earlier ids were kept only to be used again.
            if events == stored.extent.events {
                sql.prepare_cached("DELETE FROM strips WHERE name = ? AND session != ?")?
                    .execute((name, id))?;
            }
            Ok(())
        })
    }

    /// For each memory with this scope id that has a vector, by id, the hash of the text that was embedded.
    pub fn embedded_memories(&self, ScopeId(scope_id): ScopeId) -> Result<HashMap<String, u64>> {
        let sql =
            "SELECT id, hash FROM memories JOIN memory_vectors ON memory = id WHERE shelf = ?";
        let rows = self.rows(sql, [scope_id], |row| Ok((row.get(0)?, unsigned(row, 1)?)))?;
        Ok(rows.into_iter().collect())
    }

    /// Stores the vectors of those memories that still exist.
    pub fn add_memory_vectors(&self, space: &Space, vectors: &[MemoryVector<'_>]) -> Result<()> {
        self.write_in(space, |sql| {
            let mut add = sql.prepare_cached(
                "REPLACE INTO memory_vectors SELECT id, ?2, ?3 FROM memories WHERE id = ?1",
            )?;
            for MemoryVector { id, text_hash, vector } in vectors {
                add.execute((id.as_str(), text_hash.cast_signed(), &vector.0))?;
            }
            Ok(())
        })
    }

    /// Compares a query with each embedded memory of a scope id. `None` if a vector has other dimensions.
    pub fn compare_memories(
        &self,
        ScopeId(scope_id): ScopeId,
        query: &QueryVector,
    ) -> Result<Option<Vec<MemorySimilarity>>> {
        let sql = "SELECT number, hash, vector FROM memories JOIN memory_vectors ON memory = id WHERE shelf = ?";
        let compared = self.rows(sql, [scope_id], |row| {
            let Some(similarity) = query.similarity(blob(row, 2)?) else { return Ok(None) };
            Ok(Some(MemorySimilarity {
                number: row.get(0)?,
                text_hash: unsigned(row, 1)?,
                similarity,
            }))
        })?;
        Ok(compared.into_iter().collect())
    }

    /// Writes only if the vectors are still of this space.
    fn write_in(
        &self,
        space: &Space,
        work: impl FnOnce(&Transaction<'_>) -> Result<()>,
    ) -> Result<()> {
        self.write(|sql| {
            if read_space(sql)?.as_ref() == Some(space) {
                work(sql)
            } else {
                Err(Error::WriteConflict)
            }
        })
    }
}

/// What is embedded of a memory.
pub fn text_to_embed(memory: &Memory) -> String {
    match &memory.reason {
        Some(reason) => format!("{}\n{reason}", memory.text),
        None => memory.text.clone(),
    }
}

fn read_space(sql: &Connection) -> Result<Option<Space>> {
    let note = sql
        .prepare_cached("SELECT value FROM notes WHERE key = ?")?
        .query_row([SPACE], |row| row.get::<_, Vec<u8>>(0));
    Ok(note.optional()?.and_then(|json| serde_json::from_slice(&json).ok()))
}

fn write_space(sql: &Transaction<'_>, space: &Space) -> Result<()> {
    sql.execute("REPLACE INTO notes VALUES (?, ?)", (SPACE, to_json(space).into_bytes()))?;
    Ok(())
}

fn key(row: &Row<'_>) -> Result<VectorBlockKey> {
    let end = Embedded { events: row.get(2)?, message_bytes: unsigned(row, 3)? };
    Ok(VectorBlockKey { id: row.get(0)?, session: row.get(1)?, end })
}
