//! What still holds at the end of a session.

mod branch;
mod checks;
mod claims;
mod effects;
mod failures;
mod files;
mod rules;
mod settling;
mod turns;

use foldhash::HashSet;
use jiff::Timestamp;
use segue_session::{Ending, Header, Line};

pub(crate) use checks::LatestCheck;
pub(crate) use claims::Claim;
pub use claims::Verdict;
pub(crate) use failures::Unresolved;
pub(crate) use files::{ChangedFile, changed};
pub(crate) use rules::Rule;
pub(crate) use turns::Turn;

use crate::chain::Legacy;
use crate::facts::{Facts, Message, Plan};
use crate::{Link, Quotation};

/// The facts of a session, with what follows from them.
pub struct Digest<'a> {
    pub(crate) header: &'a Header,
    pub(crate) facts: &'a Facts,
    pub(crate) ending: Ending,
    /// Where the last finished turn ended.
    pub(crate) finished_at: Line,
    pub(crate) turns: Vec<Turn<'a>>,
    pub(crate) rules: Vec<Rule<'a>>,
    /// Newest first.
    pub(crate) checks: Vec<LatestCheck<'a>>,
    pub(crate) claims: Vec<Claim<'a>>,
    /// Newest first.
    pub(crate) files: Vec<ChangedFile<'a>>,
    pub(crate) rewound_files: Vec<ChangedFile<'a>>,
    /// Newest first.
    pub(crate) failures: Vec<Unresolved<'a>>,
}

pub struct ChangedPath<'a> {
    /// Relative to the session's folder, or absolute.
    pub path: &'a str,
    pub deleted: bool,
    /// When its last edit was asked for.
    pub time: Option<Timestamp>,
}

impl<'a> Digest<'a> {
    /// `None` if nobody said or did anything in the session.
    pub fn of(header: &'a Header, facts: &'a Facts) -> Option<Self> {
        let (ending, finished_at) = turns::ending(facts)?;
        let cwd = header.cwd.as_deref().unwrap_or_default();
        let turns = turns::split(facts, finished_at, &header.queued);
        let files = files::changed(&facts.edits, cwd);
        let mut rewound_files = files::changed(&facts.rewound_edits, cwd);
        rewound_files.retain(|file| !file.is_deleted());
        let checks = checks::latest(facts, &files, cwd);
        let claims = claims::closing(facts, &turns, &files, cwd);
        let (rules, failures) = (rules::standing(facts), failures::unresolved(facts, finished_at));
        Some(Self {
            header,
            facts,
            ending,
            finished_at,
            turns,
            rules,
            checks,
            claims,
            files,
            rewound_files,
            failures,
        })
    }

    pub fn ending(&self) -> Ending {
        self.ending
    }

    /// Whether any turn is about the topic that the fold was to focus on.
    pub fn touches_focus(&self) -> bool {
        self.turns.iter().any(|turn| turn.relevance > 0)
    }

    /// The files that the session changed, in live turns and then in rewound ones.
    pub fn paths(&self) -> impl Iterator<Item = ChangedPath<'_>> {
        let files = self.files.iter().chain(&self.rewound_files);
        files.map(|file| ChangedPath {
            path: &file.path,
            deleted: file.is_deleted(),
            time: file.last.place.time,
        })
    }

    /// Whether it stopped with a request in hand, its own or one that it took over.
    pub fn is_unfinished(&self) -> bool {
        self.open_turns().next().is_some()
    }

    /// When the agent last said something.
    pub fn last_spoke(&self) -> Option<Timestamp> {
        self.facts.messages.iter().rfind(|message| !message.is_request())?.time
    }

    /// The latest link to work that was continued here.
    pub(crate) fn link(&self) -> Option<&'a Link> {
        self.facts.links.iter().rfind(|link| link.is_continued)
    }

    /// The request that began the work, if that was in an earlier session.
    pub(crate) fn beginning(&self) -> Option<&'a Quotation> {
        self.link()?.legacy.beginning.as_ref()
    }

    /// The earlier sessions' open requests, until a turn has finished here.
    pub(crate) fn inherited_requests(&self) -> impl Iterator<Item = &'a Quotation> + use<'a> {
        self.inherited(|legacy| &legacy.requests)
    }

    /// Their failing checks, until then or until they are run here.
    pub(crate) fn inherited_failures(&self) -> impl Iterator<Item = &'a Quotation> + use<'a> {
        let checks = &self.facts.checks;
        self.inherited(|legacy| &legacy.failing)
            .filter(move |failing| checks.iter().all(|own| own.command != failing.text))
    }

    fn inherited(
        &self,
        items: fn(&Legacy) -> &[Quotation],
    ) -> impl Iterator<Item = &'a Quotation> + use<'a> {
        let (finished_at, mut seen) = (self.finished_at, HashSet::default());
        let links = self
            .facts
            .links
            .iter()
            .filter(move |link| link.is_continued && link.line > finished_at);
        links
            .flat_map(move |link| items(&link.legacy))
            .filter(move |item| seen.insert((&item.session, item.line)))
    }

    pub(crate) fn cwd(&self) -> &str {
        self.header.cwd.as_deref().unwrap_or_default()
    }

    pub(crate) fn open_turns(&self) -> impl DoubleEndedIterator<Item = &Turn<'a>> + Clone {
        self.turns.iter().filter(|turn| turn.is_open)
    }

    /// The agent's last message, unless the user has spoken since a finished turn made it old.
    pub(crate) fn last_words(&self) -> Option<&'a Message> {
        let last = self.facts.messages.iter().rfind(|message| message.is_assistant())?;
        (last.line > self.finished_at
            || self.open_turns().all(|turn| turn.request.line < last.line))
        .then_some(last)
    }

    /// The last plan, and how many calls came after it.
    pub(crate) fn plan(&self) -> Option<(&'a Plan, usize)> {
        let plan = self
            .facts
            .plans
            .last()
            .filter(|plan| !plan.steps.is_empty() || !plan.prose.is_empty())?;
        Some((plan, self.facts.calls.iter().rev().take_while(|call| **call > plan.line).count()))
    }
}
