//! Takes apart the tags and markers that agents put around text.

use std::borrow::Cow;

use segue_session::{HANDOFF_NOTICE, HANDOFF_REQUEST, Marks};

/// The name of the tag that the text opens with.
pub(crate) fn opening_tag(text: &str) -> Option<&str> {
    let rest = text.trim_start().strip_prefix('<')?;
    let end = rest.find(|c: char| !(c.is_ascii_alphanumeric() || "-_".contains(c)))?;
    let (name, after) = rest.split_at(end);
    if !name.is_empty() && after.starts_with(['>', ' ']) { Some(name) } else { None }
}

/// What stands between the first `<name>` and the `</name>` after it.
pub(crate) fn inner<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = split_at_first(text, &format!("<{name}>"))?;
    Some(split_at_first(rest, &format!("</{name}>")).map_or(rest, |(inner, _)| inner))
}

/// [`str::split_once`], many times faster on a long text.
pub(crate) fn split_at_first<'a>(text: &'a str, marker: &str) -> Option<(&'a str, &'a str)> {
    let at = memchr::memmem::find(text.as_bytes(), marker.as_bytes())?;
    Some((&text[..at], &text[at + marker.len()..]))
}

/// The text without the leading elements that `is_injected` names.
pub(crate) fn skip_elements(mut text: &str, is_injected: impl Fn(&str) -> bool) -> &str {
    while let Some(name) = opening_tag(text).filter(|name| is_injected(name)) {
        text = text.split_once(&format!("</{name}>")).map_or("", |(_, rest)| rest);
    }
    text
}

/// The text without any `<name>` element, and what stood in each.
pub(crate) fn take_elements<'a>(text: &'a str, name: &str) -> (Cow<'a, str>, Vec<&'a str>) {
    let opening = format!("<{name}>");
    let closing = format!("</{name}>");
    let mut pieces = text.split(&opening);
    let mut rest = Cow::Borrowed(pieces.next().unwrap_or_default());
    let mut taken = Vec::new();
    for (inner, after) in pieces.map(|piece| piece.split_once(&closing).unwrap_or((piece, ""))) {
        taken.push(inner);
        rest += after;
    }
    (rest, taken)
}

/// The whole number right after `label`.
pub(crate) fn number_after(text: &str, label: &str) -> Option<i32> {
    let rest = text.strip_prefix(label).or_else(|| Some(text.split_once(label)?.1))?;
    let end = rest.find(|c: char| !(c.is_ascii_digit() || c == '-')).unwrap_or(rest.len());
    rest[..end].parse().ok()
}

/// Parts a prompt into what the person typed and a document of segue's, if they pasted one.
pub(crate) fn split_document(text: &str, marks: Marks) -> Option<(String, &str)> {
    let start = memchr::memmem::find(text.as_bytes(), marks.opening.as_bytes())?;
    let rest = &text[start..];
    let is_its_own = |line: &str| {
        ["- ", "> ", "## ", "**", "  ", marks.closing]
            .iter()
            .any(|opening| line.starts_with(opening))
    };
    // A paste may lack its last lines, and then ends with the last that looks like segue's.
    let closing = rest.rfind(&format!("\n{}", marks.closing)).or_else(|| {
        rest.find(HANDOFF_NOTICE)?;
        rest.rmatch_indices('\n').map(|(at, _)| at).find(|at| is_its_own(&rest[at + 1..]))
    })? + 1;
    let end = start + rest[closing..].find('\n').map_or(rest.len(), |end| closing + end);
    let before = text[..start].trim_end();
    let after = text[end..].trim_start();
    // An agent may have wrapped the paste in a fence, which would be left empty.
    let unfenced = before.strip_suffix("```").zip(after.strip_prefix("```"));
    let (before, after) = unfenced.unwrap_or((before, after));
    let before = before.strip_suffix(HANDOFF_REQUEST).unwrap_or(before);
    Some((format!("{before}\n{after}"), &text[start..end]))
}

/// The words typed into a custom prompt's template, if the text is such a template.
///
/// Templates built on Spec Kit's open with a "User Input" heading and a fenced block.
pub(crate) fn typed_into_template(text: &str) -> Option<&str> {
    let rest = text.trim_start().strip_prefix("## User Input")?.trim_start().strip_prefix("```")?;
    let (_, block) = rest.split_once('\n')?;
    Some(block.split_once("\n```")?.0.trim())
}
