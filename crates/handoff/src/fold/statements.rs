//! Finds the rules and withdrawals in one of the user's messages.

use std::ops::Range;

use segue_session::Line;

use crate::facts::Statement;
use crate::language::rules::{self, Lead, Setting, list_at, quotations};
use crate::language::{pasted, sentences, withdrawals};

pub(super) fn find(text: &str, line: Line) -> Vec<Statement> {
    let typed: Vec<&str> =
        pasted::outside_elements(text).into_iter().flat_map(pasted::typed).collect();
    let setting = Setting::of(&typed);
    if setting == Setting::Template {
        return Vec::new();
    }
    typed.into_iter().flat_map(|stretch| in_stretch(stretch, setting, line)).collect()
}

fn in_stretch(typed: &str, setting: Setting, line: Line) -> Vec<Statement> {
    let mut found = Vec::new();
    // Where the last list ends that was taken whole, and the last that was labelled as rules.
    let mut taken_until = 0;
    let mut labelled_until = 0;
    let quotations = quotations(typed);
    for sentence in sentences::split(typed) {
        let span = sentences::span(typed, sentence);
        if span.start < taken_until {
            continue;
        }
        // A quotation may hold several sentences, so that none has both its marks.
        let own = outside(&quotations, span.clone());
        let Some(own) = typed.get(own) else { continue };
        let normal = sentences::normalise(own);
        if let Some(lead) = Lead::of(sentence, &normal)
            && let list = list_at(&typed[span.end..])
            && !list.is_empty()
        {
            let end = span.end + list.len();
            if let Some(strength) = lead.with_list(list, setting) {
                let text = typed[span.start..end].trim_end().to_owned();
                found.push(Statement { line, text, strength, reversal: None, origin: None });
                taken_until = end;
                continue;
            }
            if matches!(lead, Lead::Label) {
                labelled_until = end;
                continue;
            }
        }
        let strength = if span.start < labelled_until {
            rules::strength_as_declared(own, &normal)
        } else {
            rules::strength_in(setting, own, &normal)
        };
        let reversal = withdrawals::reversal(own, &normal);
        if strength.is_rule() || reversal.is_some() {
            found.push(Statement {
                line,
                text: sentence.to_owned(),
                strength,
                reversal,
                origin: None,
            });
        }
    }
    found
}

/// The span without any quotation that runs over one of its ends. Reversed if it lies inside one.
fn outside(quotations: &[Range<usize>], span: Range<usize>) -> Range<usize> {
    let around = |at: usize| {
        let next = quotations.partition_point(|quotation| quotation.end <= at);
        quotations.get(next).filter(|quotation| quotation.start < at)
    };
    let start = around(span.start).map_or(span.start, |quotation| quotation.end);
    start..around(span.end).map_or(span.end, |quotation| quotation.start)
}
