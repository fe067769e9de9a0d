//! What the picker shows, and how actions and replies change it. It does no I/O.

use std::path::Path;
use std::process::Command;

use jiff::Timestamp;
use ratatui::crossterm::event::Event;
use segue_core::{AGENTS, Agent, Handoff};
use segue_memory::Status;
use segue_memory::{Curation, ShownMemory};
use segue_session::text::{clean, one_line};
use segue_session::{SessionName, paths};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use super::keys::{Action, Mode};
use super::reader::{Join, Reader};
use super::work::{Entry, Find, Found, Reply, Request};

/// How many are fetched at first. Reaching their end fetches as many again.
const SESSIONS: usize = 100;
const HITS: usize = 20;

/// What stands for these on the one line that a memory is edited in.
const BREAK: &str = "⏎";
const TAB: &str = "⇥";

pub(super) enum Effect {
    Ask(Request),
    Scan {
        all: bool,
    },
    /// The transcripts are to be listed again.
    Renew,
    Copy(String),
    End(Option<Box<Command>>),
}

/// A list's selected row, its first visible one, and how far the text beside it is scrolled.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    pub(super) selected: usize,
    pub(super) top: usize,
    pub(super) scroll: usize,
}

#[derive(Default)]
pub(super) struct Shelf {
    /// `None` until they have come.
    pub(super) memories: Option<Vec<ShownMemory>>,
    /// How many are proposed and how many active, listed or not.
    pub(super) totals: [usize; 2],
    pub(super) cursor: Cursor,
    pub(super) draft: Input,
    /// Until the list has come again, a key would act on a memory that is no longer as it is shown.
    is_changing: bool,
}

pub(super) struct App {
    pub(super) effects: Vec<Effect>,
    pub(super) project: String,
    pub(super) now: Timestamp,
    /// Never [`Mode::Transcript`], which lies over it while there is a reader.
    pub(super) mode: Mode,
    pub(super) query: Input,
    pub(super) find: Find,
    pub(super) found: Option<Found>,
    pub(super) cursor: Cursor,
    pub(super) handoff: Option<(SessionName, Result<Box<Handoff>, String>)>,
    /// The row in the list of agents.
    pub(super) choice: usize,
    /// Those that have been seen to have sessions, for the filter.
    agents: Vec<&'static str>,
    pub(super) reader: Option<Reader>,
    pub(super) shelf: Shelf,
    pub(super) message: String,
    /// In percent, while a scan is at work.
    pub(super) scanned: Option<u64>,
    /// In rows, as last drawn.
    pub(super) page: usize,
    is_scan_due: bool,
}

impl App {
    pub(super) fn new(project: &Path, now: Timestamp) -> Self {
        let mut app = Self {
            effects: Vec::new(),
            project: crate::terminal::line(paths::name(&project.to_string_lossy())),
            now,
            mode: Mode::Sessions,
            query: Input::default(),
            find: Find::default(),
            found: None,
            cursor: Cursor::default(),
            handoff: None,
            choice: 0,
            agents: Vec::new(),
            reader: None,
            shelf: Shelf::default(),
            message: String::new(),
            scanned: None,
            page: 1,
            is_scan_due: true,
        };
        app.find_anew();
        app
    }

    pub(super) fn mode(&self) -> Mode {
        if self.reader.is_some() { Mode::Transcript } else { self.mode }
    }

    pub(super) fn tell(&mut self, message: &str) {
        self.message = one_line(&clean(&format!("{} {message}", self.message)));
    }

    pub(super) fn entry(&self) -> Option<&Entry> {
        self.found.as_ref()?.entries.get(self.cursor.selected)
    }

    /// The selected session's, once it has come.
    pub(super) fn shown_handoff(&self) -> Option<&Result<Box<Handoff>, String>> {
        self.handoff
            .as_ref()
            .filter(|(session, _)| Some(session) == self.entry().and_then(Entry::session))
            .map(|(_, handoff)| handoff)
    }

