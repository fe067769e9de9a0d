//! Infers relations between projects, from their manifests and from sessions that touched both.

use std::path::{Path, PathBuf};

use crate::workspace::manifests::{Handle, reader};
use crate::{Relation, RelationType, Workspace};
use foldhash::HashSet;
use schemars::JsonSchema;
use segue_repo::{Checkout, Project};
use segue_session::text::{clean, counted};
use segue_store::SessionId;
use serde::Serialize;

use super::position;
use crate::journal::text_of;
use crate::lookup::memory_store;
use crate::lookup::with_memories;
use crate::workspace::admit;
use crate::workspace::workspace_meant;
use segue_history::Budget;
use segue_history::History;
use segue_history::Result;
use segue_history::View;
use segue_session::Schema;

/// How far below a project's top manifests are looked for, and among how many files.
const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 5000;
const MAX_MANIFEST_BYTES: u64 = 1 << 20;
/// How many of the repositories beside this one are looked at.
const MAX_SIBLINGS: usize = 200;

/// These hold other people's code.
const FOREIGN: [&str; 8] =
    ["node_modules", "target", "vendor", "third_party", "dist", "build", "fixtures", "testdata"];

#[derive(Debug, Serialize, JsonSchema)]
pub struct Suggestions {
    pub suggestions: Vec<Suggestion>,
    /// The workspace that they were added to, if they were.
    pub applied_to: Option<String>,
}

impl Schema for Suggestions {
    const NAME: &'static str = "segue.suggestions/1";
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Suggestion {
    #[serde(flatten)]
    pub relation: Relation,
    pub from_path: String,
    pub to_path: String,
    pub evidence: String,
}

struct Candidate {
    checkout: Checkout,
    offers: HashSet<Handle>,
    /// Each with the manifest that says so.
    needs: Vec<(RelationType, Handle, PathBuf)>,
    sessions: HashSet<SessionId>,
}

/// The relations of this project and its workspace that are not recorded yet.
pub fn suggest_relations(
    history: &History,
    workspace: Option<&str>,
    apply: bool,
) -> Result<Suggestions> {
    let view = history.view();
    let suggestions = history.with_store(|| suggestions(history, workspace))?;
    if !apply || suggestions.is_empty() {
        return Ok(Suggestions { suggestions, applied_to: None });
    }
    let name = with_memories(history, |store| {
        let reach = view.scope()?.clone();
        let name = match workspace {
            None if reach.workspaces.is_empty() => reach.here.name().to_owned(),
            _ => workspace_meant(view, workspace, &[])?.0,
        };
        store.revise_workspaces(view.invocation.now, |all| {
            all.extend(
                position(all, &name)
                    .is_none()
                    .then(|| Workspace { name: name.clone(), ..Workspace::default() }),
            );
            for workspace in all.iter_mut().filter(|workspace| workspace.is_named(&name)) {
                for suggestion in &suggestions {
                    let [from, to] = [&suggestion.from_path, &suggestion.to_path]
                        .map(|path| admit(view, workspace, Checkout::of(Path::new(path))));
                    let relation = Relation { from, to, kind: suggestion.relation.kind };
                    workspace
                        .relations
                        .extend((!workspace.relations.contains(&relation)).then_some(relation));
                }
            }
            Ok(name.clone())
        })
    })?;
    Ok(Suggestions { suggestions, applied_to: Some(name) })
}

fn suggestions(history: &History, workspace: Option<&str>) -> Result<Vec<Suggestion>> {
    let view = history.view();
    let reach = view.scope()?.clone();
    let deadline = std::time::Instant::now() + view.invocation.config.refresh;
    history.refresh(&view.selection(false), &Budget::until(deadline))?;
    let store = memory_store(view)?;
    let every = store.as_ref().map(|store| store.workspaces()).transpose()?.unwrap_or_default();
    let concerned = match workspace {
        Some(name) => {
            &every[position(&every, name).ok_or_else(|| super::no_workspace(name, &every))?..][..1]
        }
        None if reach.workspaces.is_empty() && !reach.here.is_repository() => &every[..],
        None => &reach.workspaces[..],
    };

    let mut candidates: Vec<Candidate> = Vec::new();
    let members = concerned
        .iter()
        .flat_map(|workspace| &workspace.members)
        .map(|member| member.checkout.root().to_owned());
    let own = Some(reach.here.root().to_owned())
        .filter(|_| reach.here.is_repository() || concerned.is_empty());
    own.into_iter().chain(members).for_each(|folder| consider(view, &folder, &mut candidates));
    let inner = candidates.len();
    let named = candidates
        .iter()
        .flat_map(|candidate| &candidate.needs)
        .filter_map(|(_, handle, manifest)| folder_of(handle, manifest));
    let beside = candidates
        .iter()
        .filter_map(|candidate| candidate.checkout.root().parent()?.read_dir().ok());
    let siblings = beside.flat_map(|entries| {
        entries
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.join(".git").exists())
            .take(MAX_SIBLINGS)
    });
    let seen = store.as_ref().map(|store| store.checkouts()).transpose()?.unwrap_or_default();
    let seen = seen
        .values()
        .filter(|checkout| checkout.is_repository())
        .map(|checkout| checkout.root().to_owned());
    let mut others: Vec<PathBuf> = named.chain(siblings).chain(seen).collect();
    // Of two clones the outer comes first, since the other is a submodule.
    others.sort_by_cached_key(|folder| (folder.components().count(), folder.clone()));
    others.dedup();
    others.iter().for_each(|folder| consider(view, folder, &mut candidates));
    for candidate in &mut candidates {
        let Some(store) = &store else { break };
        for checkout in view.checkouts_of(&candidate.checkout, store)? {
            candidate
                .sessions
                .extend(store.ids_in(checkout)?.into_iter().chain(store.visitors(checkout)?));
        }
    }

