//! The lines that have a meaning in the journal.

/// An item of the list after an entry's text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    More,
    Branch,
    Commit,
    File,
    Id,
}

/// The labels of the fields.
const FIELDS: [(&str, Field); 7] = [
    ("Detail", Field::More),
    ("Next", Field::More),
    ("Reason", Field::More),
    ("Branch", Field::Branch),
    ("Commit", Field::Commit),
    ("File", Field::File),
    ("Id", Field::Id),
];

/// What git puts around the sides of a conflict.
const MERGE_MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

/// A line such as `- Next: …`, as its field and its value. People also write `**Next:**`.
pub(super) fn field(line: &str) -> Option<(Field, &str)> {
    let (label, value) = line.split_once(':').filter(|(label, _)| label.len() < 20)?;
    let label = label.trim_matches(|c: char| c.is_whitespace() || "-*_".contains(c));
    let (_, field) = FIELDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(label))?;
    Some((*field, value.strip_prefix("**").unwrap_or(value).trim()))
}

/// The text of a heading.
pub(super) fn heading(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches('#');
    let is_heading =
        rest.len() < line.len() && (rest.is_empty() || rest.starts_with(char::is_whitespace));
    if is_heading { Some(rest.trim()) } else { None }
}

pub(super) fn is_merge_marker(line: &str) -> bool {
    MERGE_MARKERS.iter().any(|marker| line.starts_with(marker))
}

/// Whether it opens or closes a block of code.
pub(super) fn is_fence(line: &str) -> bool {
    line.starts_with("```") && line.matches("```").count() == 1
}

/// Whether it is a heading as segue writes them, which ends even a block of code that was left open.
pub(super) fn is_own_heading(line: &str) -> bool {
    line.starts_with("## ") && line.ends_with(" UTC")
}
