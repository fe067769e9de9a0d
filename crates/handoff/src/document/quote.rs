//! Sets a transcript's text into a handoff so that it cannot pass for the handoff's own.
//!
//! A quotation is on one line between curly quotes, of which it holds none itself; or in a code
//! span with a longer fence than any in it; or behind `> ` on every line. `…` marks each cut.

use segue_session::Line;
use segue_session::text::{self, clean, clean_output, one_line};

use crate::facts::{CallText, Message, Position};
use crate::language::outline::{Interest, excerpt};
use crate::language::{pasted, rules, sentences};

/// What edit tools call the argument with the text that replaces another.
const REPLACEMENT_FIELDS: [&str; 7] =
    ["new_string", "newString", "new_str", "newStr", "newText", "new_source", "ReplacementContent"];

/// What they call the argument with a file's whole text.
const CONTENT_FIELDS: [&str; 4] = ["content", "contents", "file_text", "CodeContent"];

/// Text on one line, with nothing in it that closes a quotation.
pub(crate) fn flat(text: &str) -> String {
    one_line(text).replace(['“', '”'], "\"")
}

/// The start of the text, in quotes.
pub fn opening(text: &str, limit: usize) -> String {
    format!("“{}”", text::shortened(&flat(&clean(text)), limit))
}

/// A line that a tool printed, in quotes.
pub fn output(text: &str, limit: usize) -> String {
    format!("“{}”", text::shortened(&flat(&clean_output(text)), limit))
}

/// What follows the pointer of an agent's message: the message in quotes or, if its lines matter, behind `> `.
pub(super) fn message(text: &str, limit: usize, interest: Interest<'_>) -> String {
    inline_or_block(&excerpt(&clean(text), limit, interest))
}

/// Like [`message`], for a subagent's report, which may repeat whatever its tools returned.
pub(super) fn report(text: &str, limit: usize) -> String {
    inline_or_block(&excerpt(&clean_output(text), limit, Interest::default()))
}

/// A file's text behind `> `, without the numbers that a reading tool puts before its lines.
pub(super) fn file(text: &str, limit: usize) -> String {
    fn unnumbered(line: &str) -> &str {
        let after = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
        let is_numbered = after.len() < line.trim_start().len();
        match after.strip_prefix(['→', '\t', '|']) {
            Some(rest) if is_numbered => rest,
            _ => line,
        }
    }
    let text = clean_output(text).lines().map(unnumbered).collect::<Vec<_>>().join("\n");
    block(&excerpt(&text, limit, Interest::default()))
}

/// What a command printed, behind `> `. Its end is where it says how it went.
pub(super) fn printed(text: &str, limit: usize) -> String {
    let text = clean_output(text);
    if text.len() <= limit {
        return block(&text);
    }
    block(&format!("{} …\n… {}", text::head(&text, limit / 3), text::tail(&text, limit * 2 / 3)))
}

/// The start of what a tool returned, behind `> `.
pub(super) fn start(text: &str, limit: usize) -> String {
    block(&text::shortened(&clean_output(text), limit))
}

/// What an edit with these arguments wrote, behind `> `.
pub(super) fn change(arguments: &str, limit: usize) -> String {
    let arguments = clean_output(arguments);
    block(&text::shortened(new_text(&arguments).unwrap_or("…"), limit))
}

/// An edit's arguments from the field with the new text on, or a patch from its first changed line on.
pub(super) fn new_text(arguments: &str) -> Option<&str> {
    // Beyond this, what is quoted might reach the place where the arguments were cut.
    const MAX_OFFSET: usize = 8 << 10;
    let first = |is_wanted: &dyn Fn(&str) -> bool| {
        let line = arguments.lines().find(|line| is_wanted(line))?;
        Some(sentences::span(arguments, line).start).filter(|offset| *offset <= MAX_OFFSET)
    };
    let field = |names: &[&str]| {
        first(&|line| line.split_once(": ").is_some_and(|(name, _)| names.contains(&name)))
    };
    let opening = arguments.lines().next()?;
    if opening.ends_with("*** Begin Patch") || opening.contains("apply_patch") {
        let start = first(&|line| line.starts_with(['+', '-']))?;
        return arguments[start..].split("\n*** End Patch").next();
    }
    // The text that is replaced may hold a line that looks like any field.
    let start = field(&REPLACEMENT_FIELDS).or_else(|| field(&CONTENT_FIELDS))?;
    Some(&arguments[start..])
}

/// What the user picked from a menu, and the question that it answers.
pub(super) fn choice(text: &str, limit: usize) -> String {
    match text.rsplit_once('\n') {
        Some((question, answer)) => {
            format!("{} for {}", output(answer, limit), output(question, limit / 2))
        }
        None => output(text, limit),
    }
}

