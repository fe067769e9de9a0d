//! Where no grammar helps: a symbol is each line that seems to define it, with what belongs below.

use std::ops::Range;

const KEYWORDS: &str = "alias class const data def define defmacro defmodule defn defp defun enum exists extension fn fun func function \
    index interface let macro message module object proc procedure protocol resource rpc service struct sub table trait trigger \
    type val var variable view";

/// The ranges of lines that define the symbol, in order and counted from 0. With no line that looks
/// like a definition, every line that names it counts.
pub(crate) fn blocks(lines: &[&str], symbol: &str, is_markdown: bool) -> Vec<Range<usize>> {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let is_comment = |before: &str| {
        !is_markdown
            && ["//", "# ", "-- ", "* ", "/*"]
                .iter()
                .any(|mark| before.trim_start().starts_with(mark))
    };
    // How much it looks like a definition; the least is the most.
    let rank = |line: &str| {
        let places = line.match_indices(symbol).map(|(at, _)| line.split_at(at));
        let whole = places.filter(|(before, rest)| {
            !before.ends_with(is_letter) && !rest[symbol.len()..].starts_with(is_letter)
        });
        let ranks = whole.map(|(before, _)| {
            match before.split(|c| !is_letter(c)).rfind(|word| !word.is_empty()) {
                _ if is_markdown => {
                    if before.starts_with('#') {
                        (0, 0)
                    } else {
                        (2, 0)
                    }
                }
                _ if is_comment(before) => (3, 0),
                Some(word)
                    if KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(word))
                        && !before.contains('=') =>
                {
                    (0, 0)
                }
                Some(_) => (2, 0),
                None => (1, indent(line)),
            }
        });
        ranks.min()
    };
    let ranks: Vec<_> = lines.iter().map(|line| rank(line)).collect();
    let best = ranks.iter().flatten().min();
    let mut blocks = Vec::<Range<usize>>::new();
    for first in (0..lines.len()).filter(|index| best.is_some() && ranks[*index].as_ref() == best) {
        if blocks.last().is_none_or(|last| last.end <= first) {
            blocks.push(first..first + 1 + length_below(&lines[first..], is_markdown));
        }
    }
    blocks
}

/// How many lines after the first belong to it: its section, or what is indented or in its brackets.
fn length_below(lines: &[&str], is_markdown: bool) -> usize {
    let first = lines[0];
    let below = lines[1..].iter();
    let level = |line: &str| line.len() - line.trim_start_matches('#').len();
    if is_markdown && level(first) > 0 {
        let mut is_code = false;
        return below
            .take_while(|line| {
                is_code ^= line.starts_with("```");
                is_code || !(1..=level(first)).contains(&level(line))
            })
            .count();
    }
    if first.starts_with('[') {
        return below.take_while(|line| !line.starts_with('[')).count();
    }
    let opened = |line: &str| {
        line.matches(['(', '[', '{']).count().cast_signed()
            - line.matches([')', ']', '}']).count().cast_signed()
    };
    let mut depth = opened(first);
    below
        .take_while(|line| {
            let is_item = first.trim_end().ends_with(':')
                && indent(line) == indent(first)
                && line.trim_start().starts_with("- ");
            let belongs = depth > 0
                || is_item
                || indent(line) > indent(first)
                || ["", "{"].contains(&line.trim());
            depth += opened(line);
            belongs
        })
        .count()
}

/// The words of the lines that are not indented, which is where definitions begin.
pub(crate) fn likely_symbols(lines: &[&str]) -> Vec<String> {
    let outermost = lines.iter().filter(|line| indent(line) == 0);
    let words = outermost.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.filter(|word| word.len() > 3).map(str::to_owned).collect()
}

pub(crate) fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
