//! Workspaces: their topology and, in full, each project's recent sessions and key findings.

use std::io::{self, Write};

use segue_core::{History, Workspaces};

use super::memories;
use crate::table::fit;
use crate::terminal::{ALERT, BOLD, DIM, age, line};

pub(crate) fn write(
    all: &Workspaces,
    is_in_full: bool,
    history: &History,
    out: &mut impl Write,
) -> io::Result<()> {
    for (index, workspace) in all.workspaces.iter().enumerate() {
        let names: Vec<String> =
            workspace.projects.iter().map(|project| line(&project.name)).collect();
        writeln!(
            out,
            "{}{BOLD}Workspace {}{BOLD:#}: {}",
            if index > 0 { "\n" } else { "" },
            line(&workspace.name),
            names.join(", ")
        )?;
        workspace
            .relations
            .iter()
            .try_for_each(|relation| writeln!(out, "  {}", line(&relation.to_string())))?;
        for project in workspace.projects.iter().filter(|_| is_in_full) {
            let state = match (project.here, project.missing) {
                (true, _) => " (here)".into(),
                (_, true) => format!(" {ALERT}(no longer there){ALERT:#}"),
                _ => String::new(),
            };
            writeln!(
                out,
                "\n{BOLD}{}{BOLD:#} {DIM}{}{DIM:#}{state}",
                line(&project.name),
                line(&project.path)
            )?;
            for session in &project.sessions {
                let (name, age) = (
                    history.view().short_name(&session.session),
                    age(session.updated, history.view().invocation.now),
                );
                writeln!(
                    out,
                    "{name} · {age} · {} · “{}”",
                    session.ending.describe(),
                    fit(&session.title, 60)
                )?;
            }
            memories::write(&project.findings, history, out)?;
        }
    }
    out.flush()
}
