//! Creates and deletes workspaces, and changes their members.

use segue_history::projects::project_meant;
use segue_history::{Error, History, Result, View};
use segue_repo::{Checkout, Project};
use segue_session::text::counted;
use segue_store::{ScopeId, Store};

use super::find::{get_or_add, index_of, member_named, workspace_meant};
use crate::access::Access;
use crate::input::refuse_secret;
use crate::storage::{reading, writing};
use crate::{Memory, MemoryScope, Status, Workspace};

const MAX_NAME_BYTES: usize = 64;

/// Creates a workspace of these projects or else of this one, or adds them if it exists. Returns its name.
pub fn create_workspace(history: &History, name: &str, projects: &[String]) -> Result<String> {
    check_name(name)?;
    writing(history, |access, store| {
        let view = access.view;
        let mut checkouts = Vec::new();
        for typed in projects {
            checkouts.push(project_meant(view, typed)?);
        }
        if checkouts.is_empty() {
            checkouts.push(view.here().clone());
        }
        store.revise_workspaces(view.invocation.now, |all| {
            let workspace = get_or_add(all, name);
            for checkout in checkouts {
                add_member(view, workspace, main_worktree(checkout));
            }
            Ok(workspace.name.clone())
        })
    })
}

/// Adds projects to a workspace, and returns its name. The first word may name it.
pub fn add_to_workspace(
    history: &History,
    workspace: Option<&str>,
    words: &[String],
) -> Result<String> {
    let (name, projects) = reading(history, |access| workspace_meant(access, workspace, words))?;
    create_workspace(history, &name, projects)
}

/// Removes projects or else this one from a workspace, and returns its name. The first word may name it.
pub fn remove_from_workspace(
    history: &History,
    workspace: Option<&str>,
    words: &[String],
) -> Result<String> {
    writing(history, |access, store| {
        let view = access.view;
        let (name, projects) = workspace_meant(access, workspace, words)?;
        require_right_to_narrow(access, store, &name)?;
        let here = [view.invocation.cwd.to_string_lossy().into_owned()];
        let projects = if projects.is_empty() { &here } else { projects };
        let rest = store.revise_workspaces(view.invocation.now, |all| {
            let index = index_of(all, &name)?;
            let workspace = &mut all[index];
            for typed in projects {
                workspace.remove(&member_named(view, workspace, typed)?);
            }
            Result::Ok(workspace.clone())
        })?;
        return_memories(view, store, &rest)?;
        Ok(name)
    })
}

/// Returns the workspace as it was.
pub fn delete_workspace(history: &History, name: &str) -> Result<Workspace> {
    writing(history, |access, store| {
        let view = access.view;
        require_right_to_narrow(access, store, name)?;
        let deleted = store.revise_workspaces(view.invocation.now, |all| {
            Result::Ok(all.remove(index_of(all, name)?))
        })?;
        return_memories(view, store, &Workspace { members: Vec::new(), ..deleted.clone() })?;
        Ok(deleted)
    })
}

fn check_name(name: &str) -> Result<()> {
    refuse_secret(name)?;
    let is_valid = name.trim() == name
        && (1..=MAX_NAME_BYTES).contains(&name.len())
        && name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c))
        && !name.starts_with('.');
    if !is_valid {
        return Err(Error::usage(
            format!("\"{name}\" is no name for a workspace"),
            "The name comes first, and has only letters, digits, spaces and - _ .",
        ));
    }
    Ok(())
}

/// A project's main worktree, which outlasts the others.
fn main_worktree(checkout: Checkout) -> Checkout {
    if !checkout.root().exists() {
        return checkout;
    }
    Checkout::of(Project::of(checkout.root()).main_root())
}

/// Adds a project, or records where it is now if it is a member. Returns its name in the workspace.
pub(super) fn add_member(view: &View, workspace: &mut Workspace, checkout: Checkout) -> String {
    let mut members = workspace.members.iter_mut();
    let Some(member) = members.find(|member| view.is_same_project(&checkout, &member.checkout))
    else {
        return workspace.add(checkout);
    };
    member.checkout = checkout;
    member.name.clone()
}

/// Fails if an agent would have fewer projects told of a memory of the user's.
fn require_right_to_narrow(access: Access<'_>, store: &Store, workspace: &str) -> Result<()> {
    for memory in access.admit_all(store.memories(Some(ScopeId::of_workspace(workspace)))?) {
        if memory.status == Status::Active {
            access.require_right_to_change(&memory)?;
        }
    }
    Ok(())
}

/// Makes a workspace's memories hold for their own projects alone, where those are no longer members.
fn return_memories(view: &View, store: &Store, workspace: &Workspace) -> Result<()> {
    let is_about_member = |memory: &Memory| {
        workspace
            .members
            .iter()
            .any(|member| view.is_same_project(&member.checkout, &memory.project))
    };
    let mut leaving = store.memories(Some(ScopeId::of_workspace(&workspace.name)))?;
    leaving.retain(|memory| !is_about_member(memory));
    if leaving.is_empty() {
        return Ok(());
    }
    view.invocation.warn(format!(
        "what held for the whole workspace now holds for its own project alone ({})",
        counted(leaving.len(), "item")
    ));
    store.revise(|all| {
        for memory in leaving {
            all.put(&Memory {
                scope: MemoryScope::Project,
                updated: view.invocation.now,
                ..memory
            })?;
        }
        Ok(())
    })
}
