use std::path::PathBuf;

use segue_core::{Agent, DEFAULT_BUDGET, HandoffReply, HandoffRequest, History};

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

    /// Run that command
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
    let request = HandoffRequest {
        session: arguments.session.as_deref(),
        budget: arguments.budget,
        focus: arguments.focus.as_deref(),
    };
    let bar = Bar::new();
    let llm = arguments.llm.llm(history, &bar)?;
    if let Some(llm) = llm.as_ref().filter(|_| arguments.llm.dry_run) {
        return arguments
            .llm
            .goes_on(&segue_core::estimate_handoff(history, &request, llm)?, terminal)
            .map(drop);
    }
    let reply = segue_core::handoff_with(history, &request, llm.as_ref());
    bar.clear();
    llm.iter().for_each(|llm| llm::receipt(llm, terminal));
    let mut reply = reply?;
    let launch = arguments
        .to
        .map(|agent| {
            segue_core::launch(
                history.view(),
                (&request, arguments.llm.request(), &reply),
                agent,
                &arguments.extra,
                &program(),
            )
        })
        .transpose()?;
    let instruction = launch.as_ref().and_then(|launch| launch.instruction.clone());
    let process = launch
        .as_ref()
        .filter(|_| arguments.run && instruction.is_none())
        .map(|launch| segue_core::command_for(history.view(), &reply, launch))
        .transpose()?;
    // Saving and copying come before printing, which a closed pipe would cut short.
    let saved = arguments
        .out
        .map(|folder| {
            segue_core::save(&reply.handoff, &history.view().invocation.cwd.as_path().join(folder))
        })
        .transpose()?;
    let to_paste = launch
        .as_ref()
        .filter(|_| instruction.is_some())
        .and_then(|launch| launch.arguments.last());
    let copied = match to_paste.filter(|_| !terminal.wants_json) {
        Some(prompt) => clipboard::copy(prompt).ok().map(Ok),
        None => arguments.copy.then(|| clipboard::copy(&reply.handoff.markdown)),
    };
    reply.handoff.launch = launch;
    match &reply.handoff.launch {
        _ if process.is_some() => {}
        _ if terminal.wants_json => terminal.json(&reply.handoff)?,
        Some(launch) if instruction.is_none() => terminal.text(&format!("{}\n", launch.command))?,
        // With no clipboard, it is printed to be copied by hand.
        Some(_) if copied.is_some() => {}
        _ => terminal.text(&reply.handoff.markdown)?,
    }
    terminal.warnings(history);
    if let Some(llm) = reply.handoff.llm.as_ref().filter(|llm| llm.failure.is_none()) {
        terminal.note(&format!(
            "The model's items: {} passed, {} rejected (--json lists them). Rules: {} found, {} kept, {} restored.",
            llm.notes.len(), llm.rejected.len(), llm.rules_found, llm.rules_kept, llm.rules_restored
        ));
    }
    terminal.note(&receipt(&reply));
    if let Some(resume) = reply.handoff.launch.as_ref().and_then(|launch| launch.resume.as_ref()) {
        terminal.note(&format!(
            "The session is that agent's own, so `{resume}` would resume it whole."
        ));
    }
    if let Some([markdown, json]) = saved {
        terminal.note(&format!("Saved {} and {}.", markdown.display(), json.display()));
    }
    match copied {
        None => {}
        Some(Ok(Copied::ToClipboard)) => terminal.note("Copied to the clipboard."),
        Some(Ok(Copied::ThroughTerminal)) => {
            terminal.note("Asked the terminal to copy it (OSC 52), which most terminals allow.")
        }
        Some(Err(_)) => {
            let hint = "Run it in a terminal, install wl-clipboard or xclip, or use --out DIR.";
            return Err(Failure::Failed(
                "there is no clipboard or terminal to copy to".into(),
                hint,
            ));
        }
    }
    instruction.iter().for_each(|instruction| terminal.note(instruction));
    process.map_or(Ok(()), become_agent)
}

fn receipt(reply: &HandoffReply) -> String {
    let HandoffReply { handoff, short_name, source_bytes, source_lines, .. } = reply;
    let left_out = match handoff.left_out.join(", ") {
        list if list.is_empty() => list,
        list => format!(" Left out: {list}."),
    };
    let (tokens, budget) = (handoff.tokens, handoff.budget);
    let source = if *source_lines == 0 {
        "the journal and git".into()
    } else {
        format!("{} in {source_lines} lines", size(*source_bytes))
    };
    format!("{short_name}: {tokens} of {budget} tokens, from {source}.{left_out}")
}
