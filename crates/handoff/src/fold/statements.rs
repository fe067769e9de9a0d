//! Finds the rules and withdrawals in one of the user's messages.

use std::borrow::Cow;

use segue_session::{Line, redact};

use crate::facts::Statement;
use crate::language::{pasted, rules, sentences, withdrawals};

const MAX_LIST_ITEMS: usize = 12;

pub(super) fn find(text: &str, line: Line) -> Vec<Statement> {
    let found = statements(text, line);
    // A secret may run across the end of a sentence. Most messages have no rule, and are spared the search.
    if !found.is_empty()
        && let Cow::Owned(redacted) = redact(text)
    {
        return statements(&redacted, line);
    }
    found
}

fn statements(text: &str, line: Line) -> Vec<Statement> {
    let mut found = Vec::new();
    for typed in pasted::typed(text) {
        let mut done = 0;
        for sentence in sentences::split(typed) {
            let normal = sentences::normalise(sentence);
            let (score, reversal) =
                (rules::score(sentence, &normal), withdrawals::reversal(sentence, &normal));
            let mut span = sentences::span(typed, sentence);
            if span.start < done || (score < rules::THRESHOLD && reversal.is_none()) {
                continue;
            }
            // "Do not use any of these:" means nothing without its list.
            if sentence.ends_with(':') {
                let items = typed[span.end..].split_inclusive('\n').take(MAX_LIST_ITEMS);
                span.end += items
                    .take_while(|item| item.trim().is_empty() || sentences::is_list_item(item))
                    .map(str::len)
                    .sum::<usize>();
            }
            done = span.end;
            found.push(Statement {
                line,
                text: typed[span].trim_end().to_owned(),
                score,
                reversal,
                origin: None,
            });
        }
    }
    found
}
