//! Names a session by the work in it.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use segue_session::text::{self, clean};
use segue_session::{
    BRIEF, Branch, CallId, Event, HANDOFF, HANDOFF_REQUEST, Header, InheritedTitle, Kind, Line,
    Liveness, Notice, Progress, Redacted, SessionName, Sink, Title, pattern,
};

use crate::facts::{Facts, Message};
use crate::fold::names_handoff;
use crate::language::pasted;
use crate::language::requests::{is_substantive, says_to_go_on, subjects};
use crate::{Citations, Fold};

const MAX_TITLE_BYTES: usize = 160;

/// How much of a message a title is made from.
const SOURCE_BYTES: usize = 2000;

/// How many requests are looked through for one that names some work.
const MAX_REQUESTS_FOR_TITLE: usize = 5;

/// Looks up the session in which a plan was made, by its id, and gives its name and its title.
pub type PlanningTitle<'a> = &'a dyn Fn(&str) -> Option<(SessionName, Title)>;

/// A one-line title from a text. `None` if the text names no work, as "continue" does not.
pub fn title_of(text: &str) -> Option<String> {
    if Citations::in_text(text).is_some() {
        return None;
    }
    let text = clean(text);
    let text = text::head(text.trim(), SOURCE_BYTES);
    if [HANDOFF.opening, BRIEF.opening, HANDOFF_REQUEST].iter().any(|own| text.starts_with(own)) {
        return None;
    }
    let typed = pasted::typed(text).join("\n");
    let plain = without_markup(if typed.is_empty() { text } else { &typed });
    let title = text::shortened(&plain, MAX_TITLE_BYTES);
    if subjects(&title).is_empty() { None } else { Some(title) }
}

/// A sink that takes a session's first events, and stops once it has enough for a title.
pub struct TitleFinder {
    fold: Fold,
    requests: usize,
    /// The latest call that may fetch a handoff.
    fetching: Option<CallId>,
}

impl Default for TitleFinder {
    fn default() -> Self {
        Self { fold: Fold::for_title(), requests: 0, fetching: None }
    }
}

