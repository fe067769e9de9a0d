//! Patterns for where an agent files a session, such as `sessions/*/{id}/messages.jsonl`.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::format::{ANYWHERE, Signature};
use crate::walk::{MAX_DEPTH, is_jsonl};
use crate::{Agent, Environment, Format, ReadError};

const ID: &str = "{id}";

/// One pattern of one of an agent's formats.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Location {
    pub(crate) format: &'static Format,
    pub(crate) pattern: &'static str,
    /// Its position among its agent's, the best first.
    pub(crate) rank: usize,
}

/// What a location expects next, in some folder on its way.
pub(crate) struct Step {
    pub(crate) format: &'static Format,
    /// One part of the pattern, or all of [`ANYWHERE`].
    part: &'static str,
    /// No folder can follow.
    is_last: bool,
}

impl Location {
    pub(crate) fn all(agent: &'static Agent) -> impl Iterator<Item = Self> {
        let formats = agent.formats.iter();
        let patterns =
            formats.flat_map(|format| format.locations.iter().map(move |it| (*format, *it)));
        patterns.enumerate().map(|(rank, (format, pattern))| Self { format, pattern, rank })
    }

    /// Those whose formats can be read just now.
    pub(crate) fn available(agent: &'static Agent, environment: &Environment) -> Vec<Self> {
        Self::all(agent).filter(|location| (location.format.is_available)(environment)).collect()
    }

    /// Whether it is the location of the file with this path from the top of a store.
    pub(crate) fn holds(&self, relative: &Path) -> bool {
        let step = relative.parent().and_then(|folder| self.step(folder));
        step.zip(relative.file_name()).is_some_and(|(step, name)| step.admits_file(name))
    }

    pub(crate) fn has_extension_of(&self, path: &Path) -> bool {
        if self.pattern == ANYWHERE {
            return path.file_name().is_some_and(is_jsonl);
        }
        path.extension() == Path::new(self.pattern).extension()
    }

    /// Whether a hook that names this file can mean one of this location.
    pub(crate) fn may_be_reported(&self, path: &Path) -> bool {
        self.format.sessions.is_none()
            && !self.format.is_retired
            && !matches!(self.format.signature, Signature::Asked)
            && (self.pattern == ANYWHERE || fit(self.pattern, path).is_some())
    }

    /// Whether a session's id leads to its file, or to a few databases that may hold it.
    pub(crate) fn is_direct(&self) -> bool {
        let (folders, name) = self.pattern.rsplit_once('/').unwrap_or(("", self.pattern));
        let is_named = self.pattern.contains(ID) && !name.contains('*');
        !self.format.is_retired
            && !folders.contains('*')
            && (is_named || self.format.sessions.is_some())
    }

    /// Whether this path from the top of a store is on the way to all of the location's sessions.
    pub(crate) fn passes_once(&self, relative: &Path) -> bool {
        let mut parts = self.pattern.split('/').peekable();
        relative.iter().all(|name| {
            let Some(part) = parts.next() else { return false };
            let is_database = parts.peek().is_none() && self.format.sessions.is_some();
            name == part || (is_database && admits(part, name))
        })
    }

    /// `None` if the folder with this path from the top of a store is not on its way.
    fn step(&self, folder: &Path) -> Option<Step> {
        let format = self.format;
        if self.pattern == ANYWHERE {
            let is_last = folder.iter().count() + 1 >= MAX_DEPTH;
            return Some(Step { format, part: ANYWHERE, is_last });
        }
        let mut parts = self.pattern.split('/');
        if !folder.iter().all(|name| parts.next().is_some_and(|part| admits(part, name))) {
            return None;
        }
        Some(Step { format, part: parts.next()?, is_last: parts.next().is_none() })
    }
}

impl Step {
    /// The name that it expects, if only one will do.
    pub(crate) fn literal(&self) -> Option<&'static str> {
        if self.part.contains(['*', '{']) { None } else { Some(self.part) }
    }

    /// Whether what it expects may be the file of one session.
    pub(crate) fn expects_transcript(&self) -> bool {
        (self.is_last || self.part == ANYWHERE) && self.format.sessions.is_none()
    }

    pub(crate) fn admits_folder(&self, name: &OsStr) -> bool {
        !self.is_last && (self.part == ANYWHERE || admits(self.part, name))
    }

    pub(crate) fn admits_file(&self, name: &OsStr) -> bool {
        if self.part == ANYWHERE { is_jsonl(name) } else { self.is_last && admits(self.part, name) }
    }
}

/// What the locations expect in the folder with this path from the top of a store, the best first.
pub(crate) fn steps(locations: &[Location], folder: &Path) -> Vec<Step> {
    locations.iter().filter_map(|location| location.step(folder)).collect()
}

/// Whether a name fits one part of a pattern.
fn admits(part: &str, name: &OsStr) -> bool {
    let gap = if part.contains(ID) { ID } else { "*" };
    name.to_str().is_some_and(|name| name == part || matched(part, gap, name).is_some())
}

/// The paths in the store that fit the location, of one session if its id is given. The last part of
/// one need not exist.
pub(crate) fn expand(
    store: &Path,
    location: &str,
    id: Option<&str>,
) -> Vec<Result<PathBuf, ReadError>> {
    let location = location.replace(ID, id.unwrap_or("*"));
    let (mut paths, mut problems) = (vec![store.to_owned()], Vec::new());
    for part in location.split('/') {
        if !part.contains('*') {
            paths.iter_mut().for_each(|path| path.push(part));
            continue;
        }
        for folder in std::mem::take(&mut paths) {
            match folder.read_dir() {
                Ok(entries) => {
                    paths.extend(entries.flatten().map(|entry| entry.path()).filter(|path| {
                        path.file_name()
                            .and_then(|name| matched(part, "*", name.to_str()?))
                            .is_some()
                    }))
                }
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                Err(error) => problems.push(Err(ReadError::io(&folder)(error))),
            }
        }
    }
    paths.into_iter().map(Ok).chain(problems).collect()
}

/// `None` unless the path ends as the location does. Otherwise the id in it, if the location has one.
pub(crate) fn fit<'a>(location: &str, path: &'a Path) -> Option<Option<&'a str>> {
    let (mut names, mut id) = (path.iter().rev(), None);
    for part in location.rsplit('/') {
        let name = names.next()?.to_str()?;
        if part.contains(ID) {
            id = Some(matched(part, ID, name)?);
        } else if part != name {
            matched(part, "*", name)?;
        }
    }
    Some(id)
}

/// Where another session would be filed, beside this one.
pub(crate) fn beside(location: &str, path: &Path, id: &str) -> Option<PathBuf> {
    fit(location, path)??;
    let depth = location.rsplit('/').position(|part| part.contains(ID))? + 1;
    let parts: Vec<&str> = location.split('/').collect();
    Some(path.ancestors().nth(depth)?.join(parts[parts.len() - depth..].join("/").replace(ID, id)))
}

/// What stands in the name where the part has its gap, or its two.
fn matched<'a>(part: &str, gap: &str, name: &'a str) -> Option<&'a str> {
    let (before, after) = part.split_once(gap)?;
    let rest = name.strip_prefix(before)?;
    match after.split_once(gap) {
        Some((between, end)) => rest.strip_suffix(end).filter(|rest| rest.contains(between)),
        None => rest.strip_suffix(after),
    }
}
