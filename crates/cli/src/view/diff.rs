//! Finds the changed lines in an edit or a patch.

use std::time::Duration;

use segue_core::ShownEvent;
use similar::{ChangeTag, TextDiff};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mark {
    Plain,
    Added,
    Removed,
    /// It names a file or a place in it.
    Checkout,
}

/// The event's lines. A pair of an old and a new text becomes their difference.
pub(crate) fn lines(event: &ShownEvent) -> Vec<(Mark, String)> {
    let is_patch = event.text.lines().any(|line| {
        ["@@", "*** Begin Patch", "diff --git "].iter().any(|start| line.starts_with(start))
    });
    let (mut lines, mut pair, mut side) = (Vec::new(), [const { Vec::new() }; 2], None);
    for line in event.text.lines() {
        let (own, text) = field(line)
            .filter(|_| event.kind == "call")
            .map_or((None, line), |(own, text)| (Some(own), text));
        if own.is_some_and(|own| own.is_none_or(|own| !pair[own].is_empty())) {
            lines.extend(difference(std::mem::take(&mut pair)));
        }
        side = own.unwrap_or(side);
        match side {
            Some(side) => pair[side].push(text),
            None if own.is_some() => lines.push((Mark::Checkout, line.to_owned())),
            None => lines
                .push((if is_patch { mark_in_patch(line) } else { Mark::Plain }, line.to_owned())),
        }
    }
    lines.extend(difference(pair));
    lines
}

/// For a line that begins an edit's argument: 0 if that is the old text, 1 if the new, and its value.
fn field(line: &str) -> Option<(Option<usize>, &str)> {
    let (name, value) = line.split_once(':').filter(|(name, _)| name.len() < 12)?;
    let side = match &*name.replace('_', "").to_ascii_lowercase() {
        "oldstring" | "oldstr" | "oldtext" => Some(0),
        "newstring" | "newstr" | "newtext" => Some(1),
        "path" | "filepath" | "replaceall" => None,
        _ => return None,
    };
    Some((side, value.strip_prefix(' ').unwrap_or(value)))
}

fn difference([old, new]: [Vec<&str>; 2]) -> Vec<(Mark, String)> {
    let diff = TextDiff::configure().timeout(Duration::from_millis(20)).diff_slices(&old, &new);
    let line = |change: similar::Change<&str>| {
        let mark = match change.tag() {
            ChangeTag::Equal => Mark::Plain,
            ChangeTag::Delete => Mark::Removed,
            ChangeTag::Insert => Mark::Added,
        };
        (mark, format!("{}{}", change.tag(), change.value()))
    };
    diff.iter_all_changes().map(line).collect()
}

fn mark_in_patch(line: &str) -> Mark {
    match line.as_bytes() {
        _ if ["@@", "*** ", "diff --git ", "+++ ", "--- "]
            .iter()
            .any(|start| line.starts_with(start)) =>
        {
            Mark::Checkout
        }
        [b'+', ..] => Mark::Added,
        [b'-', ..] => Mark::Removed,
        _ => Mark::Plain,
    }
}

/// The first line of a call or a result that says anything, to stand for it when it is folded.
pub(crate) fn summary(event: &ShownEvent) -> &str {
    let line = event
        .text
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && *line != "*** Begin Patch")
        .unwrap_or_default();
    segue_session::text::head(line, 300)
}

#[cfg(test)]
mod tests {
    use super::Mark::*;
    use super::*;

    fn check(kind: &'static str, text: &str, expected: &[(Mark, &str)]) {
        let event = ShownEvent {
            line: Default::default(),
            kind,
            detail: None,
            text: text.into(),
            time: None,
            live: true,
            note: None,
        };
        assert_eq!(
            lines(&event),
            Vec::from_iter(expected.iter().map(|(mark, line)| (*mark, (*line).to_owned())))
        );
    }

    #[test]
    fn edits_and_patches_are_marked_and_lists_are_not() {
        let edits =
            "path: a\noldText: x\ny\nnewText: x\nz\nnew_string: q\nold_string: \nreplace_all: true";
        check(
            "call",
            edits,
            &[
                (Checkout, "path: a"),
                (Plain, " x"),
                (Removed, "-y"),
                (Added, "+z"),
                (Removed, "-"),
                (Added, "+q"),
                (Checkout, "replace_all: true"),
            ],
        );
        check(
            "result",
            "--- a\n@@ -1 +1 @@\n-x\n+y",
            &[(Checkout, "--- a"), (Checkout, "@@ -1 +1 @@"), (Removed, "-x"), (Added, "+y")],
        );
        check("result", "- milk\n+ eggs", &[(Plain, "- milk"), (Plain, "+ eggs")]);
    }
}
