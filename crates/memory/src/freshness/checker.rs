//! Gives the verdict on each anchor of a memory.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use segue_code::{Anchor, Code, Comparison};
use segue_history::View;
use segue_history::projects::whereabouts;
use segue_repo::Checkout;
use segue_session::hash;
use serde::{Deserialize, Serialize};

use super::code_cache::{CodeCache, CodeFile};
use crate::Memory;
use crate::lookup::text_of_stored;
use crate::shown::ShownMemory;
use crate::verdict::Verdict;

/// How much a hook reads in all, which takes a few milliseconds. It never runs git for this.
const HOOK_READ_BYTES: usize = 1 << 20;

/// How much of that it parses.
const HOOK_PARSE_BYTES: usize = 8 << 10;

/// Checks memories against the code. It stores the verdicts that it worked out when it is dropped.
pub struct FreshnessChecker<'a> {
    view: &'a View,
    /// By a project as a memory has it, where its code is now.
    roots: HashMap<Checkout, Option<PathBuf>>,
    cache: CodeCache<'a>,
    /// How much a hook has parsed.
    parsed_bytes: usize,
    /// The verdicts to store, by their keys.
    new_verdicts: Vec<(u64, CachedVerdict)>,
    is_behind: bool,
}

/// A stored verdict, with what it depends on.
#[derive(Serialize, Deserialize)]
struct CachedVerdict {
    /// The hash of the anchor's file, if that is there.
    content: Option<u64>,
    /// Where the code was found instead, and the hash of that file.
    moved: Option<(String, u64)>,
    /// It was found nowhere, so a change to any file may bring it back.
    is_lost: bool,
    verdict: Verdict,
}

impl<'a> FreshnessChecker<'a> {
    pub fn new(view: &'a View) -> Self {
        let read_limit = if view.is_agent_waiting() { HOOK_READ_BYTES } else { usize::MAX };
        Self {
            view,
            roots: HashMap::default(),
            cache: CodeCache::new(&view.invocation.config.exclude, read_limit),
            parsed_bytes: 0,
            new_verdicts: Vec::new(),
            is_behind: false,
        }
    }

    /// Whether a hook lacked a verdict, which the background process can work out.
    pub fn is_behind(&self) -> bool {
        self.is_behind
    }

    pub fn verdict(&mut self, memory: &Memory) -> Verdict {
        Verdict::of_all(&self.verdicts(memory))
    }

    pub(crate) fn shown(&mut self, memory: &Memory) -> ShownMemory {
        let mut shown = ShownMemory::new(memory, self.verdict(memory));
        if let Some(change) = &mut shown.proposes {
            change.target_text = text_of_stored(self.view, &change.proposed.target);
        }
        shown
    }

