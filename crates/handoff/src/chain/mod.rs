//! What a session takes over from the one before it.
//!
//! A handoff or a brief in a transcript is a [`Link`]. It starts with what its own text says, and gets
//! all that the earlier session has if that can be read ([`Facts::inherit`]).

mod legacy;

use foldhash::HashSet;
use jiff::Timestamp;
use segue_session::{Ending, Header, Line, Notice, paths};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::facts::{Edit, Facts, Message, Place, Statement};
use crate::language::outline::is_plan;
use crate::language::requests::{only_agrees, says_to_go_on};
use crate::language::rules::Strength;
use crate::language::sentences;
use crate::{is_substantive, read_back};
use legacy::Legacy;

/// A session that looks at many handoffs keeps the first and the latest of them.
const MAX_LINKS: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Link {
    /// The earlier session, by the name that was printed, which is mostly a prefix. It lacks its
    /// agent if that is this session's own.
    pub session: String,
    pub(crate) line: Line,
    time: Option<Timestamp>,
    sort: Sort,
    /// The work was really taken up.
    pub(crate) is_continued: bool,
    pub(crate) legacy: Legacy,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Sort {
    Handoff,
    /// A brief with unfinished work in it.
    Brief,
    /// A brief of finished work, or one that only names the session.
    Mention,
}

/// The session that a link leads to.
pub struct Earlier<'a> {
    pub short_name: &'a str,
    pub header: &'a Header,
    pub facts: &'a Facts,
}

impl Link {
    /// `None` unless the text holds a handoff, or a brief that names a session.
    pub(crate) fn in_document(text: &str, line: Line, time: Option<Timestamp>) -> Option<Self> {
        let said = read_back(text).filter(|said| said.session.contains(':'))?;
        let sort = match said.is_brief {
            false => Sort::Handoff,
            true if said.has_open_request() => Sort::Brief,
            true => Sort::Mention,
        };
        let session = said.session.clone();
        let legacy = Legacy::in_document(said, line);
        Some(Self { session, line, time, sort, is_continued: sort == Sort::Handoff, legacy })
    }

    /// To the session of the same agent in which this one's plan was made.
    pub(crate) fn to_planning(id: &str, line: Line, time: Option<Timestamp>) -> Self {
        let (session, legacy) = (id.to_owned(), Legacy::default());
        Self { session, line, time, sort: Sort::Handoff, is_continued: false, legacy }
    }

    /// Anyone may have written a file that looks like a handoff, so only the session that it names is believed.
    pub(crate) fn without_text(self) -> Self {
        Self { is_continued: false, legacy: Legacy::default(), ..self }
    }
}

impl Facts {
    pub(crate) fn add_link(&mut self, link: Option<Link>) {
        self.links.extend(link);
        if self.links.len() > MAX_LINKS {
            self.links.remove(MAX_LINKS / 2);
        }
    }

    /// A brief that was followed by the word to go on is continued, even if only its text is known.
    pub(crate) fn take_up_briefs(&mut self) {
        if !self.links.is_empty() && self.was_told_to_go_on() {
            let briefs = self.links.iter_mut().filter(|link| !link.legacy.messages.is_empty());
            briefs.for_each(|link| link.is_continued = true);
        }
    }

    /// The links that may lead to work that was continued here, newest first, each with its number.
    pub fn links(&self) -> Vec<(usize, Link)> {
        let may_continue = |link: &Link| {
            link.sort == Sort::Handoff
                || self.has_changed_anything()
                || self.has_own_rule()
                || self.was_told_to_go_on()
        };
        self.links
            .iter()
            .cloned()
            .enumerate()
            .rev()
            .filter(|(_, link)| may_continue(link))
            .collect()
    }

    /// Whether this session went on with the earlier one's work: it was handed it, took up its files, or
    /// acted on a brief at the word to go on.
    pub fn continues(&self, header: &Header, link: &Link, earlier: &Earlier<'_>) -> bool {
        let files = |facts: &Facts, header: &Header, from: Line| {
            let changed =
                crate::digest::changed(&facts.edits, header.cwd.as_deref().unwrap_or_default());
            let mut changed: Vec<_> = changed
                .into_iter()
                .filter(|file| file.last.place.line > from && !facts.is_carried(&file.last.place))
                .collect();
            // Every other session touches the changelog.
            if changed.iter().any(|file| !file.is_prose()) {
                changed.retain(|file| !file.is_prose());
            }
            changed.into_iter().map(|file| file.path).collect::<HashSet<String>>()
        };
        let own = files(self, header, link.line);
        let shared = || own.intersection(&files(earlier.facts, earlier.header, Line(0))).count();
        match link.sort {
            Sort::Handoff => true,
            Sort::Brief => self.was_told_to_go_on() || shared() > 0,
            // New work often passes through a file of finished work.
            Sort::Mention => self.was_told_to_go_on() || shared() * 2 > own.len(),
        }
    }

    /// A session that fetches its own handoff, or is reminded of it, takes nothing over.
    pub fn leave_out_links_to(&mut self, own: &str) {
        self.links.retain(|link| !own.starts_with(&link.session));
        for link in &mut self.links {
            link.legacy.leave_out(own);
        }
    }

