//! Ten-word questions about a stored history.

use anyhow::Result;

use super::agentsview::{Agentsview, Server};
use super::corpus::BUSIEST_PROJECT;
use super::store::Store;
use crate::measure::{
    Cost, Trial, median_and_worst, print_medians, print_row, print_target, print_title, take_turns,
};

pub(super) const QUESTIONS: [&str; 7] = [
    "why did the tests fail after we changed the build",
    "how did we fix the authentication error in the API",
    "what did we decide about the database schema migration order",
    "which command runs the linter and type checks before committing",
    "where is the function that reads the user config file",
    "when did the docker container start timing out on deploy",
    "who asked to refactor the React component state and why",
];

struct Scope {
    name: &'static str,
    segue: &'static [&'static str],
    agentsview: &'static [&'static str],
}

const SCOPES: [Scope; 2] = [
    Scope {
        name: "in the busiest project",
        segue: &[],
        agentsview: &["--project", BUSIEST_PROJECT],
    },
    Scope { name: "in all projects", segue: &["--all"], agentsview: &[] },
];

pub(super) fn run(
    store: &Store,
    plain_read: Option<Trial>,
    agentsview: Option<&Agentsview>,
    runs: usize,
) -> Result<()> {
    print_title(&format!("{} ten-word questions", QUESTIONS.len()));
    let mut is_met = true;
    for scope in &SCOPES {
        let mut trials = QUESTIONS.map(|question| {
            let arguments = [&["search", "--json"], scope.segue, &["--", question]].concat();
            Trial::new(question, store.command(&arguments))
        });
        take_turns(&mut trials, 1)?;
        let costs = take_turns(&mut trials, runs)?;
        is_met &= costs.iter().all(|cost| cost.cpu < 0.04);
        print_spread("segue search", scope, &costs);
    }
    print_medians(&mut Vec::from_iter(plain_read), runs)?;
    match agentsview.map(Agentsview::serve) {
        Some(Ok(server)) => ask_agentsview(&server, runs)?,
        Some(Err(error)) => println!("  agentsview's search is left out: {error:#}"),
        None => {}
    }
    print_target("each under 40 ms, refresh included", is_met);
    Ok(())
}

fn ask_agentsview(server: &Server, runs: usize) -> Result<()> {
    for scope in &SCOPES {
        let mut trials = QUESTIONS
            .map(|question| Trial::new(question, server.search(scope.agentsview, question)));
        take_turns(&mut trials, 1)?;
        let before = server.cpu()?;
        let costs = take_turns(&mut trials, runs)?;
        let mean = (server.cpu()? - before) / (runs * QUESTIONS.len()) as f64;
        print_spread("agentsview's client", scope, &costs);
        println!(
            "    its server adds {:.1} CPU ms a search on average, and peaks at {:.1} MiB",
            mean * 1e3,
            server.peak_mib()?
        );
    }
    println!("  agentsview does not refresh here, and finds only messages with all ten words");
    Ok(())
}

fn print_spread(program: &str, scope: &Scope, costs: &[Cost]) {
    let (median, worst) = median_and_worst(costs);
    print_row(&format!("{program}, {}: median", scope.name), median);
    print_row(&format!("{program}, {}: worst", scope.name), worst);
}
