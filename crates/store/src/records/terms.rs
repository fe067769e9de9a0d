//! The terms that a memory is indexed by.

use segue_search::Lexicon;

use super::Memory;

/// The terms that a memory is found by.
pub fn terms(memory: &Memory) -> Vec<String> {
    let code = memory.anchors.iter().map(ToString::to_string);
    let parts: Vec<String> =
        [memory.text.clone()].into_iter().chain(memory.reason.clone()).chain(code).collect();
    let files = memory.anchors.iter().map(|anchor| term_of_file(&anchor.path));
    Lexicon::default().terms(&parts.join("\n"), 1).map(str::to_owned).chain(files).collect()
}

/// The term of the memories that are about a file. No word gives it.
pub fn term_of_file(path: &str) -> String {
    format!("/{path}")
}
