use segue_core::{Agent, History, ListRequest, View};
use segue_session::text::counted;

use crate::failure::Failure;
use crate::input::parse_agent;
use crate::render;
use crate::since::Since;
use crate::terminal::Terminal;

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

    /// List only the sessions of this machine; `here` is the one that you are at
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,

    /// List only sessions active since then, such as 3d, yesterday or 2026-06-22
    #[arg(long, value_name = "WHEN")]
    since: Option<Since>,

    /// List at most N sessions [default: 20, or all with --json]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let view = history.view();
    let default_limit = if terminal.wants_json { None } else { Some(DEFAULT_ROWS) };
    let request = ListRequest {
        all: arguments.all,
        agent: arguments.agent,
        machine: arguments.machine,
        since: arguments.since.map(|since| since.resolve(view.invocation.now)),
        limit: arguments.limit.or(default_limit),
        with_subagents: false,
    };
    let list = segue_core::list(history, &request)?;
    if terminal.wants_json {
        return Ok(terminal.json(&list)?);
    }
    if !list.sessions.is_empty() {
        render::sessions::write(&list.sessions, request.all, view, &mut terminal.styled())?;
    }
    if list.more {
        terminal.note("There are more: raise --limit.");
    } else if list.sessions.is_empty() {
        terminal.note(&advice_if_empty(&request, view));
    }
    if list.unread > 0 && !request.all {
        terminal.note(&format!(
            "{} not archived yet, so sessions that began elsewhere may be missing: run `segue scan`.",
            counted(list.unread, "transcript")
        ));
    }
    Ok(())
}

fn advice_if_empty(request: &ListRequest, view: &View) -> String {
    if request.agent.is_some() || request.machine.is_some() || request.since.is_some() {
        return "No session matches. Leave out a filter, or add --all.".into();
    }
    if request.all {
        return "No session was found. `segue status` says where segue looks, and `segue demo` shows it at work.".into();
    }
    let root = view.invocation.project_root();
    format!(
        "No session was found for {}. `segue list --all` lists every project's.",
        root.display()
    )
}
