//! Finds the thread in which a plan was made, for the thread that "clear context" opened to carry it out.
//!
//! Neither rollout names the other, so the plan's own text is the link.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::path::PathBuf;

use jiff::Timestamp;
use segue_session::{Event, Header, Notice, SessionName, text};
use serde::{Deserialize, Serialize};

use super::wire::Envelope;
use super::{AGENT, FORMAT, thread};
use crate::format::Reads;
use crate::markup::split_at_first;
use crate::output::{Output, Reader, parse_time};
use crate::{Format, Transcript, read_header, read_tail};

/// How many earlier rollouts have their header read. Most are subagents', or other projects'.
const MAX_HEADERS: usize = 48;
/// How many of those, from the same folder, have their end read.
const MAX_CANDIDATES: usize = 6;
/// How much of a candidate's end is read. A thread is cleared right after its plan, so that is near
/// its end.
const TAIL_BYTES: u64 = 512 << 10;

const OPENING: &str = "<proposed_plan>";

/// Rollouts, read for their plans alone. The full reader would look for each one's planning thread in turn.
static PLANS: Format = Format { reads: Reads::Lines(|| Box::new(PlanReader)), ..FORMAT };

/// The id of the one recent thread in this folder whose last plan, when this thread began, was this one.
pub(super) fn thread_of_plan(plan: &str, out: &Output<'_>) -> Option<String> {
    let own = &out.parsed.header;
    let plan = text::printable(plan);
    let mut threads: Vec<String> = thread::rollouts_before(&out.part.path)
        .into_iter()
        .take(MAX_HEADERS)
        .filter_map(|path| sibling(path, own))
        .take(MAX_CANDIDATES)
        .filter(|sibling| last_plan(sibling, out.time()).as_deref() == Some(plan.trim()))
        .map(|sibling| sibling.name.id().to_owned())
        .collect();
    threads.sort();
    threads.dedup();
    if threads.len() == 1 { threads.pop() } else { None }
}

/// An answer without the plan that it proposes, and that plan.
pub(super) fn split_plan(answer: &str) -> (Cow<'_, str>, Option<&str>) {
    // In the middle of a line, the tag is only being talked about.
    let opening = split_at_first(answer, OPENING)
        .filter(|(before, _)| before.is_empty() || before.ends_with('\n'));
    let Some((before, rest)) = opening else { return (answer.into(), None) };
    let (plan, after) = rest.rsplit_once("</proposed_plan>").unwrap_or((rest, ""));
    (format!("{before}{}", after.trim_start()).trim().to_owned().into(), Some(plan))
}

/// The rollout, if it is of another thread that a person began in the same folder.
fn sibling(path: PathBuf, own: &Header) -> Option<Transcript> {
    let name = SessionName::new(AGENT.name, thread::thread_of(&path)?);
    let rollout = Transcript::new(&AGENT, &FORMAT, name, path);
    let header = read_header(&rollout).ok()?;
    if header.parent.is_some()
        || header.cwd.is_none()
        || header.cwd != own.cwd
        || header.id == own.id
    {
        return None;
    }
    Some(Transcript { format: &PLANS, ..rollout })
}

/// The last plan that a thread proposed by `until`. Later ones are skipped, since the thread may
/// have been resumed.
fn last_plan(rollout: &Transcript, until: Option<Timestamp>) -> Option<String> {
    let mut last = None;
    let mut keep = |plan: Event<'_>| {
        if plan.time.zip(until).is_some_and(|(time, until)| time > until) {
            return ControlFlow::Break(());
        }
        last = Some(plan.text.trim().to_owned());
        ControlFlow::Continue(())
    };
    read_tail(rollout, TAIL_BYTES, &mut keep).ok()?;
    last
}

/// A reader that emits only proposed plans.
#[derive(Serialize, Deserialize)]
struct PlanReader;

impl Reader for PlanReader {
    fn record(&mut self, json: &str, out: &mut Output<'_>) -> serde_json::Result<()> {
        if split_at_first(json, OPENING).is_none() {
            return Ok(());
        }
        let envelope: Envelope<'_> = serde_json::from_str(json)?;
        let message = envelope.payload.unwrap_or_default();
        if message.string("role") == "assistant"
            && let (_, Some(plan)) = split_plan(&message.content("content"))
        {
            out.set_time(parse_time(envelope.timestamp.as_deref()));
            out.notice(Notice::ProposedPlan, plan);
        }
        Ok(())
    }
}
