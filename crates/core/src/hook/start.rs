//! What a session is told when it starts.

use jiff::Timestamp;
use segue_agents::Start;
use segue_handoff::{Budget, Digest};
use segue_history::Result;
use segue_memory::{Wanted, recollect};
use segue_session::text::counted;
use segue_session::tokens;

use super::context::{Hook, HookReply};
use super::keys;
use crate::brief::{Brief, MEMORY_BUDGET, Reader, brief_for};
use crate::launch::HANDED_VARIABLE;

/// What kind of start it has turned out to be. Some agents do not say.
#[derive(Clone, Copy, PartialEq)]
enum Beginning {
    New,
    /// The user has asked for a clean slate.
    Cleared,
    /// It knows what happened until then.
    Resumed(Timestamp),
    /// A subagent, or a resumed session that cannot be read. Neither is told anything.
    Silent,
}

/// Gives the session its brief, once.
pub(super) fn start(hook: &Hook<'_>, start: Start) -> Result<HookReply> {
    let beginning = beginning(hook, start)?;
    let is_resumed = matches!(beginning, Beginning::Resumed(_));
    let brief = brief(hook, beginning)?;

    let mut keys = brief.told.clone();
    if brief.tells_of_sessions {
        keys.push(keys::brief(brief.session.as_ref(), brief.updated));
    }
    if !is_resumed {
        keys.push(keys::start());
        if let Some(session) = &brief.session
            && brief.is_recap
        {
            keys.extend([keys::recap(), keys::recap_of(session)]);
        }
    }
    // Without a store, a brief that may come twice is better than none.
    let speaks = !brief.markdown.is_empty()
        && !keys.is_empty()
        && hook.record_told(&keys).unwrap_or(!is_resumed);
    if let Some(session) = &brief.session
        && brief.hands_on
    {
        hook.record_told(&[keys::handed_on(session)]);
    }
    // A prompt hook that runs beside this one takes that as the sign that the brief is out.
    hook.record_heartbeat(true)?;
    let reply = if speaks { reply_with(hook, brief) } else { HookReply::default() };
    Ok(HookReply { leaves_work: true, ..reply })
}

/// Goes the way of a new session's start, and leaves no trace.
pub(super) fn probe(hook: &Hook<'_>) -> Result<HookReply> {
    Ok(reply_with(hook, brief(hook, Beginning::New)?))
}

fn beginning(hook: &Hook<'_>, start: Start) -> Result<Beginning> {
    match start {
        Start::Cleared => return Ok(Beginning::Cleared),
        Start::Resumed | Start::Unknown => {}
        _ => return Ok(Beginning::New),
    }
    let Some((facts, parsed)) =
        hook.view.source(&hook.own)?.and_then(|own| hook.view.facts(&own, None).ok())
    else {
        return Ok(if start == Start::Resumed { Beginning::Silent } else { Beginning::New });
    };
    if parsed.header.parent.is_some() {
        return Ok(Beginning::Silent);
    }
    // Resuming itself adds records, so the agent's last words say when the session left off.
    Ok(match Digest::of(&parsed.header, &facts).and_then(|digest| digest.last_spoke()) {
        Some(last_spoke) => Beginning::Resumed(last_spoke),
        None if start == Start::Resumed => Beginning::Resumed(hook.view.invocation.now),
        None => Beginning::New,
    })
}

fn brief(hook: &Hook<'_>, beginning: Beginning) -> Result<Brief> {
    let invocation = &hook.view.invocation;
    let budget = invocation.preferences().brief_budget;
    let (knows_until, told) = match beginning {
        Beginning::Silent => return Ok(Brief::default()),
        Beginning::Cleared => return only_pins(hook, budget.unwrap_or(MEMORY_BUDGET)),
        Beginning::New => (None, Vec::new()),
        Beginning::Resumed(until) => (Some(until), hook.told()?),
    };
    let reader = Reader {
        own: std::slice::from_ref(&hook.own),
        knows_until,
        handed: invocation.environment.variable(HANDED_VARIABLE).and_then(|name| name.to_str()),
        told: &told,
        budget,
        max_bytes: hook.max_bytes,
    };
    brief_for(hook.history, &reader)
}

fn only_pins(hook: &Hook<'_>, budget: usize) -> Result<Brief> {
    let mut brief = Brief::default();
    let pins = recollect(hook.view, Wanted::Pins, None, budget)?;
    brief.add_memories(&pins, Budget { tokens: budget, bytes: hook.max_bytes });
    Ok(Brief { tokens: tokens::count(&brief.markdown), ..brief })
}

fn reply_with(hook: &Hook<'_>, brief: Brief) -> HookReply {
    let mut topics = Vec::new();
    if brief.tells_of_sessions {
        topics.push(match brief.session.as_ref().map(|name| hook.view.short_name(name)) {
            Some(name) if brief.hands_on => format!("the unfinished work of {name}"),
            Some(name) => format!("the last session here, {name}"),
            None => format!("{} that may be at work here", counted(brief.running.len(), "session")),
        });
    }
    if !brief.memories.is_empty() {
        topics.push(counted(brief.memories.len(), "remembered item"));
    }
    if brief.pins_left_out > 0 {
        topics.push(format!("{} with no room", counted(brief.pins_left_out, "pin")));
    }
    let mut notice =
        format!("segue told the agent of {} ({} tokens).", topics.join(" and "), brief.tokens);
    if let Some(passed_over) = &brief.passed_over {
        notice += &format!(" {passed_over}.");
    }
    HookReply::saying(brief.markdown, notice)
}
