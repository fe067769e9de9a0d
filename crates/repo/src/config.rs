//! Reads files in git's configuration format: a repository's `config`, and `.gitmodules`.
//!
//! Includes and continued lines are not followed. Git writes neither for the keys that are read here.

use std::fs;
use std::path::Path;

/// One `key = value` line.
pub(crate) struct Setting {
    /// The `origin` of `[remote "origin"]`. Empty if the section has no name.
    pub(crate) subsection: String,
    pub(crate) value: String,
}

/// Every setting of `key` in the sections of this kind, in order. Empty if the file cannot be read.
pub(crate) fn settings(file: &Path, section: &str, key: &str) -> Vec<Setting> {
    let text = fs::read_to_string(file).unwrap_or_default();
    let mut settings = Vec::new();
    let mut subsection = None;
    for line in text.lines().map(str::trim) {
        if let Some(heading) = line.strip_prefix('[') {
            subsection = subsection_of(heading, section);
        } else if let Some(subsection) = subsection
            && let Some((name, value)) = line.split_once('=')
            && name.trim().eq_ignore_ascii_case(key)
        {
            let value = value.trim().trim_matches('"').replace(r"\\", r"\");
            settings.push(Setting { subsection: subsection.to_owned(), value });
        }
    }
    settings
}

/// The value of a key in `[core]` of the repository in this git directory.
pub(crate) fn core(git_directory: &Path, key: &str) -> Option<String> {
    // With `extensions.worktreeConfig`, the main worktree's settings move to a file of their own.
    ["config.worktree", "config"]
        .iter()
        .find_map(|file| settings(&git_directory.join(file), "core", key).pop())
        .map(|setting| setting.value)
}

/// The name in a heading such as `remote "origin"]`. `None` if it opens another kind of section.
fn subsection_of<'a>(heading: &'a str, section: &str) -> Option<&'a str> {
    let kind = heading.split([' ', ']']).next()?;
    if !kind.eq_ignore_ascii_case(section) {
        return None;
    }
    Some(heading.split('"').nth(1).unwrap_or_default())
}
