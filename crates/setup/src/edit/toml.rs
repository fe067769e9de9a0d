//! Edits TOML, and leaves its comments, order and spacing as they are.

use serde_json::Value;
use similar::{ChangeTag, TextDiff};
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike};

use super::{EditError, Result};

/// The parsed text.
pub(crate) fn value(text: &str) -> Result<Value> {
    ::toml::from_str(text).map_err(|error| {
        EditError::syntax(text, error.span().map_or(0, |span| span.start), error.message())
    })
}

/// Sets the key at a path.
pub(crate) fn set(text: &str, path: &[String], value: &Value) -> Result<String> {
    edit(text, |top| {
        let (table, key) = parent(top, path)?;
        let item = match inline(value) {
            toml_edit::Value::InlineTable(members) => Item::Table(members.into_table()),
            other => Item::Value(other),
        };
        table.insert(key, item);
        Ok(())
    })
}

/// Removes the key at a path, and the tables that this leaves empty, up to the first that `stays`.
pub(crate) fn remove(
    text: &str,
    path: &[String],
    stays: &dyn Fn(&[String]) -> bool,
) -> Result<String> {
    let removed = edit(text, |top| {
        for depth in (1..=path.len()).rev() {
            let (table, key) = parent(top, &path[..depth])?;
            let is_empty =
                table.get(key).and_then(Item::as_table_like).is_some_and(TableLike::is_empty);
            if depth < path.len() && (!is_empty || stays(&path[..depth])) {
                break;
            }
            table.remove(key);
        }
        Ok(())
    })?;
    // A table takes the comments above and in it along, and segue wrote none of them.
    let lines = TextDiff::from_lines(text, &*removed);
    let kept = lines.iter_all_changes().filter(|line| {
        line.tag() != ChangeTag::Delete || line.value().trim_start().starts_with('#')
    });
    Ok(kept.map(|line| line.value()).collect())
}

fn edit(text: &str, change: impl FnOnce(&mut Table) -> Result<()>) -> Result<String> {
    let parsed = text.parse::<DocumentMut>();
    let mut document = parsed.map_err(|error| {
        EditError::syntax(text, error.span().map_or(0, |span| span.start), error.message())
    })?;
    change(document.as_table_mut())?;
    Ok(document.to_string())
}

/// The table that holds the last key of the path, made if need be.
fn parent<'a, 'k>(
    top: &'a mut Table,
    path: &'k [String],
) -> Result<(&'a mut dyn TableLike, &'k str)> {
    let (last, before) = path.split_last().ok_or_else(|| EditError::not_a("a member", path))?;
    let mut table: &mut dyn TableLike = top;
    for (depth, key) in before.iter().enumerate() {
        if !table.contains_key(key) {
            let mut new = Table::new();
            new.set_implicit(true);
            table.insert(key, Item::Table(new));
        }
        table = table
            .get_mut(key)
            .and_then(Item::as_table_like_mut)
            .ok_or_else(|| EditError::not_a("a table", &path[..=depth]))?;
    }
    Ok((table, last))
}

fn inline(value: &Value) -> toml_edit::Value {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().unwrap_or_default().into(),
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(key, value)| (key.as_str(), inline(value)))
            .collect::<InlineTable>()
            .into(),
        Value::String(_) | Value::Null => value.as_str().unwrap_or_default().into(),
    }
}
