//! Infers relations between projects, from their manifests and from sessions that touched both.

use std::path::Path;
use std::time::Instant;

use schemars::JsonSchema;
use segue_history::{Budget, History, Result, Selection, View};
use segue_repo::Checkout;
use segue_session::Schema;
use segue_session::text::{clean, counted};
use segue_store::Store;
use serde::Serialize;

use super::candidates::{Candidate, Candidates, Need};
use super::find::{all_workspaces, get_or_add, index_of, member_of, workspace_meant};
use super::manifests::Handle;
use super::members::add_member;
use crate::access::Access;
use crate::storage::{reading, writing};
use crate::{Relation, RelationType, Workspace};

/// What to suggest relations for.
pub struct SuggestRequest<'a> {
    /// With none, this project and its workspaces.
    pub workspace: Option<&'a str>,
    /// Record them too.
    pub apply: bool,
}

/// The reply of `workspace suggest`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Suggestions {
    pub suggestions: Vec<Suggestion>,
    /// The workspace that they were added to, if they were.
    pub applied_to: Option<String>,
}

impl Schema for Suggestions {
    const NAME: &'static str = "segue.suggestions/1";
}

/// A relation, with the folders of its projects and the grounds for it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Suggestion {
    #[serde(flatten)]
    pub relation: Relation,
    pub from_path: String,
    pub to_path: String,
    pub evidence: String,
}

/// The relations of this project and its workspace that are not recorded yet.
pub fn suggest_relations(history: &History, request: &SuggestRequest<'_>) -> Result<Suggestions> {
    let suggestions = reading(history, |access| {
        let view = access.view;
        let budget = Budget::until(Instant::now() + view.invocation.config.refresh);
        history.refresh(&Selection::Project(view.here().clone()), &budget)?;
        suggestions(access, request.workspace)
    })?;
    let mut applied_to = None;
    if request.apply && !suggestions.is_empty() {
        applied_to = Some(writing(history, |access, store| {
            apply(access, store, request.workspace, &suggestions)
        })?);
    }
    Ok(Suggestions { suggestions, applied_to })
}

/// Records the suggestions, and returns the name of their workspace. A new one is named after this project.
fn apply(
    access: Access<'_>,
    store: &Store,
    workspace: Option<&str>,
    suggestions: &[Suggestion],
) -> Result<String> {
    let view = access.view;
    let name = if workspace.is_none() && access.scope.workspaces.is_empty() {
        view.here().name().to_owned()
    } else {
        workspace_meant(access, workspace, &[])?.0
    };
    store.revise_workspaces(view.invocation.now, |all| {
        let workspace = get_or_add(all, &name);
        for suggestion in suggestions {
            let from = add_member(view, workspace, Checkout::of(Path::new(&suggestion.from_path)));
            let to = add_member(view, workspace, Checkout::of(Path::new(&suggestion.to_path)));
            workspace.relate(Relation { from, to, kind: suggestion.relation.kind });
        }
        Ok(name)
    })
}

fn suggestions(access: Access<'_>, workspace: Option<&str>) -> Result<Vec<Suggestion>> {
    let view = access.view;
    let here = view.here();
    let all = all_workspaces(view)?;
    let concerned = match workspace {
        Some(name) => std::slice::from_ref(&all[index_of(&all, name)?]),
        // The folder above some projects is none itself.
        None if access.scope.workspaces.is_empty() && !here.is_repository() => &all[..],
        None => &access.scope.workspaces[..],
    };
    let mut folders = Vec::new();
    if here.is_repository() || concerned.is_empty() {
        folders.push(here.root());
    }
    let members = concerned.iter().flat_map(|workspace| &workspace.members);
    folders.extend(members.map(|member| member.checkout.root()));

    let candidates = Candidates::around(view, &folders)?;
    let mut found = Vec::new();
    for (index, a) in candidates.all.iter().enumerate().take(candidates.own) {
        for b in &candidates.all[index + 1..] {
            if !all.iter().any(|workspace| is_recorded(view, workspace, a, b)) {
                found.extend(between(view, a, b));
            }
        }
    }
    Ok(found)
}

/// Whether a workspace has any relation between two projects.
fn is_recorded(view: &View, workspace: &Workspace, a: &Candidate, b: &Candidate) -> bool {
    let name_of =
        |candidate: &Candidate| Some(&member_of(view, workspace, &candidate.checkout)?.name);
    let names = [name_of(a), name_of(b)];
    let joins_them =
        |known: &Relation| names.contains(&Some(&known.from)) && names.contains(&Some(&known.to));
    workspace.relations.iter().any(joins_them)
}

/// What either project declares of the other, or else that sessions touched both.
fn between(view: &View, a: &Candidate, b: &Candidate) -> Vec<Suggestion> {
    let mut found = declared(view, a, b);
    found.extend(declared(view, b, a));
    let shared = a.sessions.intersection(&b.sessions).count();
    if found.is_empty() && shared > 0 {
        let evidence = format!("{} touched both", counted(shared, "session"));
        found.push(suggestion(a, RelationType::Related, b, &evidence));
    }
    found
}

/// The relations that one project's manifests declare to another, one of each type.
fn declared(view: &View, from: &Candidate, to: &Candidate) -> Vec<Suggestion> {
    let mut found: Vec<Suggestion> = Vec::new();
    for need in &from.needs {
        if found.iter().all(|known| known.relation.kind != need.kind)
            && is_met(view, need, from, to)
        {
            let file = from.checkout.relative(&need.manifest).unwrap_or_default();
            let (Handle::Package(_, what) | Handle::Remote(what) | Handle::Folder(what)) =
                &need.handle;
            let evidence = format!("{file} in {} names {what}", from.checkout.name());
            found.push(suggestion(from, need.kind, to, &evidence));
        }
    }
    found
}

fn is_met(view: &View, need: &Need, from: &Candidate, to: &Candidate) -> bool {
    match &need.handle {
        package @ Handle::Package(..) => {
            to.offers.contains(package) && !from.offers.contains(package)
        }
        Handle::Remote(url) => to.checkout.is_clone_of(url),
        Handle::Folder(_) => need
            .folder()
            .is_some_and(|folder| view.is_same_project(&to.checkout, &Checkout::of(&folder))),
    }
}

fn suggestion(from: &Candidate, kind: RelationType, to: &Candidate, evidence: &str) -> Suggestion {
    Suggestion {
        relation: Relation {
            from: from.checkout.name().into(),
            kind,
            to: to.checkout.name().into(),
        },
        from_path: from.checkout.root.clone(),
        to_path: to.checkout.root.clone(),
        evidence: clean(evidence),
    }
}
