//! Finds where a value ends, in quotes or bare, and where the next line's content begins.

use super::shape::{Shape, has_both_cases, is_among, is_random, runs, words};
use super::vocabulary::TYPE_ENDINGS;

/// How much of a value is looked at. That bounds the work for each name in a hostile text.
const MAX_JUDGED_BYTES: usize = 256;

/// A value, as a slice of the text that it is in.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    /// Without its quotes, and no longer than is needed to judge it.
    pub(super) text: &'a str,
    /// The mark that it is between, if any.
    pub(super) quote: Option<char>,
    /// All that follows `text`.
    pub(super) after: &'a str,
}

impl<'a> Value<'a> {
    /// The value that a text begins with.
    pub(super) fn at(text: &'a str) -> Option<Self> {
        let value = Self::quoted(text).unwrap_or_else(|| Self::bare(text));
        // What follows the end of a string, as in `"password: " + password`.
        let is_between_strings = value.text.starts_with([' ', ',', ')', ';'])
            || (value.text.starts_with('+') && value.text.ends_with('+'));
        if value.text.is_empty() || is_between_strings { None } else { Some(value) }
    }

    fn quoted(text: &'a str) -> Option<Self> {
        let text = text.strip_prefix(['b', 'r', 'u', 'f', 'N', '@']).unwrap_or(text);
        // A quote has more backslashes each time that the text around it is escaped.
        let unescaped = within(text, 16).trim_start_matches('\\');
        let escapes = within(text, 16).len() - unescaped.len();
        let quote = unescaped.chars().next()?;
        let closing = match quote {
            '"' | '\'' | '`' => quote,
            '“' => '”',
            '‘' => '’',
            '„' => '“',
            '«' => '»',
            '「' => '」',
            _ => return None,
        };
        let inside = &text[escapes + quote.len_utf8()..];
        let line = within(inside, MAX_JUDGED_BYTES).split('\n').next()?;
        let end = line.match_indices(closing).find_map(|(at, _)| {
            let backslashes = at - line[..at].trim_end_matches('\\').len();
            if backslashes <= escapes { Some(at - backslashes) } else { None }
        });
        let Some(end) = end else { return Some(Self::bare(inside)) };
        Some(Self { quote: Some(quote), ..Self::of_length(inside, end) })
    }

    fn bare(text: &'a str) -> Self {
        let window = within(text, MAX_JUDGED_BYTES);
        let mut word = &window[..window.find(ends_value).unwrap_or(window.len())];
        if let Some(next) = word
            .match_indices([';', ',', '&', '<'])
            .find_map(|(at, _)| if starts_next_item(&window[at..]) { Some(at) } else { None })
        {
            word = &word[..next];
        }
        let is_unopened =
            |word: &str, pair: [char; 2]| word.ends_with(pair[1]) && !word.contains(pair[0]);
        while (word.ends_with([',', ';', '.', ':', '|']) && !word.ends_with("..."))
            || [['(', ')'], ['[', ']'], ['{', '}'], ['<', '>']]
                .iter()
                .any(|pair| is_unopened(word, *pair))
        {
            word = &word[..word.len() - 1];
        }
        let Some(bold) = word.strip_suffix("**").filter(|bold| !bold.ends_with('*')) else {
            return Self::of_length(text, word.len());
        };
        let start = if bold.starts_with("**") { 2 } else { 0 };
        Self::of_length(&text[start..], bold.len() - start)
    }

    /// The bare value of this length that a text begins with.
    pub(super) fn of_length(text: &'a str, length: usize) -> Self {
        Self { text: &text[..length], quote: None, after: &text[length..] }
    }

    /// Its shape. Code has none that matters, and nor has a sentence.
    pub(super) fn shape(&self) -> Shape {
        let is_harmless = match self.quote {
            None => {
                is_code(self.text) || is_required_type(self.text) || self.after.starts_with('…')
            }
            Some('`') => is_code(self.text) || self.text.contains(' '),
            Some(_) => is_sentence(self.text),
        };
        if is_harmless { Shape::Harmless } else { Shape::of(self.text) }
    }

    /// How much of [`after`](Self::after) is the rest of a value that was too long to look at.
    pub(super) fn unjudged_bytes(&self) -> usize {
        if self.quote.is_some() || self.text.len() < MAX_JUDGED_BYTES - 4 {
            return 0;
        }
        self.after.find(ends_value).unwrap_or(self.after.len())
    }

    /// Whether nothing but a comment follows it on its line.
    pub(super) fn ends_line(&self) -> bool {
        let after = self.quote.and_then(|quote| self.after.strip_prefix(quote));
        let rest = skip_blanks(after.unwrap_or(self.after));
        rest.is_empty() || rest.starts_with(['\n', '\r', '#']) || rest.starts_with("\\n")
    }
}

/// Whether the character is of a script that may touch a value with no space between them, or is a
/// mark of one. Latin, Greek and Cyrillic come before it.
pub(super) fn is_wide(c: char) -> bool {
    c > '\u{52f}'
}

fn ends_value(c: char) -> bool {
    c.is_whitespace() || matches!(c, '"' | '\'' | '`' | '\\') || is_wide(c)
}

