//! Writes a pack.

use std::fs::File;
use std::ops::ControlFlow;
use std::path::Path;

use crate::pack::format::{MAX_PATCH_BYTES, Manifest, Reader, Writer};
use schemars::JsonSchema;
use segue_handoff::{Handoff, read_back};
use segue_repo::{Patch, PatchedFile, Project, resolve};
use segue_session::text::{clean, counted};
use segue_session::{Event, LineRange, SessionName, paths, redact};
use serde::Serialize;

use super::{CarriedFile, carried, of_git, relocated};
use segue_history::History;
use segue_history::Source;
use segue_history::View;
use segue_history::links::Linked;
use segue_history::links::follow_link;
use segue_history::names::named_in_document;
use segue_history::subagents::subagents_of;
use segue_history::{Error, Result};
use segue_session::Schema;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Packed {
    pub path: String,
    pub bytes: u64,
    /// The one that was asked for, and then its subagents and those that its handoff points into.
    pub sessions: Vec<SessionName>,
    /// The commit that the changes are against.
    pub base: Option<String>,
    pub files: Vec<CarriedFile>,
    /// The files whose changes seem to hold a secret. Changes are not redacted.
    pub suspect_files: Vec<String>,
}

impl Schema for Packed {
    const NAME: &'static str = "segue.pack/1";
}

/// With the files that it changes, and those of them that seem to hold a secret.
type Contents = (Manifest, Vec<CarriedFile>, Vec<String>);

/// A piece of work to be packed.
pub struct Work<'a> {
    pub source: &'a Source,
    pub handoff: &'a Handoff,
    /// Where the folder that the session ended in is now.
    pub folder: Option<&'a Path>,
}

/// It replaces an earlier pack, and no other file.
pub fn pack(history: &History, work: &Work<'_>, out: &Path) -> Result<Packed> {
    let view = history.view();
    let out = resolve(&view.invocation.path(out));
    if out.exists() && !is_pack(&out) {
        return Err(Error::Failed(
            format!("{} exists, and is not a pack", out.display()),
            "Name another file.".into(),
        ));
    }
    let (mut manifest, files, suspect_files) = manifest_of(view, work)?;
    let base = manifest.base.clone();
    if !suspect_files.is_empty() {
        view.invocation.warn(format!(
            "the changes to {} seem to hold a secret, and are packed as they are",
            suspect_files.join(", ")
        ));
    }
    let (sources, failed) =
        (behind(history, work.source.clone(), work.handoff)?, Error::io("write", &out));
    let dismissed = view.store()?.map(|store| store.dismissed()).transpose()?.into_iter().flatten();
    let dismissed =
        dismissed.filter(|found| sources.iter().any(|source| source.name == found.session));
    manifest.dismissed = dismissed.map(|found| (found.session, found.line, found.words)).collect();
    let file = tempfile::NamedTempFile::new_in(out.parent().unwrap_or(&view.invocation.cwd))
        .map_err(Error::io("write", &out))?;
    let mut writer = Writer::new(file, manifest).map_err(Error::io("write", &out))?;
    sources.iter().try_for_each(|source| write_session(source, &mut writer, &out))?;
    let bytes = writer
        .finish()
        .and_then(|file| Ok(file.persist(&out)?.metadata()?.len()))
        .map_err(failed)?;
    let sessions = sources.into_iter().map(|source| source.name).collect();
    Ok(Packed { path: out.to_string_lossy().into(), bytes, sessions, base, files, suspect_files })
}

fn manifest_of(view: &View, work: &Work<'_>) -> Result<Contents> {
    let (handoff, folder) = (work.handoff, resolve(work.folder.unwrap_or(Path::new(""))));
    // Work that began in a folder above the repositories is in the one that it touched last.
    let touched = handoff
        .files
        .iter()
        .filter_map(|file| Some(folder.join(&file.path).parent()?.to_owned()))
        .filter(|inner| inner.starts_with(&folder));
    let project = [folder.clone()]
        .into_iter()
        .chain(touched)
        .filter(|folder| folder.is_absolute())
        .map(|folder| Project::of(&folder))
        .find(Project::is_git_worktree);
    // Its events have the paths of the time, which a project that has moved no longer has.
    let way = project.as_ref().map_or(String::new(), |project| {
        match folder.strip_prefix(&project.root) {
            Ok(inner) => "../".repeat(inner.components().count()),
            Err(_) => {
                project.root.strip_prefix(&folder).unwrap_or(&project.root).to_string_lossy().into()
            }
        }
    });
    let root = paths::join(handoff.cwd.as_deref().unwrap_or_default(), &way);
    let manifest = Manifest {
        session: handoff.session.clone(),
        handoff: handoff.markdown.clone(),
        root,
        branch: None,
        base: None,
        dismissed: Vec::new(),
        patch: Vec::new(),
    };
    match project {
        Some(project) => with_changes(view, manifest, &project.root),
        None => {
            view.invocation
                .warn("the session's folder is no git repository here, so no changes are packed");
            Ok((manifest, Vec::new(), Vec::new()))
        }
    }
}

