//! Runs agentsview with a store of its own, off the network, and leaves no process behind.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::measure::once;
use crate::product::in_home;

/// With no daemon, `sync` does its work in the process that is measured.
const SETTINGS: [(&str, &str); 3] = [
    ("AGENTSVIEW_NO_DAEMON", "1"),
    ("AGENTSVIEW_TELEMETRY_ENABLED", "0"),
    ("AGENTSVIEW_DISABLE_UPDATE_CHECK", "1"),
];

/// Runs its arguments once a new network namespace has a loopback device.
const WITH_LOOPBACK: &str = r#"PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@""#;

const MAX_START: Duration = Duration::from_secs(600);

/// The unit of the times in `/proc`.
const TICKS_PER_SECOND: f64 = 100.0;

pub(super) struct Agentsview {
    program: PathBuf,
    home: PathBuf,
    folder: TempDir,
}

/// The process that answers searches, which ends when this is dropped.
pub(super) struct Server<'a> {
    agentsview: &'a Agentsview,
    process: Child,
}

impl Agentsview {
    pub(super) fn new(program: &Path, home: &Path) -> Result<Self> {
        Ok(Self { program: program.to_owned(), home: home.to_owned(), folder: TempDir::new()? })
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn sync(&self) -> Command {
        let mut command = self.command(&self.program);
        command.arg("sync");
        command
    }

    /// Starts the server, without which agentsview cannot search, and waits until it is idle.
    ///
    /// It downloads model prices and has no setting to stop that, so it runs only in a network
    /// namespace of its own. That takes Linux.
    pub(super) fn serve(&self) -> Result<Server<'_>> {
        let mut command = self.command("unshare");
        command.args(["--map-root-user", "--net", "sh", "-c", WITH_LOOPBACK, "sh"]);
        command.arg(&self.program).args(["serve", "--no-sync", "--no-browser"]);
        let process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let mut server =
            Server { agentsview: self, process: process.context("cannot run unshare")? };
        let start = Instant::now();
        loop {
            // It fills caches after it starts to listen, which is no part of a search's cost.
            let before = server.cpu()?;
            sleep(Duration::from_secs(2));
            if let Some(status) = server.process.try_wait()? {
                bail!("its server, in a network namespace of its own, ended with {status}");
            }
            if server.cpu()? - before < 0.025 {
                once(&mut server.search(&[], "ready"))?;
                return Ok(server);
            }
            ensure!(start.elapsed() < MAX_START, "its server did not become idle");
        }
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = in_home(program, &self.home);
        command.envs(SETTINGS).env("AGENTSVIEW_DATA_DIR", self.folder());
        command
    }
}

impl Server<'_> {
    /// Its indexed search, which covers messages but not tools, over every kind of session.
    pub(super) fn search(&self, filters: &[&str], query: &str) -> Command {
        let mut command = self.agentsview.command("nsenter");
        command.args(["--user", "--net", "--preserve-credentials", "--target"]);
        command.arg(self.process.id().to_string()).arg(&self.agentsview.program);
        command.args(["session", "search", "--fts", "--json"]);
        command.args(["--include-one-shot", "--include-automated"]);
        command.args(filters).args(["--", query]);
        command
    }

    /// User and system time so far, in seconds, with that of its finished children.
    pub(super) fn cpu(&self) -> Result<f64> {
        let stat = self.read_proc("stat")?;
        let (_, after_name) = stat.rsplit_once(')').context("unfamiliar process statistics")?;
        let times = after_name.split_whitespace().skip(11).take(4);
        Ok(times.map(str::parse::<f64>).sum::<Result<f64, _>>()? / TICKS_PER_SECOND)
    }

    pub(super) fn peak_mib(&self) -> Result<f64> {
        let status = self.read_proc("status")?;
        let kib = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
        Ok(kib.context("unfamiliar process status")?.parse::<f64>()? / 1024.0)
    }

    fn read_proc(&self, file: &str) -> Result<String> {
        Ok(fs::read_to_string(format!("/proc/{}/{file}", self.process.id()))?)
    }
}

impl Drop for Server<'_> {
    fn drop(&mut self) {
        // Either fails only if it has already ended.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
