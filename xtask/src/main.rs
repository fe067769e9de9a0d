//! Measures the release binary from outside. `cargo xtask --help` lists the tasks.

#![expect(clippy::print_stdout, reason = "its reports are its output")]

mod bench;
mod cases;
mod e2e;
mod eval;
mod front_ends;
mod handoffs;
mod install;
mod llama;
mod measure;
mod product;
mod retrieval;
mod secrets;
mod stress;
mod tools;
mod top_ups;
mod transcripts;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
struct Arguments {
    #[command(subcommand)]
    task: Task,

    /// The evaluation data, laid out as docs/benchmarks.md describes
    #[arg(long, global = true, default_value = "../shared")]
    data: PathBuf,

    /// Measure this segue binary instead of building one
    #[arg(long, global = true, value_name = "PATH")]
    binary: Option<PathBuf>,

    /// Where models and the programs that run them are kept; they are fetched if missing
    #[arg(long, global = true, default_value_os_t = std::env::temp_dir().join("segue-tools"))]
    tools: PathBuf,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Score human turns and rules against labelled public transcripts; fail below a target
    Eval {
        /// List every miss and false alarm
        #[arg(long)]
        verbose: bool,
    },
    /// Score handoffs and briefs for facts and false statements; fail below what has been reached
    EvalCases,
    /// Score search beside plain BM25, on LoCoMo and on coding questions; fail below a target
    EvalSearch {
        /// Also score hybrid search, with the default embedding model
        #[arg(long)]
        hybrid: bool,
        /// Score hybrid search on LoCoMo alone, which is the quicker to embed
        #[arg(long, requires = "hybrid")]
        quick: bool,
        /// List every question whose answer was not at the top
        #[arg(long)]
        verbose: bool,
    },
    /// Score the recall of memories across related projects, beside plain BM25; fail below a target
    EvalMemory {
        /// List the queries of the tuning half whose answer was not at the top
        #[arg(long)]
        verbose: bool,
    },
    /// Replay the public transcripts' prompts through the prompt hook; fail if too many get a top-up
    EvalHooks {
        /// Print every prompt that got one, with it
        #[arg(long)]
        verbose: bool,
    },
    /// Score redaction on made-up secrets and look-alikes; fail if too many leak or change
    EvalSecrets,
    /// Run `segue bench` on the public transcripts, beside sctxx
    EvalHandoffs {
        /// More flags for it
        #[arg(last = true)]
        flags: Vec<String>,
    },
    /// Have a small real model take notes through llama.cpp; fail if an invention is kept
    Llama,
    /// Run the real agents against a scripted model, and check what it receives
    E2e {
        /// Where their npm packages are kept; they are installed if missing
        #[arg(long, default_value_os_t = std::env::temp_dir().join("segue-agents"))]
        agents: PathBuf,
        /// Run only the scenes whose names hold this
        only: Option<String>,
    },
    /// Drive the dashboard in Chromium and the picker in tmux
    #[command(name = "faces")]
    FrontEnds,
    /// Install from a git URL, from the crates' packages and from the npm packages, and try each
    Install,
    /// Kill segue, crowd it and fill its disk; fail if anything is lost
    Stress(stress::Sizes),
    /// Take the README's pictures again
    Pictures,
    /// Measure CPU time and peak memory beside the peers, on generated histories
    Bench(bench::Options),
}

fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    let data = std::path::absolute(arguments.data)?;
    anyhow::ensure!(
        data.is_dir()
            || matches!(
                arguments.task,
                Task::E2e { .. }
                    | Task::Stress(_)
                    | Task::FrontEnds
                    | Task::Install
                    | Task::Pictures
                    | Task::Llama
                    | Task::EvalMemory { .. }
            ),
        "there is no evaluation data in {}; name it with --data",
        data.display()
    );
    let segue = match arguments.binary {
        Some(program) => product::Segue::at(&program)?,
        None => product::Segue::build()?,
    };
    let tools = tools::Tools(std::path::absolute(arguments.tools)?);
    match arguments.task {
        Task::Eval { verbose } => eval::run(&segue, &data, verbose),
        Task::EvalCases => cases::run(&segue, &data),
        Task::EvalSearch { hybrid, quick, verbose } => {
            let model = if hybrid { Some(tools.embedding_model(&segue)?) } else { None };
            retrieval::run(&segue, &data, model.as_deref(), quick, verbose)
        }
        Task::EvalSecrets => secrets::run(&segue, &data),
        Task::EvalHandoffs { flags } => handoffs::run(&segue, &data, &flags),
        Task::FrontEnds => front_ends::test(&segue),
        Task::Install => install::run(&segue),
        Task::Stress(sizes) => stress::run(&segue, &sizes),
        Task::Pictures => front_ends::pictures(&segue),
        Task::Llama => llama::run(&segue, &tools),
        Task::EvalMemory { verbose } => retrieval::memories::run(&segue, verbose),
        Task::EvalHooks { verbose } => top_ups::run(&segue, &data, verbose),
        Task::E2e { agents, only } => {
            e2e::run(&segue, &std::path::absolute(agents)?, only.as_deref())
        }
        Task::Bench(options) => bench::run(&segue, &data, &tools, &options),
    }
}
