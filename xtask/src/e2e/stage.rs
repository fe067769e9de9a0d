//! A throwaway home with a small project, in which the real agents talk to the scripted model.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::model::{Model, Step};
use crate::product::{Segue, in_home, stdout, wait_for_background};

const KEY: &str = "sk-made-up-key-00000000000000000000";

/// Fails until `cart.txt` says "fixed".
const TEST_SCRIPT: &str = "grep -q fixed cart.txt && echo '2 passed' && exit 0
echo 'FAIL: test_discount (test_cart.Cart)'; echo '1 failed, 1 passed'; exit 1
";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Agent {
    Claude,
    Codex,
}

pub(super) struct Stage {
    model: Model,
    path: std::ffi::OsString,
    home: PathBuf,
    _folder: TempDir,
}

impl Agent {
    pub(super) fn name(self) -> &'static str {
        if self == Self::Claude { "claude" } else { "codex" }
    }

    /// The arguments that make it answer one prompt and exit.
    pub(super) fn headless(self) -> &'static str {
        if self == Self::Claude { "-p" } else { "exec" }
    }

    pub(super) fn shell(self, line: &str) -> Step {
        match self {
            Self::Claude => Step::Call("Bash", json!({"command": line, "description": "Run it"})),
            Self::Codex => {
                Step::Script(format!("text(await tools.exec_command({}));", json!({"cmd": line})))
            }
        }
    }

    /// Both agents load an MCP tool only when it is asked for.
    pub(super) fn tool(self, name: &'static str, arguments: Value) -> Vec<Step> {
        match self {
            Self::Claude => vec![
                Step::Call(
                    "ToolSearch",
                    json!({"query": format!("select:{name}"), "max_results": 1}),
                ),
                Step::Call(name, arguments),
            ],
            Self::Codex => vec![Step::Script(format!("text(await tools.{name}({arguments}));"))],
        }
    }
}

impl Stage {
    pub(super) fn new(segue: &Segue, agents: &Path) -> Result<Self> {
        let folder = TempDir::new()?;
        let home = folder.path().canonicalize()?;
        let folders = [home.join("bin"), agents.join("node_modules/.bin")];
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path =
            std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&inherited)))?;
        let stage = Self { model: Model::start()?, path, home, _folder: folder };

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
        stage.write(
            ".claude/settings.json",
            &json!({"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash"]}}).to_string(),
        )?;
        let trusted =
            json!({stage.home.join("shop").to_string_lossy(): {"hasTrustDialogAccepted": true}});
        stage.write(".claude.json", &json!({"projects": trusted}).to_string())?;
        stage.write(
            ".codex/config.toml",
            &format!(
                "model_provider = 'mock'\ncheck_for_update_on_startup = false\nsandbox_mode = 'danger-full-access'\n\
                 [analytics]\nenabled = false\n[feedback]\nenabled = false\n[features]\nremote_plugin = false\n\
                 [model_providers.mock]\nname = 'mock'\nbase_url = '{}/v1'\nenv_key = 'MOCK_KEY'\nwire_api = 'responses'\n\
                 request_max_retries = 0\nstream_max_retries = 0\n[projects.'{}']\ntrust_level = 'trusted'\n",
                stage.model.address,
                stage.home.join("shop").display()
            ),
        )?;
        Ok(stage)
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
        self.play(agent.name(), &[agent.headless(), prompt], script)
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
        let (received, said) = (self.model.received(), [output.stdout, output.stderr].concat());
        let ends_well = output.status.success() != matches!(script.last(), Some(Step::Limit));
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

    fn command(&self, program: &str) -> Command {
        let mut command = in_home(program, &self.home);
        let switches = [
            "DISABLE_AUTOUPDATER",
            "DISABLE_TELEMETRY",
            "DISABLE_ERROR_REPORTING",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
        ];
        command.envs(switches.map(|switch| (switch, "1"))).env("CLAUDE_CODE_MAX_RETRIES", "0");
        command.envs([
            ("ANTHROPIC_API_KEY", KEY),
            ("MOCK_KEY", KEY),
            ("SHELL", "/bin/bash"),
            ("NO_PROXY", "127.0.0.1"),
        ]);
        // Whatever an agent asks of the internet ends at the model, which refuses it.
        command.envs(
            ["ANTHROPIC_BASE_URL", "HTTPS_PROXY", "HTTP_PROXY"]
                .map(|name| (name, &self.model.address)),
        );
        command.env("PATH", &self.path).current_dir(self.home.join("shop"));
        command
    }
}
