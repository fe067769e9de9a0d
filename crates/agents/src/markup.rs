//! Takes apart the tags and markers that agents put around text.

use std::borrow::Cow;

use segue_session::{HANDOFF_CLOSING, HANDOFF_NOTICE, HANDOFF_OPENING};

/// The name of the tag that the text opens with.
pub(crate) fn opening_tag(text: &str) -> Option<&str> {
    let rest = text.trim_start().strip_prefix('<')?;
    let end = rest.find(|c: char| !(c.is_ascii_alphanumeric() || "-_".contains(c)))?;
    (end > 0 && rest[end..].starts_with(['>', ' '])).then(|| &rest[..end])
}

/// What stands between the first `<name>` and the `</name>` after it.
pub(crate) fn inner<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.split_once(&format!("</{name}>")).map_or(rest, |(inner, _)| inner))
}

/// The text without the leading elements that `is_injected` names.
pub(crate) fn skip_elements(mut text: &str, is_injected: impl Fn(&str) -> bool) -> &str {
    while let Some(name) = opening_tag(text).filter(|name| is_injected(name)) {
        text = text.split_once(&format!("</{name}>")).map_or("", |(_, rest)| rest);
    }
    text
}

/// The whole number right after `label`.
pub(crate) fn number_after(text: &str, label: &str) -> Option<i32> {
    let rest = text.strip_prefix(label).or_else(|| Some(text.split_once(label)?.1))?;
    let end = rest.find(|c: char| !(c.is_ascii_digit() || c == '-')).unwrap_or(rest.len());
    rest[..end].parse().ok()
}

/// Parts a prompt into what the person typed and the handoff, if they pasted one.
pub(crate) fn split_handoff(text: &str) -> (Cow<'_, str>, Option<&str>) {
    let found =
        memchr::memmem::find(text.as_bytes(), HANDOFF_OPENING.as_bytes()).and_then(|start| {
            let rest = &text[start..];
            let is_its_own = |line: &str| {
                ["- ", "> ", "## ", "**", "  ", HANDOFF_CLOSING]
                    .iter()
                    .any(|opening| line.starts_with(opening))
            };
            // A paste may lack its last lines, and then ends with the last that looks like a handoff's.
            let closing = rest.rfind(&format!("\n{HANDOFF_CLOSING}")).or_else(|| {
                rest.find(HANDOFF_NOTICE)?;
                rest.rmatch_indices('\n').map(|(at, _)| at).find(|at| is_its_own(&rest[at + 1..]))
            })? + 1;
            Some(start..start + rest[closing..].find('\n').map_or(rest.len(), |end| closing + end))
        });
    let Some(handoff) = found else { return (text.into(), None) };
    // An agent may have wrapped the paste in a fence, which would be left empty.
    let (before, after) = (text[..handoff.start].trim_end(), text[handoff.end..].trim_start());
    let unfenced = before.strip_suffix("```").zip(after.strip_prefix("```"));
    let (before, after) = unfenced.unwrap_or((before, after));
    (format!("{before}\n{after}").into(), Some(&text[handoff]))
}

/// The words typed into a custom prompt's template, if the text is such a template.
///
/// Templates built on Spec Kit's open with a "User Input" heading and a fenced block.
pub(crate) fn typed_into_template(text: &str) -> Option<&str> {
    let rest = text.trim_start().strip_prefix("## User Input")?.trim_start().strip_prefix("```")?;
    let (_, block) = rest.split_once('\n')?;
    Some(block.split_once("\n```")?.0.trim())
}
