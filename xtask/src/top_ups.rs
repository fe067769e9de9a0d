//! How often the prompt hook speaks, with the public transcripts' prompts replayed through it.
//!
//! Few of those sessions have a neighbour in their own project, so all are moved into one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::product::{Segue, in_home, stdout, with_input};
use crate::transcripts;

const TARGET: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
enum Replay {
    /// Every prompt, with all the other sessions archived. Nearly all of those are about other things.
    AmongOthers,
    /// The prompts of each transcript's second half, as a new session, with all the first halves archived.
    SecondHalves,
}

pub(crate) fn run(segue: &Segue, data: &Path, verbose: bool) -> Result<()> {
    let mut total = 0;
    for (replay, name) in [
        (Replay::AmongOthers, "among other sessions"),
        (Replay::SecondHalves, "after their own first half"),
    ] {
        let (topped_up, prompts) = count(segue, &transcripts::public(data)?, replay, verbose)?;
        let share = f64::from(topped_up) / f64::from(prompts);
        println!("Prompts with a top-up, {name}: {topped_up} of {prompts} ({:.1}%)", share * 100.0);
        ensure!(share < TARGET, "the target is under {:.0}%", TARGET * 100.0);
        total += topped_up;
    }
    ensure!(total > 0, "the hook never spoke");
    Ok(())
}

fn count(segue: &Segue, paths: &[PathBuf], replay: Replay, verbose: bool) -> Result<(u32, u32)> {
    let home = TempDir::new()?;
    let project = home.path().canonicalize()?.join("project");
    fs::create_dir(&project)?;
    let command = |arguments: &[&str]| -> Command {
        let mut command = in_home(&segue.program, home.path());
        command.current_dir(&project).args(arguments);
        command
    };
    let mut sessions = Vec::new();
    for (index, path) in paths.iter().enumerate() {
        let (shown, handoff): (Value, Value) =
            (segue.json(&[&"show", path])?, segue.json(&[&"handoff", path])?);
        let events = shown["events"].as_array().context("it has no events")?;
        let mut prompts: Vec<&Value> =
            events.iter().filter(|event| event["kind"] == "human").collect();
        let mut name = shown["session"].as_str().context("it has no name")?.to_owned();
        let mut text = String::from_utf8_lossy(&fs::read(path)?).into_owned();
        if replay == Replay::SecondHalves {
            prompts.drain(..prompts.len().div_ceil(2));
            // A prompt has copies on the lines just before it.
            let end = prompts
                .first()
                .and_then(|first| first["line"].as_u64())
                .map_or(usize::MAX, |line| line as usize - 3);
            text = text.split_inclusive('\n').take(end).collect();
            name = format!("claude:after-{index}");
        }
        if let Some(cwd) = handoff["cwd"].as_str() {
            text = text.replace(&json!(cwd).to_string(), &json!(project).to_string());
        }
        let copy =
            home.path().join(index.to_string()).join(path.file_name().context("it has no name")?);
        fs::create_dir(home.path().join(index.to_string()))?;
        fs::write(&copy, text)?;
        stdout(command(&["scan"]).arg(&copy))?;
        sessions.push((name, Vec::from_iter(prompts.iter().map(|prompt| prompt["text"].clone()))));
    }
    stdout(&mut command(&["setup", "--yes", "claude"]))?;

    let mut prompts = 0;
    let mut topped_up = 0;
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
            prompts += 1;
            let Some(text) = text else { continue };
            topped_up += 1;
            if verbose {
                println!("{session}: {:.300}\n{text}", prompt.to_string());
            }
        }
    }
    Ok((topped_up, prompts))
}
