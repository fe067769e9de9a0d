//! Tells a session of earlier work that clearly bears on its prompt.

use std::ops::ControlFlow;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use segue_agents::Injection;
use segue_handoff::{Passage, earlier_work, is_substantive, typed};
use segue_search::{Bearing, Card, Match, Matcher, Query, Voice, bearing};
use segue_session::Actor;
use segue_store::{Lookup, SessionId, Store, Stored};

use super::start::handed_on_key;
use super::{Hook, HookReply};
use crate::archive::hash;
use crate::search::MAX_UNINDEXED_BYTES;
use crate::{Error, Result};

const MAX_PASSAGES: usize = 2;

/// How much text that the index has not seen is gone through, the newest first.
const MAX_DIRECT_BYTES: u64 = 4 * MAX_UNINDEXED_BYTES;

impl Hook<'_> {
    pub(super) fn top_up(&self, prompt: &str) -> Result<HookReply> {
        let segue = self.segue;
        let query = Query::of_prompt(&typed(prompt).join("\n"));
        let store =
            if query.word_count() >= 2 && is_substantive(prompt) { segue.store()? } else { None };
        let Some(store) = store else { return Ok(HookReply::default()) };
        let (own, mut sessions) = (store.stored(&self.own)?, HashSet::default());
        for place in segue.places_of(&self.here, &store)? {
            sessions.extend(store.ids_in(place)?);
        }
        sessions.retain(|session| own.as_ref().is_none_or(|own| own.id != *session));
        let (matches, leaves_work) = messages_with(&query, &sessions, &store)?;

        let (told, family) = (store.told(&self.own)?, own.and_then(|own| own.outline.origin));
        let mut sources = HashMap::default();
        let prose = |card: &Card| {
            let is_news = |stored: &Stored| {
                stored.branch.is_live(card.line)
                    && (family.is_none() || stored.outline.origin != family)
                    && !told.contains(&handed_on_key(&stored.name))
            };
            let stored = store.with_id(SessionId(card.session))?.filter(is_news);
            let Some(stored) = segue
                .within(&self.here, Vec::from_iter(stored))?
                .pop()
                .and_then(|entry| entry.stored)
            else {
                return Ok::<_, Error>(Vec::new());
            };
            sources.insert(card.session, stored);
            let event = store.event(card)?;
            Ok(typed(&event.text)
                .into_iter()
                .filter(|_| event.actor == Actor::Main)
                .map(str::to_owned)
                .collect())
        };
        let (mut bearings, mut seen) =
            (bearing(&query, &matches, sessions.len(), prose)?, HashSet::default());
        bearings.retain(|found| seen.insert(hash(&found.passage)));
        bearings.truncate(MAX_PASSAGES);
        // Each stands for its topic, so if one was told before, so was the topic.
        let keys: Vec<u64> =
            bearings.iter().map(|found| hash(&("message", found.card.hash))).collect();
        if keys.is_empty() || self.is_first_to_tell(&keys) != Some(true) {
            return Ok(HookReply { injection: None, leaves_work });
        }
        let passages: Vec<Passage> = bearings
            .into_iter()
            .map(|found| self.passage(&sources[&found.card.session], found))
            .collect();
        let pointers: Vec<String> = passages
            .iter()
            .map(|passage| format!("{} {}", passage.short_name, passage.line))
            .collect();
        let notice = format!("segue pointed the agent to earlier work: {}.", pointers.join(", "));
        Ok(HookReply {
            injection: Some(Injection { text: earlier_work(&passages), notice }),
            leaves_work,
        })
    }

    fn passage(&self, stored: &Stored, Bearing { card, passage }: Bearing) -> Passage {
        let (now, time) = (
            self.segue.now,
            Timestamp::from_second(card.time.into()).ok().filter(|_| card.time > 0),
        );
        Passage {
            short_name: self.segue.short_name(&stored.name),
            line: card.line,
            age: now.duration_since(time.or(stored.outline.updated).unwrap_or(now)),
            is_users: card.voice == Voice::Human,
            text: passage,
        }
    }
}

/// These sessions' messages that have any of the words, and whether the index is far behind.
fn messages_with(
    query: &Query,
    sessions: &HashSet<SessionId>,
    store: &Store,
) -> Result<(Vec<Match>, bool)> {
    let is_wanted = |session| sessions.contains(&session);
    let mut found = store.matches(&Lookup {
        query,
        is_wanted: &is_wanted,
        only_messages: true,
        limit: None,
    })?;
    let (mut matcher, mut bytes) = (Matcher::new(query), 0);
    for row in found.unindexed.iter().rev().filter(|row| is_wanted(row.session)) {
        bytes += row.bytes;
        if bytes > MAX_DIRECT_BYTES {
            break;
        }
        store.read_cards(row.session, row.events.clone(), |card, text| {
            found
                .matches
                .extend(card.voice.is_message().then(|| matcher.matching(card, text)).flatten());
            ControlFlow::Continue(())
        })?;
    }
    let unindexed: u64 = found.unindexed.iter().map(|row| row.bytes).sum();
    Ok((found.matches, unindexed > 2 * MAX_UNINDEXED_BYTES))
}
