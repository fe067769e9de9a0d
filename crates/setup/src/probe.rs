//! Runs a hook or the MCP server as an agent would, and listens for the answer.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use segue_agents::{Environment, PROBE_EVENT};
use serde_json::{Value, json};

const TIMEOUT: Duration = Duration::from_secs(10);

/// How long it took, or what went wrong.
pub(super) type Probed = Result<Duration, String>;

pub(super) fn hook(line: &str, root: &Path, environment: &Environment) -> Probed {
    let mut command = Command::new("sh");
    command.arg("-c").arg(line).env_clear().envs(&environment.variables);
    let input = json!({"hook_event_name": PROBE_EVENT, "session_id": "probe", "cwd": root.to_string_lossy()});
    converse(command.current_dir(root), &[input], |answer| answer.to_string().contains(PROBE_EVENT))
}

/// `server` is its entry. It gets only the variables that every agent passes on.
pub(super) fn server(server: &Value, root: &Path, environment: &Environment) -> Probed {
    let mut command = Command::new(server["command"].as_str().unwrap_or_default());
    command
        .args(server["args"].as_array().into_iter().flatten().filter_map(Value::as_str))
        .env_clear();
    command.envs(
        ["HOME", "PATH", "SystemRoot"]
            .into_iter()
            .filter_map(|name| Some((name, environment.variable(name)?))),
    );
    command.envs(
        server["env"]
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(name, value)| Some((name, value.as_str()?))),
    );
    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "segue-doctor", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "sessions", "arguments": {}}}),
    ];
    converse(command.current_dir(root), &messages, |answer| {
        answer["id"] == 2
            && answer["result"]["content"].is_array()
            && answer["result"]["isError"] != true
    })
}

fn converse(command: &mut Command, messages: &[Value], is_right: fn(&Value) -> bool) -> Probed {
    let start = Instant::now();
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut child = child.map_err(|error| format!("it cannot be started: {error}"))?;
    let (mut input, output) = (child.stdin.take(), child.stdout.take().expect("it is piped"));
    // A program that is not there reads nothing, which shows below.
    let _ = input
        .iter_mut()
        .try_for_each(|input| messages.iter().try_for_each(|message| writeln!(input, "{message}")));
    // A hook reads to the end of its input, and a server stops there.
    input.take_if(|_| messages.len() == 1);
    let (sender, answers) = mpsc::channel();
    std::thread::spawn(move || {
        let mut answers = BufReader::new(output)
            .lines()
            .map_while(Result::ok)
            .filter_map(|line| serde_json::from_str::<Value>(&line).ok());
        let _ = sender.send(answers.find(|answer| answer["id"] != 1));
    });
    let answer = answers.recv_timeout(TIMEOUT);
    let _ = child.kill().and_then(|()| child.wait());
    match answer {
        Ok(Some(answer)) if is_right(&answer) => Ok(start.elapsed()),
        Ok(Some(answer)) => Err(format!(
            "it answered {}",
            answer.pointer("/result/content/0/text").unwrap_or(&answer)
        )),
        Ok(None) => Err("it gave no answer".into()),
        Err(_) => Err(format!("it did not answer within {} s", TIMEOUT.as_secs())),
    }
}
