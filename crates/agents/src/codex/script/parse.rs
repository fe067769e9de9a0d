//! Parses the JavaScript that models write into a tree. It keeps only the distinctions that tracing
//! needs, and accepts much that is not valid.

use super::scan::{Scanner, is_in_word};

/// How deep a tree may be, so that no script can overflow the stack.
const MAX_DEPTH: usize = 100;

type Child<'a> = Box<Node<'a>>;

/// An expression or a statement. A pattern that binds names is the expression that it looks like.
#[derive(Debug, PartialEq)]
pub(super) enum Node<'a> {
    Text(String),
    Number(f64),
    Name(&'a str),
    Template(Vec<Node<'a>>),
    Array(Vec<Node<'a>>),
    /// A spread has an empty key.
    Object(Vec<(String, Node<'a>)>),
    Spread(Child<'a>),
    Member(Child<'a>, Child<'a>),
    Call(Child<'a>, Vec<Node<'a>>),
    Function {
        parameters: Vec<Node<'a>>,
        body: Child<'a>,
    },
    /// A binary operator, or an assignment.
    Binary(&'a str, Child<'a>, Child<'a>),
    Declare(Child<'a>, Child<'a>),
    /// An `if`, or the `?:` operator.
    If {
        test: Child<'a>,
        yes: Child<'a>,
        no: Child<'a>,
    },
    ForOf {
        pattern: Child<'a>,
        items: Child<'a>,
        body: Child<'a>,
    },
    While {
        test: Child<'a>,
        body: Child<'a>,
    },
    Return(Child<'a>),
    /// `break`, `continue` or `throw`.
    Jump,
    /// Its nodes are evaluated in order, and its own value is not known.
    Block(Vec<Node<'a>>),
}

impl Node<'_> {
    const UNKNOWN: Self = Node::Block(Vec::new());
}

/// The script's statements, as far as they can be parsed.
pub(super) fn script(source: &str) -> Node<'_> {
    let mut parser = Parser { scanner: Scanner::new(source), depth: 0 };
    Node::Block(std::iter::from_fn(|| parser.statement()).collect())
}

/// A recursive-descent parser.
struct Parser<'a> {
    scanner: Scanner<'a>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn statement(&mut self) -> Option<Node<'a>> {
        let statement = self.nested(Self::bare_statement)?;
        self.scanner.accept(";");
        Some(statement)
    }

    fn bare_statement(&mut self) -> Option<Node<'a>> {
        let start = self.scanner;
        Some(match self.scanner.take() {
            ";" => Node::UNKNOWN,
            "{" => {
                let mut statements = Vec::new();
                while !self.scanner.accept("}") {
                    statements.push(self.statement()?);
                }
                Node::Block(statements)
            }
            "const" | "let" | "var" => self.declarations()?,
            "if" => {
                let test = self.primary()?;
                let yes = self.statement()?;
                let no =
                    if self.scanner.accept("else") { self.statement()? } else { Node::UNKNOWN };
                Node::If { test: test.into(), yes: yes.into(), no: no.into() }
            }
            "for" => self.for_loop()?,
            "while" => Node::While { test: self.primary()?.into(), body: self.statement()?.into() },
            "do" => {
                let body = self.statement()?.into();
                self.scanner.expect("while")?;
                Node::While { test: Node::Block(vec![self.primary()?]).into(), body }
            }
            "try" | "finally" => self.statement()?,
            "catch" => {
                let test = if self.scanner.peek() == "(" { self.primary()? } else { Node::UNKNOWN };
                Node::If {
                    test: test.into(),
                    yes: self.statement()?.into(),
                    no: Node::UNKNOWN.into(),
                }
            }
            "return" if matches!(self.scanner.peek(), ";" | "}" | "") => {
                Node::Return(Node::UNKNOWN.into())
            }
            "return" => Node::Return(self.expression()?.into()),
            "break" | "continue" => Node::Jump,
            "throw" => Node::Block(vec![self.expression()?, Node::Jump]),
            _ => {
                self.scanner = start;
                self.expression()?
            }
        })
    }

    fn declarations(&mut self) -> Option<Node<'a>> {
        let mut declarations = Vec::new();
        loop {
            let pattern = self.primary()?;
            let value =
                if self.scanner.accept("=") { self.expression()? } else { Node::Name("undefined") };
            declarations.push(Node::Declare(pattern.into(), value.into()));
            if !self.scanner.accept(",") {
                return Some(Node::Block(declarations));
            }
        }
    }

    fn for_loop(&mut self) -> Option<Node<'a>> {
        self.scanner.accept("await");
        self.scanner.expect("(")?;
        let start = self.scanner;
        if matches!(self.scanner.take(), "const" | "let" | "var") {
            let pattern = self.primary()?.into();
            if let keyword @ ("of" | "in") = self.scanner.take() {
                let items = self.expression()?;
                let items = if keyword == "of" { items } else { Node::Block(vec![items]) };
                self.scanner.expect(")")?;
                return Some(Node::ForOf {
                    pattern,
                    items: items.into(),
                    body: self.statement()?.into(),
                });
            }
        }
        self.scanner = start;
        let setup = self.bare_statement()?;
        if setup != Node::UNKNOWN {
            self.scanner.expect(";")?;
        }
        let test = self.list(";")?.pop().unwrap_or(Node::UNKNOWN);
        let step = Node::Block(self.list(")")?);
        let body = Node::Block(vec![self.statement()?, step]);
        Some(Node::Block(vec![setup, Node::While { test: test.into(), body: body.into() }]))
    }

    fn expression(&mut self) -> Option<Node<'a>> {
        self.operation(1)
    }

    /// An expression whose operators bind at least this tightly.
    fn operation(&mut self, tightness: u8) -> Option<Node<'a>> {
        self.nested(|parser| {
            let mut left = parser.operand()?;
            while precedence(parser.scanner.peek()) >= tightness {
                parser.descend()?;
                left = match parser.scanner.take() {
                    "?" => {
                        let yes = parser.expression()?.into();
                        parser.scanner.expect(":")?;
                        Node::If { test: left.into(), yes, no: parser.expression()?.into() }
                    }
                    operator => {
                        let own = precedence(operator);
                        let right = parser.operation(if own == 1 { own } else { own + 1 })?;
                        Node::Binary(operator, left.into(), right.into())
                    }
                };
            }
            Some(left)
        })
    }

    fn operand(&mut self) -> Option<Node<'a>> {
        let prefix = self.scanner.peek();
        if matches!(
            prefix,
            "await"
                | "async"
                | "new"
                | "..."
                | "!"
                | "-"
                | "+"
                | "~"
                | "++"
                | "--"
                | "typeof"
                | "void"
                | "delete"
        ) {
            self.scanner.take();
            let inner = self.nested(Self::operand)?;
            return Some(match (prefix, inner) {
                ("await" | "async" | "new", inner) => inner,
                ("...", inner) => Node::Spread(inner.into()),
                ("++", inner) => increment(inner),
                ("-", Node::Number(number)) => Node::Number(-number),
                (_, inner) => Node::Block(vec![inner]),
            });
        }
        let is_declaration = prefix == "function";
        let mut node = self.primary()?;
        while !is_declaration
            && matches!(self.scanner.peek(), "." | "?." | "[" | "(" | "++" | "--" | "`")
        {
            self.descend()?;
            node = match self.scanner.take() {
                "?." if matches!(self.scanner.peek(), "[" | "(") => node,
                "." | "?." => {
                    Node::Member(node.into(), Node::Text(self.scanner.take().to_owned()).into())
                }
                "[" => Node::Member(node.into(), self.list("]")?.pop()?.into()),
                "(" => Node::Call(node.into(), self.list(")")?),
                "++" => increment(node),
                "--" => Node::Binary("-=", node.into(), Node::Number(1.0).into()),
                // The only tag in use is `String.raw`.
                _ => self.template()?,
            };
        }
        Some(node)
    }

    fn primary(&mut self) -> Option<Node<'a>> {
        Some(match self.scanner.take() {
            "\"" => Node::Text(self.scanner.string('"')?.0),
            "'" => Node::Text(self.scanner.string('\'')?.0),
            "`" => self.template()?,
            "/" | "/=" => self.scanner.skip_pattern().map(|()| Node::UNKNOWN)?,
            "[" => Node::Array(self.list("]")?),
            "{" => self.object()?,
            "(" => {
                let mut inner = self.list(")")?;
                if self.scanner.accept("=>") { self.function(inner)? } else { inner.pop()? }
            }
            "function" => {
                let name =
                    if self.scanner.peek() == "(" { None } else { Some(self.scanner.take()) };
                self.scanner.expect("(")?;
                let parameters = self.list(")")?;
                let function = self.function(parameters)?;
                match name {
                    Some(name) => Node::Declare(Node::Name(name).into(), function.into()),
                    None => function,
                }
            }
            number if number.starts_with(|c: char| c.is_ascii_digit()) => {
                number.replace('_', "").parse().map_or(Node::UNKNOWN, Node::Number)
            }
            name if !name.starts_with(is_in_word) => return None,
            name if self.scanner.accept("=>") => self.function(vec![Node::Name(name)])?,
            name => Node::Name(name),
        })
    }

    fn function(&mut self, parameters: Vec<Node<'a>>) -> Option<Node<'a>> {
        let body = if self.scanner.peek() == "{" {
            self.nested(Self::bare_statement)?
        } else {
            Node::Return(self.expression()?.into())
        };
        Some(Node::Function { parameters, body: body.into() })
    }

    fn object(&mut self) -> Option<Node<'a>> {
        let mut fields = Vec::new();
        while !self.scanner.accept("}") {
            let key = self.expression()?;
            fields.push(match (key, self.scanner.accept(":")) {
                (Node::Name(name), false) => (name.to_owned(), Node::Name(name)),
                (Node::Name(name), true) => (name.to_owned(), self.expression()?),
                (Node::Text(name), true) => (name, self.expression()?),
                (Node::Number(name), true) => (name.to_string(), self.expression()?),
                (_, true) => (String::new(), self.expression()?),
                (spread, false) => (String::new(), spread),
            });
            self.scanner.accept(",");
        }
        Some(Node::Object(fields))
    }

    fn template(&mut self) -> Option<Node<'a>> {
        let mut parts = Vec::new();
        loop {
            let (text, has_hole) = self.scanner.string('`')?;
            parts.push(Node::Text(text));
            if !has_hole {
                return Some(Node::Template(parts));
            }
            parts.push(self.expression()?);
            self.scanner.expect("}")?;
        }
    }

    /// Expressions with commas between them, and the token that closes them.
    fn list(&mut self, closing: &str) -> Option<Vec<Node<'a>>> {
        let mut items = Vec::new();
        while !self.scanner.accept(closing) {
            items.push(if self.scanner.peek() == "," { Node::UNKNOWN } else { self.expression()? });
            self.scanner.accept(",");
        }
        Some(items)
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Option<Node<'a>>) -> Option<Node<'a>> {
        let depth = self.depth;
        self.descend()?;
        let node = parse(self);
        self.depth = depth;
        node
    }

    fn descend(&mut self) -> Option<()> {
        self.depth += 1;
        if self.depth <= MAX_DEPTH { Some(()) } else { None }
    }
}

fn increment(target: Node<'_>) -> Node<'_> {
    Node::Binary("+=", target.into(), Node::Number(1.0).into())
}

/// How tightly an operator binds, from 1 for an assignment. 0 for any other token.
fn precedence(token: &str) -> u8 {
    match token {
        "=" | "+=" | "-=" | "*=" | "/=" | "**=" | "||=" | "&&=" | "??=" => 1,
        "?" => 2,
        "||" | "??" => 3,
        "&&" | "|" | "&" | "^" => 4,
        "===" | "!==" | "==" | "!=" => 5,
        "<" | ">" | "<=" | ">=" | "in" | "instanceof" | "<<" | ">>" | ">>>" => 6,
        "+" | "-" => 7,
        "*" | "/" | "%" | "**" => 8,
        _ => 0,
    }
}
