//! Decides which of a remote's bundles are to be rewritten.

use foldhash::HashSet;
use segue_session::SessionName;

use super::cache::KnownBundle;
use super::contents::{ItemId, RemoteContents};
use super::item::Item;

/// A machine joins its small bundles once it has this many, which keeps the listing short.
const MAX_SMALL_BUNDLES: usize = 32;
const SMALL_BYTES: u64 = 1 << 20;

/// What a rewrite has to be told, because it follows from payloads.
pub(crate) struct Cleanup<'a> {
    /// The sessions whose text is to go.
    pub(crate) forgotten: &'a HashSet<SessionName>,
    /// The sessions whose [rival](RemoteContents::rivals) states may hold work that is nowhere else.
    pub(crate) unmerged: &'a HashSet<SessionName>,
    /// A payload as today's rules redact it, with no more in it than its item names. `None` if it is damaged.
    pub(crate) scrub: fn(&Item, &[u8]) -> Option<Vec<u8>>,
}

/// A bundle that is to be deleted, once some of its items are in a new one.
pub(super) struct Rewrite {
    pub(super) name: String,
    pub(super) kept: Vec<ItemId>,
    /// It holds text that must not stay.
    pub(super) is_urgent: bool,
}

/// Each bundle that holds what was forgotten, or text that can be redacted better, whoever wrote it.
/// Those of this `writer` are also rewritten when they are many or mostly outdated.
pub(super) fn plan_rewrites(
    bundles: &[KnownBundle],
    contents: &RemoteContents,
    cleanup: &Cleanup<'_>,
    writer: &str,
) -> Vec<Rewrite> {
    let needed = contents.needed(cleanup.unmerged);
    let is_own = |bundle: &KnownBundle| bundle.name.starts_with(writer);
    let is_small = |bundle: &KnownBundle| is_own(bundle) && bundle.bytes < SMALL_BYTES;
    let has_many_small =
        bundles.iter().filter(|bundle| is_small(bundle)).count() >= MAX_SMALL_BUNDLES;

    let mut rewrites = Vec::new();
    for (number, bundle) in bundles.iter().enumerate() {
        let mut kept = Vec::new();
        let mut kept_bytes = 0;
        let mut is_urgent = false;
        for (index, header) in bundle.items.iter().enumerate() {
            let id = ItemId { bundle: number, index };
            let is_needed = needed.contains(&id);
            let is_forgotten =
                header.item.text_of().is_some_and(|session| cleanup.forgotten.contains(session));
            let needs_scrub = contents.needs_scrub(header);
            if is_forgotten || (!is_needed && (needs_scrub || header.is_second_hand)) {
                is_urgent = true;
            } else if is_needed || !is_own(bundle) {
                // What seems unneeded in another machine's may be the start of something that it is still sending.
                kept.push(id);
                kept_bytes += u64::from(header.bytes);
                is_urgent |= needs_scrub;
            }
        }
        let is_wasteful = is_own(bundle) && bundle.bytes > 2 * kept_bytes + SMALL_BYTES;
        if is_urgent || is_wasteful || (has_many_small && is_small(bundle)) {
            rewrites.push(Rewrite { name: bundle.name.clone(), kept, is_urgent });
        }
    }
    rewrites
}
