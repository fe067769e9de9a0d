//! Takes JavaScript's tokens off the front of a text.

/// The operators of several characters. Longer ones come before their prefixes.
const OPERATORS: [&str; 34] = [
    "===", "!==", "**=", "||=", "&&=", "??=", ">>>", "...", "=>", "==", "!=", "<=", ">=", "&&",
    "||", "??", "?.", "++", "--", "+=", "-=", "*=", "/=", "**", "<<", ">>", "+", "-", "*", "/",
    "%", "<", ">", "=",
];

/// A tokenizer over the unread rest of a script.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    rest: &'a str,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self { rest: source }
    }

    /// The next word, number, operator or other character. Empty at the end.
    pub(super) fn peek(&mut self) -> &'a str {
        self.skip_blanks();
        let Some(first) = self.rest.chars().next() else { return "" };
        let length = if is_in_word(first) {
            let is_number = first.is_ascii_digit();
            let is_past = |c: char| !(is_in_word(c) || (is_number && c == '.'));
            self.rest.find(is_past).unwrap_or(self.rest.len())
        } else {
            let operator = OPERATORS.iter().find(|operator| self.rest.starts_with(**operator));
            operator.map_or(first.len_utf8(), |operator| operator.len())
        };
        &self.rest[..length]
    }

    pub(super) fn take(&mut self) -> &'a str {
        let token = self.peek();
        self.rest = &self.rest[token.len()..];
        token
    }

    /// Takes the next token if it is this one.
    pub(super) fn accept(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.rest = &self.rest[token.len()..];
        }
        is_next
    }

    pub(super) fn expect(&mut self, token: &str) -> Option<()> {
        if self.accept(token) { Some(()) } else { None }
    }

    /// Reads on in a string whose opening `quote` has been taken. Returns its text, and whether
    /// that stopped at a template's `${` rather than at the closing quote.
    pub(super) fn string(&mut self, quote: char) -> Option<(String, bool)> {
        let mut from = 0;
        loop {
            let at = from + self.rest[from..].find([quote, '\\', '$'])?;
            let tail = &self.rest[at..];
            let has_hole = quote == '`' && tail.starts_with("${");
            if has_hole || tail.starts_with(quote) {
                let text = unescape(&self.rest[..at]);
                self.rest = &tail[if has_hole { 2 } else { 1 }..];
                return Some((text, has_hole));
            }
            from = self.rest.ceil_char_boundary(at + if tail.starts_with('\\') { 2 } else { 1 });
        }
    }

    /// Passes over a regular expression whose opening slash has been taken.
    pub(super) fn skip_pattern(&mut self) -> Option<()> {
        let mut characters = self.rest.chars();
        let mut in_class = false;
        loop {
            match characters.next()? {
                '\\' => {
                    characters.next();
                }
                '[' => in_class = true,
                ']' => in_class = false,
                '/' if !in_class => break,
                _ => {}
            }
        }
        self.rest = characters.as_str().trim_start_matches(is_in_word);
        Some(())
    }

    fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_start();
            let closing = match self.rest.as_bytes() {
                [b'/', b'/', ..] => "\n",
                [b'/', b'*', ..] => "*/",
                _ => return,
            };
            self.rest = self.rest[2..].split_once(closing).map_or("", |(_, rest)| rest);
        }
    }
}

pub(super) fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// The text that the inside of a string literal stands for. It need not be well formed.
pub(super) fn unescape(mut literal: &str) -> String {
    let mut text = String::with_capacity(literal.len());
    while let Some((plain, escape)) = literal.split_once('\\') {
        text.push_str(plain);
        let mut characters = escape.chars();
        let letter = characters.next();
        literal = characters.as_str();
        match letter {
            Some('n') => text.push('\n'),
            Some('r') => text.push('\r'),
            Some('t') => text.push('\t'),
            Some('\n') | None => {}
            Some(letter @ ('u' | 'x')) => {
                let digits = literal.get(..if letter == 'u' { 4 } else { 2 }).unwrap_or("");
                if let Ok(code) = u32::from_str_radix(digits, 16) {
                    text.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
                    literal = &literal[digits.len()..];
                }
            }
            Some(other) => text.push(other),
        }
    }
    text + literal
}
