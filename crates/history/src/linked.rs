//! Reads the session that a link leads to, if the caller may see it.
//!
//! Any text in a transcript can name any session, so a link gives no right to what it names.

use std::path::Path;

use segue_handoff::Facts;
use segue_repo::Checkout;
use segue_session::{Header, ParseResult, SessionName, paths};

use crate::View;
use crate::archive::Triage;
use crate::source::Source;
use crate::{Error, Result};

/// What a link leads to.
pub enum Linked {
    Session(Box<LinkedSession>),
    /// The session is not to be read, so the link has only its own text.
    Unavailable,
    /// The session is outside what an agent may see, and so is the link's copy of its words.
    Hidden,
}

pub struct LinkedSession {
    pub source: Source,
    pub facts: Facts,
    pub parsed: ParseResult,
}

/// Nobody is led to a session that is excluded or forgotten. A tool or a hook is led only to those of
/// its own project, and of enabled projects in its workspace.
pub fn follow_link(view: &View, name: &SessionName, from: &Source) -> Result<Linked> {
    match read_linked(view, name, from) {
        Err(Error::Read(_)) => Ok(Linked::Unavailable),
        linked => linked,
    }
}

fn read_linked(view: &View, name: &SessionName, from: &Source) -> Result<Linked> {
    let refusal = if !view.is_confined() { Linked::Unavailable } else { Linked::Hidden };
    let forgotten = view.forgotten()?;
    let mut source = view.source(name)?;
    if source.is_none() && !forgotten.contains(name) {
        source = from.neighbour(name);
    }
    let Some(source) = source else { return Ok(Linked::Unavailable) };
    let triage = view.triage(&forgotten, None)?;
    let header = source.header()?;
    let home = source.checkout().or_else(|| triage.home(&header));
    if triage.excludes_start(name, source.path(), &header)
        || home.as_ref().is_some_and(|home| view.invocation.config.exclude.cover_checkout(home))
    {
        return Ok(refusal);
    }
    let began_in_sight = !view.is_confined() || sees_any(view, home.as_slice())?;

    let (facts, parsed) = source.facts(None)?;
    if !view.invocation.config.exclude.patterns.is_empty()
        && (triage.excludes_edits(&parsed.header, &facts)
            || view.invocation.config.exclude.cover_session(None, &source.archived_files()?))
    {
        return Ok(refusal);
    }
    // A session also belongs to each project whose files it changed.
    if !began_in_sight && !sees_any(view, &changed_checkouts(&triage, &parsed.header, &facts))? {
        return Ok(if home.is_some() { refusal } else { Linked::Unavailable });
    }
    Ok(Linked::Session(Box::new(LinkedSession { source, facts, parsed })))
}

/// Whether one of these is the agent's own project, or an enabled one in its workspace.
fn sees_any(view: &View, checkouts: &[Checkout]) -> Result<bool> {
    let here = Checkout::of(&view.invocation.cwd);
    if checkouts.iter().any(|checkout| view.is_same_project(&here, checkout)) {
        return Ok(true);
    }
    let reach = view.reach_from(here)?;
    let mut neighbours = checkouts.iter().filter_map(|checkout| reach.neighbour(checkout));
    Ok(neighbours.any(|neighbour| view.invocation.config.is_enabled(neighbour.checkout.root())))
}

/// The repositories whose files a session changed.
fn changed_checkouts(triage: &Triage<'_>, header: &Header, facts: &Facts) -> Vec<Checkout> {
    let cwd = header.cwd.as_deref().unwrap_or_default();
    let checkouts = facts.edits().filter_map(|edit| {
        let path = paths::join(cwd, edit.path);
        Some(triage.checkout(Path::new(&path).parent()?))
    });
    let checkouts: foldhash::HashSet<Checkout> =
        checkouts.filter(Checkout::is_repository).collect();
    checkouts.into_iter().collect()
}
