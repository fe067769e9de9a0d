//! A handoff for work that left no transcript: from the journal and git.

use std::ops::RangeInclusive;
use std::path::Path;

use crate::brief::items::Item;
use crate::journal::format::Entry;
use crate::{Kind, Memory};
use jiff::Timestamp;
use segue_handoff::{Handoff, Remark, Repository, quote};
use segue_repo::Checkout;
use segue_session::text::{clean, clean_output, counted};
use segue_session::{Ending, HANDOFF, HANDOFF_NOTICE, SessionName, tokens};

use super::Extent;
use crate::Judge;
use crate::journal::read::journals_memories;
use crate::summary::automatic_checkpoint;
use segue_history::History;
use segue_history::Result;
use segue_history::View;

/// What selects it, and what stands for the agent in its name.
pub const JOURNAL: &str = "journal";

const MAX_COMMITS: usize = 5;
const MAX_DIRTY: usize = 20;

/// `None` if the journal is empty.
pub fn handoff_from_journal(history: &History, budget: usize) -> Result<Option<Handoff>> {
    let view = history.view();
    let (here, mut judge) = (Checkout::of(&view.invocation.cwd), Judge::new(history));
    let mut entries = journals_memories(
        view,
        &crate::journal::read::journal(view, &here, Extent::Whole),
        |_| true,
    )?;
    let checkpoints = crate::journal::checkpoints(history)?.memories;
    entries.extend(automatic_checkpoint(view, &here)?);
    if entries.is_empty() {
        return Ok(None);
    }
    let updated = entries.iter().map(|entry| entry.created).max();
    let is_leading = |entry: &Memory| checkpoints.iter().any(|latest| latest.id == entry.id);
    entries.sort_by_key(|entry| {
        (!is_leading(entry), !entry.kind.is_directive(), entry.kind == Kind::Checkpoint)
    });
    let (leading, rest) = entries.split_at(checkpoints.len().min(entries.len()));

    let (session, repository) = (SessionName::new(JOURNAL, here.name()), repository(&here));
    let title = format!(
        "{}{session}\n{HANDOFF_NOTICE} It is from the journal and git: the repository's word, not the user's.\n",
        HANDOFF.opening
    );
    let closing = |left_out: usize| {
        let left_out = if left_out > 0 {
            format!(" Left out: {}.", counted(left_out, "journal item"))
        } else {
            String::new()
        };
        format!("\n{}{left_out} More: `segue search WORDS`\n", HANDOFF.closing)
    };
    let mut room = budget
        .saturating_sub(tokens::count(&title) + tokens::count(&closing(usize::MAX >> 40)) + 4);
    let mut section = |heading: &str, lines: &mut dyn Iterator<Item = Vec<String>>| {
        let (mut text, mut count) = (String::new(), 0);
        for forms in lines {
            let heading = if text.is_empty() { format!("\n{heading}\n") } else { String::new() };
            let fitting = forms
                .into_iter()
                .map(|line| format!("{heading}{line}"))
                .find(|line| tokens::count(line) <= room);
            let Some(line) = fitting else { break };
            (room, count) = (room - tokens::count(&line), count + 1);
            text += &line;
        }
        (text, count)
    };
    let mut forms = |entry: &Memory| {
        let verdict = judge.verdict(entry);
        [budget * 2, 360, 120]
            .map(|limit| Item::line(entry, &verdict, None, (view.invocation.now, limit)))
            .into()
    };
    let (stop, stops) = section("## Where it stopped", &mut leading.iter().map(&mut forms));
    let (git, _) = section(
        "## Git now",
        &mut repository
            .iter()
            .flat_map(|repository| git_lines(&here, repository))
            .map(|line| vec![line]),
    );
    let (more, others) = section("## Journal", &mut rest.iter().map(&mut forms));
    let left_out = entries.len() - stops - others;
    let markdown = [title, stop, git, more, closing(left_out)].concat();

    let has_next = checkpoints.iter().any(|latest| latest.reason.is_some());
    let ending = if has_next { Ending::Interrupted } else { Ending::Finished };
    let handoff = Handoff {
        cwd: Some(clean(&here.root)),
        updated,
        tokens: tokens::count(&markdown),
        markdown,
        left_out: Vec::from_iter((left_out > 0).then(|| counted(left_out, "journal item"))),
        repository,
        agents: view.invocation.installed_agents().map(|agent| agent.name.to_owned()).collect(),
        ..Handoff::blank(session.clone(), ending, budget)
    };
    Ok(Some(handoff))
}

/// The latest checkpoint on the folder's branch, if it was written between these times.
pub fn checkpoint_between(
    view: &View,
    folder: &Path,
    times: RangeInclusive<Timestamp>,
) -> Option<Remark> {
    let checkout = Checkout::of(folder);
    let is_hidden =
        view.is_confined() && !view.is_same_project(&Checkout::of(&view.invocation.cwd), &checkout);
    if is_hidden || !folder.is_dir() {
        return None;
    }
    let mut journal = crate::journal::read::journal(view, &checkout, Extent::Latest);
    journal.keep_latest();
    // This branch's comes after a newer one from another.
    let entries = journal.entries.into_iter().map(|placed| placed.entry);
    let Entry { time, text, more, .. } =
        entries.rev().find(|entry| entry.kind == Kind::Checkpoint)?;
    let time = time.filter(|time| times.contains(time))?;
    Some(Remark::Checkpoint { text, next: more, age: view.invocation.now.duration_since(time) })
}

pub fn has_checkpoint_after(view: &View, time: Option<Timestamp>) -> bool {
    let journal =
        crate::journal::read::journal(view, &Checkout::of(&view.invocation.cwd), Extent::Latest);
    let latest = journal.entries.iter().find(|placed| placed.entry.kind == Kind::Checkpoint);
    latest.is_some_and(|latest| latest.entry.time > time)
}

fn repository(here: &Checkout) -> Option<Repository> {
    let status = here.is_repository().then(|| segue_repo::status(here.root()).ok())??;
    let mut other_dirty: Vec<String> = status
        .dirty
        .iter()
        .filter(|path| !path.starts_with(".segue/"))
        .map(|path| clean_output(path))
        .collect();
    other_dirty.sort();
    let (branch, head, unpushed) =
        (status.branch.as_deref().map(clean), status.head, status.unpushed);
    Some(Repository { branch, head, unpushed, other_dirty, ..Repository::default() })
}

fn git_lines(here: &Checkout, repository: &Repository) -> Vec<String> {
    let dirty = &repository.other_dirty;
    let branch = repository.branch.as_deref().map_or("no branch".into(), quote::name);
    let mut lines =
        vec![format!("On {branch}, with {}.\n", counted(dirty.len(), "uncommitted file"))];
    if !dirty.is_empty() {
        let named: Vec<String> =
            dirty.iter().take(MAX_DIRTY).map(|path| quote::output(path, 120)).collect();
        lines.push(format!(
            "- uncommitted: {}{}\n",
            named.join(", "),
            if dirty.len() > MAX_DIRTY { ", …" } else { "" }
        ));
    }
    lines.extend(
        segue_repo::latest_commits(here.root(), MAX_COMMITS)
            .iter()
            .map(|commit| format!("- commit {}\n", quote::output(commit, 120))),
    );
    lines
}
