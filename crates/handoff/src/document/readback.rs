//! Recovers what a written handoff says, so that it can be checked or carried on.
//!
//! Every quotation belongs to the last pointer before it. The fixed phrases that the writer and
//! this reader must agree on are defined here.

use segue_session::text::{WITHHELD, printable};
use segue_session::{
    BRIEF, Delivery, GOAL_COMMAND, HANDOFF, Line, Notice, Phase, REDACTED, pattern,
};
use serde::{Deserialize, Serialize};

use super::pieces::{Piece, pieces};
use super::quote::flat;
use crate::facts::Speaker;
use crate::{FileState, Verdict};

pub(super) mod heading {
    pub(crate) const TASK: &str = "## Open requests: the task, and what led to it";
    pub(crate) const LAST_TASK: &str = "## The last task";
    pub(crate) const RULES: &str = "## Rules (the user's words; may be incomplete)";
    pub(crate) const LIFTED_RULES: &str = "## Lifted or changed later";
    pub(crate) const WORDS: &str = "## The user's other words (newest first)";
    pub(crate) const EARLIER: &str = "## Earlier turns (newest first)";
    pub(crate) const CHECKPOINT: &str = "## Checkpoint in the journal";
}

/// The fixed words before and between quotations.
pub(super) mod label {
    pub(crate) const FOLDER: &str = "In ";
    pub(crate) const TITLE: &str = "Title: ";
    pub(crate) const BEGINNING: &str = "The work began with ";
    pub(crate) const LATER_CHECKPOINT: &str =
        "The journal has a later checkpoint: `segue handoff journal`.";
    pub(crate) const WITHDRAWN: &str = "  withdrawn or changed later, ";
    pub(crate) const EXCEPTION: &str = "  lifted in part later, ";
    pub(crate) const REPLY: &str = "  → ";
    pub(crate) const ANSWERED: &str = "(answered)";
    pub(crate) const CUT_OFF: &str = "(cut off)";
    pub(crate) const UNMET: &str = "(not yet met)";
    pub(crate) const HANDOFF: &str = "(a handoff from segue)";
    pub(crate) const APPROVED: &str = "(the user approved this plan)";
    pub(crate) const PLAN: &str = "(the agent's plan)";
    pub(crate) const CHOICE: &str = "(the user chose)";
    pub(crate) const NOT_TYPED: &str = "(not typed)";
    pub(crate) const TO_PARENT: &str = "(to the parent)";
    pub(crate) const QUOTED_ELSEWHERE: &str = "(quoted in another section)";

    /// What stands for a request that is quoted at a later line.
    pub(crate) fn repeat_of(later: segue_session::Line) -> String {
        format!("(the same as {later})")
    }
}

pub(super) const TREE_HEADING: &str = "## Working tree now, from git";
pub(super) const OTHER_DIRTY_LABEL: &str = "also uncommitted, with no edit recorded";
pub(super) const BRANCH_LABEL: &str = "On ";
pub(super) const HEAD_LABEL: &str = " at ";
pub(super) const DETACHED: &str = "(detached)";

/// The contents of a handoff or a brief, parsed from its Markdown.
#[derive(Debug, Default)]
pub struct ReadBack {
    /// The session's name as the title gives it, so mostly a prefix.
    pub session: String,
    /// The closing line's argument to `segue show`, still quoted for a shell.
    pub handle: Option<String>,
    pub quotations: Vec<Quotation>,
    pub(crate) is_brief: bool,
    /// The folder in which the session worked.
    pub(crate) folder: Option<String>,
    pub(crate) title: Option<String>,
    /// The user's turns and the task's replies, oldest first.
    pub(crate) conversation: Vec<Said>,
    /// The rules, each with its withdrawal.
    pub(crate) rules: Vec<(Quotation, Option<Quotation>)>,
    /// The branch, which is `None` if detached, and the start of HEAD's id. Absent if git was not asked.
    pub checkout: Option<(Option<String>, Option<String>)>,
    pub files: Vec<(String, FileState)>,
    /// Uncommitted files that are not the session's.
    pub other_dirty: Vec<String>,
    /// Each claim's line and verdict.
    pub claims: Vec<(Line, Verdict)>,
}

/// Quoted words, and the session and line that they are attributed to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Quotation {
    pub session: String,
    pub line: Line,
    pub text: String,
}

