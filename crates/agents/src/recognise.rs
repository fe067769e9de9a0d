//! Tells whose sessions a file holds, whatever it is called and wherever it lies.

use std::cmp::Reverse;
use std::path::Path;

use crate::database::{Database, is_database};
use crate::format::Signature;
use crate::json::Fields;
use crate::lines::{self, Record};
use crate::listing::{Asked, listed};
use crate::{AGENTS, Agent, Format, ReadError, Transcript, document};

/// How many lines may pass before a file counts as no agent's.
const MAX_LINES: usize = 200;

type Known = (&'static Agent, &'static Format);

/// The sessions in a file, the newest first. There is at least one.
pub(crate) fn sessions_in(path: &Path) -> Result<Vec<Transcript>, ReadError> {
    let (agent, format) = recognise(path)?;
    let Some(list) = format.sessions else {
        return Ok(vec![Transcript::of(agent, format, (agent.newest)(path))?]);
    };
    let held = Database::open(path).and_then(|database| list(&database, &Asked::default()));
    let mut held = held.map_err(ReadError::io(path))?;
    held.sort_by_key(|session| Reverse(session.updated));
    let sessions = listed(agent, path, held).into_iter().filter(|session| !session.is_draft);
    let all = Vec::from_iter(sessions.map(|session| session.transcript(agent, format)));
    if all.is_empty() { Err(ReadError::Empty(path.into())) } else { Ok(all) }
}

fn first(fits: impl Fn(Signature) -> bool) -> Option<Known> {
    let mut all = AGENTS
        .into_iter()
        .flat_map(|agent| agent.formats.iter().map(move |format| (agent, *format)));
    all.find(|(_, format)| fits(format.signature))
}

fn recognise(path: &Path) -> Result<Known, ReadError> {
    let unknown = |why| ReadError::Unknown(path.into(), why);
    if is_database(path) {
        let database = Database::open(path).map_err(ReadError::io(path))?;
        // A lock or damage shows here, where it would otherwise look like unknown tables.
        database.has("").map_err(ReadError::io(path))?;
        return first(|signature| matches!(signature, Signature::Tables(fits) if fits(&database)))
            .ok_or_else(|| unknown("its tables are no known agent's"));
    }
    if let Some(known) = first(|signature| matches!(signature, Signature::Path(fits) if fits(path)))
    {
        return Ok(known);
    }
    let as_document = |fields: &Fields<'_>| {
        first(|signature| matches!(signature, Signature::Document(fits) if fits(fields)))
    };
    let mut lines = lines::open(path, lines::SMALL_BUFFER).map_err(ReadError::io(path))?;
    let mut seen = 0;
    let mut objects = 0;
    let mut may_be_document = false;
    while seen < MAX_LINES {
        let Some(record) = lines.next().map_err(ReadError::io(path))? else { break };
        seen += usize::from(!matches!(record, Record::Blank));
        match record {
            Record::Text { text, .. } if text.starts_with('{') => {
                let Ok(fields) = serde_json::from_str::<Fields<'_>>(&text) else {
                    may_be_document |= seen == 1;
                    continue;
                };
                objects += 1;
                if seen == 1
                    && let Some(known) = as_document(&fields)
                {
                    return Ok(known);
                }
                if let Some(known) =
                    first(|signature| matches!(signature, Signature::Line(fits) if fits(&fields)))
                {
                    return Ok(known);
                }
            }
            Record::TooLong => may_be_document |= seen == 1,
            _ => {}
        }
    }
    if may_be_document {
        let text = document::load(path).map_err(ReadError::io(path))?;
        let known = as_document(&Fields::parse(&text));
        return known.ok_or_else(|| unknown("it is half-written, or in no known agent's format"));
    }
    Err(match (seen, objects) {
        (0, _) => ReadError::Empty(path.into()),
        (_, 0) => unknown("it is neither JSON nor a database"),
        _ => unknown("its records are in no known agent's format"),
    })
}
