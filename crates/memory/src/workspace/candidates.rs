//! The projects that a relation may be suggested between, with what each declares.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use segue_history::{Result, View};
use segue_repo::{Checkout, Project};
use segue_store::{SessionId, Store};
use walkdir::{DirEntry, WalkDir};

use super::manifests::{Handle, reader};
use crate::RelationType;
use crate::files::{is_repository, text_of};

/// How far below a project's top manifests are looked for, and among how many files.
const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 5000;

const MAX_MANIFEST_BYTES: u64 = 1 << 20;

/// How many of the repositories beside a project are looked at.
const MAX_SIBLINGS: usize = 200;

/// The folders that hold other people's code.
const FOREIGN: [&str; 8] =
    ["node_modules", "target", "vendor", "third_party", "dist", "build", "fixtures", "testdata"];

/// A project that may be related to another.
pub(super) struct Candidate {
    pub(super) checkout: Checkout,
    pub(super) offers: HashSet<Handle>,
    pub(super) needs: Vec<Need>,
    /// Those that began in it, or changed its files.
    pub(super) sessions: HashSet<SessionId>,
}

/// Something that a project needs from another.
pub(super) struct Need {
    pub(super) kind: RelationType,
    pub(super) handle: Handle,
    /// The file that says so.
    pub(super) manifest: PathBuf,
}

/// The candidates: first the projects that the request is about, and then those around them.
pub(super) struct Candidates {
    pub(super) all: Vec<Candidate>,
    /// How many of them the request is about.
    pub(super) own: usize,
}

impl Candidates {
    /// The projects in these folders, those that they name or stand beside, and those that the store knows.
    pub(super) fn around(view: &View, folders: &[&Path]) -> Result<Self> {
        let mut candidates = Self { all: Vec::new(), own: 0 };
        for folder in folders {
            candidates.consider(view, folder);
        }
        candidates.own = candidates.all.len();

        let store = view.store()?;
        let mut others = Vec::new();
        for candidate in &candidates.all {
            others.extend(candidate.needs.iter().filter_map(Need::folder));
            others.extend(siblings(candidate.checkout.root()));
        }
        if let Some(store) = &store {
            let repositories = store.checkouts()?.into_values().filter(Checkout::is_repository);
            others.extend(repositories.map(|checkout| checkout.root().to_owned()));
        }
        // Of two clones the outer comes first, since the other is a submodule.
        others.sort_by_cached_key(|folder| (folder.components().count(), folder.clone()));
        others.dedup();
        for folder in &others {
            candidates.consider(view, folder);
        }
        if let Some(store) = &store {
            for candidate in &mut candidates.all {
                candidate.add_sessions(view, store)?;
            }
        }
        Ok(candidates)
    }

    fn consider(&mut self, view: &View, folder: &Path) {
        let checkout = Checkout::of(Project::of(folder).main_root());
        let is_known =
            self.all.iter().any(|known| view.is_same_project(&known.checkout, &checkout));
        if !is_known && folder.is_dir() && !view.invocation.config.exclude.cover_checkout(&checkout)
        {
            self.all.push(Candidate::read(view, checkout));
        }
    }
}

impl Candidate {
    /// Reads a project's manifests. One that cannot be read is left out, with a warning.
    fn read(view: &View, checkout: Checkout) -> Self {
        let mut offers = HashSet::default();
        let mut needs = Vec::new();
        for file in own_files(checkout.root()) {
            let Some(parse) = reader(&file.file_name().to_string_lossy()) else { continue };
            let path = file.path();
            let text = text_of(path, MAX_MANIFEST_BYTES).map_err(|error| error.to_string());
            match text.and_then(|text| parse(&text)) {
                Ok(declared) => {
                    offers.extend(declared.offers);
                    for (kind, handle) in declared.needs {
                        needs.push(Need { kind, handle, manifest: path.to_owned() });
                    }
                }
                Err(cause) => {
                    let cause = cause.lines().next().unwrap_or_default();
                    view.invocation.warn(format!("{} was not read: {cause}", path.display()));
                }
            }
        }
        Self { checkout, offers, needs, sessions: HashSet::default() }
    }

    fn add_sessions(&mut self, view: &View, store: &Store) -> Result<()> {
        for checkout in view.checkouts_of(&self.checkout, store)? {
            self.sessions.extend(store.ids_in(checkout)?);
            self.sessions.extend(store.visitors(checkout)?);
        }
        Ok(())
    }
}

impl Need {
    /// The folder that it names, if it names one that exists.
    pub(super) fn folder(&self) -> Option<PathBuf> {
        let Handle::Folder(path) = &self.handle else { return None };
        dunce::canonicalize(self.manifest.parent()?.join(path)).ok()
    }
}

/// The files near a project's top, outside hidden folders and other people's code.
fn own_files(root: &Path) -> impl Iterator<Item = DirEntry> {
    let is_own = |entry: &DirEntry| {
        if entry.depth() == 0 || !entry.file_type().is_dir() {
            return true;
        }
        let name = entry.file_name().to_string_lossy();
        !name.starts_with('.') && !FOREIGN.contains(&&*name) && !is_repository(entry)
    };
    let files_first = |entry: &DirEntry| (entry.file_type().is_dir(), entry.file_name().to_owned());
    let walk = WalkDir::new(root).max_depth(MAX_DEPTH).sort_by_key(files_first);
    let entries = walk.into_iter().filter_entry(is_own).flatten().take(MAX_ENTRIES);
    entries.filter(|entry| entry.file_type().is_file())
}

/// The repositories in the same folder as a project.
fn siblings(root: &Path) -> Vec<PathBuf> {
    let Some(Ok(entries)) = root.parent().map(Path::read_dir) else { return Vec::new() };
    let folders = entries.flatten().map(|entry| entry.path());
    folders.filter(|path| path.join(".git").exists()).take(MAX_SIBLINGS).collect()
}
