//! Tests the wiring by running it, and says how to repair what fails.

use std::path::Path;

use jiff::SignedDuration;
use schemars::JsonSchema;
use segue_agents::{Agent, Part, SettingScope, Site};
use segue_config::Invocation;
use segue_history::activity::heartbeats;
use segue_history::{History, Result, View};
use segue_session::Schema;
use segue_session::text::counted;
use serde::Serialize;

use crate::context::Context;
use crate::hook_log::{HookLog, hooks_are_off};
use crate::probe;
use crate::requirements::{runs_segue, wirable_agents};
use crate::setup::wrongly_ignored;
use crate::status::{AgentWiring, WiringMode, status_in};

/// How long a problem in the hooks' log is held against them.
const RECENT: SignedDuration = SignedDuration::from_hours(24);

/// The outcome of all checks.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Diagnosis {
    /// No check failed.
    pub healthy: bool,
    pub checks: Vec<Check>,
}

impl Schema for Diagnosis {
    const NAME: &'static str = "segue.doctor/1";
}

/// The outcome of one check.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Check {
    /// "project", "store", "log" or an agent.
    pub about: &'static str,
    /// "ok", "warning" or "failed".
    pub result: &'static str,
    pub message: String,
    pub fix: Option<String>,
}

/// Checks the project, the store, each agent and the hooks' log. `program` is the segue binary.
pub fn doctor(history: &History, program: &Path) -> Result<Diagnosis> {
    let view = history.view();
    let context = Context::open(&view.invocation, program)?;
    let wiring = status_in(&context)?;
    let mut diagnosis = Diagnosis { healthy: true, checks: Vec::new() };
    diagnosis.check_project(view, &wiring.project);
    diagnosis.check_ignored(&context);
    diagnosis.check_store(history);
    for ((agent, _), status) in wirable_agents().zip(&wiring.agents) {
        if diagnosis.check_is_wired(status) {
            diagnosis.check_files(status);
            diagnosis.check_part(&context, agent, status, Part::Hooks);
            diagnosis.check_part(&context, agent, status, Part::Mcp);
            diagnosis.note_last_hook(view, agent);
        }
    }
    diagnosis.check_log(&view.invocation);
    Ok(diagnosis)
}

impl Diagnosis {
    fn check_project(&mut self, view: &View, project: &str) {
        match view.require_enabled() {
            Ok(()) => self.ok("project", format!("{project} is enabled")),
            Err(error) => self.failed(
                "project",
                error,
                "Run `segue setup`, and see that the project is not excluded.",
            ),
        }
        if hooks_are_off(&view.invocation.environment) {
            self.failed("project", "SEGUE_OFF is set, so hooks are silent", "Unset it.");
        }
    }

    fn check_ignored(&mut self, context: &Context<'_>) {
        for path in wrongly_ignored(context) {
            self.failed(
                "project",
                format!("an earlier setup has git ignore {path}, so a merge may overwrite your settings in it"),
                "Run `segue setup`.",
            );
        }
    }

    fn check_store(&mut self, history: &History) {
        match history.with_store(|| Ok(history.store_to_write()?.names()?)) {
            Ok(_) => {
                self.ok("store", format!("{} can be written", history.view().folder().0.display()))
            }
            Err(error) => self.failed("store", &error, error.hint().unwrap_or_default()),
        }
    }

    /// Returns whether the agent has wiring to be checked. If not, it says why.
    fn check_is_wired(&mut self, status: &AgentWiring) -> bool {
        let name = status.agent;
        // Agents share files of instructions and skills, which says nothing of one that is not there.
        let has_own_part =
            status.in_place.iter().any(|(part, _)| status.installed || runs_segue(*part));
        if status.mode == WiringMode::Off {
            self.ok(name, "it was disconnected");
        } else if has_own_part || !status.drift.is_empty() || status.plugin {
            return true;
        } else if status.installed {
            self.warning(name, "it is installed, and not wired here", run_setup(name));
        } else {
            self.ok(name, "it is not installed");
        }
        false
    }

