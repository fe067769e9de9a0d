//! Records and removes relations between the members of a workspace.

use segue_history::{Error, History, Result, View};

use super::find::{index_of, member_named, member_of, no_workspace_yet};
use crate::storage::writing;
use crate::{Relation, RelationType, Workspace};

/// A relation between two projects, each given by its name or its folder.
pub struct RelateRequest<'a> {
    /// With none, it is a workspace that has both, and this project's first.
    pub workspace: Option<&'a str>,
    pub from: &'a str,
    pub kind: RelationType,
    pub to: &'a str,
    /// Remove the relation instead.
    pub remove: bool,
}

/// Records or removes a relation, and returns the name of its workspace.
pub fn relate(history: &History, request: &RelateRequest<'_>) -> Result<String> {
    let view = history.view();
    writing(history, |_, store| {
        store.revise_workspaces(view.invocation.now, |all| {
            let (index, relation) = locate(view, all, request)?;
            if relation.from == relation.to {
                return Err(Error::usage("a project has no relation to itself", "Name two."));
            }
            let workspace = &mut all[index];
            if !request.remove {
                workspace.relate(relation);
            } else if workspace.relations.contains(&relation) {
                workspace.relations.retain(|known| *known != relation);
            } else {
                return Err(Error::usage(
                    format!("it is not recorded that {relation}"),
                    "`segue workspace show` gives the relations.",
                ));
            }
            Ok(workspace.name.clone())
        })
    })
}

/// The index of the workspace that a request is about, and the relation by the names there.
fn locate(
    view: &View,
    all: &[Workspace],
    request: &RelateRequest<'_>,
) -> Result<(usize, Relation)> {
    let mut indexes = match request.workspace {
        Some(name) => vec![index_of(all, name)?],
        None => Vec::from_iter(0..all.len()),
    };
    indexes.sort_by_key(|index| member_of(view, &all[*index], view.here()).is_none());
    let mut first_error = None;
    for index in indexes {
        let name_of = |typed| member_named(view, &all[index], typed);
        match (name_of(request.from), name_of(request.to)) {
            (Ok(from), Ok(to)) => return Ok((index, Relation { from, kind: request.kind, to })),
            (Err(error), _) | (_, Err(error)) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or_else(no_workspace_yet))
}
