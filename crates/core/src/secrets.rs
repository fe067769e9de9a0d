//! Lists the secrets that are lying in the agents' transcripts, so that they can be rotated.
//!
//! The archive has none, so the transcripts themselves are read. A secret is held only in memory, to
//! tell it from the others.

use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use jiff::Timestamp;
use schemars::JsonSchema;
use segue_agents::{ReadError, Transcript};
use segue_history::{Budget, History, Progress, Result, Session, threads};
use segue_session::text::printable;
use segue_session::{Event, Line, Schema, SessionName, secrets_in};
use serde::Serialize;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Secrets {
    /// Each secret once: first those that are certain, and then the most recently seen.
    pub secrets: Vec<FoundSecret>,
    /// How many transcripts were searched.
    pub transcripts: usize,
    /// How many could not be read. A warning names each.
    pub unreadable: usize,
}

impl Schema for Secrets {
    const NAME: &'static str = "segue.secrets/1";
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct FoundSecret {
    /// What it seems to be, such as "GitHub token" or "password".
    pub kind: &'static str,
    /// At most a quarter of its characters, from its ends.
    pub masked: String,
    /// Its own shape shows that it is a credential. Otherwise only what stands around it does.
    pub certain: bool,
    /// Where it first appeared in each session that has it, the earliest first.
    pub sightings: Vec<Sighting>,
    /// When it last appeared, in RFC 3339.
    #[schemars(with = "Option<String>")]
    pub last_seen: Option<Timestamp>,
}

/// A secret's first appearance in one session.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Sighting {
    pub session: SessionName,
    pub line: Line,
    /// In RFC 3339. Null if the transcript records no time.
    #[schemars(with = "Option<String>")]
    pub time: Option<Timestamp>,
    /// The newest file of the session's transcript.
    pub path: String,
}

/// The secrets of one transcript or of several, each under its text.
type Found = HashMap<String, FoundSecret>;

/// Searches the transcripts of the current project, or of `all` projects.
pub fn secrets(history: &History, all: bool, progress: &dyn Progress) -> Result<Secrets> {
    let view = history.view();
    history.with_store(|| {
        let selection = view.selection(all);
        if !all {
            // Only the archive knows the sessions that began elsewhere and changed this project's files.
            history.refresh(&selection, &Budget { progress, ..Budget::unlimited() })?;
        }
        let sessions = view.sessions(&selection)?;
        let mut found = Found::default();
        let (mut transcripts, mut unreadable) = (0, 0);
        for (session, own) in search_each(sessions.iter(), progress) {
            match own {
                Ok(own) if own.is_empty() || !is_excluded(history, session)? => {
                    transcripts += 1;
                    own.into_iter().for_each(|(text, secret)| add(&mut found, text, secret));
                }
                Ok(_) => {}
                Err(error) => {
                    unreadable += 1;
                    view.invocation.warn(error);
                }
            }
        }
        Ok(Secrets { secrets: in_order(found), transcripts, unreadable })
    })
}

/// Only reading a session that is not archived shows whether it changed an excluded file.
fn is_excluded(history: &History, session: &Session) -> Result<bool> {
    let view = history.view();
    if session.is_current() {
        return Ok(false);
    }
    view.source_of(session)?.map_or(Ok(true), |source| view.is_excluded_source(&source))
}

/// Searches the sessions that have a transcript, on every core. The results are in order of name.
fn search_each<'a>(
    sessions: impl Iterator<Item = &'a Session>,
    progress: &dyn Progress,
) -> Vec<(&'a Session, std::result::Result<Found, ReadError>)> {
    let queue = Vec::from_iter(
        sessions.filter_map(|session| Some((session, session.transcript.as_ref()?))),
    );
    progress.begin("Searching", queue.iter().map(|(session, _)| session.size()).sum());
    let queue = Mutex::new(queue.into_iter());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        let results = std::iter::from_fn(next).map(|(session, transcript)| {
            let found = search(transcript);
            progress.advance(session.size());
            (session, found)
        });
        Vec::from_iter(results)
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let workers = Vec::from_iter((0..threads()).map(|_| scope.spawn(work)));
        let join = |worker: std::thread::ScopedJoinHandle<'_, _>| {
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        workers.into_iter().flat_map(join).collect()
    });
    results.sort_by_key(|(session, _)| &session.name);
    results
}

/// Every event counts, live or not, since a rewind takes nothing out of the file.
fn search(transcript: &Transcript) -> std::result::Result<Found, ReadError> {
    let mut found = Found::default();
    let parsed = segue_agents::read(transcript, &mut |event: Event<'_>| {
        let text = printable(&event.text);
        for secret in secrets_in(&text) {
            let value = &text[secret.range];
            let sighting = Sighting {
                session: transcript.name.clone(),
                line: event.line,
                time: event.time,
                path: transcript.path.to_string_lossy().into_owned(),
            };
            let secret = FoundSecret {
                kind: secret.kind,
                masked: masked(value),
                certain: secret.is_certain,
                sightings: vec![sighting],
                last_seen: event.time,
            };
            add(&mut found, identity(value), secret);
        }
        ControlFlow::Continue(())
    })?;
    let session_time = parsed.header.updated.or(parsed.header.started);
    for secret in found.values_mut() {
        secret.last_seen = secret.last_seen.or(session_time);
        secret.sightings[0].time = secret.sightings[0].time.or(session_time);
    }
    Ok(found)
}

/// The text by which two appearances are known for one secret, however each was wrapped or escaped.
fn identity(value: &str) -> String {
    value.replace("\\n", "").replace(|c: char| c.is_whitespace() || c == '\\', "")
}

/// Adds a secret that was seen in one session, after all that was seen of it before.
fn add(found: &mut Found, identity: String, secret: FoundSecret) {
    let Some(known) = found.get_mut(&identity) else {
        found.insert(identity, secret);
        return;
    };
    if secret.certain && !known.certain {
        (known.kind, known.certain) = (secret.kind, true);
    }
    known.last_seen = known.last_seen.max(secret.last_seen);
    known.sightings.extend(secret.sightings);
    if let [.., before, last] = &known.sightings[..]
        && before.session == last.session
    {
        known.sightings.pop();
    }
}

fn in_order(found: Found) -> Vec<FoundSecret> {
    let mut secrets = Vec::from_iter(found.into_values());
    for secret in &mut secrets {
        secret.sightings.sort_by_key(|sighting| (sighting.time.is_none(), sighting.time));
    }
    secrets.sort_by_cached_key(|secret| {
        let Sighting { session, line, .. } = &secret.sightings[0];
        (!secret.certain, Reverse(secret.last_seen), session.clone(), *line, secret.masked.clone())
    });
    secrets
}

/// Enough of a secret for its owner to know which it is, and too little to guess the rest.
fn masked(value: &str) -> String {
    if value.starts_with("-----BEGIN") {
        return "-----BEGIN…".into();
    }
    let characters = Vec::from_iter(value.chars().filter(|c| !c.is_whitespace()));
    let (start, end) = match characters.len() {
        ..8 => (0, 0),
        8..16 => (1, 0),
        16..32 => (2, 2),
        32..48 => (4, 4),
        48.. => (8, 4),
    };
    let ends = [&characters[..start], &['…'], &characters[characters.len() - end..]];
    ends.concat().into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::masked;

    #[test]
    fn a_mask_shows_at_most_a_quarter() {
        for length in 1..200 {
            let shown = masked(&"é".repeat(length)).matches('é').count();
            assert!(shown * 4 <= length && shown <= 12, "{shown} of {length}");
        }
    }
}
