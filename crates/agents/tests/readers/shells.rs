//! Whose shell a command runs in.

use segue_agents::{AGENTS, Environment, is_in_shell};

/// The agents that take a shell with these variables for their own.
fn owners(variables: &[(&str, &str)]) -> Vec<&'static str> {
    let variables = variables.iter().map(|(name, value)| (name.into(), value.into())).collect();
    let environment = Environment { variables, has_terminal: true, ..Environment::default() };
    let running = AGENTS.iter().filter(|agent| agent.is_running_this(&environment));
    let owners = Vec::from_iter(running.map(|agent| agent.name));
    assert_eq!(is_in_shell(&environment), !owners.is_empty());
    owners
}

#[test]
fn each_agents_shell_is_recognised() {
    for (agent, variable) in [
        ("claude", "CLAUDE_CODE_SESSION_ID"),
        ("claude", "CLAUDE_CODE_CHILD_SESSION"),
        ("codex", "CODEX_THREAD_ID"),
        ("codex", "CODEX_SANDBOX"),
        ("pi", "PI_CODING_AGENT"),
        ("opencode", "OPENCODE"),
        ("copilot", "COPILOT_CLI"),
        ("gemini", "GEMINI_CLI"),
        ("cursor", "CURSOR_AGENT"),
        ("vscode", "COPILOT_AGENT"),
        ("antigravity", "ANTIGRAVITY_AGENT"),
        ("antigravity", "ANTIGRAVITY_CONVERSATION_ID"),
        ("kiro", "KIRO_SESSION_ID"),
    ] {
        assert_eq!(owners(&[(variable, "1")]), [agent]);
    }
}

#[test]
fn every_agent_that_calls_segue_has_a_shell_that_is_recognised() {
    for agent in AGENTS.iter().filter(|agent| agent.hooks.is_some()) {
        assert!(agent.shell_markers().next().is_some(), "{agent:?}");
    }
}

#[test]
fn an_editors_terminal_and_the_users_own_exports_are_the_users() {
    let variables = [
        ("TERM_PROGRAM", "vscode"),
        ("CURSOR_TRACE_ID", "7f3a"),
        ("CLAUDECODE", "1"),
        ("ANTIGRAVITY_CLI_ALIAS", "agy"),
        ("CHIRP_SESSION_ID", "7f3a"),
        ("AI_AGENT", "copilot"),
        ("COPILOT_MODEL", "gpt-5"),
        ("CODEX_HOME", "/home/dev/.codex"),
        ("PI_CODING_AGENT_DIR", "/home/dev/.pi"),
        ("GEMINI_CLI", ""),
    ];
    assert_eq!(owners(&variables), [""; 0]);
}

#[test]
fn a_variable_that_the_users_terminal_has_too_counts_without_a_terminal() {
    let variables = [("CLAUDECODE".into(), "1".into())].into_iter().collect();
    assert!(is_in_shell(&Environment { variables, has_terminal: false, ..Environment::default() }));
}
