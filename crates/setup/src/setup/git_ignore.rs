//! Keeps a private setup out of `git status`.

use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use segue_agents::Agent;
use segue_history::{Error, Result};
use segue_repo::Project;

use crate::context::Context;
use crate::edit::{Contents, Fragment, Presence, write_target};
use crate::requirements::Requirement;
use crate::rewire::{Rewiring, push_new};

/// Private requirements that git will not notice.
pub(super) struct Unnoticed {
    /// Those in untracked files, with the lines that have git ignore the files that segue makes.
    pub(super) wanted: Vec<Requirement>,
    /// The files that git tracks, whose requirements were left out.
    pub(super) tracked: Vec<PathBuf>,
}

/// A path as git names it.
#[derive(PartialEq)]
struct GitPath<'a> {
    worktree: &'a Path,
    relative: String,
}

pub(super) fn keep_git_clean(
    context: &Context<'_>,
    agent: &Agent,
    wanted: Vec<Requirement>,
    report: &mut Rewiring,
) -> Result<Unnoticed> {
    let project = &context.project;
    let Some(exclude_file) = project.exclude_file() else {
        return Ok(Unnoticed { wanted, tracked: Vec::new() });
    };
    let tracked = tracked_among(project, &wanted)?;
    let mut result = Unnoticed { wanted: Vec::new(), tracked: Vec::new() };
    for requirement in wanted {
        let file = write_target(&requirement.file);
        if let Some(path) =
            spellings(project, &requirement.file).find(|path| tracked.contains(path))
        {
            if !holds(&requirement.file, &requirement.fragment) {
                let note = format!(
                    "{} is tracked by git, so {} gets nothing through it; --shared or --user would do that.",
                    path.relative, agent.title
                );
                push_new(&mut report.notes, note);
            }
            result.tracked.push(file);
            continue;
        }
        // A file such as AGENTS.md is never created. People write in it, and git overwrites an
        // ignored file without a word.
        let is_at_top = requirement.file.parent() == Some(&project.root);
        if matches!(requirement.fragment, Fragment::Block(_)) && is_at_top && !file.exists() {
            continue;
        }
        let ignored = requirement.skill_folder.as_deref().map_or(file.clone(), write_target);
        if let Some(path) = git_path(project, &ignored) {
            let line = Fragment::Line(format!("/{}", path.relative));
            if !file.exists() || context.ledger.created(&file) || holds(&exclude_file, &line) {
                result.wanted.push(Requirement {
                    part: requirement.part,
                    file: exclude_file.clone(),
                    fragment: line,
                    skill_folder: None,
                });
            }
        }
        result.wanted.push(requirement);
    }
    Ok(result)
}

/// A path below a folder, with the slashes that git uses.
pub(super) fn relative_to(folder: &Path, path: &Path) -> Option<String> {
    Some(path.strip_prefix(folder).ok()?.to_str()?.replace(MAIN_SEPARATOR, "/"))
}

fn tracked_among<'a>(project: &'a Project, wanted: &[Requirement]) -> Result<Vec<GitPath<'a>>> {
    let paths = Vec::from_iter(wanted.iter().flat_map(|wanted| spellings(project, &wanted.file)));
    let mut tracked = Vec::new();
    for worktree in worktrees(project) {
        let own = paths.iter().filter(|path| path.worktree == worktree);
        let own = Vec::from_iter(own.map(|path| path.relative.as_str()));
        let found = segue_repo::tracked(worktree, &own)
            .map_err(|error| Error::io("ask git about", worktree)(io::Error::other(error)))?;
        tracked.extend(found.into_iter().map(|relative| GitPath { worktree, relative }));
    }
    Ok(tracked)
}

/// This worktree and the main one, which has some of an agent's settings whichever the agent runs in.
fn worktrees(project: &Project) -> [&Path; 2] {
    [&project.root, project.main_root()]
}

fn git_path<'a>(project: &'a Project, path: &Path) -> Option<GitPath<'a>> {
    let within = |worktree| Some(GitPath { worktree, relative: relative_to(worktree, path)? });
    worktrees(project).into_iter().find_map(within)
}

/// The names of a file and, if that is a link, of the file behind it. Git may track either.
fn spellings<'a>(project: &'a Project, file: &Path) -> impl Iterator<Item = GitPath<'a>> + use<'a> {
    [git_path(project, file), git_path(project, &write_target(file))].into_iter().flatten()
}

fn holds(file: &Path, fragment: &Fragment) -> bool {
    let presence = Contents::open(file).and_then(|contents| contents.presence(fragment));
    matches!(presence, Ok(Presence::Current))
}
