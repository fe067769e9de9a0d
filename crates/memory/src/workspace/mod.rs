//! Makes and changes workspaces.

pub mod manifests;
pub(crate) mod suggest;

use crate::{Memory, Relation, RelationType, Scope, Workspace};
use segue_repo::{Checkout, Project};
use segue_session::text::counted;
use segue_store::{ScopeId, Store};

use crate::lookup::memory_store;
use crate::lookup::refuse_secret;
use crate::lookup::with_memories;
use segue_history::History;
use segue_history::View;
use segue_history::choices::unknown;
use segue_history::projects::project_meant;
use segue_history::{Error, Result};

const MAX_NAME_BYTES: usize = 64;

/// The one that is named, or all, or else this project's.
pub fn find_workspaces(view: &View, name: Option<&str>, all: bool) -> Result<Vec<Workspace>> {
    let every =
        memory_store(view)?.map(|store| store.workspaces()).transpose()?.unwrap_or_default();
    Ok(match name {
        Some(name) => {
            vec![every[position(&every, name).ok_or_else(|| no_workspace(name, &every))?].clone()]
        }
        None if all => every,
        None => view.scope()?.clone().workspaces,
    })
}

/// With no projects, this one is its first. To create it again adds to it.
pub fn create_workspace(history: &History, name: &str, projects: &[String]) -> Result<String> {
    let view = history.view();
    refuse_secret(name)?;
    let is_plain = |c: char| c.is_alphanumeric() || "-_. ".contains(c);
    if name.trim() != name
        || !(1..=MAX_NAME_BYTES).contains(&name.len())
        || !name.chars().all(is_plain)
        || name.starts_with('.')
    {
        return Err(Error::usage(
            format!("\"{name}\" is no name for a workspace"),
            "The name comes first, and has only letters, digits, spaces and - _ .",
        ));
    }
    with_memories(history, |store| {
        let checkouts = members_meant(view, projects)?;
        store.revise_workspaces(view.invocation.now, |all| {
            let index = position(all, name).unwrap_or_else(|| {
                all.push(Workspace { name: name.to_owned(), ..Workspace::default() });
                all.len() - 1
            });
            checkouts.into_iter().for_each(|checkout| _ = admit(view, &mut all[index], checkout));
            Ok::<_, segue_history::Error>(())
        })
    })?;
    Ok(name.to_owned())
}

/// The first word may name the workspace, and the rest are projects.
pub fn add_to_workspace(
    history: &History,
    workspace: Option<&str>,
    words: &[String],
) -> Result<String> {
    let view = history.view();
    let (name, projects) = history.with_store(|| workspace_meant(view, workspace, words))?;
    create_workspace(history, &name, projects)
}

pub fn remove_from_workspace(
    history: &History,
    workspace: Option<&str>,
    words: &[String],
) -> Result<String> {
    let view = history.view();
    let name = with_memories(history, |store| {
        let (name, projects) = workspace_meant(view, workspace, words)?;
        let here = [view.invocation.cwd.to_string_lossy().into_owned()];
        let typed = if projects.is_empty() { &here } else { projects };
        store.revise_workspaces(view.invocation.now, |all| {
            for workspace in all.iter_mut().filter(|workspace| workspace.is_named(&name)) {
                for typed in typed {
                    workspace.remove(&member_named(view, workspace, typed)?);
                }
            }
            Ok::<_, segue_history::Error>(())
        })?;
        return_memories(view, store, &name)?;
        Ok(name)
    })?;
    Ok(name)
}

pub fn delete_workspace(history: &History, name: &str) -> Result<()> {
    let view = history.view();
    with_memories(history, |store| {
        store.revise_workspaces(view.invocation.now, |all| {
            let index = position(all, name).ok_or_else(|| no_workspace(name, all))?;
            all.remove(index);
            Ok::<_, segue_history::Error>(())
        })?;
        return_memories(view, store, name)
    })
}

/// In the workspace that is named, or else in one that has both, this project's first.
pub fn relate(
    history: &History,
    workspace: Option<&str>,
    (from, kind, to): (&str, RelationType, &str),
    remove: bool,
) -> Result<String> {
    let view = history.view();
    let name = with_memories(history, |store| {
        store.revise_workspaces(view.invocation.now, |all| {
            let named = workspace
                .map(|name| position(all, name).ok_or_else(|| no_workspace(name, all)))
                .transpose()?;
            let here = Checkout::of(&view.invocation.cwd);
            let is_near = |workspace: &Workspace| {
                workspace.members.iter().any(|member| view.is_same_project(&here, &member.checkout))
            };
            let mut order: Vec<usize> =
                (0..all.len()).filter(|index| named.is_none_or(|named| named == *index)).collect();
            order.sort_by_key(|index| !is_near(&all[*index]));
            let relation = |workspace: &Workspace| {
                Ok(Relation {
                    from: member_named(view, workspace, from)?,
                    kind,
                    to: member_named(view, workspace, to)?,
                })
            };
            let mut tries: Vec<(usize, Result<Relation>)> =
                order.into_iter().map(|index| (index, relation(&all[index]))).collect();
            tries.sort_by_key(|(_, relation)| relation.is_err());
            let (index, relation) = tries.into_iter().next().ok_or_else(none_yet)?;
            let (workspace, relation) = (&mut all[index], relation?);
            if relation.from == relation.to {
                return Err(Error::usage("a project has no relation to itself", "Name two."));
            }
            if remove && !workspace.relations.contains(&relation) {
                return Err(Error::usage(
                    format!("it is not recorded that {relation}"),
                    "`segue workspace show` gives the relations.",
                ));
            } else if remove {
                workspace.relations.retain(|known| *known != relation);
            } else if !workspace.relations.contains(&relation) {
                workspace.relations.push(relation);
            }
            Ok(workspace.name.clone())
        })
    })?;
    Ok(name)
}

