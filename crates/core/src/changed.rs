//! Which sessions changed a file, under whatever path it had for them.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use segue_repo::{Checkout, resolve};
use segue_session::paths;
use segue_store::SessionId;

use crate::Result;
use segue_history::View;
use segue_history::projects::checkout_of;

/// For each session, the paths that it knew the files by.
pub(crate) type Changers = HashMap<SessionId, HashSet<String>>;

/// The sessions that changed this file, or a file in this folder. A path that leads nowhere
/// from here stands for every path that ends with it.
pub(crate) fn changers(view: &View, typed: &str) -> Result<Changers> {
    let path = view.invocation.path(Path::new(typed));
    let checkout = checkout_of(&path);
    let relative = if resolve(&path) == checkout.root() {
        Some(String::new())
    } else {
        checkout.relative(&path)
    };
    let mut found = changers_in(view, &checkout, relative.as_slice())?;
    if found.is_empty() && !path.exists() {
        let ending = format!("/{}", paths::join("", typed).trim_start_matches('/'));
        for store in &view.stores()? {
            for (session, file) in store.files_like(paths::name(typed))? {
                if file.path.ends_with(&ending) || file.path == ending[1..] {
                    found.entry(session).or_default().insert(file.path);
                }
            }
        }
    }
    Ok(found)
}

/// The sessions that changed any of these paths from the top of a place, in any worktree or clone of it.
pub(crate) fn changers_in(view: &View, checkout: &Checkout, wanted: &[String]) -> Result<Changers> {
    let name = if let [only] = wanted { paths::name(only) } else { "" };
    let wanted: HashSet<&str> = wanted.iter().map(|path| &**path).collect();
    let is_wanted = |relative: &str| {
        let folders = relative.match_indices('/').map(|(slash, _)| &relative[..slash]);
        folders.chain(["", relative]).any(|path| wanted.contains(path))
    };
    let mut found = Changers::default();
    for store in &view.stores()? {
        let members = view.member_checkouts(checkout, store)?;
        for (session, file) in store.files_like(name)? {
            let relative = match file.within {
                Some((within, relative)) => members.contains_key(&within).then_some(relative),
                None => paths::inside(&checkout.root, &file.path).or_else(|| {
                    Path::new(&file.path)
                        .is_absolute()
                        .then(|| checkout.relative(Path::new(&file.path)))?
                }),
            };
            if relative.is_some_and(|relative| is_wanted(&relative)) {
                found.entry(session).or_default().insert(file.path);
            }
        }
    }
    Ok(found)
}
