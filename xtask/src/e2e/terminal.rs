//! A terminal on the stage, for an agent's own interface. It is a tmux server of its own.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::stage::Stage;
use crate::product::stdout;

/// Time limit for anything to happen. An agent starts in a few seconds on an idle machine.
const TIMEOUT: Duration = Duration::from_mins(2);

/// A running shell line, which ends when this is dropped.
pub(super) struct Terminal<'a> {
    stage: &'a Stage,
}

impl<'a> Terminal<'a> {
    pub(super) fn start(stage: &'a Stage, line: &str) -> Result<Self> {
        let terminal = Self { stage };
        // The screen stays to be looked at if the line fails.
        let line = format!("{line} || sleep {}", TIMEOUT.as_secs());
        stdout(terminal.tmux().args([
            "new-session",
            "-d",
            "-x",
            "120",
            "-y",
            "40",
            "sh",
            "-c",
            &line,
        ]))?;
        Ok(terminal)
    }

    pub(super) fn press(&self, keys: &str) -> Result<()> {
        stdout(self.tmux().args(["send-keys", keys]))?;
        Ok(())
    }

    /// Waits until something holds, given what is on the screen.
    pub(super) fn wait_for(&self, what: &str, holds: impl Fn(&str) -> bool) -> Result<()> {
        let deadline = Instant::now() + TIMEOUT;
        loop {
            let screen = String::from_utf8(stdout(self.tmux().args(["capture-pane", "-p"]))?)?;
            if holds(&screen) {
                return Ok(());
            }
            if Instant::now() > deadline {
                bail!("waited in vain for {what}, with this on the screen:\n{screen}");
            }
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    fn tmux(&self) -> Command {
        let mut tmux = self.stage.command("tmux");
        tmux.env("LANG", "C.UTF-8").arg("-S").arg(self.stage.home.join("tmux"));
        tmux
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        // It fails only if the server has ended already.
        let _ = self.tmux().arg("kill-server").output();
    }
}
