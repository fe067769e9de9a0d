//! What every hook has: the calling session, and the record of what that has been told.

use std::path::Path;
use std::time::Duration;

use segue_agents::{Agent, HookCall, Injection};
use segue_history::{History, Result, View};
use segue_session::SessionName;
use segue_store::{Error as StoreError, Heartbeat, Result as StoreResult, Store};

/// How long a hook's write waits for another hook or the background process, on a busy machine.
const WRITE_TIMEOUT: Duration = Duration::from_millis(200);

/// A hook's answer.
#[derive(Debug, Default)]
pub struct HookReply {
    pub injection: Option<Injection>,
    /// There is slow work for the background process.
    pub leaves_work: bool,
}

impl HookReply {
    /// Puts `text` before the model, and shows `notice` to the user.
    pub(super) fn saying(text: String, notice: String) -> Self {
        Self { injection: Some(Injection { text, notice }), leaves_work: false }
    }
}

/// One call, in a project where hooks are to answer.
pub(super) struct Hook<'a> {
    pub(super) history: &'a History,
    pub(super) view: &'a View,
    /// The session that calls.
    pub(super) own: SessionName,
    /// The most that its agent lets a hook say.
    pub(super) max_bytes: usize,
    transcript: Option<&'a Path>,
}

impl<'a> Hook<'a> {
    pub(super) fn new(history: &'a History, agent: &Agent, call: &'a HookCall) -> Self {
        let view = history.view();
        Self {
            history,
            view,
            own: view.report(&SessionName::new(agent.name, &call.session), call.transcript.clone()),
            max_bytes: agent.hooks.as_ref().map_or(usize::MAX, |hooks| hooks.cap),
            transcript: call.transcript.as_deref(),
        }
    }

    /// The keys of what the session has been told.
    pub(super) fn told(&self) -> Result<Vec<u64>> {
        match self.view.store()? {
            Some(store) => Ok(store.told(&self.own)?),
            None => Ok(Vec::new()),
        }
    }

    /// Records that the session is told these things, and returns whether that is for the first time. Of two hooks
    /// that run at once, only one gets true. `None` if the store cannot say.
    pub(super) fn record_told(&self, keys: &[u64]) -> Option<bool> {
        let store = self.history.store_to_refresh().ok()??;
        store.set_timeout(WRITE_TIMEOUT).ok()?;
        if let Ok(is_first) = store.tell(&self.own, keys, self.view.invocation.now) {
            return Some(is_first);
        }
        let told = store.told(&self.own).ok()?;
        if keys.iter().any(|key| told.contains(key)) { Some(false) } else { None }
    }

    /// Like [`record_told`](Self::record_told), for what is better left unsaid than said twice.
    pub(super) fn is_first_to_tell(&self, keys: &[u64]) -> bool {
        !keys.is_empty() && self.record_told(keys) == Some(true)
    }

    /// Records that the session has started or ended.
    pub(super) fn record_heartbeat(&self, is_open: bool) -> Result<()> {
        let heartbeat = Heartbeat {
            session: self.own.clone(),
            transcript: self.transcript.map(Path::to_owned).unwrap_or_default(),
            time: self.view.invocation.now,
            is_open,
        };
        self.try_to_write(|store| match store.forgotten_at(&self.own)? {
            Some(_) => Ok(()),
            None => store.record_heartbeat(&heartbeat),
        })
    }

    /// Makes a write that the hook's answer does not depend on. Another writer is no fault for `doctor` to report.
    pub(super) fn try_to_write(&self, write: impl FnOnce(&Store) -> StoreResult<()>) -> Result<()> {
        let Some(store) = self.history.store_to_refresh()? else { return Ok(()) };
        match store.set_timeout(WRITE_TIMEOUT).and_then(|()| write(&store)) {
            Ok(()) | Err(StoreError::Busy) => {}
            Err(error) => self.view.invocation.warn(error),
        }
        Ok(())
    }
}
