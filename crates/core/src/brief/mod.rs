//! Writes what a new session is told: whose work is ready to take up, who else is about, and what is remembered.

mod mention;
mod subject;

use std::time::Duration;

use jiff::Timestamp;
use mention::Mentions;
use schemars::JsonSchema;
use segue_handoff::{Budget, Digest, MIN_BUDGET, Mention, SessionState, short_brief};
use segue_history::activity::{is_fresh, may_be_at_work};
use segue_history::caller::own_sessions;
use segue_history::unfinished::is_taken_up;
use segue_history::{History, Preview, Result, Selection, SessionFilter, Sessions, View};
use segue_memory::{MemoryId, Recollection, Wanted, corrections, recollect};
use segue_session::{Schema, SessionName, tokens};
use serde::Serialize;
pub(crate) use subject::Subject;

use crate::error::UseCaseError;

/// The budget that memories take their share of, unless the user has set one. In tokens.
pub(crate) const MEMORY_BUDGET: usize = 1000;

/// The most that agents' hooks allow, and so the size of a brief unless the user has set a budget.
const HOOK_BYTES: usize = 10_000;

/// The most tokens in the recap of a session that finished.
const RECAP_BUDGET: usize = 320;

/// The tokens that each line on another session adds to that.
const LINE_TOKENS: usize = 40;

/// The bounds on how long a recap waits for git, which can take seconds in a large repository.
const MIN_GIT_TIMEOUT: Duration = Duration::from_millis(100);
const MAX_GIT_TIMEOUT: Duration = Duration::from_secs(1);

/// How many of the newest sessions are considered.
const CANDIDATES: u32 = 12;

/// How many of them are named as still at work.
const MAX_RUNNING: usize = 3;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Brief {
    /// The document. Empty if there is nothing to say.
    pub markdown: String,
    /// Its length in o200k tokens.
    pub tokens: usize,
    /// The last session that has stopped.
    pub session: Option<SessionName>,
    /// That session's work is unfinished, and the document hands it on.
    pub hands_on: bool,
    /// The sessions that may still be at work.
    pub running: Vec<SessionName>,
    /// The memories and the journal's entries that it holds.
    pub memories: Vec<MemoryId>,
    /// How many pinned memories there was no room for. The document says so too.
    pub pins_left_out: usize,
    /// That session finished, and the document says in short what it did.
    #[serde(skip)]
    pub(crate) is_recap: bool,
    #[serde(skip)]
    pub(crate) tells_of_sessions: bool,
    /// The keys by which hooks know that those were told.
    #[serde(skip)]
    pub(crate) told: Vec<u64>,
    /// The time of that last session's last record.
    #[serde(skip)]
    pub(crate) updated: Option<Timestamp>,
    /// Words for the user on a forgotten session that has gone on.
    #[serde(skip)]
    pub(crate) passed_over: Option<String>,
}

impl Schema for Brief {
    const NAME: &'static str = "segue.brief/1";
}

impl Brief {
    /// Adds as many of the memories as fit.
    pub(crate) fn add_memories(&mut self, recollection: &Recollection, room: Budget) {
        let included = recollection.add_to(&mut self.markdown, room);
        self.memories = included.memories;
        self.told = included.told;
        self.pins_left_out = included.pins_left_out;
    }
}

/// The session that a brief is for, and what it knows already.
pub(crate) struct Reader<'a> {
    pub(crate) own: &'a [SessionName],
    /// A resumed session knows what happened until then.
    pub(crate) knows_until: Option<Timestamp>,
    /// The session whose handoff it was started with.
    pub(crate) handed: Option<&'a str>,
    /// The keys of what it has been told.
    pub(crate) told: &'a [u64],
    /// In tokens, if the user has set one.
    pub(crate) budget: Option<usize>,
    pub(crate) max_bytes: usize,
}

/// The brief that a new session in this project would get.
pub fn brief(history: &History, budget: Option<usize>) -> Result<Brief> {
    let view = history.view();
    let budget = budget.or(view.invocation.preferences().brief_budget);
    if let Some(budget @ ..MIN_BUDGET) = budget {
        return Err(UseCaseError::BudgetTooSmall(budget).into());
    }
    history.with_store(|| {
        let project = Selection::Project(view.here().clone());
        history.refresh(&project, &segue_history::Budget::best_effort(&view.invocation.config))?;
        brief_as_it_stands(history, budget)
    })
}

/// The same, without a refresh.
pub(crate) fn brief_as_it_stands(history: &History, budget: Option<usize>) -> Result<Brief> {
    let reader = Reader {
        own: &own_sessions(history.view()),
        knows_until: None,
        handed: None,
        told: &[],
        budget,
        max_bytes: if budget.is_some() { usize::MAX } else { HOOK_BYTES },
    };
    brief_for(history, &reader)
}

/// The sessions of this project that a brief can tell of.
pub(crate) fn newest_sessions(view: &View) -> Result<Sessions> {
    view.sessions(&Selection::Newest { project: view.here().clone(), count: CANDIDATES })
}

