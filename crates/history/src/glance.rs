//! Lists sessions in brief: from the archive, or else from the two ends of a transcript.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::ControlFlow;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use segue_agents::{Agent, ReadError, Transcript, read, read_header, read_tail};
use segue_repo::{Checkout, Relation};
use segue_session::text::counted;
use segue_session::{Ending, Event, Header, Kind, Line, Progress, SessionName, Sink};
use segue_store::SessionMetadata;

use crate::Result;
use crate::View;
use crate::archive::metadata;
use crate::catalog::{Catalog, Entry};

/// The end of a file is read in windows of these sizes, until one shows how the session ended.
const TAIL_BYTES: [u64; 5] = [8 << 10, 64 << 10, 512 << 10, 4 << 20, u64::MAX];

/// A file is not older than its last record, so files by age can stop a search for the newest
/// sessions. Restoring a backup can break that, so this many are read whatever their age.
const ALWAYS_READ: usize = 100;

/// How far a record's clock may be ahead of the file system's.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_hours(1);

/// A session that is mid-turn and has written within this long may still be at work.
const RUNNING_WITHIN: SignedDuration = SignedDuration::from_mins(5);

/// So may one whose agent is known to be open, since a build or a question can take that long.
const OPEN_WITHIN: SignedDuration = SignedDuration::from_mins(30);

#[derive(Debug, Default)]
pub struct ListRequest {
    /// Every project, not only the current one.
    pub all: bool,
    pub agent: Option<&'static Agent>,
    /// A name, or `here`.
    pub machine: Option<String>,
    pub since: Option<Timestamp>,
    pub limit: Option<usize>,
    pub with_subagents: bool,
}

pub struct Glance<'a> {
    pub entry: &'a Entry,
    pub metadata: Cow<'a, SessionMetadata>,
    pub relation: Relation,
    pub updated: Timestamp,
    pub ending: Ending,
}

impl View {
    /// The sessions that the request asks for, newest first, and one more than its limit if there is
    /// one. `here` stands for the request's project.
    pub fn glances<'a>(
        &self,
        catalog: &'a Catalog,
        here: Option<&Checkout>,
        request: &ListRequest,
    ) -> Result<Vec<Glance<'a>>> {
        let boundary = self.boundary(catalog, here)?;
        let triage = self.triage(&catalog.forgotten, here)?;
        let is_wanted = |entry: &&Entry| {
            request.agent.is_none_or(|agent| agent.name == entry.name.agent())
                && self.is_from(entry, request.machine.as_deref())
                && entry.passed.is_none()
                && !boundary.excludes(entry)
        };
        let mut entries: Vec<&Entry> = catalog.entries.iter().filter(is_wanted).collect();
        let is_archived = |entry: &Entry| entry.is_current() || entry.transcript.is_none();
        entries.sort_by_key(|entry| (!is_archived(entry), Reverse(entry.modified)));
        let first_unread = entries.partition_point(|entry| is_archived(entry));

        let (mut glances, mut newest) = (Vec::new(), BinaryHeap::new());
        let mut homeless = 0;
        let wanted = request.limit.map_or(usize::MAX, |limit| limit.saturating_add(1));
        for (index, entry) in entries.into_iter().enumerate() {
            let oldest_wanted =
                newest.peek().filter(|_| newest.len() == wanted).map(|Reverse(time)| *time);
            if index >= first_unread + ALWAYS_READ
                && oldest_wanted
                    .max(request.since)
                    .is_some_and(|time| time.duration_since(entry.modified) > CLOCK_SKEW)
            {
                break;
            }
            let mut is_listed =
                |relation, cwd: &Option<String>, parent: &Option<String>, has_begun: bool| {
                    homeless += usize::from(
                        cwd.is_none() && has_begun && here.is_some() && entry.transcript.is_some(),
                    );
                    relation != Relation::Unrelated && (request.with_subagents || parent.is_none())
                };
            let mut look = || match (&entry.transcript, &entry.stored) {
                (Some(transcript), _) if !entry.is_current() => {
                    let header = read_header(transcript)?;
                    let relation = triage.relation(&header).min(boundary.relation(entry));
                    if !is_listed(relation, &header.cwd, &header.parent, header.started.is_some())
                        || triage.excludes(transcript, &header)
                    {
                        return Ok(None);
                    }
                    Glance::of(entry, transcript, header, relation)
                }
                (_, stored) => Ok(stored.as_ref().and_then(|stored| {
                    let (metadata, relation) = (&stored.metadata, boundary.relation(entry));
                    let (updated, ending) =
                        (metadata.updated.unwrap_or(entry.modified), metadata.ending?);
                    let glance = Glance {
                        entry,
                        metadata: Cow::Borrowed(metadata),
                        relation,
                        updated,
                        ending,
                    };
                    is_listed(relation, &metadata.cwd, &metadata.parent, true).then_some(glance)
                })),
            };
            match look() {
                Ok(Some(glance))
                    if glance.metadata.only_imported
                        && triage.originals.of(&entry.name).is_some() => {}
                Ok(Some(glance)) if request.since.is_none_or(|since| glance.updated >= since) => {
                    newest.push(Reverse(glance.updated));
                    if newest.len() > wanted {
                        newest.pop();
                    }
                    glances.push(glance);
                }
                Ok(_) => {}
                Err(error) => self.invocation.warn(error),
            }
        }
        if homeless > 0 {
            self.invocation.warn(format!(
                "{} with no recorded folder may belong here; see `segue list --all`",
                counted(homeless, "session")
            ));
        }
        glances.sort_by_key(|glance| (Reverse(glance.updated), &glance.entry.name));
        glances.truncate(wanted);
        Ok(glances)
    }

    /// The time of its last record.
    pub fn last_active(&self, entry: &Entry) -> Timestamp {
        let glance = |transcript| {
            Glance::of(entry, transcript, read_header(transcript).ok()?, Relation::Unrelated)
                .ok()?
        };
        let unread = entry.transcript.as_ref().filter(|_| !entry.is_current()).and_then(glance);
        let stored = || entry.stored.as_ref()?.metadata.updated;
        unread.map(|glance| glance.updated).or_else(stored).unwrap_or(entry.modified)
    }

    /// Hooks may have seen its agent leave, or start and not leave.
    pub fn seems_running(
        &self,
        name: &SessionName,
        ending: Ending,
        updated: Option<Timestamp>,
    ) -> bool {
        let silence = |updated| self.invocation.now.duration_since(updated).abs();
        let Some(updated) =
            updated.filter(|updated| ending == Ending::MidTurn && silence(*updated) < OPEN_WITHIN)
        else {
            return false;
        };
        match self.heartbeats().into_iter().find(|heartbeat| heartbeat.session == *name) {
            Some(heartbeat) if heartbeat.is_open => true,
            Some(heartbeat) if heartbeat.time >= updated => false,
            _ => silence(updated) < RUNNING_WITHIN,
        }
    }

    /// As archived, or else as far as the start of its transcript tells.
    pub fn metadata_of(&self, entry: &Entry) -> SessionMetadata {
        let unread = || {
            let header = segue_agents::read_header(entry.transcript.as_ref()?);
            Some(metadata(
                &header.inspect_err(|error| self.invocation.warn(error)).ok()?.cleaned(),
                None,
            ))
        };
        entry
            .stored
            .as_ref()
            .map(|stored| stored.metadata.clone())
            .or_else(unread)
            .unwrap_or_default()
    }
}

