//! A home of its own, with a clock that the story sets.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Error, Result, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

/// A temporary home in which the real binary is run.
pub struct World {
    pub home: PathBuf,
    segue: PathBuf,
    git: PathBuf,
    now: Timestamp,
    clock: Cell<Timestamp>,
    /// Whether what is shown has its colours.
    is_coloured: bool,
}

impl World {
    /// Builds the world in `home`, an empty folder. `segue` is the binary.
    pub fn new(home: PathBuf, segue: PathBuf, now: Timestamp, is_coloured: bool) -> Result<Self> {
        let git = which::which("git").map_err(|_| Error::other("git is not on the PATH"))?;
        let world = Self { home, segue, git, now, clock: now.into(), is_coloured };
        crate::backstory::write(&world)?;
        Ok(world)
    }

    /// A command that runs segue in the story's project, at the story's end.
    pub fn visit(&self) -> Command {
        self.go_to(0);
        self.command(&self.segue, "shop")
    }

    /// Waits until nothing is writing to the home.
    pub fn wait_until_idle(&self) {
        let _ =
            File::open(self.home.join(".segue/store/background.lock")).and_then(|lock| lock.lock());
    }

    pub(crate) fn go_to(&self, minutes_ago: i64) {
        self.clock.set(self.now - SignedDuration::from_mins(minutes_ago));
    }

    pub(crate) fn tick(&self) -> Timestamp {
        self.clock.set(self.clock.get() + SignedDuration::from_secs(12));
        self.clock.get()
    }

    /// Writes a file with the story's time, which segue compares with its sessions'.
    pub(crate) fn write(&self, path: impl AsRef<Path>, text: &str) -> Result<()> {
        let path = self.home.join(path);
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        let mut file = File::create(path)?;
        file.write_all(text.as_bytes())?;
        file.set_modified(SystemTime::try_from(self.clock.get()).map_err(Error::other)?)
    }

    pub(crate) fn git(&self, project: &str, arguments: &[&str]) -> Result<String> {
        let mut git = self.command(&self.git, project);
        let time = self.clock.get().to_string();
        git.envs([("GIT_AUTHOR_DATE", &time), ("GIT_COMMITTER_DATE", &time)]);
        output(
            git.args(["-c", "user.name=Demo", "-c", "user.email=demo@example.com"]).args(arguments),
        )
    }

    pub(crate) fn segue(&self, project: &str, arguments: &[&str]) -> Result<String> {
        let mut segue = self.command(&self.segue, project);
        if self.is_coloured {
            segue.env("CLICOLOR_FORCE", "1");
        }
        output(segue.args(arguments))
    }

    /// Starts the MCP server as an agent does, and calls one tool.
    pub(crate) fn call(&self, project: &str, tool: &str, arguments: &Value) -> Result<String> {
        let mut server = self.command(&self.segue, project);
        let mut server = server.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (mut input, output) =
            server.stdin.take().zip(server.stdout.take()).expect("both are piped");
        let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "demo", "version": "1"}});
        for message in [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}),
        ] {
            writeln!(input, "{message}")?;
        }
        let replies = BufReader::new(output).lines().map_while(Result::ok);
        let reply = replies
            .filter_map(|line| serde_json::from_str::<Value>(&line).ok())
            .find(|reply| reply["id"] == 2);
        drop(input);
        server.wait()?;
        self.wait_until_idle();
        let result = &reply.unwrap_or_default()["result"];
        match result["content"][0]["text"].as_str() {
            Some(text) if result["isError"] != true => Ok(text.to_owned()),
            _ => Err(Error::other(format!("the tool {tool} gave {result}"))),
        }
    }

    /// A command that sees nothing of the user's home, settings or agents.
    fn command(&self, program: impl AsRef<OsStr>, project: &str) -> Command {
        const KEPT: [&str; 9] = [
            "SystemRoot",
            "TERM",
            "COLORTERM",
            "NO_COLOR",
            "LANG",
            "LC_ALL",
            "TZ",
            "TMUX",
            "SSH_TTY",
        ];
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(KEPT.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command
            .envs(self.git.parent().map(|folder| ("PATH", folder)))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("HOME", &self.home).env("SEGUE_HOME", self.home.join(".segue"));
        command.env("SEGUE_NOW", self.clock.get().to_string()).current_dir(self.home.join(project));
        command
    }
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.stdin(Stdio::null()).output()?;
    if !output.status.success() {
        return Err(Error::other(String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
