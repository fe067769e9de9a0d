use segue_core::{Agent, History};
use segue_setup::DisconnectRequest;

use super::rewire::{Consent, carry_out};
use crate::failure::Failure;
use crate::input::parse_agent;
use crate::surroundings::program;
use crate::terminal::Terminal;

/// Remove what `segue setup` added
///
/// A file that nothing else has changed is restored byte for byte. An agent that you name stays off
/// until `segue setup` names it again. The archive is kept.
#[derive(clap::Args)]
#[command(override_usage = "segue disconnect [OPTIONS] <AGENT... | --all>")]
pub(crate) struct Arguments {
    /// The agents to disconnect from this project, unless --all is given
    #[arg(value_name = "AGENT", value_parser = parse_agent, required_unless_present = "all")]
    agents: Vec<&'static Agent>,

    /// Disconnect every agent, and disable the project
    #[arg(long, conflicts_with = "agents")]
    all: bool,

    /// Also from the machine-wide files, and from every other project
    #[arg(long)]
    user: bool,

    #[command(flatten)]
    consent: Consent,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let request =
        DisconnectRequest { agents: &arguments.agents, user: arguments.user, program: &program() };
    let plan = segue_setup::plan_disconnect(history.invocation(), &request)?;
    carry_out(plan, &arguments.consent, history, terminal, |done| {
        format!("The archive is kept, in {}.", done.store)
    })
}
