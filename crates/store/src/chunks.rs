//! What a model answered for each chunk of a session, so that none is paid for twice.

use segue_session::SessionName;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::memories::to_json;
use crate::{Result, Store};

impl Store {
    /// The answers for a session, in order. `reader` stands for the model and its instructions.
    pub fn chunks<T: DeserializeOwned>(&self, name: &SessionName, reader: u64) -> Result<Vec<T>> {
        let sql = "SELECT body FROM chunks WHERE (name, reader) = (?, ?) ORDER BY ordinal";
        let bodies = self
            .rows(sql, (name.as_str(), reader.cast_signed()), |row| Ok(row.get::<_, String>(0)?))?;
        Ok(bodies.iter().map_while(|body| serde_json::from_str(body).ok()).collect())
    }

    /// Stores the answer for a chunk, in the place of all from that one on.
    pub fn keep_chunk(
        &self,
        name: &SessionName,
        reader: u64,
        ordinal: u32,
        chunk: &impl Serialize,
    ) -> Result<()> {
        // Otherwise that would later take this answer for one from under older rules, and delete it.
        self.redo_memories()?;
        let drop_later = "DELETE FROM chunks WHERE (name, reader) = (?, ?) AND ordinal >= ?";
        let add = "INSERT INTO chunks SELECT ?1, ?2, ?3, ?4 WHERE NOT EXISTS (SELECT 1 FROM forgotten WHERE name = ?1)";
        let reader = reader.cast_signed();
        self.write(|sql| {
            sql.execute(drop_later, (name.as_str(), reader, ordinal))?;
            sql.execute(add, (name.as_str(), reader, ordinal, to_json(chunk)))?;
            Ok(())
        })
    }
}
