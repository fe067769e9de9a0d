//! Commands and subagents that go on after their call has returned.

use segue_session::{CallId, Outcome, hash};
use serde::{Deserialize, Serialize};

use crate::output::Output;
use crate::recent::Recent;

/// The call that started each task that was last seen running.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Background(Recent<TaskId, CallId>);

/// A hash of what the agent calls a task: a shell's id, a process id or a subagent's session.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct TaskId(u64);

impl TaskId {
    pub(crate) fn of(name: &str) -> Self {
        Self(hash(&name))
    }
}

impl Background {
    pub(crate) fn start(&mut self, task: TaskId, call: CallId) {
        self.0.insert(task, call);
    }

    /// Emits a further result of the task's call, and forgets a task that has ended. Returns false
    /// if the task is not known.
    pub(crate) fn report(
        &mut self,
        task: TaskId,
        outcome: Outcome,
        text: &str,
        out: &mut Output<'_>,
    ) -> bool {
        let Some(call) = self.0.take(&task) else { return false };
        out.result(call, outcome, text);
        if outcome == Outcome::Running {
            self.start(task, call);
        }
        true
    }

    /// The call of a task, for a result after which more may be heard of it.
    pub(crate) fn call(&self, task: TaskId) -> Option<CallId> {
        self.0.get(&task).copied()
    }

    pub(crate) fn interrupt_all(&mut self, out: &mut Output<'_>) {
        while let Some((_, call)) = self.0.take_where(|_, _| true) {
            out.result(call, Outcome::Interrupted, "");
        }
    }
}
