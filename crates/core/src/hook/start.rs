//! What a session is told when it starts, and when it starts over after a compaction.

use segue_agents::{Injection, Start};
use segue_handoff::{Context, Digest, WorkingTree};
use segue_session::SessionName;
use segue_session::text::counted;

use super::{Hook, HookReply};
use crate::Result;
use crate::archive::hash;
use crate::brief::{Brief, Reader};
use crate::launch::HANDED_VARIABLE;

/// The most tokens that are put back after a compaction.
const RESTORING_BUDGET: usize = 2000;

impl Hook<'_> {
    pub(super) fn start(&self, start: Start) -> Result<HookReply> {
        // The user has asked for a clean slate.
        let brief = if start == Start::Cleared { Brief::default() } else { self.brief(start)? };
        self.sight(true)?;
        let handed =
            self.segue.environment.variable(HANDED_VARIABLE).and_then(|name| name.to_str());
        let has_handoff = brief.session.as_ref().is_some_and(|name| Some(name.as_str()) == handed);
        let mut keys = vec![hash(&("brief", &brief.session, brief.updated))];
        keys.extend((start == Start::New).then(|| hash(&"start")));
        // Without a store, a brief that may come twice is better than none.
        let speaks = !brief.markdown.is_empty()
            && self.is_first_to_tell(&keys).unwrap_or(start == Start::New)
            && !has_handoff;
        if let Some(session) = brief.session.as_ref().filter(|_| brief.hands_on) {
            self.is_first_to_tell(&[handed_on_key(session)]);
        }
        Ok(HookReply { injection: speaks.then(|| self.injection(brief)), leaves_work: true })
    }

    /// Goes the way of a new session's start, and leaves no trace.
    pub(super) fn probe(&self) -> Result<HookReply> {
        Ok(HookReply {
            injection: Some(self.injection(self.brief(Start::New)?)),
            leaves_work: false,
        })
    }

    fn brief(&self, start: Start) -> Result<Brief> {
        let segue = self.segue;
        let catalog =
            segue.latest_catalog(&self.here, (&self.own, self.call.transcript.as_ref()))?;
        let mut knows_until = None;
        if start == Start::Resumed {
            let Some(Ok((facts, reading))) = segue.source(&self.own)?.map(|own| own.facts(None))
            else {
                return Ok(Brief::default());
            };
            // Resuming itself adds records, so the agent's last words say when the session left off.
            knows_until = Some(
                Digest::of(&reading.header, &facts)
                    .and_then(|digest| digest.last_spoke())
                    .unwrap_or(segue.now),
            );
        }
        let (own, budget) = (std::slice::from_ref(&self.own), segue.preferences().brief_budget);
        segue.brief_from(
            &catalog,
            &self.here,
            &Reader { own, knows_until, budget, max_bytes: self.cap() },
        )
    }

    fn injection(&self, brief: Brief) -> Injection {
        let about = match brief.session.as_ref().map(|name| self.segue.short_name(name)) {
            Some(name) if brief.hands_on => format!("the unfinished work of {name}"),
            Some(name) => format!("the last session here, {name}"),
            None => format!("{} that may be at work here", counted(brief.running.len(), "session")),
        };
        Injection {
            notice: format!("segue told the agent of {about} ({} tokens).", brief.tokens),
            text: brief.markdown,
        }
    }

    pub(super) fn restore(&self) -> Result<HookReply> {
        let segue = self.segue;
        let Some(source) = segue.source(&self.look_only_at_own())? else {
            return Ok(HookReply::default());
        };
        let (facts, reading) = segue.facts_in_chain(&source, None)?;
        let (short_name, working_tree) =
            (segue.short_name(&source.name), WorkingTree::Unchecked(String::new()));
        let within = |budget| {
            let context = Context {
                session: &source.name,
                short_name: &short_name,
                handle: &short_name,
                working_tree: &working_tree,
                running: false,
                gaps: &[],
                budget,
            };
            segue_handoff::restored(Digest::of(&reading.header, &facts)?, &context)
        };
        let budgets = std::iter::successors(Some(RESTORING_BUDGET), |budget| Some(budget * 3 / 4));
        let restored =
            budgets.map_while(within).find(|restored| restored.markdown.len() <= self.cap());
        let key = hash(&("compaction", facts.last_activity()));
        let injection =
            restored.filter(|_| self.is_first_to_tell(&[key]).unwrap_or(true)).map(|restored| {
                Injection {
                    notice: format!(
                        "segue put back {} after the compaction.",
                        restored.counts.join(", ")
                    ),
                    text: restored.markdown,
                }
            });
        Ok(HookReply { injection, leaves_work: false })
    }
}

/// Says that the session got this other one's work at its start.
pub(super) fn handed_on_key(session: &SessionName) -> u64 {
    hash(&("handed on", session))
}
