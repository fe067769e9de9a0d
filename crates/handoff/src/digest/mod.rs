//! What still holds at the end of a session.

mod branch;
mod checks;
mod claims;
mod effects;
mod failures;
mod files;
mod known_failures;
mod resolution;
mod rules;
mod task;
mod turns;

pub(crate) use checks::LatestCheck;
pub(crate) use claims::Claim;
pub use claims::Verdict;
pub(crate) use failures::{Retry, Unresolved};
pub(crate) use files::{ChangedFile, changed};
use jiff::Timestamp;
pub(crate) use rules::Rule;
use segue_session::{Ending, Header, Line, paths};
pub(crate) use task::{Proposal, Task};
pub(crate) use turns::Turn;

use crate::facts::Facts;
use crate::language::requests::{is_bare, mentions_plan, says_to_go_on_with, subjects};
use crate::{Link, is_substantive, title_of};

/// What holds at the end of a session: its task, rules, checks, claims, files and failures.
pub struct Digest<'a> {
    pub(crate) header: &'a Header,
    pub(crate) facts: &'a Facts,
    pub(crate) ending: Ending,
    /// Where the last finished turn ended.
    pub(crate) finished_at: Line,
    /// The turns of the whole chain, oldest first.
    pub(crate) turns: Vec<Turn<'a>>,
    pub(crate) task: Task<'a>,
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

/// A file that the session changed, for the caller to ask git about.
pub struct ChangedPath<'a> {
    /// Relative to the session's folder, or absolute.
    pub path: &'a str,
    pub deleted: bool,
    /// When its last edit was asked for.
    pub time: Option<Timestamp>,
}

impl<'a> Digest<'a> {
    /// Works out the digest. `None` if nobody said or did anything in the session.
    pub fn of(header: &'a Header, facts: &'a Facts) -> Option<Self> {
        let (ending, finished_at) = turns::ending(facts)?;
        let cwd = header.cwd.as_deref().unwrap_or_default();
        let turns = turns::split(facts, finished_at, &header.queued);
        let files = files::changed(&facts.edits, cwd);
        let mut rewound_files = files::changed(&facts.rewound_edits, cwd);
        rewound_files.retain(|file| !file.is_deleted());
        let checks = checks::latest(facts, &files, cwd);
        let claims = claims::closing(facts, &turns, &files, cwd);
        let rules = rules::collect(facts);
        let failures = failures::unresolved(facts, finished_at);
        Some(Self {
            header,
            facts,
            ending,
            finished_at,
            task: Task::of(&turns),
            turns,
            rules,
            checks,
            claims,
            files,
            rewound_files,
            failures,
        })
    }

    /// How the session's last turn ended.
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
            time: file.last.position.time,
        })
    }

    /// Whether it stopped with a request in hand, its own or one that it took over.
    pub fn is_unfinished(&self) -> bool {
        self.open_turns().next().is_some()
    }

    /// When the work began: the earliest of its start, and the first edit and request of its chain.
    pub fn began(&self) -> Option<Timestamp> {
        let first_request = self.turns.first().and_then(|turn| turn.request.time);
        let edits = self.paths().filter_map(|file| file.time);
        edits.chain(first_request).chain(self.header.started).min()
    }

    /// When the agent last said something.
    pub fn last_spoke(&self) -> Option<Timestamp> {
        self.facts.messages.iter().rfind(|message| !message.is_request())?.time
    }

    /// The latest link to work that was continued here.
    pub(crate) fn link(&self) -> Option<&'a Link> {
        self.facts.links.iter().rfind(|link| link.is_continued)
    }

    /// The title that the user or an agent gave the work, in the first session of the chain that has one.
    pub(crate) fn given_title(&self) -> Option<String> {
        let inherited =
            self.facts.opening_link().and_then(|link| link.inheritance.given_title.clone());
        inherited.or_else(|| title_of(self.header.title.as_ref()?))
    }

    /// The index of the turn that began the work: the first typed request that stands for itself.
    pub(crate) fn beginning(&self) -> Option<usize> {
        self.turns
            .iter()
            .position(|turn| turn.request.is_human() && is_substantive(&turn.request.text))
    }

    /// Whether a new session's first prompt asks to go on with this work, or is plainly about it.
    pub fn is_resumed_by(&self, prompt: &str) -> bool {
        const MIN_SHARED: usize = 2;
        const MAX_TURNS: usize = 8;
        /// The stems of words that any request about code may hold.
        const COMMON: &str =
            "add fix chang updat remov implement creat writ cod fil test logic function bug issu";
        let mut asked = subjects(prompt);
        let is_answer = self.ending == Ending::Question && is_bare(prompt) && asked.is_empty();
        let is_about_plan = mentions_plan(prompt) && self.task.has_plan();
        let texts = self
            .turns
            .iter()
            .rev()
            .take(MAX_TURNS)
            .flat_map(|turn| [Some(turn.request), turn.replies().next_back()]);
        if says_to_go_on_with(prompt, texts.flatten().map(|message| &*message.text))
            || is_answer
            || is_about_plan
        {
            return true;
        }
        let mut code = self.files.iter().filter(|file| !file.is_prose());
        let words: Vec<&str> = prompt
            .split_whitespace()
            .map(|word| paths::name(word.trim_matches(|c: char| !c.is_alphanumeric())))
            .collect();
        if code.any(|file| file.path.contains('.') && words.contains(&paths::name(&file.path))) {
            return true;
        }
        let turns = self.task.turns.iter().map(|index| &self.turns[*index]);
        let said =
            turns.flat_map(|turn| [Some(turn.request), turn.replies().next_back()]).flatten();
        let known: Vec<String> = said.flat_map(|message| subjects(&message.text)).collect();
        asked.retain(|subject| {
            !COMMON.split(' ').any(|common| subject.trim_end_matches('e') == common)
        });
        let shared = asked.iter().filter(|subject| known.contains(subject)).count();
        shared >= MIN_SHARED && 2 * shared >= asked.len()
    }

    pub(crate) fn open_turns(&self) -> impl DoubleEndedIterator<Item = &Turn<'a>> + Clone {
        self.turns.iter().filter(|turn| turn.is_open)
    }
}
