//! Splits a shell line into simple commands.
//!
//! It accepts anything, because a transcript's lines may be PowerShell, or wrong. It builds no
//! tree, because a long session has tens of thousands of lines and only their words are needed.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// How deep command substitutions are parsed. Deeper ones are taken as plain text.
const MAX_DEPTH: usize = 16;

/// The most commands that are parsed. More are a pasted script, not a line.
const MAX_COMMANDS: usize = 200;

/// The capacity reserved for a command's words. Few have more.
const USUAL_WORDS: usize = 8;

/// What follows a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Joint {
    #[default]
    Sequence,
    And,
    Or,
    Pipe,
    Background,
}

/// A simple command, as the shell's grammar calls it: words and redirections.
#[derive(Debug, Default)]
pub(super) struct Simple {
    /// Where it stands in the line.
    pub(super) source: Range<usize>,
    /// Without their quotes.
    pub(super) words: Vec<String>,
    /// The `NAME=value` words before it.
    pub(super) assignments: Vec<String>,
    pub(super) redirected_to: Vec<String>,
    /// Its errors are thrown away or sent to a file.
    pub(super) hides_errors: bool,
    /// How many subshells begin just before it, and how many end just after it.
    pub(super) opens: usize,
    pub(super) closes: usize,
    pub(super) joint: Joint,
    /// It follows `if`, `while` or `!`, or is inside a loop or a branch.
    pub(super) is_condition: bool,
    /// The variable in which the next statement keeps its exit code.
    pub(super) status_variable: Option<String>,
}

impl Simple {
    pub(super) fn program(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }
}

pub(super) fn split(line: &str) -> Vec<Simple> {
    Lexer { line, at: 0, heredocs: Vec::new() }.commands(0)
}

/// A position in a shell line.
struct Lexer<'a> {
    line: &'a str,
    at: usize,
    /// The closing words of here-documents that begin at the next line break.
    heredocs: Vec<String>,
}

impl<'a> Lexer<'a> {
    fn peek(&self, ahead: usize) -> Option<u8> {
        self.line.as_bytes().get(self.at + ahead).copied()
    }

    /// Reads to the end or, inside a substitution, to its closing parenthesis.
    fn commands(&mut self, depth: usize) -> Vec<Simple> {
        let mut all = Vec::<Simple>::new();
        let mut current = Simple::default();
        let mut start = 0;
        let mut parentheses = 0usize;
        while all.len() < MAX_COMMANDS
            && let Some(byte) = self.peek(0)
        {
            let (joint, length) = match (byte, self.peek(1)) {
                (b' ' | b'\t' | b'\r', _) => (None, 1),
                (b'\\' | b'`', Some(b'\n')) => (None, 2),
                (b'#', _) => {
                    (None, self.line[self.at..].find('\n').unwrap_or(self.line.len() - self.at))
                }
                (b'&', Some(b'&')) => (Some(Joint::And), 2),
                (b'|', Some(b'|')) => (Some(Joint::Or), 2),
                (b'|', next) => (Some(Joint::Pipe), 1 + usize::from(next == Some(b'&'))),
                (b'<' | b'>', _) | (b'&' | b'0'..=b'9' | b'*', Some(b'>')) => {
                    self.redirection(depth, &mut current);
                    continue;
                }
                // In PowerShell a leading `&` calls the command after it.
                (b'&', _) if current.words.is_empty() => (None, 1),
                (b'&', _) => (Some(Joint::Background), 1),
                (b')', _) if depth > 0 && parentheses == 0 => break,
                (b'(' | b')', _) => (Some(Joint::Sequence), 1),
                (b';' | b'\n', _) => (Some(Joint::Sequence), 1),
                _ => {
                    let from = self.at;
                    let word = self.word(depth);
                    // PowerShell assigns a command's output as `$name = command`.
                    if word == "=" && current.words.len() == 1 && current.program().starts_with('$')
                    {
                        current.words.clear();
                        continue;
                    }
                    if current.words.is_empty() {
                        current.is_condition |= is_keyword(&word);
                        if is_assignment(&word) {
                            current.assignments.push(word);
                            continue;
                        }
                        if is_keyword(&word) || matches!(&*word, "{" | "}") {
                            continue;
                        }
                        start = from;
                        current.words.reserve(USUAL_WORDS);
                    }
                    current.words.push(word);
                    current.source = start..self.at;
                    continue;
                }
            };
            self.at += length;
            match joint {
                Some(joint) if !current.words.is_empty() => {
                    all.push(Simple { joint, ..std::mem::take(&mut current) })
                }
                // `(a; b) | tail` joins the group's last command to the next.
                Some(joint) if joint != Joint::Sequence => {
                    if let Some(last) = all.last_mut() {
                        last.joint = joint;
                    }
                }
                Some(_) => {
                    if let ([assignment], Some(last)) = (&current.assignments[..], all.last_mut())
                        && let Some(name) = assignment.strip_suffix("=$?")
                    {
                        last.status_variable = Some(name.to_owned());
                    }
                    current.assignments.clear();
                }
                None => {}
            }
            match byte {
                b'\n' => self.skip_heredocs(),
                b'(' => {
                    parentheses += 1;
                    current.opens += 1;
                }
                b')' => {
                    parentheses = parentheses.saturating_sub(1);
                    match all.last_mut() {
                        Some(last) if current.opens == 0 => last.closes += 1,
                        _ => current.opens = current.opens.saturating_sub(1),
                    }
                }
                _ => {}
            }
        }
        if !current.words.is_empty() {
            all.push(current);
        }
        all
    }

