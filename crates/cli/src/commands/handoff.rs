use std::io;
use std::path::PathBuf;

use segue_core::{Agent, DEFAULT_BUDGET, Handoff, HandoffReply, HandoffRequest, History};

use super::llm;
use crate::clipboard::{self, Copied};
use crate::failure::Failure;
use crate::input::{parse_agent, parse_budget};
use crate::launch::become_agent;
use crate::progress::Bar;
use crate::surroundings::program;
use crate::terminal::{Terminal, size};

/// Write a handoff that the next agent can act on
///
/// It quotes how the session stopped, the task with any plan that was approved, the user's rules, the
/// work in hand, the checks and what must not be done twice, each with the line behind it, and compares
/// the changed files with git.
/// With --llm, a model adds the goal, the decisions, the dead ends and what comes next.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A session's name or any unique prefix of its id, `AGENT:last`, or a transcript's path
    ///
    /// `PATH#ID` is one of the sessions in a database.
    ///
    /// `last` is this project's latest session other than the caller's own. One from this worktree
    /// comes first, and a person's before a scripted run. With no session named it is the same, except
    /// that recent work which stopped short comes before newer side questions. `journal` is a handoff
    /// from the journal and git, which is also what you get where there is no session.
    session: Option<String>,

    /// Use at most N o200k tokens (300 or more)
    #[arg(long, value_name = "N", default_value_t = DEFAULT_BUDGET, value_parser = parse_budget)]
    budget: usize,

    /// Favour the turns about this topic
    #[arg(long, value_name = "TEXT")]
    focus: Option<String>,

    /// Also save handoff.md and handoff.json in DIR
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Also copy the handoff to the clipboard; over SSH, through the terminal
    #[arg(long)]
    copy: bool,

    /// Print the command that starts this agent with the handoff loaded
    ///
    /// For an editor whose program is not on the PATH, the handoff is copied to be pasted there.
    #[arg(long, value_name = "AGENT", value_parser = parse_agent)]
    to: Option<&'static Agent>,

    /// Start that agent now; the handoff is in none of its arguments
    #[arg(long, requires = "to")]
    run: bool,

    /// More arguments for the agent
    #[arg(last = true, requires = "to", value_name = "ARGUMENT")]
    extra: Vec<String>,

    #[command(flatten)]
    llm: llm::Flags,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let view = history.view();
    let request = HandoffRequest {
        session: arguments.session.as_deref(),
        budget: arguments.budget,
        focus: arguments.focus.as_deref(),
    };
    let bar = Bar::new();
    let llm = arguments.llm.llm(view, &bar)?;
    if let Some(llm) = &llm
        && arguments.llm.dry_run
    {
        return Ok(llm::print_estimate(
            &segue_core::estimate_handoff(history, &request, llm)?,
            terminal,
        )?);
    }
    let reply = segue_core::handoff_with(history, &request, llm.as_ref());
    bar.clear();
    if let Some(llm) = &llm {
        llm::receipt(llm, terminal);
    }
    let mut reply = reply?;

    let mut process = None;
    if let Some(agent) = arguments.to {
        let request = segue_core::LaunchRequest {
            agent,
            extra: &arguments.extra,
            reply: &reply,
            handoff: &request,
            llm: arguments.llm.request(),
            segue: &program(),
        };
        let launch = segue_core::launch(view, &request)?;
        if arguments.run && launch.instruction.is_none() {
            process = Some(segue_core::command_for(view, &request)?);
        }
        reply.handoff.launch = Some(launch);
    }
    let handoff = &reply.handoff;

    // Saving and copying come before printing, which a closed pipe would cut short.
    let mut saved = None;
    if let Some(folder) = &arguments.out {
        saved = Some(segue_core::save(handoff, &view.invocation.cwd.join(folder))?);
    }
    let copied = match prompt_to_paste(handoff) {
        // With no clipboard that is no failure, since it is printed to be copied by hand.
        Some(prompt) if !terminal.wants_json => clipboard::copy(prompt).ok().map(Ok),
        _ if arguments.copy => Some(clipboard::copy(&handoff.markdown)),
        _ => None,
    };
    if process.is_none() {
        print(handoff, copied.is_some(), terminal)?;
    }

    terminal.warnings(view);
    write_notes(&reply, terminal);
    if let Some([markdown, json]) = saved {
        terminal.note(&format!("Saved {} and {}.", markdown.display(), json.display()));
    }
    if let Some(copied) = copied {
        note_copy(copied, terminal)?;
    }
    if let Some(launch) = &handoff.launch
        && let Some(instruction) = &launch.instruction
    {
        terminal.note(instruction);
    }
    match process {
        Some(process) => become_agent(process),
        None => Ok(()),
    }
}

/// The prompt for an editor that segue cannot start.
fn prompt_to_paste(handoff: &Handoff) -> Option<&String> {
    let launch = handoff.launch.as_ref().filter(|launch| launch.instruction.is_some())?;
    launch.arguments.last()
}

/// Prints the handoff, or the command that starts the next agent with it.
fn print(handoff: &Handoff, is_copied: bool, terminal: &mut Terminal) -> io::Result<()> {
    if terminal.wants_json {
        return terminal.json(handoff);
    }
    match &handoff.launch {
        Some(launch) if launch.instruction.is_none() => {
            terminal.text(&format!("{}\n", launch.command))
        }
        Some(_) if is_copied => Ok(()),
        _ => terminal.text(&handoff.markdown),
    }
}

fn write_notes(reply: &HandoffReply, terminal: &Terminal) {
    if let Some(llm) = &reply.handoff.llm
        && llm.failure.is_none()
    {
        terminal.note(&format!(
            "The model's items: {} passed, {} rejected (--json lists them). Rules: {} found, {} kept, {} restored.",
            llm.notes.len(), llm.rejected.len(), llm.rules_found, llm.rules_kept, llm.rules_restored
        ));
    }
    terminal.note(&receipt(reply));
    if let Some(launch) = &reply.handoff.launch
        && let Some(resume) = &launch.resume
    {
        terminal.note(&format!(
            "The session is that agent's own, so `{resume}` would resume it whole."
        ));
    }
}

fn note_copy(copied: io::Result<Copied>, terminal: &Terminal) -> Result<(), Failure> {
    let Ok(copied) = copied else {
        let hint = "Run it in a terminal, install wl-clipboard or xclip, or use --out DIR.";
        return Err(Failure::Failed("there is no clipboard or terminal to copy to".into(), hint));
    };
    terminal.note(match copied {
        Copied::ToClipboard => "Copied to the clipboard.",
        Copied::ThroughTerminal => {
            "Asked the terminal to copy it (OSC 52), which most terminals allow."
        }
    });
    Ok(())
}

fn receipt(reply: &HandoffReply) -> String {
    let HandoffReply { handoff, short_name, source_bytes, source_lines, .. } = reply;
    let Handoff { tokens, budget, left_out, .. } = handoff;
    let left_out = if left_out.is_empty() {
        String::new()
    } else {
        format!(" Left out: {}.", left_out.join(", "))
    };
    let source = if *source_lines == 0 {
        "the journal and git".into()
    } else {
        format!("{} in {source_lines} lines", size(*source_bytes))
    };
    format!("{short_name}: {tokens} of {budget} tokens, from {source}.{left_out}")
}
