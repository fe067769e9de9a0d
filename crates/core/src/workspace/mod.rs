//! Makes and changes workspaces.

mod overview;
mod suggest;

use segue_memory::{Memory, Relation, RelationType, Scope, Workspace};
use segue_repo::{Checkout, Project};
use segue_session::text::counted;
use segue_store::{ScopeId, Store};

pub use overview::{MemberOverview, Overview, Workspaces};
pub use suggest::{Suggestion, Suggestions};

use crate::memory::{refuse_secret, unknown};
use crate::{Error, Result, Segue};

const MAX_NAME_BYTES: usize = 64;

impl Segue {
    /// With no projects, this one is its first. To create it again adds to it.
    pub fn create_workspace(&self, name: &str, projects: &[String]) -> Result<Workspaces> {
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
        self.with_memories(|store| {
            let checkouts = self.members_meant(projects)?;
            store.revise_workspaces(self.now, |all| {
                let index = position(all, name).unwrap_or_else(|| {
                    all.push(Workspace { name: name.to_owned(), ..Workspace::default() });
                    all.len() - 1
                });
                checkouts
                    .into_iter()
                    .for_each(|checkout| _ = self.admit(&mut all[index], checkout));
                Ok::<_, crate::Error>(())
            })
        })?;
        self.workspaces(Some(name), false)
    }

    /// The first word may name the workspace, and the rest are projects.
    pub fn add_to_workspace(
        &self,
        workspace: Option<&str>,
        words: &[String],
    ) -> Result<Workspaces> {
        let (name, projects) = self.with_store(|| self.workspace_meant(workspace, words))?;
        self.create_workspace(&name, projects)
    }

    pub fn remove_from_workspace(
        &self,
        workspace: Option<&str>,
        words: &[String],
    ) -> Result<Workspaces> {
        let name = self.with_memories(|store| {
            let (name, projects) = self.workspace_meant(workspace, words)?;
            let here = [self.cwd.to_string_lossy().into_owned()];
            let typed = if projects.is_empty() { &here } else { projects };
            store.revise_workspaces(self.now, |all| {
                for workspace in all.iter_mut().filter(|workspace| workspace.is_named(&name)) {
                    for typed in typed {
                        workspace.remove(&self.member_named(workspace, typed)?);
                    }
                }
                Ok::<_, crate::Error>(())
            })?;
            self.return_memories(store, &name)?;
            Ok(name)
        })?;
        self.workspaces(Some(&name), false)
    }

    pub fn delete_workspace(&self, name: &str) -> Result<Workspaces> {
        self.with_memories(|store| {
            store.revise_workspaces(self.now, |all| {
                let index = position(all, name).ok_or_else(|| no_workspace(name, all))?;
                all.remove(index);
                Ok::<_, crate::Error>(())
            })?;
            self.return_memories(store, name)
        })?;
        self.workspaces(None, true)
    }

