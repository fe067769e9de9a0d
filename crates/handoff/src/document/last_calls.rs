//! The last calls of an unfinished turn, which show where in the code the work had got to.

use foldhash::HashSet;
use segue_session::{Line, Outcome};

use super::page::Section::Calls;
use super::{Writer, offer_each, quote, secrets};
use crate::facts::{CallText, LastCall};

impl Writer<'_> {
    pub(super) fn last_calls(&mut self, count: usize, limit: usize) {
        self.page.set_heading(Calls, "## The last calls");
        let facts = self.digest.facts;
        let is_told_elsewhere = |line: Line| {
            facts.open_calls.iter().any(|open| open.line == line)
                || facts.delegations.iter().any(|delegation| delegation.position.line == line)
                || facts.todo_lists.iter().any(|list| list.position.line == line)
                || facts.outputs.last().is_some_and(|output| output.position.line == line)
        };
        let mut seen = HashSet::default();
        let finished_at = self.digest.finished_at;
        let calls = facts.last_calls.iter().enumerate().rev();
        let news = calls.filter(|(_, last)| {
            last.line > finished_at
                && is_worth_naming(&last.call)
                && !is_told_elsewhere(last.line)
                && seen.insert(&last.call)
        });
        offer_each(news.take(count), |(index, last)| self.offer_call(index, last, limit));
    }

    /// Offers what the newest calls changed or looked up.
    pub(super) fn last_texts(&mut self, count: usize, limit: usize) {
        const CALL_BYTES: usize = 90;
        let finished_at = self.digest.finished_at;
        let calls = self.digest.facts.last_calls.iter().enumerate().rev();
        let texts = calls
            .filter(|(_, last)| last.line > finished_at && !secrets::may_be_in(&last.call))
            .filter_map(|(index, last)| Some((index, last, Text::of(last)?)));
        offer_each(texts.take(count), |(index, last, text)| {
            let (Text::Change(source) | Text::Result(_, source)) = text;
            self.offer_call(index, last, CALL_BYTES)
                && self.page.offer_excerpt((Calls, index as u64, 1), source, limit, |limit| {
                    match text {
                        Text::Change(arguments) => quote::change(arguments, limit),
                        Text::Result(line, result) => {
                            format!("  It returned, {line}:\n{}", quote::start(result, limit))
                        }
                    }
                })
        });
    }

    fn offer_call(&mut self, index: usize, last: &LastCall, limit: usize) -> bool {
        let cwd = format!("{}/", self.digest.header.cwd.as_deref().unwrap_or("/"));
        let is_edit = matches!(last.call, CallText::Edit(_));
        let mut call = quote::call(&last.call, limit + cwd.len());
        // The session's folder is named at the top.
        for before in [" ", "\"", "'"] {
            let gap = if is_edit { "" } else { "…/" };
            call = call.replace(&format!("{before}{cwd}"), &format!("{before}{gap}"));
        }
        let fate = match last.returned.as_ref().map(|returned| returned.outcome) {
            Some(Outcome::Refused | Outcome::Failed(_)) if is_edit => ", which was not made",
            Some(Outcome::Refused) => ", which did not run",
            _ => "",
        };
        self.page.grow((Calls, index as u64, 0), format!("- {} {call}{fate}", last.line))
    }
}

/// Whether the call is listed. An edit is named by its files alone. The calls that a script makes
/// are listed in place of the script.
fn is_worth_naming(call: &CallText) -> bool {
    match call {
        CallText::Edit(_) => true,
        CallText::Tool(_, source) if source.contains("await ") && source.contains("tools.") => {
            false
        }
        _ => !secrets::may_be_in(call),
    }
}

/// What is quoted below a call.
#[derive(Clone, Copy)]
enum Text<'a> {
    /// The arguments of an edit that went through.
    Change(&'a str),
    /// What a lookup returned, and where.
    Result(Line, &'a str),
}

impl<'a> Text<'a> {
    fn of(last: &'a LastCall) -> Option<Self> {
        let returned = last.returned.as_ref()?;
        if returned.outcome == Outcome::Succeeded && quote::new_text(&last.change).is_some() {
            return Some(Self::Change(&last.change));
        }
        if returned.outcome == Outcome::Refused || returned.text.trim().is_empty() {
            return None;
        }
        Some(Self::Result(returned.line, &returned.text))
    }
}
