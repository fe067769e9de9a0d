//! Finds the value that a credential's name stands for, and judges the two together.
//!
//! The name may be joined to it by an operator, by markup, as an argument, as a neighbouring field or
//! by the words of a sentence. The looser the link, the more the value has to look like a credential.

use std::ops::Range;

use super::mentions::Mention;
use super::names::{Name, Sense};
use super::shape::{
    Shape, has_any, has_both_cases, has_symbol, is_among, is_fingerprint, is_hex, is_identifier,
    runs, words,
};
use super::tables::Tables;
use super::values::{Value, escape_letters, is_wide, next_line, skip_blanks, within};
use super::vocabulary::{CONNECTIVES, COPULA_ENDINGS, COPULAS, PLAIN_WORDS, VALUE_FIELDS};
use super::{Secret, range_in};

/// A longer run of word characters is data, and no name.
const MAX_NAME_BYTES: usize = 96;

/// How far after a name its value is looked for.
const MAX_GAP_BYTES: usize = 160;

/// How many words of a sentence may come between a name and its value.
const MAX_GAP_WORDS: usize = 12;

/// How a name is joined to a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    /// `NAME=value`, where a bare word is the value itself.
    Setting,
    /// `name: value` or `name = value`, where a bare word may be a variable or a type.
    Assignment,
    /// "The name is value".
    Sentence,
    /// An argument, or a cell of a table.
    Position,
    /// The value only follows the name.
    Nearness,
}

/// The search for labelled values in one text, from its start to its end.
pub(super) struct Labels<'a> {
    text: &'a str,
    /// The end of the last name or secret.
    done: usize,
    tables: Tables<'a>,
}

impl<'a> Labels<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, done: 0, tables: Tables::new(text) }
    }

    /// Looks at the identifier around this position. A name with no value is given back as a mention.
    pub(super) fn look_around(&mut self, at: usize, found: &mut Vec<Secret>) -> Option<Mention> {
        if at < self.done {
            return None;
        }
        let text = self.text;
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
        let mut start = at - text[self.done..at].bytes().rev().take_while(is_in_name).count();
        self.done = at + text[at..].bytes().take_while(is_in_name).count();
        if start < at {
            start += escape_letters(text, start);
        }
        let identifier = text[start..self.done].trim_end_matches(['.', '-']);
        if identifier.len() > MAX_NAME_BYTES {
            return None;
        }
        self.follow(Name::parse(identifier, word_before(&text[..start]))?, found)
    }

    /// Looks after the stem of a word in another language.
    pub(super) fn look_after(
        &mut self,
        stem: Range<usize>,
        sense: Sense,
        found: &mut Vec<Secret>,
    ) -> Option<Mention> {
        if stem.end < self.done {
            return None;
        }
        let ending = self.text[stem.end..].chars().take(4);
        let ending = ending.take_while(|c| c.is_alphabetic() && !is_wide(*c));
        let is_spaced = !self.text[stem.clone()].starts_with(is_wide);
        let end = stem.end + if is_spaced { ending.map(char::len_utf8).sum() } else { 0 };
        let word = &self.text[stem.start..end];
        // The plain words of other languages are not known, so only a variable's value may be one.
        let is_doubtful = !word.bytes().all(|byte| byte.is_ascii_uppercase());
        self.follow(Name { text: word, sense, head: word, is_doubtful }, found)
    }

    fn follow(&mut self, name: Name<'a>, found: &mut Vec<Secret>) -> Option<Mention> {
        let range = range_in(self.text, name.text);
        let label = Label { name, before: &self.text[..range.start] };
        let Some(value) = label.value_in(&self.text[range.end..]) else {
            self.tables.look_below(range.clone(), found);
            return Some(Mention { range, sense: name.sense_nearby() });
        };
        let mut secret = Secret::in_context(name.kind(), self.text, value.text);
        secret.range.end += value.unjudged_bytes();
        // A value that is further off may have other names before it.
        if secret.range.len() > MAX_GAP_BYTES
            || !self.text[range.end..secret.range.start].contains(char::is_alphabetic)
        {
            self.done = self.done.max(secret.range.end);
        }
        found.push(secret);
        None
    }
}

