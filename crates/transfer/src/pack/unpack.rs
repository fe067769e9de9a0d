//! Takes a pack into this project, and compares it with the clone.

use std::path::Path;

use schemars::JsonSchema;
use segue_config::Invocation;
use segue_handoff::Finding;
use segue_history::{Error, History, Result, View};
use segue_repo::{Obstacle, Patch, Project};
use segue_session::text::{clean, one_line};
use segue_session::{Schema, SessionName};
use serde::Serialize;

use super::changes::{CarriedFile, carried_files};
use super::error::PackError;
use super::format::PackManifest;
use super::import::CheckedPack;

/// What a pack brought, and how it fits this clone.
#[derive(Serialize, JsonSchema)]
pub struct Unpacked {
    pub session: SessionName,
    /// Those that were added or brought up to date. One whose transcript is on this machine never is.
    pub imported: Vec<SessionName>,
    /// The commit that the changes are against.
    pub base: Option<String>,
    pub files: Vec<CarriedFile>,
    pub changes: PatchStatus,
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

/// How a pack's changes stand to this clone.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PatchStatus {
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

/// Stores a pack's sessions as this project's. It changes no file of the project.
pub fn unpack(history: &History, path: &Path) -> Result<Unpacked> {
    let view = history.view();
    let pack = CheckedPack::open(&view.invocation.path(path))?;
    let project = Project::of(&view.invocation.cwd);
    require_open_project(view, &project)?;
    let session = &pack.manifest.session;
    let imported = history.with_store(|| {
        if view.is_forgotten(session)? {
            return Err(Error::Forgotten(session.clone()));
        }
        pack.import(history, &project.root.to_string_lossy())
    })?;
    Ok(compare_with_clone(pack.manifest, imported, &project)?)
}

/// Applies the pack's changes if they are ready, which is checked again.
pub fn apply(invocation: &Invocation, unpacked: &mut Unpacked) -> Result<()> {
    let root = invocation.project_root();
    if unpacked.is_ready() {
        unpacked.check_patch(&root)?;
    }
    if unpacked.is_ready() {
        unpacked.patch.apply(&root).map_err(PackError::Git)?;
        unpacked.changes = PatchStatus::Applied;
    }
    Ok(())
}

impl Unpacked {
    pub fn is_ready(&self) -> bool {
        self.changes == PatchStatus::Ready
    }

    /// The changes as they would be applied, with nothing hidden: what a terminal would act on is spelled out.
    pub fn diff(&self) -> String {
        let mut diff = String::new();
        for c in String::from_utf8_lossy(&self.patch.0).replace("\r\n", "\n").chars() {
            if c.is_ascii_graphic() || matches!(c, ' ' | '\t' | '\n') {
                diff.push(c);
            } else {
                diff.extend(c.escape_debug());
            }
        }
        diff
    }

    /// Asks git whether the patch can be applied.
    fn check_patch(&mut self, root: &Path) -> std::result::Result<(), PackError> {
        let Some(obstacle) = self.patch.obstacle(root, self.base.as_deref())? else {
            self.changes = PatchStatus::Ready;
            return Ok(());
        };
        let step = match obstacle {
            Obstacle::Applied => {
                self.changes = PatchStatus::Applied;
                return Ok(());
            }
            Obstacle::LocalWork(_) => "commit it, move it, or run `git stash -u`",
            Obstacle::DoesNotFit(_) => "check out their base commit first",
            Obstacle::Outside(_) | Obstacle::Ignored(_) => "segue writes no such file",
        };
        self.block(&format!("{obstacle}; {step}"));
        Ok(())
    }

    fn block(&mut self, obstacle: &str) {
        self.changes = PatchStatus::Blocked;
        self.obstacle = Some(one_line(&clean(obstacle)));
    }
}

fn require_open_project(view: &View, project: &Project) -> std::result::Result<(), PackError> {
    let Invocation { environment, config, .. } = &view.invocation;
    if project.root == environment.home && !project.is_repository() {
        return Err(PackError::HomeIsNoProject);
    }
    if config.exclude.cover_checkout(view.here()) {
        return Err(PackError::Excluded {
            project: view.here().name().into(),
            config: config.path.clone(),
        });
    }
    Ok(())
}

fn compare_with_clone(
    manifest: PackManifest,
    imported: Vec<SessionName>,
    project: &Project,
) -> std::result::Result<Unpacked, PackError> {
    let root = &project.root;
    let PackManifest { session, handoff, branch, base, patch, .. } = manifest;
    let lacks_base = match &base {
        Some(base) => !project.is_git_worktree() || segue_repo::commit(root, base).is_none(),
        None => false,
    };
    let differences = match &base {
        None => Vec::new(),
        Some(_) if !project.is_git_worktree() => {
            vec!["the work was done in a git repository, and this is none".into()]
        }
        Some(base) => differences(root, base, lacks_base, branch.as_deref())?,
    };
    let finding = |message: String| Finding {
        about: "repository",
        line: None,
        message: one_line(&clean(&message)),
    };
    let patch = Patch(patch);
    let mut unpacked = Unpacked {
        session,
        imported,
        base: base.clone(),
        files: carried_files(patch.files(root)?),
        changes: PatchStatus::None,
        obstacle: None,
        findings: differences.into_iter().map(finding).collect(),
        handoff,
        patch,
    };
    if unpacked.files.is_empty() {
        return Ok(unpacked);
    }
    if !project.is_git_worktree() {
        unpacked.block("this is no git repository; run it in a clone of the project");
    } else if lacks_base && let Some(base) = base {
        unpacked.block(&format!(
            "this clone lacks their base commit {base}; push it there and fetch it here"
        ));
    } else {
        unpacked.check_patch(root)?;
    }
    Ok(unpacked)
}

/// How the commit and the branch here differ from those that the work was at.
fn differences(
    root: &Path,
    base: &str,
    lacks_base: bool,
    branch: Option<&str>,
) -> std::result::Result<Vec<String>, PackError> {
    let status = segue_repo::status(root)?;
    let mut differences = Vec::new();
    let head = status.head.as_deref().unwrap_or("unborn");
    if lacks_base {
        differences.push(format!("this clone lacks {base}, the commit that the work was at"));
    } else if head != base {
        differences.push(format!("the work was at {base:.8}, and HEAD here is {head:.8}"));
    }
    let own_branch = status.branch.as_deref().map(clean);
    if own_branch.as_deref() != branch {
        differences.push(format!(
            "the work was on {}, and this is on {}",
            branch.unwrap_or("no branch"),
            own_branch.as_deref().unwrap_or("no branch")
        ));
    }
    Ok(differences)
}
