//! Reads what the user answered to Claude Code's questions and plans. Xirp keeps only the results' text.

use foldhash::HashMap;
use segue_session::{Action, CallId};

use crate::json::Fields;
use crate::output::Output;
use crate::proposal::Proposal;
use crate::questions::Questions;

/// The questions and plans that wait for the user's answer.
#[derive(Default)]
pub(super) struct Exchanges {
    waiting: HashMap<CallId, Exchange>,
    proposal: Proposal,
}

enum Exchange {
    Questions(Questions),
    Plan,
}

impl Exchanges {
    /// Emits a call that puts something to the user. False if the tool is another.
    pub(super) fn call(
        &mut self,
        id: CallId,
        tool: &str,
        arguments: &str,
        out: &mut Output<'_>,
    ) -> bool {
        let exchange = match tool {
            "AskUserQuestion" => {
                let questions = Questions::of(&Fields::parse(arguments));
                out.call(id, tool, Action::Question, questions.to_text());
                Exchange::Questions(questions)
            }
            "ExitPlanMode" => {
                let plan = Fields::parse(arguments).first(&["plan"]);
                out.call(id, tool, Action::Question, plan.as_deref().unwrap_or_default());
                self.proposal.propose(plan.as_deref(), out);
                Exchange::Plan
            }
            _ => return false,
        };
        self.waiting.insert(id, exchange);
        true
    }

    pub(super) fn result(&mut self, id: CallId, text: &str, out: &mut Output<'_>) {
        match self.waiting.remove(&id) {
            Some(Exchange::Plan) if text.starts_with("User has approved") => {
                self.proposal.approve(None, out)
            }
            Some(Exchange::Questions(questions)) => {
                for (question, answer) in answers(text) {
                    questions.answer(question, answer, out);
                }
            }
            _ => {}
        }
    }
}

/// The pairs in `…answered: "Which?"="This", "Why?"="So". You can now continue…`.
fn answers(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let list = text.split_once(": \"").and_then(|(_, rest)| rest.rsplit_once("\". "));
    let pairs = list.into_iter().flat_map(|(list, _)| list.split("\", \""));
    pairs.filter_map(|pair| pair.split_once("\"=\""))
}
