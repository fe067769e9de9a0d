//! Scores redaction in both directions: secrets that reach the archive, and look-alikes that it changes.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::product::{Segue, stdout};

/// A model-labelled set of made-up texts. A `¦` in each long value keeps scanners from taking it for a key.
const OWN_SET: &str = include_str!("../data/secrets.jsonl");

/// A secret has leaked if this many of its characters are left in a row.
const TELLING_LENGTH: usize = 8;

#[derive(Deserialize)]
struct Case {
    text: String,
    /// `None` for a look-alike.
    secret: Option<String>,
    kind: String,
}

/// The most mistakes of each kind that a set may show.
struct Target {
    leaks: usize,
    changes: usize,
}

pub(crate) fn run(segue: &Segue, data: &Path) -> Result<()> {
    let path = data.join("eval/secrets.jsonl");
    let shared = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
    score(segue, "eval/secrets.jsonl", &shared, &Target { leaks: 2, changes: 2 })?;
    let own = OWN_SET.replace('¦', "");
    score(segue, "xtask/data/secrets.jsonl", &own, &Target { leaks: 32, changes: 0 })
}

fn score(segue: &Segue, name: &str, set: &str, target: &Target) -> Result<()> {
    let cases: Vec<Case> = set.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let (mut leaks, mut changes) = (0, 0);
    for (case, archived) in cases.iter().zip(archived(segue, &cases)?) {
        match &case.secret {
            Some(secret) if has_leaked(secret, &case.text, &archived) => leaks += 1,
            None if archived != case.text => changes += 1,
            _ => continue,
        }
        println!("  {}: {archived:?}", case.kind);
    }
    let secrets = cases.iter().filter(|case| case.secret.is_some()).count();
    let look_alikes = cases.len() - secrets;
    println!(
        "{name}: {leaks} of {secrets} secrets leak, {changes} of {look_alikes} look-alikes change"
    );
    ensure!(leaks <= target.leaks && changes <= target.changes, "{name} is below its target");
    Ok(())
}

/// Each case's text as the archive has it, once the transcript that it was in is gone.
fn archived(segue: &Segue, cases: &[Case]) -> Result<Vec<String>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("cases.jsonl");
    let mut transcript = format!(
        "{}\n{}\n",
        json!({"type": "session", "format": "segue.generic/1", "id": "cases", "cwd": folder.path()}),
        json!({"type": "human", "text": "Read these."})
    );
    for case in cases {
        transcript +=
            &format!("{}\n", json!({"type": "tool", "name": "read", "output": case.text}));
    }
    fs::write(&path, transcript)?;
    let archive = segue.scan(std::slice::from_ref(&path))?;
    fs::remove_file(path)?;

    let lines = format!("1..{}", cases.len() + 2);
    let shown = stdout(archive.command().args(["show", "generic:cases", &lines, "--json"]))?;
    let shown: Value = serde_json::from_slice(&shown)?;
    let events = shown["events"].as_array().context("`show` gave no events")?;
    let results = events.iter().filter(|event| event["kind"] == "result");
    let texts =
        Vec::from_iter(results.filter_map(|event| Some(event["text"].as_str()?.to_owned())));
    ensure!(texts.len() == cases.len(), "`show` gave {} of {} cases", texts.len(), cases.len());
    Ok(texts)
}

/// Whether the secret is left, or a telling piece that the text has nowhere else.
fn has_leaked(secret: &str, text: &str, archived: &str) -> bool {
    let mut pieces = (0..secret.len()).filter_map(|at| secret.get(at..at + TELLING_LENGTH));
    archived.contains(secret)
        || pieces.any(|piece| archived.contains(piece) && text.matches(piece).count() == 1)
}
