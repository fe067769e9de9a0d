//! Tells a session how another got past the error that it has just met.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use segue_handoff::{Fix, cause_of, earlier_fix};
use segue_history::Result;
use segue_session::Event;

use super::context::{Hook, HookReply};
use super::keys;

/// How many sessions that met an error, in each of the project's checkouts, are looked at.
const MAX_FIXES: u32 = 100;

pub(super) fn after_command(
    hook: &Hook<'_>,
    line: &str,
    output: &str,
    has_failed: bool,
) -> Result<HookReply> {
    let view = hook.view;
    if !view.invocation.preferences().earlier_fixes {
        return Ok(HookReply::default());
    }
    let Some(cause) = cause_of(line, output, has_failed) else { return Ok(HookReply::default()) };
    let Some(store) = view.store()? else { return Ok(HookReply::default()) };
    if !store.has_fix(cause)? {
        return Ok(HookReply::default());
    }
    let mut fixes = Vec::new();
    for checkout in view.member_checkouts(view.here(), &store)?.into_keys() {
        fixes.extend(store.fixes_in(checkout, cause, MAX_FIXES)?);
    }
    fixes.sort_by_key(|(stored, _)| Reverse(stored.metadata.updated));
    for (stored, lines) in fixes {
        if stored.name == hook.own || !view.is_in_project(&stored, view.here())? {
            continue;
        }
        let mut fix = Fix::new(lines, stored.metadata.cwd.as_deref().unwrap_or_default());
        store.read(
            &stored,
            store.event_before(&stored, lines.first, 0)?,
            &mut |event: Event<'_>| {
                if stored.branch.is_live(event.line) && view.may_see(&event) {
                    fix.push(&event)
                } else {
                    ControlFlow::Continue(())
                }
            },
        )?;
        if !fix.is_known() {
            continue;
        }
        if !hook.is_first_to_tell(&[keys::fix(cause)]) {
            break;
        }
        let now = view.invocation.now;
        let short_name = view.short_name(&stored.name);
        let text = earlier_fix(
            &fix,
            &short_name,
            now.duration_since(stored.metadata.updated.unwrap_or(now)),
        );
        return Ok(HookReply::saying(
            text,
            format!("segue showed the agent how {short_name} fixed the same error."),
        ));
    }
    Ok(HookReply::default())
}
