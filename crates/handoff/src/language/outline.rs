//! Cuts an agent's message to a size, keeping its conclusion, its opening and the heads of its items.

use std::cmp::Reverse;
use std::ops::Range;

use segue_session::text;

/// The shortest piece that a sentence is cut to.
const MIN_PIECE_BYTES: usize = 70;

const MIN_TELLING_BYTES: usize = 30;

/// What the reader of a cut message is after.
#[derive(Clone, Copy, Default)]
pub(crate) struct Interest<'a> {
    /// The labels of the items that the user picked.
    pub(crate) picked: &'a [String],
    /// A closing question or offer matters, since it was or will be answered.
    pub(crate) in_question: bool,
}

/// What a sentence is in its message, from the first to be cut to the last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Code,
    Detail,
    LineStart,
    UnderHeading,
    ItemHead,
    PickedDetail,
    Opening,
    Conclusion,
    PickedHead,
}

/// A sentence's span in its message, and its role there.
struct Sentence {
    span: Range<usize>,
    role: Role,
}

/// At most about `limit` bytes of the message, in its own order, with `…` at each cut.
pub(crate) fn excerpt(message: &str, limit: usize, interest: Interest<'_>) -> String {
    if message.len() <= limit {
        return message.to_owned();
    }
    let message = &without_link_targets(message);
    if message.len() <= limit {
        return message.to_owned();
    }
    let mut sentences = sentences(message, interest);
    sentences.sort_by_key(|sentence| Reverse(sentence.role));
    let longest = if sentences.len() == 1 { limit } else { (limit / 2).max(2 * MIN_PIECE_BYTES) };
    let mut room = limit;
    let mut kept = Vec::new();
    for Sentence { span, .. } in sentences {
        let piece = text::head(&message[span.clone()], room.min(longest));
        if piece.len() == span.len() || room >= MIN_PIECE_BYTES {
            room = room.saturating_sub(piece.len() + 2);
            kept.push(span.start..span.start + piece.len());
        }
    }
    kept.sort_by_key(|span| span.start);
    let mut excerpt = String::new();
    let mut done = 0;
    for span in kept {
        let gap = &message[done..span.start];
        excerpt += match (gap.trim().is_empty(), gap.contains('\n')) {
            (true, _) => gap,
            _ if done == 0 => "… ",
            (false, true) => " …\n",
            (false, false) => " … ",
        };
        done = span.end;
        excerpt += &message[span];
    }
    if !message[done..].trim().is_empty() {
        excerpt += " …";
    }
    excerpt
}

/// The message with `…` for the target of each Markdown link to a file, which its text names already.
fn without_link_targets(message: &str) -> String {
    let mut pieces = message.split("](");
    let mut shorter = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_file = |target: &str| {
            !target.contains('\n') && (target.starts_with(['/', '<']) || target.contains("/blob/"))
        };
        match piece.split_once(')') {
            Some((target, rest)) if is_file(target) => shorter.extend(["](…)", rest]),
            _ => shorter.extend(["](", piece]),
        }
    }
    shorter
}

/// Whether the message lays out steps or options, as a plan or a review does.
pub(crate) fn has_items(message: &str) -> bool {
    let is_item = |line: &&str| label(line).is_some() || line.starts_with(['-', '*', '#']);
    message.lines().filter(|line| label(line).is_some()).nth(1).is_some()
        || message.lines().filter(is_item).nth(3).is_some()
}

/// Whether the message lays out steps, and calls them that or a plan.
pub(crate) fn is_plan(message: &str) -> bool {
    let lowered = message.to_lowercase();
    has_items(message) && ["plan", "step", "phase"].iter().any(|word| lowered.contains(word))
}

/// The sentences of a line, each without the space after it.
pub(crate) fn split_line(line: &str) -> impl Iterator<Item = &str> {
    // "1." and "e.g." end no sentence.
    const MIN_SENTENCE_BYTES: usize = 24;
    let mut rest = line.trim();
    std::iter::from_fn(move || {
        let ends = rest.match_indices(['.', '!', '?', '。']).map(|(at, mark)| at + mark.len());
        let is_end = |end: &usize| {
            *end >= MIN_SENTENCE_BYTES
                && (rest[*end..].starts_with(' ') || rest[..*end].ends_with('。'))
        };
        let (sentence, after) = rest.split_at(ends.into_iter().find(is_end).unwrap_or(rest.len()));
        rest = after.trim_start();
        Some(sentence).filter(|sentence| !sentence.is_empty())
    })
}

