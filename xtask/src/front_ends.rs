//! Runs the scripts in `xtask/front-ends`, which drive the dashboard in Chromium and the picker in tmux.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::product::{Segue, stdout};

pub(crate) fn test(segue: &Segue) -> Result<()> {
    node(segue, &["--test", "--test-reporter=spec", "--test-concurrency=1"])
}

pub(crate) fn pictures(segue: &Segue) -> Result<()> {
    node(segue, &["pictures.js", "../../docs/pictures"])
}

fn node(segue: &Segue, arguments: &[&str]) -> Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("front-ends");
    let mut npm = Command::new("npm");
    stdout(
        npm.args(["install", "--no-audit", "--no-fund", "--no-package-lock"]).current_dir(&folder),
    )
    .context("it needs npm")?;
    let status = Command::new("node")
        .args(arguments)
        .env("SEGUE", &segue.program)
        .current_dir(folder)
        .status()?;
    ensure!(status.success(), "it failed; it needs tmux, and chromium on the PATH or in CHROMIUM");
    Ok(())
}
