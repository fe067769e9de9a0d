//! The list of sessions or hits, and the choice of an agent to hand one to.

use segue_core::{AGENTS, Agent, Handoff};
use segue_session::SessionName;
use tui_input::Input;

use super::{App, Cursor, Effect, moved, type_into};
use crate::tui::keys::{Action, Mode};
use crate::tui::reader::Join;
use crate::tui::work::{Find, Found, Item, Request};

/// How many sessions, and how many hits, are fetched at first. Reaching their end fetches as many again.
const SESSIONS: usize = 100;
const HITS: usize = 20;

impl App {
    /// The selected item.
    pub(in crate::tui) fn item(&self) -> Option<&Item> {
        self.found.as_ref()?.items.get(self.cursor.selected)
    }

    fn session(&self) -> Option<&SessionName> {
        self.item()?.session()
    }

    /// The selected session's handoff, once it has come.
    pub(in crate::tui) fn shown_handoff(&self) -> Option<&Result<Box<Handoff>, String>> {
        let (session, handoff) = self.handoff.as_ref()?;
        if Some(session) == self.session() { Some(handoff) } else { None }
    }

    /// The agents that can be started, with the session's own last.
    pub(in crate::tui) fn successors(&self) -> Vec<&'static Agent> {
        let Some((_, Ok(handoff))) = &self.handoff else { return Vec::new() };
        let mut agents =
            Vec::from_iter(handoff.agents.iter().filter_map(|name| segue_core::agent(name)));
        agents.sort_by_key(|agent| Some(agent.name) == self.session().map(SessionName::agent));
        agents
    }

    pub(super) fn among_sessions(&mut self, action: Action) {
        let selected = self.item().and_then(|item| Some((item.session()?.clone(), item.line())));
        match (action, selected) {
            (Action::Move(rows), _) => self.select(rows),
            (Action::Page(pages), _) => self.cursor.scroll_by(pages, self.page),
            (Action::Search, _) => self.mode = Mode::Searching,
            (Action::Type(event), _) => {
                type_into(&mut self.query, &event);
                if self.query.value() != self.find.query {
                    self.find_from_top();
                }
            }
            (Action::Back, _) => {
                self.mode = Mode::Sessions;
                self.query = Input::default();
                self.find_from_top();
            }
            (Action::Open, _) if self.mode == Mode::Searching => {
                self.mode = Mode::Sessions;
                self.find_again();
            }
            (Action::NextAgent, _) => self.filter_by_next_agent(),
            (Action::Widen, _) => self.widen(),
            (Action::Refresh, _) => self.reload(),
            (Action::Memories, _) => {
                self.mode = Mode::Memories;
                self.list_memories();
            }
            (Action::Open, Some((session, line))) => {
                self.ask(Request::Passage(session, line, Join::At(line)))
            }
            (Action::Resume, Some((session, _))) => self.ask(Request::Resume(session)),
            (Action::HandOff, Some(_)) => {
                self.mode = Mode::Agents;
                self.choice = 0;
            }
            (Action::CopyHandoff, _) => match self.shown_handoff() {
                Some(Ok(handoff)) => self.effects.push(Effect::Copy(handoff.markdown.clone())),
                _ => self.tell("There is no handoff to copy yet."),
            },
            _ => {}
        }
    }

    pub(super) fn among_agents(&mut self, action: &Action) {
        match *action {
            Action::Move(rows) => self.choice = moved(self.choice, rows, self.successors().len()),
            Action::Back => self.mode = Mode::Sessions,
            Action::Open => self.hand_off(self.choice),
            Action::Choose(index) => self.hand_off(index),
            _ => {}
        }
    }

    fn hand_off(&mut self, successor: usize) {
        if let Some(agent) = self.successors().get(successor)
            && let Some(session) = self.session()
        {
            self.ask(Request::HandOff(session.clone(), agent));
            self.mode = Mode::Sessions;
        }
    }

    /// After the last agent comes no filter.
    fn filter_by_next_agent(&mut self) {
        let chosen = self.find.agent.map(|agent| agent.name);
        let next = match self.agents.iter().position(|name| Some(*name) == chosen) {
            Some(index) => self.agents.get(index + 1),
            None => self.agents.first(),
        };
        self.find.agent = next.and_then(|name| segue_core::agent(name));
        self.find_from_top();
    }

    pub(super) fn receive_found(&mut self, found: Found) {
        self.cursor = match self.index_of_selected(&found) {
            Some(selected) => Cursor { selected, ..self.cursor },
            None => Cursor::default(),
        };
        let has_sessions = |name: &&str| self.agents.contains(name) || found.agents.contains(name);
        self.agents = AGENTS.into_iter().map(|agent| agent.name).filter(has_sessions).collect();
        self.found = Some(found);
        self.preview();
        // Only now, so that it does not hold up the first list.
        if self.is_scan_due {
            self.is_scan_due = false;
            self.effects.push(Effect::Scan { all: self.find.all });
        }
    }

    /// Where the selected item is in a new answer to the same search.
    fn index_of_selected(&self, found: &Found) -> Option<usize> {
        if self.found.as_ref()?.asked.number != found.asked.number {
            return None;
        }
        let selected = self.item()?;
        found
            .items
            .iter()
            .position(|item| item.session() == selected.session() && item.line() == selected.line())
    }

    fn select(&mut self, rows: isize) {
        let Some(found) = &self.found else { return };
        self.cursor.step(rows, found.items.len());
        let is_at_end = self.cursor.selected + 1 == found.items.len();
        if found.more && is_at_end && found.asked.limit == self.find.limit {
            self.find.limit *= 2;
            self.find_again();
        }
        self.preview();
    }

    fn preview(&mut self) {
        if let Some(session) = self.session() {
            self.ask(Request::Handoff(session.clone()));
        }
    }

    /// Switches between this project and all.
    pub(super) fn widen(&mut self) {
        self.find.all = !self.find.all;
        self.is_scan_due = true;
        self.find_from_top();
    }

    pub(super) fn reload(&mut self) {
        self.effects.push(Effect::Reload);
        self.find_again();
    }

    /// Begins a new search, whose first item will be selected.
    pub(super) fn find_from_top(&mut self) {
        let query = self.query.value().to_owned();
        let limit = if query.trim().is_empty() { SESSIONS } else { HITS };
        self.find = Find { number: self.find.number + 1, query, limit, ..self.find };
        self.find_again();
    }

    /// Repeats the search. The selection stays where it is.
    fn find_again(&mut self) {
        self.find.is_partial = self.mode == Mode::Searching;
        self.ask(Request::Find(self.find.clone()));
    }
}
