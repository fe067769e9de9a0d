//! Writes `docs/agents.md` from the agents' descriptions.

use std::collections::BTreeSet;
use std::path::Path;

use segue_core::{AGENTS, Agent, Checked, Environment, SettingScope, Site};

const OPENING: &str = "# Agents

This page is generated from the agents' descriptions. [Formats](formats.md) says how each store is read, [Setup](setup.md)
how files are edited, and [Adding an agent](adding-an-agent.md) what a description holds.

Each part says what it was verified against: the real **program**, run on Linux against a scripted model; real
**samples** that the program wrote; or **docs** alone, which are its makers' and other readers' descriptions.

Paths are those of Linux. An editor's `User` folder is looked for in `~/.config`, `~/Library/Application Support` and
`%APPDATA%`, in its server's folder on a remote host, and from WSL in the profiles on Windows. More stores can be named in
[the configuration](configuration.md#settings).

A command counts as an agent's if it has any of the variables by which that agent's shell is recognised, and otherwise as
yours. `CLAUDECODE` counts only where the command has no terminal, since editors set it in yours too.
`CURSOR_TRACE_ID`, `TERM_PROGRAM` and `AI_AGENT` do not count, since editors set them in your own
terminal or people export them. Kiro's editor is not known to set any other, so only its CLI is recognised. Xirp runs
one of the other agents, whose variables count.
";

fn verified(checked: Checked) -> String {
    match checked {
        Checked::Program(version) => format!("program {version}"),
        Checked::Samples => "samples".into(),
        Checked::Docs => "docs".into(),
    }
}

fn code<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| format!("`{}`", item.as_ref().replace('\\', "/"))))
        .join(", ")
}

fn section(agent: &Agent) -> String {
    let mut text =
        format!("\n## {}: `{}`\n\nFound in: {}.", agent.title, agent.name, agent.usual_roots);
    if !agent.variables.is_empty() {
        text += &format!(" Moved by {}.", code(agent.variables));
    }
    text += "\n\n| Read | Where | Verified against |\n|---|---|---|\n";
    for format in agent.formats {
        text += &format!(
            "| {} | {} | {} |\n",
            format.name,
            code(format.locations),
            verified(format.checked)
        );
    }
    if let Some((wiring, hooks)) = agent.wiring.as_ref().zip(agent.hooks.as_ref()) {
        text += &format!(
            "\nWiring, verified against {}. Hooks: {}.\n",
            verified(wiring.checked),
            code(hooks.events.iter().map(|event| event.name))
        );
        text += "\n| Written | Hooks and MCP | Instructions | Skills |\n|---|---|---|---|\n";
        let environment = Environment { home: "~".into(), ..Environment::default() };
        for (scope, name) in [
            (SettingScope::Private, "By default"),
            (SettingScope::Shared, "`--shared`"),
            (SettingScope::User, "`--user`"),
        ] {
            let site = Site {
                environment: &environment,
                root: Path::new("/project"),
                scope,
                program: Path::new("segue"),
            };
            let shown = |path: &Path| {
                path.strip_prefix(site.root).unwrap_or(path).to_string_lossy().into_owned()
            };
            let files: BTreeSet<String> =
                (wiring.settings)(&site).iter().map(|setting| shown(&setting.file)).collect();
            let instructions =
                (wiring.instructions)(&site).map(|instructions| shown(&instructions.file));
            text += &format!(
                "| {name} | {} | {} | {} |\n",
                code(files),
                code(instructions),
                code([shown(&(wiring.skills)(&site)[0])])
            );
        }
        text.extend(wiring.note.map(|note| format!("\n{note}\n")));
    }
    // The suite that runs a program covers its wiring, its launch and its shell.
    let checked = match agent.wiring.as_ref().map(|wiring| wiring.checked) {
        Some(program @ Checked::Program(_)) => program,
        _ => Checked::Docs,
    };
    if let Some(launch) = &agent.launch {
        text += &format!("\n`--to {}` starts `{}`", agent.name, launch.programs[0]);
        text.extend(
            launch
                .chat
                .map(|chat| format!(", or without that program copies the handoff for {chat}")),
        );
        text += &format!(". {} Verified against {}.\n", launch.route, verified(checked));
    }
    let markers = code(agent.shell_markers());
    if !markers.is_empty() {
        text += &format!(
            "\nIts shell is recognised by {markers}. Verified against {}.\n",
            verified(checked)
        );
    }
    text
}

#[test]
fn the_page_of_agents_is_their_descriptions() {
    let sections = AGENTS.into_iter().filter(|agent| !agent.usual_roots.is_empty()).map(section);
    crate::docs::check("docs/agents.md", &(OPENING.to_owned() + &sections.collect::<String>()));
}
