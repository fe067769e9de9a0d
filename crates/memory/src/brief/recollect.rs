//! Gathers the memories and the journal's latest entries for a brief, at a cost that does not grow with them.

use crate::MemoryAccess;
use crate::brief::items::{
    Item, LEAST_LINE_TOKENS, MOST_RULES, Section, Situation, choose, quota, section,
};
use crate::{Kind, Memory, Named};
use segue_handoff::quote;
use segue_repo::Checkout;
use segue_session::{BRIEF, HANDOFF_NOTICE, tokens};

use crate::journal::Extent;
use crate::journal::read::journals_memories;
use crate::summary::automatic_checkpoint;
use crate::{Judge, told_key};
use segue_history::History;
use segue_history::Result;

/// Of each kind, so many times its quota are looked at, the newest first.
const DEPTH: usize = 2;
/// For how many of the last session's files older memories are looked up.
const MAX_FILES: usize = 4;
/// No brief has so many, and it only says that there are more.
const MAX_COUNTED: usize = 50;
/// What a session that stopped short keeps of the budget, however much is pinned.
const LEAST_WORK_TOKENS: usize = 220;

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    All,
    /// What a compaction must not lose: pins and rules.
    Standing,
    Pins,
}

#[derive(Default)]
pub struct Recollection {
    items: Vec<Item>,
    /// How many pins and how many other memories there are.
    counts: (usize, usize),
    /// Where git stands, for a brief that has only the journal to go by.
    checkout: String,
}

/// What a brief was given of a [`Recollection`].
#[derive(Default)]
pub struct Included {
    pub memories: Vec<crate::MemoryId>,
    /// The keys by which hooks know that those were told.
    pub told: Vec<u64>,
    pub pins_left_out: usize,
}

/// `files` are those of the last session, if there is one.
pub fn recollect(
    history: &History,
    here: &Checkout,
    wanted: Wanted,
    files: Option<&[String]>,
    budget: usize,
) -> Result<Recollection> {
    let view = history.view();
    let reach = view.scope_around(here.clone())?;
    let (mut memories, mut recollection) = (Vec::new(), Recollection::default());
    let most_pins = budget / LEAST_LINE_TOKENS;
    for store in view.store()?.iter() {
        for scope_id in reach.scope_ids(store, false)? {
            let on = (scope_id, &*reach.branch);
            let pins = store.count_active(on, true, isize::MAX as usize)?;
            recollection.counts.0 += pins;
            for kind in Kind::ALL.iter().copied() {
                if pins > 0 {
                    memories.extend(store.newest_active(on, kind, true, most_pins)?);
                }
                if wanted == Wanted::All || (wanted == Wanted::Standing && kind == Kind::Rule) {
                    let limit =
                        if kind == Kind::Rule { MOST_RULES + 1 } else { quota(kind) * DEPTH };
                    let newest = store.newest_active(on, kind, false, limit)?;
                    recollection.counts.1 +=
                        if wanted == Wanted::Standing { newest.len() } else { 0 };
                    memories.extend(newest);
                }
            }
            if wanted == Wanted::All {
                recollection.counts.1 += store.count_active(on, false, MAX_COUNTED)?;
                for path in files.unwrap_or_default().iter().take(MAX_FILES) {
                    for number in store.postings(scope_id, &crate::term_of_file(path), 4)? {
                        let holds = |memory: &Memory| {
                            memory.status == crate::Status::Active
                                && memory.scope.branch().is_none_or(|branch| branch == reach.branch)
                        };
                        memories.extend(store.memory_numbered(number)?.filter(holds));
                    }
                }
            }
        }
    }
    if wanted == Wanted::All {
        let mut journal = crate::journal::read::journal(view, here, Extent::Latest);
        journal.keep_latest();
        if files.is_none() && !journal.entries.is_empty() {
            recollection.checkout = checkout(here, &reach.branch);
        }
        memories.extend(journals_memories(view, &journal, |_| true)?);
        // Where a session can be read, it says more than its checkpoint.
        if files.is_none() && memories.iter().all(|memory| memory.kind != Kind::Checkpoint) {
            memories.extend(automatic_checkpoint(view, here)?);
        }
    }
    // Two machines may each have recorded the same words.
    let (mut seen, mut said) = (foldhash::HashSet::default(), foldhash::HashSet::default());
    memories.retain(|memory| {
        seen.insert(memory.id.clone())
            && said.insert((
                crate::wording(&memory.text),
                memory.reason.as_deref().map(crate::wording),
                memory.pinned,
                memory.project.name().to_owned(),
            ))
            && !view.invocation.config.exclude.cover_checkout(&memory.project)
    });
    let mut judge = Judge::new(history);
    let situation =
        Situation { now: view.invocation.now, files: files.unwrap_or_default(), most_pins };
    recollection.items = choose(memories, &situation, |memory| {
        let is_elsewhere = memory.scope.workspace().is_some() && !reach.is_here(&memory.project);
        (judge.verdict(memory), is_elsewhere.then(|| memory.project.name().to_owned()))
    });
    Ok(recollection)
}

