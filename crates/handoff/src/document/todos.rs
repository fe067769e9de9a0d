//! The agent's to-do list, and the user's checkpoint.

use segue_session::{Step, StepStatus};

use super::brief::ago;
use super::page::Section::{Checkpoint, Todos};
use super::readback::heading;
use super::{Remark, Writer, offer_each, quote};
use crate::facts::TodoList;

impl<'a> Writer<'a> {
    fn todo_list(&self) -> Option<&'a TodoList> {
        let last = self.digest.facts.todo_lists.iter().max_by_key(|list| &list.position);
        last.filter(|list| !list.steps.is_empty())
    }

    /// The last list, unless it was last touched before the task began.
    fn current_list(&self) -> Option<&'a TodoList> {
        self.todo_list().filter(|list| list.position.line >= self.task_start())
    }

    /// The open steps of a current list, and then the others.
    pub(super) fn current_todos(&mut self, count: usize, limit: usize) {
        if self.current_list().is_some_and(|list| list.steps.iter().any(is_open)) {
            self.todos(count, limit);
        }
    }

    pub(super) fn todos(&mut self, count: usize, limit: usize) {
        let Some(TodoList { position, steps }) = self.todo_list() else { return };
        let done = steps.iter().filter(|step| !is_open(step)).count();
        let pointer = quote::pointer(position);
        let age = self.age_of(position.line);
        let title = format!("## To-do list ({pointer}; {done} of {} done; {age})", steps.len());
        self.page.set_heading(Todos, title);
        let mut steps: Vec<_> = (0..).zip(steps).collect();
        steps.sort_by_key(|(_, step)| !is_open(step));
        offer_each(steps.into_iter().take(count), |(index, step)| {
            let text = quote::opening(&step.text, limit);
            self.page.grow((Todos, index, 0), format!("- {} {text}", step.status.checkbox()))
        });
    }

    pub(super) fn todos_left_out(&self) -> (usize, &'static str) {
        let steps = self.current_list().map_or(&[][..], |list| &list.steps);
        let open = (0..).zip(steps).filter(|(_, step)| is_open(step));
        (open.filter(|(index, _)| !self.page.has((Todos, *index, 0))).count(), "plan step")
    }

    pub(super) fn checkpoint(&mut self, limit: usize) {
        self.page.set_heading(Checkpoint, heading::CHECKPOINT);
        for remark in self.context.remarks {
            if let Remark::Checkpoint { text, next, age } = remark {
                let mut item = format!("- {}: {}", ago(*age), quote::output(text, limit));
                item.extend(
                    next.as_ref().map(|next| format!(" Next: {}", quote::output(next, limit))),
                );
                self.page.grow((Checkpoint, 0, 0), item);
            }
        }
    }
}

fn is_open(step: &Step) -> bool {
    step.status != StepStatus::Completed
}
