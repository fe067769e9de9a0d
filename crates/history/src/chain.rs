//! Follows a session's links back to the sessions whose work it continues.

use segue_handoff::{Earlier, Facts, Handoff, is_same_rule};
use segue_session::{Header, ParseResult, SessionName};
use segue_store::Dismissal;

use crate::links::{Linked, LinkedSession, follow_link};
use crate::names::named_in_document;
use crate::subagents::facts_with_subagents;
use crate::{Result, Source, View};

/// How many earlier sessions are read. What lies beyond comes from the text of the handoffs.
const MAX_SESSIONS: usize = 8;

/// The state of a walk back along a chain.
struct Walk<'a> {
    view: &'a View,
    dismissed: Vec<Dismissal>,
    /// The sessions from the newest to the one in hand. Work often comes back to where it began.
    path: Vec<SessionName>,
    read: usize,
}

/// The session's facts, with its subagents' and with what it took over, and without dismissed rules.
pub fn facts_in_chain(
    view: &View,
    source: &Source,
    focus: Option<&str>,
) -> Result<(Facts, ParseResult)> {
    let (mut facts, parsed) = facts_with_subagents(view, source, focus)?;
    let dismissed = match view.store()? {
        Some(store) => store.dismissed()?,
        None => Vec::new(),
    };
    Walk { view, dismissed, path: Vec::new(), read: 0 }.take_over(
        source,
        &parsed.header,
        &mut facts,
    )?;
    Ok((facts, parsed))
}

impl Walk<'_> {
    /// Adds to a session's facts those of each session that it went on with.
    fn take_over(&mut self, successor: &Source, header: &Header, facts: &mut Facts) -> Result<()> {
        let name = &successor.name;
        self.path.push(name.clone());
        let mut hidden = vec![name.clone()];
        for (number, link) in facts.links() {
            let earlier = match link.planning_session() {
                Some(id) => Some(SessionName::new(name.agent(), id)),
                None => named_in_document(self.view, &link.session),
            };
            let Some(earlier) = earlier else { continue };
            if self.read >= MAX_SESSIONS || self.path.contains(&earlier) {
                continue;
            }
            self.read += 1;
            let LinkedSession { source, facts: mut theirs, parsed } =
                match follow_link(self.view, &earlier, successor)? {
                    Linked::Session(session) => *session,
                    Linked::Unavailable => continue,
                    Linked::Hidden => {
                        hidden.push(earlier);
                        continue;
                    }
                };
            let short_name = &self.view.short_name(&source.name);
            if facts.continues(
                header,
                &link,
                &Earlier { short_name, header: &parsed.header, facts: &theirs },
            ) {
                self.take_over(&source, &parsed.header, &mut theirs)?;
                facts.inherit(
                    header,
                    number,
                    &Earlier { short_name, header: &parsed.header, facts: &theirs },
                );
            }
        }
        self.path.pop();
        for session in &hidden {
            facts.leave_out_links_to(session.as_str());
        }
        self.drop_dismissed_rules(name, header, facts);
        Ok(())
    }

    fn drop_dismissed_rules(&self, name: &SessionName, header: &Header, facts: &mut Facts) {
        if self.dismissed.is_empty() {
            return;
        }
        facts.dismiss(|said_in, line, words| {
            let is_of_session = |dismissal: &Dismissal| match said_in {
                Some(prefix) => dismissal.session.as_str().starts_with(prefix),
                None => {
                    dismissal.session == *name
                        || (header.origin.is_some() && dismissal.origin == header.origin)
                }
            };
            self.dismissed.iter().any(|dismissal| {
                dismissal.line == line
                    && is_same_rule(dismissal.words, words)
                    && is_of_session(dismissal)
            })
        });
    }
}

/// Replaces the short names that a handoff carried over from documents with the full ones that JSON has.
pub fn spell_out_names(view: &View, handoff: &mut Handoff) {
    let Handoff { continues, beginning, carried_requests, rules, .. } = handoff;
    let spell_out = |name: &mut String| {
        if let Some(full) = named_in_document(view, name) {
            *name = full.to_string();
        }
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