impl Sink for TitleFinder {
    fn event(&mut self, event: Event<'_>) -> ControlFlow<()> {
        if !self.wants_text(&event.kind) {
            return ControlFlow::Continue(());
        }
        if let Kind::Call { id, tool, .. } = &event.kind {
            if !names_handoff(tool) && !names_handoff(&event.text) {
                return ControlFlow::Continue(());
            }
            self.fetching = Some(*id);
        }
        let event = Redacted::new(event).into_inner();
        self.requests += usize::from(Progress::of(&event) == Some(Progress::Requested));
        let names_work = event.kind == Kind::Notice(Notice::ApprovedPlan)
            || (matches!(event.kind, Kind::Human { .. }) && is_substantive(&event.text));
        self.fold.event(event)?;
        if names_work || self.requests == MAX_REQUESTS_FOR_TITLE {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }

    fn wants_text(&self, kind: &Kind) -> bool {
        match kind {
            Kind::Notice(notice) => *notice != Notice::Context,
            Kind::Human { .. } | Kind::Call { .. } => true,
            Kind::Result { id, .. } => self.fetching == Some(*id),
            _ => false,
        }
    }
}

impl TitleFinder {
    /// The title from the events so far.
    pub fn title(&self, header: &Header, planning: PlanningTitle<'_>) -> Title {
        self.fold.title(header, &Branch::default(), planning)
    }
}

/// The title that it was given, its chain's, or else one from its first requests.
pub(crate) fn of_session(
    facts: &Facts,
    header: &Header,
    branch: &Branch,
    planning: PlanningTitle<'_>,
) -> Title {
    let given = header.title.as_deref().and_then(title_of);
    let own = given.clone().or_else(|| from_requests(facts, header, branch));
    // An agent that names a session by its first prompt names a successor for the handoff.
    let is_about_handoff =
        |given: &String| says_to_go_on(given) || given.to_lowercase().contains("handoff");
    let names_own_work = given.is_some() && !header.title.as_ref().is_some_and(is_about_handoff);
    match from_chain(facts, planning) {
        Some((text, sessions)) if !names_own_work => {
            Title { text: Some(text), inherited: Some(InheritedTitle { sessions, own }) }
        }
        _ => Title { text: own, inherited: None },
    }
}

/// The title of the work that the session was started for, and the sessions whose words it may be.
fn from_chain(facts: &Facts, planning: PlanningTitle<'_>) -> Option<(String, Vec<String>)> {
    let link = facts.opening_link()?;
    if let Some(id) = link.planning_session() {
        let (name, title) = planning(id)?;
        let mut sessions = title.inherited.map(|inherited| inherited.sessions).unwrap_or_default();
        sessions.push(name.to_string());
        return Some((title.text?, sessions));
    }
    let quoted = link.inheritance.messages.iter().filter_map(Message::session);
    let sessions = BTreeSet::from_iter(quoted.chain([link.session.as_str()]));
    Some((link.inheritance.title()?, sessions.into_iter().map(str::to_owned).collect()))
}

fn from_requests(facts: &Facts, header: &Header, branch: &Branch) -> Option<String> {
    // What opens a fork may be a prompt that is repeated after the copied history.
    let counts = |message: &&Message| {
        message.is_request()
            && matches!(branch.liveness(message.line), Liveness::Live | Liveness::Repeated)
    };
    let best_from = |first: Line| {
        let untemplated = facts.messages.chunk_by(Message::is_template_of).filter_map(<[_]>::last);
        let requests = untemplated.filter(counts).filter(|request| request.line >= first);
        let mut requests: Vec<&Message> = requests.take(MAX_REQUESTS_FOR_TITLE).collect();
        requests.sort_by_key(|request| {
            if request.is(&Notice::ApprovedPlan) {
                0
            } else if !request.is_human() {
                2
            } else if is_substantive(&request.text) {
                0
            } else {
                1
            }
        });
        requests.into_iter().find_map(|request| {
            if request.is(&Notice::ApprovedPlan)
                && let Some(heading) = request.text.lines().next().and_then(title_of)
            {
                return Some(heading);
            }
            title_of(&request.text)
        })
    };
    best_from(header.first_own_line).or_else(|| best_from(Line(0)))
}

/// The text on one line, without heading marks, emphasis, fences, the placeholders of images and the
/// elements that wrap it. A tag within a sentence is what the sentence is about.
fn without_markup(text: &str) -> String {
    let mut plain = text.to_owned();
    if text.starts_with('<') {
        plain = pattern!(r"</?[A-Za-z][\w-]*[_-][^<>]*>|^<[^<>]*>|</[^<>]*>\s*$")
            .replace_all(text, " ")
            .into();
    }
    while let Some(start) = plain.find("[Image #") {
        let length = plain[start..].find(']').map_or(1, |end| end + 1);
        plain.replace_range(start..start + length, " ");
    }
    let is_mark = |word: &str| word.starts_with("```") || word.bytes().all(|byte| byte == b'#');
    let words = Vec::from_iter(plain.split_whitespace().filter(|word| !is_mark(word)));
    words.join(" ").replace("**", "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_is_plain_and_names_work() {
        let cases = [
            ("## **Fix** the cart [Image #1]", Some("Fix the cart")),
            (
                "<task id=\"1\">Return Vec<String> from parse</task>",
                Some("Return Vec<String> from parse"),
            ),
            ("Fix the <div> in <header> if x <y", Some("Fix the <div> in <header> if x <y")),
            ("do the rest", None),
            ("Continue the importer", Some("Continue the importer")),
            ("Please continue the work.", None),
            ("# Handoff: claude:1 · shop", None),
        ];
        for (text, title) in cases {
            assert_eq!(title_of(text).as_deref(), title);
        }
    }
}
