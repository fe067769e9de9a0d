//! Runs `segue bench` on the public transcripts, with sctxx's handoffs as an arm if it is on the PATH.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::bench::Peers;
use crate::product::{Segue, in_home, stdout};
use crate::transcripts;

pub(crate) fn run(segue: &Segue, data: &Path, flags: &[String]) -> Result<()> {
    let paths = transcripts::public(data)?;
    let folder = tempfile::tempdir()?;
    let archive = segue.scan(&paths)?;
    let bench = |paths: &[PathBuf], arm: Option<String>| {
        let table = stdout(archive.command().arg("bench").args(paths).args(flags).args(arm))?;
        println!("{}", String::from_utf8(table)?);
        Ok(())
    };
    bench(&paths, None)?;
    let Some(sctxx) = Peers::find().sctxx else { return Ok(()) };
    let mut readable = Vec::new();
    for path in paths {
        let handoff = in_home(&sctxx, folder.path())
            .args(["extract", "--llm", "none"])
            .arg(&path)
            .output()?;
        let own: Value = segue.json(&[&"handoff", &path])?;
        let (_, id) =
            own["session"].as_str().and_then(|name| name.split_once(':')).context("no name")?;
        if handoff.status.success() {
            fs::write(folder.path().join(format!("{id}.md")), handoff.stdout)?;
            readable.push(path);
        }
    }
    println!("Only those that sctxx reads:");
    bench(&readable, Some(format!("--arm=sctxx={}", folder.path().display())))
}
