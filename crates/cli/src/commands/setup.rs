use segue_core::{Agent, History, View};
use segue_setup::{GUIDANCE, SetupRequest, Skill};

use super::rewire::{Consent, carry_out};
use crate::failure::Failure;
use crate::input::parse_agent;
use crate::progress::Bar;
use crate::surroundings::program;
use crate::terminal::{Terminal, size};

/// Make the installed agents use segue in this project
///
/// It wires hooks, the MCP server, tool permissions, a few lines of instructions and a skill. By default
/// that is private to you and this project, and no tracked file changes. Run it again to repair or update.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The agents to wire, installed or not [default: those installed and not disconnected]
    #[arg(value_name = "AGENT", value_parser = parse_agent)]
    agents: Vec<&'static Agent>,

    /// Write the files that a team commits, which call segue from the PATH
    #[arg(long)]
    shared: bool,

    /// Write the agents' machine-wide files; other projects stay silent until they are enabled
    #[arg(long)]
    user: bool,

    /// Like --user, and enable every project
    #[arg(long)]
    everywhere: bool,

    /// Also log each commit in the journal, through git's post-commit hook
    #[arg(long)]
    git_hook: bool,

    /// Give every agent this skill, from .segue/skills or an agent's own folder
    #[arg(long, value_name = "NAME")]
    skill: Vec<String>,

    /// Take the copies of this skill away again
    #[arg(long, value_name = "NAME")]
    no_skill: Vec<String>,

    #[command(flatten)]
    consent: Consent,

    /// Print the MCP entry and the guidance to paste into any other client, and change nothing
    #[arg(long)]
    print: bool,
}

pub(super) fn run(
    mut arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let program = program();
    if arguments.print {
        segue_setup::keep_program(history.invocation(), &program)?;
        return print(history.view(), terminal);
    }
    if arguments.consent.is_asked(terminal) {
        for Skill { name, folder } in
            segue_setup::unselected_skills(history.invocation(), &program)?
        {
            let is_decided = arguments.skill.contains(&name) || arguments.no_skill.contains(&name);
            if !is_decided
                && terminal
                    .confirms(&format!("Give every agent the skill in {}?", folder.display()))?
            {
                arguments.skill.push(name);
            }
        }
    }
    let plan = segue_setup::plan_setup(
        history.invocation(),
        &SetupRequest {
            agents: &arguments.agents,
            shared: arguments.shared,
            user: arguments.user,
            everywhere: arguments.everywhere,
            git_hook: arguments.git_hook,
            add_skills: &arguments.skill,
            drop_skills: &arguments.no_skill,
            program: &program,
        },
    )?;
    if !arguments.consent.is_given_or_asked(terminal) {
        super::rewire::show(&plan.report, false, terminal)?;
        return Err(Failure::without_terminal("nothing was changed"));
    }
    carry_out(plan, &arguments.consent, history, terminal, |_| {
        "`segue doctor` tests the wiring, and `segue disconnect --all` undoes it.".into()
    })?;
    if arguments.consent.is_asked(terminal) {
        offer_model(history, terminal)?;
    }
    Ok(())
}

/// Asks whether to download the embedding model. `--yes` is no answer to this.
fn offer_model(history: &History, terminal: &mut Terminal) -> Result<(), Failure> {
    let Some((name, bytes)) = segue_core::model_to_download(history.view()) else { return Ok(()) };
    if terminal
        .confirms(&format!("Also search by meaning? That downloads {name} ({}).", size(bytes)))?
    {
        segue_core::enable_embeddings(history, &Bar::new())?;
        terminal.note(
            "The MCP server embeds new sessions. `segue scan --embed` embeds the earlier ones.",
        );
    }
    Ok(())
}

fn print(view: &View, terminal: &mut Terminal) -> Result<(), Failure> {
    let mut entry = segue_setup::server_entry(&view.invocation, &program());
    if terminal.wants_json {
        entry["schema"] = "segue.client/1".into();
        entry["guidance"] = GUIDANCE.into();
        terminal.text(&format!("{entry}\n"))?;
    } else {
        terminal.text(&format!(
            "For the client's MCP settings:\n\n{entry:#}\n\nFor its instructions:\n\n{GUIDANCE}\n"
        ))?;
    }
    if view.require_enabled().is_err() {
        terminal.note("The tools answer once this project is enabled: run `segue setup` here.");
    }
    Ok(())
}
