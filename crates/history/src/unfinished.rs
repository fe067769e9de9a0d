//! Finds the work that stopped short and that nobody has taken up.

use segue_handoff::Facts;
use segue_session::Ending;

use crate::activity::{is_fresh, may_be_at_work};
use crate::chain::facts_in_chain;
use crate::subagents::facts_with_subagents;
use crate::{Error, Preview, Result, View};

/// How many finished sessions may stand before the work that stopped short.
const MAX_SIDE_QUESTIONS: usize = 4;

/// The index of the session to hand on, among these in order of preference: the first, unless all
/// those before some recent unfinished work are side questions.
pub fn work_in_hand(view: &View, ranked: &[&Preview<'_>]) -> Result<usize> {
    let is_finished =
        |preview: &&&Preview<'_>| matches!(preview.ending, Ending::Finished | Ending::Question);
    let newer = ranked.iter().take_while(is_finished).count();
    let Some(stopped) = ranked.get(newer) else { return Ok(0) };
    if !(1..=MAX_SIDE_QUESTIONS).contains(&newer)
        || !is_fresh(view, stopped)
        || may_be_at_work(view, stopped)
        || stopped.session.relation > ranked[0].session.relation
        || (stopped.metadata.scripted && !ranked[0].metadata.scripted)
    {
        return Ok(0);
    }
    let Some(work) = own_facts(view, stopped)? else { return Ok(0) };
    let is_aside = |facts: Facts| facts.is_side_question(&work) && !has_taken_up(&facts, stopped);
    for preview in &ranked[..newer] {
        if preview.updated < stopped.updated || !own_facts(view, preview)?.is_some_and(is_aside) {
            return Ok(0);
        }
    }
    Ok(newer)
}

/// Whether one of the others has gone on with the work that stopped.
pub fn is_taken_up(view: &View, stopped: &Preview<'_>, others: &[&Preview<'_>]) -> Result<bool> {
    for other in others.iter().filter(|other| other.updated > stopped.updated) {
        let Some(source) = view.source(&other.session.name)? else { continue };
        let Ok((facts, _)) = facts_in_chain(view, &source, None) else { continue };
        if has_taken_up(&facts, stopped) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A session's facts with its subagents', and none from its chain. `None` if it cannot be read.
fn own_facts(view: &View, preview: &Preview<'_>) -> Result<Option<Facts>> {
    let Some(source) = view.source(&preview.session.name)? else { return Ok(None) };
    match facts_with_subagents(view, &source, None) {
        Ok((facts, _)) => Ok(Some(facts)),
        Err(Error::Read(_)) => Ok(None),
        Err(error) => Err(error),
    }
}

fn has_taken_up(facts: &Facts, stopped: &Preview<'_>) -> bool {
    facts.continued().any(|printed| stopped.session.name.as_str().starts_with(printed))
}
