//! Divides the conversation into turns, and finds where the last finished one ended.

use segue_session::{Delivery, Ending, Line, Notice, Phase, Progress};

use crate::facts::{Facts, Message, Speaker};

/// A request, and what was said up to the next one.
pub(crate) struct Turn<'a> {
    pub(crate) request: &'a Message,
    /// The agent's message just before it.
    pub(crate) preceding: Option<&'a Message>,
    pub(crate) rest: &'a [Message],
    /// No turn has finished since it was made.
    pub(crate) is_open: bool,
    /// How much it is about the topic in focus.
    pub(crate) relevance: u32,
}

impl<'a> Turn<'a> {
    pub(crate) fn replies(&self) -> impl DoubleEndedIterator<Item = &'a Message> + use<'a> {
        self.rest.iter().filter(|message| message.is_assistant() && !message.text.is_empty())
    }

    pub(crate) fn choices(&self) -> impl Iterator<Item = &'a Message> + use<'a> {
        self.rest.iter().filter(|message| message.speaker == Speaker::Notice(Notice::Choice))
    }

    /// Whether the last thing in it is an interrupt, a limit or an error.
    pub(crate) fn was_cut_off(&self) -> bool {
        let last = self.rest.iter().rfind(|message| message.speaker != Speaker::Compaction);
        matches!(
            last.map(|message| &message.speaker),
            Some(Speaker::Notice(Notice::Interrupt | Notice::Limit | Notice::Error))
        )
    }
}

pub(super) fn split<'a>(facts: &'a Facts, finished_at: Line, queued: &[Line]) -> Vec<Turn<'a>> {
    let mut preceding = None;
    let mut turns = Vec::new();
    for messages in facts.messages.chunk_by(|_, next| !next.is_request()) {
        if let [request, rest @ ..] = messages
            && request.is_request()
        {
            let is_open = !request.inherited
                && (request.line > finished_at || queued.contains(&request.line));
            turns.push(Turn { request, preceding, rest, is_open, relevance: 0 });
        }
        preceding = messages.iter().rfind(|message| message.is_assistant());
    }
    rate(&mut turns);
    turns
}

/// A word in focus counts for more the fewer turns have it, and twice in the user's own message.
fn rate(turns: &mut [Turn<'_>]) {
    let in_replies =
        |turn: &Turn<'_>| turn.replies().fold(0, |topics, reply| topics | reply.topics);
    let touched: Vec<(u16, u16)> =
        turns.iter().map(|turn| (turn.request.topics, in_replies(turn))).collect();
    for bit in 0..u16::BITS {
        let score = |(request, replies): &(u16, u16)| {
            u32::from(2 * (request >> bit & 1) + (replies >> bit & 1))
        };
        let count = touched.iter().filter(|topics| score(topics) > 0).count();
        let rarity = 1 + (turns.len() / count.max(1)).max(1).ilog2();
        turns
            .iter_mut()
            .zip(&touched)
            .for_each(|(turn, topics)| turn.relevance += rarity * score(topics));
    }
}

/// How the session ended, and the line at which its last finished turn did.
///
/// Some transcripts do not say whether a message closes its turn. Such a message is taken to have
/// done so only if a prompt or the end of the transcript comes next.
pub(super) fn ending(facts: &Facts) -> Option<(Ending, Line)> {
    let speaker_at = |line: Line| {
        let index =
            facts.messages.partition_point(|message| message.line <= line).checked_sub(1)?;
        Some(&facts.messages[index].speaker)
    };
    let (mut state, mut since, mut finished_at) = (Progress::Closed, Line(0), Line(0));
    for &(line, progress) in &facts.progress {
        let is_prompt = progress == Progress::Requested
            && !matches!(
                speaker_at(line),
                Some(Speaker::Human { delivery: Delivery::MidTurn, .. })
            );
        if is_prompt && matches!(state, Progress::Answered { .. }) {
            finished_at = since;
        }
        (state, since) = (state.then(progress), line);
        let is_sure = || {
            progress == Progress::Closed
                || speaker_at(line) == Some(&Speaker::Assistant(Phase::Final))
        };
        if matches!(state, Progress::Answered { .. }) && is_sure() {
            finished_at = line;
        }
    }
    Some((
        state.ending()?,
        if matches!(state, Progress::Answered { .. }) { since } else { finished_at },
    ))
}
