//! Finds the project that an argument names, and where a project is now.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use segue_repo::{Checkout, Relation, resolve};
use segue_session::{Header, paths};

use crate::View;
use crate::catalog::Catalog;
use crate::choices::unknown;
use crate::source::Source;
use crate::{Error, Result, choices};

/// A project of this one's workspace by its name there, any folder in a project, or a project's name.
/// A tool can name only its own and those of its workspace.
pub fn project_meant(view: &View, typed: &str) -> Result<Checkout> {
    let reach = view.reach()?;
    let own = (reach.here.name(), &reach.here);
    let near: Vec<(&str, &Checkout)> = [own]
        .into_iter()
        .chain(reach.neighbours.iter().map(|other| (&*other.name, &other.checkout)))
        .collect();
    let folder = Some(view.invocation.path(Path::new(typed)))
        .filter(|folder| folder.is_dir() && !typed.trim().is_empty());
    let checkout = match (near.iter().find(|(name, _)| name.eq_ignore_ascii_case(typed)), folder) {
        (Some((_, checkout)), _) => (*checkout).clone(),
        (None, Some(folder)) => Checkout::of(&folder),
        (None, None) if !view.is_confined() => project_named(view, typed, &view.catalog()?)?,
        (None, None) => Checkout::default(),
    };
    if view.is_confined() && !reach.is_here(&checkout) && reach.neighbour(&checkout).is_none() {
        return Err(unknown("project", typed, near.iter().map(|(name, _)| *name)));
    }
    Ok(if checkout.root().exists() && Checkout::of(checkout.root()) == checkout {
        checkout
    } else {
        whereabouts(view, &checkout, &reach.here).unwrap_or(checkout)
    })
}

/// A folder that has the project now: this one, the one that it was seen in, or another that is known.
pub fn whereabouts(view: &View, seen: &Checkout, here: &Checkout) -> Option<Checkout> {
    // A plain folder counts those inside it as its own, but their paths start further down.
    let is_inside =
        !here.is_repository() && seen.root().is_dir() && seen.root().starts_with(here.root());
    if view.is_same_project(here, seen) && !is_inside {
        return Some(here.clone());
    }
    let has_it = |checkout: &Checkout| {
        Some(Checkout::of(checkout.root()))
            .filter(|now| now.root().is_dir() && view.is_same_project(now, seen))
    };
    has_it(seen).or_else(|| view.store().ok()??.checkouts().ok()?.values().find_map(has_it))
}

/// Where the folder that the session started in is now, which is here if this project was renamed.
pub fn folder_now(view: &View, source: &Source, header: &Header) -> Option<PathBuf> {
    let (cwd, recorded) = header.cwd.as_ref().map(|cwd| (cwd, PathBuf::from(cwd)))?;
    if let Some(then) =
        source.machine().and_then(|_| source.checkout()).filter(Checkout::is_repository)
    {
        // With no clone on this machine it is nowhere, whatever stands at its path.
        let clone = whereabouts(view, &then, &Checkout::of(&view.invocation.cwd));
        let inner = paths::inside(&then.root, cwd).unwrap_or_default();
        return Some(
            clone.map(|clone| paths::join(&clone.root, &inner).into()).unwrap_or_default(),
        );
    }
    let moved = || {
        let (then, here) = (
            source.checkout().filter(Checkout::is_repository)?,
            Checkout::of(&view.invocation.cwd),
        );
        let inner = resolve(&recorded).strip_prefix(then.root()).ok()?.to_owned();
        (then.root != here.root && here.relation(&then) == Relation::SameWorktree)
            .then(|| here.root().join(inner))
    };
    Some(moved().unwrap_or(recorded))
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

/// The project in this folder, or the only one with this name.
pub fn project_named(view: &View, name: &str, catalog: &Catalog) -> Result<Checkout> {
    let path = view.invocation.path(Path::new(name));
    // An unset variable in a script must not come to mean this folder.
    if name.trim().is_empty() {
        return Err(Error::NoSuchProject { name: name.to_owned(), choices: String::new() });
    }
    if path.is_dir() {
        let checkout = Checkout::of(&path);
        return match resolve(&path) == checkout.root() {
            true => Ok(checkout),
            false => Err(Error::PartOfProject { folder: path, root: checkout.root }),
        };
    }
    let mut folders: BTreeSet<String> =
        catalog.entries.iter().filter_map(|entry| view.metadata_of(entry).cwd).collect();
    let mut checkouts = Vec::new();
    for store in &catalog.stores {
        checkouts.extend(store.checkouts()?.into_values());
        checkouts.extend(
            store
                .workspaces()?
                .into_iter()
                .flat_map(|workspace| workspace.members)
                .map(|member| member.checkout),
        );
    }
    folders.retain(|folder| checkouts.iter().all(|checkout| checkout.root != *folder));
    checkouts.extend(folders.iter().map(|folder| Checkout::of(Path::new(folder))));
    let resolved = resolve(&path);
    let here = Checkout::of(&view.invocation.cwd);
    let known: BTreeSet<String> =
        checkouts.iter().chain([&here]).map(|checkout| checkout.name().to_owned()).collect();
    checkouts.retain(|checkout| {
        checkout.root() == resolved
            || checkout.root == name
            || paths::name(&checkout.root).eq_ignore_ascii_case(name)
    });
    checkouts.sort_by(|a, b| (!a.root().exists(), &a.root).cmp(&(!b.root().exists(), &b.root)));
    let mut distinct: Vec<Checkout> = Vec::new();
    for checkout in checkouts {
        if distinct.iter().all(|known| known.relation(&checkout) == Relation::Unrelated) {
            distinct.push(checkout);
        }
    }
    match distinct.len() {
        0 => Err(Error::NoSuchProject {
            name: name.to_owned(),
            choices: choices::offer("projects", name, known),
        }),
        1 => Ok(distinct.remove(0)),
        _ => Err(Error::AmbiguousProject {
            name: name.to_owned(),
            roots: distinct.into_iter().map(|checkout| checkout.root).collect(),
        }),
    }
}

/// The project that it began in, or this one if it does not say.
pub fn project_of_session(view: &View, source: &Source, header: &Header) -> Checkout {
    let (here, recorded) = (Checkout::of(&view.invocation.cwd), || {
        Some(Checkout::of(Path::new(header.cwd.as_ref()?)))
    });
    match source.checkout().or_else(recorded) {
        Some(then) if !then.root().exists() || source.machine().is_some() => {
            whereabouts(view, &then, &here).unwrap_or(then)
        }
        then => then.unwrap_or(here),
    }
}

/// The place of a file or a folder.
pub fn checkout_of(path: &Path) -> Checkout {
    Checkout::of(if path.is_dir() { path } else { path.parent().unwrap_or(path) })
}
