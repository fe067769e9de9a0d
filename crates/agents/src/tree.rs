//! Finds the live branch in a transcript whose records name their parents.

use foldhash::HashMap;
use segue_session::{Line, LineRange, Standing};
use xxhash_rust::xxh3::xxh3_64;

use crate::Reading;

/// Keeps some twenty bytes per record: ids are held as hashes.
#[derive(Default)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    by_id: HashMap<u64, u32>,
    /// Nodes whose parent had not been written yet, with that parent's id.
    waiting: Vec<(u32, u64)>,
    leaf: Option<u32>,
}

struct Node {
    line: Line,
    /// A root names itself.
    parent: u32,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// Off the live path, it and all below it were rewound.
    Opening,
    /// Off the live path, it is a sibling of a live record, as parallel calls are.
    Message,
    /// Like a message, but may be appended anywhere, so it says nothing of where the session ended.
    Bookkeeping,
}

pub(crate) enum Parent<'a> {
    /// The record with this id or, if there is none, the one before.
    Id(&'a str),
    Previous,
    /// The session started afresh here.
    None,
}

impl Tree {
    pub(crate) fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Returns false, and adds nothing, if a record with this id was added before.
    pub(crate) fn add(&mut self, id: &str, parent: Parent<'_>, line: Line, role: Role) -> bool {
        let index = self.nodes.len() as u32;
        if *self.by_id.entry(xxh3_64(id.as_bytes())).or_insert(index) != index {
            return false;
        }
        let previous = index.saturating_sub(1);
        let parent = match parent {
            Parent::None => index,
            Parent::Previous => previous,
            Parent::Id(id) => {
                let id = xxh3_64(id.as_bytes());
                match self.by_id.get(&id) {
                    Some(&parent) if parent != index => parent,
                    Some(_) => previous,
                    None => {
                        self.waiting.push((index, id));
                        previous
                    }
                }
            }
        };
        self.nodes.push(Node { line, parent, role });
        if role != Role::Bookkeeping {
            self.leaf = Some(index);
        }
        true
    }

    /// Marks each rewound record, with the unchained lines after it.
    pub(crate) fn mark_rewound(&self, reading: &mut Reading) {
        let live = self.live_path();
        let mut rewound = vec![false; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            rewound[index] =
                !live[index] && (node.role == Role::Opening || rewound[node.parent as usize]);
            if rewound[index] {
                let last = self
                    .nodes
                    .get(index + 1)
                    .map_or(reading.last_line, |next| next.line.previous());
                reading.branch.mark(LineRange { first: node.line, last }, Standing::Rewound);
            }
        }
    }

    fn live_path(&self) -> Vec<bool> {
        let late_parents: HashMap<u32, u32> = self
            .waiting
            .iter()
            .filter_map(|(node, id)| Some((*node, *self.by_id.get(id)?)))
            .collect();
        let mut live = vec![false; self.nodes.len()];
        let (mut at, mut earliest) = (self.leaf, u32::MAX);
        while let Some(index) = at {
            live[index as usize] = true;
            earliest = earliest.min(index);
            let parent =
                late_parents.get(&index).copied().unwrap_or(self.nodes[index as usize].parent);
            at = match parent {
                _ if parent == index => None,
                // A cycle: carry on in file order from the earliest record that it reached.
                _ if live[parent as usize] => earliest.checked_sub(1),
                _ => Some(parent),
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
        let (mut tree, mut reading) = (Tree::default(), Reading::default());
        for record in records.split(' ') {
            reading.last_line = reading.last_line.next();
            let role = if record.ends_with('!') { Role::Opening } else { Role::Message };
            tree.add(&record[..1], Parent::Id(&record[1..2]), reading.last_line, role);
        }
        tree.mark_rewound(&mut reading);
        (1..=reading.last_line.0).filter(|&line| !reading.branch.is_live(Line(line))).collect()
    }

    #[test]
    fn a_turn_off_the_path_is_rewound_with_all_below_it() {
        assert_eq!(rewound("a-! ba cb! dc eb! fe"), [3, 4]);
    }

    #[test]
    fn a_sibling_is_not_a_rewind() {
        assert_eq!(rewound("a-! ba cb db ec"), []);
    }

    #[test]
    fn broken_links_lose_nothing() {
        assert_eq!(rewound("a-! ba c?! dc"), [], "a missing parent");
        assert_eq!(rewound("a-! bc ca db!"), [], "a parent that comes later");
        assert_eq!(rewound("a-! ba cd! dc"), [], "a cycle");
        assert_eq!(rewound("a-! ba cc! dc"), [], "its own parent");
    }
}
