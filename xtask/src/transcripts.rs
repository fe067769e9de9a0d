//! Finds the public transcripts that the evaluations read.

use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

/// Their folder within the evaluation data.
pub(crate) const PUBLIC: &str = "transcripts/public";

const AGENTS: [&str; 3] = ["claude-code", "codex", "pi"];

pub(crate) fn public(data: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for agent in AGENTS {
        for entry in WalkDir::new(data.join(PUBLIC).join(agent)).sort_by_file_name() {
            paths.push(entry?.into_path());
        }
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    Ok(paths)
}
