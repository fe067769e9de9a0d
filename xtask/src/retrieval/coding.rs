//! Model-labelled questions about the public Claude Code, Codex and Pi transcripts.
//!
//! `data/questions.jsonl` holds none of the transcripts' text. An identifier or an error is a span
//! of bytes in its `file`, which takes the place of `{}` in the `query`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::baseline::Baseline;
use super::{Rank, mean};
use crate::product::Segue;
use crate::transcripts;

const QUESTIONS: &str = include_str!("../../data/questions.jsonl");

#[derive(Deserialize)]
struct Label {
    kind: Kind,
    /// Relative to the folder of public transcripts.
    file: String,
    query: String,
    #[serde(flatten)]
    answer: Answer,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Identifier,
    Error,
    Paraphrase,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Answer {
    /// Every event, in any transcript, that holds these bytes of the file.
    Span { offset: usize, length: usize },
    /// The events on these lines of the file, both ends included.
    Ranges { lines: Vec<(u32, u32)> },
}

#[derive(Deserialize)]
struct Show {
    session: String,
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Event {
    line: u32,
    text: String,
}

/// A session's name and one of its lines.
type Pointer<'a> = (&'a str, u32);

struct Question<'a> {
    query: String,
    gold: BTreeSet<Pointer<'a>>,
}

struct Outcome {
    session: Rank,
    line: Rank,
}

/// Returns the sessions' MRR for identifiers, errors and paraphrases.
pub(super) fn run(
    segue: &Segue,
    data: &Path,
    model: Option<&Path>,
    verbose: bool,
) -> Result<[f64; 3]> {
    let paths = transcripts::public(data)?;
    let mut shows = BTreeMap::<&Path, Show>::new();
    for path in &paths {
        shows.insert(path, segue.json(&[&"show", path, &"1.."])?);
    }
    let by_event = Baseline::new(shows.values().flat_map(texts))?;
    let by_session = Baseline::new(shows.values().map(|show| {
        (show.session.as_str(), Vec::from_iter(texts(show).map(|(_, text)| text)).join("\n"))
    }))?;
    let archive = segue.scan(&paths)?;
    if let Some(model) = model {
        archive.embed(model)?;
    }
    println!("\nCoding questions, {} transcripts; each pair is segue, then BM25", paths.len());
    let mut outcomes = Vec::new();
    for (number, line) in (1..).zip(QUESTIONS.lines()) {
        let label: Label = serde_json::from_str(line)?;
        let Question { query, gold } = resolve(&label, data, &shows)
            .with_context(|| format!("question {number} does not fit {}", label.file))?;
        let is_gold = |session: &str| gold.iter().any(|&(name, _)| name == session);
        let found = archive.search(&query)?;
        let ours = Outcome {
            session: Rank::of(&found.sessions(), |session| is_gold(session)),
            line: Rank::of(&found.hits, |hit| gold.contains(&(&hit.session, hit.line))),
        };
        let plain = Outcome {
            session: Rank::of(&by_session.search(&query)?, |session| is_gold(session)),
            line: Rank::of(&by_event.search(&query)?, |pointer| gold.contains(pointer)),
        };
        if verbose && !(ours.session.is_within(1) && ours.line.is_within(5)) {
            println!(
                "    question {number}, session rank {} (BM25 {}), line rank {} (BM25 {}): {query}",
                ours.session, plain.session, ours.line, plain.line
            );
        }
        outcomes.push((label.kind, [ours, plain]));
    }
    report(&outcomes);
    Ok([Kind::Identifier, Kind::Error, Kind::Paraphrase].map(|wanted| {
        let own = Vec::from_iter(outcomes.iter().filter(|(kind, _)| *kind == wanted));
        mean(&own, |(_, [ours, _])| ours.session.reciprocal())
    }))
}

fn texts(show: &Show) -> impl Iterator<Item = (Pointer<'_>, &str)> {
    show.events.iter().map(|event| ((show.session.as_str(), event.line), event.text.as_str()))
}

fn resolve<'a>(
    label: &Label,
    data: &Path,
    shows: &'a BTreeMap<&Path, Show>,
) -> Result<Question<'a>> {
    let path = data.join(transcripts::PUBLIC).join(&label.file);
    let show = shows.get(path.as_path()).context("there is no such transcript")?;
    let (query, gold): (_, BTreeSet<_>) = match &label.answer {
        &Answer::Span { offset, length } => {
            let bytes = fs::read(&path)?;
            let span = bytes.get(offset..offset + length).context("the file is too short")?;
            let span = str::from_utf8(span)?;
            let gold = shows.values().flat_map(texts).filter(|(_, text)| text.contains(span));
            (label.query.replace("{}", span), gold.map(|(pointer, _)| pointer).collect())
        }
        Answer::Ranges { lines } => {
            let gold = texts(show).map(|(pointer, _)| pointer).filter(|(_, line)| {
                lines.iter().any(|(first, last)| (first..=last).contains(&line))
            });
            (label.query.clone(), gold.collect())
        }
    };
    ensure!(gold.iter().any(|&(name, _)| name == show.session), "no event there answers it");
    Ok(Question { query, gold })
}

fn report(outcomes: &[(Kind, [Outcome; 2])]) {
    println!("{:<14} {:>14} {:>14} {:>14}", "", "session hit@1", "session MRR", "line in top 5");
    for only in [Some(Kind::Identifier), Some(Kind::Error), Some(Kind::Paraphrase), None] {
        let chosen: Vec<_> =
            outcomes.iter().filter(|(kind, _)| only.is_none_or(|only| only == *kind)).collect();
        let pair = |measure: fn(&Outcome) -> f64| {
            let [ours, plain] = [0, 1].map(|side| mean(&chosen, |(_, both)| measure(&both[side])));
            format!("{ours:.3} {plain:.3}")
        };
        println!(
            "{:<10} {:>3} {:>14} {:>14} {:>14}",
            only.map_or("overall".into(), |kind| format!("{kind:?}").to_lowercase()),
            chosen.len(),
            pair(|outcome| outcome.session.is_within(1).into()),
            pair(|outcome| outcome.session.reciprocal()),
            pair(|outcome| outcome.line.is_within(5).into()),
        );
    }
}
