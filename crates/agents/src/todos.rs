//! A plan that an agent writes whole or changes a step at a time.

use segue_session::{Step, hash, text};
use serde::{Deserialize, Serialize};

use crate::json::Fields;
use crate::output::{Output, step};

/// The most steps that are kept.
const MAX_STEPS: usize = 500;

/// A to-do list: each step with the hash of its id. The text is redacted, since a reader's state is
/// stored.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Todos(Vec<(u64, Step)>);

impl Todos {
    /// Parses items with the field names that agents' tools share.
    pub(crate) fn of(items: &[Fields<'_>]) -> Self {
        let mut todos = Self::default();
        todos.merge(items);
        todos
    }

    pub(crate) fn merge(&mut self, items: &[Fields<'_>]) {
        for item in items {
            let text = item
                .first(&["content", "title", "task_description", "description"])
                .unwrap_or_default();
            let status =
                if item.is("completed") { "completed".into() } else { item.string("status") };
            self.set(&item.first(&["id"]).unwrap_or(text.clone()), &text, &status);
        }
    }

    /// Merges the checkboxes in Markdown. Each step is known by its text.
    pub(crate) fn merge_boxes(&mut self, markdown: &str) {
        for line in markdown.lines() {
            let boxed = line
                .trim_start()
                .strip_prefix(['-', '*'])
                .map(|rest| rest.trim_start_matches([' ', '`']));
            let Some((mark, rest)) = boxed.and_then(|rest| rest.strip_prefix('[')?.split_once(']'))
            else {
                continue;
            };
            let status = match mark {
                "x" | "X" => "completed",
                "/" => "in_progress",
                " " => "pending",
                _ => continue,
            };
            let text = rest
                .strip_prefix('`')
                .unwrap_or(rest)
                .split("<!--")
                .next()
                .unwrap_or_default()
                .trim();
            self.set(text, text, status);
        }
    }

    /// Adds, changes or removes a step. An empty text leaves the step's as it is.
    pub(crate) fn set(&mut self, id: &str, text: &str, status: &str) {
        let key = hash(&id);
        let new = step(&text::clean(text), status);
        match self.0.iter().position(|(known, _)| *known == key) {
            Some(index) if status == "cancelled" => {
                self.0.remove(index);
            }
            Some(index) if text.is_empty() => self.0[index].1.status = new.status,
            Some(index) => self.0[index].1 = new,
            None if status == "cancelled" || text.is_empty() || self.0.len() == MAX_STEPS => {}
            None => self.0.push((key, new)),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn emit(&self, out: &mut Output<'_>) {
        out.plan(self.0.iter().map(|(_, step)| step.clone()).collect());
    }
}
