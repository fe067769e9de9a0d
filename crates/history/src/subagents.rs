//! Finds a session's subagents, and credits their work to it.

use std::collections::HashSet;

use segue_handoff::Facts;
use segue_session::{ParseResult, SessionName};

use crate::View;
use crate::source::Source;
use crate::{Error, Result};

/// The session's facts with its subagents' credited to it. `seen` keeps a circle of subagents finite.
pub fn facts(
    view: &View,
    source: &Source,
    focus: Option<&str>,
    seen: &mut HashSet<SessionName>,
) -> Result<(Facts, ParseResult)> {
    seen.insert(source.name.clone());
    let (mut facts, parsed) = source.facts(focus)?;
    view.warn_of(&source.name, &parsed.diagnostics);
    let mut subagents = Vec::new();
    for (line, id) in facts.subagents() {
        match subagent(view, source, &id)? {
            Some(subagent) => subagents.push((line, subagent)),
            None => facts.note_unread_subagents(1),
        }
    }
    // One that was still at work when the session stopped is named nowhere in it.
    if facts.has_unreported_subagents() {
        subagents.extend(subagents_of(view, source)?.into_iter().filter_map(|subagent| {
            Some((facts.unreported_call(subagent.header().ok()?.started?)?, subagent))
        }));
    }
    for (line, subagent) in subagents {
        if !seen.contains(&subagent.name) {
            match self::facts(view, &subagent, None, seen) {
                Ok((theirs, _)) => facts.credit(line, &view.short_name(&subagent.name), theirs),
                Err(error @ Error::Store { .. }) => return Err(error),
                Err(error) => view.invocation.warn(error),
            }
        }
    }
    Ok((facts, parsed))
}

/// Looks among the known sessions first, since asking the agent may walk its store again.
pub fn subagent(view: &View, parent: &Source, id: &str) -> Result<Option<Source>> {
    let name = SessionName::new(parent.name.agent(), id);
    if view.forgotten()?.contains(&name) {
        return Ok(None);
    }
    let beside = || Some(Source::of_transcript(parent.transcript.as_ref()?.subagent(id)?));
    Ok(view.source(&name)?.or_else(beside))
}

/// Those that the agent files under the session, or that the archive knows to be its own.
pub fn subagents_of(view: &View, parent: &Source) -> Result<Vec<Source>> {
    let filed = parent.transcript.iter().flat_map(|transcript| transcript.subagents());
    let mut names: Vec<SessionName> = filed.map(|transcript| transcript.name).collect();
    let archived = view.store()?.map(|store| store.subagents(&parent.name)).transpose()?;
    names.extend(archived.into_iter().flatten());
    names.sort();
    names.dedup();
    names.iter().filter_map(|name| subagent(view, parent, name.id()).transpose()).collect()
}
