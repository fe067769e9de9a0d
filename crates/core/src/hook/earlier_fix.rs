//! Tells a session how another got past the error that it has just met.

use std::ops::ControlFlow;

use segue_agents::Injection;
use segue_handoff::{Fix, cause_of, earlier_fix};
use segue_session::Event;

use super::{Hook, HookReply};
use crate::Result;
use segue_session::hash;

/// How many sessions that met an error, in any project, are looked at.
const MAX_FIXES: u32 = 100;

impl Hook<'_> {
    pub(super) fn earlier_fix(
        &self,
        line: &str,
        output: &str,
        has_failed: bool,
    ) -> Result<HookReply> {
        let history = self.history;
        let Some(cause) = cause_of(line, output, has_failed) else {
            return Ok(HookReply::default());
        };
        let Some(store) = history.view().store()? else { return Ok(HookReply::default()) };
        let mut fixes = store.fixes(cause, MAX_FIXES)?;
        fixes.retain(|(stored, _)| stored.name != self.own);
        for (stored, lines) in &fixes {
            if !history.view().is_in_project(stored, &self.here)? {
                continue;
            }
            let mut fix = Fix::new(*lines, stored.metadata.cwd.as_deref().unwrap_or_default());
            store.read(
                stored,
                store.event_before(stored, lines.first, 0)?,
                &mut |event: Event<'_>| {
                    if stored.branch.is_live(event.line) {
                        fix.push(&event)
                    } else {
                        ControlFlow::Continue(())
                    }
                },
            )?;
            if fix.is_known() {
                let short_name = &history.view().short_name(&stored.name);
                let age = history.view().invocation.now.duration_since(
                    stored.metadata.updated.unwrap_or(history.view().invocation.now),
                );
                let injection = (self.is_first_to_tell(&[hash(&("fix", cause))]) == Some(true))
                    .then(|| Injection {
                        text: earlier_fix(&fix, short_name, age),
                        notice: format!(
                            "segue showed the agent how {short_name} fixed the same error."
                        ),
                    });
                return Ok(HookReply { injection, leaves_work: false });
            }
        }
        Ok(HookReply::default())
    }
}
