//! Decides whether a session went on with the work that a link offered it, or with any at all.
//!
//! It did if it was assigned that work, or if it then changed the same files.

use foldhash::HashSet;
use segue_session::{Ending, Header, Line, Notice, paths};

use super::{Earlier, Link, LinkKind};
use crate::facts::{Edit, Facts, Message};
use crate::is_substantive;
use crate::language::outline::is_plan;
use crate::language::requests::{only_agrees, says_to_go_on_with};

impl Facts {
    /// Whether this session went on with the earlier one's work.
    pub fn continues(&self, header: &Header, link: &Link, earlier: &Earlier<'_>) -> bool {
        if self.was_assigned(link) {
            return true;
        }
        let own = self.own_files(header, link.line);
        let shared = own.intersection(&earlier.facts.own_files(earlier.header, Line(0))).count();
        // New work often passes through a file of finished work.
        if link.kind == LinkKind::Mention { shared * 2 > own.len() } else { shared > 0 }
    }

    /// The links that may lead to work that was continued here, newest first, each with its number.
    pub fn links(&self) -> Vec<(usize, Link)> {
        let may_continue = |link: &Link| {
            self.was_assigned(link) || self.has_changed_anything() || self.has_own_rule()
        };
        let links = self.links.iter().enumerate().rev().filter(|(_, link)| may_continue(link));
        links.map(|(number, link)| (number, link.clone())).collect()
    }

    /// The earlier sessions whose work this one was asked to do.
    pub fn assigned(&self) -> impl Iterator<Item = &str> {
        let links = self.links.iter().filter(|link| link.is_continued && self.was_assigned(link));
        links.map(|link| &*link.session)
    }

    /// The earlier sessions whose work this one went on with, if only by changing their files.
    pub fn continued(&self) -> impl Iterator<Item = &str> {
        self.links.iter().filter(|link| link.is_continued).map(|link| &*link.session)
    }

    /// Marks a brief as continued if the user then said to go on, even if only its text is known.
    pub(crate) fn take_up_briefs(&mut self) {
        for index in 0..self.links.len() {
            let link = &self.links[index];
            if !link.inheritance.messages.is_empty() && self.was_assigned(link) {
                self.links[index].is_continued = true;
            }
        }
    }

    /// The link to the work that the session was started for, if it asked for none of its own first.
    pub(crate) fn opening_link(&self) -> Option<&Link> {
        if self.links.is_empty() {
            return None;
        }
        let own = self.messages.iter().find(|message| names_own_work(message));
        let mut links =
            self.links.iter().filter(|link| own.is_none_or(|own| link.line <= own.line));
        links.rfind(|link| self.was_assigned(link))
    }

    /// Whether it got a brief, was asked nothing of its own, and came to nothing.
    pub fn is_false_start(&self) -> bool {
        let brings_task = |link: &Link| {
            link.kind == LinkKind::Plan || (link.kind == LinkKind::Handoff && link.is_continued)
        };
        let came_to_nothing = self.calls.is_empty()
            || (!self.has_changed_anything() && self.ending() != Some(Ending::Finished));
        !self.links.is_empty()
            && !self.links.iter().any(brings_task)
            && came_to_nothing
            && !self.messages.iter().any(names_own_work)
            && !self.has_own_rule()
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

    /// Whether the session was there to do the link's work. A brief comes unasked, and so needs the user's word.
    fn was_assigned(&self, link: &Link) -> bool {
        match link.kind {
            LinkKind::Handoff | LinkKind::Plan => true,
            LinkKind::Brief | LinkKind::Mention => self.was_told_to_go_on(link),
        }
    }

    /// Whether the word to go on with the link's work came before any request of its own.
    fn was_told_to_go_on(&self, link: &Link) -> bool {
        let work = || link.inheritance.messages.iter().map(|message| &*message.text);
        let goes_on =
            |typed: &Message| says_to_go_on_with(&typed.text, work()) || only_agrees(&typed.text);
        let mut typed = self.messages.iter().filter(|message| message.is_human());
        typed.find(|typed| goes_on(typed) || is_substantive(&typed.text)).is_some_and(goes_on)
    }

    /// The files that it changed itself after a line.
    fn own_files(&self, header: &Header, after: Line) -> HashSet<String> {
        let mut changed =
            crate::digest::changed(&self.edits, header.cwd.as_deref().unwrap_or_default());
        changed.retain(|file| {
            file.last.position.line > after && !self.is_carried(&file.last.position)
        });
        // Every other session touches the changelog.
        if changed.iter().any(|file| !file.is_prose()) {
            changed.retain(|file| !file.is_prose());
        }
        changed.into_iter().map(|file| file.path).collect()
    }

    /// Whether it has itself edited a file or had a side effect.
    fn has_changed_anything(&self) -> bool {
        let mut positions = self.edits.iter().map(|edit| &edit.position);
        positions.any(|position| !self.is_carried(position))
            || self.effects.iter().any(|effect| !self.is_carried(&effect.position))
    }

    fn has_own_rule(&self) -> bool {
        self.statements.iter().any(|said| said.origin.is_none() && said.strength.is_rule())
    }
}

fn names_own_work(message: &Message) -> bool {
    message.is(&Notice::Request) || (message.is_human() && is_substantive(&message.text))
}
