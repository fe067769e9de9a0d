//! The terms that a memory is indexed by.

use segue_search::Lexicon;

use super::Memory;

/// The terms of a memory's text, reason and anchors, and one for each of its files.
pub fn terms(memory: &Memory) -> Vec<String> {
    let mut parts = vec![memory.text.clone()];
    parts.extend(memory.reason.clone());
    parts.extend(memory.anchors.iter().map(ToString::to_string));
    let files = memory.anchors.iter().map(|anchor| term_of_file(&anchor.path));
    Lexicon::default().terms(&parts.join("\n"), 1).map(str::to_owned).chain(files).collect()
}

/// The term of the memories that are about a file. No word gives it.
pub fn term_of_file(path: &str) -> String {
    format!("/{path}")
}