    let mut found = Vec::new();
    for (index, a) in candidates.iter().enumerate().take(inner) {
        for b in &candidates[index + 1..] {
            let mut pair: Vec<Suggestion> = [(a, b), (b, a)]
                .into_iter()
                .flat_map(|(from, to)| declared(view, from, to))
                .collect();
            let shared = a.sessions.intersection(&b.sessions).count();
            if pair.is_empty() && shared > 0 {
                pair.push(suggestion(
                    a,
                    RelationType::Related,
                    b,
                    format!("{} touched both", counted(shared, "session")),
                ));
            }
            let name = |workspace: &Workspace, of: &Candidate| {
                workspace
                    .members
                    .iter()
                    .find(|member| view.is_same_project(&of.checkout, &member.checkout))
                    .map(|member| member.name.clone())
            };
            let is_recorded = every.iter().any(|workspace| {
                let names = [name(workspace, a), name(workspace, b)];
                workspace.relations.iter().any(|known| {
                    [&known.from, &known.to]
                        .into_iter()
                        .all(|end| names.contains(&Some(end.clone())))
                })
            });
            found.extend(pair.into_iter().filter(|_| !is_recorded));
        }
    }
    Ok(found)
}

/// One of each type.
fn declared(view: &View, from: &Candidate, to: &Candidate) -> Vec<Suggestion> {
    let mut found: Vec<Suggestion> = Vec::new();
    for (kind, handle, manifest) in &from.needs {
        let (is_met, what) = match handle {
            Handle::Package(_, name) => {
                (to.offers.contains(handle) && !from.offers.contains(handle), name)
            }
            Handle::Remote(url) => (to.checkout.is_clone_of(url), url),
            Handle::Folder(path) => (
                folder_of(handle, manifest).is_some_and(|folder| {
                    view.is_same_project(&to.checkout, &Checkout::of(&folder))
                }),
                path,
            ),
        };
        if is_met && found.iter().all(|known| known.relation.kind != *kind) {
            let file = from.checkout.relative(manifest).unwrap_or_default();
            found.push(suggestion(
                from,
                *kind,
                to,
                format!("{file} in {} names {what}", from.checkout.name()),
            ));
        }
    }
    found
}

fn consider(view: &View, folder: &Path, candidates: &mut Vec<Candidate>) {
    let checkout = Checkout::of(Project::of(folder).main_root());
    let is_known = candidates.iter().any(|known| view.is_same_project(&known.checkout, &checkout));
    if is_known || !folder.is_dir() || view.invocation.config.exclude.cover_checkout(&checkout) {
        return;
    }
    let mut candidate = Candidate {
        checkout,
        offers: HashSet::default(),
        needs: Vec::new(),
        sessions: HashSet::default(),
    };
    let is_own = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !entry.file_type().is_dir()
            || !(name.starts_with('.')
                || FOREIGN.contains(&&*name)
                || entry.path().join(".git").exists())
    };
    let walk = walkdir::WalkDir::new(candidate.checkout.root())
        .max_depth(MAX_DEPTH)
        .sort_by_key(|entry| (entry.file_type().is_dir(), entry.file_name().to_owned()));
    for file in walk
        .into_iter()
        .filter_entry(is_own)
        .flatten()
        .take(MAX_ENTRIES)
        .filter(|entry| entry.file_type().is_file())
    {
        let Some(read) = reader(&file.file_name().to_string_lossy()) else { continue };
        match text_of(file.path(), MAX_MANIFEST_BYTES)
            .map_err(|error| error.to_string())
            .and_then(|text| read(&text))
        {
            Ok(declared) => {
                candidate.offers.extend(declared.offers);
                candidate.needs.extend(
                    declared
                        .needs
                        .into_iter()
                        .map(|(kind, handle)| (kind, handle, file.path().to_owned())),
                );
            }
            Err(cause) => view.invocation.warn(format!(
                "{} was not read: {}",
                file.path().display(),
                cause.lines().next().unwrap_or_default()
            )),
        }
    }
    candidates.push(candidate);
}

fn folder_of(handle: &Handle, manifest: &Path) -> Option<PathBuf> {
    let Handle::Folder(path) = handle else { return None };
    dunce::canonicalize(manifest.parent()?.join(path)).ok()
}

fn suggestion(
    from: &Candidate,
    kind: RelationType,
    to: &Candidate,
    evidence: String,
) -> Suggestion {
    let relation =
        Relation { from: from.checkout.name().into(), kind, to: to.checkout.name().into() };
    Suggestion {
        relation,
        from_path: from.checkout.root.clone(),
        to_path: to.checkout.root.clone(),
        evidence: clean(&evidence),
    }
}
