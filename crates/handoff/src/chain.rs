//! What a session takes over from the one before it.
//!
//! A handoff or a brief in a transcript is a [`Link`]. It starts with what its own text says, and gets
//! all that the earlier session has if that can be read ([`Facts::inherit`]).

use foldhash::HashSet;
use jiff::Timestamp;
use segue_session::{Ending, Header, Line, Notice};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::facts::{Facts, Message, Speaker, Statement, Status};
use crate::language::requests::says_to_go_on;
use crate::language::rules::Strength;
use crate::language::sentences;
use crate::{Digest, Quotation, is_substantive, read_back};

/// A session that looks at many handoffs keeps the first and the latest of them.
const MAX_LINKS: usize = 16;

/// How many open requests are carried on, newest last.
const MAX_REQUESTS: usize = 8;

const MAX_FAILING: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Link {
    /// The earlier session, by the name that was printed, which is mostly a prefix.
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
    /// A brief that only names the session.
    Mention,
}

/// Each item has the pointer at which it was first said.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Legacy {
    pub(crate) beginning: Option<Quotation>,
    pub(crate) requests: Vec<Quotation>,
    /// The commands whose last run failed.
    pub(crate) failing: Vec<Quotation>,
    /// Each with its withdrawal. Their lines are the link's.
    pub(crate) rules: Vec<(Statement, Option<Statement>)>,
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
            true if said.requests.is_empty() => Sort::Mention,
            true => Sort::Brief,
        };
        let rules = said
            .rules
            .into_iter()
            .map(|(rule, later)| (carried(rule, line), later.map(|later| carried(later, line))));
        let legacy = Legacy {
            beginning: said.beginning,
            requests: said.requests,
            failing: Vec::new(),
            rules: rules.collect(),
        };
        Some(Self {
            session: said.session,
            line,
            time,
            sort,
            is_continued: sort == Sort::Handoff,
            legacy,
        })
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

    /// The links that may lead to work that was continued here, newest first, each with its number.
    pub fn links(&self) -> Vec<(usize, Link)> {
        let may_continue = |link: &Link| {
            link.sort == Sort::Handoff || self.has_changed_anything() || self.has_own_rule()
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
            let mut changed: Vec<_> =
                changed.into_iter().filter(|file| file.last.place.line > from).collect();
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
            Sort::Mention => shared() * 2 > own.len(),
        }
    }

    /// Takes over all that held in the earlier session when the link was made.
    pub fn inherit(&mut self, number: usize, earlier: &Earlier<'_>) {
        let link = &mut self.links[number];
        let then = earlier.facts.until(link.time);
        let Some(digest) = Digest::of(earlier.header, &then) else { return };
        let quoted = |message: &Message| Quotation {
            session: earlier.short_name.to_owned(),
            line: message.line,
            text: message.text.clone(),
        };
        let moved = |statement: &Statement| Statement {
            line: link.line,
            origin: statement
                .origin
                .clone()
                .or_else(|| Some((earlier.short_name.to_owned(), statement.line))),
            ..statement.clone()
        };
        let typed = digest.turns.iter().filter(|turn| turn.request.is_human());
        let first =
            typed.clone().map(|turn| turn.request).find(|request| is_substantive(&request.text));
        let open = typed.filter(|turn| turn.is_open).map(|turn| quoted(turn.request));
        let mut requests: Vec<_> = digest.inherited_requests().cloned().chain(open).collect();
        if requests.len() > MAX_REQUESTS {
            requests.drain(MAX_REQUESTS / 2..requests.len() - MAX_REQUESTS / 2);
        }
        let failing = digest
            .checks
            .iter()
            .filter(|latest| latest.check.status == Status::Failed && !latest.superseded);
        let failing = failing.map(|latest| {
            let (check, place) = (latest.check, &latest.check.place);
            let (session, line) = place
                .within
                .as_deref()
                .cloned()
                .unwrap_or_else(|| (earlier.short_name.to_owned(), place.line));
            Quotation { session, line, text: check.command.clone() }
        });
        link.legacy = Legacy {
            failing: failing
                .chain(digest.inherited_failures().cloned())
                .take(MAX_FAILING)
                .collect(),
            beginning: digest.beginning().cloned().or_else(|| first.map(quoted)),
            requests,
            rules: digest
                .rules
                .iter()
                .map(|rule| (moved(rule.statement), rule.withdrawal.map(moved)))
                .collect(),
        };
        link.is_continued = true;
    }

    /// A session that fetches its own handoff, or is reminded of it, takes nothing over.
    pub fn leave_out_links_to(&mut self, own: &str) {
        self.links.retain(|link| !own.starts_with(&link.session));
    }

    /// The conversation as it stood at that time.
    fn until(&self, time: Option<Timestamp>) -> Facts {
        let is_later =
            |message: &&Message| message.time.zip(time).is_some_and(|(said, time)| said > time);
        // Clocks run backwards in resumed files, so only a run at the very end counts as later.
        let end = self
            .messages
            .iter()
            .rev()
            .take_while(is_later)
            .last()
            .map_or(Line::MAX, |message| message.line);
        Facts {
            messages: self.messages.iter().filter(|message| message.line < end).cloned().collect(),
            progress: self.progress.iter().filter(|(line, _)| *line < end).copied().collect(),
            statements: self
                .statements
                .iter()
                .filter(|statement| statement.line < end)
                .cloned()
                .collect(),
            links: self.links.iter().filter(|link| link.line < end).cloned().collect(),
            checks: self.checks.iter().filter(|check| check.place.line < end).cloned().collect(),
            ..Facts::default()
        }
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
            && self.links.iter().all(|link| !link.is_continued)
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

    /// The link that explains a session which was told no more than to go on.
    pub(crate) fn sole_brief(&self) -> Option<&Link> {
        self.links
            .iter()
            .rfind(|link| link.sort == Sort::Brief)
            .filter(|_| self.was_told_to_go_on())
    }

    fn has_changed_anything(&self) -> bool {
        !self.edits.is_empty() || !self.effects.is_empty()
    }

    /// Whether that came before any request of its own.
    fn was_told_to_go_on(&self) -> bool {
        let typed = self.messages.iter().filter(|message| message.is_human());
        typed
            .take_while(|message| !is_substantive(&message.text))
            .any(|message| says_to_go_on(&message.text))
    }

    fn has_own_request(&self) -> bool {
        let is_work = |message: &Message| {
            message.speaker == Speaker::Notice(Notice::Request)
                || (message.is_human() && is_substantive(&message.text))
        };
        self.messages.iter().any(is_work)
    }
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

fn carried(said: Quotation, line: Line) -> Statement {
    Statement {
        line,
        strength: Strength::of(&said.text).max(Strength::Plain),
        text: said.text,
        reversal: None,
        origin: Some((said.session, said.line)),
    }
}
