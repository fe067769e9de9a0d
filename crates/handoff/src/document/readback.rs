//! Recovers what a written handoff says, so that it can be checked or carried on.
//!
//! Every quotation belongs to the last pointer before it. The fixed phrases that the writer and
//! this reader must agree on are defined here.

use segue_session::text::{WITHHELD, printable};
use segue_session::{HANDOFF_CLOSING, HANDOFF_OPENING, Line, REDACTED, pattern};

use super::quote::flat;
use crate::{FileState, Verdict};

pub(super) const RULES_HEADING: &str = "## Rules (the user's words; may be incomplete)";
pub(super) const WITHDRAWN: &str = "  withdrawn or changed later, ";
pub(super) const TREE_HEADING: &str = "## Working tree now, from git";
pub(super) const OTHER_DIRTY_LABEL: &str = "also uncommitted, with no edit recorded";
pub(super) const BRANCH_LABEL: &str = "On ";
pub(super) const HEAD_LABEL: &str = " at ";
pub(super) const DETACHED: &str = "(detached)";

#[derive(Debug, Default)]
pub struct ReadBack {
    /// As the title gives it, so mostly a prefix.
    pub session: String,
    /// The closing line's argument to `segue show`, still quoted for a shell.
    pub handle: Option<String>,
    pub quotations: Vec<Quotation>,
    /// The rules that were not withdrawn.
    pub rules: Vec<Quotation>,
    /// The branch, which is `None` if detached, and the start of HEAD's id. Absent if git was not asked.
    pub checkout: Option<(Option<String>, Option<String>)>,
    pub files: Vec<(String, FileState)>,
    /// Uncommitted files that are not the session's.
    pub other_dirty: Vec<String>,
    /// Each claim's line and verdict.
    pub claims: Vec<(Line, Verdict)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quotation {
    pub session: String,
    pub line: Line,
    pub text: String,
}

impl Quotation {
    /// Whether these words stand in `source`, allowing for cuts, redactions and changes of spacing.
    pub fn is_in(&self, source: &str) -> bool {
        let (source, quoted) = (
            flat(&printable(source)),
            flat(&self.text).replace(REDACTED, "…").replace(WITHHELD, "…"),
        );
        let mut rest = source.as_str();
        quoted
            .split('…')
            .map(str::trim)
            .all(|piece| rest.split_once(piece).map(|(_, after)| rest = after).is_some())
    }
}

/// `None` if the text holds no handoff.
pub fn read_back(markdown: &str) -> Option<ReadBack> {
    let mut lines =
        markdown.lines().map(str::trim_end).skip_while(|line| !line.contains(HANDOFF_OPENING));
    let session = lines.next()?.split_once(HANDOFF_OPENING)?.1.split(' ').next()?.to_owned();
    let mut found = ReadBack { session: session.clone(), ..ReadBack::default() };
    let (mut heading, mut pointer) = ("", (session, Line(0)));
    for line in lines {
        if line.starts_with(HANDOFF_CLOSING) {
            let command =
                line.split_once("`segue show ").and_then(|(_, command)| command.rsplit_once(' '));
            found.handle = command.map(|(handle, _)| handle.to_owned());
            break;
        }
        if line.starts_with("## ") {
            heading = line;
        } else if heading == TREE_HEADING {
            found.working_tree(line);
            continue;
        }
        let first = found.quotations.len();
        found.quotations_in(line, &mut pointer);
        // Words that have lost their quotes still pass for the user's, and are checked as such.
        let is_users = heading == RULES_HEADING
            || heading.starts_with("## Open")
            || heading.starts_with("## Earlier");
        if is_users
            && found.quotations.len() == first
            && let Some(item) = line.strip_prefix("- ")
        {
            let words =
                item.strip_prefix(&pointer.1.to_string()).unwrap_or(item).trim().trim_matches('"');
            found.quotations.push(Quotation {
                session: pointer.0.clone(),
                line: pointer.1,
                text: words.to_owned(),
            });
        }
        if let Some((claim, verdict)) = line
            .starts_with("- Claim ")
            .then(|| found.quotations.get(first).zip(line.split_once("” is **")))
            .flatten()
        {
            let verdict =
                Verdict::ALL.into_iter().find(|known| verdict.1.starts_with(known.describe()));
            found.claims.extend(verdict.map(|verdict| (claim.line, verdict)));
        }
        if heading == RULES_HEADING && line.starts_with(WITHDRAWN) {
            found.rules.pop();
        } else if heading == RULES_HEADING {
            found.rules.extend_from_slice(&found.quotations[first..]);
        }
    }
    Some(found)
}

impl ReadBack {
    fn quotations_in(&mut self, line: &str, pointer: &mut (String, Line)) {
        let mut quote = |pointer: &(String, Line), text: &str| {
            self.quotations.push(Quotation {
                session: pointer.0.clone(),
                line: pointer.1,
                text: text.trim().to_owned(),
            });
        };
        if let Some(text) = line.strip_prefix('>') {
            return quote(pointer, text);
        }
        let marks = pattern!(r"(?:^|[ (])(?:([a-z]+:[A-Za-z0-9_.-]+) )?L([0-9]+)|“|`+");
        let mut at = 0;
        while let Some(found) = marks.captures_at(line, at) {
            let mark = found.get_match();
            at = mark.end();
            if let Some(number) = found.get(2) {
                // A name such as `L2cache.rs` only looks like a pointer.
                if line[at..].chars().next().is_none_or(|next| " :;,)".contains(next))
                    || line[at..].starts_with(". ")
                {
                    let session = found.get(1).map_or(&*self.session, |session| session.as_str());
                    *pointer = (session.to_owned(), Line(number.as_str().parse().unwrap_or(0)));
                }
                continue;
            }
            let closing = if mark.as_str() == "“" { "”" } else { mark.as_str() };
            let text = line[at..].split_once(closing).map_or(&line[at..], |(text, _)| text);
            quote(pointer, text);
            at = line.len().min(at + text.len() + closing.len());
        }
    }

    fn working_tree(&mut self, line: &str) {
        // A branch's name has no spaces.
        if let Some(checkout) = line
            .strip_prefix(BRANCH_LABEL)
            .and_then(|rest| rest.split("; ").next()?.split(", but ").next())
        {
            let (branch, head) = checkout
                .split_once(HEAD_LABEL)
                .map_or((checkout, None), |(branch, head)| (branch, Some(head)));
            self.checkout =
                Some(((branch != DETACHED).then(|| branch.to_owned()), head.map(str::to_owned)));
        }
        let listed = |label: &str| line.strip_prefix("- ")?.strip_prefix(label)?.strip_prefix(": ");
        let others = listed(OTHER_DIRTY_LABEL)
            .into_iter()
            .flat_map(|files| files.split(['“', '”']).skip(1).step_by(2));
        self.other_dirty.extend(others.map(str::to_owned));
        for state in FileState::ALL {
            let files = pattern!(r"(?:, )?(.+?) \((?:[^ ]+ )?L[0-9]+\)")
                .captures_iter(listed(state.describe()).unwrap_or_default());
            self.files.extend(files.map(|file| (file[1].to_owned(), state)));
        }
    }
}
