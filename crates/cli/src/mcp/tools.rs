//! The tools by name, and the answers of those that only read.

use std::io::{self, Write};
use std::str::FromStr;

use segue_core::{
    DEFAULT_BUDGET, Filter, HandoffRequest, History, ListRequest, MIN_BUDGET, Manifest, Mode,
    SearchRequest, ShowRequest, Tagged,
};
use segue_session::text::counted;
use segue_session::{HANDOFF_NOTICE, LineRange};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::arguments::misfit;
use super::memories;
use crate::failure::Failure;
use crate::input::optional_agent;
use crate::render;
use crate::render::workspaces::Detail;
use crate::since::Since;
use crate::surroundings::program;

/// The most tokens and bytes of one answer. Agents cut a result near 40,000 characters.
const MAX_BUDGET: usize = 8000;
const MAX_BYTES: usize = 36_000;

const SESSIONS_PER_PAGE: usize = 20;
const HITS_PER_PAGE: usize = 10;

/// The length of the one ranking that pages are cut from, so that no hit is repeated or skipped.
const MAX_HITS: usize = 50;

const MAX_CORRELATION_BYTES: usize = 256;

/// The text that a tool gives the model.
pub(super) type Answer = Result<String, Failure>;

/// A tool, which takes its call's arguments.
pub(super) type Tool = fn(&History, Value) -> Answer;

pub(super) fn named(name: &str) -> Option<Tool> {
    Some(match name {
        "sessions" => |history, arguments| sessions(history, parse(arguments)?),
        "search" => |history, arguments| search(history, parse(arguments)?),
        "show" => |history, arguments| show(history, parse(arguments)?),
        "handoff" => |history, arguments| handoff(history, parse(arguments)?),
        "status" => |history, _| status(history),
        "remember" => memories::remember,
        "memory" => |history, arguments| memories::memory(history, parse(arguments)?),
        _ => return None,
    })
}

pub(super) fn parse<T: DeserializeOwned>(arguments: Value) -> Result<T, Failure> {
    serde_json::from_value(arguments).map_err(misfit)
}

/// An optional argument whose text has a form of its own.
fn parse_text<T: FromStr<Err: ToString>>(text: Option<String>) -> Result<Option<T>, Failure> {
    let Some(text) = text else { return Ok(None) };
    match text.parse::<T>() {
        Ok(value) => Ok(Some(value)),
        Err(error) => Err(Failure::Usage(error.to_string())),
    }
}

