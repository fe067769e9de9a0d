//! What a session is told with a prompt. It is the first of these that has anything to say: the work that the prompt
//! takes up, the memories that bear on it, and earlier work on the same topic.

use segue_handoff::{is_substantive, typed};
use segue_history::Result;
use segue_search::Query;

use super::context::{Hook, HookReply};
use super::{earlier_work, first_prompt, reminders};

pub(super) fn prompt(hook: &Hook<'_>, prompt: &str) -> Result<HookReply> {
    match first_prompt::take_up(hook, prompt)? {
        Some(reply) => Ok(reply),
        None => top_up(hook, prompt),
    }
}

/// Tells of a memory or of earlier work that clearly bears on the prompt.
pub(super) fn top_up(hook: &Hook<'_>, prompt: &str) -> Result<HookReply> {
    let query = Query::of_prompt(&typed(prompt).join("\n"));
    if query.word_count() == 0
        || !is_substantive(prompt)
        || !hook.view.invocation.preferences().top_ups
    {
        return Ok(HookReply::default());
    }
    let Some(store) = hook.view.store()? else { return Ok(HookReply::default()) };
    let told = hook.told()?;
    // A memory was written to be read, so it goes before what a session happened to say.
    match reminders::remind(hook, &query, &told)? {
        Some(reply) => Ok(reply),
        None if query.word_count() >= 2 => earlier_work::point_to(hook, &store, &query, &told),
        None => Ok(HookReply::default()),
    }
}
