//! Takes back another machine's forgetting of a session that has since gone on here.

use std::ops::ControlFlow;

use foldhash::{HashMap, HashSet};
use segue_agents::{Transcript, read_header};
use segue_session::{LineRange, SessionName};
use segue_store::{Seen, Store, Tombstone};

use crate::{History, Result, Selection, Session, Source};

impl History {
    /// Lifts the tombstones of such sessions and their subagents, so that a refresh archives them again.
    /// Returns the sessions. One that was forgotten on this machine stays so.
    pub fn revive_continued(&self, store: &Store) -> Result<Vec<SessionName>> {
        let view = self.view();
        let mut tombstones = store.tombstones()?;
        let mut covers = foreign_covers(&tombstones);
        if covers.is_empty() {
            return Ok(Vec::new());
        }
        let mut forgotten = view.candidates(&Selection::All)?.forgotten;
        forgotten.retain(|session| covers.contains_key(&session.name));
        let mut continued = Vec::new();
        for session in &forgotten {
            if let Some((transcript, seen)) =
                session.transcript.as_ref().zip(covers.remove(&session.name))
                && view.has_gone_on(session, store)?
                && has_more(transcript, &seen)
            {
                continued.push(session.name.clone());
            }
        }
        if continued.is_empty() {
            return Ok(continued);
        }

        let names = with_subagents(&continued, &forgotten);
        tombstones.retain(|tombstone| names.contains(&tombstone.session));
        for tombstone in &mut tombstones {
            tombstone.seen = None;
        }
        store.keep_tombstones(&tombstones)?;
        store.revive(&Vec::from_iter(names))?;
        Ok(continued)
    }
}

/// What the tombstones in force have seen, for each session that only other machines have forgotten.
fn foreign_covers(tombstones: &[Tombstone]) -> HashMap<SessionName, Seen> {
    let mut covers = HashMap::<_, Seen>::default();
    let mut own = Vec::new();
    for Tombstone { session, seen, is_own, .. } in tombstones {
        match seen {
            Some(_) if *is_own => own.push(session),
            Some(seen) => covers.entry(session.clone()).or_default().merge(seen),
            None => {}
        }
    }
    for session in own {
        covers.remove(session);
    }
    covers
}

/// Whether a transcript has an event that was not seen. One that cannot be read has none.
fn has_more(transcript: &Transcript, seen: &Seen) -> bool {
    let mut has_more = false;
    let source = Source::of_transcript(transcript.clone());
    let _ = source.read_redacted(
        LineRange::ALL,
        |_| true,
        |event| {
            has_more |= !seen.has(&event);
            if has_more { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        },
    );
    has_more
}

/// These sessions, with those of the `others` that are their subagents at any depth.
fn with_subagents(sessions: &[SessionName], others: &[Session]) -> HashSet<SessionName> {
    let parent_of = |session: &Session| {
        let parent = read_header(session.transcript.as_ref()?).ok()?.parent?;
        Some((session.name.clone(), SessionName::new(session.name.agent(), &parent)))
    };
    let parents = Vec::from_iter(others.iter().filter_map(parent_of));
    let mut names = HashSet::from_iter(sessions.iter().cloned());
    while let Some((subagent, _)) = parents
        .iter()
        .find(|(subagent, parent)| names.contains(parent) && !names.contains(subagent))
    {
        names.insert(subagent.clone());
    }
    names
}