fn sentences(message: &str, interest: Interest<'_>) -> Vec<Sentence> {
    let mut sentences = Vec::new();
    let mut in_code = false;
    let mut in_picked = false;
    let mut follows_heading = false;
    // A rule, or a directive to the agent's own app, says nothing to a reader.
    let says_something = |line: &&str| {
        !line.starts_with("::") && (line.contains(char::is_alphanumeric) || line.contains("```"))
    };
    for line in message.lines().filter(says_something) {
        let is_fence = line.trim_start().starts_with("```");
        in_code ^= is_fence;
        let label = label(line);
        let is_head = !in_code && (label.is_some() || line.starts_with('#'));
        if is_head {
            in_picked = label.is_some_and(|label| interest.picked.iter().any(|pick| pick == label));
        }
        for (index, sentence) in split_line(line).enumerate() {
            let role = match index {
                _ if in_code || is_fence => Role::Code,
                0 if is_head && in_picked => Role::PickedHead,
                _ if in_picked => Role::PickedDetail,
                // A heading such as "Summary" is worth less than what stands under it.
                0 if is_head && label.is_none() && sentence.len() < MIN_TELLING_BYTES => {
                    Role::LineStart
                }
                0 if is_head => Role::ItemHead,
                _ if sentence.trim_end_matches('*').ends_with(':') => Role::Detail,
                // A wrapped line begins no sentence.
                _ if sentence.starts_with(char::is_lowercase) => Role::Detail,
                0 if follows_heading => Role::UnderHeading,
                0 => Role::LineStart,
                _ => Role::Detail,
            };
            sentences.push(Sentence { span: super::sentences::span(message, sentence), role });
        }
        follows_heading = line.starts_with('#');
    }
    let is_prose = |sentence: &&mut Sentence| sentence.role != Role::Code;
    if let Some(first) = sentences.iter_mut().find(is_prose) {
        first.role = first.role.max(Role::Opening);
    }
    let concludes = |sentence: &&mut Sentence| {
        is_prose(sentence)
            && (interest.in_question || !is_sign_off(&message[sentence.span.clone()]))
    };
    if let Some(last) = sentences.iter_mut().rfind(concludes) {
        last.role = last.role.max(Role::Conclusion);
    }
    sentences
}

/// The number or letter of an item, as in "2.", "### B)", "**Option A:**" and "Step 4 —".
fn label(line: &str) -> Option<&str> {
    if line.starts_with("  ") {
        return None;
    }
    let line = line.trim_start_matches(['#', '*', '-', '|', '(', ' ']);
    let nouns = ["Option ", "Step ", "Phase ", "Approach ", "Finding ", "Issue "];
    let named = nouns.iter().find_map(|noun| line.strip_prefix(noun));
    let rest = named.unwrap_or(line);
    let (label, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric())?);
    let is_label =
        matches!(label.as_bytes(), [b'A'..=b'F'] | [b'0'..=b'9'] | [b'1'..=b'9', b'0'..=b'9']);
    let is_marked = [". ", ".*", ")", ":", " |"].iter().any(|mark| after.starts_with(mark));
    if is_label && (named.is_some() || is_marked) { Some(label) } else { None }
}

fn is_sign_off(sentence: &str) -> bool {
    sentence.ends_with('?')
        || ["Let me know", "If you want", "If you'd like", "Happy to"]
            .iter()
            .any(|opening| sentence.starts_with(opening))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_keeps_the_picked_item_and_the_heads_of_the_others() {
        let filler = "It would take about a week of work to finish. ".repeat(6);
        let message = format!(
            "There are three ways to store it.\nA. Keep the totals in a flat file. {filler}\n\
             B. Move them into SQLite now. That needs one migration.\nC. Use the hosted service. {filler}\nWhich one?"
        );
        let interest = Interest { picked: &["B".to_owned()], in_question: true };
        assert_eq!(
            excerpt(&message, 190, interest),
            "There are three ways to store it.\nA. Keep the totals in a flat file. …\n\
             B. Move them into SQLite now. That needs one migration.\nC. Use the hosted service. …\nWhich one?"
        );
    }
}
