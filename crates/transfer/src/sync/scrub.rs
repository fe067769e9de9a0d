//! Redacts a payload of the remote again, without the store. So any machine can do it, for any project.

use segue_session::Redacted;
use segue_store::records::Revision;

use super::sessions::{redact_details, redact_events};
use super::syncer::to_json;
use crate::remote::Item;

/// The payload as today's rules redact it, with only the revisions that its item names. `None` if it is damaged.
pub(super) fn scrub(item: &Item, payload: &[u8]) -> Option<Vec<u8>> {
    match item {
        Item::Events { .. } | Item::Superseded { .. } => redact_events(payload),
        Item::Session { .. } => redact_details(payload),
        Item::Memory { revisions: hashes, .. } => {
            let mut revisions: Vec<Revision> = serde_json::from_slice(payload).ok()?;
            revisions.retain(|revision| hashes.contains(&revision.hash));
            Some(to_json(&Redacted::again(revisions)))
        }
        Item::Fact { .. }
        | Item::Forgotten(_)
        | Item::ForgottenMemory(_)
        | Item::Tombstone { .. }
        | Item::Lifted { .. }
        | Item::ForgottenRevisions { .. } => Some(payload.to_vec()),
    }
}