/// Whether a text that begins with a separator goes on with another setting, command or element.
fn starts_next_item(text: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphabetic() || "_ ".contains(c);
    let rest = within(&text[1..], 32);
    let after_name = rest.trim_start_matches(is_in_name);
    text.starts_with("</")
        || text.starts_with("&&")
        || (after_name.starts_with('=') && after_name.len() < rest.len())
}

/// Whether the text is a call, an index or a field, such as `hash(raw)` or `config.apiKey`.
fn is_code(text: &str) -> bool {
    if text.starts_with("(_") {
        return true;
    }
    let text = text.trim_start_matches(['&', '*', '!', '$', '(', '[', ']']);
    let rest =
        text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.:?!->".contains(c));
    let path = text[..text.len() - rest.len()].trim_end_matches(['!', '?']);
    let is_applied = rest.starts_with(['(', '[', '<', '{']);
    let is_field = rest.is_empty() && (path.contains(['.', '>']) || path.contains("::"));
    // A generated password may have a bracket or a dot too, but has digits inside its words.
    let is_name = |run: &str| {
        let stem = run.trim_end_matches(|c: char| c.is_ascii_digit());
        Shape::of(stem) < Shape::Number && (is_applied || !run.starts_with(char::is_numeric))
    };
    let ends_in_word = path.rsplit('.').next().is_some_and(|last| {
        Shape::of(last) < Shape::Number
            || (path.matches('.').count() >= 2 && last.starts_with(char::is_lowercase))
    });
    path.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && (is_applied || (is_field && ends_in_word))
        && runs(path).all(is_name)
}

/// Whether the text is a type with the `!` of GraphQL, Swift or Kotlin, such as `String!`.
fn is_required_type(text: &str) -> bool {
    let name = text.trim_matches(['[', ']', '!', '?']);
    text.ends_with('!')
        && name.bytes().all(|byte| byte.is_ascii_alphabetic())
        && words(name).last().is_some_and(|last| is_among(TYPE_ENDINGS, last))
}

/// Whether the text is a message or a label. A passphrase has no capital and no full stop.
fn is_sentence(text: &str) -> bool {
    let mut words = text.split(' ');
    let is_capitalised = words.next().is_some_and(|first| {
        let mut letters = first.trim_end_matches([',', ':']).chars();
        letters.next().is_some_and(char::is_uppercase) && letters.all(char::is_alphabetic)
    });
    let is_plain =
        |word: &str| word.chars().all(char::is_alphabetic) && Shape::of(word) == Shape::Harmless;
    text.contains(' ')
        && (text.ends_with(['.', '?', ':'])
            || text.split(' ').any(is_plain)
            || (is_capitalised && Shape::of(text) < Shape::Mixed))
}

/// How many letters at the start of a word belong to an escape before it, as the `n` of `\nTOKEN` does.
pub(super) fn escape_letters(text: &str, start: usize) -> usize {
    usize::from(text[..start].ends_with('\\') && text[start..].starts_with(['n', 'r', 't']))
}

/// At most this many bytes from the start.
pub(super) fn within(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The text after the spaces and tabs that it begins with, up to the width of a table.
pub(super) fn skip_blanks(text: &str) -> &str {
    &text[text.bytes().take(80).take_while(|byte| matches!(byte, b' ' | b'\t')).count()..]
}

/// A line without the number, the sign of a diff or the mark of a quotation that tools put before it.
pub(super) fn without_gutter(line: &str) -> &str {
    let number = skip_blanks(line);
    let digits = number.bytes().take(8).take_while(u8::is_ascii_digit).count();
    let after = &number[digits..];
    let rest = after.strip_prefix(['→', '\t', ':', '|', '-']);
    let rest = rest.or_else(|| after.strip_prefix(" |")).or_else(|| after.strip_prefix(" │"));
    let line = if digits > 0 { rest.unwrap_or(line) } else { line };
    line.strip_prefix(['+', '-', '>']).unwrap_or(line)
}

/// The text from the content of the next line on, if it begins at the end of a line.
pub(super) fn next_line(text: &str) -> Option<&str> {
    let text = skip_blanks(text);
    if !text.starts_with(['\n', '\r', '\\']) {
        return None;
    }
    let breaks = ["\n", "\r\n", "\\n", "\\\\n", "\\\n"];
    let line = breaks.iter().find_map(|line_break| text.strip_prefix(line_break))?;
    Some(skip_blanks(without_gutter(line)))
}

/// The next line's content, if the text begins at the end of a line and that is more of a long key.
pub(super) fn continuation(text: &str) -> Option<&str> {
    let line = next_line(text)?;
    let digits = line.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+/_-".contains(c));
    let after = digits.trim_start_matches('=');
    let value = Value::of_length(line, line.len() - after.len());
    let is_alone = value.ends_line() || after.starts_with(['"', '\'']);
    let is_setting =
        digits.starts_with('=') && after.starts_with(['"', '\'']) && value.text.contains('_');
    let is_key = is_random(value.text) && has_both_cases(value.text);
    if is_alone && is_key && !is_setting { Some(value.text) } else { None }
}
