//! Changes to memories, within one transaction.

use crate::records::{Memory, MemoryId, Named, Revision, Revisions, Scope, Status, terms, wording};
use jiff::Timestamp;
use rusqlite::{Transaction, params};

use super::{ScopeId, from_json, id_at, term_key, to_json};
use crate::commit::checkout_id;
use crate::forget::mark_unerased;
use crate::{Error, Result, Store};

/// The memories, while no other process can change them.
pub struct Memories<'a> {
    pub(super) sql: &'a Transaction<'a>,
}

/// A memory that has or once had some wording.
pub struct Worded {
    pub id: MemoryId,
    pub scope_id: ScopeId,
    /// `None` if it was forgotten.
    pub memory: Option<Memory>,
}

impl Store {
    /// All of the work is kept, or none of it.
    pub fn revise<T, E: From<Error>>(
        &self,
        work: impl FnOnce(&Memories<'_>) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        self.write_durably(|sql| work(&Memories::within(sql)))
    }
}

pub(super) fn worded(sql: &rusqlite::Connection, text: &str) -> Result<Vec<Worded>> {
    let query = "SELECT body, wordings.shelf, memory FROM wordings LEFT JOIN memories ON id = memory WHERE wording = ?";
    let each = |row: &rusqlite::Row<'_>| {
        let is_kept = row.get_ref(0)?.as_str().is_ok();
        let id = id_at(row, 2)?;
        Ok(Worded {
            id,
            scope_id: ScopeId(row.get(1)?),
            memory: is_kept.then(|| from_json(row)).transpose()?,
        })
    };
    sql.prepare_cached(query)?.query_and_then([wording(text).cast_signed()], each)?.collect()
}

pub(super) fn history(sql: &rusqlite::Connection, id: &MemoryId) -> Result<Revisions> {
    let mut query = sql.prepare_cached("SELECT body FROM revisions WHERE memory = ?")?;
    Ok(Revisions::new(query.query_and_then([id.as_str()], from_json)?.collect::<Result<Vec<_>>>()?))
}

/// The wordings of this memory that a sync displaced, as long as they wait for review, unpinned and unedited.
pub(super) fn other_wordings(sql: &rusqlite::Connection, id: &MemoryId) -> Result<Vec<Memory>> {
    let mut others = Vec::new();
    for Revision { memory: then, .. } in history(sql, id)?.displaced() {
        others.extend(history(sql, &then.id)?.memory().filter(|now| {
            let is_waiting = now.status == Status::Proposed && !now.pinned;
            is_waiting && (&now.text, &now.reason) == (&then.text, &then.reason)
        }));
    }
    Ok(others)
}

impl<'a> Memories<'a> {
    pub(crate) fn within(sql: &'a Transaction<'a>) -> Self {
        Self { sql }
    }

    pub fn get(&self, id: &MemoryId) -> Result<Option<Memory>> {
        let mut query = self.sql.prepare_cached("SELECT body FROM memories WHERE id = ?")?;
        query.query_and_then([id.as_str()], from_json)?.next().transpose()
    }

    pub fn history(&self, id: &MemoryId) -> Result<Revisions> {
        history(self.sql, id)
    }

    pub fn worded(&self, text: &str) -> Result<Vec<Worded>> {
        worded(self.sql, text)
    }

    pub fn of_session(&self, session: &str) -> Result<Vec<Memory>> {
        self.sql
            .prepare_cached("SELECT body FROM memories WHERE session = ?")?
            .query_and_then([session], from_json)?
            .collect()
    }

    /// The shelf that it is on, or would be.
    pub fn scope_id(&self, memory: &Memory) -> Result<ScopeId> {
        Ok(match &memory.scope {
            Scope::User => ScopeId::USER,
            Scope::Workspace(name) => ScopeId::of_workspace(name),
            Scope::Project | Scope::Branch(_) => ScopeId(checkout_id(self.sql, &memory.project)?),
        })
    }

    /// Adds a new memory, under another id if its own has been used.
    pub fn add(&self, mut memory: Memory) -> Result<Memory> {
        let used = "SELECT 1 FROM memories WHERE id = ?1 UNION ALL SELECT 1 FROM forgotten_memories WHERE id = ?1";
        while self.sql.prepare_cached(used)?.exists([memory.id.as_str()])? {
            memory.id = MemoryId::of(memory.id.as_str());
        }
        self.put(&memory)?;
        Ok(memory)
    }

    /// Appends a revision, unless nothing has changed.
    pub fn put(&self, memory: &Memory) -> Result<()> {
        self.merge(&memory.id, self.history(&memory.id)?.next(memory)).map(drop)
    }