/// The previews of the newest of those.
pub(crate) fn candidates<'a>(view: &View, sessions: &'a Sessions) -> Result<Vec<Preview<'a>>> {
    view.previews(
        sessions,
        &SessionFilter { limit: Some(CANDIDATES as usize), ..SessionFilter::default() },
    )
}

/// The brief for one reader.
pub(crate) fn brief_for(history: &History, reader: &Reader<'_>) -> Result<Brief> {
    let view = history.view();
    let is_resumed = reader.knows_until.is_some();
    let sessions = newest_sessions(view)?;
    let mut previews = candidates(view, &sessions)?;
    previews.retain(|preview| {
        !reader.own.contains(&preview.session.name)
            && reader.knows_until.is_none_or(|until| preview.updated > until)
    });
    let (mut running, stopped): (Vec<_>, Vec<_>) =
        previews.iter().partition(|preview| may_be_at_work(view, preview));
    running.truncate(if is_resumed { 0 } else { MAX_RUNNING });

    let mut mentions = Mentions::new(view);
    let choice = subject::choose(view, stopped, &previews, &mentions)?;
    let mut others =
        Vec::from_iter(running.iter().map(|preview| mentions.of(preview, SessionState::Running)));
    if let Some(other) = choice.other
        && !is_resumed
    {
        others.push(mentions.of(other, SessionState::Stopped(other.ending)));
    }
    let work = choice.subject.as_ref().and_then(|subject| Some((subject, subject.digest()?)));
    let files = work.as_ref().map_or(Vec::new(), |(subject, digest)| subject.files(view, digest));

    let mut memory_budget = reader.budget.unwrap_or(MEMORY_BUDGET);
    let wanted = if is_resumed { Wanted::Pins } else { Wanted::All };
    let recent_files = if previews.is_empty() { None } else { Some(&files[..]) };
    let recollection = recollect(view, wanted, recent_files, memory_budget)?
        .without(reader.told)
        .with(corrections(view, reader.told)?);
    let Budget { tokens, bytes } =
        recollection.leave_of(Budget { tokens: memory_budget, bytes: reader.max_bytes });

    let running_names = running.iter().map(|preview| preview.session.name.clone()).collect();
    let passed_over = view.passed_over(&sessions)?;
    let mut brief = Brief { running: running_names, passed_over, ..Brief::default() };
    if let Some((subject, digest)) = &work {
        let own = mentions.of_subject(subject.preview, digest.ending(), subject.last_branch());
        brief.session = Some(subject.preview.session.name.clone());
        brief.updated = Some(subject.preview.updated);
        if !is_fresh(view, subject.preview) || is_taken_up(view, subject.preview, &running)? {
            others.insert(0, own);
        } else if digest.is_unfinished() {
            let budget = if reader.budget.is_some() {
                Budget { tokens, bytes }
            } else {
                Budget::of_bytes(bytes)
            };
            let remarks = subject.remarks_on_taking_up(view, digest);
            brief.hands_on = true;
            brief.markdown = subject.write(view, &remarks, budget, |context| {
                segue_handoff::brief(digest, context, &own, &others)
            });
            if reader.budget.is_none() && !recollection.is_empty() {
                memory_budget += tokens::count(&brief.markdown);
            }
        } else {
            brief.is_recap = true;
            brief.markdown = recap(view, subject, digest, &own, &others, Budget { tokens, bytes });
        }
    }
    if brief.markdown.is_empty() {
        brief.markdown = short_brief(&others, tokens);
    }
    if reader.handed.is_some() && reader.handed == brief.session.as_ref().map(SessionName::as_str) {
        brief.markdown.clear();
        brief.is_recap = false;
    }
    brief.tells_of_sessions = !brief.markdown.is_empty();
    brief.add_memories(&recollection, Budget { tokens: memory_budget, bytes: reader.max_bytes });
    Ok(Brief { tokens: tokens::count(&brief.markdown), ..brief })
}

/// A few lines on work that was finished.
fn recap(
    view: &View,
    subject: &Subject<'_>,
    digest: &Digest<'_>,
    own: &Mention,
    others: &[Mention],
    room: Budget,
) -> String {
    let budget =
        Budget { tokens: room.tokens.min(RECAP_BUDGET + LINE_TOKENS * others.len()), ..room };
    let dirty = dirty(view, &subject.files(view, digest));
    subject.write(view, &subject.remarks(), budget, |context| {
        segue_handoff::recap(digest, context, own, &dirty, others)
    })
}

/// What git shows as uncommitted here, the session's own files first. Nothing if git is slow to say.
fn dirty(view: &View, own: &[String]) -> Vec<String> {
    let here = view.here();
    if !here.is_repository() {
        return Vec::new();
    }
    let timeout = (view.invocation.config.refresh / 20).clamp(MIN_GIT_TIMEOUT, MAX_GIT_TIMEOUT);
    let status = segue_repo::status_within(here.root(), timeout);
    let Some(status) = status else { return Vec::new() };
    let private = segue_setup::private_files(&view.invocation, view.here().root(), &status);
    let mut dirty = Vec::from_iter(status.dirty.into_iter().filter(|path| !private.contains(path)));
    dirty.sort_by_cached_key(|path| (!own.contains(path), path.clone()));
    dirty
}