/// The text that a function of `render` writes, without its styles.
pub(super) fn plain(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Answer {
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    Ok(anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SessionsArguments {
    agent: Option<String>,
    page: Option<usize>,
}

fn sessions(history: &History, arguments: SessionsArguments) -> Answer {
    let page = arguments.page.unwrap_or(1).max(1);
    let limit = Some(page.saturating_mul(SESSIONS_PER_PAGE));
    let list = segue_core::list(
        history,
        &ListRequest {
            agent: optional_agent(arguments.agent.as_deref())?,
            limit,
            ..ListRequest::default()
        },
    )?;
    plain(|out| {
        writeln!(out, "{HANDOFF_NOTICE}")?;
        match list.sessions.chunks(SESSIONS_PER_PAGE).nth(page - 1) {
            Some(sessions) => render::sessions::write(sessions, false, history.view(), out)?,
            None => writeln!(out, "No sessions.")?,
        }
        if list.more {
            writeln!(out, "More: page {}", page + 1)?;
        }
        if list.unread > 0 {
            writeln!(
                out,
                "Partial: {} not archived yet, so sessions that began elsewhere may be missing.",
                counted(list.unread, "transcript")
            )?;
        }
        Ok(())
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SearchArguments {
    query: String,
    session: Option<String>,
    agent: Option<String>,
    file: Option<String>,
    since: Option<String>,
    literal: Option<bool>,
    page: Option<usize>,
}

fn search(history: &History, arguments: SearchArguments) -> Answer {
    let since: Option<Since> = parse_text(arguments.since)?;
    let now = history.invocation().now;
    let filter = Filter {
        agent: optional_agent(arguments.agent.as_deref())?,
        since: since.map(|since| since.resolve(now)),
        file: arguments.file.as_deref(),
        session: arguments.session.as_deref(),
        ..Filter::default()
    };
    let mode = if arguments.literal == Some(true) { Some(Mode::Literal) } else { None };
    let found = segue_core::search(
        history,
        &SearchRequest { query: &arguments.query, all: false, mode, limit: MAX_HITS, filter },
    )?;
    let page = arguments.page.unwrap_or(1).max(1);
    plain(|out| {
        writeln!(out, "{HANDOFF_NOTICE} The show tool gives the text at any line.")?;
        match found.hits.chunks(HITS_PER_PAGE).nth(page - 1) {
            Some(hits) => render::hits::write(hits, false, history.view(), out)?,
            None => writeln!(out, "No hits.")?,
        }
        if found.hits.len() > page.saturating_mul(HITS_PER_PAGE) {
            writeln!(out, "More: page {}", page + 1)?;
        } else if found.more {
            writeln!(
                out,
                "Partial: there are more hits than these {MAX_HITS}. Narrow the search."
            )?;
        }
        if let Some(note) = &found.note {
            writeln!(out, "Note: {}.", crate::terminal::line(note))?;
        }
        if !found.complete && !found.more {
            writeln!(out, "Partial: some of the history could not be searched.")?;
        }
        Ok(())
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ShowArguments {
    session: String,
    /// Models often leave out the s when they ask for one line.
    #[serde(alias = "line")]
    lines: Option<String>,
    context: Option<usize>,
    offset: Option<usize>,
}

fn show(history: &History, arguments: ShowArguments) -> Answer {
    let lines: Option<LineRange> = parse_text(arguments.lines)?;
    let context = arguments.context.unwrap_or(0);
    let excerpt = segue_core::show(
        history,
        &ShowRequest { session: &arguments.session, lines, context, with_results: true },
    )?;
    within_limit(DEFAULT_BUDGET, |budget| {
        render::page::text(&excerpt, budget, arguments.offset.unwrap_or(0), |lines, offset| {
            format!(
                "More: show {}\n",
                json!({"session": excerpt.session(), "lines": lines, "offset": offset})
            )
        })
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HandoffArguments {
    session: Option<String>,
    budget: Option<usize>,
    focus: Option<String>,
    manifest: Option<bool>,
    correlation_id: Option<String>,
    brief: Option<bool>,
}

fn handoff(history: &History, arguments: HandoffArguments) -> Answer {
    let session = arguments.session.as_deref();
    let focus = arguments.focus.as_deref();
    let reply = |budget| segue_core::handoff(history, &HandoffRequest { session, budget, focus });
    if arguments.correlation_id.as_ref().is_some_and(|id| id.len() > MAX_CORRELATION_BYTES) {
        return Err(Failure::Usage(format!(
            "a correlation_id has at most {MAX_CORRELATION_BYTES} bytes"
        )));
    }
    if arguments.brief == Some(true) {
        let budget = arguments.budget.map(|budget| budget.clamp(MIN_BUDGET, MAX_BUDGET));
        let brief = segue_core::brief(history, budget)?.markdown;
        if brief.is_empty() {
            return Ok("There is nothing to tell of here yet.".into());
        }
        return Ok(brief);
    }
    if arguments.manifest == Some(true) {
        let manifest = Manifest::of(&reply(MIN_BUDGET)?, arguments.correlation_id);
        return Ok(serde_json::to_string(&Tagged::new(&manifest)).map_err(io::Error::from)?);
    }
    within_limit(
        arguments.budget.unwrap_or(DEFAULT_BUDGET).clamp(MIN_BUDGET, MAX_BUDGET),
        |budget| Ok(reply(budget)?.handoff.markdown),
    )
}

/// The text for this budget or, if that has too many bytes, for a smaller one. A token can be long,
/// so a text within its budget may still be cut by the agent.
fn within_limit(mut budget: usize, text_for: impl Fn(usize) -> Answer) -> Answer {
    loop {
        let text = text_for(budget)?;
        budget /= 2;
        if text.len() <= MAX_BYTES || budget < MIN_BUDGET {
            return Ok(text);
        }
    }
}

fn status(history: &History) -> Answer {
    let list = segue_core::list(history, &ListRequest::default())?;
    let wiring = segue_setup::wiring_status(history.invocation(), &program())?;
    let workspaces = segue_core::workspaces(history, None, false)?;
    plain(|out| {
        let running =
            list.sessions.iter().filter(|session| session.running && !session.own).count();
        let sessions = counted(list.sessions.len(), "session");
        let unread = counted(list.unread, "transcript");
        writeln!(
            out,
            "{sessions} in this project; {running} of the others may be at work; {unread} not archived yet."
        )?;
        for own in list.sessions.iter().filter(|session| session.own) {
            writeln!(out, "This session is {}.", own.session)?;
        }
        render::wiring::write(&wiring, out)?;
        if !workspaces.workspaces.is_empty() {
            writeln!(out, "\n{HANDOFF_NOTICE}")?;
        }
        render::workspaces::write(&workspaces, Detail::Full, history.view(), out)
    })
}
