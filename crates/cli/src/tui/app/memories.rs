//! The list of memories, in which they are reviewed, edited and forgotten.

use segue_memory::{Curation, MemoryList, ShownMemory, Status};
use tui_input::Input;

use super::{App, Cursor, moved, type_into};
use crate::tui::keys::{Action, Mode};
use crate::tui::reader::Join;
use crate::tui::work::Request;

/// What stands for a line break and for a tab on the one line that a memory is edited in.
const BREAK: &str = "⏎";
const TAB: &str = "⇥";

/// The state of that list.
#[derive(Default)]
pub(in crate::tui) struct Memories {
    /// The proposals and then the active memories. `None` until they have come.
    pub(in crate::tui) list: Option<Vec<ShownMemory>>,
    /// How many are proposed, listed or not.
    pub(in crate::tui) proposed: usize,
    /// How many are active, listed or not.
    pub(in crate::tui) active: usize,
    pub(in crate::tui) cursor: Cursor,
    pub(in crate::tui) draft: Input,
    /// Until the list has come again, a key would act on a memory that is no longer as it is shown.
    pub(super) is_changing: bool,
}

impl Memories {
    pub(in crate::tui) fn selected(&self) -> Option<&ShownMemory> {
        self.list.as_ref()?.get(self.cursor.selected)
    }

    pub(super) fn receive(&mut self, proposed: MemoryList, active: MemoryList) {
        let list = [proposed.memories, active.memories].concat();
        // In the queue the next proposal comes under the cursor. Elsewhere the cursor follows its memory.
        let followed = match self.selected() {
            Some(selected) if selected.status == Status::Active => {
                list.iter().position(|memory| memory.id == selected.id)
            }
            _ => None,
        };
        self.cursor.selected = followed.unwrap_or(moved(self.cursor.selected, 0, list.len()));
        self.list = Some(list);
        self.proposed = proposed.total;
        self.active = active.total;
        self.is_changing = false;
    }
}

impl App {
    pub(super) fn list_memories(&mut self) {
        self.ask(Request::Memories { all: self.find.all });
    }

    pub(super) fn among_memories(&mut self, action: Action) {
        match action {
            Action::Back if self.mode == Mode::Memories => self.mode = Mode::Sessions,
            Action::Back => self.mode = Mode::Memories,
            Action::Move(rows) if self.mode == Mode::Memories => {
                let count = self.memories.list.as_ref().map_or(0, Vec::len);
                self.memories.cursor.step(rows, count);
            }
            Action::Page(pages) => self.memories.cursor.scroll_by(pages, self.page),
            Action::Type(event) => type_into(&mut self.memories.draft, &event),
            Action::Widen => {
                self.widen();
                self.list_memories();
            }
            action => {
                if !self.memories.is_changing
                    && let Some(memory) = self.memories.selected()
                {
                    self.act_on(memory.clone(), &action);
                }
            }
        }
    }

    fn act_on(&mut self, memory: ShownMemory, action: &Action) {
        match *action {
            Action::Edit => {
                self.mode = Mode::Editing;
                self.memories.draft = memory.text.replace('\n', BREAK).replace('\t', TAB).into();
            }
            Action::Forget => self.mode = Mode::Forgetting,
            Action::Open if self.mode == Mode::Editing => {
                let text = self.memories.draft.value().replace(BREAK, "\n").replace(TAB, "\t");
                self.ask(Request::Edit { id: memory.id.to_string(), text });
            }
            Action::Open => match (memory.source.session, memory.source.line) {
                (Some(session), Some(line)) => {
                    self.ask(Request::Passage(session, line, Join::At(line)))
                }
                _ => self.tell("It comes from no line of a session."),
            },
            Action::Curate(Curation::Accept | Curation::Reject)
                if memory.status != Status::Proposed =>
            {
                self.tell("It is not waiting for review; x forgets it.");
            }
            Action::Curate(curation) => self.curate(&memory, curation),
            Action::Pin if memory.pinned => self.curate(&memory, Curation::Unpin),
            Action::Pin => self.curate(&memory, Curation::Pin),
            _ => {}
        }
    }

    fn curate(&mut self, memory: &ShownMemory, curation: Curation) {
        self.mode = Mode::Memories;
        self.memories.is_changing = true;
        self.ask(Request::Curate { id: memory.id.to_string(), curation });
    }
}