/// What held for a workspace holds for its own project alone, once that is no longer in it.
fn return_memories(view: &View, store: &Store, name: &str) -> Result<()> {
    let members: Vec<_> = store
        .workspaces()?
        .into_iter()
        .filter(|workspace| workspace.is_named(name))
        .flat_map(|workspace| workspace.members)
        .collect();
    let mut leaving = store.memories(Some(ScopeId::of_workspace(name)))?;
    leaving.retain(|memory| {
        !members.iter().any(|member| view.is_same_project(&member.checkout, &memory.project))
    });
    if !leaving.is_empty() {
        view.invocation.warn(format!(
            "what held for the whole workspace now holds for its own project alone ({})",
            counted(leaving.len(), "item")
        ));
    }
    Ok(store.revise(|all| {
        leaving.into_iter().try_for_each(|memory| {
            all.put(&Memory { scope: Scope::Project, updated: view.invocation.now, ..memory })
        })
    })?)
}

/// Returns its name there.
fn admit(view: &View, workspace: &mut Workspace, checkout: Checkout) -> String {
    let known = workspace
        .members
        .iter()
        .position(|member| view.is_same_project(&checkout, &member.checkout));
    match known {
        // It may have been moved.
        Some(index) => workspace.members[index].checkout = checkout,
        None => workspace.add(checkout),
    }
    workspace.members[known.unwrap_or(workspace.members.len() - 1)].name.clone()
}

/// Each by its main worktree, which outlasts the others.
fn members_meant(view: &View, typed: &[String]) -> Result<Vec<Checkout>> {
    let checkouts: Vec<Checkout> =
        typed.iter().map(|name| project_meant(view, name)).collect::<Result<_>>()?;
    let checkouts =
        if checkouts.is_empty() { vec![Checkout::of(&view.invocation.cwd)] } else { checkouts };
    let main = |checkout: Checkout| {
        if checkout.root().exists() {
            Checkout::of(Project::of(checkout.root()).main_root())
        } else {
            checkout
        }
    };
    Ok(checkouts.into_iter().map(main).collect())
}

/// By its name in the workspace, or by its folder.
fn member_named(view: &View, workspace: &Workspace, typed: &str) -> Result<String> {
    let by_folder = || {
        let folder = Some(view.invocation.path(typed.as_ref())).filter(|folder| folder.is_dir())?;
        let checkout = Checkout::of(&folder);
        workspace.members.iter().find(|member| view.is_same_project(&checkout, &member.checkout))
    };
    let names = workspace.members.iter().map(|member| &*member.name);
    let choices = || segue_history::choices::offer("projects", typed, names.clone());
    let member = workspace.member(typed).or_else(by_folder).map(|member| member.name.clone());
    member.ok_or_else(|| {
        Error::usage(
            format!("{typed} is not in workspace {}", workspace.name),
            format!("{} `segue workspace add` adds one.", choices()),
        )
    })
}

fn workspace_meant<'a>(
    view: &View,
    flag: Option<&str>,
    words: &'a [String],
) -> Result<(String, &'a [String])> {
    let all = memory_store(view)?.map(|store| store.workspaces()).transpose()?.unwrap_or_default();
    let first = words.split_first().and_then(|(first, rest)| Some((position(&all, first)?, rest)));
    // A workspace is often named after one of its projects.
    let first =
        first.filter(|(index, rest)| !rest.is_empty() || all[*index].member(&words[0]).is_none());
    let near = view.scope()?.clone().workspaces;
    let usual = if near.is_empty() { &all } else { &near };
    match (flag, first, &usual[..]) {
        (Some(name), ..) => Ok((
            all[position(&all, name).ok_or_else(|| no_workspace(name, &all))?].name.clone(),
            words,
        )),
        (None, Some((index, rest)), _) => Ok((all[index].name.clone(), rest)),
        (None, None, [only]) => Ok((only.name.clone(), words)),
        (None, None, []) => Err(none_yet()),
        (None, None, several) => {
            let names = several.iter().map(|workspace| &*workspace.name);
            Err(Error::usage(
                "there are several workspaces",
                format!(
                    "Name one first. {}",
                    segue_history::choices::offer("workspaces", "", names)
                ),
            ))
        }
    }
}

fn position(all: &[Workspace], name: &str) -> Option<usize> {
    all.iter().position(|workspace| workspace.is_named(name))
}

fn no_workspace(name: &str, all: &[Workspace]) -> segue_history::Error {
    unknown("workspace", name, all.iter().map(|workspace| &*workspace.name))
}

fn none_yet() -> segue_history::Error {
    Error::usage("there is no workspace yet", "`segue workspace create NAME PATH…` makes one.")
}
