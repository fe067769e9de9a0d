//! What is kept beside the memories, and could be worked out again: verdicts, marks and checkpoints.

use segue_session::{Redacted, SessionName};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{from_json, to_json};
use crate::commit::checkout_id;
use crate::records::Memory;
use crate::sessions::unsigned;
use crate::{CheckoutId, Result, Store};

impl Store {
    /// The cached verdict on an anchor, by its hash. One that cannot be read counts as none.
    pub fn verdict<T: DeserializeOwned>(&self, anchor: u64) -> Option<T> {
        let sql = "SELECT verdict FROM verdicts WHERE anchor = ?";
        self.rows(sql, [anchor.cast_signed()], from_json).ok()?.pop()
    }

    /// Caches verdicts, each under the hash of its anchor.
    pub fn keep_verdicts(&self, verdicts: &[(u64, impl Serialize)]) -> Result<()> {
        self.write(|sql| {
            let mut keep = sql.prepare("REPLACE INTO verdicts VALUES (?, ?)")?;
            for (anchor, verdict) in verdicts {
                keep.execute((anchor.cast_signed(), to_json(verdict)))?;
            }
            Ok(())
        })
    }

    /// The mark that says how far a session has been distilled.
    pub fn distilled_mark(&self, session: &SessionName) -> Result<Option<u64>> {
        let sql = "SELECT mark FROM distilled WHERE name = ?";
        Ok(self.rows(sql, [session.as_str()], |row| unsigned(row, 0))?.pop())
    }

    /// Keeps a session's automatic checkpoint, in place of its earlier one.
    pub fn keep_checkpoint(
        &self,
        session: &SessionName,
        checkpoint: &Redacted<Memory>,
    ) -> Result<()> {
        self.write(|sql| {
            let row = (
                session.as_str(),
                checkout_id(sql, &checkpoint.project)?,
                checkpoint.created.as_microsecond(),
                to_json(checkpoint),
            );
            sql.execute("REPLACE INTO checkpoints VALUES (?, ?, ?, ?)", row)?;
            Ok(())
        })
    }

    /// The newest automatic checkpoint of any session in a checkout.
    pub fn latest_checkpoint(&self, checkout: CheckoutId) -> Result<Option<Memory>> {
        let sql = "SELECT body FROM checkpoints WHERE place = ? ORDER BY time DESC LIMIT 1";
        Ok(self.rows(sql, [checkout.0], from_json)?.pop())
    }
}
