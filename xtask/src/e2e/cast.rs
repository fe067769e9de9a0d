//! The real agents: how each is installed, pointed at the scripted model, and made to use a tool.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use self::Agent::{Claude, Codex, Copilot, Gemini, Opencode, Opencode2, Pi};
use super::model::Step;

const KEY: &str = "sk-made-up-key-00000000000000000000";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Agent {
    Claude,
    Codex,
    Opencode,
    Opencode2,
    Copilot,
    Gemini,
    Pi,
}

impl Agent {
    pub(super) const ALL: [Self; 7] = [Claude, Codex, Opencode, Opencode2, Copilot, Gemini, Pi];

    /// Its program, its npm package, and the version that is run.
    fn package(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Claude => ("claude", "@anthropic-ai/claude-code", "2.1.358"),
            Codex => ("codex", "@openai/codex", "0.177.3"),
            Opencode => ("opencode", "opencode-ai", "1.19.5"),
            Opencode2 => ("opencode2", "@opencode/cli", "2.2.5"),
            Copilot => ("copilot", "@github/copilot", "1.0.102"),
            Gemini => ("gemini", "@google/gemini-cli", "0.72.0"),
            Pi => ("pi", "@earendil-works/pi-coding-agent", "1.10.0"),
        }
    }

    pub(super) fn program(self) -> &'static str {
        self.package().0
    }

    /// segue's name for it.
    pub(super) fn name(self) -> &'static str {
        self.program().trim_end_matches('2')
    }

    /// Installs it if it is missing, and returns the folder of its program.
    pub(super) fn install(self, agents: &Path) -> Result<PathBuf> {
        let ((program, name, version), path) = (self.package(), path_with_node(agents)?);
        let modules = agents.join(program).join("node_modules");
        let manifest = std::fs::read(modules.join(name).join("package.json")).unwrap_or_default();
        if !serde_json::from_slice::<Value>(&manifest)
            .is_ok_and(|manifest| manifest["version"] == version)
        {
            let mut npm = Command::new("npm");
            npm.args(["install", "--no-audit", "--no-fund", "--prefix"]).arg(agents.join(program));
            let status = npm
                .arg(format!("{name}@{version}"))
                .env("PATH", std::env::join_paths(path)?)
                .status();
            ensure!(status.context("cannot run npm")?.success(), "npm could not install {name}");
        }
        Ok(modules.join(".bin"))
    }

    /// The arguments before a prompt that make it answer that and exit.
    pub(super) fn headless(self) -> &'static [&'static str] {
        match self {
            Claude | Pi => &["-p"],
            Codex => &["exec"],
            Opencode => &["run", "--auto"],
            Opencode2 => &["run", "--auto", "--standalone"],
            Copilot => &["--allow-all-tools", "-p"],
            Gemini => &["-y", "-p"],
        }
    }

    pub(super) fn shell(self, line: &str) -> Step {
        let tool = match self {
            Codex => {
                return Step::Script(format!(
                    "text(await tools.exec_command({}));",
                    json!({"cmd": line})
                ));
            }
            Claude => "Bash",
            Opencode | Copilot | Pi => "bash",
            Opencode2 => "shell",
            Gemini => "run_shell_command",
        };
        Step::Call(tool.into(), json!({"command": line, "description": "Run it"}))
    }

    /// `name` is as Claude Code spells it. Some agents load an MCP tool only when it is asked for.
    pub(super) fn tool(self, name: &str, arguments: Value) -> Vec<Step> {
        let own = name.trim_start_matches("mcp__segue__");
        let name = match self {
            Claude => {
                let search = Step::Call(
                    "ToolSearch".into(),
                    json!({"query": format!("select:{name}"), "max_results": 1}),
                );
                return vec![search, Step::Call(name.into(), arguments)];
            }
            Codex => return vec![Step::Script(format!("text(await tools.{name}({arguments}));"))],
            Opencode2 => {
                let code = json!({"code": format!("return await tools.segue.{own}({arguments})")});
                return vec![self.shell("sleep 1"), Step::Call("execute".into(), code)];
            }
            Opencode => format!("segue_{own}"),
            Copilot => format!("segue-{own}"),
            Gemini => format!("mcp_segue_{own}"),
            Pi => name.into(),
        };
        vec![Step::Call(name, arguments)]
    }

    /// The files in its home that point it at the model, and say that the user trusts the project.
    pub(super) fn files(self, model: &str, project: &str) -> Vec<(&'static str, String)> {
        let url = format!("{model}/v1");
        let files = match self {
            Codex => {
                let config = format!(
                    "model_provider = 'mock'\ncheck_for_update_on_startup = false\nsandbox_mode = 'danger-full-access'\n\
                     [analytics]\nenabled = false\n[feedback]\nenabled = false\n[features]\nremote_plugin = false\n\
                     [model_providers.mock]\nname = 'mock'\nbase_url = '{url}'\nenv_key = 'MOCK_KEY'\nwire_api = 'responses'\n\
                     request_max_retries = 0\nstream_max_retries = 0\n[projects.'{project}']\ntrust_level = 'trusted'\n"
                );
                return vec![(".codex/config.toml", config)];
            }
            Claude => vec![
                (
                    ".claude/settings.json",
                    json!({"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash"]}}),
                ),
                (
                    ".claude.json",
                    json!({
                        "hasCompletedOnboarding": true,
                        "customApiKeyResponses": {"approved": [&KEY[KEY.len() - 20..]]},
                        "projects": {project: {"hasTrustDialogAccepted": true}},
                    }),
                ),
            ],
            Opencode | Opencode2 => {
                let models = json!({"mock-1": {"limit": {"context": 128_000, "output": 8000}}});
                let mock = json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url, "apiKey": KEY}, "models": models});
                let config = json!({"model": "mock/mock-1", "share": "disabled", "enabled_providers": ["mock"], "provider": {"mock": mock}});
                vec![(".config/opencode/opencode.json", config)]
            }
            Copilot => vec![(".copilot/config.json", json!({"trustedFolders": [project]}))],
            Gemini => {
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "privacy": {"usageStatisticsEnabled": false},
                    "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
                });
                vec![
                    (".gemini/settings.json", settings),
                    (".gemini/trustedFolders.json", json!({project: "TRUST_FOLDER"})),
                ]
            }
            Pi => {
                let mock = json!({"baseUrl": url, "api": "openai-completions", "apiKey": KEY, "models": [{"id": "mock-1"}]});
                vec![
                    (".pi/agent/models.json", json!({"providers": {"mock": mock}})),
                    (
                        ".pi/agent/settings.json",
                        json!({"defaultProvider": "mock", "defaultModel": "mock-1"}),
                    ),
                    (".pi/agent/trust.json", json!({project: true})),
                ]
            }
        };
        files.into_iter().map(|(path, value)| (path, value.to_string())).collect()
    }

    /// The variables that do the rest, and keep it off the network.
    pub(super) fn variables(self, model: &str) -> Vec<(&'static str, String)> {
        let url = format!("{model}/v1");
        let (switches, values): (&[&str], &[(&str, &str)]) = match self {
            Claude => (
                &[
                    "DISABLE_AUTOUPDATER",
                    "DISABLE_TELEMETRY",
                    "DISABLE_ERROR_REPORTING",
                    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
                    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
                ],
                &[
                    ("ANTHROPIC_API_KEY", KEY),
                    ("ANTHROPIC_BASE_URL", model),
                    ("CLAUDE_CODE_MAX_RETRIES", "0"),
                ],
            ),
            Codex => (&[], &[("MOCK_KEY", KEY)]),
            Opencode | Opencode2 => (
                &[
                    "OPENCODE_DISABLE_AUTOUPDATE",
                    "OPENCODE_DISABLE_MODELS_FETCH",
                    "OPENCODE_DISABLE_LSP_DOWNLOAD",
                    "OPENCODE_DISABLE_DEFAULT_PLUGINS",
                ],
                &[("npm_config_offline", "true")],
            ),
            Copilot => (
                &[],
                &[
                    ("COPILOT_OFFLINE", "true"),
                    ("COPILOT_AUTO_UPDATE", "false"),
                    ("COPILOT_MODEL", "mock-1"),
                    ("COPILOT_PROVIDER_BASE_URL", &url),
                    ("COPILOT_PROVIDER_API_KEY", KEY),
                ],
            ),
            Gemini => (
                &[],
                &[
                    ("GEMINI_API_KEY", KEY),
                    ("GOOGLE_GEMINI_BASE_URL", model),
                    ("GEMINI_MODEL", "gemini-2.5-pro"),
                    ("GEMINI_CLI_NO_RELAUNCH", "true"),
                ],
            ),
            Pi => (&["PI_OFFLINE", "PI_SKIP_VERSION_CHECK"], &[("PI_TELEMETRY", "0")]),
        };
        let switches = switches.iter().map(|name| (*name, "1"));
        switches
            .chain(values.iter().copied())
            .map(|(name, value)| (name, value.to_owned()))
            .collect()
    }
}

/// The PATH, with a Node that is new enough for Pi. If the one there is not, it comes from conda-forge.
pub(super) fn path_with_node(agents: &Path) -> Result<Vec<PathBuf>> {
    const IS_NEW: &str = "const [major, minor] = process.versions.node.split('.').map(Number); process.exit(major * 100 + minor >= 2219 ? 0 : 1)";
    let own = agents.join("node");
    if !own.join("bin/node").exists()
        && !Command::new("node").args(["-e", IS_NEW]).status().is_ok_and(|status| status.success())
    {
        let mut create = Command::new("micromamba");
        let status = create
            .args(["create", "-y", "-q", "-c", "conda-forge", "nodejs>=22.19", "-p"])
            .arg(&own)
            .status();
        ensure!(
            status.is_ok_and(|status| status.success()),
            "Pi needs Node 22.19 or later; install that, or micromamba"
        );
    }
    Ok([own.join("bin")]
        .into_iter()
        .chain(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()))
        .collect())
}
