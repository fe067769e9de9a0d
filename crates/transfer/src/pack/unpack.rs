//! Takes a pack into this project, and holds it against the clone.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::pack::format::{Manifest, PackedEvent, Reader};
use schemars::JsonSchema;
use segue_handoff::Finding;
use segue_repo::{Obstacle, Patch, Project};
use segue_session::text::{clean, one_line};
use segue_session::{SessionName, Sink, paths};
use segue_store::Dismissal;
use serde::Serialize;

use super::{CarriedFile, carried, of_git, relocated};
use segue_history::History;
use segue_history::View;
use segue_history::archive::{Ingest, Pace};
use segue_history::{Error, Result};
use segue_session::Schema;

#[derive(Serialize, JsonSchema)]
pub struct Unpacked {
    pub session: SessionName,
    /// Those that were added or brought up to date. One whose transcript is on this machine never is.
    pub imported: Vec<SessionName>,
    /// The commit that the changes are against.
    pub base: Option<String>,
    pub files: Vec<CarriedFile>,
    pub changes: Changes,
    /// Why they are blocked, and the next step.
    pub obstacle: Option<String>,
    /// How this clone differs from what the handoff says, and any quotation that its sessions do not hold.
    pub findings: Vec<Finding>,
    /// The handoff that the pack holds.
    #[serde(skip)]
    pub handoff: String,
    #[serde(skip)]
    patch: Patch,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Changes {
    None,
    /// They can be applied.
    Ready,
    /// Now, or earlier.
    Applied,
    Blocked,
}

impl Schema for Unpacked {
    const NAME: &'static str = "segue.unpack/1";
}

impl Unpacked {
    pub fn is_ready(&self) -> bool {
        self.changes == Changes::Ready
    }

