//! What the picker shows, and how actions and replies change it. It does no I/O.

mod memories;
mod sessions;

use std::path::Path;
use std::process::Command;

use jiff::Timestamp;
use ratatui::crossterm::event::Event;
use segue_core::{Handoff, Passage};
use segue_session::text::{clean, head, one_line};
use segue_session::{SessionName, paths};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use self::memories::Memories;
use super::keys::{Action, Mode};
use super::reader::{Join, Reader};
use super::work::{Find, Found, Reply, Request};
use crate::terminal::line;

/// The most of a paste that is typed into a field.
const MAX_PASTE_BYTES: usize = 4000;

/// The state of the picker.
pub(super) struct App {
    /// What is still to be done for it.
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
    /// The agents that have been seen to have sessions, for the filter.
    agents: Vec<&'static str>,
    pub(super) reader: Option<Reader>,
    pub(super) memories: Memories,
    pub(super) message: String,
    /// In percent, while a scan is at work.
    pub(super) scanned: Option<u64>,
    /// In rows, as last drawn.
    pub(super) page: usize,
    is_scan_due: bool,
}

/// Something outside the app that it wants done.
pub(super) enum Effect {
    Ask(Request),
    Scan {
        all: bool,
    },
    /// The history has changed, so nothing that was read of it may be used again.
    Reload,
    Copy(String),
    /// The picker ends, and this agent takes the terminal over.
    End(Option<Box<Command>>),
}

/// A list's selected row, its first visible one, and how far the text beside it is scrolled.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    pub(super) selected: usize,
    pub(super) top: usize,
    pub(super) scroll: usize,
}

impl App {
    pub(super) fn new(project: &Path, now: Timestamp) -> Self {
        let mut app = Self {
            effects: Vec::new(),
            project: line(paths::name(&project.to_string_lossy())),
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
            memories: Memories::default(),
            message: String::new(),
            scanned: None,
            page: 1,
            is_scan_due: true,
        };
        app.find_from_top();
        app
    }

    pub(super) fn mode(&self) -> Mode {
        if self.reader.is_some() { Mode::Transcript } else { self.mode }
    }

    /// Adds to the message, which stays until the next key.
    pub(super) fn tell(&mut self, message: &str) {
        self.message = one_line(&clean(&format!("{} {message}", self.message)));
    }

    pub(super) fn perform(&mut self, action: Action) {
        self.message.clear();
        match (self.mode(), action) {
            (_, Action::Quit) => self.effects.push(Effect::End(None)),
            (Mode::Transcript, Action::Back) => self.reader = None,
            (Mode::Transcript, action) => {
                if let Some(reader) = &mut self.reader
                    && let Some(request) = reader.perform(&action, self.page)
                {
                    self.ask(request);
                }
            }
            (Mode::Agents, action) => self.among_agents(&action),
            (Mode::Sessions | Mode::Searching, action) => self.among_sessions(action),
            (Mode::Memories | Mode::Editing | Mode::Forgetting, action) => {
                self.among_memories(action)
            }
        }
    }

    pub(super) fn receive(&mut self, reply: Reply) {
        match reply {
            Reply::Found(found) => self.receive_found(found),
            Reply::Handoff(session, handoff) => self.handoff = Some((session, handoff)),
            Reply::Passage { passage, title, join } => self.receive_passage(passage, title, join),
            Reply::Memories { proposed, active } => self.memories.receive(proposed, active),
            Reply::Changed(message) => {
                if self.mode == Mode::Editing {
                    self.mode = Mode::Memories;
                }
                self.tell(&message);
                self.list_memories();
            }
            Reply::Start(agent) => self.effects.push(Effect::End(Some(agent))),
            Reply::Paste { prompt, instruction } => {
                self.effects.push(Effect::Copy(prompt));
                self.tell(&instruction);
            }
            Reply::Scanned { has_news } => {
                if has_news {
                    self.reload();
                }
            }
            Reply::Failed(message) => {
                self.memories.is_changing = false;
                self.tell(&message);
            }
        }
    }

    fn receive_passage(&mut self, passage: Passage, title: String, join: Join) {
        if let Join::At(line) = join {
            let matches = match self.item() {
                Some(item) if item.line() == line && self.mode == Mode::Sessions => item.matches(),
                _ => Vec::new(),
            };
            self.reader = Some(Reader::new(passage, title, line, &matches));
        } else if let Some(reader) = &mut self.reader
            && let Some(request) = reader.join(&passage, join)
        {
            self.ask(request);
        }
    }

    fn ask(&mut self, request: Request) {
        self.effects.push(Effect::Ask(request));
    }
}

impl Cursor {
    /// Moves the selection within a list of `count` rows.
    fn step(&mut self, rows: isize, count: usize) {
        self.selected = moved(self.selected, rows, count);
        self.scroll = 0;
    }

    fn scroll_by(&mut self, pages: isize, page: usize) {
        self.scroll = self.scroll.saturating_add_signed(pages * page as isize);
    }
}

/// The index so many rows on, within a list of `count`.
fn moved(index: usize, rows: isize, count: usize) -> usize {
    index.saturating_add_signed(rows).min(count.saturating_sub(1))
}

fn type_into(input: &mut Input, event: &Event) {
    let Event::Paste(text) = event else {
        input.handle_event(event);
        return;
    };
    for c in line(head(text, MAX_PASTE_BYTES)).chars() {
        input.handle(InputRequest::InsertChar(c));
    }
}
