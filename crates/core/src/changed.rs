//! Which sessions changed a file, under whatever path it had for them.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use segue_history::projects::checkout_of;
use segue_history::{Result, View};
use segue_repo::{Checkout, resolve};
use segue_session::paths;
use segue_store::{SessionId, SessionSet};

/// The sessions that changed some files, each with the paths that it knew them by.
pub(crate) type Changers = HashMap<SessionId, HashSet<String>>;

/// Those of the sessions that changed this file, or a file in this folder. A path that leads nowhere
/// from here stands for every path that ends with it.
pub(crate) fn changers(view: &View, sessions: &[SessionId], typed: &str) -> Result<Changers> {
    let path = view.invocation.path(Path::new(typed));
    let checkout = checkout_of(&path);
    let relative = if resolve(&path) == checkout.root() {
        Some(String::new())
    } else {
        checkout.relative(&path)
    };
    let found = changers_in(view, sessions, &checkout, relative.as_slice())?;
    if found.is_empty() && !path.exists() { by_ending(view, sessions, typed) } else { Ok(found) }
}

/// Those of the sessions that changed any of these paths from the top of a checkout, in any worktree or
/// clone of it.
pub(crate) fn changers_in(
    view: &View,
    sessions: &[SessionId],
    checkout: &Checkout,
    wanted: &[String],
) -> Result<Changers> {
    let name = if let [only] = wanted { paths::name(only) } else { "" };
    let wanted: HashSet<&str> = wanted.iter().map(|path| &**path).collect();
    let is_wanted = |relative: &str| {
        let folders = relative.match_indices('/').map(|(slash, _)| &relative[..slash]);
        folders.chain(["", relative]).any(|path| wanted.contains(path))
    };
    let mut found = Changers::default();
    for store in &view.stores()? {
        let members = view.member_checkouts(checkout, store)?;
        for (session, file) in store.files_like(SessionSet::Only(sessions), name)? {
            let is_changed = match &file.within {
                Some((within, relative)) => members.contains_key(within) && is_wanted(relative),
                None => {
                    relative_to(checkout, &file.path).is_some_and(|relative| is_wanted(&relative))
                }
            };
            if is_changed {
                found.entry(session).or_default().insert(file.path);
            }
        }
    }
    Ok(found)
}

fn by_ending(view: &View, sessions: &[SessionId], typed: &str) -> Result<Changers> {
    let ending = format!("/{}", paths::join("", typed).trim_start_matches('/'));
    let mut found = Changers::default();
    for store in &view.stores()? {
        for (session, file) in store.files_like(SessionSet::Only(sessions), paths::name(typed))? {
            if file.path.ends_with(&ending) || file.path == ending[1..] {
                found.entry(session).or_default().insert(file.path);
            }
        }
    }
    Ok(found)
}

/// The path from the top of a checkout, for a file that was in no repository when it was archived.
fn relative_to(checkout: &Checkout, path: &str) -> Option<String> {
    match paths::inside(&checkout.root, path) {
        // It may be spelled through a symbolic link.
        None if Path::new(path).is_absolute() => checkout.relative(Path::new(path)),
        relative => relative,
    }
}
