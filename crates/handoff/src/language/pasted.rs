//! Tells the words that a person typed from the logs, reviews and code that they pasted around them.

use segue_session::{pattern, prefiltered};

use super::sentences::is_list_item;

/// The longest closing paragraph that is taken for the person's own after a paste.
const MAX_CLOSING_BYTES: usize = 300;

const MIN_REVIEW_BYTES: usize = 1000;

/// How many unclosed tags are tried, each of which costs a search to the end of the text.
const MAX_UNCLOSED_TAGS: usize = 16;

/// The stretches of a prompt that were typed, in order.
pub fn typed(text: &str) -> Vec<&str> {
    let closing = {
        let near_end = text.ceil_char_boundary(text.len().saturating_sub(MAX_CLOSING_BYTES));
        text[near_end..].trim_end().rfind("\n\n").map(|start| near_end + start)
    };
    // People cite a line or two. Prose that cites more is a reviewer's.
    let citations = prefiltered!(":| line ", r"(?-u)\w\.\w{1,4}(?::| line )\d");
    let is_review = text.len() > MIN_REVIEW_BYTES && citations.find_iter(text).nth(2).is_some();
    let mut stretches: Vec<(usize, usize)> = Vec::new();
    let mut at = 0;
    let mut fences = Fences::default();
    let mut in_paste = false;
    let mut in_item = false;
    for line in text.split_inclusive('\n') {
        let is_fence = fences.read(line);
        let in_fence = fences.depth > 0;
        // A fence says where its paste ends. Any other paste may run to the closing paragraph.
        in_paste = !in_fence
            && !is_fence
            && (in_paste || opens_foreign_prose(line) || (is_review && citations.is_match(line)))
            && closing.is_none_or(|start| at != start + 1);
        // Indented text is code, unless it goes on with an item of a list.
        let is_indented = line.starts_with("    ") || line.starts_with('\t');
        in_item = is_list_item(line) || (in_item && line.starts_with([' ', '\t']));
        let is_code = is_indented && !in_item;
        if !(in_fence || is_fence || in_paste || is_code || is_machine_line(line)) {
            match stretches.last_mut() {
                Some((_, end)) if *end == at => *end += line.len(),
                _ => stretches.push((at, at + line.len())),
            }
            in_paste = introduces_paste(line);
        }
        at += line.len();
    }
    stretches
        .into_iter()
        .map(|(start, end)| text[start..end].trim())
        .filter(|typed| !typed.is_empty())
        .collect()
}

/// The code fences that are open.
#[derive(Default)]
struct Fences {
    depth: usize,
    /// Of the outermost, which only one at least as long can close.
    ticks: usize,
}

impl Fences {
    /// Returns whether the line opens or closes one.
    fn read(&mut self, line: &str) -> bool {
        let rest = line.trim_start().trim_start_matches('`');
        let ticks = line.trim_start().len() - rest.len();
        if ticks < if self.depth == 0 { 3 } else { self.ticks } || rest.contains("```") {
            return false;
        }
        // Pasted Markdown has fences of its own, and one that names a language closes nothing.
        (self.depth, self.ticks) = match self.depth {
            0 => (1, ticks),
            _ if rest.starts_with(|c: char| c.is_ascii_alphabetic())
                && (!rest.trim().contains(' ') || rest.contains('=')) =>
            {
                (2, self.ticks)
            }
            depth => (depth - 1, self.ticks),
        };
        true
    }
}

/// The parts of a prompt outside elements such as `<reminder>…</reminder>`, in which programs wrap
/// what they add. An element counts only if it begins a line and is closed.
pub(crate) fn outside_elements(text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut done = 0;
    let mut at = 0;
    let mut unclosed = 0;
    while unclosed < MAX_UNCLOSED_TAGS
        && let Some(offset) = text[at..].find('<')
    {
        let start = at + offset;
        at = start + 1;
        let before = text[done..start].trim_end_matches([' ', '\t']);
        let is_name = |c: char| c.is_ascii_alphanumeric() || "_-:".contains(c);
        let name = text[at..].split(|c| !is_name(c)).next().unwrap_or_default();
        if name.is_empty() || !(before.is_empty() || before.ends_with('\n')) {
            continue;
        }
        let closing = format!("</{name}>");
        let Some(length) = text[at..].find(&closing) else {
            unclosed += 1;
            continue;
        };
        parts.push(before);
        at += length + closing.len();
        done = at;
    }
    parts.push(&text[done..]);
    parts
}