impl<'a> Glance<'a> {
    /// `None` if the transcript holds no conversation.
    fn of(
        entry: &'a Entry,
        transcript: &Transcript,
        mut header: Header,
        relation: Relation,
    ) -> std::result::Result<Option<Self>, ReadError> {
        for bytes in TAIL_BYTES {
            let mut steps = Steps::default();
            let (tail, is_whole) = read_tail(transcript, bytes, &mut steps)?;
            // A session that was rewound or forked, and then left, has all its turns in earlier files.
            let tail =
                if is_whole && steps.0.is_empty() { read(transcript, &mut steps)? } else { tail };
            let live = steps.0.into_iter().filter(|(line, _)| tail.branch.is_live(*line));
            if let Some(ending) = live
                .map(|(_, progress)| progress)
                .fold(Progress::Closed, Progress::followed_by)
                .ending()
            {
                header.title = tail.header.title.or(header.title);
                header.git_branch = tail.header.git_branch.or(header.git_branch);
                header.only_imported = tail.header.only_imported;
                let updated = tail.header.updated.max(header.updated).unwrap_or(entry.modified);
                let metadata = Cow::Owned(metadata(&header.cleaned(), None));
                return Ok(Some(Self { entry, metadata, relation, updated, ending }));
            }
            if is_whole {
                break;
            }
        }
        Ok(None)
    }
}

/// Collects how each event moves its turn on.
#[derive(Default)]
struct Steps(Vec<(Line, Progress)>);

impl Sink for Steps {
    fn event(&mut self, event: Event<'_>) -> ControlFlow<()> {
        self.0.extend(Progress::of(&event).map(|progress| (event.line, progress)));
        ControlFlow::Continue(())
    }

    fn wants_text(&self, kind: &Kind) -> bool {
        matches!(kind, Kind::Assistant(_))
    }
}

/// A file written this soon after the last record was written by the session's last call.
pub const LAST_CALL: SignedDuration = SignedDuration::from_secs(5);

pub fn modified(path: &Path) -> Timestamp {
    let time = path.metadata().and_then(|metadata| metadata.modified());
    time.ok().and_then(|time| time.try_into().ok()).unwrap_or(Timestamp::UNIX_EPOCH)
}
