//! Finds the code that a memory names, and takes its print.

use std::fs;
use std::path::Path;

use segue_code::{Anchor, Code, Unfound};
use segue_repo::Checkout;
use segue_session::text::counted;

use crate::lookup::refuse_secret;
use crate::remember::require_open_to_memory;
use segue_history::View;
use segue_history::choices::{self, unknown};
use segue_history::projects::checkout_of;
use segue_history::{Error, Result};

/// A larger file is generated, or data.
pub(super) const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_ANCHORS: usize = 32;

/// With the project that they lie in. Unless one is `given`, that is the first file's.
pub(super) fn anchors(
    view: &View,
    typed: &[String],
    given: Option<Checkout>,
) -> Result<(Checkout, Vec<Anchor>)> {
    if typed.len() > MAX_ANCHORS {
        return Err(Error::usage(
            format!("a memory names at most {MAX_ANCHORS} files"),
            "Name those that it depends on most.",
        ));
    }
    let (mut project, mut anchors) = (given, Vec::new());
    for typed in typed {
        let base = project.clone().unwrap_or_else(|| Checkout::of(&view.invocation.cwd));
        let on_disk = |path: &str| {
            let (near, from_top) = (view.invocation.path(Path::new(path)), base.root().join(path));
            let order = if view.invocation.cwd.starts_with(base.root()) {
                [near, from_top]
            } else {
                [from_top, near]
            };
            order.into_iter().find(|path| path.is_file())
        };
        // A file's own name may end like a symbol or a line.
        let anchor = match on_disk(typed) {
            Some(_) => Anchor { path: typed.clone(), ..Anchor::default() },
            None => Anchor::parse(typed),
        };
        let file = on_disk(&anchor.path).or_else(|| on_disk(&anchor.path.replace('\\', "/")));
        let file = file.ok_or_else(|| unknown("file", &anchor.path, files_of(&base)))?;
        let own = Some(checkout_of(&file))
            .filter(|own| own.is_repository() || base.relative(&file).is_none());
        let own = own.unwrap_or_else(|| base.clone());
        let path =
            own.relative(&file).filter(|_| project.is_none() || view.is_same_project(&base, &own));
        let path = path.ok_or_else(|| {
            Error::usage(
                format!("{} is not in {}", anchor.path, base.name()),
                "A memory is about one project. Record one for each.",
            )
        })?;
        require_open_to_memory(view, &own)?;
        refuse_secret(&path)?;
        let anchor = printed(own.root(), &Anchor { path, ..anchor })?;
        anchors.extend((!anchors.contains(&anchor)).then_some(anchor));
        project.get_or_insert(own);
    }
    Ok((project.unwrap_or_else(|| Checkout::of(&view.invocation.cwd)), anchors))
}

/// The anchor as it stands now.
pub(super) fn printed(root: &Path, anchor: &Anchor) -> Result<Anchor> {
    let path = &anchor.path;
    let code = code_at(root, path).ok_or_else(|| match root.join(path).is_file() {
        true => Error::usage(
            format!("{path} cannot be read, or is larger than 4 MiB"),
            "Leave it out, and name it in the text.",
        ),
        false => unknown("file", path, files_of(&Checkout::of(root))),
    })?;
    let symbol = anchor.symbol.as_deref().unwrap_or_default();
    code.fingerprint(anchor).map_err(|error| match error {
        Unfound::Symbol(all) => Error::usage(
            format!("{path} has no symbol \"{symbol}\""),
            choices::offer("symbols", symbol, all) + " PATH:FIRST-LAST names lines.",
        ),
        Unfound::Ambiguous(all) => Error::usage(
            format!("{path} has several symbols named \"{symbol}\""),
            choices::offer("symbols", symbol, all),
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

pub(super) fn code_at(root: &Path, path: &str) -> Option<Code> {
    let file = root.join(path);
    file.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_FILE_BYTES)?;
    Some(Code::new(path, &fs::read(file).ok()?))
}

pub(super) fn files_of(project: &Checkout) -> Vec<String> {
    const MAX_ENTRIES: usize = 5000;
    if segue_repo::Project::of(project.root()).is_git_worktree() {
        return segue_repo::files(project.root());
    }
    let entries = walkdir::WalkDir::new(project.root()).into_iter();
    let visible = entries.filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    });
    let files = visible.flatten().take(MAX_ENTRIES).filter(|entry| entry.file_type().is_file());
    files.filter_map(|file| project.relative(file.path())).collect()
}