impl Recollection {
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Leaves out what a session has been told.
    pub fn without(mut self, told: &[u64]) -> Self {
        let before = self.items.len();
        self.items.retain(|item| !told.contains(&told_key(item)));
        // It has also been told of those that did not fit.
        if self.items.len() < before {
            self.counts = (self.items.len(), 0);
        }
        self
    }

    /// Each takes the place of any item for the same memory.
    pub fn with(mut self, corrections: Vec<Item>) -> Self {
        for correction in corrections {
            match self.items.iter_mut().find(|item| item.id == correction.id) {
                Some(item) => *item = correction,
                None => self.items.push(correction),
            }
        }
        self
    }

    /// What is left of a budget, in tokens and bytes, for the sessions' part of a brief.
    pub fn leave_of(&self, (budget, max_bytes): (usize, usize)) -> (usize, usize) {
        let share = if self.counts.0 > 0 {
            budget.saturating_sub(LEAST_WORK_TOKENS.max(budget * 2 / 5))
        } else {
            (budget * 2 / 5).min(budget - LEAST_WORK_TOKENS)
        };
        let taken = self.section("", (share, max_bytes / 2)).markdown;
        (budget - tokens::count(&taken).min(share), max_bytes - taken.len().min(max_bytes / 2))
    }

    /// As much as fits, without what the document quotes already.
    pub fn section(&self, document: &str, room: (usize, usize)) -> Section<'_> {
        let items = self.items.iter().filter(|item| !item.is_quoted_in(document));
        let quoted = self.items.len() - items.clone().count();
        section(items, (self.counts.0, self.counts.1.saturating_sub(quoted)), room)
    }

    /// Puts as much as fits before the brief's last line.
    pub fn add_to(&self, brief: &mut String, (budget, max_bytes): (usize, usize)) -> Included {
        if self.is_empty() {
            return Included::default();
        }
        let frame = format!(
            "{}this project\n{HANDOFF_NOTICE}\n{}{} More: `segue search WORDS`.\n",
            BRIEF.opening, self.checkout, BRIEF.closing
        );
        let document = if brief.is_empty() { &frame } else { &*brief };
        let (body, closing) =
            document.split_at(document.rfind(&format!("\n{}", BRIEF.closing)).unwrap_or(0));
        // Tokens can merge across lines, so the whole is counted again.
        for room in (0..budget.saturating_sub(tokens::count(document))).rev().step_by(4) {
            let section =
                self.section(document, (room, max_bytes.saturating_sub(document.len() + 2)));
            let markdown = format!("{}\n{}{closing}", body.trim_end(), section.markdown);
            if tokens::count(&markdown) <= budget && !section.markdown.is_empty() {
                *brief = markdown;
                return Included {
                    memories: section.items.iter().map(|item| item.id.clone()).collect(),
                    told: section.items.iter().map(|item| told_key(item)).collect(),
                    pins_left_out: section.pins_left_out,
                };
            }
        }
        Included { pins_left_out: self.counts.0, ..Included::default() }
    }
}

fn checkout(here: &Checkout, branch: &str) -> String {
    let head =
        here.is_repository().then(|| segue_repo::latest_commits(here.root(), 1).pop()).flatten();
    let branch = if branch.is_empty() { "no branch".into() } else { quote::name(branch) };
    head.map(|head| {
        format!(
            "No transcript is known here. Git is on {branch}, at {}.\n",
            quote::output(&head, 100)
        )
    })
    .unwrap_or_default()
}
