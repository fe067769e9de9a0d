//! How often the prompt hook speaks, with the public transcripts' prompts replayed through it.
//!
//! Few of those sessions have a neighbour in their own project, so all are moved into one, and each
//! prompt is asked with every other session already archived.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::product::{Segue, in_home, stdout, with_input};
use crate::transcripts;

const TARGET: f64 = 0.1;

pub(crate) fn run(segue: &Segue, data: &Path, verbose: bool) -> Result<()> {
    let home = TempDir::new()?;
    let project = home.path().canonicalize()?.join("project");
    fs::create_dir(&project)?;
    let command = |arguments: &[&str]| {
        let mut command = in_home(&segue.program, home.path());
        command.current_dir(&project).args(arguments);
        command
    };
    let mut sessions = Vec::new();
    for (index, path) in transcripts::public(data)?.iter().enumerate() {
        let (shown, handoff): (Value, Value) =
            (segue.json(&[&"show", path])?, segue.json(&[&"handoff", path])?);
        let events = shown["events"].as_array().context("it has no events")?;
        let prompts = events
            .iter()
            .filter(|event| event["kind"] == "human")
            .map(|event| event["text"].clone());
        let mut text = String::from_utf8_lossy(&fs::read(path)?).into_owned();
        if let Some(cwd) = handoff["cwd"].as_str() {
            text = text.replace(&json!(cwd).to_string(), &json!(project).to_string());
        }
        let copy =
            home.path().join(index.to_string()).join(path.file_name().context("it has no name")?);
        fs::create_dir(home.path().join(index.to_string()))?;
        fs::write(&copy, text)?;
        stdout(command(&["scan"]).arg(&copy))?;
        sessions.push((
            shown["session"].as_str().context("it has no name")?.to_owned(),
            prompts.collect::<Vec<_>>(),
        ));
    }
    stdout(&mut command(&["setup", "--yes", "claude"]))?;

    let (mut prompts, mut topped_up) = (0, 0);
    for (session, texts) in sessions {
        // A session of Pi, which has no hooks, would be told of itself.
        let Some((agent, id)) = session.split_once(':').filter(|(agent, _)| *agent != "pi") else {
            continue;
        };
        for prompt in texts {
            let input = json!({"hook_event_name": "UserPromptSubmit", "session_id": id, "cwd": project, "prompt": prompt});
            let answer = stdout(&mut with_input(command(&["hook", agent]), &input.to_string())?)?;
            let answer: Value = serde_json::from_slice(&answer).unwrap_or_default();
            let text = answer["hookSpecificOutput"]["additionalContext"].as_str();
            (prompts, topped_up) = (prompts + 1, topped_up + usize::from(text.is_some()));
            if let Some(text) = text.filter(|_| verbose) {
                println!("{session}: {:.300}\n{text}", prompt.to_string());
            }
        }
    }
    let share = topped_up as f64 / f64::from(prompts);
    println!(
        "Prompts with a top-up: {topped_up} of {prompts} ({:.1}%); the target is under {:.0}%",
        share * 100.0,
        TARGET * 100.0
    );
    ensure!(topped_up > 0 && share < TARGET, "the share of top-ups is out of range");
    Ok(())
}