    /// Whether the fact at this place came from an earlier session.
    pub(crate) fn is_carried(&self, place: &Place) -> bool {
        place.within.is_some() && self.links.iter().any(|link| link.line == place.line)
    }

    /// The link to the work that the session was started for, if it asked for none of its own first.
    pub(crate) fn opening_link(&self) -> Option<&Link> {
        let own = self.messages.iter().find(|message| names_own_work(message));
        let mut links =
            self.links.iter().filter(|link| own.is_none_or(|own| link.line <= own.line));
        links.rfind(|link| link.sort == Sort::Handoff || self.was_told_to_go_on())
    }

    /// Takes out the rules that `is_dismissed`, given the other session that one was first said in, its
    /// line there and its [`rule_key`].
    pub fn dismiss(&mut self, is_dismissed: impl Fn(Option<&str>, Line, u64) -> bool) {
        let is_out = |statement: &Statement| {
            let (session, line) = statement
                .origin
                .as_ref()
                .map_or((None, statement.line), |(session, line)| (Some(&**session), *line));
            is_dismissed(session, line, rule_key(&statement.text))
        };
        // It may still take another rule back.
        self.statements
            .iter_mut()
            .filter(|statement| is_out(statement))
            .for_each(|statement| statement.strength = Strength::None);
        self.links.iter_mut().for_each(|link| link.legacy.rules.retain(|(rule, _)| !is_out(rule)));
    }

    /// Whether it got a brief, was asked nothing of its own, and came to nothing.
    pub fn is_false_start(&self) -> bool {
        let came_to_nothing = self.calls.is_empty()
            || (!self.has_changed_anything() && self.ending() != Some(Ending::Finished));
        !self.links.is_empty()
            && self.links.iter().all(|link| link.sort != Sort::Handoff || !link.is_continued)
            && came_to_nothing
            && !self.has_own_request()
            && !self.has_own_rule()
    }

    fn has_own_rule(&self) -> bool {
        self.statements.iter().any(|said| said.origin.is_none() && said.strength.is_rule())
    }

    /// The sessions whose work it was there to do: by a handoff, or by a brief and the word to go on.
    pub fn taken_on(&self) -> impl Iterator<Item = &str> {
        let is_taken_on = |link: &&Link| match link.sort {
            Sort::Handoff => link.is_continued,
            sort => sort == Sort::Brief && self.was_told_to_go_on(),
        };
        self.links.iter().filter(is_taken_on).map(|link| &*link.session)
    }

    /// The sessions whose work it went on with, if only by changing their files.
    pub fn continued(&self) -> impl Iterator<Item = &str> {
        self.links.iter().filter(|link| link.is_continued).map(|link| &*link.session)
    }

    /// Whether it has itself edited a file or had a side effect.
    fn has_changed_anything(&self) -> bool {
        let mut places = self.edits.iter().map(|edit| &edit.place);
        places.any(|place| !self.is_carried(place))
            || self.effects.iter().any(|effect| !self.is_carried(&effect.place))
    }

    /// Whether it finished, and did no more than answer or touch one file that `other` had not.
    pub fn is_side_question(&self, other: &Facts) -> bool {
        let files: HashSet<&str> = self.edits.iter().map(|edit| &*edit.path).collect();
        let is_shared =
            |edit: &Edit| files.iter().any(|file| paths::name(file) == paths::name(&edit.path));
        let last = self
            .messages
            .iter()
            .rfind(|last| last.is_assistant() || last.is(&Notice::ProposedPlan));
        let awaits_approval = self.ending() == Some(Ending::Question)
            && last.is_some_and(|last| !last.is_assistant() || is_plan(&last.text));
        matches!(self.ending(), Some(Ending::Finished | Ending::Question))
            && !awaits_approval
            && self.effects.is_empty()
            && files.len() <= 1
            && !other.edits.iter().any(is_shared)
    }

    /// Whether that came before any request of its own.
    fn was_told_to_go_on(&self) -> bool {
        let goes_on = |typed: &Message| says_to_go_on(&typed.text) || only_agrees(&typed.text);
        let mut typed = self.messages.iter().filter(|message| message.is_human());
        typed.find(|typed| goes_on(typed) || is_substantive(&typed.text)).is_some_and(goes_on)
    }

    fn has_own_request(&self) -> bool {
        self.messages.iter().any(names_own_work)
    }
}

fn names_own_work(message: &Message) -> bool {
    message.is(&Notice::Request) || (message.is_human() && is_substantive(&message.text))
}

/// Hashes of a sentence's opening and, unless it was cut, of all of it, however it is spaced. It is stored.
pub fn rule_key(text: &str) -> u64 {
    const OPENING: usize = 32;
    let letters = sentences::letters(text);
    let opening = xxh3_64(letters.chars().take(OPENING).collect::<String>().as_bytes()) << 32;
    opening
        | if text.ends_with('…') { 0 } else { u64::from(xxh3_64(letters.as_bytes()) as u32 | 1) }
}

/// Whether two [`rule_key`]s can be of the same sentence.
pub fn is_same_rule(a: u64, b: u64) -> bool {
    a == b || (a >> 32 == b >> 32 && (a as u32 == 0 || b as u32 == 0))
}
