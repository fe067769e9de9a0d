//! Writes a pack.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use segue_handoff::{Handoff, read_back};
use segue_history::links::{Linked, follow_link};
use segue_history::names::named_in_document;
use segue_history::subagents::subagents_of;
use segue_history::{Error, Result, Selection, Source, View};
use segue_repo::{Checkout, Project, area_of_work, resolve};
use segue_session::{LineRange, Redacted, Schema, SessionName, paths};
use serde::Serialize;
use tempfile::NamedTempFile;

use super::changes::{CarriedFile, UncommittedChanges, is_pack, uncommitted_changes};
use super::error::PackError;
use super::format::{PackManifest, PackWriter};
use super::selection::{FileSelection, LeftOut, asked_paths, relative};
use super::touched::{edited, made_by_commands};

/// A piece of work to be packed.
pub struct Work<'a> {
    pub source: &'a Source,
    pub handoff: &'a Handoff,
    /// Where the folder that the session ended in is now.
    pub folder: Option<&'a Path>,
    /// The files and folders that the user wants in the pack, beside the work's own.
    pub include: &'a [PathBuf],
}

/// What was put into a pack.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Packed {
    pub path: String,
    pub bytes: u64,
    /// The one that was asked for, and then its subagents and those that its handoff points into.
    pub sessions: Vec<SessionName>,
    /// The commit that the changes are against.
    pub base: Option<String>,
    pub files: Vec<CarriedFile>,
    /// Those that were asked for by name, though they seem to hold a secret. Changes are not redacted.
    pub suspect_files: Vec<String>,
    /// Every changed or untracked file that stays behind.
    pub left_out: Vec<LeftOut>,
}

impl Schema for Packed {
    const NAME: &'static str = "segue.pack/1";
}

/// Writes a piece of work to one file. It replaces an earlier pack, and no other file.
pub fn pack(view: &View, work: &Work<'_>, out: &Path) -> Result<Packed> {
    let invocation = &view.invocation;
    let out = resolve(&invocation.path(out));
    if out.exists() && !is_pack(&out) {
        return Err(PackError::WouldOverwrite(out).into());
    }
    let folder = resolve(work.folder.unwrap_or(Path::new("")));
    let worktree = worktree_of(work.handoff, &folder);
    let recorded_root = recorded_root(work.handoff, &folder, worktree.as_deref());

    let mut sources = vec![work.source.clone()];
    sources.extend(subagents_of(view, work.source)?);
    let linked = linked_sessions(view, work, &sources)?;
    let foreign = foreign_among(view, &linked, work.source, worktree.as_ref().unwrap_or(&folder))?;
    for name in &foreign {
        invocation.warn(format!(
            "{name} is another project's session, and is packed since the handoff points into it"
        ));
    }
    sources.extend(linked);
    let sessions = Vec::from_iter(sources.iter().map(|source| source.name.clone()));

    let changes = match &worktree {
        Some(root) => {
            let own = Vec::from_iter(sources.iter().filter(|one| !foreign.contains(&one.name)));
            changes_of(
                view,
                work,
                &own,
                &Worktree { root, recorded_root: &recorded_root, folder: &folder },
            )?
        }
        None => {
            invocation
                .warn("the session's folder is no git repository here, so no changes are packed");
            UncommittedChanges::default()
        }
    };

    let mut dismissed = match view.store()? {
        Some(store) => store.dismissed()?,
        None => Vec::new(),
    };
    dismissed.retain(|dismissal| sessions.contains(&dismissal.session));
    let manifest = PackManifest {
        session: work.handoff.session.clone(),
        handoff: work.handoff.markdown.clone(),
        root: recorded_root,
        branch: changes.branch,
        base: changes.base.clone(),
        dismissed: dismissed
            .into_iter()
            .map(|rule| (rule.session, rule.line, rule.words))
            .collect(),
        foreign_sessions: Some(foreign),
        patch: changes.patch,
    };
    Ok(Packed {
        bytes: write_file(view, manifest, &sources, &out)?,
        path: out.to_string_lossy().into(),
        sessions,
        base: changes.base,
        files: changes.files,
        suspect_files: changes.suspect_files,
        left_out: changes.left_out,
    })
}

/// The worktree that a piece of work is in.
struct Worktree<'a> {
    root: &'a Path,
    /// Its top as the session's events name it.
    recorded_root: &'a str,
    /// The folder that the session ended in.
    folder: &'a Path,
}

/// The uncommitted changes that belong to the work, which was done in these `sessions`.
fn changes_of(
    view: &View,
    work: &Work<'_>,
    sessions: &[&Source],
    worktree: &Worktree<'_>,
) -> Result<UncommittedChanges> {
    let Worktree { root, recorded_root, folder } = *worktree;
    let invocation = &view.invocation;
    let status = segue_repo::status(root).map_err(PackError::from)?;
    let mut touched = edited(view, work.source, root, recorded_root)?;
    let others = status.untracked.difference(&touched).map(String::as_str);
    touched.extend(made_by_commands(sessions, root, others)?);
    let selection = FileSelection {
        touched,
        asked: asked_paths(invocation, root, &status, work.include)?,
        area: area_of_work(root, folder, &invocation.environment.home)
            .and_then(|area| relative(root, &area)),
    };
    Ok(uncommitted_changes(invocation, root, &status, &selection)?)
}

