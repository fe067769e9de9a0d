//! Files each stored checkout under keys, so that a project finds its own without trying all.

use rusqlite::{Connection, Row};
use segue_repo::Checkout;

use crate::sessions::unsigned;
use crate::{CheckoutId, Error, Result, Store};

impl Store {
    /// The checkouts that are filed under any of these keys. If there are at most `few` in the store, all
    /// of them, which is right even where the keys are out of date.
    pub fn checkouts_under(&self, keys: &[u64], few: usize) -> Result<Vec<(CheckoutId, Checkout)>> {
        let few = i64::try_from(few).unwrap_or(i64::MAX);
        if self.rows("SELECT 1 FROM places LIMIT 1 OFFSET ?", [few], |_| Ok(()))?.is_empty() {
            return self.rows("SELECT id, place FROM places", [], checkout);
        }
        let sql = "SELECT id, place FROM places WHERE id IN (SELECT place FROM checkout_keys WHERE key = ?)";
        let mut found = Vec::new();
        for key in keys {
            found.extend(self.rows(sql, [key.cast_signed()], checkout)?);
        }
        found.sort_by_key(|(id, _)| id.0);
        found.dedup_by_key(|(id, _)| *id);
        Ok(found)
    }

    /// Files these checkouts under the keys that they have now. Nothing is written if none has changed.
    pub fn refile_checkouts(&self, checkouts: Vec<(CheckoutId, Vec<u64>)>) -> Result<()> {
        let mut changed = Vec::new();
        for (id, keys) in checkouts {
            let sql = "SELECT key FROM checkout_keys WHERE place = ?";
            let known = self.rows(sql, [id.0], |row| unsigned(row, 0))?;
            if keys.iter().any(|key| !known.contains(key)) {
                changed.push((id, keys));
            }
        }
        if changed.is_empty() {
            return Ok(());
        }
        self.write(|sql| {
            for (id, keys) in &changed {
                add_keys(sql, id.0.into(), keys)?;
            }
            Ok(())
        })
    }
}

/// Files a checkout that has just been stored.
pub(crate) fn file_checkout(sql: &Connection, id: i64, checkout: &Checkout) -> Result<()> {
    add_keys(sql, id, &checkout.index_keys(&Checkout::of(checkout.root())))
}

/// Files the checkouts that have no keys, as after a migration or a recovery.
pub(crate) fn file_unfiled_checkouts(sql: &Connection) -> Result<()> {
    let unfiled = "SELECT id, place FROM places WHERE id NOT IN (SELECT place FROM checkout_keys)";
    let unfiled: Vec<_> =
        sql.prepare(unfiled)?.query_and_then([], checkout)?.collect::<Result<_>>()?;
    for (id, checkout) in unfiled {
        file_checkout(sql, id.0.into(), &checkout)?;
    }
    Ok(())
}

/// Earlier keys stay. They only make for candidates, and what was at a path once may be there again.
fn add_keys(sql: &Connection, id: i64, keys: &[u64]) -> Result<()> {
    let insert = "INSERT OR IGNORE INTO checkout_keys SELECT ?, id FROM places WHERE id = ?";
    let mut insert = sql.prepare_cached(insert)?;
    for key in keys {
        insert.execute([key.cast_signed(), id])?;
    }
    Ok(())
}

fn checkout(row: &Row<'_>) -> Result<(CheckoutId, Checkout)> {
    let json: String = row.get(1)?;
    Ok((CheckoutId(row.get(0)?), serde_json::from_str(&json).map_err(Error::damaged)?))
}
