//! Looks memories up. What a hook asks goes by an index, and has a limit if it reads whole memories.

use foldhash::{HashMap, HashSet};
use rusqlite::{Connection, Row};
use segue_session::SessionName;

use super::{ScopeId, from_json, id_at, term_key};
use crate::records::{Kind, Memory, MemoryId, Named, Revision, Revisions, Status, wording};
use crate::sessions::unsigned;
use crate::{Result, Store};

/// A filter for the active memories under one scope id.
#[derive(Clone, Copy)]
pub struct ActiveMemories<'a> {
    pub scope_id: ScopeId,
    /// Those for this branch count beside those for all. Empty for no branch.
    pub branch: &'a str,
    /// Whether it picks those that are pinned, or the others.
    pub pinned: bool,
}

/// A memory that has or once had some wording.
pub struct KnownWording {
    pub id: MemoryId,
    pub scope_id: ScopeId,
    /// `None` if it was forgotten.
    pub memory: Option<Memory>,
}

impl Store {
    /// Every scope id that has a memory. Its cost grows with the number of projects.
    pub fn scope_ids(&self) -> Result<Vec<ScopeId>> {
        // Each step skips to the next scope id, where DISTINCT would go through every memory.
        let sql = "WITH RECURSIVE used(shelf) AS (SELECT min(shelf) FROM memories UNION ALL \
                   SELECT (SELECT min(shelf) FROM memories WHERE shelf > used.shelf) FROM used WHERE shelf NOT NULL) \
                   SELECT shelf FROM used WHERE shelf NOT NULL";
        self.rows(sql, [], |row| Ok(ScopeId(row.get(0)?)))
    }

    /// Whether there is any memory under a scope id.
    pub fn has_memories(&self, ScopeId(scope_id): ScopeId) -> Result<bool> {
        let sql = "SELECT 1 FROM memories WHERE shelf = ?";
        Ok(self.connection().prepare_cached(sql)?.exists([scope_id])?)
    }

    /// The memories under a scope id or under all, in the order in which they were last changed.
    pub fn memories(&self, scope_id: Option<ScopeId>) -> Result<Vec<Memory>> {
        let Some(ScopeId(scope_id)) = scope_id else {
            return self.rows("SELECT body FROM memories ORDER BY number", [], from_json);
        };
        self.rows(
            "SELECT body FROM memories WHERE shelf = ? ORDER BY number",
            [scope_id],
            from_json,
        )
    }

    /// The ids of the memories under a scope id.
    pub fn memory_ids(&self, ScopeId(scope_id): ScopeId) -> Result<Vec<MemoryId>> {
        self.rows("SELECT id FROM memories WHERE shelf = ?", [scope_id], |row| id_at(row, 0))
    }

    pub fn memory(&self, id: &MemoryId) -> Result<Option<Memory>> {
        memory(&self.connection(), id)
    }

    /// The memories whose ids have a prefix, which is in lower case.
    pub fn memories_with_prefix(&self, prefix: &str) -> Result<Vec<Memory>> {
        self.rows(
            "SELECT body FROM memories WHERE id >= ?1 AND id < ?1 || '~'",
            [prefix],
            from_json,
        )
    }

    /// The memories that a session recorded, or that come from it.
    pub fn memories_of(&self, session: &SessionName) -> Result<Vec<Memory>> {
        of_session(&self.connection(), session.as_str())
    }

    /// Whether an id is a memory's, or a forgotten one's.
    pub fn is_memory_id_used(&self, id: &MemoryId) -> Result<bool> {
        is_used(&self.connection(), id)
    }

    pub fn forgotten_memories(&self) -> Result<HashSet<MemoryId>> {
        let ids = self.rows("SELECT id FROM forgotten_memories", [], |row| id_at(row, 0))?;
        Ok(HashSet::from_iter(ids))
    }

    pub fn revisions(&self, id: &MemoryId) -> Result<Revisions> {
        revisions(&self.connection(), id)
    }

    /// The proposals that a sync made of a memory's displaced wordings. They are forgotten with it.
    pub fn other_wordings(&self, id: &MemoryId) -> Result<Vec<Memory>> {
        other_wordings(&self.connection(), id)
    }

    /// The hashes of every memory's revisions.
    pub fn revision_hashes(&self) -> Result<HashMap<MemoryId, Vec<u64>>> {
        self.hashes_in("revisions")
    }

    /// The hashes of the revisions that were forgotten, here or elsewhere.
    pub fn forgotten_revisions(&self) -> Result<HashMap<MemoryId, Vec<u64>>> {
        self.hashes_in("forgotten_revisions")
    }

    fn hashes_in(&self, table: &str) -> Result<HashMap<MemoryId, Vec<u64>>> {
        let mut all = HashMap::<_, Vec<_>>::default();
        self.rows(&format!("SELECT memory, hash FROM {table}"), [], |row| {
            all.entry(id_at(row, 0)?).or_default().push(unsigned(row, 1)?);
            Ok(())
        })?;
        Ok(all)
    }

