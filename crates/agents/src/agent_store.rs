//! One of an agent's stores, which is examined a folder at a time.
//!
//! A database that holds many sessions counts as a folder: it has a state that changes with its
//! content, and it is listed only when that has changed.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use segue_session::{FileMetadata, SessionName, hash};

use crate::copies::Found;
use crate::database::Database;
use crate::file_metadata::{FileStatus, entry_metadata, last_touched, status, status_of};
use crate::filing::Filing;
use crate::listing::{self, Asked, Listed};
use crate::locations::{self, Location, Step};
use crate::{AGENTS, Agent, Environment, READER_VERSION, ReadError, Transcript};

/// A folder in which an agent keeps transcripts, or the one file that a variable names.
#[derive(Clone, Debug)]
pub struct AgentStore {
    pub agent: &'static Agent,
    pub root: PathBuf,
    /// Those whose formats can be read just now, the best first.
    locations: Arc<[Location]>,
}

/// What can be told of a folder without listing it.
#[derive(Clone, Copy, Debug)]
pub struct FolderState {
    /// Changes when a file is added or removed, and not when one grows. `None` if the folder changed so
    /// recently that another change could leave its times as they are.
    pub fingerprint: Option<u64>,
    pub modified: Timestamp,
}

/// What a folder holds that is, or can lead to, a transcript.
#[derive(Debug, Default)]
pub struct FolderContents {
    /// Whether the agent files transcripts in the folder itself, and not only below it.
    pub expects_transcripts: bool,
    /// With the databases.
    pub folders: Vec<PathBuf>,
    pub files: Vec<TranscriptFile>,
}

/// A file that is named as a transcript is.
#[derive(Debug)]
pub struct TranscriptFile {
    pub path: PathBuf,
    /// Of the file alone, if that was asked for.
    pub status: Option<FileStatus>,
}

impl AgentStore {
    /// Every agent's stores that exist.
    pub fn all(environment: &Environment) -> Vec<Self> {
        AGENTS.into_iter().flat_map(|agent| Self::of(agent, environment)).collect()
    }

    /// One agent's stores that exist.
    pub fn of(agent: &'static Agent, environment: &Environment) -> Vec<Self> {
        let roots = agent.stores(environment);
        if roots.is_empty() {
            return Vec::new();
        }
        let locations: Arc<[Location]> = Location::available(agent, environment).into();
        roots.into_iter().map(|root| Self { agent, root, locations: locations.clone() }).collect()
    }

    /// `None` if the folder is gone.
    pub fn state(&self, folder: &Path) -> Option<FolderState> {
        let metadata = folder.metadata().ok()?;
        let own = status(&metadata)?;
        if let Some(location) = self.database_at(folder) {
            let (file, modified) = location.format.file_metadata(folder, own);
            let fingerprint = hash(&(READER_VERSION, file.size, file.inode, file.changed));
            return Some(FolderState { fingerprint: Some(fingerprint), modified });
        }
        let (file, modified) = own;
        let mut fingerprint = Some(hash(&(file.inode, file.changed)));
        if last_touched(&metadata).is_none_or(is_within_a_tick) {
            fingerprint = None;
        }
        Some(FolderState { fingerprint, modified })
    }

    /// Lists a folder that is no database. A status costs a system call, but half the time that it would take later.
    pub fn list(
        &self,
        folder: &Path,
        wants_status: impl Fn(&Path) -> bool,
    ) -> Result<FolderContents, ReadError> {
        let mut contents = FolderContents::default();
        if folder == self.root && self.location_of(folder).is_some() {
            contents.files.push(TranscriptFile { path: folder.into(), status: None });
            return Ok(contents);
        }
        let steps = locations::steps(&self.locations, self.relative(folder));
        contents.expects_transcripts = steps.iter().any(Step::expects_transcript);
        // A name that is known is asked for, which is cheaper and ignores letter case where the system does.
        let mut names: Vec<&str> = steps.iter().filter_map(Step::literal).collect();
        names.sort_unstable();
        names.dedup();
        for name in &names {
            let path = folder.join(name);
            if let Ok(metadata) = path.metadata() {
                self.add(&mut contents, &steps, path, metadata.file_type(), |_| status(&metadata));
            }
        }
        if steps.iter().all(|step| step.literal().is_some()) {
            return Ok(contents);
        }
        let entries = match folder.read_dir() {
            Ok(entries) => entries,
            Err(error) if is_absent(&error) => return Ok(contents),
            Err(error) => return Err(ReadError::io(folder)(error)),
        };
        for entry in entries {
            let entry = entry.map_err(ReadError::io(folder))?;
            let path = entry.path();
            let Ok(kind) = entry.file_type() else { continue };
            if path.file_name().is_some_and(|own| names.iter().any(|name| own == *name)) {
                continue;
            }
            if !kind.is_symlink() {
                self.add(&mut contents, &steps, path, kind, |path| {
                    if wants_status(path) { status(&entry_metadata(&entry).ok()?) } else { None }
                });
            } else if let Ok(target) = path.metadata()
                && !(target.is_dir() && self.leads_back(&path))
            {
                self.add(&mut contents, &steps, path, target.file_type(), |_| status(&target));
            }
        }
        Ok(contents)
    }

