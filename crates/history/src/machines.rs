//! Which machine this is, and noticing that the store has come from another.

use segue_repo::{birth, resolve};
use segue_session::hash;
use segue_store::{Machine, Store};

use crate::{History, Result, Selection, View};

impl View {
    /// This machine. Its id comes from the creation of the home folder, which no copy or restore repeats, and
    /// so is neither shared by namesakes nor carried along with the store.
    pub fn machine(&self) -> Machine {
        let home = &resolve(&self.invocation.environment.home);
        Machine {
            id: hash(&(home.to_string_lossy(), birth(home))),
            name: self.invocation.machine(),
        }
    }
}

impl History {
    /// Takes over a store that last synced on another machine. The sessions whose transcripts did not come
    /// along stay that machine's, where work may go on in them.
    pub(crate) fn take_over_if_copied(&self, store: &Store) -> Result<()> {
        let view = self.view();
        if view.is_agent_waiting() {
            return Ok(());
        }
        let own = view.machine();
        let Some(earlier) = store.owner()?.filter(|owner| owner.id != own.id) else {
            return Ok(());
        };
        let sessions = view.candidates(&Selection::All)?.sessions;
        let left_behind = sessions
            .iter()
            .filter(|session| session.transcript.is_none())
            .filter_map(|session| session.stored.as_deref())
            .filter(|stored| stored.source.machine.is_none());
        store.attribute(&Vec::from_iter(left_behind), &store.label(&earlier, &own)?)?;
        Ok(store.set_owner(&own)?)
    }
}
