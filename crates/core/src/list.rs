//! Lists sessions.

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_repo::Checkout;
use segue_session::text::one_line;
use segue_session::{Ending, SessionName};
use serde::Serialize;

use crate::{Result, Schema};
use segue_history::History;
use segue_history::ListRequest;
use segue_history::View;
use segue_history::caller::own_sessions;
use segue_history::catalog::Catalog;
use segue_history::machine::machine_of;
use segue_history::title::Titles;

#[derive(Debug, Serialize, JsonSchema)]
pub struct List {
    /// Newest first.
    pub sessions: Vec<ListedSession>,
    /// More sessions match than the limit let through.
    pub more: bool,
    /// How many transcripts are not archived yet. Those are listed too, but only under the project
    /// that they began in, and not under others whose files they changed.
    pub unread: usize,
    /// Those that have sessions, beyond the limit too.
    #[serde(skip)]
    pub agents: Vec<&'static str>,
}

impl Schema for List {
    const NAME: &'static str = "segue.list/1";
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ListedSession {
    pub session: SessionName,
    pub agent: String,
    /// The title that the user or the agent gave it, or else its first substantive request.
    pub title: String,
    /// The folder that it started in. Empty if the transcript does not say.
    pub cwd: String,
    /// The time of its last record, in RFC 3339.
    #[schemars(with = "String")]
    pub updated: Timestamp,
    /// The git branch that the agent last recorded.
    pub branch: Option<String>,
    pub ending: Ending,
    /// The agent seems to be at work in it right now.
    pub running: bool,
    /// Started by a script rather than by a person at a prompt.
    pub scripted: bool,
    /// It is the session that is asking.
    pub own: bool,
    /// The newest file of its transcript.
    pub path: String,
    /// That file no longer exists, and the session is in the archive alone.
    pub transcript_gone: bool,
    /// The archive has only its start, so `ending` and `updated` are not the session's last.
    pub partial: bool,
    /// The name of the machine that it was worked on.
    pub machine: String,
    /// It came from that machine by a sync.
    pub synced: bool,
}

pub fn list(history: &History, request: &ListRequest) -> Result<List> {
    let view = history.view();
    history.with_store(|| {
        let (mut catalog, here) = (view.catalog()?, view.here(request.all));
        history.refresh_in_passing(&mut catalog, here.as_ref())?;
        let list = list_from(view, &catalog, here.as_ref(), request);
        view.put_away(catalog);
        list
    })
}

pub(crate) fn list_from(
    view: &View,
    catalog: &Catalog,
    here: Option<&Checkout>,
    request: &ListRequest,
) -> Result<List> {
    let mut glances = view.glances(catalog, here, request)?;
    let limit = request.limit.unwrap_or(usize::MAX);
    let more = glances.len() > limit;
    let has_sessions =
        |name: &&str| glances.iter().any(|glance| glance.entry.name.agent() == *name);
    let agents = segue_agents::AGENTS.iter().map(|agent| agent.name).filter(has_sessions).collect();
    glances.truncate(limit);
    let (mut titles, callers, machine) =
        (Titles::default(), own_sessions(view), view.invocation.machine());
    let sessions = glances.into_iter().map(|glance| {
        let (entry, metadata) = (glance.entry, &glance.metadata);
        let own = || {
            view.own_title(&glance).inspect_err(|error| view.invocation.warn(error)).ok().flatten()
        };
        let path = entry.transcript.as_ref().map(|transcript| &transcript.path);
        let path = path.or(entry.stored.as_ref().map(|stored| &stored.source.path));
        ListedSession {
            session: entry.name.clone(),
            agent: entry.name.agent().to_owned(),
            title: titles.of(view, &entry.name, own),
            cwd: metadata.cwd.clone().unwrap_or_default(),
            updated: glance.updated,
            branch: metadata
                .git_branches
                .lines()
                .next()
                .filter(|name| !name.is_empty())
                .map(one_line),
            ending: glance.ending,
            running: entry.transcript.is_some()
                && view.seems_running(&entry.name, glance.ending, Some(glance.updated)),
            scripted: metadata.scripted,
            own: callers.contains(&entry.name),
            path: path.map(|path| path.to_string_lossy().into_owned()).unwrap_or_default(),
            transcript_gone: entry.transcript.is_none(),
            partial: entry.is_partial(),
            machine: machine_of(entry).unwrap_or(&machine).into(),
            synced: machine_of(entry).is_some(),
        }
    });
    let unread =
        catalog.entries.iter().filter(|entry| !entry.is_current() && entry.passed.is_none());
    Ok(List { sessions: sessions.collect(), more, unread: unread.count(), agents })
}
