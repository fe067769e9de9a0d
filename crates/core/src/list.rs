//! Lists sessions.

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_agents::{AGENTS, Agent};
use segue_history::activity::seems_running;
use segue_history::caller::own_sessions;
use segue_history::{
    Budget, History, NO_TITLE, Preview, Result, Selection, SessionFilter, Titles, View,
};
use segue_session::text::one_line;
use segue_session::{Ending, Schema, SessionName};
use serde::Serialize;

/// Which sessions to list.
#[derive(Debug, Default)]
pub struct ListRequest {
    /// Every project, not only the current one.
    pub all: bool,
    pub agent: Option<&'static Agent>,
    /// A name, or `here`.
    pub machine: Option<String>,
    pub since: Option<Timestamp>,
    pub limit: Option<usize>,
    pub with_subagents: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct List {
    /// Newest first.
    pub sessions: Vec<ListedSession>,
    /// More sessions match than the limit let through.
    pub more: bool,
    /// How many transcripts are not archived yet. Those are listed too, but only under the project
    /// that they began in, and not under others whose files they changed.
    pub unread: usize,
    /// When all of the agents' stores were last gone through, in RFC 3339. A session that began in another project
    /// and has changed this one's files since then may be missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub last_sweep: Option<Timestamp>,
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

/// Lists sessions, archived or not.
pub fn list(history: &History, request: &ListRequest) -> Result<List> {
    let view = history.view();
    let filter = SessionFilter {
        agent: request.agent,
        machine: request.machine.as_deref(),
        since: request.since,
        limit: request.limit,
        with_subagents: request.with_subagents,
    };
    history.with_store(|| {
        let selection = view.selection(request.all);
        history.refresh(&selection, &Budget::best_effort(&view.invocation.config))?;
        list_selected(view, &selection, &filter)
    })
}

/// Lists sessions as they stand, and archives nothing.
pub(crate) fn list_selected(
    view: &View,
    selection: &Selection,
    filter: &SessionFilter<'_>,
) -> Result<List> {
    let sessions = view.sessions(selection)?;
    let mut previews = view.previews(&sessions, filter)?;
    let has_sessions =
        |name: &&str| previews.iter().any(|preview| preview.session.name.agent() == *name);
    let agents = AGENTS.iter().map(|agent| agent.name).filter(has_sessions).collect();
    let limit = filter.limit.unwrap_or(usize::MAX);
    let more = previews.len() > limit;
    previews.truncate(limit);

    let callers = own_sessions(view);
    let this_machine = view.invocation.machine();
    let mut titles = Titles::default();
    let listed = |preview: &Preview<'_>| {
        let Preview { session, metadata, updated, ending, .. } = preview;
        let archived_path = session.stored.as_ref().map(|stored| &stored.source.path);
        let path = session.transcript.as_ref().map(|transcript| &transcript.path).or(archived_path);
        let branch = metadata.git_branches.lines().next();
        ListedSession {
            session: session.name.clone(),
            agent: session.name.agent().to_owned(),
            title: titles.of_preview(view, preview).unwrap_or_else(|| NO_TITLE.into()),
            cwd: metadata.cwd.clone().unwrap_or_default(),
            updated: *updated,
            branch: branch.filter(|name| !name.is_empty()).map(one_line),
            ending: *ending,
            running: session.transcript.is_some()
                && seems_running(view, &session.name, *ending, Some(*updated)),
            scripted: metadata.scripted,
            own: callers.contains(&session.name),
            path: path.map(|path| path.to_string_lossy().into_owned()).unwrap_or_default(),
            transcript_gone: session.transcript.is_none(),
            partial: session.is_partial(),
            machine: session.machine().unwrap_or(&this_machine).into(),
            synced: session.machine().is_some(),
        }
    };
    Ok(List {
        sessions: previews.iter().map(listed).collect(),
        more,
        unread: sessions.unread_count(),
        last_sweep: view.last_sweep()?,
        agents,
    })
}
