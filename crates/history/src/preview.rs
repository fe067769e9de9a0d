//! What a list shows of a session: from the archive, or else from the two ends of its transcript.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::ControlFlow;

use jiff::{SignedDuration, Timestamp};
use segue_agents::{Agent, ReadError, Transcript, read, read_header, read_tail};
use segue_session::text::counted;
use segue_session::{Ending, Event, Header, Kind, Line, Progress, Redacted, Sink};
use segue_store::SessionMetadata;

use crate::archive::metadata;
use crate::{Result, Session, Sessions, View};

/// The end of a file is read in windows of these sizes, until one shows how the session ended.
const TAIL_BYTES: [u64; 5] = [8 << 10, 64 << 10, 512 << 10, 4 << 20, u64::MAX];

/// A file is not older than its last record, so files by age can stop a search for the newest
/// sessions. Restoring a backup can break that, so this many are read whatever their age.
const ALWAYS_READ: usize = 100;

/// How far a record's clock may be ahead of this machine's.
pub(crate) const CLOCK_SKEW: SignedDuration = SignedDuration::from_hours(1);

/// A session that holds a request or a reply, with what is known of it without reading it all.
pub struct Preview<'a> {
    pub session: &'a Session,
    pub metadata: Cow<'a, SessionMetadata>,
    /// The time of its last record.
    pub updated: Timestamp,
    /// That time is in the future, so it does not show that the session is the newest.
    pub is_postdated: bool,
    pub ending: Ending,
}

/// Which sessions get a preview.
#[derive(Clone, Copy, Debug, Default)]
pub struct SessionFilter<'a> {
    pub agent: Option<&'static Agent>,
    /// A name, or `here`.
    pub machine: Option<&'a str>,
    pub since: Option<Timestamp>,
    pub limit: Option<usize>,
    pub with_subagents: bool,
}

