//! Chooses what a new session is told: whose work is ready to take up, who else is about, and what is remembered.

use std::cmp::Reverse;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_handoff::{
    Budget, Context, Digest, Facts, MIN_BUDGET, Mention, Remark, SessionState, WorkingTree,
    short_brief,
};
use segue_memory::{MemoryId, Recollection};
use segue_repo::{Checkout, Project, Relation};
use segue_session::{Ending, ParseResult, SessionName, paths, tokens};
use serde::Serialize;

use crate::working_tree::has_moved_on;
use crate::{Error, Result, Schema};
use segue_history::History;
use segue_history::Preview;
use segue_history::Sessions;
use segue_history::Source;
use segue_history::Titles;
use segue_history::View;
use segue_history::activity::is_fresh;
use segue_history::activity::may_be_at_work;
use segue_history::caller::own_sessions;
use segue_history::chain::facts_in_chain;
use segue_history::projects::folder_now;
use segue_history::unfinished::is_taken_up;
use segue_history::unfinished::work_in_hand;
use segue_history::{Selection, SessionFilter};
use segue_memory::Wanted;
use segue_memory::corrections;
use segue_memory::recollect;

/// Unless the user has set a budget, memories take their share of this many tokens.
pub(crate) const MEMORY_BUDGET: usize = 1000;

/// What agents' hooks allow, and so what a brief may take unless the user has set a budget.
const HOOK_BYTES: usize = 10_000;

/// The most tokens in the recap of a session that finished.
const RECAP_BUDGET: usize = 320;

/// What the line on another session adds to that.
const LINE_TOKENS: usize = 40;

/// How long a recap waits for git, which can take seconds in a large repository.
const GIT_TIMEOUT: Duration = Duration::from_millis(100);

/// How many of the newest sessions are considered.
const CANDIDATES: usize = 12;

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
}

impl Schema for Brief {
    const NAME: &'static str = "segue.brief/1";
}

impl Brief {
    /// Adds as many of the memories as fit.
    pub(crate) fn add_memories(&mut self, recollection: &Recollection, room: (usize, usize)) {
        let included = recollection.add_to(&mut self.markdown, room);
        self.memories = included.memories;
        self.told = included.told;
        self.pins_left_out = included.pins_left_out;
    }
}

/// Who a brief is for.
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

/// The session that a brief tells of.
struct Subject<'a> {
    preview: &'a Preview<'a>,
    source: Source,
    facts: Facts,
    parsed: ParseResult,
}

pub fn brief(history: &History, budget: Option<usize>) -> Result<Brief> {
    let view = history.view();
    let budget = budget.or(view.invocation.preferences().brief_budget);
    if let Some(budget @ ..MIN_BUDGET) = budget {
        return Err(Error::BudgetTooSmall(budget));
    }
    history.with_store(|| {
        let project = Selection::Project(view.here().clone());
        history.refresh(&project, &segue_history::Budget::best_effort(&view.invocation.config))?;
        brief_as_it_stands(history, budget)
    })
}

/// The brief for a new session, without a refresh.
pub(crate) fn brief_as_it_stands(history: &History, budget: Option<usize>) -> Result<Brief> {
    let view = history.view();
    let reader = Reader {
        own: &own_sessions(view),
        knows_until: None,
        handed: None,
        told: &[],
        budget,
        max_bytes: if budget.is_some() { usize::MAX } else { HOOK_BYTES },
    };
    brief_from(history, &newest_sessions(view)?, &reader)
}

/// The sessions of this project that a brief can tell of.
pub(crate) fn newest_sessions(view: &View) -> Result<Sessions> {
    view.sessions(&Selection::Newest { project: view.here().clone(), count: CANDIDATES as u32 })
}

/// The newest of those.
pub(crate) fn candidates<'a>(view: &View, sessions: &'a Sessions) -> Result<Vec<Preview<'a>>> {
    view.previews(sessions, &SessionFilter { limit: Some(CANDIDATES), ..SessionFilter::default() })
}

