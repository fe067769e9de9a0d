//! Sets questions whose answers can be checked, straight from a session's events.
//!
//! Nothing here comes from the digest, whose faults would otherwise be in the questions too. Most
//! questions are a sentence of the transcript with its rarest word left out.

use foldhash::{HashMap, HashSet};
use schemars::JsonSchema;
use segue_session::text::head;
use segue_session::{Action, Actor, CallId, Event, Kind, Line, Outcome, REDACTED, paths};
use serde::Serialize;

/// How many of each class are asked of each part of a session.
const PER_PART: usize = 2;

/// A question quotes between so many words.
const WORDS: (usize, usize) = (5, 16);

const RULE_WORDS: [&str; 7] = ["never", "always", "don't", "don’t", "must", "avoid", "instead"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// What the user asked for.
    Request,
    /// A sentence of the user's that forbids or demands.
    Instruction,
    /// What the agent said at the end of a turn.
    Reply,
    /// A file that was changed.
    File,
    /// What a command that failed printed.
    Error,
}

/// A third of a session's events.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Start,
    Middle,
    End,
}

pub(super) struct Question {
    pub(super) class: Class,
    pub(super) part: Part,
    pub(super) line: Line,
    pub(super) text: String,
    /// The words of it that are the transcript's, to search by.
    pub(super) cue: String,
    pub(super) answer: String,
    /// The answer with its neighbours, since the word alone may be there by chance.
    evidence: String,
}

#[derive(Default)]
pub(super) struct Setter {
    events: usize,
    candidates: Vec<Candidate>,
    /// The agent's latest message, until the user speaks.
    reply: Option<Candidate>,
    edits: HashMap<CallId, Vec<String>>,
    commands: HashSet<CallId>,
}

struct Candidate {
    class: Class,
    event: usize,
    line: Line,
    /// A sentence's words, or one path.
    words: Vec<String>,
}

impl Setter {
    pub(super) fn see(&mut self, event: &Event<'_>) {
        self.events += 1;
        let (checkout, text) = (self.events, head(&event.text, 8000));
        let candidate = |class, words: Vec<String>| Candidate {
            class,
            event: checkout,
            line: event.line,
            words,
        };
        match &event.kind {
            _ if event.actor != Actor::Main => {}
            Kind::Human { .. } => {
                let is_rule = |words: &Vec<String>| {
                    words.iter().any(|word| RULE_WORDS.contains(&&*word.to_lowercase()))
                };
                let (rules, others): (Vec<_>, Vec<_>) = sentences(text).partition(is_rule);
                self.candidates.extend(self.reply.take());
                self.candidates.extend(
                    others.into_iter().take(1).map(|words| candidate(Class::Request, words)),
                );
                self.candidates.extend(
                    rules.into_iter().take(2).map(|words| candidate(Class::Instruction, words)),
                );
            }
            Kind::Assistant(_) => {
                self.reply = sentences(text).next().map(|words| candidate(Class::Reply, words))
            }
            Kind::Call { id, action: Action::Edit(files), .. } => {
                _ = self.edits.insert(*id, files.iter().map(|file| file.path.clone()).collect())
            }
            Kind::Call { id, action: Action::Command { .. }, .. } => _ = self.commands.insert(*id),
            Kind::Result { id, outcome: Outcome::Succeeded } => {
                self.commands.remove(id);
                let paths = self.edits.remove(id).into_iter().flatten();
                self.candidates.extend(paths.map(|path| candidate(Class::File, vec![path])));
            }
            Kind::Result { id, outcome: Outcome::Failed(_) } if self.commands.remove(id) => {
                let is_error = |line: &&str| {
                    ["error", "fail"].iter().any(|sign| line.to_lowercase().contains(sign))
                };
                let error = text.lines().filter(is_error).find_map(quotable);
                self.candidates.extend(error.map(|words| candidate(Class::Error, words)));
            }
            _ => {}
        }
    }

