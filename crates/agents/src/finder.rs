//! Goes through one agent's stores, and opens a file only if its name and its listing do not do.

use std::io;
use std::path::{Path, PathBuf};

use segue_session::SessionName;

use crate::database::Database;
use crate::file_metadata::{FileStatus, status_of};
use crate::format::{ANYWHERE, Lister};
use crate::listing::{Asked, Held, Listing, Listings};
use crate::walk::{is_jsonl, walk};
use crate::{Agent, Environment, Format, Near, ReadError, Transcript, places};

#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    All {
        with_metadata: bool,
    },
    /// Those that can be a project's latest, and perhaps more.
    Near(&'a Near<'a>),
    One(&'a str),
}

/// One copy of a session.
pub(crate) struct Found {
    pub(crate) transcript: Transcript,
    pub(crate) file_metadata: Option<FileStatus>,
    /// Of two copies, the one with the lower rank is read.
    pub(crate) rank: usize,
}

#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) found: Vec<Found>,
    pub(crate) problems: Vec<(&'static Agent, ReadError)>,
    /// The databases whose sessions were all asked for.
    pub(crate) listed: Vec<PathBuf>,
}

struct Finder<'a> {
    agent: &'static Agent,
    wanted: Wanted<'a>,
    listings: Listings,
    findings: &'a mut Findings,
}

impl Findings {
    pub(crate) fn search(
        &mut self,
        agent: &'static Agent,
        environment: &Environment,
        wanted: Wanted<'_>,
    ) {
        let stores = agent.stores(environment);
        if stores.is_empty() {
            return;
        }
        let mut finder =
            Finder { agent, wanted, listings: Listings::of(agent, environment), findings: self };
        let is_wanted = |format: &&&Format| {
            (!format.is_retired || matches!(wanted, Wanted::All { .. }))
                && (format.is_available)(environment)
        };
        let places = agent.formats.iter().filter(is_wanted);
        let places =
            places.flat_map(|format| format.places.iter().map(move |place| (*format, *place)));
        for (rank, (format, place)) in places.enumerate() {
            for file in stores.iter().flat_map(|store| files(agent, store, place, wanted)) {
                if let Err(problem) = file.and_then(|file| finder.add(format, file, rank)) {
                    finder.findings.problems.push((agent, problem));
                }
            }
        }
        finder.listings.save();
    }
}

type File = (PathBuf, Option<FileStatus>);

fn files(
    agent: &Agent,
    store: &Path,
    place: &str,
    wanted: Wanted<'_>,
) -> Vec<Result<File, ReadError>> {
    match (place, wanted) {
        (ANYWHERE, Wanted::All { with_metadata }) => walk(store, is_jsonl, with_metadata).collect(),
        (ANYWHERE, Wanted::Near(near)) => {
            let files = (agent.near)(store, near)
                .into_iter()
                .flat_map(|folder| walk(&folder, is_jsonl, true));
            files
                .filter(|file| {
                    file.as_ref().is_ok_and(|(_, file_metadata)| near.is_recent(*file_metadata))
                })
                .collect()
        }
        (ANYWHERE, Wanted::One(_)) => Vec::new(),
        _ => {
            let id = if let Wanted::One(id) = wanted { Some(id) } else { None };
            // A variable may name the very database.
            let name = place.rsplit('/').next().unwrap_or(place);
            let is_it = store.is_file() && store.extension() == Path::new(name).extension();
            let paths =
                if is_it { vec![Ok(store.to_owned())] } else { places::expand(store, place, id) };
            let stamped =
                |path: PathBuf| status_of(&path).map(|file_metadata| (path, Some(file_metadata)));
            paths.into_iter().filter_map(|path| path.map(stamped).transpose()).collect()
        }
    }
}

impl Finder<'_> {
    fn add(
        &mut self,
        format: &'static Format,
        (path, file_metadata): File,
        rank: usize,
    ) -> Result<(), ReadError> {
        let agent = self.agent;
        let file_metadata = file_metadata.map(|own| format.file_metadata(&path, own));
        if let Some((list, file_metadata)) = format.sessions.zip(file_metadata) {
            let (held, problem) = self.held((format, list), &path, file_metadata);
            let found = Transcript::held(agent, format, &path, &held);
            self.findings.found.extend(found.map(|(transcript, file_metadata)| Found {
                transcript,
                file_metadata: Some(file_metadata),
                rank,
            }));
            return problem.map_or(Ok(()), |error| Err(ReadError::io(&path)(error)));
        }
        let transcript = match (format.id_in_path(&path), file_metadata) {
            (None, Some(file_metadata)) => self.named_within(format, path, file_metadata)?,
            _ => Transcript::of(agent, format, path)?,
        };
        self.findings.found.push(Found { transcript, file_metadata, rank });
        Ok(())
    }

    /// A database that cannot be read just now still holds what it held before.
    fn held(
        &mut self,
        (format, list): (&Format, Lister),
        path: &Path,
        (file_metadata, _): FileStatus,
    ) -> (Vec<Held>, Option<io::Error>) {
        let ask = |asked: &Asked<'_>| list(&Database::open(path)?, asked);
        if let Wanted::One(id) = self.wanted {
            return ask(&Asked { only: Some(id), before: &[] })
                .map_or_else(|error| (Vec::new(), Some(error)), |held| (held, None));
        }
        self.findings.listed.push(path.to_owned());
        let known = self.listings.get(format, path);
        let before = known.map_or(&[][..], |known| &known.sessions);
        if known.is_some_and(|known| known.file_metadata == file_metadata) {
            return (before.to_vec(), None);
        }
        match ask(&Asked { only: None, before }) {
            Ok(sessions) => {
                self.listings.put(
                    format,
                    path,
                    Listing { file_metadata, sessions: sessions.clone() },
                );
                (sessions, None)
            }
            Err(error) => (before.to_vec(), Some(error)),
        }
    }

    /// A transcript whose id is only in its records.
    fn named_within(
        &mut self,
        format: &'static Format,
        path: PathBuf,
        (file_metadata, _): FileStatus,
    ) -> Result<Transcript, ReadError> {
        let known =
            self.listings.get(format, &path).filter(|known| known.file_metadata == file_metadata);
        if let Some(held) = known.and_then(|known| known.sessions.first()) {
            return Ok(Transcript::new(
                self.agent,
                format,
                SessionName::new(self.agent.name, &held.id),
                path,
            ));
        }
        let transcript = Transcript::of(self.agent, format, path)?;
        let sessions = vec![Held { id: transcript.name.id().into(), ..Held::default() }];
        self.listings.put(format, &transcript.path, Listing { file_metadata, sessions });
        Ok(transcript)
    }
}
