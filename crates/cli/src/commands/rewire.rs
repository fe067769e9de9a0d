//! What `setup` and `disconnect` share: showing a plan, asking, and saying what was done.

use std::io::{self, Write};
use std::path::Path;

use segue_core::History;
use segue_session::text::counted;
use segue_setup::{Rewiring, WiringPlan};

use crate::failure::Failure;
use crate::terminal::{ALERT, BOLD, DIM, Terminal, line};

#[derive(clap::Args)]
pub(super) struct Consent {
    /// Do not ask
    #[arg(long, short)]
    yes: bool,

    /// Show each change as a diff, and make none
    #[arg(long)]
    dry_run: bool,
}

impl Consent {
    pub(super) fn is_asked(&self, terminal: &Terminal) -> bool {
        !self.yes && !self.dry_run && terminal.can_ask()
    }

    pub(super) fn is_given_or_asked(&self, terminal: &Terminal) -> bool {
        self.yes || self.dry_run || terminal.can_ask()
    }
}

/// Shows a plan, asks if a person is there, and makes its changes. `farewell` gives the last line,
/// once they are made.
pub(super) fn carry_out(
    plan: WiringPlan,
    consent: &Consent,
    history: &History,
    terminal: &mut Terminal,
    farewell: fn(&Rewiring) -> String,
) -> Result<(), Failure> {
    let asks = consent.is_asked(terminal) && !plan.report.edits.is_empty();
    if consent.dry_run || (asks && !terminal.wants_json) {
        show(&plan.report, consent.dry_run, terminal)?;
    }
    if asks
        && !terminal.confirms(&format!("Change {}?", counted(plan.report.edits.len(), "file")))?
    {
        return Err(Failure::Failed(
            "nothing was changed".into(),
            "Answer y, or add --yes. --dry-run shows each change.",
        ));
    }
    if plan.wires() && !consent.dry_run {
        segue_setup::keep_program(history.invocation(), &crate::surroundings::program())?;
    }
    let report = if consent.dry_run { plan.report } else { segue_setup::rewire(history, plan)? };
    if report.done {
        if asks && !terminal.wants_json {
            write_outcome(&report, &mut terminal.styled())?;
        } else {
            show(&report, false, terminal)?;
        }
        terminal.note(&farewell(&report));
    }
    if !report.refused.is_empty() {
        return Err(Failure::Failed(
            report.refused.join("; "),
            "Fix that, and run the command again.",
        ));
    }
    Ok(())
}

pub(super) fn show(report: &Rewiring, with_diffs: bool, terminal: &mut Terminal) -> io::Result<()> {
    if terminal.wants_json {
        return terminal.json(report);
    }
    let out = &mut terminal.styled();
    let verb = if report.edits.is_empty() {
        "nothing needs changing."
    } else if report.done {
        "changed"
    } else {
        "to change"
    };
    writeln!(
        out,
        "{BOLD}{}{BOLD:#} in {}: {verb}",
        report.agents.join(", "),
        line(&report.project)
    )?;
    for edit in &report.edits {
        let path = Path::new(&edit.path);
        writeln!(
            out,
            "  {:<6} {}",
            edit.action,
            line(&path.strip_prefix(&report.project).unwrap_or(path).to_string_lossy())
        )?;
        if with_diffs {
            writeln!(out, "{}", edit.diff)?;
        }
    }
    for note in &report.notes {
        writeln!(out, "{}", line(note))?;
    }
    write_outcome(report, out)
}

fn write_outcome(report: &Rewiring, out: &mut impl Write) -> io::Result<()> {
    if report.done && report.edits.iter().any(|edit| edit.action == "edit") {
        writeln!(out, "{DIM}Backups are in {}.{DIM:#}", line(&report.backups))?;
    }
    if !report.steps.is_empty() {
        writeln!(out, "\n{ALERT}Only you can do this:{ALERT:#}")?;
        for step in &report.steps {
            writeln!(out, "- {}", line(step))?;
        }
    }
    out.flush()
}
