//! Takes a sentence that was wrongly taken for a rule out of every later handoff and brief.

use crate::Status;
use schemars::JsonSchema;
use segue_handoff::{Digest, Rule, rule_key, rules_of};
use segue_session::Line;
use segue_store::Dismissal;
use serde::Serialize;

use crate::distill::set_status_of_rule;
use segue_history::History;
use segue_history::projects::project_of_session;
use segue_history::select::select;
use segue_history::{Error, Result};
use segue_session::Schema;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Dismissed {
    pub rules: Vec<Rule>,
    /// False if they were made rules again.
    pub dismissed: bool,
}

impl Schema for Dismissed {
    const NAME: &'static str = "segue.dismiss/1";
}

/// The rule that was said on this line. Of several, `words` pick those that hold them.
pub fn dismiss(
    history: &History,
    session: &str,
    line: Line,
    words: Option<&str>,
    undo: bool,
) -> Result<Dismissed> {
    let view = history.view();
    history.with_store(|| {
        let source = select(history, session)?;
        let (facts, parsed) = segue_history::subagents::facts_with_subagents(view, &source, None)?;
        let digest = Digest::of(&parsed.header, &facts);
        let mut rules = digest.map(|digest| rules_of(&digest, &source.name)).unwrap_or_default();
        let pointer = format!("{} {line}", view.short_name(&source.name));
        let holds = |rule: &Rule| {
            words
                .is_none_or(|words| rule.text.to_lowercase().contains(&words.trim().to_lowercase()))
        };
        rules.retain(|rule| {
            rule.session == source.name.as_str() && rule.line == line && holds(rule)
        });
        if rules.is_empty() {
            return Err(Error::NoSuchRule(pointer));
        }
        if rules.len() > 1 && words.is_none() && !undo {
            return Err(Error::SeveralRules {
                pointer,
                rules: rules.into_iter().map(|rule| rule.text).collect(),
            });
        }
        let dismissal = |rule: &Rule| Dismissal {
            session: source.name.clone(),
            line,
            words: rule_key(&rule.text),
            origin: parsed.header.origin.clone(),
        };
        let (store, dismissals) =
            (history.store_to_write()?, rules.iter().map(dismissal).collect::<Vec<_>>());
        if undo {
            store.restore(&dismissals)
        } else {
            store.dismiss(&dismissals, view.invocation.now)
        }?;
        let (project, status) = (
            project_of_session(view, &source, &parsed.header),
            if undo { Status::Proposed } else { Status::Rejected },
        );
        store.revise(|all| {
            rules.iter().try_for_each(|rule| set_status_of_rule(view, all, rule, &project, status))
        })?;
        Ok(Dismissed { rules, dismissed: !undo })
    })
}
