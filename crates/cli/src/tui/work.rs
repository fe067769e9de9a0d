//! The picker's calls to the core.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{Sender, channel};

use segue_core::{
    Agent, DEFAULT_BUDGET, Filter, Handoff, HandoffRequest, History, Hit, ListRequest,
    ListedSession, Mode, ModelCache, Only, Passage, PassageRequest, SearchRequest,
};
use segue_memory::Status;
use segue_memory::{Curation, Draft, MemoryFilter, MemoryList};
use segue_session::{Line, SessionName};

use super::reader::Join;
use crate::failure::Failure;
use crate::surroundings::{Surroundings, program};
use segue_core::{Urgency, Visibility};

const MAX_MEMORIES: usize = 500;
const MAX_EVENT_BYTES: usize = 64 << 10;

#[derive(Clone, Default)]
pub(super) struct Find {
    /// Tells the answer to this from those to earlier ones.
    pub(super) number: u32,
    pub(super) query: String,
    /// The query is still being typed.
    pub(super) is_partial: bool,
    pub(super) agent: Option<&'static Agent>,
    pub(super) all: bool,
    pub(super) limit: usize,
}

pub(super) enum Request {
    Find(Find),
    Handoff(SessionName),
    Passage(SessionName, Line, Join),
    Memories {
        all: bool,
    },
    Curate(String, Curation),
    Edit(String, String),
    /// With no agent, its own resumes it.
    Start(SessionName, Option<&'static Agent>),
}

pub(super) enum Entry {
    Session(ListedSession),
    Hit(Box<Hit>),
}

pub(super) struct Found {
    pub(super) asked: Find,
    pub(super) entries: Vec<Entry>,
    /// The word that an unfinished one was taken for.
    pub(super) guess: Option<String>,
    /// Those that have sessions, listed or not.
    pub(super) agents: Vec<&'static str>,
    pub(super) more: bool,
    pub(super) is_complete: bool,
}

pub(super) enum Reply {
    Found(Found),
    Handoff(SessionName, Result<Box<Handoff>, String>),
    Passage(Passage, String, Join),
    /// Those that wait for review come first.
    Memories([MemoryList; 2]),
    /// A memory was changed.
    Changed(String),
    Start(Box<Command>),
    /// For an editor: the text to paste, and where.
    Paste(String, String),
    /// Whether anything was new.
    Scanned(bool),
    Failed(String),
}

/// A slow handoff holds up neither a search nor anything else, since each has a thread.
pub(super) struct Workers {
    lanes: [Sender<Request>; 3],
    renewals: Arc<AtomicU32>,
}

impl Workers {
    pub(super) fn start(
        surroundings: &Surroundings,
        project: &Path,
        reply: impl Fn(Reply) + Clone + Send + 'static,
    ) -> Self {
        ModelCache::keep_vectors();
        let renewals = Arc::<AtomicU32>::default();
        // The first two answer only the latest request, and list the transcripts only when they are renewed.
        let lanes = [true, true, false].map(|only_latest| {
            let (sender, requests) = channel();
            let (surroundings, project, reply) =
                (surroundings.clone(), project.to_owned(), reply.clone());
            let renewals = renewals.clone();
            std::thread::spawn(move || {
                let mut kept = None;
                while let Ok(first) = requests.recv() {
                    let request =
                        only_latest.then(|| requests.try_iter().last()).flatten().unwrap_or(first);
                    let renewal = renewals.load(Relaxed);
                    let start = || {
                        // The scanner archives on a thread of its own, so that no answer waits for that.
                        let mut invocation = surroundings.invocation(project.clone())?;
                        invocation.config.refresh = std::time::Duration::ZERO;
                        Ok(History::new(invocation, Visibility::Everything, Urgency::Normal))
                    };
                    match kept
                        .take()
                        .filter(|(_, then)| *then == renewal)
                        .map_or_else(start, |(history, _)| Ok::<_, Failure>(history))
                    {
                        Ok(history) => {
                            reply(answer(request, &history));
                            kept = only_latest.then_some((history, renewal));
                        }
                        Err(failure) => reply(failure.into()),
                    }
                }
            });
            sender
        });
        Self { lanes, renewals }
    }

    pub(super) fn ask(&self, request: Request) {
        let lane = match request {
            Request::Find(_) => 0,
            Request::Handoff(_) => 1,
            _ => 2,
        };
        // A thread ends only by a panic, which has been reported.
        let _ = self.lanes[lane].send(request);
    }

    pub(super) fn renew(&self) {
        self.renewals.fetch_add(1, Relaxed);
    }
}

impl From<Failure> for Reply {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure.sentence())
    }
}

