//! Sessions as a table.

use std::io::{self, Write};

use anstyle::Style;
use segue_core::{History, ListedSession};
use segue_session::text::one_line;
use segue_session::{Ending, paths};

use crate::table::{self, fit};
use crate::terminal::{ALERT, DIM, age, columns};

pub(crate) fn write(
    sessions: &[ListedSession],
    with_project: bool,
    history: &History,
    out: &mut impl Write,
) -> io::Result<()> {
    let (plain, with_machine) = (Style::new(), sessions.iter().any(|session| session.synced));
    let row = |session: &ListedSession| {
        let cells = [
            Some((plain, history.view().short_name(&session.session))),
            Some((DIM, age(session.updated, history.view().invocation.now))),
            Some((
                if session.ending == Ending::Finished { DIM } else { ALERT },
                state(session).to_owned(),
            )),
            with_machine.then(|| (DIM, fit(&session.machine, 16))),
            with_project.then(|| (plain, fit(&one_line(paths::name(&session.cwd)), 20))),
            Some((DIM, fit(session.branch.as_deref().unwrap_or("-"), 24))),
            Some((
                plain,
                fit(
                    &format!(
                        "{}{}",
                        if session.transcript_gone && !session.synced { "[archived] " } else { "" },
                        session.title
                    ),
                    columns().unwrap_or(60),
                ),
            )),
        ];
        cells.into_iter().flatten().collect::<Vec<_>>()
    };
    let headings = ["SESSION", "AGE", "ENDED", "MACHINE", "PROJECT", "BRANCH", "TITLE"].into_iter();
    let headings = headings
        .filter(|heading| {
            (with_project || *heading != "PROJECT") && (with_machine || *heading != "MACHINE")
        })
        .map(|heading| (DIM, heading.to_owned()));
    let rows: Vec<Vec<_>> =
        std::iter::once(headings.collect()).chain(sessions.iter().map(row)).collect();
    table::write(&rows, out)
}

pub(crate) fn state(session: &ListedSession) -> &'static str {
    match session.ending {
        _ if session.own => "this one",
        _ if session.running => "running",
        _ if session.partial => "partly archived",
        ending => ending.describe(),
    }
}

/// Its place among the agents, from which each face takes its colour.
pub(crate) fn number_of(agent: &str) -> usize {
    segue_core::AGENTS.iter().position(|known| known.name == agent).unwrap_or_default()
}