    fn check_files(&mut self, status: &AgentWiring) {
        let name = status.agent;
        for drift in &status.drift {
            let fix = format!(
                "{} Add --user if the file is outside the project; repair it first if it does not parse.",
                run_setup(name)
            );
            self.failed(name, drift, fix);
        }
        for step in &status.steps {
            self.failed(name, "it needs something that only you can do", step);
        }
    }

    /// Runs the agent's hook or MCP server as segue would write it, and never a command from a file.
    fn check_part(
        &mut self,
        context: &Context<'_>,
        agent: &Agent,
        status: &AgentWiring,
        part: Part,
    ) {
        let name = agent.name;
        let what = if part == Part::Hooks { "hook" } else { "MCP server" };
        let scope = match status.in_place.iter().find(|(found, _)| *found == part) {
            Some((_, scope)) => *scope,
            // A plugin calls segue by name, as the shared files do.
            None if status.plugin => SettingScope::Shared,
            None => {
                let fix =
                    format!("{} If git tracks its files, add --shared or --user.", run_setup(name));
                return self.warning(
                    name,
                    format!("its {what} is missing, or calls another segue"),
                    fix,
                );
            }
        };
        if !context.invocation.is_enabled() {
            return;
        }
        let site = context.site(scope);
        let answered = if part == Part::Hooks {
            probe::hook(&site.hook_line(agent), site.root, site.environment)
        } else {
            // The private form passes on this run's variables, which say where the store is.
            let program =
                if scope == SettingScope::Shared { Path::new("segue") } else { site.program };
            let server = Site { scope: SettingScope::Private, program, ..site }.server();
            probe::server(&server, site.root, site.environment)
        };
        match answered {
            Ok(time) => self.ok(name, format!("its {what} answered in {} ms", time.as_millis())),
            Err(cause) => {
                let fix = if scope == SettingScope::Shared {
                    "Put segue on the PATH.".into()
                } else {
                    run_setup(name)
                };
                self.failed(name, format!("its {what} does not work: {cause}"), fix);
            }
        }
    }

    fn note_last_hook(&mut self, view: &View, agent: &Agent) {
        let heartbeats = heartbeats(view);
        if let Some(last) =
            heartbeats.iter().find(|heartbeat| heartbeat.session.agent() == agent.name)
        {
            self.ok(
                agent.name,
                format!("it last started or ended a session through its hooks at {:.0}", last.time),
            );
        }
    }

    fn check_log(&mut self, invocation: &Invocation) {
        let log = HookLog::new(&invocation.folders);
        let mut problems = log.problems();
        problems.retain(|problem| invocation.now.duration_since(problem.time) < RECENT);
        let Some(last) = problems.last() else {
            return self.ok("log", "hooks have logged no problem in the last day");
        };
        let count = counted(problems.len(), "problem");
        self.warning(
            "log",
            format!(
                "hooks logged {count} in the last day, the latest at {}: {}",
                last.time, last.message
            ),
            format!("See {}, which you may delete.", log.path().display()),
        );
    }

    fn ok(&mut self, about: &'static str, message: impl ToString) {
        self.checks.push(Check { about, result: "ok", message: message.to_string(), fix: None });
    }

    fn warning(&mut self, about: &'static str, message: impl ToString, fix: impl ToString) {
        let fix = Some(fix.to_string());
        self.checks.push(Check { about, result: "warning", message: message.to_string(), fix });
    }

    fn failed(&mut self, about: &'static str, message: impl ToString, fix: impl ToString) {
        let fix = Some(fix.to_string());
        self.checks.push(Check { about, result: "failed", message: message.to_string(), fix });
        self.healthy = false;
    }
}

fn run_setup(agent: &str) -> String {
    format!("Run `segue setup {agent}`.")
}
