//! Keeps a private setup out of tracked files, and segue's own files out of `git status`.
//!
//! When a merge or a checkout brings a file, git overwrites an ignored one of that name without a word, and stops for
//! an untracked one. So a file in which people keep settings of their own is never ignored, even if segue made it.

use std::io;
use std::path::{Path, PathBuf};

use segue_agents::{Agent, SettingScope};
use segue_history::{Error, Result};
use segue_repo::Project;

use crate::context::{Context, relative_to};
use crate::edit::{Contents, Fragment, Presence, write_target};
use crate::requirements::{Requirement, requirements, wirable_agents};
use crate::rewire::{Rewiring, push_new};

/// Private requirements that change no tracked file.
pub(super) struct Untracked {
    /// Those in untracked files, with the lines that have git ignore segue's own.
    pub(super) wanted: Vec<Requirement>,
    /// The files that segue makes and git will list, as git names them.
    pub(super) visible: Vec<String>,
    /// The files that git tracks, whose requirements were left out.
    pub(super) tracked: Vec<PathBuf>,
}

/// A path as git names it.
#[derive(PartialEq)]
struct GitPath<'a> {
    worktree: &'a Path,
    relative: String,
}

pub(super) fn keep_untracked(
    context: &Context<'_>,
    agent: &Agent,
    wanted: Vec<Requirement>,
    report: &mut Rewiring,
) -> Result<Untracked> {
    let project = &context.project;
    let Some(exclude_file) = project.exclude_file() else {
        return Ok(Untracked { wanted, visible: Vec::new(), tracked: Vec::new() });
    };
    let tracked = tracked_among(project, &wanted)?;
    let mut result = Untracked { wanted: Vec::new(), visible: Vec::new(), tracked: Vec::new() };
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
        // A file such as AGENTS.md is never created. The agent gets the same lines in other ways.
        let is_at_top = requirement.file.parent() == Some(&project.root);
        if matches!(requirement.fragment, Fragment::Block(_)) && is_at_top && !file.exists() {
            continue;
        }
        let ignored = requirement.skill_folder.as_deref().map_or(file.clone(), write_target);
        if let Some(path) = git_path(project, &ignored) {
            let line = exclude_line(&path.relative);
            let is_made_by_segue = !file.exists() || context.ledger.created(&file);
            if !may_be_ignored(agent, &requirement) {
                if is_made_by_segue {
                    push_new(&mut result.visible, path.relative);
                }
            } else if is_made_by_segue || holds(&exclude_file, &line) {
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

/// The files, as git names them, that segue's lines have git ignore though people keep their own settings in them.
pub(crate) fn wrongly_ignored(context: &Context<'_>) -> Vec<String> {
    let Some(exclude_file) = context.project.exclude_file() else { return Vec::new() };
    let site = context.site(SettingScope::Private);
    let mut files = Vec::from_iter(super::git_hook::file(&context.project));
    for (agent, wiring) in wirable_agents() {
        let mut shared = requirements(wiring, &site);
        shared.retain(|requirement| !may_be_ignored(agent, requirement));
        files.extend(shared.iter().map(|requirement| write_target(&requirement.file)));
    }
    let mut ignored = Vec::new();
    for path in files.iter().filter_map(|file| git_path(&context.project, file)) {
        if holds(&exclude_file, &exclude_line(&path.relative)) {
            push_new(&mut ignored, path.relative);
        }
    }
    ignored
}

/// The line that has git ignore a path.
pub(super) fn exclude_line(path: &str) -> Fragment {
    Fragment::Line(format!("/{path}"))
}

/// Whether a requirement's file is segue's alone, or one that the agent has git ignore in any case.
fn may_be_ignored(agent: &Agent, requirement: &Requirement) -> bool {
    let file = &requirement.file;
    let local_settings = agent.wiring.as_ref().and_then(|wiring| wiring.local_settings);
    matches!(requirement.fragment, Fragment::File { .. })
        || file.file_stem().is_some_and(|stem| stem == "segue")
        || local_settings.is_some_and(|name| file.ends_with(name))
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