/// A message as a document quotes it.
#[derive(Debug)]
pub(crate) struct Said {
    pub(crate) speaker: Speaker,
    pub(crate) quotation: Quotation,
    pub(crate) is_open: bool,
}

impl Quotation {
    /// Whether these words stand in `source`, allowing for cuts, redactions and changes of spacing.
    pub fn is_in(&self, source: &str) -> bool {
        let source = flat(&printable(source));
        let quoted = flat(&self.text).replace(REDACTED, "…").replace(WITHHELD, "…");
        let mut rest = source.as_str();
        quoted
            .split('…')
            .map(str::trim)
            .all(|piece| rest.split_once(piece).map(|(_, after)| rest = after).is_some())
    }
}

/// Parses the first handoff or brief in a text. `None` if it holds neither.
pub fn read_back(markdown: &str) -> Option<ReadBack> {
    let starts = [HANDOFF, BRIEF]
        .into_iter()
        .filter_map(|marks| Some((markdown.find(marks.opening)?, marks)));
    let (start, marks) = starts.min_by_key(|(start, _)| *start)?;
    let mut lines = markdown[start + marks.opening.len()..].lines().map(str::trim_end);
    let session = lines.next()?.split(' ').next()?.to_owned();
    let mut found =
        ReadBack { session: session.clone(), is_brief: marks == BRIEF, ..ReadBack::default() };
    let mut items = Items::default();
    let mut heading = "";
    let mut pointer = (session, Line(0));
    for line in lines.filter(|line| *line != label::LATER_CHECKPOINT) {
        if line.starts_with(marks.closing) {
            let command =
                line.split_once("`segue show ").and_then(|(_, command)| command.rsplit_once(' '));
            found.handle = command.map(|(handle, _)| handle.to_owned());
            break;
        }
        if [HANDOFF, BRIEF].iter().any(|next| line.starts_with(next.opening)) {
            break;
        }
        if line.starts_with("## ") {
            heading = line;
        } else if heading == TREE_HEADING {
            found.working_tree(line);
            continue;
        } else if heading == heading::CHECKPOINT {
            continue;
        } else if let Some(title) = line.strip_prefix(label::TITLE) {
            found.title = Some(title.trim_matches(['“', '”']).to_owned());
            continue;
        } else if heading.is_empty()
            && found.folder.is_none()
            && let Some(details) = line.strip_prefix(label::FOLDER)
        {
            found.folder = details.split(" · ").next().map(str::to_owned);
            continue;
        }
        let first = found.quotations.len();
        found.quotations_in(line, &mut pointer);
        // Words that have lost their quotes still pass for the user's, and are checked as such.
        if (is_task(heading) || is_earlier(heading) || heading == heading::RULES)
            && found.quotations.len() == first
            && let Some(item) = line.strip_prefix("- ").filter(|item| !is_only_labels(item))
        {
            let words =
                item.strip_prefix(&pointer.1.to_string()).unwrap_or(item).trim().trim_matches('"');
            found.quotations.push(Quotation {
                session: pointer.0.clone(),
                line: pointer.1,
                text: words.to_owned(),
            });
        }
        let quotation = found.quotations.get(first).cloned();
        if let (true, Some(claim), Some((_, rest))) =
            (line.starts_with("- Claim "), &quotation, line.split_once("” is **"))
        {
            let verdict = Verdict::ALL.into_iter().find(|known| rest.starts_with(known.describe()));
            found.claims.extend(verdict.map(|verdict| (claim.line, verdict)));
        }
        if heading == heading::RULES || heading == heading::LIFTED_RULES {
            match (quotation, found.rules.last_mut()) {
                (Some(later), Some((_, withdrawal))) if line.starts_with(label::WITHDRAWN) => {
                    *withdrawal = Some(later)
                }
                (rule, _) => found.rules.extend(rule.map(|rule| (rule, None))),
            }
        } else {
            items.line(heading, line, quotation, &pointer);
        }
    }
    // A rule that was lifted is older than the one that took its place.
    found.rules.sort_by_key(|(_, withdrawal)| withdrawal.is_none());
    found.conversation = items.in_order(&found.session);
    Some(found)
}

fn is_task(heading: &str) -> bool {
    heading.starts_with("## Open requests") || heading == heading::LAST_TASK
}

fn is_earlier(heading: &str) -> bool {
    heading.starts_with("## Earlier turns") || heading == heading::WORDS
}