pub(crate) fn brief_from(
    history: &History,
    sessions: &Sessions,
    reader: &Reader<'_>,
) -> Result<Brief> {
    let view = history.view();
    let here = view.here();
    let is_resumed = reader.knows_until.is_some();
    let mut previews = candidates(view, sessions)?;
    previews.retain(|preview| {
        !reader.own.contains(&preview.session.name)
            && reader.knows_until.is_none_or(|until| preview.updated > until)
    });
    let (mut running, stopped): (Vec<_>, Vec<_>) =
        previews.iter().partition(|preview| may_be_at_work(view, preview));
    running.truncate(if is_resumed { 0 } else { MAX_RUNNING });
    let branch = Project::of(here.root()).branch();
    let (subject, other) = subject(history, stopped, &previews, branch.as_deref())?;

    let mut titles = Titles::default();
    let mut mention =
        |preview, state| mention(view, preview, state, branch.as_deref(), &mut titles);
    let mut others =
        Vec::from_iter(running.iter().map(|preview| mention(preview, SessionState::Running)));
    if let Some(other) = other.filter(|_| !is_resumed) {
        others.push(mention(other, SessionState::Stopped(other.ending)));
    }
    let digest =
        subject.as_ref().and_then(|subject| Digest::of(&subject.parsed.header, &subject.facts));
    let told_of = subject.as_ref().zip(digest.as_ref());
    let folder = subject
        .as_ref()
        .and_then(|subject| folder_now(view, &subject.source, &subject.parsed.header));
    let folder = folder.unwrap_or_default();

    let files = digest.as_ref().map(|digest| files(digest, &folder, here)).unwrap_or_default();
    let wanted = if is_resumed { Wanted::Pins } else { Wanted::All };
    let mut room = (reader.budget.unwrap_or(MEMORY_BUDGET), reader.max_bytes);
    let recollection = recollect(
        history,
        here,
        wanted,
        Some(&files[..]).filter(|_| !previews.is_empty()),
        room.0,
    )?
    .without(reader.told)
    .with(corrections(history, here, reader.told)?);
    let (tokens, bytes) = recollection.leave_of(room);

    let mut brief = Brief {
        running: running.iter().map(|preview| preview.session.name.clone()).collect(),
        ..Brief::default()
    };
    if let Some((Subject { preview, source, facts, parsed }, digest)) = told_of {
        let mut own = mention(preview, SessionState::Stopped(digest.ending()));
        // A preview at an unread transcript misses the branches that its commands switched to.
        if preview.session.relation == Relation::SameWorktree && preview.session.machine().is_none()
        {
            let last = facts.last_branch(&parsed.header).map(|(name, _)| name);
            let other = last.filter(|last| branch.as_deref().is_some_and(|here| here != *last));
            own.whereabouts = other.map(|name| format!("on branch {name}"));
        }
        let is_current =
            is_fresh(view, preview) && !is_taken_up(history.view(), preview, &running)?;
        (brief.session, brief.updated) = (Some(source.name.clone()), Some(preview.updated));
        brief.hands_on = is_current && digest.is_unfinished();
        brief.is_recap = is_current && !brief.hands_on;
        let mut remarks = source.remarks();
        if brief.hands_on && has_moved_on(digest, &folder, preview.updated, here) {
            remarks.push(Remark::CodeChanged);
        }
        let context = Context {
            session: &source.name,
            short_name: &own.short_name,
            handle: &view.handle(source),
            working_tree: &WorkingTree::Unchecked("not checked against git".into()),
            running: false,
            remarks: &remarks,
            gaps: &parsed.diagnostics.shortfalls(),
            budget: match reader.budget {
                _ if brief.is_recap => {
                    Budget { tokens: tokens.min(RECAP_BUDGET + LINE_TOKENS * others.len()), bytes }
                }
                Some(_) => Budget { tokens, bytes },
                None => Budget::of_bytes(bytes),
            },
        };
        if brief.hands_on {
            brief.markdown = segue_handoff::brief(digest, &context, &own, &others);
            if reader.budget.is_none() && !recollection.is_empty() {
                room.0 += tokens::count(&brief.markdown);
            }
        } else if brief.is_recap {
            brief.markdown =
                segue_handoff::recap(digest, &context, &own, &dirty(here, &files), &others);
        } else {
            others.insert(0, own);
        }
    }
    if brief.markdown.is_empty() {
        brief.markdown = short_brief(&others, tokens);
    }
    if reader.handed.is_some() && reader.handed == brief.session.as_ref().map(SessionName::as_str) {
        (brief.markdown, brief.is_recap) = (String::new(), false);
    }
    brief.tells_of_sessions = !brief.markdown.is_empty();
    brief.add_memories(&recollection, room);
    Ok(Brief { tokens: tokens::count(&brief.markdown), ..brief })
}

