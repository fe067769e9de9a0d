//! Finds the workspace or the member that an argument names.

use segue_history::choices::{offer, unknown};
use segue_history::{Error, Result, View};
use segue_repo::Checkout;

use crate::access::Access;
use crate::storage::memory_store;
use crate::{Member, Workspace};

/// The workspace that is named, or all, or else this project's. None of them has an excluded member.
pub fn find_workspaces(
    access: Access<'_>,
    name: Option<&str>,
    all: bool,
) -> Result<Vec<Workspace>> {
    let mut found = all_workspaces(access.view)?;
    found.retain(|workspace| access.may_read_workspace(workspace));
    if let Some(name) = name {
        found = vec![found.swap_remove(index_of(&found, name)?)];
    } else if !all {
        // The scope was worked out before any change that this run has made.
        found.retain(|workspace| member_of(access.view, workspace, access.view.here()).is_some());
    }
    let is_excluded = |member: &Member| access.is_excluded(&member.checkout);
    Ok(found.into_iter().map(|workspace| workspace.without(is_excluded)).collect())
}

pub(super) fn all_workspaces(view: &View) -> Result<Vec<Workspace>> {
    match memory_store(view)? {
        Some(store) => Ok(store.workspaces()?),
        None => Ok(Vec::new()),
    }
}

/// The index of the workspace with this name, or else an error that offers them all.
pub(super) fn index_of(all: &[Workspace], name: &str) -> Result<usize> {
    let index = all.iter().position(|workspace| workspace.is_named(name));
    index.ok_or_else(|| unknown("workspace", name, all.iter().map(|workspace| &*workspace.name)))
}

/// The workspace with this name, which is added if there is none.
pub(super) fn get_or_add<'a>(all: &'a mut Vec<Workspace>, name: &str) -> &'a mut Workspace {
    let index = all.iter().position(|workspace| workspace.is_named(name)).unwrap_or(all.len());
    if index == all.len() {
        all.push(Workspace { name: name.to_owned(), ..Workspace::default() });
    }
    &mut all[index]
}

/// The name of the workspace that a command is about, and the rest of its words. It is named by the flag or by
/// the first word, or else is the only one.
pub(super) fn workspace_meant<'a>(
    access: Access<'_>,
    flag: Option<&str>,
    words: &'a [String],
) -> Result<(String, &'a [String])> {
    let all = all_workspaces(access.view)?;
    if let Some(name) = flag {
        return Ok((all[index_of(&all, name)?].name.clone(), words));
    }
    // A workspace is often named after one of its projects, and a word alone then means the project.
    if let Some((first, rest)) = words.split_first()
        && let Some(workspace) = all.iter().find(|workspace| workspace.is_named(first))
        && (!rest.is_empty() || workspace.member(first).is_none())
    {
        return Ok((workspace.name.clone(), rest));
    }
    let own = &access.scope.workspaces;
    match &(if own.is_empty() { &all } else { own })[..] {
        [] => Err(no_workspace_yet()),
        [only] => Ok((only.name.clone(), words)),
        several => {
            let choices = offer("workspaces", "", several.iter().map(|workspace| &*workspace.name));
            Err(Error::usage("there are several workspaces", format!("Name one first. {choices}")))
        }
    }
}

pub(super) fn no_workspace_yet() -> Error {
    Error::usage("there is no workspace yet", "`segue workspace create NAME PATH…` makes one.")
}

/// The member that is this project.
pub(super) fn member_of<'a>(
    view: &View,
    workspace: &'a Workspace,
    project: &Checkout,
) -> Option<&'a Member> {
    workspace.members.iter().find(|member| view.is_same_project(project, &member.checkout))
}

/// The name of the member that an argument gives by its name or by its folder.
pub(super) fn member_named(view: &View, workspace: &Workspace, typed: &str) -> Result<String> {
    let folder = view.invocation.path(typed.as_ref());
    let mut member = workspace.member(typed);
    if member.is_none() && folder.is_dir() {
        member = member_of(view, workspace, &Checkout::of(&folder));
    }
    let Some(member) = member else {
        let choices =
            offer("projects", typed, workspace.members.iter().map(|member| &*member.name));
        return Err(Error::usage(
            format!("{typed} is not in workspace {}", workspace.name),
            format!("{choices} `segue workspace add` adds one."),
        ));
    };
    Ok(member.name.clone())
}