    /// In the workspace that is named, or else in one that has both, this project's first.
    pub fn relate(
        &self,
        workspace: Option<&str>,
        (from, kind, to): (&str, RelationType, &str),
        remove: bool,
    ) -> Result<Workspaces> {
        let name = self.with_memories(|store| {
            store.revise_workspaces(self.now, |all| {
                let named = workspace
                    .map(|name| position(all, name).ok_or_else(|| no_workspace(name, all)))
                    .transpose()?;
                let here = Checkout::of(&self.cwd);
                let is_near = |workspace: &Workspace| {
                    workspace
                        .members
                        .iter()
                        .any(|member| self.is_same_project(&here, &member.checkout))
                };
                let mut order: Vec<usize> = (0..all.len())
                    .filter(|index| named.is_none_or(|named| named == *index))
                    .collect();
                order.sort_by_key(|index| !is_near(&all[*index]));
                let relation = |workspace: &Workspace| {
                    Ok(Relation {
                        from: self.member_named(workspace, from)?,
                        kind,
                        to: self.member_named(workspace, to)?,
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
        self.workspaces(Some(&name), false)
    }

    /// What held for a workspace holds for its own project alone, once that is no longer in it.
    fn return_memories(&self, store: &Store, name: &str) -> Result<()> {
        let members: Vec<_> = store
            .workspaces()?
            .into_iter()
            .filter(|workspace| workspace.is_named(name))
            .flat_map(|workspace| workspace.members)
            .collect();
        let mut leaving = store.memories(Some(ScopeId::of_workspace(name)))?;
        leaving.retain(|memory| {
            !members.iter().any(|member| self.is_same_project(&member.checkout, &memory.project))
        });
        if !leaving.is_empty() {
            self.warn(format!(
                "what held for the whole workspace now holds for its own project alone ({})",
                counted(leaving.len(), "item")
            ));
        }
        Ok(store.revise(|all| {
            leaving.into_iter().try_for_each(|memory| {
                all.put(&Memory { scope: Scope::Project, updated: self.now, ..memory })
            })
        })?)
    }

    /// Returns its name there.
    fn admit(&self, workspace: &mut Workspace, checkout: Checkout) -> String {
        let known = workspace
            .members
            .iter()
            .position(|member| self.is_same_project(&checkout, &member.checkout));
        match known {
            // It may have been moved.
            Some(index) => workspace.members[index].checkout = checkout,
            None => workspace.add(checkout),
        }
        workspace.members[known.unwrap_or(workspace.members.len() - 1)].name.clone()
    }

    /// Each by its main worktree, which outlasts the others.
    fn members_meant(&self, typed: &[String]) -> Result<Vec<Checkout>> {
        let checkouts: Vec<Checkout> =
            typed.iter().map(|name| self.project_meant(name)).collect::<Result<_>>()?;
        let checkouts =
            if checkouts.is_empty() { vec![Checkout::of(&self.cwd)] } else { checkouts };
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
    fn member_named(&self, workspace: &Workspace, typed: &str) -> Result<String> {
        let by_folder = || {
            let folder = Some(self.path(typed.as_ref())).filter(|folder| folder.is_dir())?;
            let checkout = Checkout::of(&folder);
            workspace
                .members
                .iter()
                .find(|member| self.is_same_project(&checkout, &member.checkout))
        };
        let names = workspace.members.iter().map(|member| &*member.name);
        let choices = || crate::choices::offer("projects", typed, names.clone());
        let member = workspace.member(typed).or_else(by_folder).map(|member| member.name.clone());
        member.ok_or_else(|| {
            Error::usage(
                format!("{typed} is not in workspace {}", workspace.name),
                format!("{} `segue workspace add` adds one.", choices()),
            )
        })
    }

    fn workspace_meant<'a>(
        &self,
        flag: Option<&str>,
        words: &'a [String],
    ) -> Result<(String, &'a [String])> {
        let all =
            self.memory_store()?.map(|store| store.workspaces()).transpose()?.unwrap_or_default();
        let first =
            words.split_first().and_then(|(first, rest)| Some((position(&all, first)?, rest)));
        // A workspace is often named after one of its projects.
        let first = first
            .filter(|(index, rest)| !rest.is_empty() || all[*index].member(&words[0]).is_none());
        let near = self.reach()?.workspaces;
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
                    format!("Name one first. {}", crate::choices::offer("workspaces", "", names)),
                ))
            }
        }
    }
}

fn position(all: &[Workspace], name: &str) -> Option<usize> {
    all.iter().position(|workspace| workspace.is_named(name))
}

fn no_workspace(name: &str, all: &[Workspace]) -> crate::Error {
    unknown("workspace", name, all.iter().map(|workspace| &*workspace.name))
}

fn none_yet() -> crate::Error {
    Error::usage("there is no workspace yet", "`segue workspace create NAME PATH…` makes one.")
}
