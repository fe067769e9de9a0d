//! What segue records of a session by itself: its summary, and its checkpoint before a compaction.

use segue_handoff::{Budget, Context, Digest, Handoff, MIN_BUDGET, WorkingTree};
use segue_memory::{Author, Kind, Memory, Origin, distill};
use segue_repo::Checkout;
use segue_session::text::{clean, shortened};
use segue_store::Store;

use crate::handoff::no_conversation;
use crate::source::Source;
use crate::{Result, Segue};

const MAX_NEXT_BYTES: usize = 600;

impl Segue {
    /// A session has one summary, which a later call brings up to date. Says whether it is new.
    pub(super) fn record_summary(
        &self,
        store: &Store,
        session: Option<&str>,
    ) -> Result<(Memory, bool)> {
        let own = if session.is_some() { None } else { self.own_source()? };
        let source = own.map_or_else(|| self.select(session.unwrap_or("last")), Ok)?;
        let (handoff, goal, blank) = self.activity(&source, Kind::Change)?;
        let summary = Memory {
            text: distill::summary(&handoff, goal.as_deref()),
            commit: segue_repo::head(blank.project.root()),
            ..blank
        };
        store.revise(|all| {
            let earlier = all
                .of_session(source.name.as_str())?
                .into_iter()
                .find(|known| known.source.origin == Origin::Summary);
            match earlier {
                Some(known) if known.text == summary.text => Ok((known, false)),
                Some(known) => {
                    let Memory { text, source, commit, updated, .. } = summary;
                    let revised = Memory { text, source, commit, updated, ..known };
                    all.put(&revised)?;
                    Ok((revised, false))
                }
                None => Ok((all.add(summary)?, true)),
            }
        })
    }

    pub(crate) fn keep_automatic_checkpoint(&self, source: &Source) -> Result<()> {
        let Some(store) = self.store_to_refresh()? else { return Ok(()) };
        let (handoff, _, blank) = self.activity(source, Kind::Checkpoint)?;
        let next = handoff.requests.last().map(|request| shortened(&request.text, MAX_NEXT_BYTES));
        let text = format!(
            "Before a compaction of {}: {}",
            self.short_name(&source.name),
            distill::progress(&handoff)
        );
        Ok(store.keep_checkpoint(&source.name, &Memory { text, reason: next, ..blank })?)
    }

    /// The project's latest.
    pub(crate) fn automatic_checkpoint(&self, project: &Checkout) -> Result<Option<Memory>> {
        let (Some(store), mut all) = (self.store()?, Vec::new()) else { return Ok(None) };
        for checkout in self.checkouts_of(project, &store)? {
            all.extend(store.latest_checkpoint(checkout)?);
        }
        let Some(mut latest) = all.into_iter().max_by_key(|checkpoint| checkpoint.created) else {
            return Ok(None);
        };
        // Once its session has gone on, what was next then may have been done, or called off.
        let stored =
            latest.source.session.as_ref().map(|name| store.stored(name)).transpose()?.flatten();
        latest.reason.take_if(|_| {
            stored.is_some_and(|stored| stored.metadata.updated > Some(latest.created))
        });
        Ok(Some(latest))
    }

    /// With the session's goal, and a memory of it that lacks only its text.
    fn activity(&self, source: &Source, kind: Kind) -> Result<(Handoff, Option<String>, Memory)> {
        let (facts, parsed) = self.facts_in_chain(source, None)?;
        let short_name = &self.short_name(&source.name);
        let digest = Digest::of(&parsed.header, &facts)
            .ok_or_else(|| no_conversation(short_name, &parsed))?;
        let context = Context {
            session: &source.name,
            short_name,
            handle: short_name,
            working_tree: &WorkingTree::Unchecked(String::new()),
            running: false,
            remarks: &[],
            gaps: &[],
            budget: Budget::of_tokens(MIN_BUDGET),
        };
        let project = self.project_of_session(source, &parsed.header);
        self.require_open_to_memory(&project)?;
        let mut memory =
            Memory::new(kind, source.name.as_str(), Author::Heuristic, project, self.now);
        memory.source = segue_memory::Source {
            origin: Origin::Summary,
            session: Some(source.name.clone()),
            line: Some(parsed.last_line),
            ..Default::default()
        };
        Ok((segue_handoff::write(&digest, &context), facts.goal().map(clean), memory))
    }
}
