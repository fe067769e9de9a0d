//! What is kept beside the memories, and could be worked out again: verdicts, marks and checkpoints.

use crate::records::Memory;
use foldhash::HashMap;
use segue_session::SessionName;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{from_json, to_json};
use crate::commit::checkout_id;
use crate::sessions::unsigned;
use crate::{CheckoutId, Result, Store};

impl Store {
    /// One that cannot be read counts as none.
    pub fn verdict<T: DeserializeOwned>(&self, anchor: u64) -> Option<T> {
        self.rows(
            "SELECT verdict FROM verdicts WHERE anchor = ?",
            [anchor.cast_signed()],
            from_json,
        )
        .ok()?
        .pop()
    }

    pub fn keep_verdicts(&self, verdicts: &[(u64, impl Serialize)]) -> Result<()> {
        self.write(|sql| {
            let mut keep = sql.prepare("REPLACE INTO verdicts VALUES (?, ?)")?;
            Ok(verdicts.iter().try_for_each(|(anchor, verdict)| {
                keep.execute((anchor.cast_signed(), to_json(verdict))).map(drop)
            })?)
        })
    }

    /// By a session's name, the mark that it was last distilled at.
    pub fn distilled(&self) -> Result<HashMap<String, u64>> {
        let rows = self.rows("SELECT name, mark FROM distilled", [], |row| {
            Ok((row.get(0)?, unsigned(row, 1)?))
        })?;
        Ok(rows.into_iter().collect())
    }

    /// It replaces the session's earlier one.
    pub fn keep_checkpoint(&self, session: &SessionName, checkpoint: &Memory) -> Result<()> {
        self.write(|sql| {
            let row = (
                session.as_str(),
                checkout_id(sql, &checkpoint.project)?,
                checkpoint.created.as_microsecond(),
                to_json(checkpoint),
            );
            Ok(sql.execute("REPLACE INTO checkpoints VALUES (?, ?, ?, ?)", row).map(drop)?)
        })
    }

    pub fn latest_checkpoint(&self, checkout: CheckoutId) -> Result<Option<Memory>> {
        Ok(self
            .rows(
                "SELECT body FROM checkpoints WHERE place = ? ORDER BY time DESC LIMIT 1",
                [checkout.0],
                from_json,
            )?
            .pop())
    }
}
