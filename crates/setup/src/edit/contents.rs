//! A file's content, and the edits that a [`Fragment`] makes to it.

use std::cell::OnceCell;
use std::path::Path;

use serde_json::Value;

use super::fragment::{covers, hash, hook_in, is_same_element};
use super::marked::{HASH, MARKDOWN};
use super::{EditError, Fragment, Presence, Result, disk, json, script, style, toml};

/// What a file holds, or would hold after some edits.
#[derive(Clone)]
pub struct Contents {
    /// `None` if there is no file.
    pub(crate) bytes: Option<Vec<u8>>,
    is_toml: bool,
    /// The parsed JSON or TOML.
    value: OnceCell<Value>,
}

impl Contents {
    pub fn open(file: &Path) -> Result<Self> {
        let is_toml = file.extension().is_some_and(|extension| extension == "toml");
        Ok(Self { bytes: disk::read(file)?, is_toml, value: OnceCell::new() })
    }

    /// The same kind of file with other content.
    pub(crate) fn holding(&self, bytes: Option<Vec<u8>>) -> Self {
        Self { bytes, is_toml: self.is_toml, value: OnceCell::new() }
    }

    /// Whether the fragment is there.
    pub fn presence(&self, fragment: &Fragment) -> Result<Presence> {
        let is_same_text = |found: &str, wanted: &str| found.trim() == wanted.trim();
        Ok(match fragment {
            Fragment::Member { path, value } => {
                Presence::of(self.at(path)?, |found| covers(found, value))
            }
            Fragment::Scaffold { path, .. } => Presence::of(self.at(path)?, |_| true),
            Fragment::Element { path, value } => {
                Presence::of(self.element(path, value)?, |found| hook_in(found) == hook_in(value))
            }
            Fragment::Block(text) => {
                Presence::of(MARKDOWN.get(&self.text()?)?, |found| is_same_text(found, text))
            }
            Fragment::Script(lines) => {
                Presence::of(HASH.get(&self.text()?)?, |found| is_same_text(found, lines))
            }
            Fragment::Line(line) => {
                let text = self.text()?;
                let mut lines = HASH.get(&text)?.unwrap_or_default().lines();
                Presence::of(lines.find(|found| found == line), |_| true)
            }
            Fragment::File { hash: wanted, .. } => {
                Presence::of(self.bytes.as_deref(), |bytes| hash(bytes) == *wanted)
            }
        })
    }

    /// Whether it is empty, or an empty JSON object.
    pub(crate) fn is_blank(&self) -> bool {
        self.text().is_ok_and(|text| {
            text.trim().is_empty() || text.split_whitespace().collect::<String>() == "{}"
        })
    }

    /// The contents with a fragment added, or brought up to date.
    pub(crate) fn with(self, fragment: &Fragment) -> Result<Self> {
        if self.presence(fragment)? == Presence::Current {
            return Ok(self);
        }
        match fragment {
            Fragment::File { bytes, .. } => Ok(self.holding(Some(bytes.clone()))),
            Fragment::Member { path, value }
                if value.is_object() && self.at(path)?.is_some_and(Value::is_object) =>
            {
                fragment.members().iter().try_fold(self, Self::with)
            }
            Fragment::Member { path, value } if self.is_toml => {
                self.edited(|text| toml::set(text, path, value))
            }
            Fragment::Member { path, value } | Fragment::Scaffold { path, value } => {
                self.edited(|text| json::set(text, path, value))
            }
            Fragment::Element { path, value } => {
                self.edited(|text| json::include(text, path, value))
            }
            Fragment::Script(lines) => self.edited(|text| script::set(text, lines)),
            Fragment::Block(block) => self.edited(|text| MARKDOWN.set(text, Some(block))),
            Fragment::Line(line) => self.edited(|text| {
                HASH.set(text, Some(&format!("{}{line}", HASH.get(text)?.unwrap_or_default())))
            }),
        }
    }

    /// The contents without a fragment, and with what the `original` had in its slot.
    /// A container that is left empty goes too, unless the original had it.
    pub(crate) fn without(self, fragment: &Fragment, original: &Self) -> Result<Self> {
        if self.presence(fragment)? == Presence::Missing {
            return Ok(self);
        }
        if let Some(replaced) = original.in_slot_of(fragment) {
            return self.without_all(&fragment.members(), original)?.with(&replaced);
        }
        let stays = |path: &[String]| original.at(path).is_ok_and(|found| found.is_some());
        match fragment {
            // A file that the user has changed is theirs.
            Fragment::File { .. } if self.presence(fragment)? == Presence::Differs => Ok(self),
            Fragment::File { .. } => Ok(self.holding(None)),
            Fragment::Member { path, .. } if self.is_toml => {
                self.edited(|text| toml::remove(text, path, &stays))
            }
            Fragment::Member { path, .. } | Fragment::Scaffold { path, .. } => {
                self.edited(|text| json::remove(text, path, None, &stays))
            }
            Fragment::Element { path, value } => {
                self.edited(|text| json::remove(text, path, Some(value), &stays))
            }
            Fragment::Script(_) => self.edited(|text| HASH.set(text, None)),
            Fragment::Block(_) => self.edited(|text| MARKDOWN.set(text, None)),
            Fragment::Line(line) => self.edited(|text| {
                let others =
                    HASH.get(text)?.unwrap_or_default().lines().filter(|other| other != line);
                let others = others.collect::<Vec<_>>().join("\n");
                HASH.set(text, if others.is_empty() { None } else { Some(&others) })
            }),
        }
    }

    pub(crate) fn without_all<'a>(
        self,
        fragments: impl IntoIterator<Item = &'a Fragment>,
        original: &Self,
    ) -> Result<Self> {
        fragments.into_iter().try_fold(self, |rest, fragment| rest.without(fragment, original))
    }

    /// The member or element that these contents have where the fragment would go.
    fn in_slot_of(&self, fragment: &Fragment) -> Option<Fragment> {
        match fragment {
            Fragment::Member { path, .. } => {
                let value = self.at(path).ok()??.clone();
                Some(Fragment::Member { path: path.clone(), value })
            }
            Fragment::Element { path, value } => {
                let value = self.element(path, value).ok()??.clone();
                Some(Fragment::Element { path: path.clone(), value })
            }
            _ => None,
        }
    }

    /// The value at a path.
    pub(crate) fn at(&self, path: &[String]) -> Result<Option<&Value>> {
        if self.value.get().is_none() {
            let text = self.text()?;
            let value = if self.is_toml { toml::value(&text)? } else { json::value(&text)? };
            self.value.get_or_init(|| value);
        }
        Ok(self.value.get().and_then(|top| path.iter().try_fold(top, |value, key| value.get(key))))
    }

    fn element(&self, path: &[String], like: &Value) -> Result<Option<&Value>> {
        let Some(Value::Array(elements)) = self.at(path)? else { return Ok(None) };
        Ok(elements.iter().find(|found| is_same_element(found, like)))
    }

    /// The text, with plain line endings and no byte order mark.
    fn text(&self) -> Result<String> {
        self.raw_text().map(style::plain)
    }

    fn raw_text(&self) -> Result<&str> {
        let text = std::str::from_utf8(self.bytes.as_deref().unwrap_or_default());
        text.map_err(|_| EditError::Unusable("it is not saved as UTF-8".into()))
    }

    fn edited(self, edit: impl FnOnce(&str) -> Result<String>) -> Result<Self> {
        let text = style::like(self.raw_text()?, &edit(&self.text()?)?);
        Ok(self.holding(Some(text.into_bytes())))
    }
}