/// The top of the worktree that the work is in. Work that began in a folder above the repositories is in the one
/// that it touched last.
fn worktree_of(handoff: &Handoff, folder: &Path) -> Option<PathBuf> {
    let touched =
        handoff.files.iter().filter_map(|file| Some(folder.join(&file.path).parent()?.to_owned()));
    let candidates = [folder.to_owned()].into_iter().chain(touched);
    let candidates = candidates.filter(|inner| inner.is_absolute() && inner.starts_with(folder));
    let project = candidates.map(|inner| Project::of(&inner)).find(Project::is_git_worktree)?;
    Some(project.root)
}

/// The top of the project as the session's events name it, which is not where a project that has moved is now.
fn recorded_root(handoff: &Handoff, folder: &Path, worktree: Option<&Path>) -> String {
    let worktree = worktree.unwrap_or(folder);
    let from_folder = match folder.strip_prefix(worktree) {
        Ok(inner) => "../".repeat(inner.components().count()),
        Err(_) => worktree.strip_prefix(folder).unwrap_or(worktree).to_string_lossy().into(),
    };
    paths::join(handoff.cwd.as_deref().unwrap_or_default(), &from_folder)
}

/// The sessions that the handoff names, beside the work's `own`.
fn linked_sessions(view: &View, work: &Work<'_>, own: &[Source]) -> Result<Vec<Source>> {
    let handoff = work.handoff;
    let quotations = read_back(&handoff.markdown).unwrap_or_default().quotations;
    let quoted = quotations.into_iter().map(|quotation| quotation.session);
    let with_rules = handoff.rules.iter().map(|rule| rule.session.clone());
    let mut linked: Vec<Source> = Vec::new();
    for prefix in quoted.chain(with_rules).chain(handoff.continues.clone()) {
        if own.iter().chain(&linked).all(|known| !known.name.as_str().starts_with(&prefix))
            && let Some(name) = named_in_document(view, &prefix)
            && let Linked::Session(session) = follow_link(view, &name, work.source)?
        {
            linked.push(session.source);
        }
    }
    Ok(linked)
}

/// The `linked` sessions that belong neither to the project in `folder` nor to the one that `main` began in.
fn foreign_among(
    view: &View,
    linked: &[Source],
    main: &Source,
    folder: &Path,
) -> Result<Vec<SessionName>> {
    if linked.is_empty() {
        return Ok(Vec::new());
    }
    let project = Checkout::of(folder);
    let members = view.sessions(&Selection::Project(project.clone()))?;
    let main_home = home_of(main)?;
    let mut foreign = Vec::new();
    for source in linked.iter().filter(|source| members.get(&source.name).is_none()) {
        // It may have been read from a file beside the main session's, which no project lists.
        let is_at_home = home_of(source)?.is_some_and(|home| {
            [&project].into_iter().chain(&main_home).any(|own| view.is_same_project(own, &home))
        });
        if !is_at_home {
            foreign.push(source.name.clone());
        }
    }
    Ok(foreign)
}

/// The checkout that a session began in.
fn home_of(source: &Source) -> Result<Option<Checkout>> {
    match source.checkout() {
        Some(checkout) => Ok(Some(checkout)),
        None => Ok(source.header()?.cwd.map(|cwd| Checkout::of(Path::new(&cwd)))),
    }
}

/// Writes the pack whole or not at all, and returns its size.
fn write_file(view: &View, manifest: PackManifest, sources: &[Source], out: &Path) -> Result<u64> {
    let folder = out.parent().unwrap_or(&view.invocation.cwd);
    let writer = NamedTempFile::new_in(folder).and_then(|file| PackWriter::new(file, manifest));
    let mut writer = writer.map_err(Error::io("write", out))?;
    for source in sources {
        write_session(source, &mut writer, out)?;
    }
    let bytes = writer.finish().and_then(|file| Ok(file.persist(out)?.metadata()?.len()));
    bytes.map_err(Error::io("write", out))
}

fn write_session(
    source: &Source,
    writer: &mut PackWriter<NamedTempFile>,
    out: &Path,
) -> Result<()> {
    // Paths are made absolute, since the session's folder may be above the project, and so have no counterpart
    // where it is unpacked.
    let cwd = source.header()?.cwd.unwrap_or_default();
    let absolute = |path: &str| paths::join(&cwd, path);

    writer.begin(&source.name).map_err(Error::io("write", out))?;
    let mut written = Ok(());
    let parsed = source.read_redacted(
        LineRange::ALL,
        |_| true,
        |event| {
            if written.is_ok() {
                written = writer.event(&event.map_paths(absolute));
            }
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        },
    )?;
    written.map_err(Error::io("write", out))?;
    for event in source.superseded(LineRange::ALL, &|_| true)? {
        writer.superseded(&event.map_paths(absolute)).map_err(Error::io("write", out))?;
    }
    writer.end(Redacted::new(parsed)).map_err(Error::io("write", out))
}
