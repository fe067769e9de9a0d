//! Changes to memories, within one transaction.

use jiff::Timestamp;
use rusqlite::{Row, Transaction, params};
use segue_session::{Redacted, SessionName};

use super::{KnownWording, ScopeId, from_json, read, term_key, to_json};
use crate::commit::checkout_id;
use crate::forget::mark_unerased;
use crate::records::{Memory, MemoryId, MemoryScope, Named, Revision, Revisions, terms, wording};
use crate::{Error, Result, Store};

/// A transaction on the memories. No other process can change them while it lasts.
pub struct Memories<'a> {
    pub(super) sql: &'a Transaction<'a>,
}

impl Store {
    /// Changes memories in one transaction, which is on the disk when this returns.
    pub fn revise<T, E: From<Error>>(
        &self,
        work: impl FnOnce(&Memories<'_>) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        self.write_durably(|sql| work(&Memories::within(sql)))
    }
}

impl<'a> Memories<'a> {
    pub(crate) fn within(sql: &'a Transaction<'a>) -> Self {
        Self { sql }
    }

    pub fn get(&self, id: &MemoryId) -> Result<Option<Memory>> {
        read::memory(self.sql, id)
    }

    pub fn revisions(&self, id: &MemoryId) -> Result<Revisions> {
        read::revisions(self.sql, id)
    }

    /// See [`Store::with_wording`].
    pub fn with_wording(&self, text: &str) -> Result<Vec<KnownWording>> {
        read::with_wording(self.sql, text)
    }

    /// See [`Store::memories_of`].
    pub fn of_session(&self, session: &SessionName) -> Result<Vec<Memory>> {
        read::of_session(self.sql, session.as_str())
    }

    /// The scope id that a memory is filed under, or would be.
    pub fn scope_id(&self, memory: &Memory) -> Result<ScopeId> {
        Ok(match &memory.scope {
            MemoryScope::User => ScopeId::USER,
            MemoryScope::Workspace(name) => ScopeId::of_workspace(name),
            MemoryScope::Project | MemoryScope::Branch(_) => {
                ScopeId(checkout_id(self.sql, &memory.project)?)
            }
        })
    }

    /// Adds a new memory, under another id if its own has been used.
    pub fn add(&self, mut memory: Memory) -> Result<Memory> {
        while read::is_used(self.sql, &memory.id)? {
            memory.id = MemoryId::of(memory.id.as_str());
        }
        self.put(&memory)?;
        Ok(memory)
    }

    /// Appends a redacted revision that leads to this state, unless nothing has changed.
    pub fn put(&self, memory: &Memory) -> Result<()> {
        if let Some(revision) = self.revisions(&memory.id)?.next(memory) {
            self.merge(&memory.id, [Redacted::new(revision)])?;
        }
        Ok(())
    }

    /// Adds the revisions that are new, and returns all. `None` if none is new, or the memory was forgotten.
    pub fn merge(
        &self,
        id: &MemoryId,
        revisions: impl IntoIterator<Item = Redacted<Revision>>,
    ) -> Result<Option<Revisions>> {
        let insert = "INSERT INTO revisions SELECT ?1, ?2, ?3 WHERE NOT EXISTS (SELECT 1 FROM revisions \
                      WHERE (memory, hash) = (?1, ?2) UNION ALL SELECT 1 FROM forgotten_memories WHERE id = ?1 \
                      UNION ALL SELECT 1 FROM forgotten_revisions WHERE (memory, hash) = (?1, ?2))";
        let mut has_grown = false;
        for revision in revisions {
            let row = (id.as_str(), revision.hash.cast_signed(), to_json(&revision));
            if self.sql.prepare_cached(insert)?.execute(row)? > 0 {
                self.keep_wording(&revision.memory)?;
                has_grown = true;
            }
        }
        if !has_grown {
            return Ok(None);
        }
        let all = self.revisions(id)?;
        if let Some(latest) = all.memory() {
            self.index(&latest)?;
        }
        Ok(Some(all))
    }

    /// Removes a memory and its [other wordings](Store::other_wordings), and leaves tombstones.
    /// [`Store::erase`] then takes the text off the disk.
    pub fn forget(&self, id: &MemoryId, now: Timestamp) -> Result<()> {
        for other in read::other_wordings(self.sql, id)? {
            self.forget(&other.id, now)?;
        }
        let hashes = Vec::from_iter(self.revisions(id)?.revisions().iter().map(|it| it.hash));
        self.forget_revisions(id, &hashes, now)
    }

