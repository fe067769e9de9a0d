//! Scores who spoke, and which rules were found, against labelled public transcripts.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::product::Segue;
use crate::transcripts;

/// One human turn.
#[derive(Deserialize)]
struct Label {
    file: String,
    line: u32,
    rules: Vec<String>,
    #[serde(default)]
    borderline: Vec<String>,
}

#[derive(Deserialize)]
struct Show {
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Event {
    line: u32,
    kind: String,
    live: bool,
}

#[derive(Deserialize)]
struct Handoff {
    markdown: String,
    rules: Vec<Rule>,
}

#[derive(Deserialize)]
struct Rule {
    line: u32,
    text: String,
}

#[derive(Default)]
struct Ratio {
    hits: usize,
    misses: Vec<String>,
}

impl Ratio {
    fn count(&mut self, is_hit: bool, describe: impl FnOnce() -> String) {
        if is_hit { self.hits += 1 } else { self.misses.push(describe()) }
    }
}

#[derive(Default)]
struct Scores {
    verified: Ratio,
    turn_precision: Ratio,
    turn_recall: Ratio,
    set_aside: usize,
    quoted: Ratio,
    rule_recall: Ratio,
    rule_precision: Ratio,
}

pub(crate) fn run(segue: &Segue, data: &Path, verbose: bool) -> Result<()> {
    let mut labels: BTreeMap<String, Vec<Label>> = BTreeMap::new();
    for line in fs::read_to_string(data.join("eval/rules.jsonl"))?.lines() {
        let label: Label = serde_json::from_str(line)?;
        labels.entry(label.file.clone()).or_default().push(label);
    }
    let paths = transcripts::public(data)?;
    let mut scores = Scores::default();
    for path in &paths {
        let name = path.strip_prefix(data)?.to_string_lossy().replace('\\', "/");
        score_file(segue, path, &name, labels.get(&name).map_or(&[], Vec::as_slice), &mut scores)?;
    }
    println!(
        "{} transcripts, each of which gave a handoff; {} rewound or replayed turns set aside",
        paths.len(),
        scores.set_aside
    );
    let mut missed = 0;
    for (name, ratio, target) in [
        ("handoffs with every quotation at its pointer", &scores.verified, 1.0),
        ("human turns, precision", &scores.turn_precision, 0.98),
        ("human turns, recall", &scores.turn_recall, 0.98),
        ("labelled rules quoted anywhere in the handoff", &scores.quoted, 0.95),
        // Most labelled rules are loosely worded, and are quoted among the user's other words.
        ("Rules section, recall", &scores.rule_recall, 0.32),
        ("Rules section, precision", &scores.rule_precision, 0.85),
    ] {
        let total = ratio.hits + ratio.misses.len();
        let value = ratio.hits as f64 / total as f64;
        let is_met = value >= target;
        missed += usize::from(!is_met);
        println!(
            "{name:<46} {value:.3} ({}/{total}), target {target}: {}",
            ratio.hits,
            if is_met { "met" } else { "MISSED" }
        );
        if verbose {
            for miss in &ratio.misses {
                println!("    {miss}");
            }
        }
    }
    ensure!(missed == 0, "{missed} targets were missed");
    Ok(())
}

fn score_file(
    segue: &Segue,
    path: &Path,
    name: &str,
    labels: &[Label],
    scores: &mut Scores,
) -> Result<()> {
    let show: Show = segue.json(&[&"show", &path, &"1.."])?;
    let saved = tempfile::tempdir()?;
    let handoff: Handoff = segue.json(&[&"handoff", &path, &"--out", &saved.path()])?;
    let verification: Value = segue.json(&[&"verify", &saved.path()])?;
    scores
        .verified
        .count(verification["holds"] == true, || format!("{name} {}", verification["findings"]));
    let name = name.trim_start_matches("transcripts/public/");
    let humans = |live: bool| {
        show.events
            .iter()
            .filter(|e| e.kind == "human" && e.live == live)
            .map(|e| e.line)
            .collect::<BTreeSet<_>>()
    };
    let live = humans(true);
    let not_live = humans(false);
    let label_at = |line: u32| labels.iter().find(|label| label.line == line);
    for &line in &live {
        scores.turn_precision.count(label_at(line).is_some(), || format!("{name}:{line}"));
    }
    // The JSON's list is whole. Only those that the document has room for are in its section.
    let section = handoff
        .markdown
        .split("\n## ")
        .find(|section| section.starts_with("Rules"))
        .unwrap_or_default();
    let reported: Vec<&Rule> =
        handoff.rules.iter().filter(|rule| covers(section, &rule.text)).collect();
    for label in labels {
        if not_live.contains(&label.line) {
            scores.set_aside += 1;
            continue;
        }
        scores.turn_recall.count(live.contains(&label.line), || format!("{name}:{}", label.line));
        for span in &label.rules {
            let describe = || format!("{name}:{} {span:?}", label.line);
            scores.quoted.count(covers(&handoff.markdown, span), describe);
            scores.rule_recall.count(
                reported.iter().any(|rule| rule.line == label.line && covers(&rule.text, span)),
                describe,
            );
        }
    }
    for rule in reported.into_iter().filter(|rule| !not_live.contains(&rule.line)) {
        let label = label_at(rule.line);
        let is_hit =
            label.is_some_and(|label| label.rules.iter().any(|span| covers(&rule.text, span)));
        let is_borderline = label.is_some_and(|label| {
            label.borderline.iter().any(|span| covers(&rule.text, span) || covers(span, &rule.text))
        });
        if is_hit || !is_borderline {
            scores.rule_precision.count(is_hit, || format!("{name}:{} {:?}", rule.line, rule.text));
        }
    }
    Ok(())
}

/// Whether the text holds most of the span, in one piece. Spacing and the style of quotes do not count.
fn covers(text: &str, span: &str) -> bool {
    let plain = |text: &str| {
        text.split_whitespace().collect::<Vec<_>>().join(" ").replace(['“', '”'], "\"")
    };
    let text = plain(text);
    let span = plain(span).chars().collect::<Vec<_>>();
    span.windows(span.len() / 2 + 1).any(|most| text.contains(&String::from_iter(most)))
}
