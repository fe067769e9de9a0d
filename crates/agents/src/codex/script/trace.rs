//! Follows a script's flow, and notes the shell calls that it makes and what it prints.
//!
//! Where the flow depends on what a command returns, both ways are followed, once, and all that is
//! printed on them is marked as uncertain.

use foldhash::HashMap;

use super::parse::Node;
use super::print::{Field, Occurs, Piece};
use super::value::Value;
use super::{Script, ShellCall};
use crate::codex::processes::Poll;
use crate::output::step;

/// How much work one script may cost, in bytes of the values that it handles. This ends any loop.
const MAX_WORK: usize = 4 << 20;

/// How deep evaluation may go, which a function that calls itself would do without end.
const MAX_DEPTH: usize = 150;

/// How many shell calls of one script are followed.
const MAX_CALLS: usize = 64;

pub(super) fn run<'a>(script: &'a Node<'a>) -> Script {
    let mut tracer = Tracer::default();
    tracer.evaluate(script);
    tracer.script
}

/// An abstract interpreter, which records a script's shell calls and prints.
#[derive(Default)]
struct Tracer<'a> {
    script: Script,
    /// One scope for all. Only a function's parameters are put back when it returns.
    variables: HashMap<&'a str, Value<'a>>,
    /// How often the code being followed runs.
    occurs: Occurs,
    /// The script may have left by now, so nothing more is sure to be printed.
    may_have_left: bool,
    /// What the current function has returned.
    returned: Option<Value<'a>>,
    work: usize,
    depth: usize,
}

