//! TOML as people type it.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use toml::{Table, Value};

use crate::read_text;

/// A setting as it was written, or what is wrong with it.
pub(crate) type Parsed<T> = std::result::Result<T, String>;

const MAX_BYTES: u64 = 1 << 20;

pub(crate) fn table(path: &Path) -> Parsed<Table> {
    let text = match File::open(path).and_then(|file| read_text(file, MAX_BYTES)) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            if let Some(link) = dangling_link(path) {
                return Err(format!("the link {} leads nowhere", link.display()));
            }
            String::new()
        }
        text => text.map_err(|error| error.to_string())?,
    };
    text.parse().map_err(|error: toml::de::Error| {
        let line = text[..error.span().map_or(0, |span| span.start)].split('\n').count();
        format!("line {line}: {}", error.message())
    })
}

/// The link that makes a file seem absent, as one does whose drive is not mounted or whose dotfiles have moved.
fn dangling_link(path: &Path) -> Option<&Path> {
    let deepest = path.ancestors().find(|path| path.symlink_metadata().is_ok())?;
    if deepest.exists() { None } else { Some(deepest) }
}

pub(crate) fn plain(key: &str) -> String {
    key.to_ascii_lowercase().replace('-', "_")
}

pub(crate) fn texts(key: &str, value: Value) -> Parsed<Vec<String>> {
    let texts = match value {
        Value::String(only) => Some(vec![only]),
        Value::Array(items) => items.iter().map(|item| item.as_str().map(str::to_owned)).collect(),
        _ => None,
    };
    texts.ok_or_else(|| format!("{key} must be a list of paths or names in quotes"))
}

pub(crate) fn members(key: &str, value: Value) -> Parsed<Table> {
    if let Value::Table(table) = value { Ok(table) } else { Err(format!("{key} must be a table")) }
}

pub(crate) fn flag(key: &str, value: &Value) -> Parsed<bool> {
    let flag = value.as_bool().or_else(|| value.as_str()?.trim().to_ascii_lowercase().parse().ok());
    flag.ok_or_else(|| format!("{key} must be true or false"))
}

pub(crate) fn number(value: &Value) -> Option<f64> {
    let number = value.as_float().or(value.as_integer().map(|whole| whole as f64));
    number.or_else(|| value.as_str()?.trim().parse().ok())
}
