//! Follows a session's links back to the sessions whose work it continues.

use std::collections::HashSet;

use segue_handoff::{Earlier, Facts, Handoff, is_same_rule};
use segue_session::{Header, ParseResult, SessionName};
use segue_store::Dismissal;

use crate::History;
use crate::Result;
use crate::linked::follow_link;
use crate::linked::{Linked, LinkedSession};
use crate::select::by_prefix;
use crate::source::Source;

/// How many earlier sessions are read. What lies beyond comes from the text of the handoffs.
const MAX_SESSIONS: usize = 8;

struct Walk {
    dismissed: Vec<Dismissal>,
    /// The sessions from the newest to the one in hand. Work often comes back to where it began.
    path: Vec<SessionName>,
    read: usize,
}

/// The session's facts, with its subagents' and with what it took over, and without dismissed rules.
pub fn facts_in_chain(
    history: &History,
    source: &Source,
    focus: Option<&str>,
) -> Result<(Facts, ParseResult)> {
    let view = history.view();
    let (mut facts, parsed) = crate::subagents::facts(view, source, focus, &mut HashSet::new())?;
    let dismissed = view.store()?.map(|store| store.dismissed()).transpose()?.unwrap_or_default();
    take_over(
        history,
        source,
        &parsed.header,
        &mut facts,
        &mut Walk { dismissed, path: Vec::new(), read: 0 },
    )?;
    Ok((facts, parsed))
}

fn take_over(
    history: &History,
    successor: &Source,
    header: &Header,
    facts: &mut Facts,
    walk: &mut Walk,
) -> Result<()> {
    let view = history.view();
    let name = &successor.name;
    walk.path.push(name.clone());
    let mut hidden = Vec::new();
    for (number, link) in facts.links() {
        let earlier = match link.planning_session() {
            Some(id) => Some(SessionName::new(name.agent(), id)),
            None => named_in_document(history, &link.session),
        };
        let earlier =
            earlier.filter(|earlier| walk.read < MAX_SESSIONS && !walk.path.contains(earlier));
        let Some(earlier) = earlier else { continue };
        walk.read += 1;
        let LinkedSession { source, facts: mut theirs, parsed } =
            match follow_link(view, &earlier, successor)? {
                Linked::Session(session) => *session,
                Linked::Unavailable => continue,
                Linked::Hidden => {
                    hidden.push(earlier);
                    continue;
                }
            };
        let short_name = view.short_name(&source.name);
        if facts.continues(
            header,
            &link,
            &Earlier { short_name: &short_name, header: &parsed.header, facts: &theirs },
        ) {
            take_over(history, &source, &parsed.header, &mut theirs, walk)?;
            facts.inherit(
                header,
                number,
                &Earlier { short_name: &short_name, header: &parsed.header, facts: &theirs },
            );
        }
    }
    walk.path.pop();
    for session in hidden.iter().chain([name]) {
        facts.leave_out_links_to(session.as_str());
    }
    if !walk.dismissed.is_empty() {
        facts.dismiss(|session, line, words| {
            let mut same = walk
                .dismissed
                .iter()
                .filter(|dismissal| dismissal.line == line && is_same_rule(dismissal.words, words));
            same.any(|dismissal| match session {
                Some(prefix) => dismissal.session.as_str().starts_with(prefix),
                None => {
                    dismissal.session == *name
                        || (header.origin.is_some() && dismissal.origin == header.origin)
                }
            })
        });
    }
    Ok(())
}

/// The session behind a name that segue once printed, if it is here and no other has come to share it.
pub fn named_in_document(history: &History, printed: &str) -> Option<SessionName> {
    let (agent, prefix) = printed.split_once(':')?;
    by_prefix(history, Some(segue_agents::agent(agent)?), prefix, printed).ok()
}

/// What was carried over has the short names that documents use, and JSON has full ones.
pub fn spell_out_names(history: &History, handoff: &mut Handoff) {
    let Handoff { continues, beginning, carried_requests, rules, .. } = handoff;
    let spell_out = |name: &mut String| {
        named_in_document(history, name).into_iter().for_each(|full| *name = full.to_string())
    };
    let quotes = beginning.iter_mut().chain(carried_requests);
    continues.iter_mut().chain(quotes.flat_map(|quote| &mut quote.session)).for_each(spell_out);
    for rule in rules {
        let later = rule.withdrawn.iter_mut().chain(&mut rule.exceptions);
        later.flat_map(|quote| &mut quote.session).for_each(spell_out);
        if rule.session != handoff.session.as_str() {
            spell_out(&mut rule.session);
        }
    }
}