    /// Adds the revisions that are new. `None` if none is, or if the memory was forgotten.
    pub fn merge(
        &self,
        id: &MemoryId,
        revisions: impl IntoIterator<Item = Revision>,
    ) -> Result<Option<Revisions>> {
        let insert = "INSERT INTO revisions SELECT ?1, ?2, ?3 WHERE NOT EXISTS (SELECT 1 FROM revisions \
                      WHERE (memory, hash) = (?1, ?2) UNION ALL SELECT 1 FROM forgotten_memories WHERE id = ?1)";
        let mut has_grown = false;
        for revision in revisions {
            let row = (id.as_str(), revision.hash.cast_signed(), to_json(&revision));
            if self.sql.prepare_cached(insert)?.execute(row)? > 0 {
                self.keep_wording(&revision.memory)?;
                has_grown = true;
            }
        }
        let history = has_grown.then(|| history(self.sql, id)).transpose()?;
        history.iter().filter_map(Revisions::memory).try_for_each(|memory| self.shelve(&memory))?;
        Ok(history)
    }

    fn keep_wording(&self, memory: &Memory) -> Result<()> {
        let row =
            (wording(&memory.text).cast_signed(), self.scope_id(memory)?.0, memory.id.as_str());
        Ok(self
            .sql
            .prepare_cached("INSERT OR IGNORE INTO wordings VALUES (?, ?, ?)")?
            .execute(row)
            .map(drop)?)
    }

    /// Makes this the state in which the memory is found.
    fn shelve(&self, memory: &Memory) -> Result<()> {
        let (id, ScopeId(scope_id)) = (memory.id.as_str(), self.scope_id(memory)?);
        self.unshelve(&memory.id)?;
        let session = memory.source.session.as_ref().map(|name| name.as_str());
        let number = self
            .sql
            .prepare_cached("INSERT INTO memories VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
            .insert(params![
                id,
                scope_id,
                checkout_id(self.sql, &memory.project)?,
                memory.status.name(),
                memory.pinned,
                memory.kind.name(),
                memory.scope.branch().unwrap_or_default(),
                session,
                memory.updated.as_microsecond(),
                to_json(memory),
            ])?;
        self.keep_wording(memory)?;
        let mut post =
            self.sql.prepare_cached("INSERT OR IGNORE INTO postings VALUES (?, ?, ?)")?;
        for term in terms(memory).iter().filter(|_| memory.status.is_searched()) {
            post.execute((term_key(term), scope_id, number))?;
        }
        Ok(())
    }

    fn unshelve(&self, id: &MemoryId) -> Result<()> {
        let mut delete = self
            .sql
            .prepare_cached("DELETE FROM memories WHERE id = ? RETURNING body, shelf, number")?;
        let each = |row: &rusqlite::Row<'_>| Ok((from_json(row)?, row.get(1)?, row.get(2)?));
        let rows: Vec<(Memory, i64, i64)> =
            delete.query_and_then([id.as_str()], each)?.collect::<Result<_>>()?;
        let mut unpost = self
            .sql
            .prepare_cached("DELETE FROM postings WHERE (term, shelf, memory) = (?, ?, ?)")?;
        for (memory, scope_id, number) in rows {
            terms(&memory).iter().try_for_each(|term| {
                unpost.execute((term_key(term), scope_id, number)).map(drop)
            })?;
        }
        Ok(())
    }

    /// Leaves a tombstone, also for its [other wordings](Store::other_wordings). [`Store::erase`] then takes the text
    /// off the disk.
    pub fn forget(&self, id: &MemoryId, now: Timestamp) -> Result<()> {
        for other in other_wordings(self.sql, id)? {
            self.forget(&other.id, now)?;
        }
        self.unshelve(id)?;
        self.sql
            .prepare_cached("DELETE FROM revisions WHERE memory = ?")?
            .execute([id.as_str()])?;
        self.sql
            .prepare_cached("DELETE FROM memory_vectors WHERE memory = ?")?
            .execute([id.as_str()])?;
        let row = (id.as_str(), now.as_microsecond());
        self.sql
            .prepare_cached("INSERT OR IGNORE INTO forgotten_memories VALUES (?, ?)")?
            .execute(row)?;
        self.sql.prepare_cached("DELETE FROM verdicts")?.execute([])?;
        mark_unerased(self.sql)
    }

    /// Forgets the memories whose text comes from this session.
    pub(crate) fn forget_quotations(&self, session: &str, now: Timestamp) -> Result<()> {
        let quoting = self.of_session(session)?.into_iter().filter(Memory::quotes_session);
        quoting.into_iter().try_for_each(|memory| self.forget(&memory.id, now))
    }

    pub fn mark_distilled(&self, session: &str, mark: u64) -> Result<()> {
        Ok(self
            .sql
            .execute("REPLACE INTO distilled VALUES (?, ?)", (session, mark.cast_signed()))
            .map(drop)?)
    }
}
