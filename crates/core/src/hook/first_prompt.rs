//! Gives a session the rest of the work that it had a recap of, if its first prompt takes that work up.

use segue_agents::Injection;
use segue_handoff::{Budget, Context, Digest, Remark, WorkingTree, is_substantive};
use segue_session::{SessionName, hash};

use super::Hook;
use super::start::handed_on_key;
use crate::Result;
use crate::working_tree::has_moved_on;
use segue_history::chain::facts_in_chain;
use segue_history::projects::folder_now;

impl Hook<'_> {
    /// It must be the first to ask for transcripts.
    pub(super) fn first_prompt(&self, prompt: &str) -> Result<Option<Injection>> {
        let history = self.history;
        let Some(store) = history.view().store()? else { return Ok(None) };
        let told = store.told(&self.own)?;
        let answered = hash(&"first prompt");
        if !told.contains(&hash(&"recap")) || told.contains(&answered) {
            return Ok(None);
        }
        let catalog = crate::brief::newest_sessions(history.view())?;
        let mut names = catalog.iter().map(|entry| &entry.name);
        let recapped = names.find(|name| told.contains(&recap_keys(name)[1]));
        let Some(source) = recapped.map(|name| history.view().source(name)).transpose()?.flatten()
        else {
            self.is_first_to_tell(&[answered]);
            return Ok(None);
        };
        // Exclusions may have changed since the start.
        let candidates = crate::brief::candidates(history.view(), &catalog)?;
        let listed = candidates.iter().find(|preview| preview.session.name == source.name);
        let (facts, parsed) = facts_in_chain(history.view(), &source, None)?;
        let digest = Digest::of(&parsed.header, &facts);
        let Some((preview, digest)) =
            listed.zip(digest.filter(|digest| digest.is_resumed_by(prompt)))
        else {
            // A greeting leaves the question open.
            if is_substantive(prompt) {
                self.is_first_to_tell(&[answered]);
            }
            return Ok(None);
        };
        if self.is_first_to_tell(&[answered, handed_on_key(&source.name)]) != Some(true) {
            return Ok(None);
        }
        let short_name = history.view().short_name(&source.name);
        let folder = folder_now(history.view(), &source, &parsed.header).unwrap_or_default();
        let mut remarks = source.remarks();
        if has_moved_on(&digest, &folder, preview.updated, &self.here) {
            remarks.push(Remark::CodeChanged);
        }
        let context = Context {
            session: &source.name,
            short_name: &short_name,
            handle: &history.view().handle(&source),
            working_tree: &WorkingTree::Unchecked("not checked against git".into()),
            running: false,
            remarks: &remarks,
            gaps: &parsed.diagnostics.shortfalls(),
            budget: Budget {
                tokens: history.view().invocation.preferences().brief_budget.unwrap_or(usize::MAX),
                bytes: self.cap(),
            },
        };
        let handoff = segue_handoff::write(&digest, &context);
        let notice =
            format!("segue gave the agent the work of {short_name} ({} tokens).", handoff.tokens);
        Ok(Some(Injection { text: handoff.markdown, notice }))
    }
}

/// Say that the session got a recap at its start, and of which session.
pub(super) fn recap_keys(session: &SessionName) -> [u64; 2] {
    [hash(&"recap"), hash(&("recap", session))]
}
