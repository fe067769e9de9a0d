use std::io::{self, Write};

use anstyle::Style;
use jiff::Timestamp;
use segue_core::{Agent, List, ListRequest, ListedSession, Segue};
use segue_session::text::one_line;
use segue_session::{Ending, paths};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::parse_agent;
use super::since::Since;
use crate::failure::Failure;
use crate::terminal::{ALERT, DIM, Terminal};

/// How many sessions a table shows unless told otherwise.
const DEFAULT_ROWS: usize = 20;

/// List this project's sessions, newest first
///
/// A project is a repository with its worktrees and subfolders, or a plain folder.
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
    };
    let list = segue.list(&request);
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
            Some((plain, fit(&session.title, 60))),
        ];
        cells.into_iter().flatten().collect::<Vec<_>>()
    };
    let headings = ["SESSION", "AGE", "ENDED", "PROJECT", "BRANCH", "TITLE"].into_iter();
    let headings = headings
        .filter(|heading| with_project || *heading != "PROJECT")
        .map(|heading| (DIM, heading.to_owned()));
    let rows: Vec<Vec<_>> =
        std::iter::once(headings.collect()).chain(list.sessions.iter().map(row)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].1.width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len() - 1).map(width).collect();
    for row in &rows {
        for (column, (style, cell)) in row.iter().enumerate() {
            let padding = widths.get(column).map_or(0, |width| width + 2 - cell.width());
            write!(out, "{style}{cell}{style:#}{:padding$}", "")?;
        }
        writeln!(out)?;
    }
    out.flush()
}

/// The text cut to a number of columns on screen.
fn fit(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let mut used = 0;
    let fitting = text.chars().take_while(|c| {
        used += c.width().unwrap_or(0);
        used < columns
    });
    fitting.chain(['…']).collect()
}

fn age(then: Timestamp, now: Timestamp) -> String {
    match now.duration_since(then).as_mins() {
        ..1 => "now".into(),
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}
