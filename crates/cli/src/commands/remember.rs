use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use segue_core::{History, Invocation};
use segue_memory::Draft;

use crate::failure::Failure;
use crate::render;
use crate::terminal::Terminal;

const MAX_BATCH_BYTES: u64 = 16 << 20;

/// Record something that later sessions should know
///
/// Saying the same again adds nothing. With no text, it records a summary of this session: what was
/// asked, which files changed and how the checks stand.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A sentence or two that make sense alone; with --finding, the summary of the work
    text: Vec<String>,

    #[command(flatten)]
    details: Details,

    /// Always tell new sessions of it
    #[arg(long)]
    pin: bool,

    /// Also record this as a memory of its own, with the other flags; may be repeated
    #[arg(long, value_name = "TEXT")]
    finding: Vec<String>,

    /// Also record each of a JSON list, such as [{"text": "…", "kind": "pitfall", "files": ["a.rs#total"]}]; - is standard input
    #[arg(long, value_name = "FILE")]
    batch: Option<PathBuf>,

    /// The session that it comes from [default: the one that this runs in]
    #[arg(long)]
    session: Option<String>,
}

/// What `remember` and `memory edit` both set.
#[derive(clap::Args)]
pub(super) struct Details {
    /// rule, preference, decision, finding, pitfall, known_issue, architecture, change, question or open_thread; a new one is a finding
    #[arg(long)]
    kind: Option<String>,

    /// Why it is so
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,

    /// The code that it is true of: PATH, PATH#SYMBOL or PATH:FIRST-LAST; may be repeated
    #[arg(long, value_name = "PATH[#SYMBOL]")]
    file: Vec<String>,

    /// The project that it is about, by folder or name [default: its file's, or else this one]
    #[arg(long)]
    project: Option<String>,

    /// Where it holds: user, workspace[:NAME], project or branch[:NAME]; a new one is the project's
    #[arg(long)]
    scope: Option<String>,

    /// How sure it is, from 0 to 1
    #[arg(long, value_name = "N")]
    confidence: Option<f64>,
}

impl Details {
    pub(super) fn draft(self, text: String) -> Draft {
        let Self { kind, reason, file, project, scope, confidence } = self;
        Draft { text, kind, reason, files: file, project, scope, pin: false, confidence }
    }
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let Arguments { text, details, pin, finding, batch, session } = arguments;
    let has_text = !text.is_empty();
    let lead = Draft { pin, ..details.draft(text.join(" ")) };
    let mut findings: Vec<Draft> =
        finding.into_iter().map(|text| Draft { text, ..Draft::default() }).collect();
    if let Some(path) = batch {
        findings.extend(read_batch(&path, history.invocation())?);
    }
    let remembered =
        segue_memory::remember(history, &lead.with(has_text, findings)?, session.as_deref())?;
    if terminal.wants_json {
        return Ok(terminal.json(&remembered)?);
    }
    Ok(render::memories::write_remembered(&remembered, history.view(), &mut terminal.styled())?)
}

fn read_batch(path: &Path, invocation: &Invocation) -> Result<Vec<Draft>, Failure> {
    let refuse = |cause: String| Failure::Usage(format!("cannot use {}: {cause}", path.display()));
    let file: Box<dyn Read> = if path == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        Box::new(File::open(invocation.cwd.join(path)).map_err(|error| refuse(error.to_string()))?)
    };
    let text =
        segue_core::read_text(file, MAX_BATCH_BYTES).map_err(|error| refuse(error.to_string()))?;
    let drafts: Vec<Draft> = serde_json::from_str(&text)
        .map_err(|error| refuse(format!("it is not a JSON list of memories: {error}")))?;
    if drafts.is_empty() { Err(refuse("its list is empty".into())) } else { Ok(drafts) }
}
