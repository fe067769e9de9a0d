//! Fills a project with 10,000 memories and a journal of 5,000 entries, for the hooks to be timed again.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::questions::QUESTIONS;
use super::store::Store;
use crate::product::{stdout, with_input};

const MEMORIES: usize = 10_000;
const FILES: usize = 200;
const PINS: usize = 40;

/// In as many files as a year of work on several branches gives.
const JOURNAL: [(&str, &str, usize, usize); 3] = [
    ("notes", "Note", 4300, 10),
    ("checkpoints", "Checkpoint", 500, 2),
    ("memories", "Finding", 200, 1),
];

const KINDS: [&str; 10] = [
    "finding",
    "rule",
    "decision",
    "pitfall",
    "known_issue",
    "preference",
    "architecture",
    "change",
    "question",
    "open_thread",
];

/// Afterwards every file that a memory names has changed, and no verdict is known.
pub(super) fn fill(store: &Store, project: &Path) -> Result<()> {
    let write_code = |result: usize| {
        fs::create_dir_all(project.join("remembered"))?;
        let code: String = (0..100)
            .map(|number| {
                format!(
                    "export function step{number}(input: number) {{\n  return input + {};\n}}\n",
                    result * (number % 2)
                )
            })
            .collect();
        (0..FILES).try_for_each(|file| {
            fs::write(project.join(format!("remembered/part{file}.ts")), &code)
        })
    };
    write_code(1)?;
    let draft = |number: usize| {
        let mut files = Vec::new();
        if number.is_multiple_of(3) {
            files.push(format!("remembered/part{}.ts#step{}", number % FILES, number % 97));
        }
        json!({"text": sentence(number), "kind": KINDS[number % KINDS.len()], "files": files, "pin": number < PINS})
    };
    let drafts: Value = (0..MEMORIES).map(draft).collect();
    stdout(
        with_input(store.command(&["remember", "--batch", "-"]), &drafts.to_string())?
            .current_dir(project),
    )?;
    write_code(2)?;

    for (folder, kind, entries, per_file) in JOURNAL {
        let folder = project.join(".segue").join(folder);
        fs::create_dir_all(&folder)?;
        for file in 0..entries / per_file {
            let day =
                format!("2026-{:02}-{:02}", 1 + file * 12 * per_file / entries, 1 + file % 28);
            let entry = |number| {
                format!(
                    "\n## {kind}, {day} 09:00:{number:02} UTC\n\n{}\n\n- Branch: main\n",
                    sentence(MEMORIES + entries + file * per_file + number)
                )
            };
            fs::write(
                folder.join(format!("{day}-{file:06}.md")),
                (0..per_file).map(entry).collect::<String>(),
            )?;
        }
    }
    Ok(())
}

pub(super) fn clear(project: &Path) -> Result<()> {
    let mut folders = [".segue", "remembered"]
        .into_iter()
        .map(|name| project.join(name))
        .filter(|folder| folder.exists());
    folders.try_for_each(fs::remove_dir_all).context("cannot clear the project")
}

/// Its words are those of the prompts that are timed, so that each prompt has many memories to rank.
fn sentence(seed: usize) -> String {
    let word = |index: usize| {
        let mixed = (seed * 31 + index).wrapping_mul(2_654_435_761) >> 7;
        let words: Vec<&str> = QUESTIONS[mixed % QUESTIONS.len()].split(' ').collect();
        words[(mixed >> 8) % words.len()]
    };
    format!("Case {seed}: {}.", (0..18).map(word).collect::<Vec<_>>().join(" "))
}
