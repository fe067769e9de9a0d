//! Reads every byte of the store, to find damage that no command has come across.

use std::ops::ControlFlow;

use crate::{Error, Result, Store};

impl Store {
    /// Fails with [`Error::Damaged`] at the first fault in the database.
    pub fn check(&self) -> Result<()> {
        let verdict =
            self.rows("PRAGMA integrity_check(1)", [], |row| Ok(row.get::<_, String>(0)?))?;
        if verdict != ["ok"] {
            return Err(Error::damaged(verdict.concat()));
        }
        self.checkouts()?;
        self.memories(None)?;
        self.workspaces()?;
        for stored in self.sessions()? {
            let read =
                || {
                    self.archived(&stored.name)?;
                    self.cursor(&stored)?;
                    self.fold(&stored)?;
                    self.walk(stored.id, 0..stored.extent.events, true, |_, _| {
                        ControlFlow::Continue(())
                    })
                };
            match read() {
                Ok(()) | Err(Error::WriteConflict) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
