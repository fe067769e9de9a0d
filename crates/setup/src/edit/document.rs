//! A file's content, and the edits that an [`Entry`] makes to it.

use std::cell::OnceCell;
use std::path::Path;

use serde_json::Value;

use crate::edit::entry::{covers, hash, hook_in, is_same_element};
use crate::edit::marked::{HASH, MARKDOWN};
use crate::edit::{Entry, Error, Result, State, disk, json, script, style, toml};

#[derive(Clone)]
pub struct Document {
    /// `None` if there is no file.
    pub(crate) bytes: Option<Vec<u8>>,
    is_toml: bool,
    value: OnceCell<Value>,
}

impl Document {
    pub fn open(file: &Path) -> Result<Self> {
        let is_toml = file.extension().is_some_and(|extension| extension == "toml");
        Ok(Self { bytes: disk::read(file)?, is_toml, value: OnceCell::new() })
    }

    /// The same kind of file with other content.
    pub(crate) fn holding(&self, bytes: Option<Vec<u8>>) -> Self {
        Self { bytes, is_toml: self.is_toml, value: OnceCell::new() }
    }

    pub fn state(&self, entry: &Entry) -> Result<State> {
        let is_current = match entry {
            Entry::Member { path, value } => self.at(path)?.map(|found| covers(found, value)),
            Entry::Scaffold { path, .. } => self.at(path)?.map(|_| true),
            Entry::Element { path, value } => {
                self.element(path, value)?.map(|found| hook_in(found) == hook_in(value))
            }
            Entry::Block(text) => {
                MARKDOWN.get(&self.text()?)?.map(|found| found.trim() == text.trim())
            }
            Entry::Script(lines) => {
                HASH.get(&self.text()?)?.map(|found| found.trim() == lines.trim())
            }
            Entry::Line(line) => HASH
                .get(&self.text()?)?
                .and_then(|found| found.lines().find(|found| found == line).map(|_| true)),
            Entry::File { hash: wanted, .. } => {
                self.bytes.as_deref().map(|bytes| hash(bytes) == *wanted)
            }
        };
        Ok(match is_current {
            Some(true) => State::Current,
            Some(false) => State::Differs,
            None => State::Missing,
        })
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.text().is_ok_and(|text| {
            text.trim().is_empty() || text.split_whitespace().collect::<String>() == "{}"
        })
    }

    pub(crate) fn with(self, entry: &Entry) -> Result<Self> {
        if self.state(entry)? == State::Current {
            return Ok(self);
        }
        match entry {
            Entry::File { bytes, .. } => Ok(self.holding(Some(bytes.clone()))),
            Entry::Member { path, value }
                if value.is_object() && self.at(path)?.is_some_and(Value::is_object) =>
            {
                entry.members().iter().try_fold(self, Self::with)
            }
            Entry::Member { path, value } if self.is_toml => {
                self.edited(|text| toml::set(text, path, value))
            }
            Entry::Member { path, value } | Entry::Scaffold { path, value } => {
                self.edited(|text| json::set(text, path, value))
            }
            Entry::Element { path, value } => self.edited(|text| json::include(text, path, value)),
            Entry::Script(lines) => self.edited(|text| script::set(text, lines)),
            Entry::Block(block) => self.edited(|text| MARKDOWN.set(text, Some(block))),
            Entry::Line(line) => self.edited(|text| {
                HASH.set(text, Some(&format!("{}{line}", HASH.get(text)?.unwrap_or_default())))
            }),
        }
    }

    /// Puts back what the `original` had in its place. What is left empty goes too, unless that had it.
    pub(crate) fn without(self, entry: &Entry, original: &Self) -> Result<Self> {
        if self.state(entry)? == State::Missing {
            return Ok(self);
        }
        let replaced = match entry {
            Entry::Member { path, .. } => original
                .at(path)
                .ok()
                .flatten()
                .map(|value| Entry::Member { path: path.clone(), value: value.clone() }),
            Entry::Element { path, value } => original
                .element(path, value)
                .ok()
                .flatten()
                .map(|value| Entry::Element { path: path.clone(), value: value.clone() }),
            _ => None,
        };
        if let Some(replaced) = replaced {
            return entry
                .members()
                .iter()
                .try_fold(self, |document, member| document.without(member, original))?
                .with(&replaced);
        }
        let stays = |path: &[String]| original.at(path).is_ok_and(|found| found.is_some());
        match entry {
            // A file that the user has changed is theirs.
            Entry::File { .. } if self.state(entry)? == State::Differs => Ok(self),
            Entry::File { .. } => Ok(self.holding(None)),
            Entry::Member { path, .. } if self.is_toml => {
                self.edited(|text| toml::remove(text, path, &stays))
            }
            Entry::Member { path, .. } | Entry::Scaffold { path, .. } => {
                self.edited(|text| json::remove(text, path, None, &stays))
            }
            Entry::Element { path, value } => {
                self.edited(|text| json::remove(text, path, Some(value), &stays))
            }
            Entry::Script(_) => self.edited(|text| HASH.set(text, None)),
            Entry::Block(_) => self.edited(|text| MARKDOWN.set(text, None)),
            Entry::Line(line) => self.edited(|text| {
                let others =
                    HASH.get(text)?.unwrap_or_default().lines().filter(|other| other != line);
                let others = others.collect::<Vec<_>>().join("\n");
                HASH.set(text, Some(&*others).filter(|others| !others.is_empty()))
            }),
        }
    }

    pub(crate) fn at(&self, path: &[String]) -> Result<Option<&Value>> {
        if self.value.get().is_none() {
            let text = self.text()?;
            let value = if self.is_toml { toml::value(&text)? } else { json::value(&text)? };
            self.value.get_or_init(|| value);
        }
        Ok(self.value.get().and_then(|top| path.iter().try_fold(top, |value, key| value.get(key))))
    }

    fn element(&self, path: &[String], like: &Value) -> Result<Option<&Value>> {
        Ok(self
            .at(path)?
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .find(|found| is_same_element(found, like)))
    }

    /// With plain line endings and no byte order mark.
    fn text(&self) -> Result<String> {
        self.raw_text().map(style::plain)
    }

    fn raw_text(&self) -> Result<&str> {
        let text = std::str::from_utf8(self.bytes.as_deref().unwrap_or_default());
        text.map_err(|_| Error::Unfit("it is not saved as UTF-8".into()))
    }

    fn edited(self, edit: impl FnOnce(&str) -> Result<String>) -> Result<Self> {
        let text = style::like(self.raw_text()?, &edit(&self.text()?)?);
        Ok(self.holding(Some(text.into_bytes())))
    }
}
