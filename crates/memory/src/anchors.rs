//! Finds the code that a memory names, and takes its fingerprint.

use std::path::{Path, PathBuf};

use segue_code::{Anchor, Unfound};
use segue_config::Invocation;
use segue_history::choices::{offer, unknown};
use segue_history::projects::checkout_of;
use segue_history::{Error, Result};
use segue_repo::{Checkout, resolve};
use segue_session::text::counted;

use crate::access::Access;
use crate::files::{code_at, files_of};
use crate::input::refuse_secret;

const MAX_ANCHORS: usize = 32;

/// What a memory is about: a project, and some code in it.
pub(crate) struct Subject {
    pub(crate) project: Checkout,
    pub(crate) anchors: Vec<Anchor>,
}

/// The subject that these files make. Without a `project`, it is the first file's, or else the caller's.
pub(crate) fn subject(
    access: Access<'_>,
    files: &[String],
    mut project: Option<Checkout>,
) -> Result<Subject> {
    if files.len() > MAX_ANCHORS {
        return Err(Error::usage(
            format!("a memory names at most {MAX_ANCHORS} files"),
            "Name those that it depends on most.",
        ));
    }
    let view = access.view;
    let mut anchors = Vec::new();
    for typed in files {
        let base = project.as_ref().unwrap_or(view.here());
        let (file, anchor) = locate(&view.invocation, base, typed)?;
        let mut owner = checkout_of(&file);
        if !owner.is_repository() && base.relative(&file).is_some() {
            owner = base.clone();
        }
        let is_elsewhere = project.is_some() && !view.is_same_project(base, &owner);
        let path = match owner.relative(&file) {
            Some(path) if !is_elsewhere => path,
            _ => {
                return Err(Error::usage(
                    format!("{} is not in {}", anchor.path, base.name()),
                    "A memory is about one project. Record one for each.",
                ));
            }
        };
        access.require_open(&owner)?;
        // A link can lead into another project, whose symbols an error would then offer.
        let target = resolve(&file);
        let target_owner = checkout_of(&target);
        if target_owner.is_repository() || !target.starts_with(owner.root()) {
            access.require_open(&target_owner)?;
        }
        access.require_open_file(&target, &anchor.path)?;
        refuse_secret(&path)?;
        let anchor = fingerprinted(&view.invocation, owner.root(), &Anchor { path, ..anchor })?;
        if !anchors.contains(&anchor) {
            anchors.push(anchor);
        }
        project.get_or_insert(owner);
    }
    let project = project.unwrap_or_else(|| view.here().clone());
    access.require_open(&project)?;
    Ok(Subject { project, anchors })
}

/// The file that an argument names, from the working folder or the project's top, and the argument as an anchor.
fn locate(invocation: &Invocation, project: &Checkout, typed: &str) -> Result<(PathBuf, Anchor)> {
    let on_disk = |path: &str| {
        let mut places = [invocation.path(Path::new(path)), project.root().join(path)];
        if !invocation.cwd.starts_with(project.root()) {
            places.reverse();
        }
        places.into_iter().find(|path| path.is_file())
    };
    // A file's own name may end like a symbol or a line.
    if let Some(file) = on_disk(typed) {
        return Ok((file, Anchor { path: typed.to_owned(), ..Anchor::default() }));
    }
    let anchor = Anchor::parse(typed);
    match on_disk(&anchor.path).or_else(|| on_disk(&anchor.path.replace('\\', "/"))) {
        Some(file) => Ok((file, anchor)),
        None => Err(no_such_file(invocation, project, &anchor.path)),
    }
}

/// The anchor with the fingerprint of its code as that stands now.
pub(crate) fn fingerprinted(
    invocation: &Invocation,
    root: &Path,
    anchor: &Anchor,
) -> Result<Anchor> {
    let path = &anchor.path;
    let Some(code) = code_at(root, path) else {
        if !root.join(path).is_file() {
            return Err(no_such_file(invocation, &Checkout::of(root), path));
        }
        return Err(Error::usage(
            format!("{path} cannot be read, or is larger than 4 MiB"),
            "Leave it out, and name it in the text.",
        ));
    };
    let symbol = anchor.symbol.as_deref().unwrap_or_default();
    code.fingerprint(anchor).map_err(|error| match error {
        Unfound::Symbol(all) => Error::usage(
            format!("{path} has no symbol \"{symbol}\""),
            offer("symbols", symbol, all) + " PATH:FIRST-LAST names lines.",
        ),
        Unfound::Ambiguous(all) => Error::usage(
            format!("{path} has several symbols named \"{symbol}\""),
            offer("symbols", symbol, all),
        ),
        Unfound::NoGrammar => Error::usage(
            format!("this segue was built without the grammar for {path}"),
            "Name its lines with PATH:FIRST-LAST, or install segue again with the `all-grammars` feature.",
        ),
        Unfound::Lines(count) => Error::usage(
            format!("{anchor} is no range of lines"),
            format!("{path} has {}.", counted(count, "line")),
        ),
    })
}

fn no_such_file(invocation: &Invocation, project: &Checkout, path: &str) -> Error {
    unknown("file", path, files_of(project, &invocation.config.exclude))
}
