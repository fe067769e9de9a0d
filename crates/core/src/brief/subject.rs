//! Chooses the session that a brief tells of, and reads it.

use std::cmp::Reverse;
use std::path::PathBuf;

use segue_handoff::{Budget, Context, Digest, Facts, Remark, WorkingTree};
use segue_history::activity::is_fresh;
use segue_history::chain::facts_in_chain;
use segue_history::projects::folder_now;
use segue_history::unfinished::{is_taken_up, work_in_hand};
use segue_history::{Error, Preview, Result, Source, View};
use segue_session::{Ending, ParseResult, paths};

use super::mention::Mentions;
use crate::working_tree::has_moved_on;

/// How many of the subject's files decide which memories are told.
const MAX_FILES: usize = 20;

/// The session that a brief tells of, read with its chain.
pub(crate) struct Subject<'a> {
    pub(super) preview: &'a Preview<'a>,
    source: Source,
    facts: Facts,
    parsed: ParseResult,
}

/// Of the sessions that have stopped, the one to tell of, and one more that gets a line.
#[derive(Default)]
pub(super) struct Choice<'a> {
    pub(super) subject: Option<Subject<'a>>,
    pub(super) other: Option<&'a Preview<'a>>,
}

/// `all` has the running sessions too.
pub(super) fn choose<'a>(
    view: &View,
    mut stopped: Vec<&'a Preview<'a>>,
    all: &[Preview<'_>],
    mentions: &Mentions<'_>,
) -> Result<Choice<'a>> {
    stopped.sort_by_key(|preview| {
        let is_chore = preview.metadata.scripted && preview.ending == Ending::Finished;
        let is_on_other_branch = mentions.other_branch(preview).is_some();
        let is_stale = !is_fresh(view, preview);
        (
            preview.is_postdated,
            is_stale,
            preview.session.relation,
            is_on_other_branch,
            is_chore,
            Reverse(preview.updated),
        )
    });
    let side_questions = work_in_hand(view, &stopped)?;
    for (index, preview) in stopped.iter().enumerate().skip(side_questions) {
        let Some(subject) = Subject::read(view, preview)? else { continue };
        if subject.facts.ending().is_none() || subject.facts.is_false_start() {
            continue;
        }
        let other = match side_questions {
            0 => loose_end(view, &subject, &stopped[index + 1..], all)?,
            _ => Some(stopped[0]),
        };
        return Ok(Choice { subject: Some(subject), other });
    }
    Ok(Choice::default())
}

/// One of the next sessions that stopped short, unless the subject or a later one went on with its work.
fn loose_end<'a>(
    view: &View,
    subject: &Subject<'_>,
    next: &[&'a Preview<'a>],
    all: &[Preview<'_>],
) -> Result<Option<&'a Preview<'a>>> {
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
    Ok(if is_taken_up(view, other, &followers)? { None } else { Some(other) })
}

impl<'a> Subject<'a> {
    /// `None` if the session cannot be read, or the caller may not see it.
    pub(crate) fn read(view: &View, preview: &'a Preview<'a>) -> Result<Option<Self>> {
        let Some(source) = view.source_of(preview.session)? else { return Ok(None) };
        match facts_in_chain(view, &source, None) {
            Ok((facts, parsed)) => Ok(Some(Self { preview, source, facts, parsed })),
            Err(Error::Read(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// `None` if it holds no request or reply.
    pub(crate) fn digest(&self) -> Option<Digest<'_>> {
        Digest::of(&self.parsed.header, &self.facts)
    }

    pub(super) fn last_branch(&self) -> Option<&str> {
        self.facts.last_branch(&self.parsed.header).map(|(name, _)| name)
    }

    /// The last few files that it changed, from the top of the project.
    pub(super) fn files(&self, view: &View, digest: &Digest<'_>) -> Vec<String> {
        let folder = self.folder(view);
        let inside = |path: &str| {
            let absolute = paths::join(&folder.to_string_lossy(), path);
            paths::inside(&view.here().root, &absolute).unwrap_or_else(|| path.to_owned())
        };
        digest.paths().take(MAX_FILES).map(|file| inside(file.path)).collect()
    }

    /// What any reader must know of where the session comes from.
    pub(super) fn remarks(&self) -> Vec<Remark> {
        self.source.remarks(&self.parsed)
    }

    /// Those, and whether the code has changed since it stopped.
    pub(crate) fn remarks_on_taking_up(&self, view: &View, digest: &Digest<'_>) -> Vec<Remark> {
        let mut remarks = self.remarks();
        if has_moved_on(digest, &self.folder(view), self.preview.updated, view.here()) {
            remarks.push(Remark::CodeChanged);
        }
        remarks
    }

    /// Writes a document of the session without asking git, for which a hook has no time.
    pub(crate) fn write<T>(
        &self,
        view: &View,
        remarks: &[Remark],
        budget: Budget,
        write: impl FnOnce(&Context<'_>) -> T,
    ) -> T {
        write(&Context {
            session: &self.source.name,
            short_name: &view.short_name(&self.source.name),
            handle: &view.handle(&self.source),
            working_tree: &WorkingTree::Unchecked("not checked against git".into()),
            running: false,
            remarks,
            gaps: &self.parsed.diagnostics.shortfalls(),
            budget,
        })
    }

    fn folder(&self, view: &View) -> PathBuf {
        folder_now(view, &self.source, &self.parsed.header).unwrap_or_default()
    }
}