    /// The memories, in any project, that have or once had the [`wording`] of a text.
    pub fn with_wording(&self, text: &str) -> Result<Vec<KnownWording>> {
        with_wording(&self.connection(), text)
    }

    /// The newest active memories of a kind.
    pub fn newest_active(
        &self,
        filter: ActiveMemories<'_>,
        kind: Kind,
        limit: usize,
    ) -> Result<Vec<Memory>> {
        let ActiveMemories { scope_id: ScopeId(scope_id), branch, pinned } = filter;
        let sql = "SELECT body FROM memories WHERE (shelf, status, pinned, kind) = (?, 'active', ?, ?) \
                   AND branch IN ('', ?) ORDER BY updated DESC LIMIT ?";
        self.rows(sql, (scope_id, pinned, kind.name(), branch, sql_limit(limit)), from_json)
    }

    /// The number of active memories, counting no further than the limit.
    pub fn count_active(&self, filter: ActiveMemories<'_>, limit: usize) -> Result<usize> {
        let ActiveMemories { scope_id: ScopeId(scope_id), branch, pinned } = filter;
        let sql = "SELECT count(*) FROM (SELECT 1 FROM memories WHERE (shelf, status, pinned) = (?, 'active', ?) \
                   AND branch IN ('', ?) LIMIT ?)";
        let parameters = (scope_id, pinned, branch, sql_limit(limit));
        let count = self.rows(sql, parameters, |row| Ok(row.get::<_, u32>(0)?))?.pop();
        Ok(count.unwrap_or_default() as usize)
    }

    /// The numbers of the newest memories that have a term.
    pub fn postings(
        &self,
        ScopeId(scope_id): ScopeId,
        term: &str,
        limit: usize,
    ) -> Result<Vec<i64>> {
        let sql =
            "SELECT memory FROM postings WHERE term = ? AND shelf = ? ORDER BY memory DESC LIMIT ?";
        self.rows(sql, (term_key(term), scope_id, sql_limit(limit)), |row| Ok(row.get(0)?))
    }

    /// The memory that a posting names. `None` if it has been changed since, which gives it a new number.
    pub fn memory_numbered(&self, number: i64) -> Result<Option<Memory>> {
        Ok(self.rows("SELECT body FROM memories WHERE number = ?", [number], from_json)?.pop())
    }
}

fn sql_limit(limit: usize) -> i64 {
    i64::try_from(limit).unwrap_or(i64::MAX)
}

// A transaction asks the rest too.

pub(super) fn memory(sql: &Connection, id: &MemoryId) -> Result<Option<Memory>> {
    let mut query = sql.prepare_cached("SELECT body FROM memories WHERE id = ?")?;
    let mut found: Vec<Memory> =
        query.query_and_then([id.as_str()], from_json)?.collect::<Result<_>>()?;
    Ok(found.pop())
}

pub(super) fn is_used(sql: &Connection, id: &MemoryId) -> Result<bool> {
    let query = "SELECT 1 FROM memories WHERE id = ?1 UNION ALL SELECT 1 FROM forgotten_memories WHERE id = ?1";
    Ok(sql.prepare_cached(query)?.exists([id.as_str()])?)
}

pub(super) fn of_session(sql: &Connection, session: &str) -> Result<Vec<Memory>> {
    sql.prepare_cached("SELECT body FROM memories WHERE session = ? ORDER BY number")?
        .query_and_then([session], from_json)?
        .collect()
}

pub(super) fn with_wording(sql: &Connection, text: &str) -> Result<Vec<KnownWording>> {
    let query = "SELECT body, wordings.shelf, memory FROM wordings LEFT JOIN memories ON id = memory WHERE wording = ?";
    let known = |row: &Row<'_>| {
        let is_forgotten = row.get_ref(0)?.as_str().is_err();
        Ok(KnownWording {
            id: id_at(row, 2)?,
            scope_id: ScopeId(row.get(1)?),
            memory: if is_forgotten { None } else { Some(from_json(row)?) },
        })
    };
    sql.prepare_cached(query)?.query_and_then([wording(text).cast_signed()], known)?.collect()
}

pub(super) fn revisions(sql: &Connection, id: &MemoryId) -> Result<Revisions> {
    let mut query = sql.prepare_cached("SELECT body FROM revisions WHERE memory = ?")?;
    let all: Vec<Revision> =
        query.query_and_then([id.as_str()], from_json)?.collect::<Result<_>>()?;
    Ok(Revisions::new(all))
}

/// A displaced wording counts only as long as it waits for review, unpinned and unedited.
pub(super) fn other_wordings(sql: &Connection, id: &MemoryId) -> Result<Vec<Memory>> {
    let mut others = Vec::new();
    for Revision { memory: then, .. } in revisions(sql, id)?.displaced() {
        let Some(now) = revisions(sql, &then.id)?.memory() else { continue };
        let is_unedited = now.text == then.text && now.reason == then.reason;
        if now.status == Status::Proposed && !now.pinned && is_unedited {
            others.push(now);
        }
    }
    Ok(others)
}
