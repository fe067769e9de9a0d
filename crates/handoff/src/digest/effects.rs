//! What a session did outside its working tree.

use super::Digest;
use crate::facts::{Effect, Place};

impl<'a> Digest<'a> {
    /// Oldest first.
    pub(crate) fn effects(&self) -> Vec<&'a Effect> {
        let mut effects: Vec<&Effect> = self.facts.effects.iter().collect();
        effects.sort_by_key(|effect| &effect.place);
        effects
    }

    /// The address of the pull request that the session last opened or worked on, and the call that shows it.
    pub(crate) fn pull_request(&self) -> Option<(&'a Place, &'a str)> {
        self.effects().into_iter().rev().find_map(|effect| {
            let (_, address) = effect.evidence.as_ref()?;
            address.contains("/pull/").then_some((&effect.place, address.as_str()))
        })
    }
}