    /// The session in a file, or `None` if that is gone. The file is opened only if neither its name nor
    /// what was found `before` gives the session's id.
    pub fn examine(
        &self,
        file: TranscriptFile,
        before: Option<(&SessionName, FileMetadata)>,
    ) -> Result<Option<Listed>, ReadError> {
        let TranscriptFile { path, status } = file;
        let Some(Location { format, .. }) = self.location_of(&path) else { return Ok(None) };
        let Some(own) = status.or_else(|| status_of(&path)) else { return Ok(None) };
        let status = format.file_metadata(&path, own);
        let name = match before {
            Some((name, then)) if then == status.0 => name.clone(),
            _ => Transcript::of(self.agent, format, path.clone())?.name,
        };
        Ok(Some(Listed::file(name, path, status)))
    }

    pub fn is_database(&self, path: &Path) -> bool {
        self.database_at(path).is_some()
    }

    /// Whether it is a database to which the agent no longer writes sessions, though it may write other things.
    pub fn is_retired_database(&self, path: &Path) -> bool {
        self.database_at(path).is_some_and(|location| location.format.is_retired)
    }

    /// The sessions in a database. `before` is what it held when it was last listed.
    pub fn list_database<'a>(
        &self,
        path: &Path,
        before: impl Iterator<Item = &'a Listed>,
    ) -> Result<Vec<Listed>, ReadError> {
        let before: Vec<_> = before.filter_map(Listed::held).collect();
        self.ask(path, &Asked { only: None, before: &before })
    }

    /// The copies of a session that can be found without a search, since their locations follow from its id.
    pub fn find(&self, id: &str) -> Vec<Result<Found, ReadError>> {
        let mut found = Vec::new();
        for location in self.locations.iter().filter(|location| location.is_direct()) {
            let mut paths = locations::expand(&self.root, location.pattern, Some(id));
            if self.location_of(&self.root).is_some_and(|own| own.rank == location.rank) {
                paths = vec![Ok(self.root.clone())];
            }
            for path in paths {
                match path.and_then(|path| self.find_at(path, id)) {
                    Ok(listed) => found.extend(listed.and_then(|it| self.restore(&it)).map(Ok)),
                    Err(problem) => found.push(Err(problem)),
                }
            }
        }
        found
    }

    /// The transcript that was listed, without opening it. `None` if it is a draft, or no format has such a file.
    pub fn restore(&self, listed: &Listed) -> Option<Found> {
        if listed.is_draft {
            return None;
        }
        let location = self.location_of(&listed.path)?;
        let transcript = listed.transcript(self.agent, location.format);
        Some(Found { transcript, status: listed.status, rank: location.rank })
    }

    /// Whose sessions a folder is for.
    pub fn filing(&self, folder: &Path) -> Filing {
        let relative = self.relative(folder);
        if self.locations.iter().any(|location| location.passes_once(relative)) {
            return Filing::Shared;
        }
        (self.agent.filing)(folder, relative)
    }

    fn find_at(&self, path: PathBuf, id: &str) -> Result<Option<Listed>, ReadError> {
        if !self.is_database(&path) {
            return self.examine(TranscriptFile { path, status: None }, None);
        }
        if !path.is_file() {
            return Ok(None);
        }
        let name = SessionName::new(self.agent.name, id);
        let held = self.ask(&path, &Asked { only: Some(id), before: &[] })?;
        Ok(held.into_iter().find(|listed| listed.name == name))
    }

    fn ask(&self, path: &Path, asked: &Asked<'_>) -> Result<Vec<Listed>, ReadError> {
        let Some(list) = self.location_of(path).and_then(|location| location.format.sessions)
        else {
            return Ok(Vec::new());
        };
        let held = Database::open(path).and_then(|database| list(&database, asked));
        Ok(listing::listed(self.agent, path, held.map_err(ReadError::io(path))?))
    }

    fn add(
        &self,
        contents: &mut FolderContents,
        steps: &[Step],
        path: PathBuf,
        kind: std::fs::FileType,
        status: impl FnOnce(&Path) -> Option<FileStatus>,
    ) {
        let Some(name) = path.file_name() else { return };
        if kind.is_dir() {
            if steps.iter().any(|step| step.admits_folder(name)) {
                contents.folders.push(path);
            }
        } else if kind.is_file()
            && let Some(step) = steps.iter().find(|step| step.admits_file(name))
        {
            if step.format.sessions.is_some() {
                contents.folders.push(path);
            } else {
                contents.files.push(TranscriptFile { status: status(&path), path });
            }
        }
    }

    /// The best location that a file in the store fits.
    fn location_of(&self, path: &Path) -> Option<&Location> {
        let relative = self.relative(path);
        if relative.as_os_str().is_empty() {
            // A variable may name the very file.
            let location =
                self.locations.iter().find(|location| location.has_extension_of(path))?;
            return if path.is_file() { Some(location) } else { None };
        }
        self.locations.iter().find(|location| location.holds(relative))
    }

    fn database_at(&self, path: &Path) -> Option<&Location> {
        self.location_of(path).filter(|location| location.format.sessions.is_some())
    }

    fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// Whether a link leads to a folder on its own path, which would be a circle.
    fn leads_back(&self, link: &Path) -> bool {
        let Ok(target) = link.canonicalize() else { return true };
        let mut above = link.ancestors().skip(1).take_while(|above| above.starts_with(&self.root));
        above.any(|above| above.canonicalize().is_ok_and(|above| above == target))
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Whether the file system's clock may still show this time. It is compared with the system's own,
/// whatever time the caller goes by.
fn is_within_a_tick(time: SystemTime) -> bool {
    let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    // Most clocks tick every few milliseconds. Those that give no fractions do so every second or two.
    let tick = Duration::from_millis(if since_epoch.subsec_nanos() == 0 { 2100 } else { 25 });
    time.elapsed().unwrap_or_else(|ahead| ahead.duration()) < tick
}
