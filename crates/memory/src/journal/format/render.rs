//! Writes an entry so that none of its text can pass for a heading, a field or a merge marker.

use super::entry::JournalEntry;
use super::syntax::{field, heading, is_fence, is_merge_marker, is_own_heading};
use crate::Named;

/// An entry as Markdown. It begins with an empty line, so it can follow a file that lacks its last newline.
pub fn write(entry: &JournalEntry) -> String {
    let kind = entry.kind.words();
    let time = entry.time.map(|time| time.strftime(", %Y-%m-%d %H:%M:%S UTC").to_string());
    let title = format!("{}{}{}", kind[..1].to_uppercase(), &kind[1..], time.unwrap_or_default());

    let mut fields = String::new();
    let mut add = |label: &str, value: &str| {
        fields += &format!("- {label}: {}\n", escaped(value).replace('\n', "\n  "));
    };
    if let Some(more) = &entry.more {
        add(entry.kind.label_of_reason(), more);
    }
    for anchor in &entry.anchors {
        match anchor.fingerprint {
            Some(fingerprint) => add("File", &format!("{anchor} <!-- {fingerprint} -->")),
            None => add("File", &format!("`{anchor}`")),
        }
    }
    if let Some(branch) = &entry.branch {
        add("Branch", branch);
    }
    if let Some(commit) = &entry.commit {
        add("Commit", commit);
    }
    if let Some(id) = &entry.id {
        add("Id", id.as_str());
    }
    let gap = if fields.is_empty() { "" } else { "\n" };
    format!("\n## {title}\n\n{}\n{gap}{fields}", body(&entry.text))
}

/// An entry's text, escaped. Blocks of code stay as they are, unless one could be misread.
fn body(text: &str) -> String {
    let is_sound = text.lines().filter(|line| is_fence(line)).count() % 2 == 0
        && !text.lines().any(|line| is_merge_marker(line) || is_own_heading(line));
    let mut is_code = false;
    let each = |line: &str| {
        is_code ^= is_fence(line);
        if is_sound && (is_code || is_fence(line)) { line.to_owned() } else { escaped(line) }
    };
    text.lines().map(each).collect::<Vec<_>>().join("\n")
}

/// The text with a backslash before each line that would have a meaning.
fn escaped(text: &str) -> String {
    let escape = |line: &str| {
        let is_special = line.starts_with('\\')
            || heading(line).is_some()
            || field(line).is_some()
            || is_merge_marker(line)
            || is_fence(line);
        format!("{}{line}", if is_special { "\\" } else { "" })
    };
    text.lines().map(escape).collect::<Vec<_>>().join("\n")
}
