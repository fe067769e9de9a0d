//! Gathers the memories and the journal's latest entries for a brief, at a cost that does not grow with them.

use std::cmp::Reverse;
use std::time::Instant;

use foldhash::HashSet;
use segue_handoff::{Budget, quote};
use segue_history::{Result, Scope, View};
use segue_session::{BRIEF, HANDOFF_NOTICE, tokens};
use segue_store::records::term_of_file;
use segue_store::{ActiveMemories, Store};

use super::choice::{Situation, choose};
use super::item::BriefItem;
use super::section::{MIN_LINE_TOKENS, Section, Totals};
use crate::access::Access;
use crate::freshness::FreshnessChecker;
use crate::journal::{Extent, Journal};
use crate::quota::{MAX_RULES, quota};
use crate::summary::automatic_checkpoint;
use crate::{Kind, Memory, MemoryId, Named, Status, wording};

/// The candidates of each kind are the newest, up to so many times its quota.
const CANDIDATES_PER_PLACE: usize = 2;

/// For how many of the last session's files older memories are looked up, and how many for each.
const MAX_FILES: usize = 4;
const MAX_PER_FILE: usize = 4;

/// Where counting stops. No brief has so many, and it only says that there are more.
const MAX_COUNTED: usize = 50;

/// What a session that stopped short keeps of the budget, however much is pinned.
const MIN_WORK_TOKENS: usize = 220;

/// Which memories a brief is to have.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    All,
    /// What a compaction must not lose: pins and rules.
    Standing,
    Pins,
}

/// The items that a brief may have, best first.
pub struct Recollection {
    items: Vec<BriefItem>,
    totals: Totals,
    /// A sentence on where git stands, for a brief that has only the journal to go by.
    git_state: String,
}

/// What a brief was given of a [`Recollection`].
#[derive(Default)]
pub struct Included {
    pub memories: Vec<MemoryId>,
    /// The keys by which hooks know that those were told.
    pub told: Vec<u64>,
    pub pins_left_out: usize,
}

/// The items for a brief of so many tokens. `files` are those of the last session, if there is one.
pub fn recollect(
    view: &View,
    wanted: Wanted,
    files: Option<&[String]>,
    tokens: usize,
) -> Result<Recollection> {
    let access = Access::new(view)?;
    let now = view.invocation.now;
    let situation =
        Situation { now, files: files.unwrap_or_default(), max_pins: tokens / MIN_LINE_TOKENS };
    let mut candidates = Candidates::default();
    if let Some(store) = view.store()? {
        for scope_id in access.scope_ids_here(&store)? {
            let unpinned = ActiveMemories { scope_id, branch: &access.scope.branch, pinned: false };
            candidates.add_pins(
                &store,
                ActiveMemories { pinned: true, ..unpinned },
                situation.max_pins,
            )?;
            match wanted {
                Wanted::All => candidates.add_every_kind(&store, unpinned, situation.files)?,
                Wanted::Standing => candidates.add_rules(&store, unpinned)?,
                Wanted::Pins => {}
            }
        }
    }
    let totals = candidates.totals;
    let mut memories = access.admit_all(candidates.memories);

    let mut git_state = String::new();
    if wanted == Wanted::All {
        let journal = Journal::read(view, view.here(), Extent::Latest).into_latest();
        memories.extend(journal.memories(access, |_| true)?);
        // Where a session can be read, it says more than git and its checkpoint do.
        if files.is_none() {
            if !journal.is_empty() {
                git_state = describe_git(access.scope);
            }
            if memories.iter().all(|memory| memory.kind != Kind::Checkpoint) {
                memories.extend(automatic_checkpoint(access)?);
            }
        }
    }
    drop_repeats(&mut memories);

    let mut checker = FreshnessChecker::new(view);
    let items = choose(memories, &situation, |memory| {
        let is_elsewhere =
            memory.scope.workspace().is_some() && !access.scope.is_here(&memory.project);
        let project = if is_elsewhere { Some(memory.project.name()) } else { None };
        BriefItem::new(memory, &checker.verdict(memory), project, now)
    });
    Ok(Recollection { items, totals, git_state })
}

/// The stored memories to choose from, and how many there are in all.
#[derive(Default)]
struct Candidates {
    memories: Vec<Memory>,
    totals: Totals,
}

impl Candidates {
    fn add_pins(&mut self, store: &Store, pinned: ActiveMemories<'_>, limit: usize) -> Result<()> {
        let count = store.count_active(pinned, usize::MAX)?;
        if count > 0 {
            self.totals.pins += count;
            for &kind in Kind::ALL {
                self.memories.extend(store.newest_active(pinned, kind, limit)?);
            }
        }
        Ok(())
    }

    fn add_rules(&mut self, store: &Store, unpinned: ActiveMemories<'_>) -> Result<()> {
        let rules = store.newest_active(unpinned, Kind::Rule, MAX_RULES + 1)?;
        self.totals.others += rules.len();
        self.memories.extend(rules);
        Ok(())
    }

    /// Adds the newest of each kind, and older ones that are about these files.
    fn add_every_kind(
        &mut self,
        store: &Store,
        unpinned: ActiveMemories<'_>,
        files: &[String],
    ) -> Result<()> {
        self.totals.others += store.count_active(unpinned, MAX_COUNTED)?;
        for &kind in Kind::ALL {
            let limit =
                if kind == Kind::Rule { MAX_RULES + 1 } else { quota(kind) * CANDIDATES_PER_PLACE };
            self.memories.extend(store.newest_active(unpinned, kind, limit)?);
        }
        let holds = |memory: &Memory| {
            memory.status == Status::Active
                && memory.scope.branch().is_none_or(|branch| branch == unpinned.branch)
        };
        for path in files.iter().take(MAX_FILES) {
            for number in store.postings(unpinned.scope_id, &term_of_file(path), MAX_PER_FILE)? {
                self.memories.extend(store.memory_numbered(number)?.filter(holds));
            }
        }
        Ok(())
    }
}

