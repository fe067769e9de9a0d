//! The archived sessions of one project, found through its checkouts.

use jiff::Timestamp;
use segue_session::{Line, LineRange};

use crate::sessions::{COLUMNS, stored};
use crate::{CheckoutId, Result, Store, StoredSession};

/// The condition for the sessions that began in the checkout `?1`, or changed its files.
pub(crate) const IN_CHECKOUT: &str = "sessions.id IN \
    (SELECT id FROM sessions WHERE place = ?1 UNION ALL SELECT session FROM files WHERE place = ?1)";

impl Store {
    /// The sessions that began in this checkout or changed its files, with subagents.
    pub fn sessions_in(&self, checkout: CheckoutId) -> Result<Vec<StoredSession>> {
        let sql = format!("SELECT {COLUMNS} FROM sessions WHERE {IN_CHECKOUT}");
        self.rows(&sql, [checkout.0], stored)
    }

    /// The sessions that name no folder, and so may be any project's.
    pub fn sessions_without_folder(&self) -> Result<Vec<StoredSession>> {
        self.rows(&format!("SELECT {COLUMNS} FROM sessions WHERE place IS NULL"), [], stored)
    }

    /// The newest sessions that began in this checkout or changed its files. Those dated after `latest` are
    /// counted apart, so that they do not crowd out the others.
    pub fn newest_in(
        &self,
        checkout: CheckoutId,
        count: u32,
        latest: Timestamp,
    ) -> Result<Vec<StoredSession>> {
        let newest = |condition: &str| {
            format!(
                "SELECT * FROM (SELECT id FROM sessions WHERE place = ?1 AND parent IS NULL AND {condition} \
                 ORDER BY updated DESC LIMIT ?2)"
            )
        };
        let began =
            ["updated <= ?3", "updated > ?3", "updated IS NULL"].map(newest).join(" UNION ALL ");
        let sql = format!(
            "SELECT {COLUMNS} FROM sessions WHERE id IN ({began} UNION ALL \
               SELECT * FROM (SELECT DISTINCT session FROM files WHERE place = ?1 ORDER BY 1 DESC LIMIT ?2))"
        );
        self.rows(&sql, (checkout.0, count, latest.as_second()), stored)
    }

    /// Whether any session, in any project, got past this error.
    pub fn has_fix(&self, cause: u64) -> Result<bool> {
        let sql = "SELECT 1 FROM fixes WHERE cause = ? LIMIT 1";
        Ok(!self.rows(sql, [cause.cast_signed()], |_| Ok(()))?.is_empty())
    }

    /// The newest of a checkout's sessions that got past this error, each with the lines from the failure to the pass.
    pub fn fixes_in(
        &self,
        checkout: CheckoutId,
        cause: u64,
        count: u32,
    ) -> Result<Vec<(StoredSession, LineRange)>> {
        let sql = format!(
            "SELECT {COLUMNS}, failed, passed FROM sessions CROSS JOIN fixes ON fixes.session = id AND cause = ?2 \
             WHERE {IN_CHECKOUT} ORDER BY updated DESC LIMIT ?3"
        );
        self.rows(&sql, (checkout.0, cause.cast_signed(), count), |row| {
            let lines =
                LineRange { first: Line(row.get("failed")?), last: Line(row.get("passed")?) };
            Ok((stored(row)?, lines))
        })
    }
}
