//! The task: its requests, what they approve, and the documents that they name.

use std::cmp::Reverse;

use segue_session::paths;

use super::order::ALL;
use super::page::Section::{Documents, Task};
use super::readback::heading;
use super::{Writer, offer_each, quote};
use crate::digest::Proposal;
use crate::facts::Document;
use crate::language::requests::{is_substantive, named_documents};

const MAX_RANKED: usize = 20;

impl<'a> Writer<'a> {
    /// Offers the task's requests: the newest first, then the open ones that say something from the
    /// oldest on, then the rest.
    pub(super) fn requests(&mut self, count: usize, limit: usize) {
        let digest = self.digest;
        let title = if digest.is_unfinished() { heading::TASK } else { heading::LAST_TASK };
        self.page.set_heading(Task, title);
        let mut turns = digest.task.turns.clone();
        let newest = turns.pop();
        // Of very many, only the oldest and the newest have a chance of fitting.
        if count < ALL && turns.len() > 2 * MAX_RANKED {
            turns.drain(MAX_RANKED..turns.len() - MAX_RANKED);
        }
        turns.sort_by_cached_key(|index| {
            let turn = self.turn(*index);
            (!turn.is_open, turn.request.is_human() && !is_substantive(&turn.request.text))
        });
        offer_each(newest.into_iter().chain(turns).take(count), |index| {
            // A plan is offered as what was approved.
            let is_plan = digest
                .task
                .proposals
                .iter()
                .any(|proposal| proposal.turn == index && proposal.message.is_request());
            let fits = self.offer_request(index, if is_plan { limit.min(200) } else { limit });
            for choice in self.turn(index).choices() {
                self.offer_reply(index, choice, limit.max(300));
            }
            fits
        });
    }

    pub(super) fn proposals(&mut self, count: usize, limit: usize) {
        let proposals = &self.digest.task.proposals;
        let (plans, replies): (Vec<_>, Vec<_>) =
            proposals.iter().partition(|known| known.has_items);
        offer_each(plans.into_iter().chain(replies).take(count), |proposal| {
            self.offer_proposal(proposal, limit)
        });
    }

    /// Offers plans uncut. A plan of which steps are missing misleads, so it comes before all but
    /// the essentials. So do the options that the user last picked from, if they leave room for the
    /// work since.
    pub(super) fn whole_plans(&mut self) {
        let proposals = &self.digest.task.proposals;
        let is_unanswered = |plan: &Proposal<'_>| plan.turn + 1 == self.digest.turns.len();
        let is_current = |plan: &&Proposal<'_>| self.digest.is_unfinished() || is_unanswered(plan);
        let plan = proposals.iter().filter(is_current).find(|known| known.is_plan());
        let options = proposals.iter().filter(is_current).find(|known| known.has_items);
        if let Some(plan) = plan.filter(|plan| plan.message.text.len() <= self.page.bytes_left()) {
            self.offer_proposal(plan, ALL);
        }
        if let Some(options) =
            options.filter(|known| 2 * known.message.text.len() <= self.page.bytes_left())
        {
            self.offer_proposal(options, ALL);
        }
    }

    pub(super) fn documents(&mut self, count: usize, limit: usize) {
        self.page.set_heading(
            Documents,
            "## Files that the task names, as the transcript recorded them",
        );
        let cwd = self.digest.header.cwd.as_deref().unwrap_or_default();
        offer_each((0..).zip(self.named_documents()).take(count), |(index, document)| {
            let item = format!(
                "- {}, {}:",
                quote::name(&paths::shown(cwd, &document.path)),
                quote::pointer(&document.position)
            );
            self.page.offer_excerpt((Documents, index, 0), &document.text, limit, |limit| {
                format!("{item}\n{}", quote::file(&document.text, limit))
            })
        });
    }

    /// The documents that a request names, and then those that a proposal does.
    fn named_documents(&self) -> Vec<&'a Document> {
        let task = &self.digest.task;
        let recorded = &self.digest.facts.documents;
        let requests = task.turns.iter().rev().map(|index| self.turn(*index).request);
        let messages = requests.chain(task.proposals.iter().map(|proposal| proposal.message));
        let mut documents: Vec<&Document> = Vec::new();
        for name in messages.flat_map(|message| named_documents(&message.text)) {
            if documents.iter().all(|known| !Document::is_at(&known.path, name)) {
                let copies =
                    recorded.iter().filter(|document| Document::is_at(&document.path, name));
                // A bare name is most likely of the file nearest the top.
                documents.extend(
                    copies.max_by_key(|copy| {
                        (Reverse(copy.path.matches('/').count()), &copy.position)
                    }),
                );
            }
        }
        documents
    }
}
