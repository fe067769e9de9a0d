//! A plan and the user's change to it pass from agent to agent.

use anyhow::Result;

use super::cast::Agent::{self, Claude};
use super::model::Step;
use super::stage::Stage;
use super::{last_holds, set_up};

const PLAN: &str = "Here is the plan.
1. Add a gross column to the cart.
2. Fill it from the price list.
3. Move the discount before the tax.
4. Round each line once.
5. Show the gross total on the receipt.
6. Update the help page.
7. Drop the net column.
Shall I start?";

const CHANGE: &str = "yes, but skip step 7";

pub(super) fn an_approved_plan_outlasts_two_limits(
    stage: &Stage,
    first: Agent,
    second: Agent,
) -> Result<()> {
    set_up(stage, &[])?;
    stage.prompt(
        first,
        "Plan the move to gross prices. Don't write code yet.",
        &[Step::Say(PLAN)],
    )?;
    let resume: &[&str] = if first == Claude {
        &["-p", "--continue", CHANGE]
    } else {
        &["exec", "resume", "--last", CHANGE]
    };
    stage.play(first.name(), resume, &[first.shell("echo gross > cart.txt"), Step::Limit])?;

    let wanted = Vec::from_iter(PLAN.lines().chain([CHANGE, "(answered) “Plan the move"]));
    let script = [second.shell("echo rounded > total.txt"), Step::Limit];
    last_holds(&stage.prompt(second, "continue", &script)?[..1], &wanted)?;

    let received = stage.prompt(first, "continue", &[])?;
    last_holds(&received[..1], &wanted)?;
    last_holds(&received[..1], &[&format!("# Brief: {}:", second.name()), "total.txt"])
}
