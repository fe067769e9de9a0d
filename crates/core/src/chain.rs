//! Follows a session's links back to the sessions whose work it continues.

use std::collections::HashSet;

use segue_handoff::{Earlier, Facts, Handoff, is_same_rule};
use segue_session::{Header, ParseResult, SessionName};
use segue_store::Dismissal;

use crate::linked::{Linked, LinkedSession};
use crate::source::Source;
use crate::{Result, Segue};

/// How many earlier sessions are read. What lies beyond comes from the text of the handoffs.
const MAX_SESSIONS: usize = 8;

struct Walk {
    dismissed: Vec<Dismissal>,
    /// The sessions from the newest to the one in hand. Work often comes back to where it began.
    path: Vec<SessionName>,
    read: usize,
}

impl Segue {
    /// The session's facts, with its subagents' and with what it took over, and without dismissed rules.
    pub(crate) fn facts_in_chain(
        &self,
        source: &Source,
        focus: Option<&str>,
    ) -> Result<(Facts, ParseResult)> {
        let (mut facts, parsed) = self.facts(source, focus, &mut HashSet::new())?;
        let dismissed =
            self.store()?.map(|store| store.dismissed()).transpose()?.unwrap_or_default();
        self.take_over(
            source,
            &parsed.header,
            &mut facts,
            &mut Walk { dismissed, path: Vec::new(), read: 0 },
        )?;
        Ok((facts, parsed))
    }

    fn take_over(
        &self,
        successor: &Source,
        header: &Header,
        facts: &mut Facts,
        walk: &mut Walk,
    ) -> Result<()> {
        let name = &successor.name;
        walk.path.push(name.clone());
        let mut hidden = Vec::new();
        for (number, link) in facts.links() {
            let earlier = match link.planning_session() {
                Some(id) => Some(SessionName::new(name.agent(), id)),
                None => self.named_in_document(&link.session),
            };
            let earlier =
                earlier.filter(|earlier| walk.read < MAX_SESSIONS && !walk.path.contains(earlier));
            let Some(earlier) = earlier else { continue };
            walk.read += 1;
            let LinkedSession { source, facts: mut theirs, parsed } =
                match self.follow_link(&earlier, successor)? {
                    Linked::Session(session) => *session,
                    Linked::Unavailable => continue,
                    Linked::Hidden => {
                        hidden.push(earlier);
                        continue;
                    }
                };
            let short_name = self.short_name(&source.name);
            if facts.continues(
                header,
                &link,
                &Earlier { short_name: &short_name, header: &parsed.header, facts: &theirs },
            ) {
                self.take_over(&source, &parsed.header, &mut theirs, walk)?;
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
                let mut same = walk.dismissed.iter().filter(|dismissal| {
                    dismissal.line == line && is_same_rule(dismissal.words, words)
                });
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
    pub(crate) fn named_in_document(&self, printed: &str) -> Option<SessionName> {
        let (agent, prefix) = printed.split_once(':')?;
        self.by_prefix(Some(segue_agents::agent(agent)?), prefix, printed).ok()
    }

    /// What was carried over has the short names that documents use, and JSON has full ones.
    pub(crate) fn spell_out_names(&self, handoff: &mut Handoff) {
        let Handoff { continues, beginning, carried_requests, rules, .. } = handoff;
        let spell_out = |name: &mut String| {
            self.named_in_document(name).into_iter().for_each(|full| *name = full.to_string())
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
}
