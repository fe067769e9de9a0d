//! Finds the sessions behind a file, a line or a commit, and the requests behind those.

pub(crate) mod evidence;
pub(crate) mod target;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::time::Instant;

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_handoff::{Facts, Quote};
use segue_session::text::{self, clean, clean_output};
use segue_session::{Line, SessionName};
use serde::Serialize;

use crate::changed::Changers;
use crate::search::precedence;
use crate::{Error, Result, Schema, Unread};
use evidence::Evidence;
use segue_history::Budget;
use segue_history::History;
use segue_history::Selection;
use segue_history::Titles;
use segue_history::{Session, Sessions};
use target::Target;

const MAX_REQUEST_BYTES: usize = 400;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Blame {
    /// The commit that was named, or that last changed the line.
    pub commit: Option<BlamedCommit>,
    /// The surest first, and then the newest.
    pub sessions: Vec<BlamedSession>,
    /// More sessions may have changed it than the limit let through.
    pub more: bool,
    /// Nothing in the project is unread.
    pub complete: bool,
    pub unread: Unread,
}

impl Schema for Blame {
    const NAME: &'static str = "segue.blame/1";
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct BlamedCommit {
    pub id: String,
    pub subject: String,
    /// When it was authored.
    #[schemars(with = "String")]
    pub time: Timestamp,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct BlamedSession {
    pub session: SessionName,
    pub title: String,
    /// The surest of its changes'.
    pub basis: Basis,
    /// The last under each request, newest first.
    pub changes: Vec<BlamedChange>,
    /// The transcript no longer exists, and this is from the archive.
    pub transcript_gone: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct BlamedChange {
    /// The call or, for a subagent's, where the session last heard from that subagent.
    pub line: Line,
    #[schemars(with = "Option<String>")]
    pub time: Option<Timestamp>,
    pub basis: Basis,
    /// The file, as the session knew it. Null for the making of a commit.
    pub path: Option<String>,
    /// It was made in a turn that was then rewound, which does not restore files in every agent.
    pub rewound: bool,
    /// The request that led to it. Null if there is none, or it was rewound.
    pub request: Option<Quote>,
}

/// How a session is tied to what was asked about, surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// An edit of the file adds the line's text.
    WroteLine,
    /// It ran the `git commit`.
    Committed,
    /// It edited one of the commit's files, after that file's previous commit and before this one.
    EditedForCommit,
    /// It edited the file.
    Edited,
}

/// `typed` is `PATH`, `PATH:LINE` or a commit.
pub fn blame(history: &History, typed: &str, limit: usize) -> Result<Blame> {
    let view = history.view();
    history.with_store(|| {
        view.refuse_newer_store()?;
        let target = Target::of(typed, view)?;
        let project = Selection::Project(target.project.clone());
        history.refresh(
            &project,
            &Budget::for_answer(Instant::now() + view.invocation.config.refresh),
        )?;
        let mut catalog = view.sessions(&project)?;
        let unread = view.unread(&catalog);
        if target.is_outside_projects() {
            catalog = view.sessions(&Selection::All)?;
        }
        let changers = target.changers(view)?;
        if changers.is_empty() && !target.exists && unread.transcripts == 0 {
            return Err(Error::NothingToBlame(typed.to_owned()));
        }
        let (sessions, more) = blamed(history, &catalog, &target, &changers, limit)?;
        let commit = target.commit.as_ref().map(|commit| BlamedCommit {
            id: commit.id.clone(),
            subject: clean_output(&commit.subject),
            time: commit.authored,
        });
        Ok(Blame {
            commit,
            sessions,
            more,
            complete: unread.transcripts == 0 && !view.lacks_archive()?,
            unread,
        })
    })
}

fn blamed(
    history: &History,
    catalog: &Sessions,
    target: &Target,
    changers: &Changers,
    limit: usize,
) -> Result<(Vec<BlamedSession>, bool)> {
    let view = history.view();
    let mut suspects = suspects(catalog, target, changers)?;
    // Where every edit counts alike, the newest sessions are the answer and the rest need not be read.
    let enough =
        if target.is_whole_file() { limit.saturating_mul(2).saturating_add(8) } else { usize::MAX };
    let is_cut = suspects.len() > enough;
    suspects.truncate(enough);
    suspects.sort_by_key(|entry| {
        entry.stored.as_ref().map(|stored| precedence(entry, &stored.metadata))
    });

    let paths: HashSet<&str> = changers.values().flatten().map(|path| &**path).collect();
    let (mut evidence, mut titles) = (Evidence::new(history, target, paths), Titles::default());
    let (mut sessions, mut seen) = (Vec::new(), HashSet::new());
    for entry in suspects {
        let (Some(stored), Some(source)) = (&entry.stored, view.source(&entry.name)?) else {
            continue;
        };
        let (facts, _) = segue_history::subagents::facts_with_subagents(view, &source, None)?;
        let mut changes = evidence.in_session(
            &source,
            &facts,
            stored.metadata.cwd.as_deref().unwrap_or_default(),
        )?;
        // A fork repeats the changes of the session that it came from.
        let key = |change: &BlamedChange| {
            Some((stored.metadata.origin.as_ref()?, change.time?, change.path.clone()))
        };
        changes.retain(|change| key(change).is_none_or(|key| !seen.contains(&key)));
        seen.extend(changes.iter().filter_map(key));
        if let Some(basis) = changes.iter().map(|change| change.basis).min() {
            sessions.push(BlamedSession {
                session: entry.name.clone(),
                title: titles
                    .of_stored(view, stored)
                    .unwrap_or_else(|| segue_history::NO_TITLE.into()),
                basis,
                changes: by_request(changes, &facts),
                transcript_gone: entry.transcript.is_none(),
            });
        }
    }
    // Once something better is known of a line, that a session edited its file says nothing.
    let surest = sessions.iter().map(|session| session.basis).min().unwrap_or(Basis::Edited);
    let weakest = match surest {
        Basis::WroteLine => Basis::Committed,
        surest => surest.max(Basis::EditedForCommit),
    };
    sessions.retain(|session| session.basis <= weakest);
    sessions
        .iter_mut()
        .for_each(|session| session.changes.retain(|change| change.basis <= weakest));
    sessions.sort_by_key(|session| {
        (session.basis, Reverse(session.changes.first().map(|change| change.time)))
    });
    let more = is_cut || sessions.len() > limit;
    sessions.truncate(limit);
    Ok((sessions, more))
}

/// The sessions that changed the files or were at work when the commit was made, newest first.
/// A subagent's parent stands for it.
fn suspects<'a>(
    catalog: &'a Sessions,
    target: &Target,
    changers: &Changers,
) -> Result<Vec<&'a Session>> {
    let is_suspect = |entry: &&Session| {
        entry.stored.as_ref().is_some_and(|stored| {
            changers.contains_key(&stored.id) || target.was_committed_during(&stored.metadata)
        })
    };
    let with_parent = |entry: &'a Session| {
        entry
            .parent()
            .and_then(|name| catalog.get(&name))
            .filter(|parent| parent.stored.is_some())
            .unwrap_or(entry)
    };
    let mut suspects: Vec<&Session> = catalog.iter().filter(is_suspect).map(with_parent).collect();
    suspects.sort_by_key(|entry| {
        (Reverse(entry.stored.as_ref().and_then(|stored| stored.metadata.updated)), &entry.name)
    });
    suspects.dedup_by_key(|entry| &entry.name);
    Ok(suspects)
}

/// The last change of each sort under each request, newest first, with that request.
fn by_request(mut changes: Vec<BlamedChange>, facts: &Facts) -> Vec<BlamedChange> {
    changes.sort_by_key(|change| Reverse(change.line));
    let mut seen = HashSet::new();
    changes.retain_mut(|change| {
        let request = facts.request_before(change.line).filter(|_| !change.rewound);
        let quote = |text| {
            text::shortened(&clean(text::head(text, 10 * MAX_REQUEST_BYTES)), MAX_REQUEST_BYTES)
        };
        let is_new =
            seen.insert((request.map(|request| (request.session, request.line)), change.basis));
        change.request = request.filter(|_| is_new).map(|request| Quote {
            session: request.session.map(str::to_owned),
            line: request.line,
            text: quote(request.text),
        });
        is_new
    });
    changes
}
