//! An objective that the user sets, and that the agent keeps working on until it is met.

use segue_session::{Delivery, GOAL_COMMAND, Kind, Notice, hash};
use serde::{Deserialize, Serialize};

use crate::output::Output;

/// A hash of the open objective. Agents record it again and again, and it is emitted once.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Goal(Option<u64>);

impl Goal {
    pub(crate) const MET: &str = "met";
    pub(crate) const CLEARED: &str = "cleared";

    pub(crate) fn is_open(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn set(&mut self, objective: &str, out: &mut Output<'_>) {
        let objective = objective.trim();
        if objective.is_empty() || self.0.replace(hash(&objective)) == Some(hash(&objective)) {
            return;
        }
        let command = Some(GOAL_COMMAND.to_owned());
        out.human(Kind::Human { delivery: Delivery::Prompt, command }, objective);
    }

    /// Emits the end of the open objective. `how` is [`Goal::MET`] or [`Goal::CLEARED`].
    pub(crate) fn end(&mut self, how: &str, out: &mut Output<'_>) {
        if self.0.take().is_some() {
            out.notice(Notice::GoalEnded, how);
        }
    }
}
