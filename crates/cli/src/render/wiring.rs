//! How each agent is wired in a project.

use std::io::{self, Write};

use segue_setup::{AgentWiring, WiringMode, WiringStatus};

use crate::terminal::{ALERT, line};

pub(crate) fn write(wiring: &WiringStatus, out: &mut impl Write) -> io::Result<()> {
    let state = if wiring.enabled {
        "enabled"
    } else {
        "not enabled; `segue setup` makes agents use segue here"
    };
    writeln!(out, "Project: {} ({state})", line(&wiring.project))?;
    for agent in &wiring.agents {
        if !agent.installed && agent.mode == WiringMode::None {
            continue;
        }
        let plugin = if agent.plugin { " (has the plugin)" } else { "" };
        writeln!(out, "  {}: {}{plugin}", agent.agent, mode(agent))?;
        for drift in &agent.drift {
            writeln!(out, "    {ALERT}Drift:{ALERT:#} {}", line(drift))?;
        }
        for step in &agent.steps {
            writeln!(out, "    {ALERT}To do:{ALERT:#} {}", line(step))?;
        }
    }
    out.flush()
}

pub(crate) fn mode(agent: &AgentWiring) -> &'static str {
    match agent.mode {
        WiringMode::Hooks if agent.has_mcp() => "hooks and MCP",
        WiringMode::Hooks => "hooks, no MCP",
        WiringMode::Mcp => "MCP, no hooks",
        WiringMode::Instructions => "instructions only",
        WiringMode::Off => "disconnected",
        WiringMode::None => "not wired",
    }
}
