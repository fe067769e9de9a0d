//! Workspaces: their topology and, in full, each project's recent sessions and key findings.

use std::io::{self, Write};

use segue_core::{Overview, View, Workspaces};

use super::{DOT, memories};
use crate::table::fit;
use crate::terminal::{ALERT, BOLD, DIM, age, line};

/// How much is said of each workspace.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    /// Its projects and their relations.
    Topology,
    /// Also each project's recent sessions and key findings.
    Full,
}

pub(crate) fn write(
    all: &Workspaces,
    detail: Detail,
    view: &View,
    out: &mut impl Write,
) -> io::Result<()> {
    for (index, workspace) in all.workspaces.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        let names = Vec::from_iter(workspace.projects.iter().map(|project| line(&project.name)));
        writeln!(out, "{BOLD}Workspace {}{BOLD:#}: {}", line(&workspace.name), names.join(", "))?;
        for relation in &workspace.relations {
            writeln!(out, "  {}", line(&relation.to_string()))?;
        }
        if detail == Detail::Full {
            write_projects(workspace, view, out)?;
        }
    }
    out.flush()
}

fn write_projects(workspace: &Overview, view: &View, out: &mut impl Write) -> io::Result<()> {
    for project in &workspace.projects {
        write!(out, "\n{BOLD}{}{BOLD:#} {DIM}{}{DIM:#}", line(&project.name), line(&project.path))?;
        if project.here {
            write!(out, " (here)")?;
        } else if project.missing {
            write!(out, " {ALERT}(no longer there){ALERT:#}")?;
        }
        writeln!(out)?;
        for session in &project.sessions {
            let about = [
                view.short_name(&session.session),
                age(session.updated, view.invocation.now),
                session.ending.describe().to_owned(),
                format!("“{}”", fit(&session.title, 60)),
            ];
            writeln!(out, "{}", about.join(DOT))?;
        }
        memories::write(&project.findings, view, out)?;
    }
    Ok(())
}
