//! Tells which session is running segue.

use std::path::PathBuf;

use segue_agents::{AGENTS, Agent, read_header};
use segue_session::{Ending, SessionName};

use crate::activity::modified;
use crate::{Result, Selection, SessionFilter, Source, View};

/// The sessions whose shell runs this process, and a subagent's parent.
pub fn own_sessions(view: &View) -> Vec<SessionName> {
    let mut names = view.sessions_in_environment();
    names.extend(likely_caller(view, &names));
    let parent = |name: &SessionName| {
        let parent = read_header(&view.transcript(name)?).ok()?.parent?;
        Some(SessionName::new(name.agent(), &parent))
    };
    let parents = Vec::from_iter(names.iter().filter_map(parent));
    names.extend(parents);
    names
}

/// The events of the calling session. Of nested agents, the one that wrote last is the one that is calling.
pub fn own_source(view: &View) -> Result<Option<Source>> {
    let mut sources = Vec::new();
    for name in own_sessions(view) {
        sources.extend(view.source(&name)?);
    }
    Ok(sources.into_iter().max_by_key(|source| modified(source.path())))
}

/// The folder that the calling session started in.
pub fn callers_folder(view: &View) -> Option<PathBuf> {
    Some(own_source(view).ok()??.header().ok()?.cwd?.into())
}

/// For an agent that does not say which of its sessions calls: its latest here, if that is in the middle of a turn.
fn likely_caller(view: &View, known: &[SessionName]) -> Option<SessionName> {
    let is_unnamed = |agent: &&Agent| {
        agent.is_running_this(&view.invocation.environment)
            && known.iter().all(|name| name.agent() != agent.name)
    };
    let agent = AGENTS.into_iter().find(is_unnamed)?;
    let filter = SessionFilter { agent: Some(agent), limit: Some(1), ..SessionFilter::default() };
    view.invocation.quietly(|| {
        let sessions = view.sessions(&Selection::Project(view.here().clone())).ok()?;
        let latest = view.previews(&sessions, &filter).ok()?.into_iter().next()?;
        if latest.ending == Ending::MidTurn { Some(latest.session.name.clone()) } else { None }
    })
}
