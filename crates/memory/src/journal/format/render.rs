//! Writes an entry so that none of its text can pass for a heading, a field or a merge marker.

use super::{Entry, field, heading, is_fence, is_merge_marker, is_own_heading};
use crate::Named;

/// It begins with an empty line, so it can follow a file that lacks its last newline.
pub fn write(entry: &Entry) -> String {
    let kind = entry.kind.words();
    let time = entry.time.map(|time| time.strftime(", %Y-%m-%d %H:%M:%S UTC").to_string());
    let title = format!("{}{}{}", kind[..1].to_uppercase(), &kind[1..], time.unwrap_or_default());

    let files = entry.anchors.iter().map(|anchor| match anchor.fingerprint {
        Some(fingerprint) => ("File", Some(format!("{anchor} <!-- {fingerprint} -->"))),
        None => ("File", Some(format!("`{anchor}`"))),
    });
    let others = [
        ("Branch", entry.branch.clone()),
        ("Commit", entry.commit.clone()),
        ("Id", entry.id.as_ref().map(ToString::to_string)),
    ];
    let fields =
        [(entry.kind.label_of_reason(), entry.more.clone())].into_iter().chain(files).chain(others);
    let fields: String = fields
        .filter_map(|(label, value)| {
            Some(format!("- {label}: {}\n", escaped(&value?).replace('\n', "\n  ")))
        })
        .collect();
    format!(
        "\n## {title}\n\n{}\n{}{fields}",
        body(&entry.text),
        if fields.is_empty() { "" } else { "\n" }
    )
}

/// Blocks of code stay as they are, unless one could be misread.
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
