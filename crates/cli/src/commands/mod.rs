//! One file per command: its arguments, its help and the function that runs it.

mod blame;
mod forget;
mod handoff;
mod list;
mod scan;
mod search;
mod show;
mod since;
mod status;
mod verify;

use segue_core::Segue;

pub(crate) use search::take_as_query;

use crate::failure::Failure;
use crate::terminal::Terminal;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    List(list::Arguments),
    Handoff(handoff::Arguments),
    Show(show::Arguments),
    Verify(verify::Arguments),
    Search(search::Arguments),
    Blame(blame::Arguments),
    Scan(scan::Arguments),
    Forget(forget::Arguments),
    Status(status::Arguments),
}

impl Command {
    pub(crate) fn run(self, segue: &Segue, terminal: &mut Terminal) -> Result<(), Failure> {
        match self {
            Self::List(arguments) => list::run(arguments, segue, terminal),
            Self::Handoff(arguments) => handoff::run(arguments, segue, terminal),
            Self::Show(arguments) => show::run(arguments, segue, terminal),
            Self::Verify(arguments) => verify::run(arguments, segue, terminal),
            Self::Search(arguments) => search::run(arguments, segue, terminal),
            Self::Blame(arguments) => blame::run(arguments, segue, terminal),
            Self::Scan(arguments) => scan::run(arguments, segue, terminal),
            Self::Forget(arguments) => forget::run(arguments, segue, terminal),
            Self::Status(arguments) => status::run(arguments, segue, terminal),
        }
    }
}

/// Reads `4000`, `4,000` and `4k`.
fn parse_budget(text: &str) -> Result<usize, String> {
    let digits = text.replace([',', '_'], "");
    let (digits, unit) =
        digits.strip_suffix(['k', 'K']).map_or((&*digits, 1), |digits| (digits, 1000));
    digits
        .parse::<usize>()
        .map(|count| count.saturating_mul(unit))
        .map_err(|_| "expected a number of tokens, such as 4000".into())
}

fn parse_agent(name: &str) -> Result<&'static segue_core::Agent, String> {
    let names = || segue_core::AGENTS.map(|agent| agent.name).join(", ");
    segue_core::agent(name).ok_or_else(|| format!("the agents are {}", names()))
}
