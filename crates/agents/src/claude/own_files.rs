//! Recognises Claude Code's plan and memory files by their paths.

/// A file of Claude Code's own, which is no part of the work.
#[derive(PartialEq)]
pub(super) enum OwnFile {
    Plan,
    Memory,
}

pub(super) fn own_file(path: &str) -> Option<OwnFile> {
    if !path.contains("plans") && !path.contains("memory") {
        return None;
    }
    let parts = Vec::from_iter(path.split(['/', '\\']));
    // A second account's are in a folder like `.claude-work`.
    let is_root = |name: &str| name.starts_with(".claude");
    // A project's folder in the store is its path with dashes, as in `-home-dev` or `C--Users`.
    let is_encoded = |name: &str| name.starts_with('-') || name.get(1..3) == Some("--");
    let is_memory = |four: &[&str]| {
        four[1] == "projects" && four[3] == "memory" && (is_root(four[0]) || is_encoded(four[2]))
    };
    if parts.windows(2).any(|pair| is_root(pair[0]) && pair[1] == "plans") {
        Some(OwnFile::Plan)
    } else if parts.windows(4).any(is_memory) {
        Some(OwnFile::Memory)
    } else {
        None
    }
}
