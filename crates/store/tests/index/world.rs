//! A store with sessions of made-up words, and what a search of them should find without any index.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;
use segue_repo::Checkout;
use segue_search::{DocumentMetadata, Lexicon, Match, Matcher, Query};
use segue_session::{Actor, Event, Kind, Line, SessionName};
use segue_store::{
    BacklogLimit, Batch, Effort, Folder, Found, Lookup, SessionId, SessionSet, SessionUpdate,
    Store, TermCount,
};
use tempfile::TempDir;

pub(crate) const WORDS: [&str; 8] =
    ["walrus", "walnut", "wallet", "otter", "badger", "heron", "lynx", "marten"];

pub(crate) struct World {
    pub(crate) store: Store,
    pub(crate) sessions: BTreeMap<String, Session>,
    folder: TempDir,
}

pub(crate) struct Session {
    pub(crate) id: SessionId,
    pub(crate) project: u32,
    events: Vec<Event<'static>>,
}

impl World {
    pub(crate) fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let store = Store::open(&Folder(folder.path().into())).unwrap();
        Self { store, sessions: BTreeMap::new(), folder }
    }

    /// A connection of its own, as another process would have.
    pub(crate) fn open_again(&self) -> Store {
        Store::open(&Folder(self.folder.path().into())).unwrap()
    }

    pub(crate) fn index_files(&self) -> Vec<PathBuf> {
        let entries = self.folder.path().join("index").read_dir().into_iter().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        files.sort();
        files
    }

    /// Adds events of common words, and of one that only this project has, to a new or a known session.
    pub(crate) fn grow(&mut self, project: u32, number: u32, events: usize, random: &mut Rng) {
        let text = |_| {
            let words = (0..random.usize(..6)).map(|_| WORDS[random.usize(..WORDS.len())]);
            let text = Vec::from_iter(words).join(" ");
            if text.len() > 20 { format!("{text} {}", own_word(project)) } else { text }
        };
        self.append(project, number, (0..events).map(text).collect());
    }

    /// Every third event is not a message.
    pub(crate) fn append(&mut self, project: u32, number: u32, texts: Vec<String>) {
        let name = format!("pi:{project}-{number}");
        let session_name = SessionName::from_full(&*name);
        let mut batch = match self.store.stored(&session_name).unwrap() {
            Some(stored) => self.store.append(&stored).unwrap(),
            None => Batch::new_generation(None),
        };
        let mut events = self.sessions.remove(&name).map_or(Vec::new(), |session| session.events);
        for text in texts {
            let count = events.len() as u32;
            let event = Event {
                line: Line(count + 1),
                time: Timestamp::from_second(1_700_000_000 + i64::from(count)).ok(),
                actor: Actor::Main,
                kind: if count % 3 == 2 { Kind::Compaction } else { Kind::PROMPT },
                text: text.into(),
            };
            batch.push(&segue_session::Redacted::new(event.clone()));
            events.push(event);
        }
        let mut checkout = Checkout::default();
        checkout.root = format!("/projects/{project}");
        let update = SessionUpdate {
            name: session_name,
            source: Default::default(),
            metadata: Default::default(),
            parsed: segue_session::Redacted::new(Default::default()),
            cursor: Vec::new(),
            checkout: Some(checkout),
            files: Vec::new(),
            fixes: Vec::new(),
            lost: None,
            fold: None,
        };
        let id = self.store.commit(batch, update).unwrap().id;
        self.sessions.insert(name, Session { id, project, events });
    }

    pub(crate) fn forget(&mut self, name: &str) {
        self.store.forget(&[SessionName::from_full(name)], Timestamp::UNIX_EPOCH).unwrap();
        self.sessions.remove(name);
    }

    pub(crate) fn ids_in(&self, project: u32) -> Vec<SessionId> {
        let own = self.sessions.values().filter(|session| session.project == project);
        own.map(|session| session.id).collect()
    }

    pub(crate) fn expected_matches(&self, ids: &[SessionId], query: &Query) -> Vec<Match> {
        let mut matcher = Matcher::new(query);
        let documents = self.documents(ids).into_iter();
        sorted(documents.filter_map(|(document, text)| matcher.matching(document, text)).collect())
    }

    pub(crate) fn expected_terms(
        &self,
        ids: &[SessionId],
        prefix: &str,
    ) -> BTreeMap<String, TermCount> {
        let mut lexicon = Lexicon::default();
        let mut counts = BTreeMap::<String, TermCount>::new();
        for (document, text) in self.documents(ids) {
            for term in lexicon.terms(text, 1).filter(|term| term.starts_with(prefix)) {
                let count = counts.entry(term.into()).or_default();
                if document.event_kind.is_message() {
                    count.messages += 1;
                } else {
                    count.others += 1;
                }
            }
        }
        counts
    }

    fn documents(&self, ids: &[SessionId]) -> Vec<(DocumentMetadata, &str)> {
        let mut documents = Vec::new();
        for session in self.sessions.values().filter(|session| ids.contains(&session.id)) {
            for (event, number) in session.events.iter().zip(0..) {
                let position = (number, number - number / 3);
                if let Some(document) = DocumentMetadata::of(session.id.0, position, event) {
                    documents.push((document, &*event.text));
                }
            }
        }
        documents
    }
}

/// A word that begins as some common ones do, and occurs in one project.
pub(crate) fn own_word(project: u32) -> String {
    format!("wallq{}x", char::from(b'a' + (project % 26) as u8))
}

pub(crate) fn catch_up(store: &Store, sessions: SessionSet<'_>) {
    let effort = Effort {
        until: None,
        threads: 2,
        timeout: Duration::ZERO,
        is_thorough: true,
        progress: &|_| {},
    };
    store.catch_up(sessions, &effort).unwrap();
}

/// The matches come in order of session and event.
pub(crate) fn search(
    store: &Store,
    sessions: SessionSet<'_>,
    query: &Query,
    limit: Option<usize>,
) -> Found {
    let backlog = BacklogLimit { bytes: u64::MAX, until: None };
    let lookup = Lookup { query, only_messages: false, limit, backlog };
    let found = store.index(sessions).unwrap().matches(&lookup).unwrap();
    Found { matches: sorted(found.matches), ..found }
}

fn sorted(mut matches: Vec<Match>) -> Vec<Match> {
    matches.sort_by_key(|found| (found.document.session, found.document.event));
    matches
}