/// The word that a text ends with, if a single space follows it.
fn word_before(text: &str) -> &str {
    let Some(text) = text.strip_suffix(' ') else { return "" };
    &text[text.len() - text.bytes().rev().take(16).take_while(u8::is_ascii_alphabetic).count()..]
}

/// A name, with the text that leads up to it.
struct Label<'a> {
    name: Name<'a>,
    before: &'a str,
}

impl<'a> Label<'a> {
    /// The secret that the name stands for, given the text after the name.
    fn value_in(&self, after: &'a str) -> Option<Value<'a>> {
        // Most names in code end in a way that links them to nothing.
        if after.starts_with(['.', ';', '/', '}']) {
            return None;
        }
        let rest = after_closing_marks(after);
        let is_string = after[..after.len() - rest.len()].contains(['"', '\'']);
        self.assigned(rest)
            .or_else(|| self.in_element(rest))
            .or_else(|| self.passed(rest, is_string))
            .or_else(|| self.in_other_field(rest, is_string))
            .or_else(|| self.in_sentence(rest))
            .or_else(|| self.in_next_string(rest, is_string))
    }

    /// `name = value` in any syntax, or the default in `name || "value"`.
    fn assigned(&self, text: &'a str) -> Option<Value<'a>> {
        const OPERATORS: [&str; 18] = [
            "===", "!==", "==", "!=", "=>", ":=", ":-", "?=", "||=", "||", "??", "?:", "or ", "<-",
            "=", ":", "：", "%3D",
        ];
        let spaced = skip_blanks(text.strip_prefix(')').unwrap_or(text));
        let first = spaced.bytes().next()?;
        let is_here =
            |operator: &&str| operator.as_bytes()[0] == first && spaced.starts_with(operator);
        let operator = OPERATORS.into_iter().find(is_here)?;
        let after_operator = &spaced[operator.len()..];
        let after_operator =
            after_operator.strip_prefix("** ").map_or(after_operator, |_| &after_operator[2..]);
        let rest = skip_blanks(after_operator);
        let is_tight = spaced.len() == text.len() && rest.len() == after_operator.len();
        let is_test_result = self.name.text == "PASS" && operator == ":";
        if is_test_result || rest.starts_with(':') {
            return None;
        }
        if let Some(below) = next_line(after_block_indicator(rest)) {
            return self.accepted(below, Link::Nearness).filter(Value::ends_line);
        }
        let is_quoted = Value::at(rest).is_some_and(|value| value.quote.is_some());
        let link = match operator {
            "=" | ":-" if is_tight => Link::Setting,
            ":" if is_tight && !is_quoted => Link::Nearness,
            "=" | ":" | "：" | "=>" | ":=" | "?=" | "<-" | "%3D" => Link::Assignment,
            "||" | "||=" | "??" | "?:" | "or " if is_quoted => Link::Assignment,
            _ if is_quoted => Link::Position,
            _ => return None,
        };
        self.accepted(rest, link)
            .or_else(|| self.accepted(after_type(rest)?, Link::Assignment))
            .or_else(|| {
                self.quoted(after_wrapper(after_type(rest).unwrap_or(rest))?, Link::Position)
            })
    }

    /// `<name>value</name>`, or `<key>name</key><string>value</string>`.
    fn in_element(&self, text: &'a str) -> Option<Value<'a>> {
        let content = match text.strip_prefix("</key>") {
            Some(rest) => next_line(rest).unwrap_or(rest).strip_prefix("<string>")?,
            None => text.strip_prefix('>')?,
        };
        let content = next_line(content).unwrap_or(content);
        let content = content.strip_prefix("<![CDATA[").unwrap_or(content);
        let length = within(content, 2 * MAX_GAP_BYTES).find(['<', '\n', ']'])?;
        let value = Value { quote: Some('>'), ..Value::of_length(content, length) };
        let link = if self.before.ends_with('<') { Link::Assignment } else { Link::Position };
        let is_closed = next_line(value.after).unwrap_or(value.after).starts_with("</")
            || value.after.starts_with("]]>");
        if is_closed && is_secret(&self.name, link, &value) { Some(value) } else { None }
    }

    /// `setName("value")`, `get("NAME", "value")`, or `field("name").fill("value")`.
    fn passed(&self, text: &'a str, is_string: bool) -> Option<Value<'a>> {
        let argument = if let Some(rest) = text.strip_prefix('(') {
            rest
        } else if !is_string {
            return None;
        } else if let Some(rest) = text.strip_prefix(',') {
            next_line(rest).unwrap_or_else(|| skip_blanks(rest))
        } else {
            let call = text.trim_start_matches([']', ')', '"', '\'']).strip_prefix('.')?;
            after_wrapper(call)?
        };
        // In a list of names, the next string is another name.
        if self.name.is_variable() && self.before.ends_with("(\"") | self.before.ends_with("('") {
            return self.quoted(argument, Link::Assignment);
        }
        self.quoted(argument, Link::Position)
    }

    /// `{"name": "NAME", "value": "value"}`, in any syntax and over several lines.
    fn in_other_field(&self, text: &'a str, is_string: bool) -> Option<Value<'a>> {
        let is_a_value = is_string
            || (text.starts_with(['\n', '\r', '\\', ',', '<'])
                && self.before.strip_suffix(' ').unwrap_or(self.before).ends_with([':', '=', '>']))
            || text.starts_with(" --");
        if self.name.is_verb() || (!is_a_value && !text.starts_with(":\n")) {
            return None;
        }
        let record = within(text, MAX_GAP_BYTES).split('}').next()?;
        let mut words =
            record.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| word.len() > 1);
        let is_field =
            |word: &&str| is_among(VALUE_FIELDS, word) || is_among(&["name", "key"], word);
        let (distance, field) = words.by_ref().enumerate().find(|(distance, word)| {
            is_field(word) && (*distance > 0 || !record.starts_with("</"))
        })?;
        if !is_among(VALUE_FIELDS, field) || (!is_a_value && distance > 2) {
            return None;
        }
        let rest = after_closing_marks(&text[range_in(text, field).end..]);
        if !rest.starts_with([' ', ':', '=', '>']) {
            return None;
        }
        let rest = skip_blanks(rest);
        let link = if distance == 0 && is_a_value { Link::Assignment } else { Link::Position };
        self.accepted(skip_blanks(rest.strip_prefix([':', '=', '>']).unwrap_or(rest)), link)
    }

    /// `name value`, or "the name of something is value".
    fn in_sentence(&self, text: &'a str) -> Option<Value<'a>> {
        if !text.starts_with(|c: char| matches!(c, ' ' | '\t') || is_wide(c))
            || self.name.text == "PASS"
        {
            return None;
        }
        let is_flag = self.name.text.starts_with('-');
        let mut link = Some(if is_flag { Link::Assignment } else { Link::Nearness });
        // Any words may follow "password", which means little else. "Key" and "token" need a connective.
        let takes_any_words = self.name.sense == Sense::Password
            && self.name.text == self.name.head
            && !self.name.is_verb();
        let mut rest = text;
        for index in 0..=MAX_GAP_WORDS {
            rest = skip_blanks(rest);
            if let Some(value) = link.and_then(|link| self.accepted(rest, link)) {
                return Some(value);
            }
            if let Some(below) = next_line(rest) {
                let is_announced = text[..text.len() - rest.len()].trim_end().ends_with(':');
                let below = next_line(below).unwrap_or(below);
                return self
                    .accepted(below, Link::Nearness)
                    .filter(|value| is_announced && value.ends_line());
            }
            let word = first_word(rest);
            let is_bar = index == 0 && matches!(word, "|" | "│");
            let is_copula = is_among(COPULAS, word) || word.ends_with(COPULA_ENDINGS) || is_bar;
            let goes_on = index > 0
                || takes_any_words
                || is_copula
                || is_among(CONNECTIVES, word)
                || word.starts_with('(');
            let is_code = index > 0 && word == "=";
            if is_code
                || word.is_empty()
                || word.contains(['。', '，'])
                || word.contains("\\n")
                || word.trim_end_matches(['"', '\'', ')']).ends_with(['.', ';'])
                || !goes_on
            {
                return None;
            }
            // "To" and "on" come before places as often as before values.
            let is_preposition = is_among(&["to", "on", "as", "auf", "на", "e", "-"], word);
            // In "auth provider: value", the label is another.
            let is_other_label =
                index == 0 && word.len() > 3 && word.is_ascii() && word.ends_with(':');
            link = match (is_copula, is_preposition || is_bar || is_other_label) {
                (false, _) => None,
                (true, true) => Some(Link::Nearness),
                (true, false) => Some(Link::Sentence),
            };
            rest = &rest[word.len()..];
        }
        None
    }

    /// The next string in the same statement, whatever the syntax between them: a type, or a call that
    /// supplies a default.
    fn in_next_string(&self, text: &'a str, is_string: bool) -> Option<Value<'a>> {
        let gap = within(text, 40).split_terminator(['"', '\'', ',', ';', '\n']).next()?;
        let is_declared =
            gap.ends_with(" = ") && gap.matches(' ').count() <= 3 && !gap.contains(['(', ')', '.']);
        if is_declared && !gap.starts_with(" =") {
            return self.quoted(&text[gap.len()..], Link::Position);
        }
        if !is_string || !gap.starts_with(')') || !self.name.is_variable() {
            return None;
        }
        self.quoted(&text[gap.len()..], Link::Position)
    }

    fn quoted(&self, text: &'a str, link: Link) -> Option<Value<'a>> {
        self.accepted(text, link).filter(|value| value.quote.is_some())
    }

    /// The value that a text begins with, if it is a secret under this name.
    fn accepted(&self, text: &'a str, link: Link) -> Option<Value<'a>> {
        let value = Value::at(text)?;
        if self.name.sense == Sense::Password
            && let Some(phrase) = self.phrase(&value, text, link)
        {
            return Some(phrase);
        }
        if is_secret(&self.name, link, &value) { Some(value) } else { None }
    }

    /// A password of several words with no quotes: an app password in groups of four, or a passphrase.
    fn phrase(&self, first: &Value<'a>, text: &'a str, link: Link) -> Option<Value<'a>> {
        let line = within(&text[range_in(text, first.text).start..], 2 * MAX_GAP_BYTES);
        let end = line.find(|c: char| !c.is_ascii_alphanumeric() && c != ' ').unwrap_or(line.len());
        let words = Vec::from_iter(line[..end].trim_end().split(' '));
        let groups = words.iter().take_while(|word| word.len() == 4).count();
        let is_lower = |word: &&str| word.bytes().all(|byte| byte.is_ascii_lowercase());
        let count = match groups {
            _ if self.name.is_of_phrase() && words.len() >= 4 && words.iter().all(is_lower) => {
                words.len()
            }
            6.. if !words[..6].iter().all(is_lower) => 6,
            4.. if words[..4].iter().all(is_lower) => 4,
            _ => return None,
        };
        let start = range_in(text, line).start;
        let phrase = Value::of_length(&text[start..], range_in(line, words[count - 1]).end);
        // English has more vowels than letters that were drawn at random.
        let is_unspeakable =
            phrase.text.matches(['a', 'e', 'i', 'o', 'u']).count() * 5 <= phrase.text.len();
        let is_prose = has_any(PLAIN_WORDS, phrase.text)
            && (count < 12 || has_any(&["the", "is", "to", "of", "and"], phrase.text));
        let is_stated = link != Link::Nearness && (count == words.len() || is_unspeakable);
        if !is_prose && (is_stated || count >= 12) { Some(phrase) } else { None }
    }
}

/// Whether a value is a secret, given the name that it has and how the two are linked.
pub(super) fn is_secret(name: &Name<'_>, link: Link, value: &Value<'_>) -> bool {
    let text = value.text;
    let is_assigned = matches!(link, Link::Setting | Link::Assignment);
    let is_chosen = matches!(name.sense, Sense::Password | Sense::Secret);
    let is_long_enough = text.len() >= if is_chosen && is_assigned { 3 } else { 6 };
    let is_passphrase = link == Link::Sentence
        && name.sense == Sense::Password
        && text.split(' ').count() >= 3
        && value.quote != Some('`');
    let is_option = !is_assigned
        && !is_passphrase
        && (text.starts_with('-') || text.trim_end_matches('=').contains(['=', ' ']));
    let is_verdict = name.is_verb() && text.contains(' ');
    if !is_long_enough || is_option || is_verdict {
        return false;
    }
    let is_written_out = value.quote.is_some_and(|quote| quote != '`');
    // Nobody keeps a message in `PASSWORD="…"`.
    let is_literal = is_written_out && link == Link::Setting && name.is_variable();
    let shape = if is_literal { Shape::of(text) } else { value.shape() };
    match (shape, name.sense) {
        (Shape::Harmless, _) => false,
        (Shape::Random, Sense::Password | Sense::Secret) => true,
        (Shape::Random, Sense::Key) => !is_fingerprint(text),
        (Shape::Random, Sense::Weak) => {
            let is_id = is_hex(text) && (text.contains('-') || !is_assigned);
            let is_tagged_hash =
                text.rsplit_once('-').is_some_and(|(_, last)| last.len() >= 32 && is_hex(last));
            let has_body =
                (runs(text).any(|run| run.len() >= 16) && !is_tagged_hash) || is_hex(text);
            has_body
                && !is_fingerprint(text)
                && !text.contains(' ')
                && (!is_id || name.is_variable())
        }
        (Shape::Mixed, Sense::Weak) => {
            // As in `STRIPE_KEY=x1y2z3`, but not in `CACHE_KEY_NAME = 'cart_v2'`.
            link == Link::Setting
                && name.is_variable()
                && !name.is_doubtful
                && !text.contains('/')
                && has_key_like_run(text)
        }
        (_, Sense::Weak) => false,
        (Shape::Mixed, _)
            if link != Link::Setting && is_identifier(text) && name.may_be_of(text) =>
        {
            false
        }
        (Shape::Mixed, Sense::Password) if link == Link::Nearness => {
            has_symbol(text)
                || (has_both_cases(text) && (!name.is_verb() || has_key_like_run(text)))
                || (runs(text).count() == 1 && !name.is_verb())
        }
        (Shape::Mixed, Sense::Password) => true,
        (Shape::Mixed, Sense::Secret) if is_assigned && !name.is_doubtful => {
            name.is_variable() || is_written_out || has_key_like_run(text) || has_symbol(text)
        }
        (Shape::Mixed, _) if link == Link::Nearness => {
            has_key_like_run(text)
                && has_both_cases(text)
                && text.len() >= 12
                && name.text.contains(['_', '-'])
        }
        (Shape::Mixed, _) => has_key_like_run(text),
        (Shape::Number, Sense::Password) => link != Link::Nearness && text.len() >= 4,
        (Shape::Number, _) => is_assigned && text.len() >= 10,
        (Shape::Words, _)
            if name.is_doubtful
                || name.is_repeated_by(text)
                || !text.contains(char::is_lowercase) =>
        {
            false
        }
        (Shape::Words, Sense::Key) => {
            let is_stated = link == Link::Setting || (is_assigned && is_written_out);
            let is_one_word = words(text).count() == 1;
            if name.is_variable() {
                is_stated && (is_one_word || name.head == "KEY")
            } else {
                is_stated && is_one_word && text.len() >= 14
            }
        }
        (Shape::Words, _) if is_written_out => {
            is_assigned || (link == Link::Sentence && name.sense == Sense::Password)
        }
        (Shape::Words, _) => is_assigned && is_bare_password(name, link, value),
    }
}

/// Whether a bare word is the value itself, as in a shell or a configuration file, and no variable or type.
fn is_bare_password(name: &Name<'_>, link: Link, value: &Value<'_>) -> bool {
    if link == Link::Setting {
        return name.is_variable() || !value.after.starts_with([',', ')', '(']);
    }
    let is_lone =
        value.ends_line() || (name.text.starts_with('-') && value.after.starts_with(" -"));
    let is_lower = value.text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    let is_word = name.sense == Sense::Password && is_lower && value.text.len() >= 5;
    is_lone && (is_word || (name.is_variable() && !value.text.contains('_')))
}

/// Whether letters and digits touch, as they do not in `gray-500` or `user_1`.
fn has_key_like_run(value: &str) -> bool {
    runs(value).any(|run| {
        run.len() >= 5 && run.contains(char::is_alphabetic) && run.contains(char::is_numeric)
    })
}

/// The text after the quotes, brackets and emphasis that close a name.
fn after_closing_marks(text: &str) -> &str {
    let start = within(text, 12);
    let rest = start.trim_start_matches(['"', '\'', '`', '\\', ']', '*']);
    // A backslash that no quote follows begins an escape.
    &text[start[..start.len() - rest.len()].trim_end_matches('\\').len()..]
}

/// The text after the `|` or `>-` by which YAML puts a value on the next line.
fn after_block_indicator(text: &str) -> &str {
    let Some(rest) = text.strip_prefix(['|', '>']) else { return text };
    rest.strip_prefix('-').unwrap_or(rest)
}

/// The text after a type and its `=`, as in `password: &str = "value"`.
fn after_type(text: &str) -> Option<&str> {
    let is_in_type = |c: char| c.is_ascii_alphanumeric() || "&'<>[]|?. ".contains(c);
    let (annotation, _) = within(text, 40).split_once(" = ")?;
    let is_one_type = !annotation.contains(' ') || annotation.contains(['|', '&']);
    if annotation.chars().all(is_in_type) && is_one_type {
        Some(&text[annotation.len() + 3..])
    } else {
        None
    }
}

/// The text after the opening of a call or a list, as in `Some("value")` or `[]byte("value")`.
fn after_wrapper(text: &str) -> Option<&str> {
    let is_in_call = |c: char| c.is_ascii_alphanumeric() || "_.:()[]&= ".contains(c);
    let start = within(text, 40);
    let opening = &start[..start.find(|c| !is_in_call(c))?];
    let is_call = opening.ends_with('(') || opening.ends_with("(default=") || opening == "[";
    if is_call { Some(&text[opening.len()..]) } else { None }
}

/// The text up to the next space, or the next change between a wide script and any other.
fn first_word(text: &str) -> &str {
    let start = within(text, 48);
    let is_of_wide_script = start.starts_with(is_wide);
    let mut end = 0;
    for (at, c) in start.char_indices() {
        let is_colon = c == ':' || c == '：';
        if c.is_whitespace() || c == '「' || (is_wide(c) != is_of_wide_script && !is_colon) {
            break;
        }
        end = at + c.len_utf8();
        if is_colon && is_of_wide_script {
            break;
        }
    }
    &text[..end]
}