pub(super) fn answer(request: Request, history: &History) -> Reply {
    let reply = attempt(request, history).unwrap_or_else(|error| Failure::from(error).into());
    match (reply, history.view().invocation.take_warnings().pop()) {
        (Reply::Changed(done), Some(warning)) => {
            Reply::Changed(format!("{done} Warning: {warning}."))
        }
        (reply, _) => reply,
    }
}

fn attempt(request: Request, history: &History) -> segue_core::Result<Reply> {
    fn whole(session: &SessionName) -> HandoffRequest<'_> {
        HandoffRequest { session: Some(session.as_str()), budget: DEFAULT_BUDGET, focus: None }
    }
    Ok(match request {
        Request::Find(asked) => Reply::Found(find(asked, history)?),
        Request::Handoff(session) => {
            let handoff =
                segue_core::handoff(history, &whole(&session)).map(|reply| Box::new(reply.handoff));
            Reply::Handoff(session, handoff.map_err(|error| Failure::from(error).sentence()))
        }
        Request::Passage(session, line, join) => {
            let request = PassageRequest {
                session: session.as_str(),
                line,
                around: join.around(),
                max_bytes: MAX_EVENT_BYTES,
            };
            Reply::Passage(
                segue_core::passage(history, &request)?,
                segue_core::title(history.view(), &session),
                join,
            )
        }
        Request::Memories { all } => {
            let list = |status| {
                segue_memory::list_memories(
                    history,
                    &MemoryFilter { statuses: &[status], all, ..MemoryFilter::default() },
                    0..MAX_MEMORIES,
                )
            };
            Reply::Memories([list(Status::Proposed)?, list(Status::Active)?])
        }
        Request::Curate(id, curation) => {
            segue_memory::curate(history, std::slice::from_ref(&id), curation)?;
            Reply::Changed(format!("{} {id}.", curation.done()))
        }
        Request::Edit(id, text) => {
            segue_memory::edit_memory(history, &id, &Draft { text, ..Draft::default() }, false)
                .map(|_| Reply::Changed("Edited.".into()))?
        }
        Request::Start(session, None) => Reply::Start(
            segue_core::resumption(
                history.view(),
                &segue_core::handoff(history, &whole(&session))?,
            )?
            .into(),
        ),
        Request::Start(session, Some(agent)) => {
            let reply = segue_core::handoff(history, &whole(&session))?;
            let mut launch = segue_core::launch(
                history.view(),
                (&whole(&session), None, &reply),
                agent,
                &[],
                &program(),
            )?;
            match launch.instruction.take() {
                Some(instruction) => {
                    Reply::Paste(launch.arguments.pop().unwrap_or_default(), instruction)
                }
                None => {
                    Reply::Start(segue_core::command_for(history.view(), &reply, &launch)?.into())
                }
            }
        }
    })
}

fn find(asked: Find, history: &History) -> segue_core::Result<Found> {
    let Find { agent, all, limit, is_partial, .. } = asked;
    // Text with no word in it would be sought in every transcript, at each key.
    if asked.query.trim().is_empty() || (is_partial && !asked.query.contains(char::is_alphanumeric))
    {
        let list = segue_core::list(
            history,
            &ListRequest { all, agent, limit: Some(limit), ..ListRequest::default() },
        )?;
        return Ok(Found {
            asked,
            guess: None,
            agents: list.agents,
            entries: list.sessions.into_iter().map(Entry::Session).collect(),
            more: list.more,
            is_complete: true,
        });
    }
    let filter = Filter { agent, only: Some(Only::Sessions), ..Filter::default() };
    let (query, mode) = (
        &segue_core::completed(history, &asked.query, is_partial)?,
        is_partial.then_some(Mode::Keyword),
    );
    let guess = query.rsplit(' ').next().filter(|_| *query != asked.query).map(str::to_owned);
    let search = segue_core::search(history, &SearchRequest { query, all, mode, limit, filter })?;
    let entries = search.hits.into_iter().map(|hit| Entry::Hit(hit.into())).collect();
    Ok(Found {
        asked,
        guess,
        agents: Vec::new(),
        entries,
        more: search.more,
        is_complete: search.complete,
    })
}

impl Entry {
    pub(super) fn session(&self) -> Option<&SessionName> {
        match self {
            Self::Session(listed) => Some(&listed.session),
            Self::Hit(hit) => hit.session.as_ref(),
        }
    }

    /// The words that matched.
    pub(super) fn matches(&self) -> Vec<String> {
        let Self::Hit(hit) = self else { return Vec::new() };
        hit.highlights
            .iter()
            .flat_map(|found| hit.snippet[found.clone()].split_whitespace())
            .map(str::to_owned)
            .collect()
    }

    /// Where it is opened.
    pub(super) fn line(&self) -> Line {
        match self {
            Self::Session(_) => Line::MAX,
            Self::Hit(hit) => hit.line.unwrap_or(Line::MAX),
        }
    }
}
