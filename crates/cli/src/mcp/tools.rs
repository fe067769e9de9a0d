//! The tools by name, and the answers of those that only read.

use std::io::{self, Write};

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
use crate::input::parse_agent;
use crate::since::Since;
use crate::surroundings::program;
use crate::view;

/// Agents cut a result near 40,000 characters.
const MAX_BUDGET: usize = 8000;
const MAX_BYTES: usize = 36_000;

const SESSIONS_PER_PAGE: usize = 20;
const HITS_PER_PAGE: usize = 10;

/// Pages are cut from one ranking of this many hits, so that none is repeated or skipped.
const MAX_HITS: usize = 50;

const MAX_CORRELATION_BYTES: usize = 256;

pub(super) type Answer = Result<String, Failure>;

pub(super) fn named(name: &str) -> Option<fn(&History, Value) -> Answer> {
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

/// What a view writes, without its styles.
pub(super) fn plain(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Answer {
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    Ok(anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string())
}

fn agent(name: Option<String>) -> Result<Option<&'static segue_core::Agent>, Failure> {
    name.as_deref().map(parse_agent).transpose().map_err(Failure::Usage)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sessions {
    agent: Option<String>,
    page: Option<usize>,
}

fn sessions(history: &History, arguments: Sessions) -> Answer {
    let page = arguments.page.unwrap_or(1).max(1);
    let limit = Some(page.saturating_mul(SESSIONS_PER_PAGE));
    let list = segue_core::list(
        history,
        &ListRequest { agent: agent(arguments.agent)?, limit, ..ListRequest::default() },
    )?;
    plain(|out| {
        writeln!(out, "{HANDOFF_NOTICE}")?;
        match list.sessions.chunks(SESSIONS_PER_PAGE).nth(page - 1) {
            Some(sessions) => view::sessions::write(sessions, false, history, out)?,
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
struct Search {
    query: String,
    session: Option<String>,
    agent: Option<String>,
    file: Option<String>,
    since: Option<String>,
    literal: Option<bool>,
    page: Option<usize>,
}

fn search(history: &History, arguments: Search) -> Answer {
    let since = arguments
        .since
        .map(|since| since.parse::<Since>())
        .transpose()
        .map_err(|error| Failure::Usage(error.to_string()))?;
    let filter = Filter {
        agent: agent(arguments.agent)?,
        since: since.map(|since| since.resolve(history.view().invocation.now)),
        file: arguments.file.as_deref(),
        session: arguments.session.as_deref(),
        ..Filter::default()
    };
    let mode = (arguments.literal == Some(true)).then_some(Mode::Literal);
    let found = segue_core::search(
        history,
        &SearchRequest { query: &arguments.query, all: false, mode, limit: MAX_HITS, filter },
    )?;
    let page = arguments.page.unwrap_or(1).max(1);
    plain(|out| {
        writeln!(out, "{HANDOFF_NOTICE} The show tool gives the text at any line.")?;
        match found.hits.chunks(HITS_PER_PAGE).nth(page - 1) {
            Some(hits) => view::hits::write(hits, false, history, out)?,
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
struct Show {
    session: String,
    #[serde(alias = "line")]
    lines: Option<String>,
    context: Option<usize>,
    offset: Option<usize>,
}

fn show(history: &History, arguments: Show) -> Answer {
    let lines = arguments.lines.map(|lines| lines.parse::<LineRange>());
    let lines = lines.transpose().map_err(|error| Failure::Usage(error.to_string()))?;
    let context = arguments.context.unwrap_or(0);
    let excerpt = segue_core::show(
        history,
        &ShowRequest { session: &arguments.session, lines, context, with_results: true },
    )?;
    within_limit(DEFAULT_BUDGET, |budget| {
        view::page::text(&excerpt, (budget, arguments.offset.unwrap_or(0)), |lines, offset| {
            format!(
                "More: show {}\n",
                json!({"session": excerpt.session(), "lines": lines, "offset": offset})
            )
        })
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Handoff {
    session: Option<String>,
    budget: Option<usize>,
    focus: Option<String>,
    manifest: Option<bool>,
    correlation_id: Option<String>,
    brief: Option<bool>,
}

fn handoff(history: &History, arguments: Handoff) -> Answer {
    let (session, focus) = (arguments.session.as_deref(), arguments.focus.as_deref());
    let reply = |budget| segue_core::handoff(history, &HandoffRequest { session, budget, focus });
    if arguments.correlation_id.as_ref().is_some_and(|id| id.len() > MAX_CORRELATION_BYTES) {
        return Err(Failure::Usage(format!(
            "a correlation_id has at most {MAX_CORRELATION_BYTES} bytes"
        )));
    }
    if arguments.brief == Some(true) {
        let brief = segue_core::brief(
            history,
            arguments.budget.map(|budget| budget.clamp(MIN_BUDGET, MAX_BUDGET)),
        )?
        .markdown;
        return Ok(if brief.is_empty() {
            "There is nothing to tell of here yet.".into()
        } else {
            brief
        });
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

/// A token can be long, so a text within its budget may still be cut by the agent.
fn within_limit(budget: usize, text: impl Fn(usize) -> Answer) -> Answer {
    match text(budget)? {
        long if long.len() > MAX_BYTES && budget / 2 >= MIN_BUDGET => {
            within_limit(budget / 2, text)
        }
        fitting => Ok(fitting),
    }
}

fn status(history: &History) -> Answer {
    let (list, wiring) = (
        segue_core::list(history, &ListRequest::default())?,
        segue_setup::wiring_status(&history.view().invocation, &program())?,
    );
    let workspaces = segue_core::workspaces(history, None, false)?;
    plain(|out| {
        let running =
            list.sessions.iter().filter(|session| session.running && !session.own).count();
        let (sessions, unread) =
            (counted(list.sessions.len(), "session"), counted(list.unread, "transcript"));
        writeln!(
            out,
            "{sessions} in this project; {running} of the others may be at work; {unread} not archived yet."
        )?;
        for own in list.sessions.iter().filter(|session| session.own) {
            writeln!(out, "This session is {}.", own.session)?;
        }
        view::wiring::write(&wiring, out)?;
        if !workspaces.workspaces.is_empty() {
            writeln!(out, "\n{HANDOFF_NOTICE}")?;
        }
        view::workspaces::write(&workspaces, true, history, out)
    })
}
