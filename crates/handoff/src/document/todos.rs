//! The section on the agent's to-do list.

use segue_session::StepStatus;
use segue_session::text::counted;

use super::page::Section::Plan;
use super::{Writer, offer_each, quote};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PlanDetail {
    OpenSteps,
    WholeIfUnfinished,
    Whole,
}

impl Writer<'_> {
    pub(super) fn plan(&mut self, detail: PlanDetail) {
        let Some((plan, calls_since)) = self.digest.plan() else { return };
        let done = plan.steps.iter().filter(|step| step.status == StepStatus::Completed).count();
        let is_done = done == plan.steps.len() && done > 0;
        let whole =
            detail == PlanDetail::Whole || (detail == PlanDetail::WholeIfUnfinished && !is_done);
        let progress = if plan.steps.is_empty() {
            String::new()
        } else {
            format!("{done} of {} done; ", plan.steps.len())
        };
        let caution = if calls_since >= 10 && done < plan.steps.len().max(1) {
            ", so it may be behind"
        } else {
            ""
        };
        self.page.set_heading(
            Plan,
            format!(
                "## Plan ({}; {progress}{} since{caution})",
                plan.line,
                counted(calls_since, "call")
            ),
        );
        if whole && !plan.prose.is_empty() {
            self.page.offer(
                (Plan, 0, 0),
                quote::block(&plan.prose, if calls_since < 50 { 1200 } else { 300 }),
            );
        }
        let steps = (0..)
            .zip(&plan.steps)
            .filter(|(_, step)| whole || step.status != StepStatus::Completed);
        offer_each(steps.take(if whole { 40 } else { 4 }), |(index, step)| {
            let text = quote::opening(&step.text, if whole { 200 } else { 80 });
            self.page.offer((Plan, index, 0), format!("- {} {text}", step.status.checkbox()))
        });
    }
}