    fn redirection(&mut self, depth: usize, command: &mut Simple) {
        let rest = &self.line[self.at..];
        let length = 1 + rest[1..].bytes().take_while(|byte| b"<>&|-".contains(byte)).count();
        let operator = &rest[..length];
        self.at += length + rest[length..].bytes().take_while(|byte| *byte == b' ').count();
        let target = self.word(depth);
        match operator {
            "<<" | "<<-" => self.heredocs.push(target),
            ">" | ">>" | "1>" | ">|" => command.redirected_to.push(target),
            "2>" | "2>>" | "&>" | "&>>" | "*>" => command.hides_errors = true,
            _ => {}
        }
    }

    fn skip_heredocs(&mut self) {
        for closing in std::mem::take(&mut self.heredocs) {
            for line in self.line[self.at..].split_inclusive('\n') {
                self.at += line.len();
                if line.trim() == closing {
                    break;
                }
            }
        }
    }

    /// PowerShell's `@'` … `'@`, each at the edge of its line.
    fn here_string(&mut self) -> Option<&'a str> {
        let rest = &self.line[self.at..];
        let closing = match rest.as_bytes() {
            [b'@', b'\'', b'\r' | b'\n', ..] => "\n'@",
            [b'@', b'"', b'\r' | b'\n', ..] => "\n\"@",
            _ => return None,
        };
        let end = rest.find(closing);
        self.at += end.map_or(rest.len(), |end| end + closing.len());
        Some(&rest[2..end.unwrap_or(rest.len())])
    }

    fn word(&mut self, depth: usize) -> String {
        if let Some(text) = self.here_string() {
            return text.to_owned();
        }
        let mut word = String::new();
        let mut quote = None;
        let mut from = self.at;
        while let Some(byte) = self.peek(0) {
            match (byte, quote) {
                (_, None) if ends_word(byte) => break,
                (b'\'' | b'"', _) if quote.is_none_or(|open| open == byte) => {
                    word.push_str(&self.line[from..self.at]);
                    quote = if quote.is_some() { None } else { Some(byte) };
                    from = self.at + 1;
                }
                (_, Some(b'\'')) => {}
                // Before a letter, a backslash is more likely to be part of a Windows path.
                (b'\\', _)
                    if self.peek(1).is_some_and(|next| b" \"'\\$`;&|<>()\n".contains(&next)) =>
                {
                    word.push_str(&self.line[from..self.at]);
                    self.at += 1;
                    from = self.at;
                }
                (b'$', _) if self.peek(1) == Some(b'(') && depth < MAX_DEPTH => {
                    self.at += 2;
                    self.commands(depth + 1);
                }
                _ => {}
            }
            let rest = self.line.as_bytes().get(self.at + 1..).unwrap_or_default();
            let plain = plain_length(rest, quote);
            self.at = self.line.len().min(self.at + 1 + plain);
        }
        let end = &self.line[from..self.at];
        if word.is_empty() { end.to_owned() } else { word + end }
    }
}

/// How many bytes at the start only stand for themselves, in a word that has this quote open.
fn plain_length(rest: &[u8], quote: Option<u8>) -> usize {
    let special = match quote {
        Some(b'\'') => memchr::memchr(b'\'', rest),
        Some(_) => memchr::memchr3(b'"', b'\\', b'$', rest),
        None => rest
            .iter()
            .position(|byte| ends_word(*byte) || matches!(byte, b'\'' | b'"' | b'\\' | b'$')),
    };
    special.unwrap_or(rest.len())
}

fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'<' | b'>' | b'(' | b')')
}

fn is_keyword(word: &str) -> bool {
    matches!(word, "if" | "then" | "else" | "elif" | "while" | "until" | "do" | "!")
}

fn is_assignment(word: &str) -> bool {
    let name =
        word.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    name > 0 && word[name..].starts_with('=')
}