    /// Of the end they are the last that there are, and of the other parts they are spread evenly.
    pub(super) fn questions(mut self) -> Vec<Question> {
        self.candidates.extend(self.reply.take());
        let mut seen = HashSet::default();
        let all = Vec::from_iter(
            self.candidates.iter().rev().filter(|candidate| seen.insert(&candidate.words)),
        );
        let mut counts: HashMap<String, usize> = HashMap::default();
        for word in all.iter().flat_map(|candidate| &candidate.words).flat_map(|word| terms(word)) {
            *counts.entry(word).or_default() += 1;
        }
        let mut questions = Vec::new();
        for (part, class) in
            Part::ALL.into_iter().flat_map(|part| Class::ALL.map(|class| (part, class)))
        {
            let own = all.iter().filter(|candidate| {
                candidate.class == class && (candidate.event - 1) * 3 / self.events == part as usize
            });
            let own: Vec<Question> =
                own.filter_map(|candidate| candidate.question(part, &counts)).collect();
            let step = if part == Part::End { 1 } else { own.len().div_ceil(PER_PART).max(1) };
            questions.extend(own.into_iter().skip(step - 1).step_by(step).take(PER_PART));
        }
        // They are asked together, so none may give another's answer away.
        let cues =
            spaced(&questions.iter().map(|question| &*question.cue).collect::<Vec<_>>().join("\n"));
        questions.retain(|question| !cues.contains(&spaced(&question.answer)));
        questions.sort_by_key(|question| question.line);
        questions
    }
}

impl Candidate {
    fn question(&self, part: Part, counts: &HashMap<String, usize>) -> Option<Question> {
        let (class, line, words) = (self.class, self.line, &self.words);
        if let (Class::File, [path]) = (class, &words[..]) {
            let name = paths::name(path);
            let (stem, ending) = name.rsplit_once('.').filter(|(stem, _)| stem.len() > 3)?;
            let folder = paths::name(path[..path.len() - name.len()].trim_end_matches(['/', '\\']));
            let start = &stem[..stem.ceil_char_boundary(1)];
            let text = format!(
                "Which file did the agent change whose name fits {start}*.{ending}, in a folder named \"{folder}\"?"
            );
            return Some(Question {
                class,
                part,
                line,
                text,
                cue: format!("{folder} {ending}"),
                answer: name.into(),
                evidence: spaced(name),
            });
        }
        let bare = |index: usize| words[index].trim_matches(|c: char| !c.is_alphanumeric());
        let blanks = (1..words.len()).filter(|index| {
            bare(*index).len() >= 4 && bare(*index).chars().all(char::is_alphabetic)
        });
        let blank = blanks.min_by_key(|index| {
            (counts.get(&bare(*index).to_lowercase()), std::cmp::Reverse(bare(*index).len()))
        })?;
        let with = |gap: &str| {
            let mut words = words.clone();
            words[blank] = words[blank].replace(bare(blank), gap);
            words.join(" ")
        };
        let who = [
            "The user wrote",
            "The user wrote",
            "The agent wrote",
            "",
            "A command that failed printed",
        ][class as usize];
        Some(Question {
            class,
            part,
            line,
            text: format!("{who}: \"{}\". Which word is missing?", with("____")),
            cue: with("").replace(['"', '“', '”'], " "),
            answer: bare(blank).into(),
            evidence: spaced(&words[blank - 1..words.len().min(blank + 2)].join(" ")),
        })
    }
}

impl Question {
    /// `text` is [`spaced`].
    pub(super) fn is_answered_in(&self, text: &str) -> bool {
        text.contains(&self.evidence)
    }

    /// A file may be given with its folder. A list of guesses is wrong.
    pub(super) fn accepts(&self, answer: &str) -> bool {
        let answer = if self.class == Class::File { paths::name(answer.trim()) } else { answer };
        spaced(answer) == spaced(&self.answer)
    }
}

impl Class {
    pub(super) const ALL: [Self; 5] =
        [Self::Request, Self::Instruction, Self::Reply, Self::File, Self::Error];

    pub(super) fn name(self) -> &'static str {
        ["request", "instruction", "reply", "file", "error"][self as usize]
    }
}

impl Part {
    pub(super) const ALL: [Self; 3] = [Self::Start, Self::Middle, Self::End];

    pub(super) fn name(self) -> &'static str {
        ["start", "middle", "end"][self as usize]
    }
}

/// Those outside code blocks.
fn sentences(text: &str) -> impl Iterator<Item = Vec<String>> {
    let lines = text.split("```").step_by(2).flat_map(str::lines);
    lines.flat_map(|line| line.split(". ")).filter_map(quotable)
}

fn quotable(sentence: &str) -> Option<Vec<String>> {
    let words = Vec::from_iter(sentence.split_whitespace().take(WORDS.1).map(str::to_owned));
    let is_quotable =
        words.len() >= WORDS.0 && words.concat().len() < 300 && !sentence.contains(REDACTED);
    if is_quotable { Some(words) } else { None }
}

fn terms(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// Its words in lower case, with one space on each side of each.
pub(super) fn spaced(text: &str) -> String {
    terms(text).fold(" ".into(), |all, word| all + &word + " ")
}
