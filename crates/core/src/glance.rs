//! What the two ends of a transcript tell, without reading its middle.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::ops::ControlFlow;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use segue_agents::{ReadError, Transcript, read, read_head, read_header, read_tail};
use segue_repo::{Project, Relation};
use segue_session::text::counted;
use segue_session::{Ending, Event, Header, Kind, Line, Notice, Progress, Sink};

use crate::{ListRequest, Segue};

/// The end of a file is read in windows of these sizes, until one shows how the session ended.
const TAIL_BYTES: [u64; 5] = [8 << 10, 64 << 10, 512 << 10, 4 << 20, u64::MAX];

/// A file is not older than its last record, so files by age can stop a search for the newest
/// sessions. Restoring a backup can break that, so this many are read whatever their age.
const ALWAYS_READ: usize = 100;

/// How far a record's clock may be ahead of the file system's.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_hours(1);

/// A session that is mid-turn and has written within this long may still be at work.
const RUNNING_WITHIN: SignedDuration = SignedDuration::from_mins(5);

/// How many prompts may pass before the first is taken for the title, substantive or not.
const MAX_PROMPTS_FOR_TITLE: usize = 5;

pub(crate) struct Glance<'a> {
    pub(crate) transcript: &'a Transcript,
    pub(crate) header: Header,
    pub(crate) relation: Relation,
    pub(crate) updated: Timestamp,
    pub(crate) ending: Ending,
}

impl Segue {
    /// The sessions that the request asks for, newest first, and one more than its limit if there is one.
    pub(crate) fn glances(&self, request: &ListRequest) -> Vec<Glance<'_>> {
        let is_wanted = |transcript: &&Transcript| {
            request.agent.is_none_or(|agent| agent.name == transcript.agent.name)
        };
        let mut files: Vec<_> = self
            .transcripts()
            .iter()
            .filter(is_wanted)
            .map(|found| (modified(&found.path), found))
            .collect();
        files.sort_by_key(|(modified, _)| Reverse(*modified));

        let project = Project::of(&self.cwd);
        let mut relations: HashMap<String, Relation> = HashMap::new();
        let (mut glances, mut newest) = (Vec::new(), BinaryHeap::new());
        let mut homeless = 0;
        let wanted = request.limit.map_or(usize::MAX, |limit| limit.saturating_add(1));
        for (index, (modified, transcript)) in files.into_iter().enumerate() {
            let oldest_wanted =
                newest.peek().filter(|_| newest.len() == wanted).map(|Reverse(time)| *time);
            if index >= ALWAYS_READ
                && oldest_wanted
                    .max(request.since)
                    .is_some_and(|time| time.duration_since(modified) > CLOCK_SKEW)
            {
                break;
            }
            let mut look = || {
                let header = read_header(transcript)?;
                let relation = match &header.cwd {
                    Some(cwd) if !request.all => *relations
                        .entry(cwd.clone())
                        .or_insert_with(|| project.relation(Path::new(cwd))),
                    _ => Relation::Unrelated,
                };
                homeless +=
                    usize::from(header.cwd.is_none() && header.started.is_some() && !request.all);
                if header.parent.is_some() || (relation == Relation::Unrelated && !request.all) {
                    return Ok(None);
                }
                Glance::of(transcript, header, relation, modified)
            };
            match look() {
                Ok(Some(glance)) if request.since.is_none_or(|since| glance.updated >= since) => {
                    newest.push(Reverse(glance.updated));
                    if newest.len() > wanted {
                        newest.pop();
                    }
                    glances.push(glance);
                }
                Ok(_) => {}
                Err(error) => self.warn(error),
            }
        }
        if homeless > 0 {
            self.warn(format!(
                "{} with no recorded folder may belong here; see `segue list --all`",
                counted(homeless, "session")
            ));
        }
        glances.sort_by_key(|glance| (Reverse(glance.updated), &glance.transcript.name));
        glances.truncate(wanted);
        glances
    }

    pub(crate) fn seems_running(&self, ending: Ending, updated: Option<Timestamp>) -> bool {
        ending == Ending::MidTurn
            && updated
                .is_some_and(|updated| self.now.duration_since(updated).abs() < RUNNING_WITHIN)
    }
}

impl<'a> Glance<'a> {
    /// `None` if the transcript holds no conversation.
    fn of(
        transcript: &'a Transcript,
        mut header: Header,
        relation: Relation,
        modified: Timestamp,
    ) -> Result<Option<Self>, ReadError> {
        for bytes in TAIL_BYTES {
            let mut steps = Steps::default();
            let (tail, is_whole) = read_tail(transcript, bytes, &mut steps)?;
            // A session that was rewound or forked, and then left, has all its turns in earlier files.
            let tail =
                if is_whole && steps.0.is_empty() { read(transcript, &mut steps)? } else { tail };
            let live = steps.0.into_iter().filter(|(line, _)| tail.branch.is_live(*line));
            if let Some(ending) =
                live.map(|(_, progress)| progress).fold(Progress::Closed, Progress::then).ending()
            {
                header.title = tail.header.title.or(header.title);
                header.git_branch = tail.header.git_branch.or(header.git_branch);
                let updated = tail.header.updated.max(header.updated).unwrap_or(modified);
                return Ok(Some(Self { transcript, header, relation, updated, ending }));
            }
            if is_whole {
                break;
            }
        }
        Ok(None)
    }

    /// The first request that names some work, unless the session was given a title before it.
    pub(crate) fn opening(&self) -> Result<Option<String>, ReadError> {
        // Typed words that name some work, any typed words, and anything else that asked for work.
        let (mut best, mut prompts): ([Option<String>; 3], usize) = Default::default();
        let header = read_head(self.transcript, &mut |event: Event<'_>| {
            let rank = match event.kind {
                Kind::Human { .. } => usize::from(!segue_handoff::is_substantive(&event.text)),
                Kind::Notice(Notice::Request | Notice::Handoff) => 2,
                _ => return ControlFlow::Continue(()),
            };
            best[rank].get_or_insert_with(|| event.text.into_owned());
            prompts += 1;
            if rank == 0 || prompts == MAX_PROMPTS_FOR_TITLE {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        Ok(header.title.or(best.into_iter().flatten().next()))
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

pub(crate) fn modified(path: &Path) -> Timestamp {
    let time = path.metadata().and_then(|metadata| metadata.modified());
    time.ok().and_then(|time| time.try_into().ok()).unwrap_or(Timestamp::UNIX_EPOCH)
}
