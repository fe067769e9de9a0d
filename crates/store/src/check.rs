//! Reads every byte of the store, to find damage that no command has come across.

use std::ops::ControlFlow;

use segue_session::Event;

use crate::block::Area;
use crate::read::Texts;
use crate::{Error, Result, Store, StoredSession};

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
            match self.check_session(&stored) {
                Ok(()) | Err(Error::WriteConflict) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn check_session(&self, stored: &StoredSession) -> Result<()> {
        self.archived(&stored.name)?;
        self.cursor(stored)?;
        self.fold(stored)?;
        let superseded = Area::Superseded.place(0..stored.superseded.events);
        for events in [0..stored.extent.events, superseded] {
            self.walk(stored.id, events, Texts::With, |_, _| ControlFlow::Continue(()))?;
        }
        if let Some(staged) = self.staged(stored)? {
            self.read_staged(&staged, &mut |_: Event<'_>| ControlFlow::Continue(()))?;
        }
        Ok(())
    }
}
