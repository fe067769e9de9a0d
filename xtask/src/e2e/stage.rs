//! A throwaway home with a small project, in which the real agents talk to the scripted model.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::cast::{Agent, path_with_node};
use super::model::{Model, Step};
use crate::product::{Segue, in_home, stdout, wait_for_background};

/// Fails until `cart.txt` says "fixed".
const TEST_SCRIPT: &str = "grep -q fixed cart.txt && echo '2 passed' && exit 0
echo 'FAIL: test_discount (test_cart.Cart)'; echo '1 failed, 1 passed'; exit 1
";

pub(super) struct Stage {
    pub(super) model: Model,
    pub(super) cast: Vec<Agent>,
    path: std::ffi::OsString,
    pub(super) home: PathBuf,
    /// Where their programs are installed.
    pub(super) agents: PathBuf,
    folder: TempDir,
}

impl Stage {
    pub(super) fn new(segue: &Segue, agents: &Path, cast: &[Agent]) -> Result<Self> {
        let folder = TempDir::new()?;
        let home = folder.path().canonicalize()?;
        let programs: Vec<PathBuf> =
            cast.iter().map(|agent| agent.install(agents)).collect::<Result<_>>()?;
        let path = std::env::join_paths(
            [vec![home.join("bin")], programs, path_with_node(agents)?].concat(),
        )?;
        let stage = Self {
            model: Model::start()?,
            cast: cast.to_vec(),
            path,
            home,
            agents: agents.into(),
            folder,
        };

        stage.write("shop/run-tests.sh", TEST_SCRIPT)?;
        stage.write("shop/cart.txt", "broken\n")?;
        stage.write("shop/AGENTS.md", "Money is integer cents.\n")?;
        stage.write(
            ".gitconfig",
            "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n",
        )?;
        fs::create_dir(stage.home.join("bin"))?;
        fs::copy(&segue.program, stage.home.join("bin/segue"))?;
        for arguments in [&["init"][..], &["add", "."], &["commit", "-m", "Start"]] {
            stage.run("git", arguments)?;
        }
        let project = stage.home.join("shop");
        for (path, text) in cast
            .iter()
            .flat_map(|agent| agent.files(&stage.model.address, &project.to_string_lossy()))
        {
            stage.write(path, &text)?;
        }
        Ok(stage)
    }

    /// Leaves its home to be looked into.
    pub(super) fn keep(self) -> PathBuf {
        self.folder.keep()
    }

    /// Runs a program in the project, which must succeed, and returns what it printed.
    pub(super) fn run(&self, program: &str, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8(stdout(self.command(program).args(arguments))?)?)
    }

    /// Gives the agent one prompt, and returns the text of each request that the model got.
    pub(super) fn prompt(
        &self,
        agent: Agent,
        prompt: &str,
        script: &[Step],
    ) -> Result<Vec<String>> {
        self.play(agent.program(), &[agent.headless(), &[prompt]].concat(), script)
    }

    pub(super) fn play(
        &self,
        program: &str,
        arguments: &[&str],
        script: &[Step],
    ) -> Result<Vec<String>> {
        self.model.follow(script);
        let output = self.command(program).args(arguments).output()?;
        wait_for_background(&self.store())?;
        let received = self.model.received();
        let said = [output.stdout, output.stderr].concat();
        let ends_well = output.status.success() || matches!(script.last(), Some(Step::Limit));
        ensure!(
            ends_well && received.len() >= script.len().max(1),
            "{program} made {} requests and said: {}",
            received.len(),
            String::from_utf8_lossy(&said)
        );
        let log = fs::read_to_string(self.store().join("hooks.log")).unwrap_or_default();
        ensure!(log.is_empty(), "a hook logged: {log}");
        Ok(received)
    }

    /// Does in this throwaway home what a user does on Codex's review screen.
    pub(super) fn approve_codex_hooks(&self) -> Result<()> {
        let mut server = self
            .command("codex")
            .arg("app-server")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (mut input, output) =
            server.stdin.take().zip(server.stdout.take()).context("no pipes")?;
        let mut replies = BufReader::new(output)
            .lines()
            .map_while(Result::ok)
            .filter_map(|line| serde_json::from_str::<Value>(&line).ok());
        let client = json!({"clientInfo": {"name": "e2e", "version": "1"}, "capabilities": {"experimentalApi": true}});
        writeln!(input, "{}", json!({"id": 1, "method": "initialize", "params": client}))?;
        replies.find(|reply| reply["id"] == 1).context("Codex did not start")?;
        writeln!(input, "{}", json!({"method": "initialized"}))?;
        writeln!(
            input,
            "{}",
            json!({"id": 2, "method": "hooks/list", "params": {"cwds": [self.home.join("shop")]}})
        )?;
        let listed = replies.find(|reply| reply["id"] == 2).context("Codex listed no hooks")?;
        drop(input);
        server.wait()?;
        let mut config =
            fs::File::options().append(true).open(self.home.join(".codex/config.toml"))?;
        let hooks =
            listed["result"]["data"][0]["hooks"].as_array().with_context(|| listed.to_string())?;
        for hook in hooks.iter().filter(|hook| hook["trustStatus"] == "untrusted") {
            writeln!(config, "[hooks.state.{}]", hook["key"])?;
            for (key, hash) in ["trusted_hash", "trusted_content_hash"]
                .into_iter()
                .zip(hook["currentHash"].as_str().unwrap_or_default().split('/'))
            {
                writeln!(config, "{key} = '{hash}'")?;
            }
        }
        Ok(())
    }

    pub(super) fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().context("it has no folder")?)?;
        Ok(fs::write(path, text)?)
    }

    fn store(&self) -> PathBuf {
        self.home.join(".local/share/segue")
    }

    pub(super) fn command(&self, program: &str) -> Command {
        let mut command = in_home(program, &self.home);
        command.envs(self.cast.iter().flat_map(|agent| agent.variables(&self.model.address)));
        command.envs([("SHELL", "/bin/bash"), ("NO_PROXY", "127.0.0.1")]);
        // Whatever an agent asks of the internet ends at the model, which refuses it.
        command.envs(["HTTPS_PROXY", "HTTP_PROXY"].map(|name| (name, &self.model.address)));
        command.env("PATH", &self.path).current_dir(self.home.join("shop"));
        command
    }
}
