//! Looks memories up. What a hook asks goes by an index, and has a limit if it reads whole memories.

use crate::records::{Kind, Memory, MemoryId, Named, Revisions};
use foldhash::{HashMap, HashSet};
use segue_session::SessionName;

use super::write::{history, other_wordings, worded};
use super::{ScopeId, Worded, from_json, id_at, term_key};
use crate::sessions::unsigned;
use crate::{Result, Store};

impl Store {
    /// The shelves that have a memory on them.
    pub fn scope_ids(&self) -> Result<Vec<ScopeId>> {
        // Each step skips to the next shelf, where DISTINCT would go through every memory.
        let sql = "WITH RECURSIVE used(shelf) AS (SELECT min(shelf) FROM memories UNION ALL \
                   SELECT (SELECT min(shelf) FROM memories WHERE shelf > used.shelf) FROM used WHERE shelf NOT NULL) \
                   SELECT shelf FROM used WHERE shelf NOT NULL";
        self.rows(sql, [], |row| Ok(ScopeId(row.get(0)?)))
    }

    /// All on a shelf, or on all shelves, in the order in which they were last changed.
    pub fn memories(&self, scope_id: Option<ScopeId>) -> Result<Vec<Memory>> {
        match scope_id {
            Some(ScopeId(scope_id)) => self.rows(
                "SELECT body FROM memories WHERE shelf = ? ORDER BY number",
                [scope_id],
                from_json,
            ),
            None => self.rows("SELECT body FROM memories ORDER BY number", [], from_json),
        }
    }

    pub fn memory_ids(&self) -> Result<Vec<MemoryId>> {
        self.rows("SELECT id FROM memories ORDER BY id", [], |row| id_at(row, 0))
    }

    /// `start` is in lower case.
    pub fn memories_from(&self, start: &str, limit: u32) -> Result<Vec<Memory>> {
        self.rows(
            "SELECT body FROM memories WHERE id >= ?1 AND id < ?1 || '~' LIMIT ?2",
            (start, limit),
            from_json,
        )
    }

    pub fn memories_of(&self, session: &SessionName) -> Result<Vec<Memory>> {
        self.rows(
            "SELECT body FROM memories WHERE session = ? ORDER BY number",
            [session.as_str()],
            from_json,
        )
    }

    pub fn is_forgotten_memory(&self, id: &MemoryId) -> Result<bool> {
        Ok(self
            .connection()
            .prepare_cached("SELECT 1 FROM forgotten_memories WHERE id = ?")?
            .exists([id.as_str()])?)
    }

    pub fn forgotten_memories(&self) -> Result<HashSet<MemoryId>> {
        Ok(HashSet::from_iter(
            self.rows("SELECT id FROM forgotten_memories", [], |row| id_at(row, 0))?,
        ))
    }

    pub fn history(&self, id: &MemoryId) -> Result<Revisions> {
        history(&self.connection(), id)
    }

    /// The proposals that would be forgotten with it.
    pub fn other_wordings(&self, id: &MemoryId) -> Result<Vec<Memory>> {
        other_wordings(&self.connection(), id)
    }

    /// The memory as each of its revisions had it, oldest first.
    pub fn revisions(&self, id: &MemoryId) -> Result<Vec<Memory>> {
        Ok(self.history(id)?.revisions().iter().map(|revision| revision.memory.clone()).collect())
    }

    pub fn revision_hashes(&self) -> Result<HashMap<MemoryId, Vec<u64>>> {
        let mut all = HashMap::<_, Vec<_>>::default();
        self.rows("SELECT memory, hash FROM revisions", [], |row| {
            all.entry(id_at(row, 0)?).or_default().push(unsigned(row, 1)?);
            Ok(())
        })?;
        Ok(all)
    }

    pub fn worded(&self, text: &str) -> Result<Vec<Worded>> {
        worded(&self.connection(), text)
    }

    /// The newest active memories of a kind that hold on this branch.
    pub fn newest_active(
        &self,
        (ScopeId(scope_id), branch): (ScopeId, &str),
        kind: Kind,
        pinned: bool,
        limit: usize,
    ) -> Result<Vec<Memory>> {
        let sql = "SELECT body FROM memories WHERE (shelf, status, pinned, kind) = (?, 'active', ?, ?) \
                   AND branch IN ('', ?) ORDER BY updated DESC LIMIT ?";
        self.rows(sql, (scope_id, pinned, kind.name(), branch, limit as i64), from_json)
    }

    /// How many active memories hold on this branch, counting no further than the limit.
    pub fn count_active(
        &self,
        (ScopeId(scope_id), branch): (ScopeId, &str),
        pinned: bool,
        limit: usize,
    ) -> Result<usize> {
        let sql = "SELECT count(*) FROM (SELECT 1 FROM memories WHERE (shelf, status, pinned) = (?, 'active', ?) \
                   AND branch IN ('', ?) LIMIT ?)";
        let counts = self
            .rows(sql, (scope_id, pinned, branch, limit as i64), |row| Ok(row.get::<_, u32>(0)?))?;
        Ok(counts.into_iter().sum::<u32>() as usize)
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
        self.rows(sql, (term_key(term), scope_id, limit as i64), |row| Ok(row.get(0)?))
    }

    /// `None` if it has been changed since the number was looked up.
    pub fn memory_numbered(&self, number: i64) -> Result<Option<Memory>> {
        Ok(self.rows("SELECT body FROM memories WHERE number = ?", [number], from_json)?.pop())
    }
}
