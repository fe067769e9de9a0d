//! Finds the live branch in a transcript whose records name their parents.

use segue_session::{Line, LineRange, Liveness, ParseResult};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// The tree of a transcript's records.
///
/// It keeps sixteen bytes per record: ids as hashes, and a parent only if it is not the record
/// before. Links are followed at the end, since a parent can be written after its child.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    /// A node's index and its parent's id, or `None` for a root.
    jumps: Vec<(u32, Option<u64>)>,
}

#[derive(Serialize, Deserialize)]
struct Node {
    id: u64,
    line: Line,
    role: Role,
}

/// What a record means for the live branch.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Role {
    /// Off the live path, it and all below it were rewound.
    Opening,
    /// Off the live path, it is a sibling of a live record, as parallel calls are.
    Message,
    /// Like a message, but may be appended anywhere, so it says nothing of where the session ended.
    Bookkeeping,
}

/// The parent that a record names.
pub(crate) enum Parent<'a> {
    /// The record with this id or, if there is none, the one before.
    Id(&'a str),
    Previous,
    /// The record is a root: the session restarted here.
    None,
}

impl Tree {
    pub(crate) fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub(crate) fn add(&mut self, id: &str, parent: Parent<'_>, line: Line, role: Role) {
        let index = self.nodes.len() as u32;
        match parent {
            Parent::Previous => {}
            Parent::None => self.jumps.push((index, None)),
            Parent::Id(parent) => {
                let parent = xxh3_64(parent.as_bytes());
                if self.nodes.last().is_none_or(|previous| previous.id != parent) {
                    self.jumps.push((index, Some(parent)));
                }
            }
        }
        self.nodes.push(Node { id: xxh3_64(id.as_bytes()), line, role });
    }

    /// Keeps the link of a line that did not parse, if it was torn after its parent's id, which
    /// follows `key`. Its child then falls back on it, and a rewind that it began still counts.
    pub(crate) fn salvage(&mut self, torn: &str, key: &str, line: Line) {
        if let Some((parent, _)) = torn.split_once(key).and_then(|(_, rest)| rest.split_once('"')) {
            self.add(&line.to_string(), Parent::Id(parent), line, Role::Bookkeeping);
        }
    }

    /// Marks each record that was written again, and each rewound one with the unchained lines after it.
    pub(crate) fn mark(&self, parsed: &mut ParseResult) {
        let (originals, parents) = self.links();
        let live = self.live_path(&originals, &parents);
        let mut rewound = vec![false; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            if originals[index] as usize != index {
                parsed.branch.mark(LineRange::one(node.line), Liveness::Repeated);
            } else if !live[index]
                && (node.role == Role::Opening || rewound[parents[index] as usize])
            {
                rewound[index] = true;
                let last =
                    self.nodes.get(index + 1).map_or(parsed.last_line, |next| next.line.previous());
                parsed.branch.mark(LineRange { first: node.line, last }, Liveness::Rewound);
            }
        }
    }

    /// For each node, the first with its id, and its parent. A root is its own parent.
    fn links(&self) -> (Vec<u32>, Vec<u32>) {
        let mut by_id: Vec<(u64, u32)> = self.nodes.iter().map(|node| node.id).zip(0..).collect();
        by_id.sort_unstable();
        let mut originals = vec![0; by_id.len()];
        for copies in by_id.chunk_by(|a, b| a.0 == b.0) {
            for (_, index) in copies {
                originals[*index as usize] = copies[0].1;
            }
        }
        let mut parents: Vec<u32> =
            (0..originals.len()).map(|index| originals[index.saturating_sub(1)]).collect();
        for &(index, id) in &self.jumps {
            let find = |id| {
                by_id
                    .get(by_id.partition_point(|entry| entry.0 < id))
                    .filter(|entry| entry.0 == id && entry.1 != index)
            };
            if let Some(parent) = id.map_or(Some(index), |id| find(id).map(|entry| entry.1)) {
                parents[index as usize] = parent;
            }
        }
        (originals, parents)
    }

    fn live_path(&self, originals: &[u32], parents: &[u32]) -> Vec<bool> {
        let mut live = vec![false; self.nodes.len()];
        let can_be_leaf = |index: &usize| {
            self.nodes[*index].role != Role::Bookkeeping && originals[*index] as usize == *index
        };
        let mut at = (0..self.nodes.len()).rfind(can_be_leaf);
        let mut earliest = usize::MAX;
        while let Some(index) = at {
            live[index] = true;
            earliest = earliest.min(index);
            at = match parents[index] as usize {
                parent if parent == index => None,
                // A cycle: carry on in file order from the earliest record that it reached.
                parent if live[parent] => earliest.checked_sub(1),
                parent => Some(parent),
            };
        }
        live
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each record is its id, its parent's id, and `!` if it opens a turn.
    fn rewound(records: &str) -> Vec<u32> {
        let mut tree = Tree::default();
        let mut parsed = ParseResult::default();
        for record in records.split(' ') {
            parsed.last_line = parsed.last_line.next();
            let role = if record.ends_with('!') { Role::Opening } else { Role::Message };
            tree.add(&record[..1], Parent::Id(&record[1..2]), parsed.last_line, role);
        }
        tree.mark(&mut parsed);
        (1..=parsed.last_line.0).filter(|&line| !parsed.branch.is_live(Line(line))).collect()
    }

    #[test]
    fn a_turn_off_the_path_is_rewound_with_all_below_it() {
        assert_eq!(rewound("a-! ba cb! dc eb! fe"), [3, 4]);
    }

    #[test]
    fn a_sibling_is_not_a_rewind() {
        assert_eq!(rewound("a-! ba cb db ec"), [0; 0]);
    }

    #[test]
    fn broken_links_lose_nothing() {
        assert_eq!(rewound("a-! ba c?! dc"), [0; 0], "a missing parent");
        assert_eq!(rewound("a-! bc ca db!"), [0; 0], "a parent that comes later");
        assert_eq!(rewound("a-! ba cd! dc"), [0; 0], "a cycle");
        assert_eq!(rewound("a-! ba cc! dc"), [0; 0], "its own parent");
    }
}
