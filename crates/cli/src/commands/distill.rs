use segue_core::{History, View};
use segue_memory::{DistillRequest, Distilled, Status};
use segue_session::text::counted;

use super::llm;
use crate::failure::Failure;
use crate::progress::Bar;
use crate::render;
use crate::terminal::Terminal;

/// Propose memories from sessions
///
/// A directive that the user says is to last ("from now on…") becomes active at once. All else waits
/// for `segue memory review`. No model is used without --llm. Where segue is set up, it runs when a session ends.
/// For a model, every session is pending until that model has read it; --dry-run says what that costs.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A session's name, a prefix of its id, `last` or a transcript's path [default: those pending]
    #[arg(value_name = "SESSION")]
    sessions: Vec<String>,

    /// Take this project's sessions that are new or have gone on since they were distilled
    #[arg(long, conflicts_with = "sessions")]
    pending: bool,

    /// Take those of every project
    #[arg(long, conflicts_with = "sessions")]
    all: bool,

    /// Take only the model's proposals
    #[arg(long, requires = "llm")]
    no_heuristics: bool,

    #[command(flatten)]
    llm: llm::Flags,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let request = DistillRequest { sessions: &arguments.sessions, all: arguments.all };
    let bar = Bar::new();
    let llm = arguments.llm.llm(history.view(), &bar)?;
    if let Some(llm) = &llm
        && !arguments
            .llm
            .goes_on(&segue_memory::estimate_distilling(history, &request, llm)?, terminal)?
    {
        return Ok(());
    }
    let mut distilled = if arguments.no_heuristics {
        Distilled::default()
    } else {
        segue_memory::distill(history, &request)?
    };
    if let Some(llm) = &llm {
        let done = segue_memory::distill_with(history, &request, llm, &mut distilled);
        bar.clear();
        llm::receipt(llm, terminal);
        done?;
    }
    if terminal.wants_json {
        terminal.json(&distilled)?;
    } else {
        write(&distilled, history.view(), terminal)?;
    }
    match distilled.failure {
        Some(cause) => Err(Failure::Failed(cause, "Run it again, and it goes on from there.")),
        None => Ok(()),
    }
}

fn write(distilled: &Distilled, view: &View, terminal: &mut Terminal) -> std::io::Result<()> {
    if !distilled.rejected.is_empty() {
        terminal.note(&format!(
            "Of the model's items, {} failed a check; --json lists them.",
            distilled.rejected.len()
        ));
    }
    render::memories::write(&distilled.memories, view, &mut terminal.styled())?;
    let proposed =
        distilled.memories.iter().filter(|memory| memory.status == Status::Proposed).count();
    let active = distilled.memories.len() - proposed;
    let sessions = counted(distilled.sessions, "session");
    terminal.note(&match (distilled.sessions, proposed) {
        (0, _) => "No session is pending.".into(),
        (_, 0) => format!("Distilled {sessions}: {active} active, none proposed."),
        _ => format!("Distilled {sessions}: {active} active, {proposed} proposed. Next: `segue memory review`."),
    });
    Ok(())
}
