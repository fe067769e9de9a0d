//! Works out what a session needs before a turn, for agents whose hooks do not say.

use segue_agents::{Injection, Start};
use segue_history::Result;
use segue_history::activity::heartbeat;

use super::context::{Hook, HookReply};
use super::{compaction, first_prompt, prompt, start};

/// The brief if this is the session's first turn, and then what a prompt or a compaction calls for.
pub(super) fn turn(hook: &Hook<'_>, text: Option<&str>) -> Result<HookReply> {
    let has_started = heartbeat(hook.view, &hook.own).is_some_and(|heartbeat| heartbeat.is_open);
    let opening =
        if has_started { HookReply::default() } else { start::start(hook, Start::Unknown)? };
    let Some(text) = text else { return Ok(opening) };
    let rest = match first_prompt::take_up(hook, text)? {
        Some(reply) => reply,
        None if compaction::has_just_happened(hook)? => compaction::restore(hook)?,
        None => prompt::top_up(hook, text)?,
    };
    let injection =
        [opening.injection, rest.injection].into_iter().flatten().reduce(|first, second| {
            Injection {
                text: format!("{}\n{}", first.text, second.text),
                notice: format!("{} {}", first.notice, second.notice),
            }
        });
    Ok(HookReply { injection, leaves_work: opening.leaves_work })
}
