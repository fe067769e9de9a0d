//! Finds the work that stopped short and that nobody has taken up.

use std::collections::HashSet;

use jiff::SignedDuration;
use segue_handoff::Facts;
use segue_session::Ending;

use crate::History;
use crate::View;
use crate::chain::facts_in_chain;
use crate::glance::Glance;
use crate::{Error, Result};

/// Work that stopped longer ago is not offered for taking up. A weekend is shorter.
pub const FRESH: SignedDuration = SignedDuration::from_hours(72);

/// Whoever interrupts an agent and leaves it open is mostly typing what to do instead.
const CORRECTION: SignedDuration = SignedDuration::from_mins(5);

/// How many finished sessions may stand before the work that stopped short.
const MAX_SIDE_QUESTIONS: usize = 4;

/// The index of the session to hand on, among these in order of preference: the first, unless all
/// those before some recent unfinished work are side questions.
pub fn work_in_hand(view: &View, ranked: &[&Glance<'_>]) -> Result<usize> {
    let is_finished =
        |glance: &&Glance<'_>| matches!(glance.ending, Ending::Finished | Ending::Question);
    let newer = ranked.iter().take_while(|glance| is_finished(glance)).count();
    let Some(stopped) = ranked.get(newer).filter(|_| (1..=MAX_SIDE_QUESTIONS).contains(&newer))
    else {
        return Ok(0);
    };
    if !is_fresh(view, stopped)
        || may_be_at_work(view, stopped)
        || stopped.relation > ranked[0].relation
        || (stopped.metadata.scripted && !ranked[0].metadata.scripted)
    {
        return Ok(0);
    }
    let Some(work) = own_facts(view, stopped)? else { return Ok(0) };
    for glance in &ranked[..newer] {
        let is_aside =
            |facts: Facts| facts.is_side_question(&work) && !has_taken_up(&facts, stopped);
        if glance.updated < stopped.updated || !own_facts(view, glance)?.is_some_and(is_aside) {
            return Ok(0);
        }
    }
    Ok(newer)
}

pub fn may_be_at_work(view: &View, glance: &Glance<'_>) -> bool {
    let name = &glance.entry.name;
    let is_being_corrected = || {
        glance.ending == Ending::Interrupted
            && view.invocation.now.duration_since(glance.updated) < CORRECTION
            && view
                .heartbeats()
                .iter()
                .any(|heartbeat| heartbeat.session == *name && heartbeat.is_open)
    };
    glance.entry.transcript.is_some()
        && (view.seems_running(name, glance.ending, Some(glance.updated)) || is_being_corrected())
}

pub fn is_fresh(view: &View, glance: &Glance<'_>) -> bool {
    view.invocation.now.duration_since(glance.updated) < FRESH
}

/// Whether one of the others has gone on with it.
pub fn is_taken_up(
    history: &History,
    stopped: &Glance<'_>,
    others: &[&Glance<'_>],
) -> Result<bool> {
    let view = history.view();
    for other in others.iter().filter(|other| other.updated > stopped.updated) {
        let Some(source) = view.source(&other.entry.name)? else { continue };
        let Ok((facts, _)) = facts_in_chain(history, &source, None) else { continue };
        if has_taken_up(&facts, stopped) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Its facts with its subagents', and none from its chain. `None` if it cannot be read.
fn own_facts(view: &View, glance: &Glance<'_>) -> Result<Option<Facts>> {
    let Some(source) = view.source(&glance.entry.name)? else { return Ok(None) };
    match crate::subagents::facts(view, &source, None, &mut HashSet::new()) {
        Ok((facts, _)) => Ok(Some(facts)),
        Err(Error::Read(_)) => Ok(None),
        Err(error) => Err(error),
    }
}

fn has_taken_up(facts: &Facts, stopped: &Glance<'_>) -> bool {
    facts.continued().any(|printed| stopped.entry.name.as_str().starts_with(printed))
}
