//! Runs a hook or the MCP server as an agent would, and listens for the answer.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use segue_agents::{Environment, PROBE_EVENT};
use serde_json::{Value, json};

const TIMEOUT: Duration = Duration::from_secs(10);

/// The variables that every agent passes on to an MCP server.
const INHERITED_VARIABLES: [&str; 3] = ["HOME", "PATH", "SystemRoot"];

/// The ids of the two requests to the server.
const INITIALIZE: u32 = 1;
const CALL: u32 = 2;

/// How long the answer took, or what went wrong.
type Outcome = Result<Duration, String>;

/// Runs a hook's line in a shell.
pub(crate) fn hook(line: &str, root: &Path, environment: &Environment) -> Outcome {
    let mut command = Command::new("sh");
    command.arg("-c").arg(line).env_clear().envs(&environment.variables).current_dir(root);
    let input = json!({"hook_event_name": PROBE_EVENT, "session_id": "probe", "cwd": root.to_string_lossy()});
    let start = Instant::now();
    let mut child = spawn(command, &[input])?;
    // A hook reads to the end of its input. A server would stop there, so its input stays open.
    child.stdin = None;
    expect_answer(child, start, |answer| answer.to_string().contains(PROBE_EVENT))
}

/// Starts the server that an MCP entry describes, and calls one of its tools.
pub(crate) fn server(entry: &Value, root: &Path, environment: &Environment) -> Outcome {
    let mut command = Command::new(entry["command"].as_str().unwrap_or_default());
    command.args(entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str));
    command.env_clear().current_dir(root);
    for name in INHERITED_VARIABLES {
        if let Some(value) = environment.variable(name) {
            command.env(name, value);
        }
    }
    for (name, value) in entry["env"].as_object().into_iter().flatten() {
        if let Some(value) = value.as_str() {
            command.env(name, value);
        }
    }
    let client = json!({
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "segue-doctor", "version": "1"},
    });
    let call = json!({"name": "sessions", "arguments": {}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": INITIALIZE, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": CALL, "method": "tools/call", "params": call}),
    ];
    let start = Instant::now();
    expect_answer(spawn(command, &messages)?, start, |answer| {
        answer["id"] == CALL
            && answer["result"]["content"].is_array()
            && answer["result"]["isError"] != true
    })
}

/// Starts a program, and writes each message to it as a line.
fn spawn(mut command: Command, messages: &[Value]) -> Result<Child, String> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().map_err(|error| format!("it cannot be started: {error}"))?;
    let input = child.stdin.as_mut().expect("it is piped");
    for message in messages {
        // A program that is not there reads nothing, and is found out by giving no answer.
        let _ = writeln!(input, "{message}");
    }
    Ok(child)
}

/// Waits for the program's answer, and ends the program.
fn expect_answer(mut child: Child, start: Instant, is_right: fn(&Value) -> bool) -> Outcome {
    let output = child.stdout.take().expect("it is piped");
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(first_answer(output)));
    let answer = receiver.recv_timeout(TIMEOUT);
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

/// The first line of JSON that is not the reply to `initialize`.
fn first_answer(output: ChildStdout) -> Option<Value> {
    let lines = BufReader::new(output).lines().map_while(Result::ok);
    let mut answers = lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok());
    answers.find(|answer| answer["id"] != INITIALIZE)
}