impl<'a> Tracer<'a> {
    fn evaluate(&mut self, node: &'a Node<'a>) -> Value<'a> {
        if self.work > MAX_WORK || self.depth > MAX_DEPTH || self.returned.is_some() {
            return Value::Unknown;
        }
        self.depth += 1;
        let value = self.value_of(node);
        self.depth -= 1;
        self.work += value.size();
        value
    }

    fn value_of(&mut self, node: &'a Node<'a>) -> Value<'a> {
        match node {
            Node::Text(text) => return Value::text(text),
            Node::Number(number) => return Value::Number(*number),
            Node::Name("undefined" | "null") => return Value::Undefined,
            Node::Name(name) => return self.variables.get(name).cloned().unwrap_or(Value::Unknown),
            Node::Template(parts) => return Value::concatenated(self.items(parts)),
            Node::Array(items) => return Value::Array(self.items(items)),
            Node::Object(fields) => return self.object(fields),
            Node::Spread(inner) => return self.evaluate(inner),
            Node::Member(object, key) => {
                return self.evaluate(object).member(&self.evaluate(key).spelled());
            }
            Node::Call(callee, arguments) => return self.call(callee, arguments),
            Node::Function { parameters, body } => return Value::Function { parameters, body },
            Node::Binary(operator, left, right) => return self.binary(operator, left, right),
            Node::If { test, yes, no } => return self.choose(test, yes, no),
            Node::Declare(pattern, value) => {
                let value = self.evaluate(value);
                self.bind(pattern, value);
            }
            Node::ForOf { pattern, items, body } => self.for_of(pattern, items, body),
            Node::While { test, body } => self.repeat(test, body),
            Node::Return(value) => {
                let value = self.evaluate(value);
                if self.occurs == Occurs::Once {
                    self.returned = Some(value);
                } else {
                    self.may_have_left = true;
                }
            }
            Node::Jump => self.may_have_left = true,
            Node::Block(nodes) => {
                for node in nodes {
                    self.evaluate(node);
                }
            }
        }
        Value::Unknown
    }

    fn items(&mut self, nodes: &'a [Node<'a>]) -> Vec<Value<'a>> {
        let mut items = Vec::new();
        for node in nodes {
            match (node, self.evaluate(node)) {
                (Node::Spread(_), Value::Array(spread)) => items.extend(spread),
                (_, item) => items.push(item),
            }
        }
        items
    }

    fn object(&mut self, nodes: &'a [(String, Node<'a>)]) -> Value<'a> {
        let mut fields = Vec::new();
        for (key, node) in nodes {
            match (node, self.evaluate(node)) {
                (Node::Spread(_), Value::Object(spread)) => fields.extend(spread),
                (_, value) => fields.push((key.clone(), value)),
            }
        }
        Value::Object(fields)
    }

    fn bind(&mut self, pattern: &'a Node<'a>, value: Value<'a>) {
        match pattern {
            Node::Name(name) => {
                self.variables.insert(name, value);
            }
            Node::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.bind(item, value.member(&index.to_string()));
                }
            }
            Node::Object(fields) => {
                for (key, field) in fields {
                    self.bind(field, value.member(key));
                }
            }
            Node::Binary("=", name, default) if value == Value::Undefined => {
                let value = self.evaluate(default);
                self.bind(name, value);
            }
            Node::Binary("=", name, _) => self.bind(name, value),
            Node::Spread(rest) => self.bind(rest, Value::Unknown),
            _ => {}
        }
    }

    fn binary(&mut self, operator: &str, left: &'a Node<'a>, right: &'a Node<'a>) -> Value<'a> {
        let old = self.evaluate(left);
        if matches!(operator, "&&" | "||" | "??") {
            let other = self.uncertainly(Occurs::Maybe, |tracer| tracer.evaluate(right));
            // In `r.output || ""` and its like, the left side is what matters.
            return match (operator, old.truth()) {
                ("&&", Some(true)) | ("||" | "??", Some(false)) => other,
                ("&&", None) => Value::Unknown,
                _ => old,
            };
        }
        let other = self.evaluate(right);
        let new = match operator {
            "=" => other,
            "+=" | "-=" | "*=" => old.clone().combined(&operator[..1], other),
            _ => return old.combined(operator, other),
        };
        let is_sure = self.occurs == Occurs::Once || new == old || old == Value::Undefined;
        self.bind(left, if is_sure { new.clone() } else { Value::Unknown });
        new
    }

    fn choose(&mut self, test: &'a Node<'a>, yes: &'a Node<'a>, no: &'a Node<'a>) -> Value<'a> {
        match self.evaluate(test).truth() {
            Some(truth) => self.evaluate(if truth { yes } else { no }),
            None => self.uncertainly(Occurs::Maybe, |tracer| {
                tracer.evaluate(yes);
                tracer.evaluate(no);
                Value::Unknown
            }),
        }
    }

    fn for_of(&mut self, pattern: &'a Node<'a>, items: &'a Node<'a>, body: &'a Node<'a>) {
        let Value::Array(items) = self.evaluate(items) else {
            self.bind(pattern, Value::Unknown);
            self.uncertainly(Occurs::Repeatedly, |tracer| tracer.evaluate(body));
            return;
        };
        for item in items {
            self.bind(pattern, item);
            self.evaluate(body);
        }
    }

    fn repeat(&mut self, test: &'a Node<'a>, body: &'a Node<'a>) {
        let mut truth = self.evaluate(test).truth();
        while truth == Some(true) && !self.may_have_left {
            self.evaluate(body);
            truth = self.evaluate(test).truth();
        }
        if truth != Some(false) {
            self.uncertainly(Occurs::Repeatedly, |tracer| tracer.evaluate(body));
        }
    }

    fn uncertainly(
        &mut self,
        occurs: Occurs,
        follow: impl FnOnce(&mut Self) -> Value<'a>,
    ) -> Value<'a> {
        let outer = self.occurs;
        self.occurs = outer.max(occurs);
        let value = follow(self);
        self.occurs = outer;
        value
    }

    fn call(&mut self, callee: &'a Node<'a>, arguments: &'a [Node<'a>]) -> Value<'a> {
        let (owner, name) = match callee {
            Node::Member(owner, name) => (Some(&**owner), self.evaluate(name).spelled()),
            Node::Name(name) if !self.variables.contains_key(name) => (None, (*name).to_owned()),
            _ => {
                let function = self.evaluate(callee);
                let arguments = self.items(arguments);
                return self.apply(&function, arguments);
            }
        };
        let receiver = owner.map_or(Value::Unknown, |owner| self.evaluate(owner));
        let first = self.items(arguments).into_iter().next().unwrap_or(Value::Undefined);
        let owner = if let Some(Node::Name(owner)) = owner { *owner } else { "" };
        match (owner, &*name, first) {
            ("tools", tool, arguments) => self.tool(tool, &arguments),
            ("", "text", value) => {
                let least = if self.may_have_left { Occurs::Maybe } else { Occurs::Once };
                self.script.prints.push(value.into_pieces(), self.occurs.max(least));
                Value::Undefined
            }
            ("", "exit", _) => self.evaluate(&Node::Jump),
            ("", "String", value) | ("Promise", "all" | "resolve", value) => value,
            ("Promise", "allSettled", Value::Array(items)) => {
                let settled = |value| {
                    Value::Object(vec![
                        ("status".into(), Value::text("fulfilled")),
                        ("value".into(), value),
                    ])
                };
                Value::Array(items.into_iter().map(settled).collect())
            }
            ("JSON", "stringify", value) => Value::Text(vec![value.to_json()]),
            ("Object", "entries", value @ Value::Object(_)) => pairs(&value, Value::text),
            ("Object", "values", Value::Object(fields)) => {
                Value::Array(fields.into_iter().map(|(_, value)| value).collect())
            }
            (variable, "push", item) => {
                if let Value::Array(mut items) = receiver {
                    items.push(item);
                    let is_counted = self.occurs != Occurs::Repeatedly;
                    self.variables.insert(
                        variable,
                        if is_counted { Value::Array(items) } else { Value::Unknown },
                    );
                }
                Value::Unknown
            }
            (_, method, argument) => self.method(receiver, method, argument),
        }
    }

    fn method(&mut self, receiver: Value<'a>, name: &str, argument: Value<'a>) -> Value<'a> {
        match (name, receiver) {
            ("map" | "forEach", Value::Array(items)) => {
                let apply =
                    |(index, item)| self.apply(&argument, vec![item, Value::Number(index as f64)]);
                Value::Array(items.into_iter().enumerate().map(apply).collect())
            }
            ("map" | "forEach", _) => self.uncertainly(Occurs::Repeatedly, |tracer| {
                tracer.apply(&argument, vec![Value::Unknown, Value::Unknown]);
                Value::Unknown
            }),
            ("then", value) => self.apply(&argument, vec![value]),
            ("catch", value) => value,
            ("entries", items @ Value::Array(_)) => {
                pairs(&items, |index| index.parse().map_or(Value::Unknown, Value::Number))
            }
            ("join", Value::Array(items)) if items.len() * argument.size() < MAX_WORK => {
                let separator =
                    if argument == Value::Undefined { Value::text(",") } else { argument };
                Value::concatenated(
                    items.into_iter().flat_map(|item| [separator.clone(), item]).skip(1),
                )
            }
            ("trim", text) if text.literal().is_some() => Value::text(text.spelled().trim()),
            // A part of what a command returned is still that command's.
            ("trim" | "trimEnd" | "slice" | "substring", Value::Text(pieces))
                if matches!(pieces[..], [Piece::Slot(_) | Piece::Json(_)]) =>
            {
                Value::Text(pieces)
            }
            _ => Value::Unknown,
        }
    }

    fn apply(&mut self, function: &Value<'a>, arguments: Vec<Value<'a>>) -> Value<'a> {
        let Value::Function { parameters, body } = *function else { return Value::Unknown };
        if self.returned.is_some() {
            return Value::Unknown;
        }
        let hidden = |parameter: &'a Node<'a>| match parameter {
            Node::Name(name) => Some((*name, self.variables.get(name)?.clone())),
            _ => None,
        };
        let hidden: Vec<_> = parameters.iter().filter_map(hidden).collect();
        let mut arguments = arguments.into_iter();
        for parameter in parameters {
            self.bind(parameter, arguments.next().unwrap_or(Value::Undefined));
        }
        self.evaluate(body);
        self.variables.extend(hidden);
        self.returned.take().unwrap_or(Value::Unknown)
    }

    fn tool(&mut self, tool: &str, arguments: &Value<'a>) -> Value<'a> {
        let string = |name| arguments.member(name).literal().map(str::to_owned);
        let call = match tool {
            "exec_command" | "shell_command" => {
                let line = arguments.member(if tool == "exec_command" { "cmd" } else { "command" });
                ShellCall::Start { line: line.spelled(), folder: string("workdir") }
            }
            "write_stdin" => match arguments.member("session_id") {
                Value::Number(process) => {
                    let timeout = arguments.member("yield_time_ms").number();
                    ShellCall::Poll(Poll::new(
                        process as i32,
                        &string("chars").unwrap_or_default(),
                        timeout,
                    ))
                }
                // A poll of the script's own command returns more of that command.
                other => {
                    let slot = other.slot().filter(|slot| slot.field == Field::Process);
                    return slot.map_or(Value::Unknown, |slot| Value::returned_by(slot.call));
                }
            },
            "update_plan" => {
                if let Value::Array(steps) = arguments.member("plan") {
                    let read = |item: &Value<'a>| {
                        step(&item.member("step").spelled(), &item.member("status").spelled())
                    };
                    self.script.plan = Some(steps.iter().map(read).collect());
                }
                return Value::Unknown;
            }
            _ => return Value::Unknown,
        };
        if self.script.calls.len() == MAX_CALLS {
            return Value::Unknown;
        }
        self.script.calls.push(call);
        let returned = Value::returned_by(self.script.calls.len() - 1);
        // This older tool returns its output alone.
        if tool == "shell_command" { returned.member("output") } else { returned }
    }
}

/// An array of each entry's key and value.
fn pairs<'a>(collection: &Value<'a>, key: impl Fn(&str) -> Value<'a>) -> Value<'a> {
    let pair = |(name, value): (String, &Value<'a>)| Value::Array(vec![key(&name), value.clone()]);
    Value::Array(collection.entries().into_iter().map(pair).collect())
}
