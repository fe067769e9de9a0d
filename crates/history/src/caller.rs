//! Tells which session is running segue.

use std::path::PathBuf;

use segue_agents::{AGENTS, Agent, Transcript};
use segue_repo::Checkout;
use segue_session::{Ending, SessionName};

use crate::View;
use crate::source::Source;
use crate::{ListRequest, Result};

/// The sessions whose shell runs this process, and a subagent's parent. Agents can be nested.
pub fn own_sessions(view: &View) -> Vec<SessionName> {
    let own = |agent: &Agent| {
        let id = view.invocation.environment.variable(agent.session_variable?)?;
        Some(SessionName::new(agent.name, id.to_str()?))
    };
    let mut names: Vec<SessionName> = AGENTS.into_iter().filter_map(own).collect();
    names.extend(likely_caller(view, &names));
    let callers = view.transcripts().iter().filter(|transcript| names.contains(&transcript.name));
    let parent = |caller: &Transcript| {
        Some(SessionName::new(caller.agent.name, &segue_agents::read_header(caller).ok()?.parent?))
    };
    names.extend(callers.filter_map(parent).collect::<Vec<_>>());
    names
}

/// Of nested agents, the one that wrote last is the one that is calling.
pub fn own_source(view: &View) -> Result<Option<Source>> {
    let own: Vec<_> = own_sessions(view)
        .iter()
        .filter_map(|name| view.source(name).transpose())
        .collect::<Result<_>>()?;
    Ok(own.into_iter().max_by_key(|source| crate::glance::modified(source.path())))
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
    let request = ListRequest {
        agent: Some(AGENTS.into_iter().find(is_unnamed)?),
        limit: Some(1),
        ..ListRequest::default()
    };
    let catalog = view.catalog().ok()?;
    let latest = view
        .invocation
        .quietly(|| view.glances(&catalog, Some(&Checkout::of(&view.invocation.cwd)), &request))
        .ok()?
        .into_iter()
        .next()?;
    (latest.ending == Ending::MidTurn).then(|| latest.entry.name.clone())
}