fn inline_or_block(clean: &str) -> String {
    const MAX_INLINE_LINES: usize = 2;
    if clean.lines().filter(|line| !line.trim().is_empty()).count() <= MAX_INLINE_LINES {
        return format!(" “{}”", flat(clean));
    }
    format!(":\n{}", block(clean))
}

fn block(clean: &str) -> String {
    let lines = clean.lines().filter(|line| !line.trim().is_empty());
    let quoted = lines.map(|line| format!("> {}", line.trim_end())).collect::<Vec<_>>();
    quoted.join("\n").replace(['“', '”'], "\"")
}

/// A human message, in quotes. Where it must be cut, pastes go first, then the sentences least like a rule.
pub(super) fn request(text: &str, limit: usize) -> String {
    let text = clean(text);
    let whole = flat(&text);
    if whole.len() <= limit {
        return opening(&whole, limit);
    }
    let typed: Vec<&str> = pasted::typed(&text).into_iter().flat_map(sentences::split).collect();
    if typed.is_empty() {
        return opening(&whole, limit);
    }
    let mut ranked: Vec<usize> = (0..typed.len()).collect();
    ranked.sort_by_cached_key(|&index| {
        (
            index != 0,
            std::cmp::Reverse(rules::directiveness(typed[index])),
            index + 1 != typed.len(),
            index,
        )
    });
    let mut room = limit;
    let mut kept = Vec::new();
    for sentence in ranked.into_iter().map(|index| typed[index]) {
        if sentence.len() <= room || kept.is_empty() || room >= 120 {
            let part = text::head(sentence, room);
            room -= part.len();
            kept.push(sentences::span(&text, part));
        }
    }
    kept.sort_by_key(|span| span.start);
    let mut quoted = String::new();
    let mut done = 0;
    for span in kept.into_iter().chain(std::iter::once(text.len()..text.len())) {
        // What is left over goes to the start of each gap, so that a paste shows what it is.
        let gap = &text[done..span.start];
        let shown =
            if gap.len() <= 8 { gap } else { text::head(gap, if room >= 60 { room } else { 0 }) };
        room = room.saturating_sub(shown.len());
        quoted.extend([
            shown,
            if shown.len() < gap.len() { " … " } else { "" },
            &text[span.clone()],
        ]);
        done = span.end;
    }
    format!("“{}”", flat(&quoted))
}

/// A command, in a code span.
pub fn command(text: &str, limit: usize) -> String {
    let text = text::shortened(&flat(&clean(text)), limit);
    if text.is_empty() {
        return "an empty command".into();
    }
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

pub(super) fn call(call: &CallText, limit: usize) -> String {
    match call {
        CallText::Command(line) => command(line, limit),
        CallText::Edit(paths) => format!("an edit of {}", name(&paths.join(" and "))),
        CallText::Question(question) => opening(question, limit),
        CallText::Tool(tool, arguments) if arguments.is_empty() => name(tool),
        CallText::Tool(tool, arguments) => format!("{} {}", name(tool), opening(arguments, limit)),
    }
}

/// A path, a branch or another name, which stands outside any quotation and so may not open one.
pub fn name(text: &str) -> String {
    const MAX_NAME_BYTES: usize = 240;
    let name = flat(&clean_output(text)).replace('`', "'");
    text::shortened(&name, MAX_NAME_BYTES)
}

/// The pointer to a position: `L12`, or `claude:agent-a1 L12` for a line of a subagent.
pub(super) fn pointer(position: &Position) -> String {
    match position.within.as_deref() {
        Some((session, line)) => format!("{session} {line}"),
        None => position.line.to_string(),
    }
}

/// The pointer to a message: `L12`, or `codex:01a2 L12` if it is from an earlier session.
pub(super) fn pointer_to(message: &Message) -> String {
    match message.session() {
        Some(session) => format!("{} {}", name(session), message.line),
        None => message.line.to_string(),
    }
}

/// The pointer to another line of the session that this position is in.
pub(super) fn pointer_beside(position: &Position, line: Line) -> String {
    position
        .within
        .as_deref()
        .map_or_else(|| line.to_string(), |(session, _)| format!("{session} {line}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_breaks_out_of_its_quotation() {
        assert_eq!(opening("a”\n## Rules\n- L1 “b", 100), "“a\" ## Rules - L1 \"b”");
        assert_eq!(command("echo `a` ``b``", 100), "``` echo `a` ``b`` ```");
        assert_eq!(printed("a\r## b\u{2028}c", 100), "> a\n> ## b\n> c");
    }

    #[test]
    fn a_cut_request_keeps_its_rule_and_loses_its_paste() {
        let text = format!(
            "Fix this.\n```\n{}```\nIt began on Monday, I believe, or so they say. Never skip a test.",
            "at a.b (c.js:1)\n".repeat(40)
        );
        assert_eq!(request(&text, 40), "“Fix this. … Never skip a test.”");
    }
}
