//! Edits JSON, and leaves its comments, order and spacing as they are.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::fragment::{hook_in, is_same_element};
use super::{EditError, Result};

/// The parsed text, which is null if it is empty.
pub(crate) fn value(text: &str) -> Result<Value> {
    Ok(parse(text)?.to_serde_value().unwrap_or_default())
}

/// Sets the member at a path.
pub(crate) fn set(text: &str, path: &[String], value: &Value) -> Result<String> {
    let root = parse(text)?;
    let (object, key) = parent(&root, path)?;
    match object.get(key) {
        Some(member) => member.set_value(input(value)),
        None => {
            object.append(key, input(value));
        }
    }
    Ok(root.to_string())
}

/// Adds an element to the list at a path. One that is there keeps its position, which Codex's approval of a hook depends on.
pub(crate) fn include(text: &str, path: &[String], value: &Value) -> Result<String> {
    let root = parse(text)?;
    let (object, key) = parent(&root, path)?;
    let list = object.array_value_or_create(key).ok_or_else(|| EditError::not_a("a list", path))?;
    let known = list.elements().into_iter().find(|element| is_same(element, value));
    let command = known.as_ref().and_then(hook_object).and_then(|hook| hook.get("command"));
    if let (Some(command), Some(line)) = (command, hook_in(value)) {
        command.set_value(line.into());
    } else {
        list.append(input(value));
    }
    Ok(root.to_string())
}

/// Removes the member at the path or, if one is given, an element of it.
/// The containers that this leaves empty go too, up to the first that `stays`.
pub(crate) fn remove(
    text: &str,
    path: &[String],
    element: Option<&Value>,
    stays: &dyn Fn(&[String]) -> bool,
) -> Result<String> {
    let root = parse(text)?;
    for depth in (1..=path.len()).rev() {
        let (object, key) = parent(&root, &path[..depth])?;
        let Some(member) = object.get(key) else { break };
        let Some(value) = member.value() else { break };
        if depth == path.len()
            && let Some(element) = element
        {
            let elements = value.as_array().map(|list| list.elements()).unwrap_or_default();
            elements.into_iter().filter(|found| is_same(found, element)).for_each(remove_element);
        }
        let is_empty = value
            .children()
            .iter()
            .all(|child| child.is_token() || child.is_whitespace() || child.is_newline());
        let is_target = element.is_none() && depth == path.len();
        if !is_target && (!is_empty || stays(&path[..depth])) {
            break;
        }
        member.remove();
    }
    Ok(root.to_string())
}

/// Removes an element, or only segue's hook if the user has hooks of their own in the same group.
fn remove_element(element: CstNode) {
    let has_company = |hook: &CstObject| {
        let group = hook.parent().and_then(|parent| parent.as_array());
        group.is_some_and(|group| group.elements().len() > 1)
    };
    match hook_object(&element) {
        Some(hook) if has_company(&hook) => hook.remove(),
        _ => element.remove(),
    }
}

/// The innermost object that runs segue's hook.
fn hook_object(node: &CstNode) -> Option<CstObject> {
    let own = || {
        node.as_object()
            .filter(|object| object.to_serde_value().is_some_and(|value| hook_in(&value).is_some()))
    };
    node.children().iter().find_map(hook_object).or_else(own)
}

fn is_same(element: &CstNode, value: &Value) -> bool {
    element.to_serde_value().is_some_and(|found| is_same_element(&found, value))
}

fn parse(text: &str) -> Result<CstRootNode> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(text, &options)
        .map_err(|error| EditError::syntax(text, error.range().start, error.kind()))
}

/// The object that holds the last key of the path, made if need be.
fn parent<'a>(root: &CstRootNode, path: &'a [String]) -> Result<(CstObject, &'a str)> {
    let mut object =
        root.object_value_or_create().ok_or_else(|| EditError::not_a("an object", &[]))?;
    for (depth, key) in path.iter().enumerate() {
        // Programs read the last of two, and an edit would go to the first.
        let members = object.properties();
        let namesakes = members.iter().filter(|member| member.decoded_name().as_ref() == Some(key));
        if namesakes.count() > 1 {
            return Err(EditError::Unusable(format!("it has {} twice", path[..=depth].join("."))));
        }
        if depth + 1 == path.len() {
            return Ok((object, key));
        }
        object = object
            .object_value_or_create(key)
            .ok_or_else(|| EditError::not_a("an object", &path[..=depth]))?;
    }
    Err(EditError::not_a("a member", path))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}
