//! Gives a session the rest of the work that it had a recap of, if its first prompt takes that work up.

use segue_handoff::{Budget, is_substantive};
use segue_history::Result;

use super::context::{Hook, HookReply};
use super::keys;
use crate::brief::{Subject, candidates, newest_sessions};

/// `None` unless this prompt takes the work up.
pub(super) fn take_up(hook: &Hook<'_>, prompt: &str) -> Result<Option<HookReply>> {
    let view = hook.view;
    let told = hook.told()?;
    if !told.contains(&keys::recap()) || told.contains(&keys::first_prompt()) {
        return Ok(None);
    }
    // It is looked up anew, since the exclusions may have changed since the start.
    let sessions = newest_sessions(view)?;
    let previews = candidates(view, &sessions)?;
    let Some(preview) =
        previews.iter().find(|preview| told.contains(&keys::recap_of(&preview.session.name)))
    else {
        hook.record_told(&[keys::first_prompt()]);
        return Ok(None);
    };
    let subject = Subject::read(view, preview)?;
    let digest =
        subject.as_ref().and_then(Subject::digest).filter(|digest| digest.is_resumed_by(prompt));
    let (Some(subject), Some(digest)) = (&subject, digest) else {
        // A greeting leaves the question open.
        if is_substantive(prompt) {
            hook.record_told(&[keys::first_prompt()]);
        }
        return Ok(None);
    };
    let name = &preview.session.name;
    if !hook.is_first_to_tell(&[keys::first_prompt(), keys::handed_on(name)]) {
        return Ok(None);
    }
    let tokens = view.invocation.preferences().brief_budget.unwrap_or(usize::MAX);
    let remarks = subject.remarks_on_taking_up(view, &digest);
    let budget = Budget { tokens, bytes: hook.max_bytes };
    let handoff =
        subject.write(view, &remarks, budget, |context| segue_handoff::write(&digest, context));
    let notice = format!(
        "segue gave the agent the work of {} ({} tokens).",
        view.short_name(name),
        handoff.tokens
    );
    Ok(Some(HookReply::saying(handoff.markdown, notice)))
}
