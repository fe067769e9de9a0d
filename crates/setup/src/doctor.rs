//! Tests the wiring by running it, and says how to mend what fails.

use std::path::Path;

use jiff::SignedDuration;
use schemars::JsonSchema;
use segue_agents::{Agent, Part, Reach};
use segue_session::text::counted;
use serde::Serialize;

use crate::hook_log::{HookLog, hooks_are_off};
use crate::install::kept::lasting_path;
use crate::probe;
use crate::survey::wiring_status;
use crate::survey::{AgentWiring, WiringMode};
use crate::wiring::wirable;
use segue_history::History;
use segue_history::Result;
use segue_history::View;
use segue_session::Schema;

/// What hooks logged longer ago is not held against them.
const RECENT: SignedDuration = SignedDuration::from_hours(24);

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Diagnosis {
    /// No check failed.
    pub healthy: bool,
    pub checks: Vec<Check>,
}

impl Schema for Diagnosis {
    const NAME: &'static str = "segue.doctor/1";
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Check {
    /// "project", "store", "log" or an agent.
    pub about: &'static str,
    /// "ok", "warning" or "failed".
    pub result: &'static str,
    pub message: String,
    pub fix: Option<String>,
}

/// `program` is the segue binary.
pub fn doctor(history: &History, program: &Path) -> Result<Diagnosis> {
    let view = history.view();
    let (wiring, mut found) = (wiring_status(view, program)?, Diagnosis::default());
    match view.require_enabled() {
        Ok(()) => found.ok("project", format!("{} is enabled", wiring.project)),
        Err(error) => found.failed(
            "project",
            error,
            "Run `segue setup`, and see that the project is not excluded.",
        ),
    }
    if hooks_are_off(&view.invocation.environment) {
        found.failed("project", "SEGUE_OFF is set, so hooks are silent", "Unset it.");
    }
    match history.with_store(|| history.store_to_write().and_then(|store| Ok(store.names()?))) {
        Ok(_) => found.ok("store", format!("{} can be written", view.folder().0.display())),
        Err(error) => found.failed("store", &error, error.hint().unwrap_or_default()),
    }
    for ((agent, _), status) in wirable().zip(&wiring.agents) {
        examine(view, agent, status, (program, wiring.enabled), &mut found);
    }
    let log = HookLog::within(&view.folder());
    let mut lines = log.lines();
    lines.retain(|(time, _)| view.invocation.now.duration_since(*time) < RECENT);
    match lines.last() {
        None => found.ok("log", "hooks have logged no problem in the last day"),
        Some((time, last)) => found.add(
            "log",
            "warning",
            format!(
                "hooks logged {} in the last day, the latest at {time}: {last}",
                counted(lines.len(), "problem")
            ),
            Some(format!("See {}, which you may delete.", log.path().display())),
        ),
    }
    Ok(Diagnosis { healthy: found.checks.iter().all(|check| check.result != "failed"), ..found })
}

fn examine(
    view: &View,
    agent: &'static Agent,
    status: &AgentWiring,
    (program, is_enabled): (&Path, bool),
    found: &mut Diagnosis,
) {
    let (name, setup) = (agent.name, format!("Run `segue setup {}`.", agent.name));
    // Agents share files of instructions and skills, which says nothing of one that is not there.
    let is_own =
        |(part, _): &(Part, Reach)| status.installed || matches!(part, Part::Hooks | Part::Mcp);
    let is_unwired =
        !status.in_place.iter().any(is_own) && status.drift.is_empty() && !status.plugin;
    match status.mode {
        WiringMode::Off => return found.ok(name, "it was disconnected"),
        _ if is_unwired && !status.installed => return found.ok(name, "it is not installed"),
        _ if is_unwired => {
            return found.add(name, "warning", "it is installed, and not wired here", Some(setup));
        }
        _ => {}
    }
    for drift in &status.drift {
        found.failed(name, drift, format!("{setup} Add --user if the file is outside the project; mend it first if it does not parse."));
    }
    for step in &status.steps {
        found.failed(name, "it needs something that only you can do", step);
    }
    // Only what segue itself would write is run, and never a command from a file.
    let (root, program) = (view.invocation.project_root(), lasting_path(view, program));
    for (part, what) in [(Part::Hooks, "hook"), (Part::Mcp, "MCP server")] {
        let reach =
            status.in_place.iter().find(|(found, _)| *found == part).map(|(_, reach)| *reach);
        let Some(reach) = reach.or(status.plugin.then_some(Reach::Shared)) else {
            let fix = format!("{setup} If git tracks its files, add --shared or --user.");
            found.add(name, "warning", format!("no {what} of this segue's is wired"), Some(fix));
            continue;
        };
        let site = crate::wiring::site(view, &root, reach, &program);
        let probed = match part {
            _ if !is_enabled => continue,
            Part::Hooks => probe::hook(&site.hook_line(agent), &root, &view.invocation.environment),
            _ => probe::server(
                &crate::wiring::site(
                    view,
                    &root,
                    Reach::Private,
                    if reach == Reach::Shared { Path::new("segue") } else { &program },
                )
                .server(),
                &root,
                &view.invocation.environment,
            ),
        };
        let fix =
            if reach == Reach::Shared { "Put segue on the PATH.".into() } else { setup.clone() };
        match probed {
            Ok(time) => found.ok(name, format!("its {what} answered in {} ms", time.as_millis())),
            Err(cause) => found.failed(name, format!("its {what} does not work: {cause}"), fix),
        }
    }
    if let Some(last) = view.heartbeats().iter().find(|heartbeat| heartbeat.session.agent() == name)
    {
        found.ok(
            name,
            format!("it last started or ended a session through its hooks at {:.0}", last.time),
        );
    }
}

impl Diagnosis {
    fn ok(&mut self, about: &'static str, message: impl ToString) {
        self.add(about, "ok", message, None);
    }

    fn failed(&mut self, about: &'static str, message: impl ToString, fix: impl ToString) {
        self.add(about, "failed", message, Some(fix.to_string()));
    }

    fn add(
        &mut self,
        about: &'static str,
        result: &'static str,
        message: impl ToString,
        fix: Option<String>,
    ) {
        self.checks.push(Check { about, result, message: message.to_string(), fix });
    }
}