    /// Removes these revisions of a memory, and keeps them out. The memory is what the others make of it, or
    /// is forgotten if there are none.
    pub fn forget_revisions(&self, id: &MemoryId, hashes: &[u64], now: Timestamp) -> Result<()> {
        self.add_tombstones(id, hashes)?;
        let delete = "DELETE FROM revisions WHERE memory = ?1 \
                      AND hash IN (SELECT hash FROM forgotten_revisions WHERE memory = ?1)";
        let has_shrunk = self.sql.prepare_cached(delete)?.execute([id.as_str()])? > 0;
        match self.revisions(id)?.memory() {
            Some(rest) => self.index(&rest)?,
            None => {
                self.unindex(id)?;
                let tombstone = (id.as_str(), now.as_microsecond());
                self.execute("INSERT OR IGNORE INTO forgotten_memories VALUES (?, ?)", tombstone)?;
            }
        }
        if !has_shrunk {
            return Ok(());
        }
        self.execute("DELETE FROM memory_vectors WHERE memory = ?", [id.as_str()])?;
        // Verdicts name the memory's code, and are filed under hashes that do not lead back to it.
        self.execute("DELETE FROM verdicts", [])?;
        mark_unerased(self.sql)
    }

    /// Lets a forgotten memory have the revisions that were not forgotten with it.
    pub fn revive(&self, id: &MemoryId) -> Result<()> {
        self.execute("DELETE FROM forgotten_memories WHERE id = ?", [id.as_str()])
    }

    pub(crate) fn add_tombstones(&self, id: &MemoryId, hashes: &[u64]) -> Result<()> {
        for hash in hashes {
            let row = (id.as_str(), hash.cast_signed());
            self.execute("INSERT OR IGNORE INTO forgotten_revisions VALUES (?, ?)", row)?;
        }
        Ok(())
    }

    /// Forgets the memories whose text comes from this session, and that are to go.
    pub(crate) fn forget_quotations(
        &self,
        session: &str,
        now: Timestamp,
        goes: fn(&Memory) -> bool,
    ) -> Result<()> {
        for memory in read::of_session(self.sql, session)? {
            if memory.quotes_session() && goes(&memory) {
                self.forget(&memory.id, now)?;
            }
        }
        Ok(())
    }

    /// Records how far a session has been distilled.
    pub fn mark_distilled(&self, session: &SessionName, mark: u64) -> Result<()> {
        self.execute("REPLACE INTO distilled VALUES (?, ?)", (session.as_str(), mark.cast_signed()))
    }

    /// Records the hash of a text, which outlasts the memory so that its words are not proposed again.
    fn keep_wording(&self, memory: &Memory) -> Result<()> {
        let row =
            (wording(&memory.text).cast_signed(), self.scope_id(memory)?.0, memory.id.as_str());
        self.execute("INSERT OR IGNORE INTO wordings VALUES (?, ?, ?)", row)
    }

    /// Makes this the state in which the memory is found.
    fn index(&self, memory: &Memory) -> Result<()> {
        let ScopeId(scope_id) = self.scope_id(memory)?;
        self.unindex(&memory.id)?;
        let number = self
            .sql
            .prepare_cached("INSERT INTO memories VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
            .insert(params![
                memory.id.as_str(),
                scope_id,
                checkout_id(self.sql, &memory.project)?,
                memory.status.name(),
                memory.pinned,
                memory.kind.name(),
                memory.scope.branch().unwrap_or_default(),
                memory.source.session.as_ref().map(SessionName::as_str),
                memory.updated.as_microsecond(),
                to_json(memory),
            ])?;
        self.keep_wording(memory)?;
        if memory.status.is_searched() {
            let mut post =
                self.sql.prepare_cached("INSERT OR IGNORE INTO postings VALUES (?, ?, ?)")?;
            for term in terms(memory) {
                post.execute((term_key(&term), scope_id, number))?;
            }
        }
        Ok(())
    }

    /// Removes a memory's latest state and its postings.
    fn unindex(&self, id: &MemoryId) -> Result<()> {
        let mut delete = self
            .sql
            .prepare_cached("DELETE FROM memories WHERE id = ? RETURNING body, shelf, number")?;
        let columns = |row: &Row<'_>| Ok((from_json(row)?, row.get(1)?, row.get(2)?));
        let deleted: Vec<(Memory, i64, i64)> =
            delete.query_and_then([id.as_str()], columns)?.collect::<Result<_>>()?;
        let mut unpost = self
            .sql
            .prepare_cached("DELETE FROM postings WHERE (term, shelf, memory) = (?, ?, ?)")?;
        for (memory, scope_id, number) in deleted {
            for term in terms(&memory) {
                unpost.execute((term_key(&term), scope_id, number))?;
            }
        }
        Ok(())
    }

    fn execute(&self, statement: &str, parameters: impl rusqlite::Params) -> Result<()> {
        self.sql.prepare_cached(statement)?.execute(parameters)?;
        Ok(())
    }
}