fn with_changes(view: &View, manifest: Manifest, root: &Path) -> Result<Contents> {
    let status = segue_repo::status(root).map_err(of_git)?;
    let mut dirty = Vec::from_iter(
        status.dirty.iter().map(String::as_str).filter(|path| !is_pack(&root.join(path))),
    );
    dirty.sort_unstable();
    // One that has just been taken out of git is dirty, and ignored.
    let ignored = segue_repo::ignored_by_rule(root, &dirty).map_err(of_git)?;
    let is_wanted = |path: &&str| {
        !root.join(path).join(".git").exists() && !ignored.iter().any(|other| other == path)
    };
    let paths = Vec::from_iter(dirty.iter().copied().filter(is_wanted));
    let size = |path: &&str| root.join(path).symlink_metadata().map_or(0, |file| file.len());
    let too_large = || {
        let largest = paths.iter().copied().max_by_key(size).unwrap_or_default();
        Error::Failed(
            format!("the uncommitted changes exceed {} MiB", MAX_PATCH_BYTES >> 20),
            format!("Commit or ignore the largest, {}.", clean(largest)),
        )
    };
    if paths.iter().map(size).sum::<u64>() > 4 * MAX_PATCH_BYTES as u64 {
        return Err(too_large());
    }
    let patch = Some(Patch::of(root, status.head.as_deref(), &paths).map_err(of_git)?)
        .filter(|patch| patch.0.len() <= MAX_PATCH_BYTES)
        .ok_or_else(too_large)?;
    if let Some(count) = segue_repo::unpublished(root).filter(|count| *count > 0) {
        view.invocation.warn(format!(
            "the other clone will also need {} that this branch has not pushed",
            counted(count, "commit")
        ));
    }
    if patch.0.split(|byte| *byte == b'\n').any(|line| line.starts_with(b"+<<<<<<< ")) {
        view.invocation
            .warn("the changes hold the marks of a conflict, and the merge itself is not packed");
    }
    let files = patch.files(root).map_err(of_git)?;
    for path in dirty.iter().filter(|path| files.iter().all(|file| file.path != **path)) {
        view.invocation.warn(format!("{path} is not packed: it is ignored, a repository, changed only in the index, or not named in UTF-8"));
    }
    let suspects = suspects(&patch.0, &files, root);
    Ok((
        Manifest {
            branch: status.branch.as_deref().map(clean),
            base: status.head,
            patch: patch.0,
            ..manifest
        },
        carried(files),
        suspects,
    ))
}

/// The session, its subagents, and every other that its handoff names.
fn behind(history: &History, source: Source, handoff: &Handoff) -> Result<Vec<Source>> {
    let view = history.view();
    let quoted = read_back(&handoff.markdown)
        .into_iter()
        .flat_map(|said| said.quotations)
        .map(|quotation| quotation.session);
    let ruled = handoff.rules.iter().map(|rule| rule.session.clone());
    let mut sources = [vec![source.clone()], subagents_of(view, &source)?].concat();
    for name in quoted.chain(ruled).chain(handoff.continues.clone()) {
        if sources.iter().all(|known| !known.name.as_str().starts_with(&name))
            && let Some(name) = named_in_document(history.view(), &name)
            && let Linked::Session(session) = follow_link(view, &name, &source)?
        {
            sources.push(session.source);
        }
    }
    Ok(sources)
}

fn write_session(
    source: &Source,
    writer: &mut Writer<tempfile::NamedTempFile>,
    out: &Path,
) -> Result<()> {
    let (mut written, cwd) = (writer.begin(&source.name), source.header()?.cwd.unwrap_or_default());
    let mut parsed = source.read(&mut |event: Event<'_>| {
        if written.is_ok() {
            // Its folder may be above the project, and so have no counterpart where it is unpacked.
            let event = relocated(event, |path| Some(paths::join(&cwd, path)));
            written = writer.event(if source.is_clean() { event } else { event.cleaned() });
        }
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    for event in source.superseded(LineRange::ALL, &|_| true)? {
        let event = relocated(event, |path| Some(paths::join(&cwd, path)));
        written = written.and_then(|()| writer.superseded(event));
    }
    parsed.header = parsed.header.cleaned();
    written.and_then(|()| writer.end(parsed)).map_err(Error::io("write", out))
}

fn is_pack(path: &Path) -> bool {
    path.is_file() && File::open(path).and_then(Reader::new).is_ok()
}

/// Removed lines and those around them travel too. What git takes for binary is looked at on disk.
fn suspects(patch: &[u8], files: &[PatchedFile], root: &Path) -> Vec<String> {
    let patch = String::from_utf8_lossy(patch);
    let is_suspect = |(part, file): &(&str, &PatchedFile)| {
        let lines = part
            .lines()
            .skip_while(|line| !line.starts_with("@@"))
            .map(|line| line.get(1..).unwrap_or_default());
        let on_disk = || {
            Some(root.join(&file.path))
                .filter(|path| !path.is_symlink())
                .and_then(|path| std::fs::read_to_string(path).ok())
        };
        let text = if file.lines.is_some() {
            Vec::from_iter(lines).join("\n")
        } else {
            on_disk().unwrap_or_default()
        };
        redact(&text) != text || paths::may_hold_secrets(&file.path)
    };
    let mut paths = Vec::from_iter(
        patch
            .split("\ndiff --git ")
            .zip(files)
            .filter(is_suspect)
            .map(|(_, file)| clean(&file.path)),
    );
    paths.dedup();
    paths
}
