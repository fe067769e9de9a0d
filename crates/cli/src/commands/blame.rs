use std::io::{self, Write};

use segue_core::{Basis, Blame, BlamedChange, History, View};
use segue_session::HANDOFF_NOTICE;
use segue_session::text::{counted, one_line};

use crate::failure::Failure;
use crate::table::fit;
use crate::terminal::{BOLD, DIM, Terminal, day};

/// The most changes of one session that are printed. JSON has them all.
const MAX_CHANGES: usize = 4;

/// Show the sessions that changed a file, a line or a commit, and why
///
/// Each change comes with the request that led to it. Changes by scripts and formatters leave no
/// record, and are missing.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A file or folder, PATH:LINE, or a commit such as HEAD or 3f9c2ab
    #[arg(value_name = "PATH[:LINE]|COMMIT")]
    target: String,

    /// Print at most N sessions
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let blame = segue_core::blame(history, &arguments.target, arguments.limit)?;
    if terminal.wants_json {
        return Ok(terminal.json(&blame)?);
    }
    write_sessions(&blame, history.view(), &mut terminal.styled())?;
    if blame.more {
        terminal.note("There are more: raise --limit.");
    } else if blame.sessions.is_empty() {
        terminal.note(&format!("No session is known to have changed {}. Changes by hand or by scripts leave no record.", arguments.target));
        terminal.note_last_sweep(blame.last_sweep, history.view());
    }
    Ok(())
}

fn write_sessions(blame: &Blame, view: &View, out: &mut impl Write) -> io::Result<()> {
    if blame.commit.is_some() || !blame.sessions.is_empty() {
        writeln!(out, "{DIM}{HANDOFF_NOTICE} More: `segue show SESSION LINE`{DIM:#}")?;
    }
    if let Some(commit) = &blame.commit {
        writeln!(
            out,
            "Commit {:.8} · {} · “{}”",
            commit.id,
            day(commit.time),
            fit(&one_line(&commit.subject), 80)
        )?;
    }
    for session in &blame.sessions {
        let archived = if session.transcript_gone { " · archived" } else { "" };
        writeln!(
            out,
            "\n{BOLD}{}{BOLD:#}{archived} · “{}”",
            view.short_name(&session.session),
            fit(&session.title, 60)
        )?;
        for change in session.changes.iter().take(MAX_CHANGES) {
            let time =
                change.time.map(|time| format!(" {DIM}({}){DIM:#}", day(time))).unwrap_or_default();
            writeln!(out, "  {} {}{time}", change.line, description(change))?;
            if let Some(request) = &change.request {
                writeln!(out, "    for {} “{}”", request.line, fit(&one_line(&request.text), 200))?;
            }
        }
        if session.changes.len() > MAX_CHANGES {
            let rest = session.changes.len() - MAX_CHANGES;
            writeln!(
                out,
                "  {DIM}and {}; --json has them all{DIM:#}",
                counted(rest, "earlier change")
            )?;
        }
    }
    out.flush()
}

fn description(change: &BlamedChange) -> String {
    let path = one_line(change.path.as_deref().unwrap_or_default());
    let description = match change.basis {
        Basis::WroteLine => format!("wrote the line in {path}"),
        Basis::Committed => "made the commit".to_owned(),
        Basis::EditedForCommit => format!("edited {path} before the commit"),
        Basis::Edited => format!("edited {path}"),
    };
    if change.rewound { description + ", in a turn that was rewound or lost" } else { description }
}
