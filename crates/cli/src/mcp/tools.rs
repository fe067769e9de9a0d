//! The tools: their schemas, which every request of an agent pays for, and their answers.

use std::io::{self, Write};

use rmcp::model::{Tool, ToolAnnotations};
use segue_core::{
    DEFAULT_BUDGET, Filter, HandoffRequest, ListRequest, MIN_BUDGET, Manifest, Mode, SearchRequest,
    Segue, ShowRequest, Tagged,
};
use segue_session::text::counted;
use segue_session::{HANDOFF_NOTICE, LineRange};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::commands::{Since, parse_agent};
use crate::failure::Failure;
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

type Answer = Result<String, Failure>;

pub(super) fn named(name: &str) -> Option<fn(&Segue, Value) -> Answer> {
    Some(match name {
        "sessions" => |segue, arguments| sessions(segue, parse(arguments)?),
        "search" => |segue, arguments| search(segue, parse(arguments)?),
        "show" => |segue, arguments| show(segue, parse(arguments)?),
        "handoff" => |segue, arguments| handoff(segue, parse(arguments)?),
        "status" => |segue, _| status(segue),
        _ => return None,
    })
}

pub(super) fn list() -> Vec<Tool> {
    let [text, number, flag] = ["string", "integer", "boolean"].map(|kind| json!({"type": kind}));
    let described =
        |kind: &str, description: &str| json!({"type": kind, "description": description});
    let tool =
        |name: &'static str, description: &'static str, required: &[&str], properties: Value| {
            let mut schema = serde_json::Map::from_iter([
                ("type".into(), "object".into()),
                ("properties".into(), properties),
            ]);
            schema.extend((!required.is_empty()).then(|| ("required".into(), required.into())));
            Tool::new(name, description, schema)
                .with_annotations(ToolAnnotations::new().read_only(true))
        };
    vec![
        tool(
            "sessions",
            "List this project's sessions from every agent, newest first.",
            &[],
            json!({"agent": text, "page": number}),
        ),
        tool(
            "search",
            "Search this project's past sessions by a question, identifier, path or error.",
            &["query"],
            json!({
                "query": text, "session": text, "agent": text, "file": described("string", "sessions that changed it"),
                "since": described("string", "3d, 2026-06-22"), "literal": flag, "page": number,
            }),
        ),
        tool(
            "show",
            "Read the text behind a pointer.",
            &["session"],
            json!({"session": text, "lines": described("string", "995 or 990..999"), "context": number, "offset": number}),
        ),
        tool(
            "handoff",
            "Get where a session stopped, its rules, requests and checks, to continue its work.",
            &[],
            json!({
                "session": described("string", "default: the last but yours"), "budget": described("integer", "tokens"), "focus": text,
                "manifest": described("boolean", "ids and show calls, no text"), "correlation_id": text,
            }),
        ),
        tool("status", "Say what is unread, and how agents are wired.", &[], json!({})),
    ]
}

fn parse<T: DeserializeOwned>(arguments: Value) -> Result<T, Failure> {
    serde_json::from_value(arguments)
        .map_err(|error| Failure::Usage(format!("the arguments do not fit: {error}")))
}

/// What a view writes, without its styles.
fn plain(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Answer {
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

fn sessions(segue: &Segue, arguments: Sessions) -> Answer {
    let page = arguments.page.unwrap_or(1).max(1);
    let limit = Some(page.saturating_mul(SESSIONS_PER_PAGE));
    let list = segue.list(&ListRequest {
        agent: agent(arguments.agent)?,
        limit,
        ..ListRequest::default()
    })?;
    plain(|out| {
        writeln!(out, "{HANDOFF_NOTICE}")?;
        match list.sessions.chunks(SESSIONS_PER_PAGE).nth(page - 1) {
            Some(sessions) => view::sessions::write(sessions, false, segue, out)?,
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

fn search(segue: &Segue, arguments: Search) -> Answer {
    let since = arguments
        .since
        .map(|since| since.parse::<Since>())
        .transpose()
        .map_err(|error| Failure::Usage(error.to_string()))?;
    let filter = Filter {
        agent: agent(arguments.agent)?,
        since: since.map(|since| since.resolve(segue.now())),
        file: arguments.file.as_deref(),
        session: arguments.session.as_deref(),
        ..Filter::default()
    };
    let mode = if arguments.literal == Some(true) { Mode::Literal } else { Mode::Keyword };
    let found = segue.search(&SearchRequest {
        query: &arguments.query,
        all: false,
        mode,
        limit: MAX_HITS,
        filter,
    })?;
    let page = arguments.page.unwrap_or(1).max(1);
    plain(|out| {
        writeln!(out, "{HANDOFF_NOTICE} The show tool gives the text at any line.")?;
        match found.hits.chunks(HITS_PER_PAGE).nth(page - 1) {
            Some(hits) => view::hits::write(hits, false, segue, out)?,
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
        if !found.complete && !found.more {
            writeln!(out, "Partial: some of the history could not be searched yet.")?;
        }
        Ok(())
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Show {
    session: String,
    /// Models also send a number.
    #[serde(alias = "line")]
    lines: Option<Value>,
    context: Option<usize>,
    offset: Option<usize>,
}

fn show(segue: &Segue, arguments: Show) -> Answer {
    let lines =
        arguments.lines.map(|lines| lines.to_string().trim_matches('"').parse::<LineRange>());
    let lines = lines.transpose().map_err(|error| Failure::Usage(error.to_string()))?;
    let context = arguments.context.unwrap_or(0);
    let excerpt = segue.show(&ShowRequest {
        session: &arguments.session,
        lines,
        context,
        with_results: true,
    })?;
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
}

fn handoff(segue: &Segue, arguments: Handoff) -> Answer {
    let (session, focus) =
        (arguments.session.as_deref().unwrap_or("last"), arguments.focus.as_deref());
    let reply = |budget| segue.handoff(&HandoffRequest { session, budget, focus });
    if arguments.correlation_id.as_ref().is_some_and(|id| id.len() > MAX_CORRELATION_BYTES) {
        return Err(Failure::Usage(format!(
            "a correlation_id has at most {MAX_CORRELATION_BYTES} bytes"
        )));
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

fn status(segue: &Segue) -> Answer {
    let (list, wiring) = (segue.list(&ListRequest::default())?, segue.wiring_status(&program())?);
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
        view::wiring::write(&wiring, out)
    })
}
