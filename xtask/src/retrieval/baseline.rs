//! Plain BM25: SQLite FTS5 with the Porter stemmer, any word matching, and no stop list.

use std::collections::BTreeSet;

use anyhow::Result;
use rusqlite::Connection;

/// An index of texts, each known by a key.
pub(super) struct Baseline<K> {
    connection: Connection,
    keys: Vec<K>,
}

impl<K> Baseline<K> {
    pub(super) fn new(rows: impl IntoIterator<Item = (K, impl AsRef<str>)>) -> Result<Self> {
        let connection = Connection::open_in_memory()?;
        connection.execute_batch(
            "CREATE VIRTUAL TABLE texts USING fts5(text, tokenize = 'porter unicode61'); BEGIN",
        )?;
        let mut keys = Vec::new();
        for (row, (key, text)) in (0_u32..).zip(rows) {
            connection
                .prepare_cached("INSERT INTO texts (rowid, text) VALUES (?, ?)")?
                .execute((row, text.as_ref()))?;
            keys.push(key);
        }
        connection.execute_batch("COMMIT")?;
        Ok(Self { connection, keys })
    }

    /// Every match, best first. Ties keep the order in which the texts were given.
    pub(super) fn search(&self, query: &str) -> Result<Vec<&K>> {
        let query = query.to_lowercase();
        let words: BTreeSet<String> = query
            .split(|character: char| !character.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(|word| format!("\"{word}\""))
            .collect();
        if words.is_empty() {
            return Ok(Vec::new());
        }
        self.connection
            .prepare_cached("SELECT rowid FROM texts(?) ORDER BY bm25(texts), rowid")?
            .query_map([Vec::from_iter(words).join(" OR ")], |row| row.get::<_, u32>(0))?
            .map(|row| Ok(&self.keys[row? as usize]))
            .collect()
    }
}
