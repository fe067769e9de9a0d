//! Plans in Copilot Chat: the Plan agent's answers, and those that are put up for review.

use segue_session::Kind;

use crate::json::Fields;
use crate::output::Output;
use crate::proposal::Proposal;

/// What the Plan agent's button sends.
pub(super) const APPROVAL: &str = "Start implementation";

/// The heading that the Plan agent is told to open its plan with. Its other answers are questions
/// and remarks.
const HEADING: &str = "## Plan:";

/// An answer up to the plan that it proposes, and that plan.
pub(super) fn split<'a>(answer: &'a str, request: &Fields<'_>) -> (&'a str, Option<&'a str>) {
    // Older sessions do not record which agent answered.
    let is_planning = !request.has("modeInfo")
        || request.at("modeInfo", &["modeInstructions"]).string("name") == "Plan";
    let mut headings = answer.match_indices(HEADING).map(|(at, _)| answer.split_at(at));
    match headings.find(|(before, _)| before.is_empty() || before.ends_with('\n')) {
        Some((before, plan)) if is_planning => (before, Some(plan)),
        _ => (answer, None),
    }
}

/// Reads a `planReview` part. Feedback may come with an approval, with a rejection or alone.
pub(super) fn review(part: &Fields<'_>, proposal: &mut Proposal, out: &mut Output<'_>) {
    proposal.propose(Some(&part.string("content")), out);
    let verdict = part.object("data");
    if !verdict.is("rejected") && verdict.first(&["action", "actionId"]).is_some() {
        proposal.approve(None, out);
    }
    out.human(Kind::MID_TURN, &verdict.string("feedback"));
}
