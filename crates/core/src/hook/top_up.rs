//! Tells a session of a memory or of earlier work that clearly bears on its prompt.

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use segue_agents::Injection;
use segue_handoff::{Passage, earlier_work, is_substantive, typed};
use segue_memory::Fit;
use segue_memory::{Item, lines, reminder};
use segue_memory::{Memory, Scope, Status};
use segue_search::{Bearing, DocumentMetadata, EventKind, Match, Query, bearing};
use segue_session::Actor;
use segue_store::{
    BacklogLimit, Lookup, MAX_UNINDEXED_BYTES, SessionId, Sessions, Store, StoredSession,
};

use super::start::handed_on_key;
use super::{Hook, HookReply};
use crate::{Error, Result};
use segue_memory::recall;
use segue_memory::{Judge, Recalled, told_key};
use segue_session::hash;

const MAX_PASSAGES: usize = 2;
const MAX_MEMORIES: usize = 3;
const MAX_OF_A_KIND: usize = 2;

/// A further memory must score this share of the first.
const RUNNER_UP: f32 = 0.7;

/// How much text that the index has not seen is gone through, the newest first.
const MAX_DIRECT_BYTES: u64 = 4 * MAX_UNINDEXED_BYTES;

impl Hook<'_> {
    pub(super) fn top_up(&self, prompt: &str) -> Result<HookReply> {
        let query = Query::of_prompt(&typed(prompt).join("\n"));
        let store = if query.word_count() > 0 && is_substantive(prompt) {
            self.history.view().store()?
        } else {
            None
        };
        let Some(store) = store else { return Ok(HookReply::default()) };
        let told = store.told(&self.own)?;
        // A memory was written to be read, so it goes before what a session happened to say.
        match self.memories_that_bear(&query, &told)? {
            Some(reply) => Ok(reply),
            None if query.word_count() >= 2 => self.earlier_work(&query, &store, &told),
            None => Ok(HookReply::default()),
        }
    }

    /// `None` if none does, and no injection if the session knows them.
    fn memories_that_bear(&self, query: &Query, told: &[u64]) -> Result<Option<HookReply>> {
        let (history, mut judge) = (self.history, Judge::new(self.history));
        let reach = history.view().scope_around(self.here.clone())?;
        let bears = |memory: &Memory, fit: &Fit| {
            let holds_here = !memory.kind.is_directive()
                || memory.scope != Scope::Project
                || reach.is_here(&memory.project);
            fit.bears()
                && holds_here
                && memory.status == Status::Active
                && memory.source.session.as_ref() != Some(&self.own)
        };
        let mut found = recall(
            history.view(),
            (query, Default::default()),
            (&reach, false),
            2 * MAX_MEMORIES,
            bears,
            &mut judge,
        )?;
        let Some(best) = found.first().map(|best| best.fit.score) else { return Ok(None) };
        found.retain(|other| other.fit.score >= RUNNER_UP * best);
        found.sort_by_key(|found| !found.memory.pinned);
        let mut items: Vec<Item> = Vec::new();
        for (index, Recalled { memory, verdict, neighbour, .. }) in
            found.iter().enumerate().take(MAX_MEMORIES)
        {
            let of_kind =
                found[..index].iter().filter(|earlier| earlier.memory.kind == memory.kind).count();
            items.extend((of_kind < MAX_OF_A_KIND).then(|| {
                Item::new(memory, verdict, neighbour.as_deref(), history.view().invocation.now)
            }));
        }
        items.retain(|item| !told.contains(&told_key(item)));
        let keys: Vec<u64> = items.iter().map(told_key).collect();
        let injection =
            (!keys.is_empty() && self.is_first_to_tell(&keys) == Some(true)).then(|| {
                let ids: Vec<&str> = items.iter().map(|item| item.id.as_str()).collect();
                Injection {
                    text: reminder("memories that may bear on this", &lines(&items)),
                    notice: format!("segue reminded the agent of {}.", ids.join(", ")),
                }
            });
        Ok(Some(HookReply { injection, leaves_work: judge.is_behind }))
    }

    fn earlier_work(&self, query: &Query, store: &Store, told: &[u64]) -> Result<HookReply> {
        let history = self.history;
        let (own, mut sessions) = (store.stored(&self.own)?, HashSet::default());
        for checkout in history.view().member_checkouts(&self.here, store)?.into_keys() {
            sessions.extend(store.ids_in(checkout)?);
        }
        sessions.retain(|session| own.as_ref().is_none_or(|own| own.id != *session));
        let (matches, leaves_work) = messages_with(query, &sessions, store)?;

        let family = own.and_then(|own| own.metadata.origin);
        let mut sources = HashMap::default();
        let prose = |document: &DocumentMetadata| {
            let is_news = |stored: &StoredSession| {
                stored.branch.is_live(document.line)
                    && (family.is_none() || stored.metadata.origin != family)
                    && !told.contains(&handed_on_key(&stored.name))
            };
            let stored = store.with_id(SessionId(document.session))?.filter(is_news);
            let Some(stored) = stored else { return Ok::<_, Error>(Vec::new()) };
            if !history.view().is_in_project(&stored, &self.here)? {
                return Ok(Vec::new());
            }
            sources.insert(document.session, stored);
            let event = store.event(document)?;
            Ok(typed(&event.text)
                .into_iter()
                .filter(|_| event.actor == Actor::Main)
                .map(str::to_owned)
                .collect())
        };
        let (mut bearings, mut seen) =
            (bearing(query, &matches, sessions.len(), prose)?, HashSet::default());
        bearings.retain(|found| seen.insert(hash(&found.passage)));
        bearings.truncate(MAX_PASSAGES);
        // Each stands for its topic, so if one was told before, so was the topic.
        let keys: Vec<u64> =
            bearings.iter().map(|found| hash(&("message", found.document.hash))).collect();
        if keys.is_empty() || self.is_first_to_tell(&keys) != Some(true) {
            return Ok(HookReply { injection: None, leaves_work });
        }
        let passages: Vec<Passage> = bearings
            .into_iter()
            .map(|found| self.passage(&sources[&found.document.session], found))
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

    fn passage(&self, stored: &StoredSession, Bearing { document, passage }: Bearing) -> Passage {
        let (now, time) = (
            self.history.view().invocation.now,
            Timestamp::from_second(document.time.into()).ok().filter(|_| document.time > 0),
        );
        Passage {
            short_name: self.history.view().short_name(&stored.name),
            line: document.line,
            age: now.duration_since(time.or(stored.metadata.updated).unwrap_or(now)),
            is_users: document.event_kind == EventKind::Human,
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
    let ids: Vec<SessionId> = sessions.iter().copied().collect();
    let index = store.index(Sessions::Only(&ids))?;
    let backlog = BacklogLimit { bytes: MAX_DIRECT_BYTES, until: None };
    let found = index.matches(&Lookup { query, only_messages: true, limit: None, backlog })?;
    Ok((found.matches, index.unindexed_bytes() > 2 * MAX_UNINDEXED_BYTES))
}
