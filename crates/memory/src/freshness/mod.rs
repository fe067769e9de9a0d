//! Judges memories against the code as it is now, and keeps each verdict for the content that it is of.

pub(crate) mod verdict;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::{Memory, Verdict};
use foldhash::HashMap;
use segue_code::{Anchor, Code, Comparison};
use segue_repo::Checkout;
use segue_session::paths;
use serde::{Deserialize, Serialize};

use crate::ShownMemory;
use crate::anchors::{code_at, files_of};
use segue_history::History;
use segue_history::projects::whereabouts;
use segue_session::hash;

/// What a hook reads and parses in all, which takes a few milliseconds. It never runs git for this.
const HOOKS_READING: usize = 1 << 20;
const HOOKS_PARSING: usize = 8 << 10;

/// How much text is held before it is let go.
const MAX_HELD_BYTES: usize = 32 << 20;

/// How many files are tried as the new home of something that is gone.
const MAX_CANDIDATES: usize = 24;

pub struct Judge<'a> {
    history: &'a History,
    here: Checkout,
    roots: HashMap<Checkout, Option<PathBuf>>,
    files: HashMap<PathBuf, Option<Rc<Code>>>,
    /// By a missing file, what git says it was renamed to.
    renames: HashMap<PathBuf, Option<String>>,
    listings: HashMap<PathBuf, Vec<String>>,
    read: usize,
    parsed: usize,
    learned: Vec<(u64, Known)>,
    /// A hook had no verdict for something, which the background process can work out.
    pub is_behind: bool,
}

#[derive(Serialize, Deserialize)]
struct Known {
    /// Of the anchor's file, if that is there.
    content: Option<u64>,
    /// Where it was found instead, and the content of that file.
    moved: Option<(String, u64)>,
    /// It was found nowhere, so a change to any file may bring it back.
    is_lost: bool,
    verdict: Verdict,
}

impl<'a> Judge<'a> {
    pub fn new(history: &'a History) -> Self {
        let (roots, files, renames, listings, learned) = Default::default();
        Self {
            history,
            here: Checkout::of(&history.view().invocation.cwd),
            roots,
            files,
            renames,
            listings,
            read: 0,
            parsed: 0,
            learned,
            is_behind: false,
        }
    }

    pub fn shown(&mut self, memory: &Memory) -> ShownMemory {
        ShownMemory::new(memory, self.verdict(memory))
    }

    pub fn verdict(&mut self, memory: &Memory) -> Verdict {
        Verdict::of_all(&self.verdicts(memory))
    }

    /// One for each anchor.
    pub fn verdicts(&mut self, memory: &Memory) -> Vec<Verdict> {
        let judge = |anchor| match self.root(&memory.project) {
            Some(root) => self.judge(&root, anchor, memory.commit.as_deref()),
            None => {
                Verdict::unknown(format!("the folder of {} is not here", memory.project.name()))
            }
        };
        memory.anchors.iter().map(judge).collect()
    }

    /// Where the project's code is now: in this worktree, if it is this project.
    pub fn root(&mut self, project: &Checkout) -> Option<PathBuf> {
        if !self.roots.contains_key(project) {
            let found = whereabouts(self.history.view(), project);
            self.roots.insert(project.clone(), found.map(|checkout| checkout.root().to_owned()));
        }
        self.roots[project].clone()
    }

    /// The anchor with the path, the name and the lines that its code has now. `None` if there is no telling the lines.
    pub(super) fn followed(
        &mut self,
        root: &Path,
        anchor: &Anchor,
        commit: Option<&str>,
    ) -> Option<Anchor> {
        let own = self.code(root, &anchor.path);
        let is_gone = own.as_ref().is_none_or(|code| code.compare(anchor) == Comparison::Gone);
        let moved = is_gone.then(|| self.new_home(root, anchor, commit, own.is_none())).flatten();
        let Some((path, code)) = moved.or(own.map(|code| (anchor.path.clone(), code))) else {
            return Some(anchor.clone());
        };
        let symbol = if let Comparison::Renamed(name) = code.compare(anchor) {
            Some(name)
        } else {
            anchor.symbol.clone()
        };
        let lines = if anchor.lines.is_some() { Some(code.lines_now(anchor)?) } else { None };
        Some(Anchor { path, symbol, lines, fingerprint: None })
    }

    fn judge(&mut self, root: &Path, anchor: &Anchor, commit: Option<&str>) -> Verdict {
        let is_hook = self.history.view().is_agent_waiting();
        let is_there = root.join(&anchor.path).is_file();
        let code = self.code(root, &anchor.path);
        match &code {
            Some(code) if code.is_untouched(anchor) => {
                return Verdict::of(anchor, &Comparison::Same, None);
            }
            None if is_there && is_hook => {
                return Verdict::unknown(format!("{anchor} has not been checked"));
            }
            None if is_there => {
                return Verdict::unknown(format!(
                    "{} cannot be read, or is too large",
                    anchor.path
                ));
            }
            _ => {}
        }
        let (key, content) = (
            hash(&(env!("CARGO_PKG_VERSION"), root, anchor, commit)),
            code.as_ref().map(|code| code.hash()),
        );
        let known = self
            .history
            .view()
            .store()
            .ok()
            .flatten()
            .and_then(|store| store.verdict::<Known>(key));
        if let Some(known) =
            known.filter(|known| known.content == content && (is_hook || !known.is_lost))
            && known.moved.as_ref().is_none_or(|(path, hash)| {
                self.code(root, path).is_some_and(|code| code.hash() == *hash)
            })
        {
            return known.verdict;
        }
        if is_hook {
            return self.at_a_glance(anchor, code.as_deref());
        }
        let known = self.in_full(root, anchor, commit, code.as_deref());
        let verdict = known.verdict.clone();
        self.learned.push((key, known));
        verdict
    }

