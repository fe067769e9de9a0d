//! Speed and memory beside a plain read of the same files (`rg -c`) and the nearest peers: `sctxx`
//! for a handoff, and `agentsview` for the store.

mod agentsview;
mod corpus;
mod crowd;
mod cursor;
mod embedding;
mod first_scan;
#[cfg(unix)]
mod front_ends;
mod history;
mod hooks;
mod list;
mod long_session;
mod mcp;
mod memories;
mod needles;
mod peers;
mod questions;
mod refresh;
mod scale;
mod store;
mod sync;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;

use self::agentsview::Agentsview;
use self::corpus::Corpus;
use self::history::History;
pub(crate) use self::history::turn;
pub(crate) use self::peers::Peers;
use self::store::Store;
use crate::product::Segue;
use crate::tools::Tools;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Where the histories are kept; they are generated if missing (1.6 GB). Inside a repository,
    /// all their projects would be one
    #[arg(long, default_value_os_t = std::env::temp_dir().join("segue-corpus"))]
    corpus: PathBuf,
    /// How many runs each median is taken from
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    #[command(flatten)]
    sizes: crowd::Sizes,
    /// Measure only this part
    only: Option<Part>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// One 300 MB session
    Session,
    /// A 1 GB history
    History,
    /// A 3 GB database of Cursor's
    Cursor,
    /// The hooks and the MCP server
    Hooks,
    /// Embedding, and search by meaning
    Embedding,
    /// Sending and restoring that history
    Sync,
    /// One project, alone and beside many other sessions or a large history
    Crowd,
    /// A 3 GB session and a 10 GB history, beside the usual ones; it generates 13 GB more
    Scale,
    /// The picker and the dashboard
    #[cfg(unix)]
    #[value(name = "faces")]
    FrontEnds,
}

pub(crate) fn run(segue: &Segue, data: &Path, tools: &Tools, options: &Options) -> Result<()> {
    let corpora = &std::path::absolute(&options.corpus)?;
    let runs = usize::from(options.runs);
    let peers = Peers::find();
    for part in options.only.as_ref().map_or(Part::value_variants(), std::slice::from_ref) {
        match part {
            Part::Session => sessions(segue, data, corpora, &peers, runs)?,
            Part::History => history(segue, &many(data, corpora)?, &peers, runs)?,
            Part::Cursor => cursor::run(segue, &peers, runs)?,
            Part::Hooks => hooks(segue, &many(data, corpora)?, &peers)?,
            Part::Embedding => embedding::run(segue, data, tools, runs)?,
            Part::Sync => sync::run(segue, &many(data, corpora)?, &peers, runs)?,
            Part::Crowd => crowd::run(segue, data, corpora, &options.sizes, runs)?,
            Part::Scale => at_ten_times(segue, data, corpora, &peers, runs)?,
            #[cfg(unix)]
            Part::FrontEnds => picker_and_dashboard(segue, data, corpora, &peers)?,
        }
    }
    Ok(())
}

fn at_ten_times(
    segue: &Segue,
    data: &Path,
    corpora: &Path,
    peers: &Peers,
    runs: usize,
) -> Result<()> {
    let session = ["one", "--mb", "3000", "--agent", "claude-code"];
    let small = [one(data, corpora, "claude-code")?, many(data, corpora)?];
    let large = [
        Corpus::open(data, &corpora.join("claude-code-10"), &session)?,
        Corpus::history_of(data, corpora, 10_000)?,
    ];
    scale::run(segue, [small, large], peers, runs)
}

fn sessions(segue: &Segue, data: &Path, corpora: &Path, peers: &Peers, runs: usize) -> Result<()> {
    for agent in ["claude-code", "codex"] {
        let corpus = one(data, corpora, agent)?;
        let store = Store::new(segue, &corpus.home(), &corpus.busiest_project())?;
        long_session::unread(&store, &corpus, peers, runs)?;
        long_session::stored(&store, &corpus, runs)?;
        needles::run(&store, &corpus)?;
    }
    Ok(())
}

fn history(segue: &Segue, corpus: &Corpus, peers: &Peers, runs: usize) -> Result<()> {
    let history = History::mirror(corpus)?;
    let store = Store::new(segue, &history.home(), &corpus.busiest_project())?;
    let agentsview = match &peers.agentsview {
        Some(program) => Some(Agentsview::new(program, &history.home())?),
        None => None,
    };
    let plain_read = || peers.plain_read(&history.home());

    list::unread(&store, corpus, plain_read(), runs)?;
    first_scan::run(&store, plain_read(), agentsview.as_ref(), runs)?;
    list::stored(&store, runs)?;
    questions::run(&store, plain_read(), agentsview.as_ref(), runs)?;
    needles::run(&store, corpus)?;
    // Last, since it adds to the history.
    refresh::run(&store, &history, plain_read(), agentsview.as_ref(), runs)
}

fn hooks(segue: &Segue, corpus: &Corpus, peers: &Peers) -> Result<()> {
    let history = History::mirror(corpus)?;
    let store = Store::new(segue, &history.home(), &corpus.busiest_project())?;
    hooks::run(&store, corpus, &history, peers.plain_read(&history.home()))
}

#[cfg(unix)]
fn picker_and_dashboard(segue: &Segue, data: &Path, corpora: &Path, peers: &Peers) -> Result<()> {
    let history = many(data, corpora)?;
    let session = one(data, corpora, "claude-code")?;
    let store = Store::new(segue, &history.home(), &history.busiest_project())?;
    front_ends::picker(&store, peers.plain_read(&history.home()))?;
    front_ends::dashboard(&store, &history, "1 GB")?;
    front_ends::dashboard(
        &Store::new(segue, &session.home(), &session.busiest_project())?,
        &session,
        "300 MB",
    )
}

fn one(data: &Path, corpora: &Path, agent: &str) -> Result<Corpus> {
    Corpus::open(data, &corpora.join(agent), &["one", "--mb", "300", "--agent", agent])
}

fn many(data: &Path, corpora: &Path) -> Result<Corpus> {
    Corpus::history_of(data, corpora, 1000)?.with_sessions()
}
