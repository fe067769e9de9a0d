//! Answers an agent's hooks: quickly, at most once, and mostly with nothing.

pub(crate) mod background;
pub(crate) mod earlier_fix;
pub(crate) mod first_prompt;
pub(crate) mod start;
pub(crate) mod top_up;
pub(crate) mod turn;

use std::time::Duration;

use segue_agents::{Agent, HookCall, Injection, Moment, Start};
use segue_repo::Checkout;
use segue_session::SessionName;
use segue_store::Heartbeat;

use crate::Result;
use segue_history::History;
use segue_memory::keep_automatic_checkpoint;

/// How long a hook with something to say waits for one that runs beside it, on a busy machine.
const TWIN_HOOK_TIMEOUT: Duration = Duration::from_millis(200);

#[derive(Debug, Default)]
pub struct HookReply {
    pub injection: Option<Injection>,
    /// There is slow work for [`Segue::catch_up_in_background`].
    pub leaves_work: bool,
}

/// One call, in a project where hooks are to answer.
struct Hook<'a> {
    history: &'a History,
    agent: &'static Agent,
    call: &'a HookCall,
    own: SessionName,
    here: Checkout,
}

pub fn hook(history: &History, agent: &'static Agent, call: &HookCall) -> Result<HookReply> {
    let view = history.view();
    if view.require_enabled().is_err() || view.invocation.config.is_off(agent, &view.invocation.cwd)
    {
        return Ok(HookReply::default());
    }
    let own = view.report(&SessionName::new(agent.name, &call.session), call.transcript.clone());
    let hook = Hook { history, agent, call, own, here: view.here().clone() };
    history.with_store(|| match &call.moment {
        Moment::Start(Start::Compacted) => hook.restore(),
        Moment::Start(start) => hook.start(*start),
        Moment::Turn(prompt) => hook.turn(prompt.as_deref()),
        Moment::Probe => hook.probe(),
        Moment::Prompt(prompt) => hook.prompt(prompt),
        Moment::Command { line, output, has_failed }
            if view.invocation.preferences().earlier_fixes =>
        {
            hook.earlier_fix(line, output, *has_failed)
        }
        Moment::Command { .. } => Ok(HookReply::default()),
        Moment::Pause => hook.capture(),
        Moment::Compacting => hook.checkpoint(),
        // The background process distils it.
        Moment::End => hook
            .record_heartbeat(false)
            .and_then(|()| Ok(HookReply { leaves_work: true, ..hook.capture()? })),
    })
}

impl Hook<'_> {
    fn prompt(&self, prompt: &str) -> Result<HookReply> {
        if let Some(work) = self.first_prompt(prompt)? {
            return Ok(HookReply { injection: Some(work), leaves_work: false });
        }
        if self.history.view().invocation.preferences().top_ups {
            self.top_up(prompt)
        } else {
            Ok(HookReply::default())
        }
    }

    /// Archives what is new in the session, if that is quick. Its subagents are left to the background process.
    fn capture(&self) -> Result<HookReply> {
        const MAX_SUBAGENTS: usize = 8;
        let view = self.history.view();
        self.history.refresh_session(&self.own)?;
        let Some(own) = view.transcript(&self.own) else { return Ok(HookReply::default()) };
        let mut transcripts = own.subagents();
        let leaves_work = transcripts.len() > MAX_SUBAGENTS || {
            transcripts.push(own);
            !view.are_archived(transcripts)?
        };
        Ok(HookReply { injection: None, leaves_work })
    }

    fn checkpoint(&self) -> Result<HookReply> {
        let reply = self.capture()?;
        let source = self.history.view().source(&self.own)?;
        match source.map(|source| keep_automatic_checkpoint(self.history, &source)) {
            None | Some(Ok(()) | Err(crate::Error::NoConversation { .. })) => Ok(reply),
            Some(Err(error)) => Err(error),
        }
    }

    fn record_heartbeat(&self, is_open: bool) -> Result<()> {
        let Some(store) = self.history.store_to_refresh()?.filter(|_| {
            self.history.view().forgotten().is_ok_and(|names| !names.contains(&self.own))
        }) else {
            return Ok(());
        };
        let transcript = self.call.transcript.clone().unwrap_or_default();
        let heartbeat = Heartbeat {
            session: self.own.clone(),
            transcript,
            time: self.history.view().invocation.now,
            is_open,
        };
        store
            .record_heartbeat(&heartbeat)
            .unwrap_or_else(|error| self.history.view().invocation.warn(error));
        Ok(())
    }

    /// Whether the session is hearing these things for the first time. `None` if the store cannot say.
    fn is_first_to_tell(&self, keys: &[u64]) -> Option<bool> {
        let store = self.history.store_to_refresh().ok()??;
        store.set_timeout(TWIN_HOOK_TIMEOUT).ok()?;
        let was_told = || {
            store
                .told(&self.own)
                .ok()
                .filter(|told| keys.iter().any(|key| told.contains(key)))
                .map(|_| false)
        };
        store.tell(&self.own, keys, self.history.view().invocation.now).ok().or_else(was_told)
    }

    fn cap(&self) -> usize {
        self.agent.hooks.as_ref().map_or(usize::MAX, |hooks| hooks.cap)
    }
}