    pub(crate) fn show_all<'m>(
        &mut self,
        memories: impl IntoIterator<Item = &'m Memory>,
    ) -> Vec<ShownMemory> {
        memories.into_iter().map(|memory| self.shown(memory)).collect()
    }

    /// The verdict on each of a memory's anchors.
    pub(crate) fn verdicts(&mut self, memory: &Memory) -> Vec<Verdict> {
        let check = |anchor| match self.root(&memory.project) {
            Some(root) => self.check(&root, anchor, memory.commit.as_deref()),
            None => {
                Verdict::unknown(format!("the folder of {} is not here", memory.project.name()))
            }
        };
        memory.anchors.iter().map(check).collect()
    }

    /// Where a project's code is now: in this worktree, if it is this project.
    pub(crate) fn root(&mut self, project: &Checkout) -> Option<PathBuf> {
        if !self.roots.contains_key(project) {
            let root = whereabouts(self.view, project).map(|now| now.root().to_owned());
            self.roots.insert(project.clone(), root);
        }
        self.roots[project].clone()
    }

    /// The anchor with the path, the name and the lines that its code has now. `None` if there is no telling the lines.
    pub(crate) fn follow(
        &mut self,
        root: &Path,
        anchor: &Anchor,
        commit: Option<&str>,
    ) -> Option<Anchor> {
        let mut file = self
            .cache
            .code(root, &anchor.path)
            .map(|code| CodeFile { path: anchor.path.clone(), code });
        if file.as_ref().is_none_or(|file| file.code.compare(anchor) == Comparison::Gone) {
            file = self.cache.new_home(root, anchor, commit).or(file);
        }
        let Some(CodeFile { path, code }) = file else { return Some(anchor.clone()) };
        let symbol = match code.compare(anchor) {
            Comparison::Renamed(name) => Some(name),
            _ => anchor.symbol.clone(),
        };
        let lines = if anchor.lines.is_some() { Some(code.lines_now(anchor)?) } else { None };
        Some(Anchor { path, symbol, lines, fingerprint: None })
    }

    fn check(&mut self, root: &Path, anchor: &Anchor, commit: Option<&str>) -> Verdict {
        let is_hook = self.view.is_agent_waiting();
        let code = self.cache.code(root, &anchor.path);
        let code = code.as_deref();
        if code.is_some_and(|code| code.is_untouched(anchor)) {
            return Verdict::of(anchor, &Comparison::Same, None);
        }
        if code.is_none() && root.join(&anchor.path).is_file() {
            return Verdict::unknown(if is_hook {
                format!("{anchor} has not been checked")
            } else {
                format!("{} cannot be read, or is too large", anchor.path)
            });
        }
        let key = hash(&(env!("CARGO_PKG_VERSION"), root, anchor, commit));
        if let Some(verdict) = self.cached(key, root, code) {
            return verdict;
        }
        if is_hook {
            return self.check_quickly(anchor, code);
        }
        let checked = self.check_fully(root, anchor, commit, code);
        let verdict = checked.verdict.clone();
        self.new_verdicts.push((key, checked));
        verdict
    }

    /// The stored verdict, if the files that it depends on are unchanged.
    fn cached(&mut self, key: u64, root: &Path, code: Option<&Code>) -> Option<Verdict> {
        let cached: CachedVerdict = self.view.store().ok()??.verdict(key)?;
        if cached.content != code.map(Code::hash)
            || (cached.is_lost && !self.view.is_agent_waiting())
        {
            return None;
        }
        if let Some((path, hash)) = &cached.moved
            && self.cache.code(root, path)?.hash() != *hash
        {
            return None;
        }
        Some(cached.verdict)
    }

    /// What a hook can say without git, and with little parsing.
    fn check_quickly(&mut self, anchor: &Anchor, code: Option<&Code>) -> Verdict {
        self.is_behind = true;
        let path = &anchor.path;
        let Some(code) = code else {
            return Verdict::unknown(format!("{path} was moved or deleted"));
        };
        let parsed_bytes = self.parsed_bytes + code.bytes_to_parse(anchor);
        if parsed_bytes > HOOK_PARSE_BYTES {
            return Verdict::unknown(format!("{path} has changed, and has not been checked since"));
        }
        self.parsed_bytes = parsed_bytes;
        match code.compare(anchor) {
            Comparison::Gone => Verdict::unknown(format!("{anchor} was moved or deleted")),
            comparison => Verdict::of(anchor, &comparison, None),
        }
    }

    fn check_fully(
        &mut self,
        root: &Path,
        anchor: &Anchor,
        commit: Option<&str>,
        code: Option<&Code>,
    ) -> CachedVerdict {
        // An entry that was written by hand has no fingerprint, and its commit stands in for that.
        let stand_in = if anchor.usable_fingerprint().is_none() { commit } else { None };
        let at_commit = stand_in.and_then(|commit| {
            let then = segue_repo::file_at(root, commit, &anchor.path)?;
            Code::new(&anchor.path, &then).fingerprint(anchor).ok()
        });
        let anchor = at_commit.as_ref().unwrap_or(anchor);

        let mut comparison = code.map_or(Comparison::Gone, |code| code.compare(anchor));
        let mut moved = None;
        if comparison == Comparison::Gone
            && let Some(file) = self.cache.new_home(root, anchor, commit)
        {
            comparison = file.code.compare(anchor);
            moved = Some((file.path, file.code.hash()));
        }
        let mut verdict = Verdict::of(anchor, &comparison, moved.as_ref().map(|(path, _)| &**path));
        let mut is_lost = matches!(comparison, Comparison::Gone | Comparison::NoGrammar);
        if let Some(commit) = stand_in
            && comparison == Comparison::Present
        {
            verdict.reason =
                format!("{anchor} is there, but this clone lacks it at commit {commit:.8}");
            is_lost = true;
        }
        CachedVerdict { content: code.map(Code::hash), moved, is_lost, verdict }
    }
}

impl Drop for FreshnessChecker<'_> {
    fn drop(&mut self) {
        if !self.new_verdicts.is_empty()
            && let Ok(Some(store)) = self.view.store()
        {
            // If this fails, they are only worked out again.
            let _ = store.keep_verdicts(&self.new_verdicts);
        }
    }
}
