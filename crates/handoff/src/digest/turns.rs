//! Divides the conversation into turns, and finds where the last finished one ended.

use foldhash::HashSet;
use segue_session::{Delivery, Ending, Line, Notice, Phase, Progress};

use crate::facts::{Facts, Message, Speaker};
use crate::language::requests::says_to_go_on;
use crate::language::sentences;

/// The shortest message that counts as a conclusion if it is not known to close its turn. A shorter
/// one may only announce the next call.
const MIN_CONCLUSION_BYTES: usize = 120;

/// A request, and what was said up to the next one.
pub(crate) struct Turn<'a> {
    pub(crate) request: &'a Message,
    pub(crate) rest: &'a [Message],
    /// No turn has finished since it was made, or it set a goal that is not yet met.
    pub(crate) is_open: bool,
    /// How much it is about the topic in focus.
    pub(crate) relevance: u32,
}

impl<'a> Turn<'a> {
    pub(crate) fn replies(&self) -> impl DoubleEndedIterator<Item = &'a Message> + use<'a> {
        self.rest.iter().filter(|message| message.is_assistant() && !message.text.is_empty())
    }

    pub(crate) fn choices(&self) -> impl Iterator<Item = &'a Message> + use<'a> {
        self.rest.iter().filter(|message| message.is(&Notice::Choice))
    }

    /// The reply that closed it or, if the next request broke in before one did, its longest.
    pub(crate) fn conclusion(&self) -> Option<&'a Message> {
        let last = self.replies().next_back()?;
        let closes = last.speaker == Speaker::Assistant(Phase::Final)
            || last.text.len() >= MIN_CONCLUSION_BYTES;
        if closes && !self.was_cut_off() {
            return Some(last);
        }
        self.replies().max_by_key(|reply| reply.text.len())
    }

    /// The last plan that the agent put to the user in it.
    pub(crate) fn proposal(&self) -> Option<&'a Message> {
        self.rest.iter().rfind(|message| message.is(&Notice::ProposedPlan))
    }

    /// Whether the last thing in it is an interrupt, a limit or an error.
    pub(crate) fn was_cut_off(&self) -> bool {
        let last = self.rest.iter().rfind(|message| message.speaker != Speaker::Compaction);
        matches!(
            last.map(|message| &message.speaker),
            Some(Speaker::Notice(Notice::Interrupt | Notice::Limit | Notice::Error))
        )
    }

    /// Whether it is from an earlier session of the chain.
    pub(crate) fn is_carried(&self) -> bool {
        self.request.carried.is_some()
    }
}

/// The turns of the whole chain, oldest first: those of an earlier session stand where it was taken over.
pub(super) fn split<'a>(facts: &'a Facts, finished_at: Line, queued: &[Line]) -> Vec<Turn<'a>> {
    let is_open = |request: &Message| {
        !request.inherited && (request.line > finished_at || queued.contains(&request.line))
    };
    let mut own = turns_of(&facts.messages, is_open).peekable();
    let mut turns = Vec::new();
    let mut seen = HashSet::default();
    for link in facts.links.iter().filter(|link| link.is_continued) {
        // The turn that asked for the earlier work, or was given it, comes after that work.
        let is_over = |turn: &Turn<'_>| has_stop_between(facts, turn.request.line, link.line);
        while let Some(turn) = own.next_if(is_over) {
            turns.push(turn);
        }
        let is_open = |request: &Message| {
            link.line > finished_at && request.carried.as_ref().is_some_and(|from| from.was_open)
        };
        let known = seen.clone();
        for turn in turns_of(&link.inheritance.messages, is_open) {
            let pointer = (turn.request.session(), turn.request.line);
            if !known.contains(&pointer) {
                seen.insert(pointer);
                turns.push(turn);
            }
        }
    }
    turns.extend(own);
    open_goal(&mut turns);
    reopen_stopped_work(&mut turns, facts);
    rate(&mut turns);
    turns
}

fn turns_of(
    messages: &[Message],
    is_open: impl Fn(&Message) -> bool,
) -> impl Iterator<Item = Turn<'_>> {
    messages.chunk_by(|_, next| !next.is_request()).filter_map(move |messages| {
        let (request, rest) = messages.split_first().filter(|(first, _)| first.is_request())?;
        Some(Turn { request, rest, is_open: is_open(request), relevance: 0 })
    })
}

/// Whether the agent answered or was stopped between two lines.
fn has_stop_between(facts: &Facts, first: Line, last: Line) -> bool {
    let from = facts.progress.partition_point(|(line, _)| *line <= first);
    let between = facts.progress[from..].iter().take_while(|(line, _)| *line < last);
    between.into_iter().any(|(_, progress)| {
        matches!(progress, Progress::Answered { .. } | Progress::Stopped(_) | Progress::Closed)
    })
}

/// Keeps the last goal open, however many turns have finished, until it is met or cleared.
fn open_goal(turns: &mut [Turn<'_>]) {
    let Some(index) = turns.iter().rposition(|turn| turn.request.is_goal()) else { return };
    let session = turns[index].request.session();
    let mut later = turns[index..].iter().flat_map(|turn| turn.rest);
    let has_ended = later.any(|message| message.is(&Notice::GoalEnded));
    // No other session records that this one's goal was met.
    if has_ended || session.is_none() {
        turns[index].is_open = !has_ended && !turns[index].request.inherited;
    }
}

/// Reopens work that a limit or an error stopped, if only questions about other things followed it.
fn reopen_stopped_work(turns: &mut [Turn<'_>], facts: &Facts) {
    const MAX_QUESTIONS: usize = 3;
    let is_question = |turn: &&Turn<'_>| {
        let text = &turn.request.text;
        turn.request.is_human()
            && !turn.was_cut_off()
            && sentences::is_question(text)
            && !says_to_go_on(text)
    };
    let count = turns.iter().rev().take(MAX_QUESTIONS).take_while(is_question).count();
    let (earlier, questions) = turns.split_at_mut(turns.len() - count);
    let (Some(stopped), Some(first)) = (earlier.last(), questions.first()) else { return };
    let is_stop = |message: &Message| message.is(&Notice::Limit) || message.is(&Notice::Error);
    let since = first.request.line;
    let has_worked_since = facts.edits.iter().any(|edit| edit.position.line > since)
        || facts.effects.iter().any(|effect| effect.position.line > since);
    let was_asked_again = sentences::is_question(&stopped.request.text);
    if first.is_carried()
        || !stopped.rest.last().is_some_and(is_stop)
        || has_worked_since
        || was_asked_again
    {
        return;
    }
    for turn in earlier.iter_mut().rev().take_while(|turn| turn.was_cut_off()) {
        turn.is_open = true;
    }
}

/// Scores each turn's relevance to the topic in focus. A word in focus counts for more the fewer
/// turns have it, and twice in the user's own message.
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
        for (turn, topics) in turns.iter_mut().zip(&touched) {
            turn.relevance += rarity * score(topics);
        }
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
    let mut state = Progress::Closed;
    let mut since = Line(0);
    let mut finished_at = Line(0);
    for &(line, progress) in &facts.progress {
        let is_prompt = progress == Progress::Requested
            && !matches!(
                speaker_at(line),
                Some(Speaker::Human { delivery: Delivery::MidTurn, .. })
            );
        if is_prompt && matches!(state, Progress::Answered { .. }) {
            finished_at = since;
        }
        state = state.followed_by(progress);
        since = line;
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
