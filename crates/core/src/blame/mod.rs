//! Finds the sessions behind a file, a line or a commit, and the requests behind those.
//!
//! The archive's list of changed files gives the sessions that may have to do with the [`target`]. Each of
//! those is then read for [`evidence`].

mod edits;
mod evidence;
mod reply;
mod target;

use std::cmp::Reverse;
use std::time::Instant;

use foldhash::HashSet;
pub use reply::{Basis, Blame, BlamedChange, BlamedCommit, BlamedSession};
use segue_handoff::{Facts, Quote};
use segue_history::subagents::facts_with_subagents;
use segue_history::{
    Budget, History, NO_TITLE, Result, Selection, Session, Sessions, Titles, View,
};
use segue_session::text::{clean, clean_output, shortened};
use segue_store::StoredSession;

use self::evidence::Evidence;
use self::target::Target;
use crate::changed::Changers;
use crate::error::UseCaseError;
use crate::forks::precedence;

const MAX_REQUEST_BYTES: usize = 400;

/// An archived session that may have to do with the target.
#[derive(Clone, Copy)]
struct Suspect<'a> {
    session: &'a Session,
    stored: &'a StoredSession,
}

/// Names the sessions behind `typed`, which is `PATH`, `PATH:LINE` or a commit.
pub fn blame(history: &History, typed: &str, limit: usize) -> Result<Blame> {
    let view = history.view();
    history.with_store(|| {
        view.refuse_newer_store()?;
        let target = Target::of(typed, view)?;
        let deadline = Instant::now() + view.invocation.config.refresh;
        history
            .refresh(&Selection::Project(target.project.clone()), &Budget::for_answer(deadline))?;
        answer(view, &target, typed, limit)
    })
}

fn answer(view: &View, target: &Target, typed: &str, limit: usize) -> Result<Blame> {
    let mut sessions = view.sessions(&Selection::Project(target.project.clone()))?;
    let unread = view.unread(&sessions);
    if target.is_outside_projects() {
        sessions = view.sessions(&Selection::All)?;
    }
    let ids: Vec<_> = sessions.stored().map(|stored| stored.id).collect();
    let changers = target.changers(view, &ids)?;
    if changers.is_empty() && !target.exists && unread.transcripts == 0 {
        return Err(UseCaseError::NothingToBlame(typed.to_owned()).into());
    }

    let mut suspects = suspects(&sessions, target, &changers);
    // Where every edit counts alike, the newest sessions are the answer and the rest need not be read.
    let enough = limit.saturating_mul(2).saturating_add(8);
    let is_cut = target.is_whole_file() && suspects.len() > enough;
    if is_cut {
        suspects.truncate(enough);
    }
    let mut blamed = examine(view, target, &changers, suspects)?;
    keep_surest(&mut blamed);
    let more = is_cut || blamed.len() > limit;
    blamed.truncate(limit);
    let commit = target.commit.as_ref().map(|commit| BlamedCommit {
        id: commit.id.clone(),
        subject: clean_output(&commit.subject),
        time: commit.authored,
    });
    let complete = unread.transcripts == 0 && !view.lacks_archive()?;
    Ok(Blame { commit, sessions: blamed, more, complete, unread, last_sweep: view.last_sweep()? })
}

/// The sessions that changed the files or were at work when the commit was made, newest first.
/// A subagent's parent stands for it.
fn suspects<'a>(sessions: &'a Sessions, target: &Target, changers: &Changers) -> Vec<Suspect<'a>> {
    let archived =
        |session: &'a Session| Some(Suspect { session, stored: session.stored.as_deref()? });
    let mut suspects = Vec::new();
    for own in sessions.iter().filter_map(archived) {
        if changers.contains_key(&own.stored.id)
            || target.was_committed_during(&own.stored.metadata)
        {
            let parent = own.session.parent().and_then(|name| archived(sessions.get(&name)?));
            suspects.push(parent.unwrap_or(own));
        }
    }
    suspects
        .sort_by_key(|suspect| (Reverse(suspect.stored.metadata.updated), &suspect.stored.name));
    suspects.dedup_by_key(|suspect| suspect.stored.id);
    suspects
}

/// Reads each suspect, and returns those whose record shows something of the target.
fn examine(
    view: &View,
    target: &Target,
    changers: &Changers,
    mut suspects: Vec<Suspect<'_>>,
) -> Result<Vec<BlamedSession>> {
    // A fork repeats the changes of the session that it came from, so that one is read first.
    suspects.sort_by_key(|suspect| precedence(&suspect.stored.name, &suspect.stored.metadata));
    let mut seen = HashSet::default();
    let mut evidence = Evidence::new(view, target, changers);
    let mut titles = Titles::default();
    let mut blamed = Vec::new();
    for Suspect { session, stored } in suspects {
        let Some(source) = view.source_of(session)? else { continue };
        let (facts, _) = facts_with_subagents(view, &source, None)?;
        let cwd = stored.metadata.cwd.as_deref().unwrap_or_default();
        let mut changes = evidence.in_session(&source, &facts, cwd)?;
        let key = |change: &BlamedChange| {
            Some((stored.metadata.origin.as_ref()?, change.time?, change.path.clone()))
        };
        changes.retain(|change| key(change).is_none_or(|key| !seen.contains(&key)));
        seen.extend(changes.iter().filter_map(key));
        let Some(basis) = changes.iter().map(|change| change.basis).min() else { continue };
        blamed.push(BlamedSession {
            session: session.name.clone(),
            title: titles.of_stored(view, stored).unwrap_or_else(|| NO_TITLE.into()),
            basis,
            changes: by_request(changes, &facts),
            transcript_gone: session.transcript.is_none(),
        });
    }
    Ok(blamed)
}

/// Puts the surest first, and drops weak evidence: once something better is known of a line, that a
/// session edited its file says nothing.
fn keep_surest(sessions: &mut Vec<BlamedSession>) {
    let Some(surest) = sessions.iter().map(|session| session.basis).min() else { return };
    let weakest = match surest {
        Basis::WroteLine => Basis::Committed,
        Basis::Committed | Basis::EditedForCommit => Basis::EditedForCommit,
        Basis::Edited => Basis::Edited,
    };
    sessions.retain(|session| session.basis <= weakest);
    for session in sessions.iter_mut() {
        session.changes.retain(|change| change.basis <= weakest);
    }
    sessions.sort_by_key(|session| {
        (session.basis, Reverse(session.changes.first().map(|change| change.time)))
    });
}

/// The last change of each basis under each request, newest first, with that request.
fn by_request(mut changes: Vec<BlamedChange>, facts: &Facts) -> Vec<BlamedChange> {
    changes.sort_by_key(|change| Reverse(change.line));
    let mut seen = HashSet::default();
    let mut kept = Vec::new();
    for change in changes {
        let request = if change.rewound { None } else { facts.request_before(change.line) };
        if !seen.insert((request.map(|request| (request.session, request.line)), change.basis)) {
            continue;
        }
        let request = request.map(|request| Quote {
            session: request.session.map(str::to_owned),
            line: request.line,
            // It is redacted before it is shortened, so that no half of a secret is left.
            text: shortened(&clean(request.text), MAX_REQUEST_BYTES),
        });
        kept.push(BlamedChange { request, ..change });
    }
    kept
}