/// A memory may have been found twice, and two machines may each have recorded the same words.
fn drop_repeats(memories: &mut Vec<Memory>) {
    let mut ids = HashSet::default();
    let mut statements = HashSet::default();
    memories.retain(|memory| {
        let reason = memory.reason.as_deref().map(wording);
        let statement =
            (wording(&memory.text), reason, memory.pinned, memory.project.name().to_owned());
        ids.insert(memory.id.clone()) && statements.insert(statement)
    });
}

fn describe_git(Scope { here, branch, .. }: &Scope) -> String {
    if !here.is_repository() {
        return String::new();
    }
    let Some(head) = segue_repo::latest_commits(here.root(), 1).pop() else { return String::new() };
    let branch = if branch.is_empty() { "no branch".into() } else { quote::name(branch) };
    format!("No transcript is known here. Git is on {branch}, at {}.\n", quote::output(&head, 100))
}

impl Recollection {
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Leaves out what a session has been told.
    pub fn without(mut self, told: &[u64]) -> Self {
        let before = self.items.len();
        self.items.retain(|item| !told.contains(&item.told_key()));
        // It has also been told of those that did not fit.
        if self.items.len() < before {
            self.totals = Totals { pins: self.items.len(), others: 0 };
        }
        self
    }

    /// Adds corrections, each in place of any item for the same memory.
    pub fn with(mut self, corrections: Vec<BriefItem>) -> Self {
        for correction in corrections {
            match self.items.iter_mut().find(|item| item.id == correction.id) {
                Some(item) => *item = correction,
                None => self.items.push(correction),
            }
        }
        self
    }

    /// What the memories leave of a budget for the sessions' part of a brief.
    pub fn leave_of(&self, budget: Budget) -> Budget {
        let two_fifths = budget.tokens * 2 / 5;
        let tokens = if self.totals.pins > 0 {
            budget.tokens.saturating_sub(two_fifths.max(MIN_WORK_TOKENS))
        } else {
            two_fifths.min(budget.tokens.saturating_sub(MIN_WORK_TOKENS))
        };
        let share = Budget { tokens, bytes: budget.bytes / 2 };
        let taken = self.section("", share).markdown;
        Budget {
            tokens: budget.tokens - tokens::count(&taken).min(share.tokens),
            bytes: budget.bytes - taken.len().min(share.bytes),
        }
    }

    /// As much as fits, without what the document quotes already.
    pub fn section(&self, document: &str, budget: Budget) -> Section<'_> {
        let items = Vec::from_iter(self.items.iter().filter(|item| !item.is_quoted_in(document)));
        let others = self.totals.others.saturating_sub(self.items.len() - items.len());
        Section::fit(items, Totals { others, ..self.totals }, budget)
    }

    /// Puts as much as fits before the last line of a brief, which may be empty. `budget` is for the whole.
    pub fn add_to(&self, brief: &mut String, budget: Budget) -> Included {
        if self.is_empty() {
            return Included::default();
        }
        let frame = format!(
            "{}this project\n{HANDOFF_NOTICE}\n{}{} More: `segue search WORDS`.\n",
            BRIEF.opening, self.git_state, BRIEF.closing
        );
        let document = if brief.is_empty() { &frame } else { &*brief };
        let (body, closing) =
            document.split_at(document.rfind(&format!("\n{}", BRIEF.closing)).unwrap_or(0));
        let bytes = budget.bytes.saturating_sub(document.len() + 2);
        // Tokens can merge across lines, so the whole is counted again.
        for room in (0..budget.tokens.saturating_sub(tokens::count(document))).rev().step_by(4) {
            let section = self.section(document, Budget { tokens: room, bytes });
            let markdown = format!("{}\n{}{closing}", body.trim_end(), section.markdown);
            if tokens::count(&markdown) <= budget.tokens && !section.markdown.is_empty() {
                *brief = markdown;
                return Included {
                    memories: section.items.iter().map(|item| item.id.clone()).collect(),
                    told: section.items.iter().map(|item| item.told_key()).collect(),
                    pins_left_out: section.pins_left_out,
                };
            }
        }
        Included { pins_left_out: self.totals.pins, ..Included::default() }
    }
}

/// Works out and stores the verdicts that hooks will ask for, those of pins and of the newest first.
pub fn check_in_advance(view: &View, deadline: Instant) -> Result<()> {
    let Some(store) = view.store()? else { return Ok(()) };
    let access = Access::new(view)?;
    let mut memories =
        Journal::read(view, view.here(), Extent::Shared).memories(access, |_| true)?;
    for scope_id in access.searched_scope_ids(&store, false)? {
        memories.extend(access.admit_all(store.memories(Some(scope_id))?));
    }
    memories.retain(|memory| memory.status == Status::Active);
    memories.sort_by_key(|memory| Reverse((memory.pinned, memory.updated)));
    let mut checker = FreshnessChecker::new(view);
    for memory in memories.iter().take_while(|_| Instant::now() < deadline) {
        checker.verdict(memory);
    }
    Ok(())
}
