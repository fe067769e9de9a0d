//! The to-do list that `TaskCreate` and `TaskUpdate` keep. They send only changes.

use segue_session::{Step, text};
use serde::{Deserialize, Serialize};

use crate::json::Fields;
use crate::markup::number_after;
use crate::output::{Output, step};

/// The most tasks that are kept. Every change repeats the list, so a list without end would take
/// quadratic time.
const MAX_TASKS: usize = 50;

/// The to-do list: each step with its id.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct TaskList(Vec<(String, Step)>);

impl TaskList {
    /// Adds a task and emits the list. `result` is the tool's, which gives the task its number.
    pub(super) fn create(&mut self, subject: &str, result: &str, out: &mut Output<'_>) {
        self.0.extend(
            number_after(result, "#").map(|number| (number.to_string(), step(subject, ""))),
        );
        self.emit(out);
    }

    pub(super) fn update(&mut self, input: &Fields<'_>, out: &mut Output<'_>) {
        let id = input.string("taskId");
        let Some(index) = self.0.iter().position(|(task, _)| *task == id) else { return };
        let task = &mut self.0[index].1;
        if let Some(subject) = input.text("subject") {
            task.text = text::clean(&subject);
        }
        match input.text("status").as_deref() {
            Some("deleted") => {
                self.0.remove(index);
            }
            Some(status) => task.status = step("", status).status,
            None => {}
        }
        self.emit(out);
    }

    fn emit(&mut self, out: &mut Output<'_>) {
        self.0.drain(..self.0.len().saturating_sub(MAX_TASKS));
        out.plan(self.0.iter().map(|(_, step)| step.clone()).collect());
    }
}