/// Whether an item is a pointer and fixed words, with no quotation or with one on the next lines.
fn is_only_labels(item: &str) -> bool {
    let words = item.split(' ').skip_while(|word| !word.starts_with('('));
    let mut rest = words.collect::<Vec<_>>().join(" ");
    let has_label = !rest.is_empty() && item.len() - rest.len() < 60;
    for label in [
        label::ANSWERED,
        label::CUT_OFF,
        label::HANDOFF,
        label::APPROVED,
        label::NOT_TYPED,
        label::TO_PARENT,
        label::QUOTED_ELSEWHERE,
    ] {
        rest = rest.replace(label, "");
    }
    let rest = rest.trim_matches([' ', ':']);
    let repeated = rest.strip_prefix("(the same as L").and_then(|line| line.strip_suffix(')'));
    has_label && (rest.is_empty() || repeated.is_some_and(|line| line.parse::<u32>().is_ok()))
}

/// Gathers the messages that a document quotes.
#[derive(Default)]
struct Items {
    beginning: Option<Said>,
    earlier: Vec<Said>,
    task: Vec<Said>,
    /// The last message of the task goes on in the lines behind `> `.
    in_block: bool,
}

impl Items {
    fn line(
        &mut self,
        heading: &str,
        line: &str,
        quotation: Option<Quotation>,
        pointer: &(String, Line),
    ) {
        if let Some(more) = line.strip_prefix("> ") {
            if self.in_block
                && let Some(last) = self.task.last_mut()
            {
                last.quotation.text.extend([more, "\n"]);
            }
            return;
        }
        // Labels stand before the first quotation.
        let labels = line.split('“').next().unwrap_or(line);
        let speaker = match labels {
            _ if labels.contains(label::APPROVED) => Speaker::Notice(Notice::ApprovedPlan),
            _ if labels.contains(label::PLAN) => Speaker::Notice(Notice::ProposedPlan),
            _ if labels.contains(label::CHOICE) => Speaker::Notice(Notice::Choice),
            _ if labels.contains(label::NOT_TYPED) => Speaker::Notice(Notice::Request),
            _ if labels.starts_with(label::REPLY) => Speaker::Assistant(Phase::Unknown),
            _ if labels.contains(label::UNMET) => Speaker::Human {
                delivery: Delivery::Prompt,
                command: Some(GOAL_COMMAND.to_owned()),
            },
            _ => Speaker::Human { delivery: Delivery::Prompt, command: None },
        };
        self.in_block = is_task(heading) && quotation.is_none() && line.ends_with(':');
        let quotation = match quotation {
            Some(quotation) => quotation,
            None if self.in_block => {
                let (session, line) = pointer.clone();
                Quotation { session, line, text: String::new() }
            }
            None => return,
        };
        let is_typed = matches!(speaker, Speaker::Human { .. });
        let is_closed = labels.contains(label::ANSWERED) || labels.contains(label::CUT_OFF);
        let is_open = heading.starts_with("## Open requests") && !is_closed;
        let said = Said { speaker, quotation, is_open };
        if line.starts_with(label::BEGINNING) {
            self.beginning = Some(said);
        } else if is_task(heading) && (line.starts_with("- ") || line.starts_with(label::REPLY)) {
            self.task.push(said);
        } else if is_earlier(heading) && is_typed && line.starts_with("- ") {
            self.earlier.push(said);
        }
    }

    fn in_order(mut self, own: &str) -> Vec<Said> {
        self.earlier.sort_by_key(|Said { quotation, .. }| {
            (quotation.session == own, quotation.session.clone(), quotation.line)
        });
        self.beginning.into_iter().chain(self.earlier).chain(self.task).collect()
    }
}

impl ReadBack {
    pub(crate) fn has_open_request(&self) -> bool {
        self.conversation.iter().any(|said| said.is_open)
    }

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
        for piece in pieces(line) {
            match piece {
                Piece::Pointer { session, line, .. } => {
                    *pointer = (session.unwrap_or(&self.session).to_owned(), line)
                }
                Piece::Quoted(text) | Piece::Code(text) => quote(pointer, text),
                Piece::Plain(_) | Piece::Strong(_) => {}
            }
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
            let branch = if branch == DETACHED { None } else { Some(branch.to_owned()) };
            self.checkout = Some((branch, head.map(str::to_owned)));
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
