//! Sessions as a table.

use std::io::{self, Write};

use anstyle::Style;
use segue_core::{ListedSession, View};
use segue_session::text::one_line;
use segue_session::{Ending, paths};

use crate::table::{self, Row, fit};
use crate::terminal::{ALERT, DIM, age, columns};

pub(crate) fn write(
    sessions: &[ListedSession],
    with_project: bool,
    view: &View,
    out: &mut impl Write,
) -> io::Result<()> {
    let with_machine = sessions.iter().any(|session| session.synced);
    let mut headings = vec!["SESSION", "AGE", "ENDED"];
    if with_machine {
        headings.push("MACHINE");
    }
    if with_project {
        headings.push("PROJECT");
    }
    headings.extend(["BRANCH", "TITLE"]);

    let mut rows: Vec<Row> = vec![table::headings(&headings)];
    let plain = Style::new();
    let title_width = columns().unwrap_or(60);
    for session in sessions {
        let state_style = if session.ending == Ending::Finished { DIM } else { ALERT };
        let mut row = vec![
            (plain, view.short_name(&session.session)),
            (DIM, age(session.updated, view.invocation.now)),
            (state_style, state(session).to_owned()),
        ];
        if with_machine {
            row.push((DIM, fit(&session.machine, 16)));
        }
        if with_project {
            row.push((plain, fit(&one_line(paths::name(&session.cwd)), 20)));
        }
        row.push((DIM, fit(session.branch.as_deref().unwrap_or("-"), 24)));
        let archived = if session.transcript_gone && !session.synced { "[archived] " } else { "" };
        row.push((plain, fit(&format!("{archived}{}", session.title), title_width)));
        rows.push(row);
    }
    table::write(&rows, out)
}

/// How a session stands, in a word or two.
pub(crate) fn state(session: &ListedSession) -> &'static str {
    if session.own {
        "this one"
    } else if session.running {
        "running"
    } else if session.partial {
        "partly archived"
    } else {
        session.ending.describe()
    }
}

/// An agent's index, from which each front end takes its colour.
pub(crate) fn number_of(agent: &str) -> usize {
    segue_core::AGENTS.iter().position(|known| known.name == agent).unwrap_or_default()
}