/// Of the sessions that have stopped, the one to tell of, and one more that gets a line.
fn subject<'a>(
    history: &History,
    mut stopped: Vec<&'a Preview<'a>>,
    all: &[Preview<'_>],
    branch: Option<&str>,
) -> Result<(Option<Subject<'a>>, Option<&'a Preview<'a>>)> {
    let view = history.view();
    stopped.sort_by_key(|preview| {
        let is_chore = preview.metadata.scripted && preview.ending == Ending::Finished;
        let is_on_other_branch = other_branch(preview, branch).is_some();
        (
            !is_fresh(view, preview),
            preview.session.relation,
            is_on_other_branch,
            is_chore,
            Reverse(preview.updated),
        )
    });
    let side_questions = work_in_hand(view, &stopped)?;
    for (index, preview) in stopped.iter().enumerate().skip(side_questions) {
        let Some(source) = view.source(&preview.session.name)? else { continue };
        let (facts, parsed) = match facts_in_chain(history.view(), &source, None) {
            Err(Error::Read(_)) => continue,
            read => read?,
        };
        if facts.ending().is_none() || facts.is_false_start() {
            continue;
        }
        let subject = Subject { preview, source, facts, parsed };
        let other = match side_questions {
            0 => loose_end(history, &subject, &stopped[index + 1..], all)?,
            _ => Some(stopped[0]),
        };
        return Ok((Some(subject), other));
    }
    Ok((None, None))
}

/// One of the next sessions that stopped short, unless the subject or a later one went on with its work.
fn loose_end<'a>(
    history: &History,
    subject: &Subject<'_>,
    next: &[&'a Preview<'a>],
    all: &[Preview<'_>],
) -> Result<Option<&'a Preview<'a>>> {
    let view = history.view();
    let is_loose = |other: &&&Preview<'_>| {
        matches!(other.ending, Ending::Limit | Ending::Error | Ending::MidTurn)
            && is_fresh(view, other)
            && !subject
                .facts
                .assigned()
                .any(|printed| other.session.name.as_str().starts_with(printed))
    };
    let Some(other) = next.iter().take(2).find(is_loose) else { return Ok(None) };
    let may_follow = |later: &&Preview<'_>| {
        later.updated > other.updated
            && later.metadata.has_links
            && later.session.name != subject.source.name
    };
    let followers = Vec::from_iter(all.iter().rev().filter(may_follow).take(2));
    Ok(if is_taken_up(history.view(), other, &followers)? { None } else { Some(other) })
}

fn mention(
    view: &View,
    preview: &Preview<'_>,
    state: SessionState,
    branch: Option<&str>,
    titles: &mut Titles,
) -> Mention {
    let name = &preview.session.name;
    Mention {
        short_name: view.short_name(name),
        title: titles.of_preview(view, preview).unwrap_or_default(),
        state: if preview.session.is_partial() { SessionState::Partial } else { state },
        age: view.invocation.now.duration_since(preview.updated),
        whereabouts: match (preview.session.machine(), preview.session.relation) {
            (Some(machine), _) => Some(format!("on machine {machine}")),
            (None, Relation::SameWorktree) => {
                other_branch(preview, branch).map(|branch| format!("on branch {branch}"))
            }
            (None, _) => Some("in another worktree".into()),
        },
    }
}

/// What git shows as uncommitted here, the session's own files first. Nothing if git is slow to say.
fn dirty(here: &Checkout, own: &[String]) -> Vec<String> {
    if !here.is_repository() {
        return Vec::new();
    }
    let status = segue_repo::status_within(here.root(), GIT_TIMEOUT);
    let mut dirty = Vec::from_iter(status.map(|status| status.dirty).unwrap_or_default());
    dirty.sort_by_cached_key(|path| (!own.contains(path), path.clone()));
    dirty
}

/// The branch that it was last on, if it is known never to have been on this one.
fn other_branch<'a>(preview: &'a Preview<'_>, branch: Option<&str>) -> Option<&'a str> {
    let mut branches = preview.metadata.git_branches.lines();
    let (last, branch) = (branches.next()?, branch?);
    (!last.is_empty() && last != branch && branches.all(|name| name != branch)).then_some(last)
}

/// The last few that it changed, from the top of the project.
fn files(digest: &Digest<'_>, folder: &Path, here: &Checkout) -> Vec<String> {
    const MAX_FILES: usize = 20;
    let cwd = &folder.to_string_lossy();
    let inside = |path: &str| {
        paths::inside(&here.root, &paths::join(cwd, path)).unwrap_or_else(|| path.to_owned())
    };
    digest.paths().take(MAX_FILES).map(|file| inside(file.path)).collect()
}