    /// Those that can be started, with the session's own last.
    pub(super) fn successors(&self) -> Vec<&'static Agent> {
        let installed = self
            .handoff
            .iter()
            .flat_map(|(_, handoff)| handoff)
            .flat_map(|handoff| &handoff.agents);
        let mut agents = Vec::from_iter(installed.filter_map(|name| segue_core::agent(name)));
        agents.sort_by_key(|agent| {
            Some(agent.name) == self.entry().and_then(Entry::session).map(SessionName::agent)
        });
        agents
    }

    pub(super) fn memory(&self) -> Option<&ShownMemory> {
        self.shelf.memories.as_ref()?.get(self.shelf.cursor.selected)
    }

    pub(super) fn perform(&mut self, action: Action) {
        self.message.clear();
        match (self.mode(), action) {
            (_, Action::Quit) => self.effects.push(Effect::End(None)),
            (Mode::Transcript, Action::Back) => self.reader = None,
            (Mode::Transcript, action) => {
                let request =
                    self.reader.as_mut().and_then(|reader| reader.perform(&action, self.page));
                self.effects.extend(request.map(Effect::Ask));
            }
            (Mode::Agents, action) => self.choose(&action),
            (Mode::Sessions | Mode::Searching, action) => self.among_sessions(action),
            (_, action) => self.among_memories(action),
        }
    }

    fn among_sessions(&mut self, action: Action) {
        let selected =
            self.entry().and_then(|entry| Some((entry.session()?.clone(), entry.line())));
        match (action, selected) {
            (Action::Move(rows), _) => self.select(rows),
            (Action::Page(pages), _) => {
                self.cursor.scroll =
                    self.cursor.scroll.saturating_add_signed(pages * self.page as isize)
            }
            (Action::Search, _) => self.mode = Mode::Searching,
            (Action::Type(event), _) => {
                type_into(&mut self.query, &event);
                if self.query.value() != self.find.query {
                    self.find_anew();
                }
            }
            (Action::Back, _) => {
                (self.mode, self.query) = (Mode::Sessions, Input::default());
                self.find_anew();
            }
            (Action::Open, _) if self.mode == Mode::Searching => {
                self.mode = Mode::Sessions;
                self.find_again();
            }
            (Action::NextAgent, _) => {
                let place = |agent: &Agent| self.agents.iter().position(|name| *name == agent.name);
                let next =
                    self.agents.get(self.find.agent.and_then(place).map_or(0, |place| place + 1));
                self.find.agent = next.and_then(|name| segue_core::agent(name));
                self.find_anew();
            }
            (Action::Widen, _) => self.widen(),
            (Action::Refresh, _) => self.receive(Reply::Scanned(true)),
            (Action::Memories, _) => {
                self.mode = Mode::Memories;
                self.ask(Request::Memories { all: self.find.all });
            }
            (Action::Open, Some((session, line))) => {
                self.ask(Request::Passage(session, line, Join::At(line)))
            }
            (Action::Resume, Some((session, _))) => self.ask(Request::Start(session, None)),
            (Action::HandOff, Some(_)) => (self.mode, self.choice) = (Mode::Agents, 0),
            (Action::CopyHandoff, _) => match self.shown_handoff() {
                Some(Ok(handoff)) => self.effects.push(Effect::Copy(handoff.markdown.clone())),
                _ => self.tell("There is no handoff to copy yet."),
            },
            _ => {}
        }
    }

    fn choose(&mut self, action: &Action) {
        let agents = self.successors();
        let chosen = match *action {
            Action::Move(rows) => return self.choice = moved(self.choice, rows, agents.len()),
            Action::Back => return self.mode = Mode::Sessions,
            Action::Open => agents.get(self.choice),
            Action::Choose(number) => agents.get(number),
            _ => None,
        };
        if let Some((agent, session)) = chosen.zip(self.entry().and_then(Entry::session).cloned()) {
            self.mode = Mode::Sessions;
            self.ask(Request::Start(session, Some(agent)));
        }
    }

    fn among_memories(&mut self, action: Action) {
        let (memory, mode) = (self.memory().cloned(), self.mode);
        let (count, cursor) =
            (self.shelf.memories.as_ref().map_or(0, Vec::len), &mut self.shelf.cursor);
        match (action, memory.filter(|_| !self.shelf.is_changing)) {
            (Action::Back, _) => {
                self.mode = if mode == Mode::Memories { Mode::Sessions } else { Mode::Memories }
            }
            (Action::Move(rows), _) if mode == Mode::Memories => {
                (cursor.selected, cursor.scroll) = (moved(cursor.selected, rows, count), 0)
            }
            (Action::Page(pages), _) => {
                cursor.scroll = cursor.scroll.saturating_add_signed(pages * self.page as isize)
            }
            (Action::Type(event), _) => type_into(&mut self.shelf.draft, &event),
            (Action::Widen, _) => {
                self.widen();
                self.ask(Request::Memories { all: self.find.all });
            }
            (Action::Edit, Some(memory)) => {
                (self.mode, self.shelf.draft) =
                    (Mode::Editing, memory.text.replace('\n', BREAK).replace('\t', TAB).into())
            }
            (Action::Forget, Some(_)) => self.mode = Mode::Forgetting,
            (Action::Open, Some(memory)) if mode == Mode::Editing => self.ask(Request::Edit(
                memory.id.to_string(),
                self.shelf.draft.value().replace(BREAK, "\n").replace(TAB, "\t"),
            )),
            (Action::Open, Some(memory)) => match memory.source.session.zip(memory.source.line) {
                Some((session, line)) => self.ask(Request::Passage(session, line, Join::At(line))),
                None => self.tell("It comes from no line of a session."),
            },
            (Action::Curate(Curation::Accept | Curation::Reject), Some(memory))
                if memory.status != Status::Proposed =>
            {
                self.tell("It is not waiting for review; x forgets it.");
            }
            (Action::Pin, Some(memory)) => {
                self.curate(&memory, if memory.pinned { Curation::Unpin } else { Curation::Pin })
            }
            (Action::Curate(curation), Some(memory)) => self.curate(&memory, curation),
            _ => {}
        }
    }

    fn curate(&mut self, memory: &ShownMemory, curation: Curation) {
        (self.mode, self.shelf.is_changing) = (Mode::Memories, true);
        self.ask(Request::Curate(memory.id.to_string(), curation));
    }

    pub(super) fn receive(&mut self, reply: Reply) {
        match reply {
            Reply::Found(found) => self.take(found),
            Reply::Handoff(session, handoff) => self.handoff = Some((session, handoff)),
            Reply::Passage(passage, title, join) => match (&mut self.reader, join) {
                (reader, Join::At(line)) => {
                    let entry = self
                        .found
                        .as_ref()
                        .and_then(|found| found.entries.get(self.cursor.selected));
                    let matches = entry
                        .filter(|entry| entry.line() == line && self.mode == Mode::Sessions)
                        .map(Entry::matches);
                    *reader =
                        Some(Reader::new(passage, title, (line, matches.unwrap_or_default())));
                }
                (reader, join) => self.effects.extend(
                    reader.as_mut().and_then(|reader| reader.join(&passage, join)).map(Effect::Ask),
                ),
            },
            Reply::Memories([proposed, active]) => {
                // In the queue the next proposal comes under the cursor. Elsewhere the cursor follows its memory.
                let followed = self
                    .memory()
                    .filter(|memory| memory.status == Status::Active)
                    .map(|memory| memory.id.clone());
                (self.shelf.totals, self.shelf.is_changing) =
                    ([proposed.total, active.total], false);
                let memories =
                    self.shelf.memories.insert([proposed.memories, active.memories].concat());
                let place =
                    memories.iter().position(|memory| Some(&memory.id) == followed.as_ref());
                self.shelf.cursor.selected =
                    place.unwrap_or(moved(self.shelf.cursor.selected, 0, memories.len()));
            }
            Reply::Changed(message) => {
                self.mode = if self.mode == Mode::Editing { Mode::Memories } else { self.mode };
                self.tell(&message);
                self.ask(Request::Memories { all: self.find.all });
            }
            Reply::Start(agent) => self.effects.push(Effect::End(Some(agent))),
            Reply::Paste(text, instruction) => {
                self.effects.push(Effect::Copy(text));
                self.tell(&instruction);
            }
            Reply::Scanned(false) => {}
            Reply::Scanned(true) => {
                self.effects.push(Effect::Renew);
                self.find_again();
            }
            Reply::Failed(message) => {
                self.shelf.is_changing = false;
                self.tell(&message);
            }
        }
    }

    fn take(&mut self, found: Found) {
        let is_same_search =
            self.found.as_ref().is_some_and(|old| old.asked.number == found.asked.number);
        let key = |entry: &Entry| (entry.session().cloned(), entry.line());
        let place = found
            .entries
            .iter()
            .position(|entry| Some(key(entry)) == self.entry().map(key))
            .filter(|_| is_same_search);
        self.cursor =
            place.map_or_else(Cursor::default, |selected| Cursor { selected, ..self.cursor });
        let has_sessions = |name: &&str| self.agents.contains(name) || found.agents.contains(name);
        self.agents = AGENTS.into_iter().map(|agent| agent.name).filter(has_sessions).collect();
        self.found = Some(found);
        self.preview();
        // Only now, so that it does not hold up the first list.
        let all = self.find.all;
        self.effects.extend(std::mem::take(&mut self.is_scan_due).then_some(Effect::Scan { all }));
    }

    fn select(&mut self, rows: isize) {
        let Some(found) = &self.found else { return };
        (self.cursor.selected, self.cursor.scroll) =
            (moved(self.cursor.selected, rows, found.entries.len()), 0);
        if found.more
            && self.cursor.selected + 1 == found.entries.len()
            && found.asked.limit == self.find.limit
        {
            self.find.limit *= 2;
            self.find_again();
        }
        self.preview();
    }

    fn preview(&mut self) {
        let session = self.entry().and_then(Entry::session).cloned();
        self.effects.extend(session.map(|session| Effect::Ask(Request::Handoff(session))));
    }

    fn widen(&mut self) {
        (self.find.all, self.is_scan_due) = (!self.find.all, true);
        self.find_anew();
    }

    fn find_anew(&mut self) {
        let query = self.query.value().to_owned();
        let limit = if query.trim().is_empty() { SESSIONS } else { HITS };
        self.find = Find { number: self.find.number + 1, query, limit, ..self.find };
        self.find_again();
    }

    /// The selection stays where it is.
    fn find_again(&mut self) {
        self.find.is_partial = self.mode == Mode::Searching;
        self.ask(Request::Find(self.find.clone()));
    }

    fn ask(&mut self, request: Request) {
        self.effects.push(Effect::Ask(request));
    }
}

fn moved(place: usize, rows: isize, count: usize) -> usize {
    place.saturating_add_signed(rows).min(count.saturating_sub(1))
}

fn type_into(input: &mut Input, event: &Event) {
    match event {
        Event::Paste(text) => crate::terminal::line(segue_session::text::head(text, 4000))
            .chars()
            .for_each(|c| _ = input.handle(InputRequest::InsertChar(c))),
        _ => _ = input.handle_event(event),
    }
}
