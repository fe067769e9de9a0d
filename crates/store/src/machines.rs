//! The machine that this store belongs to, and those that its sessions have come from.

use rusqlite::Row;
use serde::{Deserialize, Serialize};

use crate::sessions::{blob, unsigned};
use crate::wire::{decode, encode};
use crate::{Result, Store, StoredSession};

/// The note that says on which machine this store last synced.
const OWNER: &str = "owner";

/// A machine. Two may have the same name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub id: u64,
    pub name: String,
}

impl Store {
    /// The machine on which this store last synced.
    pub fn owner(&self) -> Result<Option<Machine>> {
        let sql = "SELECT value FROM notes WHERE key = ?";
        Ok(self.rows(sql, [OWNER], |row| decode(blob(row, 0)?))?.pop())
    }

    pub fn set_owner(&self, machine: &Machine) -> Result<()> {
        if self.owner()?.as_ref() == Some(machine) {
            return Ok(());
        }
        self.write(|sql| {
            sql.execute("REPLACE INTO notes VALUES (?, ?)", (OWNER, encode(machine)))?;
            Ok(())
        })
    }

    /// The label that a machine's sessions go by here. It is its name, with some of its id if that name
    /// is taken by the `own` machine or another.
    pub fn label(&self, machine: &Machine, own: &Machine) -> Result<String> {
        let key = (machine.id.cast_signed(), &machine.name);
        let known = "SELECT label FROM machines WHERE (id, name) = (?, ?)";
        if let Some(label) = self.rows(known, key, |row| Ok(row.get(0)?))?.pop() {
            return Ok(label);
        }
        self.write(|sql| {
            let namesake = "SELECT 1 FROM machines WHERE id != ? AND label = ?";
            let is_taken = machine.name.to_lowercase() == own.name.to_lowercase()
                || sql.prepare(namesake)?.exists(key)?;
            let label = if is_taken && machine.id != own.id {
                format!("{}-{:04x}", machine.name, machine.id as u16)
            } else {
                machine.name.clone()
            };
            sql.execute("REPLACE INTO machines VALUES (?, ?, ?)", (key.0, key.1, &label))?;
            Ok(label)
        })
    }

    /// The machine that has this [`label`](Self::label). Format 1 knew machines only by name.
    pub fn machine_labelled(&self, label: &str) -> Result<Option<Machine>> {
        let machine = |row: &Row<'_>| Ok(Machine { id: unsigned(row, 0)?, name: row.get(1)? });
        Ok(self.rows("SELECT id, name FROM machines WHERE label = ?", [label], machine)?.pop())
    }

    /// Records that these sessions were read on the machine with this label.
    pub fn attribute(&self, sessions: &[&StoredSession], label: &str) -> Result<()> {
        self.amend_sources(sessions, |source| source.machine = Some(label.into()))
    }
}