    /// The changes as they would be applied, with nothing hidden: what a terminal would act on is spelled out.
    pub fn diff(&self) -> String {
        let shown = |c: char| match c.is_ascii_graphic() || matches!(c, ' ' | '\t' | '\n') {
            true => c.to_string(),
            false => c.escape_debug().to_string(),
        };
        String::from_utf8_lossy(&self.patch.0).replace("\r\n", "\n").chars().map(shown).collect()
    }
}

/// It changes no file of the project.
pub fn unpack(history: &History, path: &Path) -> Result<Unpacked> {
    let view = history.view();
    let (path, project) = (view.invocation.path(path), Project::of(&view.invocation.cwd));
    let file = File::open(&path).map_err(Error::io("read", &path))?;
    let refused = |cause: io::Error| {
        let hint = match cause.kind() {
            io::ErrorKind::FileTooLarge => {
                "Move the sessions with `segue sync`, and the changes with git."
            }
            _ => "Copy it again, or use the same segue on both machines.",
        };
        Error::Failed(format!("cannot unpack {}: {cause}", path.display()), hint.into())
    };
    let manifest = check(&file).map_err(refused)?;
    if project.root == view.invocation.environment.home && !project.is_repository() {
        return Err(Error::Usage(
            "the home folder is no project".into(),
            "Run it in your clone of the project, or name that with -C.".into(),
        ));
    }
    let checkout = segue_repo::Checkout::of(&view.invocation.cwd);
    if view.invocation.config.exclude.cover_checkout(&checkout) {
        return Err(Error::usage(
            format!("{} is excluded, so nothing about it is stored", checkout.name()),
            format!("See exclude in {}.", view.invocation.config.path.display()),
        ));
    }
    if history.with_store(|| view.forgotten())?.contains(&manifest.session) {
        return Err(Error::Forgotten(manifest.session.clone()));
    }
    let imported =
        history.with_store(|| import(history, &file, &project.root.to_string_lossy(), &refused))?;
    let mut findings = Vec::new();
    let (differences, has_base) = differences(&manifest, &project)?;
    findings.extend(differences.into_iter().map(|message| Finding {
        about: "repository",
        line: None,
        message,
    }));
    findings.iter_mut().for_each(|finding| finding.message = one_line(&clean(&finding.message)));

    let Manifest { session, base, patch, handoff, .. } = manifest;
    let patch = Patch(patch);
    let files = carried(patch.files(&project.root).map_err(of_git)?);
    let (changes, obstacle) = match () {
        () if files.is_empty() => (Changes::None, None),
        () if !project.is_git_worktree() => (
            Changes::Blocked,
            Some("this is no git repository; run it in a clone of the project".into()),
        ),
        () if !has_base => (
            Changes::Blocked,
            base.as_ref().map(|base| {
                format!(
                    "this clone lacks their base commit {base}; push it there and fetch it here"
                )
            }),
        ),
        () => judge(&patch, base.as_deref(), &project.root)?,
    };
    Ok(Unpacked { session, imported, base, files, changes, obstacle, findings, handoff, patch })
}

/// Does nothing unless they are ready, which is checked again.
pub fn apply(view: &View, unpacked: &mut Unpacked) -> Result<()> {
    let root = view.invocation.project_root();
    if unpacked.is_ready() {
        (unpacked.changes, unpacked.obstacle) =
            judge(&unpacked.patch, unpacked.base.as_deref(), &root)?;
    }
    if unpacked.is_ready() {
        unpacked.patch.apply(&root).map_err(of_git)?;
        unpacked.changes = Changes::Applied;
    }
    Ok(())
}

fn import(
    history: &History,
    file: &File,
    root: &str,
    refused: &dyn Fn(io::Error) -> Error,
) -> Result<Vec<SessionName>> {
    let view = history.view();
    let (store, forgotten, (mut reader, manifest)) =
        (history.store_to_write()?, view.forgotten()?, open(file).map_err(refused)?);
    let (triage, mut imported) = (view.triage(None)?, Vec::new());
    let ingest = Ingest { store: &store, triage: &triage, pace: &Pace::WHOLE };
    let moved =
        |path: &str| paths::inside(&manifest.root, path).map(|inner| paths::join(root, &inner));
    while let Some(name) = reader.next_session().map_err(refused)? {
        let known = store.stored(&name)?;
        let is_own = view.transcript(&name).is_some()
            || known.as_ref().is_some_and(|known| !known.source.is_carried());
        if is_own || forgotten.contains(&name) {
            reader.events(|_| ()).map_err(refused)?;
            continue;
        }
        let mut draft = ingest.draft(&name, known.as_ref());
        let read = reader.events(|event| match event {
            PackedEvent::Current(event) => _ = draft.event(relocated(event, moved)),
            PackedEvent::Superseded(event) => draft.add_superseded(relocated(event, moved)),
        });
        let mut parsed = read.map_err(refused)?;
        let cwd = parsed.header.cwd.as_deref().and_then(moved);
        let cwd = cwd.filter(|cwd| paths::inside(root, cwd).is_some());
        parsed.header.cwd = cwd.or(Some(root.into()));
        if draft.commit_unpacked(parsed)? {
            imported.push(name);
        }
    }
    let own = manifest.dismissed.into_iter().filter(|(session, ..)| imported.contains(session));
    let dismissals = Vec::from_iter(own.map(|(session, line, words)| Dismissal {
        session,
        line,
        words,
        origin: None,
    }));
    store.dismiss(&dismissals, view.invocation.now)?;
    Ok(imported)
}

fn open(mut file: &File) -> io::Result<(Reader<&File>, Manifest)> {
    io::Seek::rewind(&mut file)?;
    Reader::new(file)
}

/// Reads it to its checksum before anything of it is used.
fn check(file: &File) -> io::Result<Manifest> {
    let ((mut reader, manifest), mut has_own) = (open(file)?, false);
    while let Some(name) = reader.next_session()? {
        segue_agents::agent(name.agent()).filter(|agent| agent.name == name.agent()).ok_or_else(
            || io::Error::other("it has a session of an agent that this segue does not know"),
        )?;
        has_own |= name == manifest.session;
        reader.events(|_| ())?;
    }
    has_own.then_some(manifest).ok_or_else(|| io::Error::other("it lacks its session"))
}

/// With whether the clone has the base commit.
fn differences(manifest: &Manifest, project: &Project) -> Result<(Vec<String>, bool)> {
    let Some(base) = manifest.base.as_ref() else { return Ok((Vec::new(), true)) };
    if !project.is_git_worktree() {
        return Ok((vec!["the work was done in a git repository, and this is none".into()], false));
    }
    let status = segue_repo::status(&project.root).map_err(of_git)?;
    let is_known = segue_repo::commit(&project.root, base).is_some();
    let name = |branch: &Option<String>| branch.clone().unwrap_or("no branch".into());
    let differences = [
        (!is_known).then(|| format!("this clone lacks {base}, the commit that the work was at")),
        (is_known && status.head.as_ref() != Some(base)).then(|| {
            format!(
                "the work was at {base:.8}, and HEAD here is {:.8}",
                status.head.as_deref().unwrap_or("unborn")
            )
        }),
        (status.branch.as_deref().map(segue_session::text::clean) != manifest.branch).then(|| {
            format!(
                "the work was on {}, and this is on {}",
                name(&manifest.branch),
                name(&status.branch)
            )
        }),
    ];
    Ok((differences.into_iter().flatten().collect(), is_known))
}

fn judge(patch: &Patch, base: Option<&str>, root: &Path) -> Result<(Changes, Option<String>)> {
    let Some(obstacle) = patch.obstacle(root, base).map_err(of_git)? else {
        return Ok((Changes::Ready, None));
    };
    let step = match obstacle {
        Obstacle::Applied => return Ok((Changes::Applied, None)),
        Obstacle::LocalWork(_) => "commit it, move it, or run `git stash -u`",
        Obstacle::DoesNotFit(_) => "check out their base commit first",
        Obstacle::Outside(_) | Obstacle::Ignored(_) => "segue writes no such file",
    };
    Ok((Changes::Blocked, Some(one_line(&clean(&format!("{obstacle}; {step}"))))))
}
