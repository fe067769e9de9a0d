//! A file's definitions, from its syntax tree.

use tree_sitter::{Node, Parser};

use crate::grammars::Grammar;
use crate::naming::{is_wrapper, name_of, receiver_type};
use crate::sequence::{Sequence, combine};

/// How deep definitions are named.
const MAX_DEPTH: usize = 8;
const MAX_NAME_BYTES: usize = 200;

/// The definitions in a file.
pub(crate) struct Outline {
    pub(crate) definitions: Vec<Definition>,
    pub(crate) has_errors: bool,
}

/// One named definition.
pub(crate) struct Definition {
    /// Its name after those of what encloses it, with dots between.
    pub(crate) name: String,
    /// The hash of its tokens, without comments, its name and what formatters add and drop.
    pub(crate) hash: u64,
}

/// A node that the walk is inside of.
struct Frame<'a> {
    node: Node<'a>,
    /// Its first token, or that of the attributes and modifiers before it.
    first_token: usize,
    is_in_string: bool,
}

/// An enclosing node that has a name.
struct Open {
    node: usize,
    name: String,
    name_start: usize,
    name_token: Option<usize>,
}

/// The state of a walk over a syntax tree.
struct Walk<'a> {
    text: &'a str,
    grammar: &'a Grammar,
    tokens: Sequence,
    /// Where the last token ended.
    end: usize,
    frames: Vec<Frame<'a>>,
    open: Vec<Open>,
    /// The first token of the attributes that the next node has.
    attributes: Option<usize>,
    /// A comma that counts unless a bracket closes after it.
    has_comma: bool,
    definitions: Vec<Definition>,
}

pub(crate) fn outline(grammar: &Grammar, text: &str) -> Option<Outline> {
    let mut parser = Parser::new();
    parser.set_language(&grammar.language).ok()?;
    let tree = parser.parse(text, None)?;
    let mut walk = Walk {
        text,
        grammar,
        tokens: Sequence::new(),
        end: 0,
        frames: Vec::new(),
        open: Vec::new(),
        attributes: None,
        has_comma: false,
        definitions: Vec::new(),
    };
    let mut cursor = tree.walk();
    loop {
        if walk.enter(cursor.node()) && cursor.goto_first_child() {
            continue;
        }
        loop {
            walk.leave()?;
            if cursor.goto_next_sibling() {
                break;
            }
            if !cursor.goto_parent() {
                return Some(Outline {
                    definitions: walk.definitions,
                    has_errors: tree.root_node().has_error(),
                });
            }
        }
    }
}

impl<'a> Walk<'a> {
    /// Enters a node, and returns whether it has children to look at.
    fn enter(&mut self, node: Node<'a>) -> bool {
        let is_leaf = is_comment(node) || node.child_count() == 0;
        if is_leaf {
            self.token(node);
        } else {
            self.flush_comma("");
        }
        let parent = self.frames.last();
        let kind = node.kind();
        let wrapper =
            parent.filter(|parent| is_wrapper(parent.node, node)).map(|parent| parent.first_token);
        let first_token = wrapper.or(self.attributes.take()).unwrap_or(self.tokens.len());
        let is_string = ["string", "heredoc_body", "char_literal", "character_literal", "regex"]
            .iter()
            .any(|word| kind.contains(word));
        let is_in_string = is_string || parent.is_some_and(|parent| parent.is_in_string);
        self.frames.push(Frame { node, first_token, is_in_string });

        if !is_leaf
            && self.open.len() < MAX_DEPTH
            && let Some(name) = name_of(node)
            && name.byte_range().len() <= MAX_NAME_BYTES
        {
            let receiver = node.child_by_field_name("receiver").and_then(receiver_type);
            let own = [receiver, Some(name)].map(|node| self.text.get(node?.byte_range()));
            let outer = self.open.last().filter(|open| open.name_start != name.start_byte());
            if outer.is_some() || self.open.is_empty() {
                let parts: Vec<&str> =
                    [outer.map(|open| &*open.name)].into_iter().chain(own).flatten().collect();
                let full = parts.join(".").replace("::", ".").replace(['"', '\'', '#'], "");
                self.open.push(Open {
                    node: node.id(),
                    name: full,
                    name_start: name.start_byte(),
                    name_token: None,
                });
            }
        }
        !is_leaf
    }

    fn leave(&mut self) -> Option<()> {
        let Frame { node, first_token, .. } = self.frames.pop()?;
        let kind = node.kind();
        let end = self.tokens.len();
        self.attributes = match kind {
            "attribute_item" | "decorator" => Some(first_token),
            _ if is_comment(node) => Some(first_token),
            _ => None,
        };
        match (kind, self.definitions.last_mut()) {
            // In Python only the indentation shows where a block ends.
            ("block", _) => self.tokens.push(b"}"),
            // In Ruby it follows the statement that it is part of.
            ("heredoc_body", Some(last))
                if self.open.is_empty()
                    || node.prev_sibling().is_some_and(|before| before.kind() == "assignment") =>
            {
                last.hash = combine([last.hash, self.tokens.hash(first_token..end)]);
            }
            _ => {}
        }
        if let Some(open) = self.open.pop_if(|open| open.node == node.id()) {
            let name = open.name_token.unwrap_or(end).min(end);
            let around = [first_token..name, end.min(name + 1)..end];
            self.definitions.push(Definition {
                name: open.name,
                hash: combine(around.map(|run| self.tokens.hash(run))),
            });
        }
        Some(())
    }

    fn token(&mut self, node: Node<'_>) {
        let parent = self.frames.last().map(|parent| (parent.node, parent.is_in_string));
        let (within, is_in_string) =
            parent.map_or(("", false), |(parent, is_in_string)| (parent.kind(), is_in_string));
        // Some grammars leave the plain stretches of a string out of the tree.
        let gap = self.text.get(self.end..node.start_byte()).unwrap_or_default();
        let is_inside = is_in_string
            && within != "concatenated_string"
            && parent.is_some_and(|(parent, _)| parent.start_byte() < node.start_byte());
        let gap = if is_inside { gap } else { gap.trim() };
        if !gap.is_empty() {
            self.tokens.push(gap.as_bytes());
        }
        self.end = node.end_byte();
        let text = self.text.get(node.byte_range()).unwrap_or_default();
        match node.kind() {
            _ if is_comment(node) || text.is_empty() => {}
            "\"" | "'" | "string_start" | "string_end"
                if text.chars().all(|c| "\"'".contains(c)) => {}
            ";" if self.grammar.has_optional_semicolons
                && !["empty_statement", "for_statement", "for_clause"].contains(&within) => {}
            "," if !is_in_string
                && !parent.is_some_and(|(parent, _)| {
                    within.contains("tuple") && parent.named_child_count() == 1
                }) =>
            {
                self.flush_comma(text);
                self.has_comma = true;
            }
            _ => {
                self.flush_comma(text);
                for open in self.open.iter_mut().filter(|open| open.name_start == node.start_byte())
                {
                    open.name_token = Some(self.tokens.len());
                }
                self.tokens.push(text.as_bytes());
            }
        }
    }

    fn flush_comma(&mut self, next: &str) {
        if std::mem::take(&mut self.has_comma) && ![")", "]", "}", ">"].contains(&next) {
            self.tokens.push(b",");
        }
    }
}

fn is_comment(node: Node<'_>) -> bool {
    node.kind().ends_with("comment")
}
