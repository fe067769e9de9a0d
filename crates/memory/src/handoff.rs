//! A handoff for work that left no transcript: from the journal and git.

use segue_handoff::{Handoff, Repository, quote};
use segue_history::{Result, View};
use segue_repo::Checkout;
use segue_session::text::{clean, clean_output, counted};
use segue_session::{Ending, HANDOFF, HANDOFF_NOTICE, SessionName, tokens};

use crate::access::Access;
use crate::checkpoints::latest_checkpoints;
use crate::freshness::FreshnessChecker;
use crate::journal::{Extent, Journal};
use crate::line::MemoryLine;
use crate::summary::automatic_checkpoint;
use crate::{Kind, Memory};

/// The word that selects the journal in place of a session, and stands for the agent in its name.
pub const JOURNAL: &str = "journal";

const MAX_COMMITS: usize = 5;
const MAX_DIRTY: usize = 20;

/// Whether a session's name stands for the journal.
pub fn names_journal(session: &str) -> bool {
    session.split(':').next().is_some_and(|word| word.eq_ignore_ascii_case(JOURNAL))
}

/// The handoff of this project's journal, within so many tokens. `None` if the journal is empty.
pub fn handoff_from_journal(view: &View, budget: usize) -> Result<Option<Handoff>> {
    let access = Access::new(view)?;
    let here = view.here();
    let mut entries = Journal::read(view, here, Extent::Whole).memories(access, |_| true)?;
    entries.extend(automatic_checkpoint(access)?);
    if entries.is_empty() {
        return Ok(None);
    }
    let checkpoints = latest_checkpoints(access)?;
    let is_latest = |entry: &Memory| checkpoints.iter().any(|latest| latest.id == entry.id);
    entries.sort_by_key(|entry| {
        (!is_latest(entry), !entry.kind.is_directive(), entry.kind == Kind::Checkpoint)
    });
    let (latest, rest) = entries.split_at(checkpoints.len().min(entries.len()));

    let session = SessionName::new(JOURNAL, here.name());
    let repository = repository(here);
    let mut checker = FreshnessChecker::new(view);
    let mut forms_of = |memory: &Memory| {
        let verdict = &checker.verdict(memory);
        let line = MemoryLine { memory, verdict, project: None, now: view.invocation.now };
        Vec::from([budget * 2, 360, 120].map(|max_bytes| line.write(max_bytes)))
    };
    let mut document = Document::new(&session, budget);
    let mut shown = document.add_section("## Where it stopped", latest.iter().map(&mut forms_of));
    if let Some(repository) = &repository {
        document.add_section(
            "## Git now",
            git_lines(here, repository).into_iter().map(|line| vec![line]),
        );
    }
    shown += document.add_section("## Journal", rest.iter().map(&mut forms_of));
    let left_out = entries.len() - shown;
    let markdown = document.markdown + &closing(left_out);

    let has_next = checkpoints.iter().any(|latest| latest.reason.is_some());
    let ending = if has_next { Ending::Interrupted } else { Ending::Finished };
    Ok(Some(Handoff {
        cwd: Some(clean(&here.root)),
        updated: entries.iter().map(|entry| entry.created).max(),
        tokens: tokens::count(&markdown),
        markdown,
        left_out: if left_out > 0 { vec![counted(left_out, "journal item")] } else { Vec::new() },
        repository,
        agents: view.invocation.installed_agents().map(|agent| agent.name.to_owned()).collect(),
        ..Handoff::blank(session, ending, budget)
    }))
}

/// The text so far, with room kept for its closing line.
struct Document {
    markdown: String,
    tokens_left: usize,
}

impl Document {
    fn new(session: &SessionName, budget: usize) -> Self {
        const LONGEST_COUNT: usize = usize::MAX >> 40;
        let markdown = format!(
            "{}{session}\n{HANDOFF_NOTICE} It is from the journal and git: the repository's word, not the user's.\n",
            HANDOFF.opening
        );
        let reserved = tokens::count(&markdown) + tokens::count(&closing(LONGEST_COUNT)) + 4;
        Self { markdown, tokens_left: budget.saturating_sub(reserved) }
    }

    /// Adds each item in the first of its forms that fits, until one has none. Returns how many it added.
    fn add_section(&mut self, heading: &str, items: impl Iterator<Item = Vec<String>>) -> usize {
        let mut added = 0;
        for forms in items {
            let heading = if added == 0 { format!("\n{heading}\n") } else { String::new() };
            let mut texts = forms.iter().map(|form| format!("{heading}{form}"));
            let Some(text) = texts.find(|text| tokens::count(text) <= self.tokens_left) else {
                break;
            };
            self.tokens_left -= tokens::count(&text);
            self.markdown += &text;
            added += 1;
        }
        added
    }
}

fn closing(left_out: usize) -> String {
    let left_out = match left_out {
        0 => String::new(),
        count => format!(" Left out: {}.", counted(count, "journal item")),
    };
    format!("\n{}{left_out} More: `segue search WORDS`\n", HANDOFF.closing)
}

/// What git says of the project now, the journal's own files aside.
fn repository(here: &Checkout) -> Option<Repository> {
    if !here.is_repository() {
        return None;
    }
    let status = segue_repo::status(here.root()).ok()?;
    let dirty = status.dirty.iter().filter(|path| !path.starts_with(".segue/"));
    let mut other_dirty = Vec::from_iter(dirty.map(|path| clean_output(path)));
    other_dirty.sort();
    Some(Repository {
        branch: status.branch.as_deref().map(clean),
        head: status.head,
        unpushed: status.unpushed,
        other_dirty,
        ..Repository::default()
    })
}

fn git_lines(here: &Checkout, repository: &Repository) -> Vec<String> {
    let dirty = &repository.other_dirty;
    let branch = repository.branch.as_deref().map_or("no branch".into(), quote::name);
    let mut lines =
        vec![format!("On {branch}, with {}.\n", counted(dirty.len(), "uncommitted file"))];
    if !dirty.is_empty() {
        let named =
            Vec::from_iter(dirty.iter().take(MAX_DIRTY).map(|path| quote::output(path, 120)));
        let more = if dirty.len() > MAX_DIRTY { ", …" } else { "" };
        lines.push(format!("- uncommitted: {}{more}\n", named.join(", ")));
    }
    for commit in segue_repo::latest_commits(here.root(), MAX_COMMITS) {
        lines.push(format!("- commit {}\n", quote::output(&commit, 120)));
    }
    lines
}
