//! LoCoMo (Maharana et al., ACL 2024): does a plain question bring the right session to the top?
//!
//! Its licence is CC BY-NC 4.0, so its text is only ever written to a temporary folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use jiff::civil::DateTime;
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::baseline::Baseline;
use super::{Rank, mean};
use crate::product::Segue;

/// Questions of this category are about things that were never said.
const ADVERSARIAL: u8 = 5;

#[derive(Deserialize)]
struct Sample {
    sample_id: String,
    conversation: Conversation,
    qa: Vec<Question>,
}

#[derive(Deserialize)]
struct Conversation {
    speaker_a: String,
    /// Holds `session_<n>` and `session_<n>_date_time`.
    #[serde(flatten)]
    fields: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct Turn {
    speaker: String,
    text: String,
}

#[derive(Deserialize)]
struct Question {
    question: String,
    evidence: Vec<String>,
    category: u8,
}

struct Session {
    text: String,
    /// In segue's generic format.
    transcript: String,
}

struct Outcome {
    rank: Rank,
    has_all_in_five: bool,
}

/// Prints the figures, and returns how many missed their targets.
pub(super) fn run(
    segue: &Segue,
    data: &Path,
    model: Option<&Path>,
    verbose: bool,
) -> Result<usize> {
    let path = data.join("eval/locomo-dev.json");
    let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut outcomes = Vec::new();
    for sample in serde_json::from_slice::<Vec<Sample>>(&bytes)? {
        outcomes.extend(ask(segue, &sample, model, verbose)?);
    }
    let (ours, plain): (Vec<_>, Vec<_>) = outcomes.into_iter().unzip();
    println!("LoCoMo, {} questions\n{:<6} {:>6} {:>6}", ours.len(), "", "segue", "BM25");
    let mut missed = 0;
    let mut report = |name: &str, target: Option<f64>, measure: fn(&Outcome) -> f64| {
        let value = mean(&ours, measure);
        let verdict = target.map_or(String::new(), |target| {
            let is_met = value >= target;
            missed += usize::from(!is_met);
            format!("  target {target}: {}", if is_met { "met" } else { "MISSED" })
        });
        println!("{name:<6} {value:>6.3} {:>6.3}{verdict}", mean(&plain, measure));
    };
    let [any, mrr, first] = if model.is_some() { [0.94, 0.84, 0.76] } else { [0.92, 0.8, 0.715] };
    report("any@5", Some(any), |outcome| outcome.rank.is_within(5).into());
    report("all@5", None, |outcome| outcome.has_all_in_five.into());
    report("MRR", Some(mrr), |outcome| outcome.rank.reciprocal());
    report("hit@1", Some(first), |outcome| outcome.rank.is_within(1).into());
    Ok(missed)
}

/// The outcome of each scored question, for segue and for plain BM25.
fn ask(
    segue: &Segue,
    sample: &Sample,
    model: Option<&Path>,
    verbose: bool,
) -> Result<Vec<(Outcome, Outcome)>> {
    let sessions = sessions(&sample.conversation)?;
    let baseline = Baseline::new(sessions.iter().map(|(&number, it)| (number, &it.text)))?;
    let folder = tempfile::tempdir()?;
    let mut paths = Vec::new();
    for (number, session) in &sessions {
        let path = folder.path().join(format!("{number}.jsonl"));
        fs::write(&path, &session.transcript)?;
        paths.push(path);
    }
    let archive = segue.scan(&paths)?;
    if let Some(model) = model {
        archive.embed(model)?;
    }
    // A few evidence strings are malformed, so they are searched and not split.
    let pointer = Regex::new(r"D(\d+):\d+")?;
    let mut outcomes = Vec::new();
    for Question { question, evidence, category } in &sample.qa {
        let gold = pointer
            .captures_iter(&evidence.join(" "))
            .map(|captures| captures[1].parse())
            .collect::<Result<BTreeSet<u32>, _>>()?;
        if *category == ADVERSARIAL || gold.is_empty() {
            continue;
        }
        let score = |ranked: &[u32]| Outcome {
            rank: Rank::of(ranked, |number| gold.contains(number)),
            has_all_in_five: gold.is_subset(&ranked.iter().take(5).copied().collect()),
        };
        let found = archive.search(question)?;
        let ranked = found.sessions().into_iter().map(session_number);
        let ours = score(&ranked.collect::<Result<Vec<_>>>()?);
        let plain = score(&Vec::from_iter(baseline.search(question)?.into_iter().copied()));
        if verbose && !ours.rank.is_within(1) {
            println!(
                "    {} category {category}, rank {} (BM25 {}), gold {gold:?}: {question}",
                sample.sample_id, ours.rank, plain.rank
            );
        }
        outcomes.push((ours, plain));
    }
    Ok(outcomes)
}

fn sessions(conversation: &Conversation) -> Result<BTreeMap<u32, Session>> {
    let mut sessions = BTreeMap::new();
    for (key, turns) in &conversation.fields {
        let Some(Ok(number)) = key.strip_prefix("session_").map(str::parse) else { continue };
        let date = conversation.fields.get(&format!("{key}_date_time")).and_then(Value::as_str);
        let date = date.with_context(|| format!("{key} has no date"))?;
        let time = DateTime::strptime("%I:%M %P on %d %B, %Y", date)?;
        let id = format!("locomo-{number}");
        let header =
            json!({"type": "session", "format": "segue.generic/1", "id": id, "time": time});
        let mut session = Session { text: String::new(), transcript: format!("{header}\n") };
        for Turn { speaker, text } in Vec::deserialize(turns)? {
            let kind = if speaker == conversation.speaker_a { "human" } else { "assistant" };
            let text = format!("{speaker}: {text}");
            session.transcript +=
                &format!("{}\n", json!({"type": kind, "time": time, "text": text}));
            session.text += &format!("{text}\n");
        }
        sessions.insert(number, session);
    }
    Ok(sessions)
}

fn session_number(name: &str) -> Result<u32> {
    let number = name.split_once(":locomo-").and_then(|(_, number)| number.parse().ok());
    number.with_context(|| format!("search found {name}, which was never scanned"))
}