    fn at_a_glance(&mut self, anchor: &Anchor, code: Option<&Code>) -> Verdict {
        self.is_behind = true;
        let quick = code.filter(|code| self.parsed + code.bytes_to_parse(anchor) <= HOOKS_PARSING);
        self.parsed += quick.map_or(0, |code| code.bytes_to_parse(anchor));
        match quick.map(|code| code.compare(anchor)) {
            None if code.is_none() => {
                Verdict::unknown(format!("{} was moved or deleted", anchor.path))
            }
            None => Verdict::unknown(format!(
                "{} has changed, and has not been checked since",
                anchor.path
            )),
            Some(Comparison::Gone) => Verdict::unknown(format!("{anchor} was moved or deleted")),
            Some(comparison) => Verdict::of(anchor, &comparison, None),
        }
    }

    fn in_full(
        &mut self,
        root: &Path,
        anchor: &Anchor,
        commit: Option<&str>,
        code: Option<&Code>,
    ) -> Known {
        // An entry that was written by hand has no print, and its commit stands in for that.
        let (recorded_at, commit) =
            (commit, commit.filter(|_| anchor.usable_fingerprint().is_none()));
        let then = commit.and_then(|commit| segue_repo::file_at(root, commit, &anchor.path));
        let printed =
            then.and_then(|bytes| Code::new(&anchor.path, &bytes).fingerprint(anchor).ok());
        let anchor = printed.as_ref().unwrap_or(anchor);

        let (mut comparison, mut moved) =
            (code.map_or(Comparison::Gone, |code| code.compare(anchor)), None);
        if comparison == Comparison::Gone
            && let Some((path, code)) = self.new_home(root, anchor, recorded_at, code.is_none())
        {
            (comparison, moved) = (code.compare(anchor), Some((path, code.hash())));
        }
        let mut verdict = Verdict::of(anchor, &comparison, moved.as_ref().map(|(path, _)| &**path));
        let lacks_commit = commit.filter(|_| comparison == Comparison::Present);
        if let Some(commit) = lacks_commit {
            verdict.reason =
                format!("{anchor} is there, but this clone lacks it at commit {commit:.8}");
        }
        let is_lost = matches!(comparison, Comparison::Gone | Comparison::NoGrammar)
            || lacks_commit.is_some();
        Known { content: code.map(Code::hash), moved, is_lost, verdict }
    }

    /// The file that git saw it renamed to, or else one that has gained the very same code.
    fn new_home(
        &mut self,
        root: &Path,
        anchor: &Anchor,
        commit: Option<&str>,
        is_file_gone: bool,
    ) -> Option<(String, Rc<Code>)> {
        let renamed = is_file_gone.then(|| {
            let renamed = || segue_repo::renamed(root, &anchor.path);
            self.renames.entry(root.join(&anchor.path)).or_insert_with(renamed).clone()
        });
        let renamed =
            renamed.flatten().and_then(|path| Some((path.clone(), self.code(root, &path)?)));
        if let Some(renamed) = renamed.filter(|(_, code)| code.compare(anchor) != Comparison::Gone)
        {
            return Some(renamed);
        }
        let extension = |path: &str| Path::new(path).extension().map(ToOwned::to_owned);
        let project = Checkout::of(root);
        let mut paths = match anchor
            .name()
            .filter(|_| segue_repo::Project::of(root).is_git_worktree())
        {
            Some(name) => segue_repo::files_with(root, name),
            None => {
                self.listings.entry(root.to_owned()).or_insert_with(|| files_of(&project)).clone()
            }
        };
        paths.retain(|path| *path != anchor.path && extension(path) == extension(&anchor.path));
        paths.sort_by_key(|path| paths::name(path) != paths::name(&anchor.path));
        paths.into_iter().take(MAX_CANDIDATES).find_map(|path| {
            let code =
                self.code(root, &path).filter(|code| code.compare(anchor) == Comparison::Same)?;
            let is_new = match commit
                .filter(|commit| segue_repo::descends_from(root, commit).is_some())
            {
                Some(commit) => segue_repo::file_at(root, commit, &path)
                    .is_none_or(|then| Code::new(&path, &then).compare(anchor) != Comparison::Same),
                None => is_file_gone,
            };
            is_new.then_some((path, code))
        })
    }

    fn code(&mut self, root: &Path, path: &str) -> Option<Rc<Code>> {
        let file = root.join(path);
        if let Some(code) = self.files.get(&file) {
            return code.clone();
        }
        let size = file.metadata().map_or(0, |file| file.len() as usize);
        if self.history.view().is_agent_waiting() && self.read + size > HOOKS_READING {
            return None;
        }
        if self.read > MAX_HELD_BYTES {
            (self.read, self.files) = Default::default();
        }
        self.read += size;
        self.files.entry(file).or_insert(code_at(root, path).map(Rc::new)).clone()
    }
}

impl Drop for Judge<'_> {
    fn drop(&mut self) {
        if let Some(store) =
            self.history.view().store().ok().flatten().filter(|_| !self.learned.is_empty())
        {
            // If this fails, they are only worked out again.
            let _ = store.keep_verdicts(&self.learned);
        }
    }
}
