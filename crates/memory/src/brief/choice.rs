//! Which memories a brief has, and in what order.

use std::cmp::Ordering;

use jiff::Timestamp;

use super::item::BriefItem;
use crate::quota::{MAX_RULES, quota};
use crate::verdict::trust;
use crate::{Kind, Memory, MemoryScope, Named};

/// What the work in hand is, as far as that is known before the first prompt.
pub struct Situation<'a> {
    pub now: Timestamp,
    /// The files that the last session changed.
    pub files: &'a [String],
    /// The most pins that can fit.
    pub max_pins: usize,
}

/// A memory with its relevance.
struct Scored {
    memory: Memory,
    score: f32,
}

/// The pins, then the most relevant of each kind up to its quota, then more rules. `item_of` has to check a
/// memory's freshness, so it is called only for those.
pub fn choose(
    memories: Vec<Memory>,
    situation: &Situation<'_>,
    mut item_of: impl FnMut(&Memory) -> BriefItem,
) -> Vec<BriefItem> {
    let scored = |memory| Scored { score: relevance(&memory, situation), memory };
    let mut candidates = Vec::from_iter(memories.into_iter().map(scored));
    candidates.sort_by(Scored::best_first);

    let mut chosen = Vec::new();
    let mut more_rules = Vec::new();
    let mut pins = 0;
    let mut counts = [0; Kind::ALL.len()];
    for mut candidate in candidates {
        let Memory { kind, pinned, .. } = candidate.memory;
        let count = if pinned { &mut pins } else { &mut counts[kind as usize] };
        let limit = if pinned { situation.max_pins } else { quota(kind) };
        *count += 1;
        if *count <= limit {
            let item = item_of(&candidate.memory);
            candidate.score *= trust(item.freshness);
            chosen.push((candidate, item));
        } else if kind == Kind::Rule && !pinned && *count <= MAX_RULES {
            more_rules.push(candidate.memory);
        }
    }
    chosen.sort_by(|(a, _), (b, _)| Scored::best_first(a, b));
    chosen.into_iter().map(|(_, item)| item).chain(more_rules.iter().map(item_of)).collect()
}

impl Scored {
    fn best_first(a: &Self, b: &Self) -> Ordering {
        // An agent's pins must not crowd out the user's.
        let is_users_pin = |memory: &Memory| memory.pinned && memory.is_users();
        (b.memory.pinned.cmp(&a.memory.pinned))
            .then(is_users_pin(&b.memory).cmp(&is_users_pin(&a.memory)))
            .then(b.score.total_cmp(&a.score))
            .then(b.memory.updated.cmp(&a.memory.updated))
    }
}

fn relevance(memory: &Memory, situation: &Situation<'_>) -> f32 {
    let (worth, half_life_days) = match memory.kind {
        Kind::Checkpoint => (1.4, 60.0),
        Kind::Rule => (1.2, 2000.0),
        Kind::Preference => (0.9, 1000.0),
        Kind::Pitfall | Kind::Decision => (0.8, 240.0),
        Kind::OpenThread | Kind::Note => (0.8, 30.0),
        Kind::KnownIssue | Kind::Finding => (0.7, 120.0),
        Kind::Architecture => (0.6, 400.0),
        Kind::Question | Kind::Change | Kind::Commit => (0.5, 20.0),
    };
    let age_days = situation.now.duration_since(memory.updated).as_secs_f32().max(0.0) / 86_400.0;
    let is_at_hand = memory.anchors.iter().any(|anchor| situation.files.contains(&anchor.path))
        || matches!(memory.scope, MemoryScope::Branch(_));
    let boost = if is_at_hand { 1.6 } else { 1.0 };
    worth * (0.5 + 0.5 * memory.confidence as f32) / (1.0 + age_days / half_life_days) * boost
}
