use std::io::{self, Write};

use anstyle::Style;
use jiff::Timestamp;
use segue_core::{Agent, List, ListRequest, ListedSession, Segue};
use segue_session::text::{counted, one_line};
use segue_session::{Ending, paths};

use super::parse_agent;
use super::since::Since;
use crate::failure::Failure;
use crate::table::{self, fit};
use crate::terminal::{ALERT, DIM, Terminal};

/// How many sessions a table shows unless told otherwise.
const DEFAULT_ROWS: usize = 20;

/// List this project's sessions, newest first
///
/// A project is a repository with its worktrees and clones, or a plain folder. Its sessions are those
/// that began in it or changed its files. One whose transcript is gone is marked as archived.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// List the sessions of every project
    #[arg(long)]
    all: bool,

    /// List only this agent's sessions
    #[arg(long, value_parser = parse_agent)]
    agent: Option<&'static Agent>,

    /// List only sessions active since then, such as 3d, yesterday or 2026-06-22
    #[arg(long, value_name = "WHEN")]
    since: Option<Since>,

    /// List at most N sessions [default: 20, or all with --json]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

pub(super) fn run(
    arguments: Arguments,
    segue: &Segue,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let request = ListRequest {
        all: arguments.all,
        agent: arguments.agent,
        since: arguments.since.map(|since| since.resolve(segue.now())),
        limit: arguments.limit.or((!terminal.wants_json).then_some(DEFAULT_ROWS)),
        with_subagents: false,
    };
    let list = segue.list(&request)?;
    if terminal.wants_json {
        return Ok(terminal.json(&list)?);
    }
    if !list.sessions.is_empty() {
        write_table(&list, request.all, segue, &mut terminal.styled())?;
    }
    match list.sessions.is_empty() {
        _ if list.more => terminal.note("There are more: raise --limit."),
        true if request.agent.is_some() || request.since.is_some() => {
            terminal.note("No session matches.")
        }
        true if request.all => terminal
            .note("No session was found. segue looks where Claude Code, Codex and Pi keep theirs."),
        true => terminal.note(&format!(
            "No session was found for {}. `segue list --all` lists every project's.",
            segue.project_root().display()
        )),
        false => {}
    }
    if list.unread > 0 && !request.all {
        terminal.note(&format!(
            "{} not archived yet, so sessions that began elsewhere may be missing: run `segue scan`.",
            counted(list.unread, "transcript")
        ));
    }
    Ok(())
}

fn write_table(
    list: &List,
    with_project: bool,
    segue: &Segue,
    out: &mut impl Write,
) -> io::Result<()> {
    let plain = Style::new();
    let row = |session: &ListedSession| {
        let ended = if session.running { "running" } else { session.ending.describe() };
        let cells = [
            Some((plain, segue.short_name(&session.session))),
            Some((DIM, age(session.updated, segue.now()))),
            Some((if session.ending == Ending::Finished { DIM } else { ALERT }, ended.to_owned())),
            with_project.then(|| (plain, fit(&one_line(paths::name(&session.cwd)), 20))),
            Some((DIM, fit(session.branch.as_deref().unwrap_or("-"), 24))),
            Some((
                plain,
                fit(
                    &format!(
                        "{}{}",
                        if session.transcript_gone { "[archived] " } else { "" },
                        session.title
                    ),
                    60,
                ),
            )),
        ];
        cells.into_iter().flatten().collect::<Vec<_>>()
    };
    let headings = ["SESSION", "AGE", "ENDED", "PROJECT", "BRANCH", "TITLE"].into_iter();
    let headings = headings
        .filter(|heading| with_project || *heading != "PROJECT")
        .map(|heading| (DIM, heading.to_owned()));
    let rows: Vec<Vec<_>> =
        std::iter::once(headings.collect()).chain(list.sessions.iter().map(row)).collect();
    table::write(&rows, out)
}

fn age(then: Timestamp, now: Timestamp) -> String {
    match now.duration_since(then).as_mins() {
        ..1 => "now".into(),
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}
