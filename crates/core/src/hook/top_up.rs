//! What a session is told in passing: earlier work that bears on a prompt, and earlier fixes.

use std::ops::ControlFlow;

use foldhash::HashMap;
use jiff::Timestamp;
use segue_agents::Injection;
use segue_handoff::{Fix, Passage, cause_of, earlier_fix, earlier_work, is_substantive, typed};
use segue_search::{Card, Matcher, Query, Voice, bearing};
use segue_session::{Actor, Event};
use segue_store::{Error as StoreError, Lookup, SessionId, Stored};

use super::start::handed_on_key;
use super::{Hook, HookReply};
use crate::Result;
use crate::archive::hash;
use crate::search::MAX_UNINDEXED_BYTES;

/// How many of the newest sessions in each worktree or clone a prompt is compared with.
const MAX_SESSIONS: u32 = 1000;

const MAX_PASSAGES: usize = 2;

/// How much text that the index has not seen is gone through, the newest first.
const MAX_DIRECT_BYTES: u64 = 4 * MAX_UNINDEXED_BYTES;

/// How many sessions that met an error, in any project, are looked at.
const MAX_FIXES: u32 = 100;

impl Hook<'_> {
    pub(super) fn top_up(&self, prompt: &str) -> Result<HookReply> {
        let segue = self.segue;
        let query = Query::of_prompt(&typed(prompt).join("\n"));
        let store =
            if query.word_count() >= 2 && is_substantive(prompt) { segue.store()? } else { None };
        let Some(store) = store else { return Ok(HookReply::default()) };
        let (entries, told) =
            (segue.archived_here(&self.here, MAX_SESSIONS)?, store.told(&self.own)?);
        let family = store.stored(&self.own)?.and_then(|own| own.outline.origin);
        let is_news = |stored: &&Stored| {
            stored.name != self.own
                && stored.outline.parent.is_none()
                && (family.is_none() || stored.outline.origin != family)
                && !told.contains(&handed_on_key(&stored.name))
        };
        let sessions = entries.iter().filter_map(|entry| entry.stored.as_deref()).filter(is_news);
        let sessions: HashMap<u32, &Stored> =
            sessions.map(|stored| (stored.id.0, stored)).collect();
        if sessions.is_empty() {
            return Ok(HookReply::default());
        }

        let is_wanted = |session: SessionId| sessions.contains_key(&session.0);
        let mut found = store.matches(&Lookup {
            query: &query,
            is_wanted: &is_wanted,
            only_messages: true,
            limit: None,
        })?;
        let (mut matcher, mut bytes) = (Matcher::new(&query), 0);
        for row in found.unindexed.iter().rev().filter(|row| is_wanted(row.session)) {
            bytes += row.bytes;
            if bytes > MAX_DIRECT_BYTES {
                break;
            }
            store.read_cards(row.session, row.events.clone(), |card, text| {
                found.matches.extend(
                    card.voice.is_message().then(|| matcher.matching(card, text)).flatten(),
                );
                ControlFlow::Continue(())
            })?;
        }
        let leaves_work =
            found.unindexed.iter().map(|row| row.bytes).sum::<u64>() > 2 * MAX_UNINDEXED_BYTES;
        found.matches.retain(|found| sessions[&found.card.session].branch.is_live(found.card.line));

        let prose = |card: &Card| {
            let event = store.event(card)?;
            let parts = typed(&event.text).into_iter().filter(|_| event.actor == Actor::Main);
            Ok::<_, StoreError>(parts.map(str::to_owned).collect())
        };
        let messages = sessions.values().map(|stored| stored.extent.messages).sum();
        let mut bearings = bearing(&query, &found.matches, messages, prose)?;
        let mut seen = foldhash::HashSet::default();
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
            .map(|found| {
                let stored = sessions[&found.card.session];
                let time = Timestamp::from_second(found.card.time.into())
                    .ok()
                    .filter(|_| found.card.time > 0);
                Passage {
                    short_name: stored
                        .name
                        .shortened(entries.iter().map(|entry| &entry.name))
                        .to_owned(),
                    line: found.card.line,
                    age: segue
                        .now
                        .duration_since(time.or(stored.outline.updated).unwrap_or(segue.now)),
                    is_users: found.card.voice == Voice::Human,
                    text: found.passage,
                }
            })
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

    pub(super) fn earlier_fix(
        &self,
        line: &str,
        output: &str,
        has_failed: bool,
    ) -> Result<HookReply> {
        let segue = self.segue;
        let Some(cause) = cause_of(line, output, has_failed) else {
            return Ok(HookReply::default());
        };
        let Some(store) = segue.store()? else { return Ok(HookReply::default()) };
        let mut fixes = store.fixes(cause, MAX_FIXES)?;
        fixes.retain(|(stored, _)| stored.name != self.own);
        if fixes.is_empty() {
            return Ok(HookReply::default());
        }
        let here =
            segue.within(&self.here, fixes.iter().map(|(stored, _)| stored.clone()).collect())?;
        for (stored, lines) in
            fixes.iter().filter(|(stored, _)| here.iter().any(|entry| entry.name == stored.name))
        {
            let mut fix = Fix::new(*lines, stored.outline.cwd.as_deref().unwrap_or_default());
            store.read(
                stored,
                store.event_before(stored, lines.first, 0)?,
                &mut |event: Event<'_>| {
                    if stored.branch.is_live(event.line) {
                        fix.push(&event)
                    } else {
                        ControlFlow::Continue(())
                    }
                },
            )?;
            if fix.is_known() {
                let short_name = stored.name.shortened(&store.names()?);
                let age = segue.now.duration_since(stored.outline.updated.unwrap_or(segue.now));
                let injection = (self.is_first_to_tell(&[hash(&("fix", cause))]) == Some(true))
                    .then(|| Injection {
                        text: earlier_fix(&fix, short_name, age),
                        notice: format!(
                            "segue showed the agent how {short_name} fixed the same error."
                        ),
                    });
                return Ok(HookReply { injection, leaves_work: false });
            }
        }
        Ok(HookReply::default())
    }
}
