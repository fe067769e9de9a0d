//! Finds a session's subagents, and credits their work to it.

use std::collections::HashSet;

use segue_handoff::Facts;
use segue_session::text::counted;
use segue_session::{Diagnostics, ParseResult, SessionName};

use crate::permission::Permission;
use crate::{Error, Result, Source, View};

/// The session's facts, with its subagents' credited to it.
pub fn facts_with_subagents(
    view: &View,
    source: &Source,
    focus: Option<&str>,
) -> Result<(Facts, ParseResult)> {
    gather(view, source, focus, &mut HashSet::new())
}

/// `seen` keeps a circle of subagents finite.
fn gather(
    view: &View,
    source: &Source,
    focus: Option<&str>,
    seen: &mut HashSet<SessionName>,
) -> Result<(Facts, ParseResult)> {
    seen.insert(source.name.clone());
    let (mut facts, parsed) = view.facts(source, focus)?;
    warn_of_damage(view, &source.name, &parsed.diagnostics);
    let mut subagents = Vec::new();
    for (line, id) in facts.subagents() {
        match subagent(view, source, &id)? {
            Some(subagent) => subagents.push((line, subagent)),
            None => facts.note_unread_subagents(1),
        }
    }
    // One that was still at work when the session stopped is named nowhere in it.
    if facts.has_unreported_subagents() {
        for subagent in subagents_of(view, source)? {
            let started = subagent.header().ok().and_then(|header| header.started);
            if let Some(line) = started.and_then(|started| facts.unreported_call(started)) {
                subagents.push((line, subagent));
            }
        }
    }
    for (line, subagent) in subagents {
        if seen.contains(&subagent.name) {
            continue;
        }
        match gather(view, &subagent, None, seen) {
            Ok((theirs, _)) => facts.credit(line, &view.short_name(&subagent.name), theirs),
            Err(error @ Error::Store { .. }) => return Err(error),
            Err(error) => view.invocation.warn(error),
        }
    }
    Ok((facts, parsed))
}

/// The subagent with this id. A transcript can name any session as one, so an agent gets only those in its scope.
pub fn subagent(view: &View, parent: &Source, id: &str) -> Result<Option<Source>> {
    let name = SessionName::new(parent.name.agent(), id);
    if view.is_forgotten(&name)? {
        return Ok(None);
    }
    // The known sessions come first, since asking the agent may walk its store again.
    let beside = || Some(Source::of_transcript(parent.transcript.as_ref()?.subagent(id)?));
    let Some(source) = view.unchecked_source(&name)?.or_else(beside) else { return Ok(None) };
    if !view.is_confined() {
        return Ok(Some(source));
    }
    let is_own =
        || source.header().is_ok_and(|header| header.parent.as_deref() == Some(parent.name.id()));
    match view.permission(&source)? {
        Permission::Granted => Ok(Some(source)),
        // It began where its parent did, which belongs here through the files that it changed.
        Permission::OutOfScope if is_own() && source.header()?.cwd == parent.header()?.cwd => {
            Ok(Some(source))
        }
        Permission::Unplaced if is_own() => Ok(Some(source)),
        _ => Ok(None),
    }
}

/// The subagents that the agent files under a session, or that the archive knows to be its own.
pub fn subagents_of(view: &View, parent: &Source) -> Result<Vec<Source>> {
    let mut subagents = Vec::new();
    for name in subagent_names(view, parent)? {
        subagents.extend(subagent(view, parent, name.id())?);
    }
    Ok(subagents)
}

/// The names of those, in order.
pub fn subagent_names(view: &View, parent: &Source) -> Result<Vec<SessionName>> {
    let filed = parent.transcript.iter().flat_map(|transcript| transcript.subagents());
    let mut names = Vec::from_iter(filed.map(|transcript| transcript.name));
    if let Some(store) = view.store()? {
        names.extend(store.subagents(&parent.name)?);
    }
    names.sort();
    names.dedup();
    Ok(names)
}

/// Warns of the lines and parts of a session that could not be read.
pub fn warn_of_damage(view: &View, session: &SessionName, diagnostics: &Diagnostics) {
    let warn = |what: String| view.invocation.warn(format!("{}: {what}", view.short_name(session)));
    if let Some(first) = diagnostics.first_damaged {
        let lines = counted(diagnostics.damaged_lines, "damaged line");
        warn(format!("{lines} skipped or repaired, the first at {first}"));
    }
    for gap in &diagnostics.gaps {
        warn(format!("could not read {gap}"));
    }
}
