//! Finds the changed lines in an edit or a patch.

use std::time::Duration;

use segue_core::ShownEvent;
use similar::{ChangeTag, TextDiff};

/// The part that a line plays in a change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mark {
    Plain,
    Added,
    Removed,
    /// It names a file or a place in it.
    Heading,
}

/// An argument of an edit.
#[derive(Clone, Copy, Default)]
enum Argument {
    OldText,
    NewText,
    #[default]
    Other,
}

/// The lines of an edit's two texts, as far as they have been read.
#[derive(Default)]
struct Replacement<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
}

/// The event's lines. A pair of an old and a new text becomes their difference.
pub(crate) fn lines(event: &ShownEvent) -> Vec<(Mark, String)> {
    let is_patch = event.text.lines().any(|line| {
        ["@@", "*** Begin Patch", "diff --git "].iter().any(|start| line.starts_with(start))
    });
    let mut lines = Vec::new();
    let mut replacement = Replacement::default();
    let mut current = Argument::Other;
    for line in event.text.lines() {
        let mut text = line;
        let mut mark = if is_patch { mark_in_patch(line) } else { Mark::Plain };
        if event.kind == "call"
            && let Some((argument, value)) = argument_begun_by(line)
        {
            // A text that it has already begins the next replacement.
            if replacement.side(argument).is_none_or(|side| !side.is_empty()) {
                lines.extend(std::mem::take(&mut replacement).difference());
            }
            current = argument;
            text = value;
            mark = Mark::Heading;
        }
        match replacement.side(current) {
            Some(side) => side.push(text),
            None => lines.push((mark, line.to_owned())),
        }
    }
    lines.extend(replacement.difference());
    lines
}

/// The argument of an edit that this line begins, and the first line of its value.
fn argument_begun_by(line: &str) -> Option<(Argument, &str)> {
    let (name, value) = line.split_once(':').filter(|(name, _)| name.len() < 12)?;
    let argument = match &*name.replace('_', "").to_ascii_lowercase() {
        "oldstring" | "oldstr" | "oldtext" => Argument::OldText,
        "newstring" | "newstr" | "newtext" => Argument::NewText,
        "path" | "filepath" | "replaceall" => Argument::Other,
        _ => return None,
    };
    Some((argument, value.strip_prefix(' ').unwrap_or(value)))
}

impl<'a> Replacement<'a> {
    fn side(&mut self, argument: Argument) -> Option<&mut Vec<&'a str>> {
        match argument {
            Argument::OldText => Some(&mut self.old),
            Argument::NewText => Some(&mut self.new),
            Argument::Other => None,
        }
    }

    fn difference(self) -> Vec<(Mark, String)> {
        let diff = TextDiff::configure()
            .timeout(Duration::from_millis(20))
            .diff_slices(&self.old, &self.new);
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
}

fn mark_in_patch(line: &str) -> Mark {
    if ["@@", "*** ", "diff --git ", "+++ ", "--- "].iter().any(|start| line.starts_with(start)) {
        return Mark::Heading;
    }
    match line.as_bytes() {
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
                (Heading, "path: a"),
                (Plain, " x"),
                (Removed, "-y"),
                (Added, "+z"),
                (Removed, "-"),
                (Added, "+q"),
                (Heading, "replace_all: true"),
            ],
        );
        check(
            "result",
            "--- a\n@@ -1 +1 @@\n-x\n+y",
            &[(Heading, "--- a"), (Heading, "@@ -1 +1 @@"), (Removed, "-x"), (Added, "+y")],
        );
        check("result", "- milk\n+ eggs", &[(Plain, "- milk"), (Plain, "+ eggs")]);
    }
}