impl View {
    /// The sessions that pass a filter, newest first, and one more than its limit if there is one.
    pub fn previews<'a>(
        &self,
        sessions: &'a Sessions,
        filter: &SessionFilter<'_>,
    ) -> Result<Vec<Preview<'a>>> {
        let (mut unread, archived): (Vec<_>, Vec<_>) = sessions
            .iter()
            .filter(|session| filter.agent.is_none_or(|agent| agent.name == session.name.agent()))
            .filter(|session| session.is_from(filter.machine, &self.invocation))
            .partition(|session| session.unread_transcript().is_some());
        unread.sort_by_key(|session| Reverse(session.modified));

        let wanted = filter.limit.map_or(usize::MAX, |limit| limit.saturating_add(1));
        let always_read = archived.len() + ALWAYS_READ;
        let originals = self.originals()?;
        let mut previews = Vec::new();
        let mut newest_times = BinaryHeap::new();
        for (index, session) in archived.into_iter().chain(unread).enumerate() {
            let oldest_wanted = match newest_times.peek() {
                Some(Reverse(time)) if newest_times.len() == wanted => {
                    filter.since.max(Some(*time))
                }
                _ => filter.since,
            };
            let is_too_old = oldest_wanted
                .is_some_and(|time| time.duration_since(session.modified) > CLOCK_SKEW);
            if index >= always_read && is_too_old {
                break;
            }
            let preview = self.preview(session, filter.with_subagents).unwrap_or_else(|error| {
                self.invocation.warn(error);
                None
            });
            let Some(preview) = preview else { continue };
            // A file's time may order a session that has none of its own, but a copy sets it too.
            if (filter.since.is_some() && preview.metadata.time() < filter.since)
                || (preview.metadata.only_imported && originals.of(&session.name).is_some())
            {
                continue;
            }
            if !preview.is_postdated {
                newest_times.push(Reverse(preview.updated));
            }
            if newest_times.len() > wanted {
                newest_times.pop();
            }
            previews.push(preview);
        }
        previews.sort_by_key(|preview| {
            (preview.is_postdated, Reverse(preview.updated), &preview.session.name)
        });
        self.warn_of_doubts(sessions, &previews);
        self.warn_if_continued(sessions)?;
        previews.truncate(wanted);
        Ok(previews)
    }

    fn warn_of_doubts(&self, sessions: &Sessions, previews: &[Preview<'_>]) {
        if sessions.without_folder > 0 {
            self.invocation.warn(format!(
                "{} with no recorded folder may belong here; see `segue list --all`",
                counted(sessions.without_folder, "session")
            ));
        }
        // If all are postdated, it is this machine's clock that is wrong, and their order holds.
        if let Some(index @ 1..) = previews.iter().position(|preview| preview.is_postdated) {
            let name = self.short_name(&previews[index].session.name);
            self.invocation
                .warn(format!("{name} is dated in the future, so it is not taken for the newest"));
        }
    }

    /// The time of a session's last record.
    pub fn last_active(&self, session: &Session) -> Timestamp {
        match self.preview(session, true) {
            Ok(Some(preview)) => preview.updated,
            _ => session
                .stored
                .as_ref()
                .and_then(|stored| stored.metadata.updated)
                .unwrap_or(session.modified),
        }
    }

    /// A session's metadata as archived, or else as far as the start of its transcript tells.
    pub fn metadata_of(&self, session: &Session) -> SessionMetadata {
        if let Some(stored) = &session.stored {
            return stored.metadata.clone();
        }
        match session.transcript.as_ref().map(read_header) {
            Some(Ok(header)) => metadata(Redacted::new(header).as_ref(), None),
            Some(Err(error)) => {
                self.invocation.warn(error);
                SessionMetadata::default()
            }
            None => SessionMetadata::default(),
        }
    }

    /// `None` if the session holds no request or reply, or is a subagent that is not wanted.
    fn preview<'a>(
        &self,
        session: &'a Session,
        with_subagents: bool,
    ) -> std::result::Result<Option<Preview<'a>>, ReadError> {
        let metadata = match (session.unread_transcript(), &session.stored) {
            (Some(transcript), _) => {
                let header = read_header(transcript)?;
                if header.parent.is_some() && !with_subagents {
                    return Ok(None);
                }
                Cow::Owned(from_both_ends(transcript, header)?)
            }
            (None, Some(stored)) if with_subagents || stored.metadata.parent.is_none() => {
                Cow::Borrowed(&stored.metadata)
            }
            (None, _) => return Ok(None),
        };
        let Some(ending) = metadata.ending else { return Ok(None) };
        let updated = metadata.time().unwrap_or(session.modified);
        let is_postdated = updated.duration_since(self.invocation.now) > CLOCK_SKEW;
        Ok(Some(Preview { session, metadata, updated, is_postdated, ending }))
    }
}

/// The metadata in a transcript's header and its last records. It has no ending if they hold no turn.
fn from_both_ends(
    transcript: &Transcript,
    mut header: Header,
) -> std::result::Result<SessionMetadata, ReadError> {
    for bytes in TAIL_BYTES {
        let mut steps = Steps::default();
        let (mut tail, is_whole) = read_tail(transcript, bytes, &mut steps)?;
        // A session that was rewound or forked, and then left, has all its turns in earlier files.
        if is_whole && steps.0.is_empty() {
            tail = read(transcript, &mut steps)?;
        }
        let live = steps.0.into_iter().filter(|(line, _)| tail.branch.is_live(*line));
        let ending = live
            .map(|(_, progress)| progress)
            .fold(Progress::Closed, Progress::followed_by)
            .ending();
        if ending.is_some() {
            header.title = tail.header.title.or(header.title);
            header.git_branch = tail.header.git_branch.or(header.git_branch);
            header.only_imported = tail.header.only_imported;
            header.updated = tail.header.updated.max(header.updated);
            return Ok(SessionMetadata {
                ending,
                ..metadata(Redacted::new(header).as_ref(), None)
            });
        }
        if is_whole {
            break;
        }
    }
    Ok(SessionMetadata::default())
}

/// A sink that collects how each event moves its turn on.
#[derive(Default)]
struct Steps(Vec<(Line, Progress)>);

impl Sink for Steps {
    fn event(&mut self, event: Event<'_>) -> ControlFlow<()> {
        if let Some(progress) = Progress::of(&event) {
            self.0.push((event.line, progress));
        }
        ControlFlow::Continue(())
    }

    fn wants_text(&self, kind: &Kind) -> bool {
        matches!(kind, Kind::Assistant(_))
    }
}
