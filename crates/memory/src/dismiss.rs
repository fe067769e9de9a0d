//! Removes a wrongly detected rule from every later handoff and brief.

use schemars::JsonSchema;
use segue_handoff::{Digest, Rule, rule_key, rules_of};
use segue_history::projects::project_of_session;
use segue_history::select::select;
use segue_history::subagents::facts_with_subagents;
use segue_history::{History, Result, View};
use segue_repo::Checkout;
use segue_session::{Line, Schema};
use segue_store::{Dismissal, Memories};
use serde::Serialize;

use crate::access::Access;
use crate::{Memory, MemoryError, Origin, Status};

/// The rule to dismiss, by where it was first said.
pub struct DismissRequest<'a> {
    /// As on the command line.
    pub session: &'a str,
    pub line: Line,
    /// Of several rules on that line, these pick those that hold them.
    pub words: Option<&'a str>,
    /// Make it a rule again.
    pub undo: bool,
}

/// The reply of `dismiss`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Dismissed {
    pub rules: Vec<Rule>,
    /// False if they were made rules again.
    pub dismissed: bool,
}

impl Schema for Dismissed {
    const NAME: &'static str = "segue.dismiss/1";
}

/// Dismisses a rule, and rejects any memory that was distilled from it.
pub fn dismiss(history: &History, request: &DismissRequest<'_>) -> Result<Dismissed> {
    let view = history.view();
    history.with_store(|| {
        if !Access::new(view)?.is_user() {
            return Err(MemoryError::UsersRule.into());
        }
        let source = select(history, request.session)?;
        let (facts, parsed) = facts_with_subagents(view, &source, None)?;
        let mut rules = match Digest::of(&parsed.header, &facts) {
            Some(digest) => rules_of(&digest, &source.name),
            None => Vec::new(),
        };
        let words = request.words.unwrap_or_default().trim().to_lowercase();
        rules.retain(|rule| {
            rule.session == source.name.as_str()
                && rule.line == request.line
                && rule.text.to_lowercase().contains(&words)
        });
        let pointer = format!("{} {}", view.short_name(&source.name), request.line);
        if rules.is_empty() {
            return Err(MemoryError::NoSuchRule(pointer).into());
        }
        if rules.len() > 1 && request.words.is_none() && !request.undo {
            let rules = rules.into_iter().map(|rule| rule.text).collect();
            return Err(MemoryError::SeveralRules { pointer, rules }.into());
        }

        let dismissals = Vec::from_iter(rules.iter().map(|rule| Dismissal {
            session: source.name.clone(),
            line: request.line,
            words: rule_key(&rule.text),
            origin: parsed.header.origin.clone(),
        }));
        let store = history.store_to_write()?;
        let status = if request.undo {
            store.restore(&dismissals)?;
            Status::Proposed
        } else {
            store.dismiss(&dismissals, view.invocation.now)?;
            Status::Rejected
        };
        let project = project_of_session(view, &source, &parsed.header);
        store.revise(|all| {
            rules.iter().try_for_each(|rule| set_status(view, all, rule, &project, status))
        })?;
        Ok(Dismissed { rules, dismissed: !request.undo })
    })
}

/// Sets the status of the memory that was distilled from a rule, if there is one and it is not pinned.
fn set_status(
    view: &View,
    all: &Memories<'_>,
    rule: &Rule,
    project: &Checkout,
    status: Status,
) -> Result<()> {
    for memory in all.with_wording(&rule.text)?.into_iter().filter_map(|known| known.memory) {
        if memory.source.origin == Origin::Distilled
            && memory.status != status
            && !memory.pinned
            && view.is_same_project(project, &memory.project)
        {
            all.put(&Memory { status, updated: view.invocation.now, ..memory })?;
        }
    }
    Ok(())
}