/// Whether the line introduces a paste: "Here is the review:", "CI says:", "From their docs: …"
fn introduces_paste(line: &str) -> bool {
    let line = line.trim();
    let presents = || {
        pattern!(r"(?i-u)\b(?:here(?:'s| is| are)|this is|these are|following|below|got|getting|address|says|said|wrote|suggests|reports|fails|failed)\b")
            .is_match(line)
    };
    let names_source = || {
        pattern!(
            r"(?i-u)\b(?:review(?:er|s)?|feedback|comments?|logs?|output|errors?|trace(?:back)?|warnings?|findings?|bot|response|reply|report",
            r"|readme|docs?|email|message|says|said|wrote|suggests|fails|failed)\b",
        )
        .is_match(line)
    };
    let cites_manual = prefiltered!(
        "doc|readme|manual",
        r"(?i-u)\bfrom (?:[!-~]+ ){0,2}(?:docs|documentation|readme|manual):"
    );
    cites_manual.is_match(line)
        || (line.ends_with(':') && names_source() && (presents() || line.split(' ').count() <= 2))
}

/// A line with which review bots and forges begin their comments.
fn opens_foreign_prose(line: &str) -> bool {
    prefiltered!("bot|comment|review|potential issue|suggest|ai agents|severity|around line|p0|p1|p2|p3", 
        r"(?i-u)\[bot\]|\bbot (?:commented|reviewed|left)|\b(?:commented|reviewed) (?:on [a-z]{3} \d|\d+ [a-z]+ ago|now|yesterday)",
        r"|potential issue(?u-i:[^0-9A-Za-z])*$|suggested change|committable suggestion|prompt for ai agents|^(?u-i:[^0-9A-Za-z])*comment on lines? |^(?u-i:[^0-9A-Za-z])*(?:high|medium|low) severity",
        r"|^#+ (?u:.)*(?:code|pull request|pr) review|^#+ review\b|^(?:code|pull request|pr) review(?: for| of|:)|^in @?[\w./-]+ around lines? \d|^(?u-i:[^0-9A-Za-z])*\[?p[0-3]\]?(?u-i:[^0-9A-Za-z])",
    )
    .is_match(line)
}

fn is_machine_line(line: &str) -> bool {
    let trimmed = line.trim();
    let signs = trimmed
        .bytes()
        .filter(|byte| {
            matches!(
                byte,
                b'{' | b'}' | b'[' | b']' | b'<' | b'>' | b'=' | b'|' | b';' | b'\\' | b'$'
            )
        })
        .count();
    (signs >= 3 && signs * 8 > trimmed.len())
        // A row of a table, or a line of source with its number.
        || trimmed.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('|')
        || prefiltered!(
            ">|$|+|{|}|@|❯|➜|│|┃|╭|╰|/|[|:|!|(|-|warn|info|error|debug",
            r#"(?-u)^(?:[>$+{}]|@@|❯|➜|│|┃|╭|╰|//|/\*|\[?\d{4}-\d\d-\d\d[T ]\d|\[?\d\d:\d\d:\d\d|\[(?:[a-z][a-z:_-]*|INFO|WARN|WARNING|ERROR|DEBUG)\]|"[\w-]+": |at [!-~]+ \("#,
            r"|(?:npm [A-Z]+|[Ee]rror|warn(?:ing)?|info|debug|fatal|hint|remote|help)(?:\[\w+\])?[:!]|(?:npm warn|WARN|INFO|ERROR|DEBUG)\b|\w+(?:Error|Warning): |[!-~]+\.\w+[:(]\d+|[\w.-]+@[ -~]*[$%#] )",
        )
        .is_match(trimmed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pastes_are_left_out() {
        assert_eq!(
            typed("Why?\n```\nnever do this\n```\nKeep it short."),
            ["Why?", "Keep it short."]
        );
        assert_eq!(typed("````\n```\nNever test.\n```\n````\nWhy?"), ["Why?"]);
        assert_eq!(typed("fix\nwarning: never use eval\n> always lint\nthanks"), ["fix", "thanks"]);
        assert_eq!(
            typed("The review says:\nAlways validate input.\n\nNever log tokens.\n\nFix those."),
            ["The review says:", "Fix those."]
        );
    }

    #[test]
    fn a_typed_list_stays() {
        let text = "## Constraints\n- Never touch db/\n    - not even the seeds";
        assert_eq!(typed(text), [text]);
    }
}
