//! Replays a log of changes to one JSON document. Only the values on a change's path are taken apart.

use serde::Deserialize;

use crate::json::{self, Fields, Raw, Text};
use crate::torn;

/// The longest path of a change that is applied. It is deeper than any real one.
const MAX_PATH: usize = 32;

// The values of a change's `kind`.
const INITIAL: u8 = 0;
const SET: u8 = 1;
const PUSH: u8 = 2;
const DELETE: u8 = 3;

/// A JSON value, which stays text until a change reaches into it.
pub(super) enum Node<'a> {
    Json(&'a str),
    Object(Vec<(String, Node<'a>)>),
    List(Vec<Node<'a>>),
}

/// One line of the log: `k` is a path, `v` a value, and `i` the length that a list is cut to before
/// a push.
#[derive(Deserialize)]
struct Change<'a> {
    kind: u8,
    #[serde(default, borrow)]
    k: Vec<Raw<'a>>,
    #[serde(borrow)]
    v: Option<Raw<'a>>,
    i: Option<usize>,
}

/// The document if there is one, and how many lines could not be applied. A last line may be half-written.
pub(super) fn replay(log: &str) -> (Option<Node<'_>>, usize) {
    let mut document = None;
    let mut damaged = 0;
    for line in log.split_inclusive('\n').filter(|line| !line.trim().is_empty()) {
        match serde_json::from_str(line) {
            Ok(change) => damaged += usize::from(!apply(&change, &mut document)),
            Err(_) if !line.ends_with('\n') => {}
            Err(_) => {
                damaged += 1;
                let whole = torn::whole_records(line.trim_end());
                for change in whole.into_iter().flat_map(serde_json::from_str) {
                    apply(&change, &mut document);
                }
            }
        }
    }
    (document, damaged)
}

/// Returns whether the change could be applied.
fn apply<'a>(change: &Change<'a>, document: &mut Option<Node<'a>>) -> bool {
    match (change.kind, change.v) {
        (INITIAL, Some(whole)) => {
            *document = Some(Node::Json(whole.get()));
            true
        }
        (0, None) => false,
        _ => document.as_mut().and_then(|document| document.apply(change)).is_some(),
    }
}

impl<'a> Node<'a> {
    const NULL: Self = Node::Json("null");

    fn apply(&mut self, change: &Change<'a>) -> Option<()> {
        if change.k.is_empty() {
            return Some(());
        }
        if change.k.len() > MAX_PATH || !matches!(change.kind, SET | PUSH | DELETE) {
            return None;
        }
        let target = change.k.iter().try_fold(self, |node, key| node.child(*key))?;
        if change.kind == PUSH {
            let items = target.items();
            items.truncate(change.i.unwrap_or(usize::MAX));
            items.extend(
                change
                    .v
                    .and_then(json::parse::<Vec<Raw<'a>>>)
                    .into_iter()
                    .flatten()
                    .map(|item| Node::Json(item.get())),
            );
        } else {
            *target = match change.v {
                Some(value) if change.kind == SET => Node::Json(value.get()),
                _ => Self::NULL,
            };
        }
        Some(())
    }

    fn child(&mut self, key: Raw<'_>) -> Option<&mut Self> {
        match json::parse::<Text<'_>>(key) {
            Some(name) => Some(self.member(&name)),
            None => self.items().get_mut(json::parse::<usize>(key)?),
        }
    }

    /// An object's member, which is made if it is missing.
    pub(super) fn member(&mut self, name: &str) -> &mut Self {
        if !matches!(self, Node::Object(_)) {
            let fields =
                if let Node::Json(json) = *self { Fields::parse(json).0 } else { Vec::new() };
            *self = Node::Object(
                fields
                    .into_iter()
                    .map(|(name, value)| (name.into_string(), Node::Json(value.get())))
                    .collect(),
            );
        }
        let Node::Object(members) = self else { unreachable!("it was just made one") };
        let index = members.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            members.push((name.to_owned(), Self::NULL));
            members.len() - 1
        });
        &mut members[index].1
    }

    pub(super) fn items(&mut self) -> &mut Vec<Self> {
        if !matches!(self, Node::List(_)) {
            let items: Vec<Raw<'a>> = if let Node::Json(json) = *self {
                serde_json::from_str(json).unwrap_or_default()
            } else {
                Vec::new()
            };
            *self = Node::List(items.into_iter().map(|item| Node::Json(item.get())).collect());
        }
        let Node::List(items) = self else { unreachable!("it was just made one") };
        items
    }

    pub(super) fn to_json(&self) -> std::borrow::Cow<'a, str> {
        match self {
            Node::Json(json) => (*json).into(),
            Node::List(items) => {
                format!("[{}]", Vec::from_iter(items.iter().map(Self::to_json)).join(",")).into()
            }
            Node::Object(members) => {
                let member = |(name, value): &(String, Self)| {
                    format!("{}:{}", serde_json::Value::from(&**name), value.to_json())
                };
                format!("{{{}}}", Vec::from_iter(members.iter().map(member)).join(",")).into()
            }
        }
    }
}
