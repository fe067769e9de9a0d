//! Archives the calling session when it pauses, compacts or ends.

use std::time::Duration;

use segue_history::{Error, Result};
use segue_memory::keep_automatic_checkpoint;

use super::context::{Hook, HookReply};

/// With more subagents than this, the background process is started without a look at them.
const MAX_SUBAGENTS: usize = 8;

/// How long the checkpoint waits for another writer. It cannot be made later, and a compaction is slow anyway.
const CHECKPOINT_TIMEOUT: Duration = Duration::from_secs(2);

/// Archives what is new in the session, if that is quick. Its subagents are left to the background process.
pub(super) fn pause(hook: &Hook<'_>) -> Result<HookReply> {
    hook.history.refresh_session(&hook.own)?;
    let Some(own) = hook.view.transcript(&hook.own) else { return Ok(HookReply::default()) };
    let subagents = own.subagents();
    let leaves_work = subagents.len() > MAX_SUBAGENTS
        || !hook.view.are_archived([subagents, vec![own]].concat())?;
    Ok(HookReply { injection: None, leaves_work })
}

/// Also keeps a checkpoint of where the work stands.
pub(super) fn before_compaction(hook: &Hook<'_>) -> Result<HookReply> {
    let reply = pause(hook)?;
    let Some(source) = hook.view.source(&hook.own)? else { return Ok(reply) };
    match keep_automatic_checkpoint(hook.history, &source, CHECKPOINT_TIMEOUT) {
        Ok(()) | Err(Error::NoConversation { .. }) => Ok(reply),
        Err(error) => Err(error),
    }
}

/// Also has the background process distil the session.
pub(super) fn end(hook: &Hook<'_>) -> Result<HookReply> {
    hook.record_heartbeat(false)?;
    Ok(HookReply { leaves_work: true, ..pause(hook)? })
}
