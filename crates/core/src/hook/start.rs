//! What a session is told when it starts, and when it starts over after a compaction.

use segue_agents::{Injection, Start};
use segue_handoff::{Budget, Context, Digest, Restored, WorkingTree};
use segue_memory::reminder;
use segue_session::text::counted;
use segue_session::{Line, SessionName, tokens};

use super::first_prompt::recap_keys;
use super::{Hook, HookReply};
use crate::Result;
use crate::brief::brief_from;
use crate::brief::{Brief, MEMORY_BUDGET, Reader};
use crate::launch::HANDED_VARIABLE;
use segue_history::chain::facts_in_chain;
use segue_memory::recollect;
use segue_memory::{TOLD_OF_MEMORY, Wanted};
use segue_session::hash;

/// The most tokens that are put back after a compaction.
const RESTORING_BUDGET: usize = 2000;

const STANDING: &str = "what is pinned or laid down here";

impl Hook<'_> {
    pub(super) fn start(&self, start: Start) -> Result<HookReply> {
        let (brief, start) = self.brief(start)?;
        let mut keys = brief.told.clone();
        keys.extend(
            brief.tells_of_sessions.then(|| hash(&("brief", &brief.session, brief.updated))),
        );
        keys.extend((start != Start::Resumed).then(|| hash(&"start")));
        if let Some(session) =
            brief.session.as_ref().filter(|_| brief.is_recap && start != Start::Resumed)
        {
            keys.extend(recap_keys(session));
        }
        // Without a store, a brief that may come twice is better than none.
        let speaks = !brief.markdown.is_empty()
            && !keys.is_empty()
            && self.is_first_to_tell(&keys).unwrap_or(start != Start::Resumed);
        if let Some(session) = brief.session.as_ref().filter(|_| brief.hands_on) {
            self.is_first_to_tell(&[handed_on_key(session)]);
        }
        // A prompt hook that runs beside this one takes that as the sign that the brief is out.
        self.record_heartbeat(true)?;
        Ok(HookReply { injection: speaks.then(|| self.injection(brief)), leaves_work: true })
    }

    /// Goes the way of a new session's start, and leaves no trace.
    pub(super) fn probe(&self) -> Result<HookReply> {
        Ok(HookReply {
            injection: Some(self.injection(self.brief(Start::New)?.0)),
            leaves_work: false,
        })
    }

    /// With the kind of start that it has turned out to be.
    fn brief(&self, start: Start) -> Result<(Brief, Start)> {
        let (history, budget) =
            (self.history, self.history.view().invocation.preferences().brief_budget);
        // The user has asked for a clean slate.
        if start == Start::Cleared {
            let (mut brief, budget) = (Brief::default(), budget.unwrap_or(MEMORY_BUDGET));
            let pins = recollect(history, &self.here, Wanted::Pins, None, budget)?;
            brief.add_memories(&pins, (budget, self.cap()));
            return Ok((Brief { tokens: tokens::count(&brief.markdown), ..brief }, start));
        }
        let catalog = crate::brief::newest_sessions(history.view())?;
        let own_work = match start {
            Start::Resumed | Start::Unknown => {
                history.view().source(&self.own)?.and_then(|own| own.facts(None).ok())
            }
            _ => None,
        };
        // Resuming itself adds records, so the agent's last words say when the session left off.
        let digest =
            own_work.as_ref().and_then(|(facts, parsed)| Digest::of(&parsed.header, facts));
        let last_spoke = digest.and_then(|digest| digest.last_spoke());
        let is_subagent =
            own_work.as_ref().is_some_and(|(_, parsed)| parsed.header.parent.is_some());
        let start = match start {
            Start::Unknown if last_spoke.is_some() => Start::Resumed,
            Start::Unknown => Start::New,
            known => known,
        };
        if is_subagent || (start == Start::Resumed && own_work.is_none()) {
            return Ok((Brief::default(), start));
        }
        let knows_until =
            (start == Start::Resumed).then(|| last_spoke.unwrap_or(history.view().invocation.now));
        let own = std::slice::from_ref(&self.own);
        let handed = history
            .view()
            .invocation
            .environment
            .variable(HANDED_VARIABLE)
            .and_then(|name| name.to_str());
        let told = &history
            .view()
            .store()?
            .filter(|_| start == Start::Resumed)
            .map(|store| store.told(&self.own))
            .transpose()?
            .unwrap_or_default();
        let reader = Reader { own, knows_until, handed, told, budget, max_bytes: self.cap() };
        Ok((brief_from(history, &catalog, &reader)?, start))
    }

    fn injection(&self, brief: Brief) -> Injection {
        let sessions = match brief.session.as_ref().map(|name| self.history.view().short_name(name))
        {
            _ if !brief.tells_of_sessions => None,
            Some(name) if brief.hands_on => Some(format!("the unfinished work of {name}")),
            Some(name) => Some(format!("the last session here, {name}")),
            None => Some(format!(
                "{} that may be at work here",
                counted(brief.running.len(), "session")
            )),
        };
        let memories =
            (!brief.memories.is_empty()).then(|| counted(brief.memories.len(), "remembered item"));
        let pins = (brief.pins_left_out > 0)
            .then(|| format!("{} with no room", counted(brief.pins_left_out, "pin")));
        let about =
            [sessions, memories, pins].into_iter().flatten().collect::<Vec<_>>().join(" and ");
        Injection {
            notice: format!("segue told the agent of {about} ({} tokens).", brief.tokens),
            text: brief.markdown,
        }
    }

    /// The summary may have lost the brief too, so pins and lasting rules come back with the session's own.
    pub(super) fn restore(&self) -> Result<HookReply> {
        let (restored, last_activity) = self.restored()?;
        let (mut text, mut counts) =
            restored.map_or_else(Default::default, |restored| (restored.markdown, restored.counts));
        let budget =
            self.history.view().invocation.preferences().brief_budget.unwrap_or(MEMORY_BUDGET);
        let recollection = recollect(self.history, &self.here, Wanted::Standing, None, budget)?;
        let room = self.cap().saturating_sub(text.len() + reminder(STANDING, "").len());
        let section = recollection.section(&text, (budget, room));
        if !section.items.is_empty() {
            text += &reminder(STANDING, &section.markdown);
            counts.push(counted(section.items.len(), "remembered item"));
        }
        if let Some(store) = self.history.store_to_refresh()? {
            store
                .untell(&self.own, TOLD_OF_MEMORY)
                .unwrap_or_else(|error| self.history.view().invocation.warn(error));
        }
        let speaks = !text.is_empty()
            && self.is_first_to_tell(&[hash(&("compaction", last_activity))]).unwrap_or(true);
        let notice = format!("segue put back {} after the compaction.", counts.join(", "));
        Ok(HookReply {
            injection: speaks.then_some(Injection { text, notice }),
            leaves_work: false,
        })
    }

    /// With the line that the session had got to.
    fn restored(&self) -> Result<(Option<Restored>, Option<Line>)> {
        let history = self.history;
        let Some(source) = history.view().source(&self.own)? else {
            return Ok((None, None));
        };
        let (facts, parsed) = facts_in_chain(history.view(), &source, None)?;
        let (short_name, working_tree) =
            (history.view().short_name(&source.name), WorkingTree::Unchecked(String::new()));
        let context = Context {
            session: &source.name,
            short_name: &short_name,
            handle: &short_name,
            working_tree: &working_tree,
            running: false,
            remarks: &[],
            gaps: &[],
            budget: Budget { tokens: RESTORING_BUDGET, bytes: self.cap() },
        };
        let digest = Digest::of(&parsed.header, &facts);
        let restored = digest.and_then(|digest| segue_handoff::restored(digest, &context));
        Ok((restored, facts.last_activity()))
    }
}

/// Says that the session got this other one's work at its start.
pub(super) fn handed_on_key(session: &SessionName) -> u64 {
    hash(&("handed on", session))
}
