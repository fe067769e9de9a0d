//! Puts back what a compaction may have dropped.

use segue_handoff::{Budget, Context, Digest, WorkingTree};
use segue_history::Result;
use segue_history::chain::facts_in_chain;
use segue_memory::{TOLD_OF_MEMORY, Wanted, recollect, reminder};
use segue_session::Line;
use segue_session::text::counted;

use super::context::{Hook, HookReply};
use super::keys;
use crate::brief::MEMORY_BUDGET;

/// The most tokens of the session's own work that are put back.
const RESTORING_BUDGET: usize = 2000;

const STANDING: &str = "what is pinned or laid down here";

/// The text that is put back.
#[derive(Default)]
struct Restored {
    text: String,
    /// What it holds, each as a phrase such as "2 rules".
    counts: Vec<String>,
    /// The line that the session had got to.
    line: Option<Line>,
}

/// Whether the session's transcript has a compaction that no hook has acted on.
pub(super) fn has_just_happened(hook: &Hook<'_>) -> Result<bool> {
    let own = hook.view.source(&hook.own)?.and_then(|own| hook.view.facts(&own, None).ok());
    let line = own.and_then(|(facts, _)| facts.last_compaction());
    Ok(line.is_some_and(|line| hook.is_first_to_tell(&[keys::compacted_at(line)])))
}

/// The summary may have lost the brief too, so pins and lasting rules come back with the session's own work.
pub(super) fn restore(hook: &Hook<'_>) -> Result<HookReply> {
    let invocation = &hook.view.invocation;
    let Restored { mut text, mut counts, line } = own_work(hook)?;
    let budget = invocation.preferences().brief_budget.unwrap_or(MEMORY_BUDGET);
    let recollection = recollect(hook.view, Wanted::Standing, None, budget)?;
    let room = hook.max_bytes.saturating_sub(text.len() + reminder(STANDING, "").len());
    let section = recollection.section(&text, Budget { tokens: budget, bytes: room });
    if !section.items.is_empty() {
        text += &reminder(STANDING, &section.markdown);
        counts.push(counted(section.items.len(), "remembered item"));
    }
    hook.try_to_write(|store| store.untell(&hook.own, TOLD_OF_MEMORY))?;
    if text.is_empty() || hook.record_told(&[keys::restored(line)]) == Some(false) {
        return Ok(HookReply::default());
    }
    Ok(HookReply::saying(
        text,
        format!("segue put back {} after the compaction.", counts.join(", ")),
    ))
}

fn own_work(hook: &Hook<'_>) -> Result<Restored> {
    let Some(source) = hook.view.source(&hook.own)? else { return Ok(Restored::default()) };
    let (facts, parsed) = facts_in_chain(hook.view, &source, None)?;
    let short_name = &hook.view.short_name(&source.name);
    let context = Context {
        session: &source.name,
        short_name,
        handle: short_name,
        working_tree: &WorkingTree::Unchecked(String::new()),
        running: false,
        remarks: &[],
        gaps: &[],
        budget: Budget { tokens: RESTORING_BUDGET, bytes: hook.max_bytes },
    };
    let line = facts.last_activity();
    Ok(
        match Digest::of(&parsed.header, &facts)
            .and_then(|digest| segue_handoff::restored(digest, &context))
        {
            Some(restored) => Restored { text: restored.markdown, counts: restored.counts, line },
            None => Restored { line, ..Restored::default() },
        },
    )
}
