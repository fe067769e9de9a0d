//! Sessions that one agent runs in another, and that only its program can list.

use foldhash::HashMap;
use segue_session::SessionName;

use crate::{AGENTS, Agent, Environment, Found, ReadError, Transcript};

/// What the hosts' programs have answered.
#[derive(Debug, Default)]
pub struct HostedSessions {
    /// Those of which no other agent has a copy.
    pub found: Vec<Found>,
    /// By id, those that go by the name of another agent's copy.
    pub merged: HashMap<String, SessionName>,
    pub problems: Vec<(&'static Agent, ReadError)>,
}

/// One session in a host's list.
pub(crate) struct Hosted {
    pub(crate) id: String,
    /// Makes the host's own transcript of it, which may mean running a program.
    pub(crate) transcript: Box<dyn FnOnce() -> Result<Transcript, ReadError>>,
    /// The other agent's name for it.
    pub(crate) copy: Option<SessionName>,
    /// The id that it had before it was moved to that agent.
    pub(crate) earlier: Option<String>,
}

/// Asks every host that is installed. A session is left to the other agent's copy if that `is_known`.
pub fn hosted_sessions(
    environment: &Environment,
    is_known: impl Fn(&SessionName) -> bool,
) -> HostedSessions {
    let mut sessions = HostedSessions::default();
    for agent in AGENTS {
        let listed = (agent.hosted)(environment, None).unwrap_or_else(|problem| {
            sessions.problems.push((agent, problem));
            Vec::new()
        });
        for Hosted { id, transcript, copy, earlier } in listed {
            if let Some(copy) = copy.filter(&is_known) {
                sessions
                    .merged
                    .extend(earlier.into_iter().chain([id]).map(|id| (id, copy.clone())));
                continue;
            }
            match transcript() {
                Ok(transcript) => sessions.found.extend(Found::sole(transcript)),
                Err(problem) => sessions.problems.push((agent, problem)),
            }
        }
    }
    sessions
}

/// A session that its agent does not list, and may know all the same.
pub fn ask_for(environment: &Environment, name: &SessionName) -> Option<Transcript> {
    let hosted = (crate::agent(name.agent())?.hosted)(environment, Some(name.id())).ok()?.pop()?;
    (hosted.transcript)().ok()
}
