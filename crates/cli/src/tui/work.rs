//! The picker's calls of use cases: its requests, and their replies.

use std::process::Command;

use segue_core::{
    Agent, DEFAULT_BUDGET, Filter, Handoff, HandoffRequest, History, Hit, ListRequest,
    ListedSession, Mode, Only, Passage, PassageRequest, SearchRequest,
};
use segue_memory::{Curation, Edit, MemoryFilter, MemoryList, Status};
use segue_session::{Line, SessionName};

use super::reader::Join;
use crate::failure::Failure;
use crate::surroundings::program;

const MAX_MEMORIES: usize = 500;
const MAX_EVENT_BYTES: usize = 64 << 10;

/// What the list is to hold: sessions or, with a query, hits.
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

/// Work that the picker asks for.
pub(super) enum Request {
    Find(Find),
    Handoff(SessionName),
    Passage(SessionName, Line, Join),
    Memories {
        all: bool,
    },
    Curate {
        id: String,
        curation: Curation,
    },
    Edit {
        id: String,
        text: String,
    },
    /// Go on with a session in its own agent.
    Resume(SessionName),
    HandOff(SessionName, &'static Agent),
}

/// One thing in the list.
pub(super) enum Item {
    Session(ListedSession),
    Hit(Box<Hit>),
}

/// The answer to a [`Find`].
pub(super) struct Found {
    pub(super) asked: Find,
    pub(super) items: Vec<Item>,
    /// The word that an unfinished one was taken for.
    pub(super) guess: Option<String>,
    /// Those that have sessions, listed or not.
    pub(super) agents: Vec<&'static str>,
    pub(super) more: bool,
    pub(super) is_complete: bool,
}

/// What came of a request or of a scan.
pub(super) enum Reply {
    Found(Found),
    Handoff(SessionName, Result<Box<Handoff>, String>),
    Passage {
        passage: Passage,
        title: String,
        join: Join,
    },
    Memories {
        proposed: MemoryList,
        active: MemoryList,
    },
    /// A memory was changed.
    Changed(String),
    Start(Box<Command>),
    /// For an editor: the text to paste, and where.
    Paste {
        prompt: String,
        instruction: String,
    },
    Scanned {
        has_news: bool,
    },
    Failed(String),
}

impl From<Failure> for Reply {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure.sentence())
    }
}

pub(super) fn answer(request: Request, history: &History) -> Reply {
    let reply = attempt(request, history).unwrap_or_else(|error| Failure::from(error).into());
    match (reply, history.invocation().take_warnings().pop()) {
        (Reply::Changed(done), Some(warning)) => {
            Reply::Changed(format!("{done} Warning: {warning}."))
        }
        (reply, _) => reply,
    }
}

fn attempt(request: Request, history: &History) -> segue_core::Result<Reply> {
    let view = history.view();
    Ok(match request {
        Request::Find(asked) => Reply::Found(find(asked, history)?),
        Request::Handoff(session) => {
            let handoff = match segue_core::handoff(history, &handoff_of(&session)) {
                Ok(reply) => Ok(Box::new(reply.handoff)),
                Err(error) => Err(Failure::from(error).sentence()),
            };
            Reply::Handoff(session, handoff)
        }
        Request::Passage(session, line, join) => {
            let request = PassageRequest {
                session: session.as_str(),
                line,
                around: join.around(),
                max_bytes: MAX_EVENT_BYTES,
            };
            let passage = segue_core::passage(history, &request)?;
            Reply::Passage { passage, title: segue_core::title(view, &session), join }
        }
        Request::Memories { all } => {
            let list = |status| {
                let filter = MemoryFilter { statuses: &[status], all, ..MemoryFilter::default() };
                segue_memory::list_memories(history, &filter, 0..MAX_MEMORIES)
            };
            Reply::Memories { proposed: list(Status::Proposed)?, active: list(Status::Active)? }
        }
        Request::Curate { id, curation } => {
            segue_memory::curate(history, std::slice::from_ref(&id), curation)?;
            Reply::Changed(format!("{} {id}.", curation.done()))
        }
        Request::Edit { id, text } => {
            segue_memory::edit_memory(history, &id, &Edit::of_text(text))?;
            Reply::Changed("Edited.".into())
        }
        Request::Resume(session) => {
            let reply = segue_core::handoff(history, &handoff_of(&session))?;
            Reply::Start(segue_core::resumption(view, &reply)?.into())
        }
        Request::HandOff(session, agent) => hand_off(&session, agent, history)?,
    })
}

fn handoff_of(session: &SessionName) -> HandoffRequest<'_> {
    HandoffRequest { session: Some(session.as_str()), budget: DEFAULT_BUDGET, focus: None }
}

fn hand_off(
    session: &SessionName,
    agent: &'static Agent,
    history: &History,
) -> segue_core::Result<Reply> {
    let view = history.view();
    let request = handoff_of(session);
    let reply = segue_core::handoff(history, &request)?;
    let request = segue_core::LaunchRequest {
        agent,
        extra: &[],
        reply: &reply,
        handoff: &request,
        llm: None,
        segue: &program(),
    };
    let mut launch = segue_core::launch(view, &request)?;
    if let Some(instruction) = launch.instruction.take() {
        return Ok(Reply::Paste {
            prompt: launch.arguments.pop().unwrap_or_default(),
            instruction,
        });
    }
    Ok(Reply::Start(segue_core::command_for(view, &request)?.into()))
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
            items: list.sessions.into_iter().map(Item::Session).collect(),
            more: list.more,
            is_complete: true,
        });
    }
    let filter = Filter { agent, only: Some(Only::Sessions), ..Filter::default() };
    let typed = segue_core::CompletionRequest { typed: &asked.query, all, is_partial };
    let query = &segue_core::completed(history, &typed)?;
    let guess =
        if *query == asked.query { None } else { query.rsplit(' ').next().map(str::to_owned) };
    let mode = if is_partial { Some(Mode::Keyword) } else { None };
    let search = segue_core::search(history, &SearchRequest { query, all, mode, limit, filter })?;
    let items = search.hits.into_iter().map(|hit| Item::Hit(hit.into())).collect();
    Ok(Found {
        asked,
        guess,
        agents: Vec::new(),
        items,
        more: search.more,
        is_complete: search.complete,
    })
}

impl Item {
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

    /// The line at which its session is opened.
    pub(super) fn line(&self) -> Line {
        match self {
            Self::Session(_) => Line::MAX,
            Self::Hit(hit) => hit.line.unwrap_or(Line::MAX),
        }
    }
}
