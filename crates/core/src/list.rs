//! Lists sessions.

use std::collections::HashMap;
use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_agents::Agent;
use segue_repo::Project;
use segue_session::text::{self, clean, one_line};
use segue_session::{Ending, SessionName};
use serde::Serialize;

use crate::{Schema, Segue};

const MAX_TITLE_BYTES: usize = 160;

/// How much of a prompt is redacted to make a title of its start.
const TITLE_SOURCE_BYTES: usize = 2000;

#[derive(Debug, Default)]
pub struct ListRequest {
    /// Every project, not only the current one.
    pub all: bool,
    pub agent: Option<&'static Agent>,
    pub since: Option<Timestamp>,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct List {
    /// Newest first.
    pub sessions: Vec<ListedSession>,
    /// More sessions match than the limit let through.
    pub more: bool,
}

impl Schema for List {
    const NAME: &'static str = "segue.list/1";
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ListedSession {
    pub session: SessionName,
    pub agent: &'static str,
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
    /// The newest file of its transcript.
    pub path: String,
}

impl Segue {
    pub fn list(&self, request: &ListRequest) -> List {
        let mut glances = self.glances(request);
        let limit = request.limit.unwrap_or(usize::MAX);
        let more = glances.len() > limit;
        glances.truncate(limit);
        let mut titles = HashMap::new();
        let sessions = glances.into_iter().map(|glance| {
            let (agent, name) = (glance.transcript.agent, &glance.transcript.name);
            let given = titles
                .entry(agent.name)
                .or_insert_with(|| (agent.titles)(&self.environment))
                .remove(name.id());
            let opening = || glance.opening().inspect_err(|error| self.warn(error)).ok().flatten();
            let title = given
                .or(glance.header.title.clone())
                .or_else(opening)
                .unwrap_or_else(|| "(no request)".into());
            ListedSession {
                session: name.clone(),
                agent: agent.name,
                title: text::shortened(
                    &one_line(&clean(text::head(&title, TITLE_SOURCE_BYTES))),
                    MAX_TITLE_BYTES,
                ),
                cwd: clean(glance.header.cwd.as_deref().unwrap_or_default()),
                updated: glance.updated,
                branch: glance.header.git_branch.as_ref().map(|(name, _)| one_line(&clean(name))),
                ending: glance.ending,
                running: self.seems_running(glance.ending, Some(glance.updated)),
                scripted: glance.header.scripted,
                path: glance.transcript.path.to_string_lossy().into_owned(),
            }
        });
        List { sessions: sessions.collect(), more }
    }

    /// The top of the worktree, or the plain folder, that this run is in.
    pub fn project_root(&self) -> PathBuf {
        Project::of(&self.cwd).root
    }
}
