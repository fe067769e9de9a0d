//! Finds the project that an argument names, and where a project is now.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use segue_repo::{Checkout, Relation, resolve};
use segue_session::{Header, paths};

use crate::choices::{offer, unknown};
use crate::{Error, Result, Selection, Source, View};

/// A project of this one's workspace by its name there, any folder in a project, or a project's name.
/// An agent can name only those in its scope.
pub fn project_meant(view: &View, typed: &str) -> Result<Checkout> {
    let scope = view.scope()?;
    let mut near = vec![(scope.here.name(), &scope.here)];
    near.extend(scope.neighbours.iter().map(|other| (&*other.name, &other.checkout)));
    let out_of_scope = || unknown("project", typed, near.iter().map(|(name, _)| *name));

    let folder = view.invocation.path(Path::new(typed));
    let project = if let Some((_, checkout)) =
        near.iter().find(|(name, _)| name.eq_ignore_ascii_case(typed))
    {
        (*checkout).clone()
    } else if folder.is_dir() && !typed.trim().is_empty() {
        Checkout::of(&folder)
    } else if view.is_confined() {
        return Err(out_of_scope());
    } else {
        project_named(view, typed)?
    };
    if view.is_confined() && !scope.contains(&project) {
        return Err(out_of_scope());
    }
    if project.root().exists() && Checkout::of(project.root()) == project {
        return Ok(project);
    }
    Ok(whereabouts(view, &project).unwrap_or(project))
}

/// The project in this folder, or the only one with this name.
pub fn project_named(view: &View, name: &str) -> Result<Checkout> {
    // An unset variable in a script must not come to mean this folder.
    if name.trim().is_empty() {
        return Err(Error::NoSuchProject { name: name.to_owned(), choices: String::new() });
    }
    let path = view.invocation.path(Path::new(name));
    let resolved = resolve(&path);
    if path.is_dir() {
        let checkout = Checkout::of(&path);
        if resolved != checkout.root() {
            return Err(Error::PartOfProject { folder: path, root: checkout.root });
        }
        return Ok(checkout);
    }

    let known = known_checkouts(view)?;
    let is_meant = |checkout: &&Checkout| {
        checkout.root() == resolved
            || checkout.root == name
            || paths::name(&checkout.root).eq_ignore_ascii_case(name)
    };
    let mut meant = Vec::from_iter(known.iter().filter(is_meant));
    meant.sort_by_key(|checkout| (!checkout.root().exists(), &checkout.root));
    let mut projects: Vec<&Checkout> = Vec::new();
    for checkout in meant {
        if projects.iter().all(|project| project.relation(checkout) == Relation::Unrelated) {
            projects.push(checkout);
        }
    }
    match projects[..] {
        [] => {
            let names = BTreeSet::from_iter(known.iter().chain([view.here()]).map(Checkout::name));
            Err(Error::NoSuchProject {
                name: name.to_owned(),
                choices: offer("projects", name, names),
            })
        }
        [only] => Ok(only.clone()),
        _ => Err(Error::AmbiguousProject {
            name: name.to_owned(),
            roots: projects.iter().map(|project| project.root.clone()).collect(),
        }),
    }
}

/// Every checkout that the store has, that is in a workspace, or that a session began in.
fn known_checkouts(view: &View) -> Result<Vec<Checkout>> {
    let mut checkouts = Vec::new();
    if let Some(store) = view.store()? {
        checkouts.extend(store.checkouts()?.into_values());
        let members = store.workspaces()?.into_iter().flat_map(|workspace| workspace.members);
        checkouts.extend(members.map(|member| member.checkout));
    }
    let sessions = view.inventory(&Selection::All)?;
    let mut folders =
        BTreeSet::from_iter(sessions.iter().filter_map(|session| view.metadata_of(session).cwd));
    for checkout in &checkouts {
        folders.remove(&checkout.root);
    }
    checkouts.extend(folders.iter().map(|folder| Checkout::of(Path::new(folder))));
    Ok(checkouts)
}

/// A folder that has a project now: this run's, the one that it was seen in, or another that is known.
pub fn whereabouts(view: &View, seen: &Checkout) -> Option<Checkout> {
    let here = view.here();
    // A plain folder counts those inside it as its own, but their paths start further down.
    let is_inside =
        !here.is_repository() && seen.root().is_dir() && seen.root().starts_with(here.root());
    if view.is_same_project(here, seen) && !is_inside {
        return Some(here.clone());
    }
    let has_it = |checkout: &Checkout| {
        let now = Checkout::of(checkout.root());
        if now.root().is_dir() && view.is_same_project(&now, seen) { Some(now) } else { None }
    };
    has_it(seen).or_else(|| {
        let store = view.store().ok()??;
        view.checkouts_near(seen, &store).ok()?.iter().find_map(|(_, checkout)| has_it(checkout))
    })
}

/// Where the folder that a session started in is now, which is here if this project was renamed.
pub fn folder_now(view: &View, source: &Source, header: &Header) -> Option<PathBuf> {
    let cwd = header.cwd.as_ref()?;
    let Some(then) = source.checkout().filter(Checkout::is_repository) else {
        return Some(cwd.into());
    };
    if source.machine().is_some() {
        // With no clone on this machine it is nowhere, whatever stands at its path.
        let Some(clone) = whereabouts(view, &then) else { return Some(PathBuf::new()) };
        return Some(
            paths::join(&clone.root, &paths::inside(&then.root, cwd).unwrap_or_default()).into(),
        );
    }
    let here = view.here();
    if then.root != here.root
        && here.relation(&then) == Relation::SameWorktree
        && let Ok(inner) = resolve(Path::new(cwd)).strip_prefix(then.root())
    {
        return Some(here.root().join(inner));
    }
    Some(cwd.into())
}

/// Where the folder that a session ended in is now.
pub fn last_folder_now(view: &View, source: &Source, header: &Header) -> Option<PathBuf> {
    let start = folder_now(view, source, header);
    let Some(moved_to) = &header.moved_to else { return start };
    match header.cwd.as_deref().and_then(|cwd| paths::inside(cwd, moved_to)) {
        Some(inner) => Some(start?.join(inner)),
        None if source.machine().is_some() => Some(PathBuf::new()),
        None => Some(moved_to.into()),
    }
}

/// The project that a session began in, or this one if it does not say.
pub fn project_of_session(view: &View, source: &Source, header: &Header) -> Checkout {
    let recorded = || Some(Checkout::of(Path::new(header.cwd.as_ref()?)));
    match source.checkout().or_else(recorded) {
        Some(then) if !then.root().exists() || source.machine().is_some() => {
            whereabouts(view, &then).unwrap_or(then)
        }
        Some(then) => then,
        None => view.here().clone(),
    }
}

/// The checkout that a file or a folder is in.
pub fn checkout_of(path: &Path) -> Checkout {
    Checkout::of(if path.is_dir() { path } else { path.parent().unwrap_or(path) })
}
