use std::ffi::OsString;
use std::io::Write;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::{ContextKind, ErrorKind};
use segue_core::{Agent, EventKind, Filter, History, Mode, Only, SearchRequest};
use segue_memory::Named;
use segue_session::{HANDOFF_NOTICE, Kind};

use crate::failure::Failure;
use crate::input::parse_agent;
use crate::render;
use crate::since::Since;
use crate::terminal::{DIM, Terminal};

/// Search the sessions and memories of this project and its workspace
///
/// It covers what was said, commands, paths and tool output. Type a question, some words, an
/// identifier or a part of one, a path or an error message. Words in double quotes must stand together.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// What to look for
    #[arg(required = true)]
    query: Vec<String>,

    /// Search every project
    #[arg(long)]
    all: bool,

    /// Print at most N hits
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,

    /// Rank by words, meaning or both, or match the exact text straight in the transcripts
    /// [default: hybrid after `segue scan --embed`, and keyword until then]
    #[arg(long, ignore_case = true, value_parser = modes())]
    mode: Option<Mode>,

    /// Search only this agent's sessions
    #[arg(long, value_parser = parse_agent)]
    agent: Option<&'static Agent>,

    /// Search only the sessions of this machine; `here` is the one that you are at
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,

    /// Search only events since then, such as 3d, yesterday or 2026-06-22
    #[arg(long, value_name = "WHEN")]
    since: Option<Since>,

    /// Search only events before then
    #[arg(long, value_name = "WHEN")]
    before: Option<Since>,

    /// Search only sessions that were on this git branch
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,

    /// Search only sessions that changed this file, or one in this folder
    #[arg(long, value_name = "PATH")]
    file: Option<String>,

    /// Search only this session and its subagents, in whatever project
    #[arg(long)]
    session: Option<String>,

    /// Search only events or memories of these kinds
    #[arg(long, value_name = "KIND,…", value_delimiter = ',', ignore_case = true, value_parser = kinds())]
    kind: Vec<String>,

    /// Search only memories and the journal, or only sessions
    #[arg(long, value_name = "WHAT", ignore_case = true, value_parser = ["memories", "sessions"])]
    only: Option<String>,
}

/// The mark before a word that is not to be parsed as a flag. No real argument can hold it.
const ESCAPE: &str = "\0";

/// Escapes the word that `search` did not know as a flag. False if the error is another.
pub(crate) fn take_as_query(error: &clap::Error, words: &mut [OsString]) -> bool {
    let is_search =
        error.get(ContextKind::Usage).is_some_and(|usage| usage.to_string().contains(" search "));
    if !is_search || error.kind() != ErrorKind::UnknownArgument {
        return false;
    }
    let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    if !flag.starts_with('-') {
        return false;
    }
    let mut after = words.iter_mut().skip_while(|word| *word != "search");
    let Some(word) = after.find(|word| word.to_string_lossy().starts_with(&flag)) else {
        return false;
    };
    *word = format!("{ESCAPE}{}", word.to_string_lossy()).into();
    true
}

fn modes() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(Mode::ALL.map(Mode::name))
        .try_map(|name| Mode::named(&name).ok_or("it is no mode"))
}

fn kinds() -> PossibleValuesParser {
    PossibleValuesParser::new(
        Kind::NAMES.into_iter().chain(segue_memory::Kind::ALL.iter().map(|kind| kind.name())),
    )
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let view = history.view();
    let now = view.invocation.now;
    let is_named = |event_kind: &EventKind| {
        arguments.kind.iter().any(|name| event_kind.name().eq_ignore_ascii_case(name))
    };
    let kinds: Vec<EventKind> = EventKind::ALL.into_iter().filter(is_named).collect();
    let memory_kinds: Vec<segue_memory::Kind> =
        arguments.kind.iter().filter_map(|name| Named::named(name)).collect();
    let filter = Filter {
        agent: arguments.agent,
        machine: arguments.machine.as_deref(),
        since: arguments.since.map(|since| since.resolve(now)),
        until: arguments.before.map(|before| before.resolve(now)),
        branch: arguments.branch.as_deref(),
        file: arguments.file.as_deref(),
        session: arguments.session.as_deref(),
        kinds: &kinds,
        memory_kinds: &memory_kinds,
        only: arguments.only.map(|what| {
            if what.eq_ignore_ascii_case("memories") { Only::Memories } else { Only::Sessions }
        }),
    };
    let is_wide = arguments.all || arguments.session.is_some();
    let flags = arguments.query.iter().filter_map(|word| word.strip_prefix(ESCAPE));
    for flag in flags.filter(|flag| !flag.contains(' ')) {
        terminal.note(&format!("{flag} is no flag of segue search, so it is part of the query."));
    }
    let query = arguments.query.join(" ").replace(ESCAPE, "");
    let search = segue_core::search(
        history,
        &SearchRequest {
            query: &query,
            all: arguments.all,
            mode: arguments.mode,
            limit: arguments.limit,
            filter,
        },
    )?;
    if terminal.wants_json {
        terminal.json(&search)?;
    } else if !search.hits.is_empty() {
        let out = &mut terminal.styled();
        let more = if search.hits.iter().any(|hit| hit.memory.is_some()) {
            ", `segue memory show ID`"
        } else {
            ""
        };
        writeln!(out, "{DIM}{HANDOFF_NOTICE} More: `segue show SESSION LINE`{more}{DIM:#}")?;
        render::hits::write(&search.hits, arguments.all, view, out)?;
    }
    terminal.warnings(view);
    if let Some(note) = &search.note {
        terminal.note(&format!("Note: {note}."));
    }
    if search.more && search.mode == Mode::Literal {
        let limit = arguments.limit;
        terminal.note(&format!("Stopped at the limit of {limit}; there are more. Raise --limit."));
        return Ok(());
    }
    if terminal.wants_json {
        return Ok(());
    }
    if search.more {
        terminal.note("There are more: raise --limit.");
    } else if search.hits.is_empty() && is_wide {
        terminal.note("Nothing was found.");
    } else if search.hits.is_empty() {
        let root = view.invocation.project_root();
        terminal.note(&format!(
            "Nothing was found in {}. --all searches every project.",
            root.display()
        ));
        terminal.note_last_sweep(search.last_sweep, view);
    }
    Ok(())
}
