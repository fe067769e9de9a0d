//! Works out what a session needs before a turn, for agents whose hooks do not say.

use segue_agents::{Injection, Start};

use super::{Hook, HookReply};
use crate::Result;
use segue_session::hash;

impl Hook<'_> {
    pub(super) fn turn(&self, prompt: Option<&str>) -> Result<HookReply> {
        let is_open = segue_history::activity::heartbeats(self.history.view())
            .iter()
            .any(|seen| seen.session == self.own && seen.is_open);
        let start = if is_open { HookReply::default() } else { self.start(Start::Unknown)? };
        let Some(prompt) = prompt else { return Ok(start) };
        let work = self.first_prompt(prompt)?;
        let rest = match work {
            Some(_) => HookReply { injection: work, leaves_work: false },
            None if self.was_just_compacted()? => self.restore()?,
            None if self.history.view().invocation.preferences().top_ups => self.top_up(prompt)?,
            None => HookReply::default(),
        };
        let both =
            [start.injection, rest.injection].into_iter().flatten().reduce(|first, second| {
                Injection {
                    text: format!("{}\n{}", first.text, second.text),
                    notice: format!("{} {}", first.notice, second.notice),
                }
            });
        Ok(HookReply { injection: both, leaves_work: start.leaves_work })
    }

    /// Whether its transcript has a compaction that no hook has acted on.
    fn was_just_compacted(&self) -> Result<bool> {
        let own = self.history.view().source(&self.own)?.and_then(|own| own.facts(None).ok());
        let line = own.and_then(|(facts, _)| facts.last_compaction());
        Ok(line.is_some_and(|line| {
            self.is_first_to_tell(&[hash(&("compacted at", line))]) == Some(true)
        }))
    }
}
