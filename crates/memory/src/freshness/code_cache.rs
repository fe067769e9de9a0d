//! Reads each file of a project once, and follows code that has moved.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;
use segue_code::{Anchor, Code, Comparison};
use segue_config::Exclusions;
use segue_repo::Checkout;
use segue_session::paths;

use crate::files::{code_at, files_of, is_excluded};

/// How much text is held before it is let go.
const MAX_HELD_BYTES: usize = 32 << 20;

/// How many files are tried as the new home of something that is gone.
const MAX_CANDIDATES: usize = 24;

/// The files that one run has read, and what git has said of them.
pub(super) struct CodeCache<'a> {
    exclusions: &'a Exclusions,
    /// The most that may be read, in bytes.
    read_limit: usize,
    held_bytes: usize,
    files: HashMap<PathBuf, Option<Rc<Code>>>,
    /// By a missing file, what git says it was renamed to.
    renames: HashMap<PathBuf, Option<String>>,
    /// By a project's root, its files.
    listings: HashMap<PathBuf, Vec<String>>,
}

/// A file of a project, with its code.
pub(super) struct CodeFile {
    pub(super) path: String,
    pub(super) code: Rc<Code>,
}

impl<'a> CodeCache<'a> {
    pub(super) fn new(exclusions: &'a Exclusions, read_limit: usize) -> Self {
        Self {
            exclusions,
            read_limit,
            held_bytes: 0,
            files: HashMap::default(),
            renames: HashMap::default(),
            listings: HashMap::default(),
        }
    }

    /// The code in a file. `None` if it cannot be read, or not within the limit.
    pub(super) fn code(&mut self, root: &Path, path: &str) -> Option<Rc<Code>> {
        let file = root.join(path);
        if let Some(code) = self.files.get(&file) {
            return code.clone();
        }
        let size = file.metadata().map_or(0, |file| file.len() as usize);
        if self.held_bytes.saturating_add(size) > self.read_limit {
            return None;
        }
        if self.held_bytes > MAX_HELD_BYTES {
            self.files.clear();
            self.held_bytes = 0;
        }
        self.held_bytes += size;
        let code = code_at(root, path).map(Rc::new);
        self.files.insert(file, code.clone());
        code
    }

    /// Where code that is gone from its file is now: in the file that git saw that renamed to, or else in
    /// one that has gained the very same code since `commit`.
    pub(super) fn new_home(
        &mut self,
        root: &Path,
        anchor: &Anchor,
        commit: Option<&str>,
    ) -> Option<CodeFile> {
        let is_file_gone = self.code(root, &anchor.path).is_none();
        if is_file_gone
            && let Some(renamed) = self.renamed(root, &anchor.path)
            && renamed.code.compare(anchor) != Comparison::Gone
        {
            return Some(renamed);
        }
        for path in self.candidates(root, anchor) {
            let Some(code) = self.code(root, &path) else { continue };
            if code.compare(anchor) != Comparison::Same {
                continue;
            }
            // A copy that was always there does not show that the code moved.
            let has_gained_it = match commit {
                Some(commit) if segue_repo::descends_from(root, commit).is_some() => {
                    let then = segue_repo::file_at(root, commit, &path);
                    then.is_none_or(|then| {
                        Code::new(&path, &then).compare(anchor) != Comparison::Same
                    })
                }
                _ => is_file_gone,
            };
            if has_gained_it {
                return Some(CodeFile { path, code });
            }
        }
        None
    }

    fn renamed(&mut self, root: &Path, path: &str) -> Option<CodeFile> {
        let known = self.renames.entry(root.join(path));
        let path = known.or_insert_with(|| segue_repo::renamed(root, path)).clone()?;
        if is_excluded(root, &path, self.exclusions) {
            return None;
        }
        Some(CodeFile { code: self.code(root, &path)?, path })
    }

    /// The other files of the anchor's type that may have its code, those with its file's name first.
    fn candidates(&mut self, root: &Path, anchor: &Anchor) -> Vec<String> {
        let project = Checkout::of(root);
        let mut paths = match anchor.name() {
            Some(name) if project.is_repository() => segue_repo::files_with(root, name),
            _ => {
                let known = self.listings.entry(root.to_owned());
                known.or_insert_with(|| files_of(&project, self.exclusions)).clone()
            }
        };
        let extension = Path::new(&anchor.path).extension();
        paths.retain(|path| {
            *path != anchor.path
                && Path::new(path).extension() == extension
                && !is_excluded(root, path, self.exclusions)
        });
        paths.sort_by_key(|path| paths::name(path) != paths::name(&anchor.path));
        paths.truncate(MAX_CANDIDATES);
        paths
    }
}
