//! Asks Antigravity's running language server for an encrypted conversation, if the user has allowed that.
//!
//! The server's token is among its arguments. It is sent only to a loopback port that this very process listens on.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use sysinfo::{ProcessRefreshKind, RefreshKind, System, UpdateKind};
use ureq::tls::TlsConfig;

use super::steps::{Status, Step, Steps};
use super::{AGENT, project};
use crate::database::unfamiliar;
use crate::format::{Reads, Signature};
use crate::json::Fields;
use crate::output::{Output, fill};
use crate::{Checked, Environment, Format, Transcript, editor};

pub(super) static FORMAT: Format = Format {
    locations: &["conversations/{id}.pb"],
    describe,
    is_retired: true,
    is_available: |environment: &Environment| {
        environment.may_ask.contains(&AGENT.name)
            && !environment.is_agent_waiting
            && !servers(&environment.home).is_empty()
    },
    ..Format::new(
        "Encrypted conversations, through the language server",
        Checked::Docs,
        Signature::Asked,
        Reads::Whole(read),
    )
};

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ANSWER_BYTES: u64 = 256 << 20;

/// A running language server's port and CSRF token.
struct Server {
    port: u16,
    token: String,
}

/// The language servers that run for this home folder, one for each port.
fn servers(home: &Path) -> Vec<Server> {
    let details =
        ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always).with_environ(UpdateKind::Always);
    let system = System::new_with_specifics(RefreshKind::nothing().with_processes(details));
    let own = ["HOME", "USERPROFILE"]
        .map(|name| std::ffi::OsString::from(format!("{name}={}", home.display())));
    let tokens = system.processes().values().filter_map(|process| {
        let is_own = process.environ().iter().any(|variable| own.contains(variable));
        if !is_own || !process.name().to_string_lossy().starts_with("language_server") {
            return None;
        }
        let mut words = process
            .cmd()
            .iter()
            .filter_map(|word| word.to_str())
            .flat_map(|word| word.splitn(2, '='));
        words
            .find(|word| *word == "--csrf_token")
            .and(words.next())
            .map(|token| (process.pid().as_u32(), token))
    });
    let tokens: Vec<(u32, &str)> = tokens.collect();
    if tokens.is_empty() {
        return Vec::new();
    }
    let mut servers = Vec::new();
    for listener in listeners::get_all().unwrap_or_default() {
        let Some((_, token)) = tokens.iter().find(|(pid, _)| *pid == listener.process.pid) else {
            continue;
        };
        let is_local = listener.socket.ip() == std::net::Ipv4Addr::LOCALHOST
            || listener.socket.ip().is_unspecified();
        let is_listening = listener.protocol == listeners::Protocol::TCP
            && listener.state == listeners::SocketState::Listen;
        if is_local && is_listening {
            servers.push(Server { port: listener.socket.port(), token: (*token).to_owned() });
        }
    }
    servers
}

/// The answer of the first server that has one.
fn ask(conversation: &Path, method: &str, request: &Value) -> io::Result<String> {
    #[expect(
        deprecated,
        reason = "it lacks post-quantum algorithms, and builds with only a C compiler"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    // Its certificate is signed by itself.
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .disable_verification(true);
    let client = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .proxy(None)
        .max_redirects(0)
        .timeout_global(Some(TIMEOUT));
    let client = client.build().new_agent();
    let mut failure = "it is no longer running".to_owned();
    for Server { port, token } in conversation.ancestors().nth(4).map(servers).unwrap_or_default() {
        let post = client.post(format!(
            "https://127.0.0.1:{port}/exa.language_server_pb.LanguageServerService/{method}"
        ));
        let post = post
            .content_type("application/json")
            .header("Connect-Protocol-Version", "1")
            .header("X-Codeium-Csrf-Token", token);
        match post.send(request.to_string()).and_then(|answer| {
            answer.into_body().into_with_config().limit(MAX_ANSWER_BYTES).read_to_string()
        }) {
            Ok(answer) => return Ok(answer),
            Err(error) => failure = error.to_string(),
        }
    }
    Err(io::Error::other(format!("Antigravity's language server did not answer: {failure}")))
}

fn describe(path: &Path, header: &mut segue_session::Header) {
    project::describe(path, header);
    let Some((_, id)) = project::root_and_id(path) else { return };
    let answer = ask(path, "GetAllCascadeTrajectories", &json!({})).unwrap_or_default();
    let summary = Fields::parse(&answer).at("trajectorySummaries", &[id]);
    let workspace = summary
        .list("workspaces")
        .into_iter()
        .chain(summary.object("trajectoryMetadata").list("workspaces"))
        .next();
    fill(&mut header.title, summary.text("summary").as_deref());
    fill(
        &mut header.cwd,
        workspace
            .and_then(|workspace| editor::path_in(&workspace, "workspaceFolderAbsoluteUri"))
            .as_deref(),
    );
}

fn read(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let request = json!({"cascadeId": transcript.name.id(), "startIndex": 0, "endIndex": 1 << 20});
    let answer = ask(&transcript.path, "GetCascadeTrajectorySteps", &request)?;
    let answer = crate::document::parse(&answer)?;
    let mut steps = Steps::default();
    if !answer.has("steps") {
        return Err(unfamiliar("the language server's answer has no steps"));
    }
    for (index, item) in (0..).zip(answer.items("steps")) {
        if let Some(record) = out.record(item.get()) {
            steps.take(index, record.object("metadata").time("createdAt"), step(&record), out);
        }
    }
    Ok(())
}

/// Converts one step of the server's answer, which omits fields whose value is zero.
fn step<'a>(record: &Fields<'a>) -> Step<'a> {
    let status = Status::named(&record.string("status"));
    match record.string("type").trim_start_matches("CORTEX_STEP_TYPE_") {
        "USER_INPUT" => Step::User(record.object("userInput").string("userResponse")),
        "PLANNER_RESPONSE" => {
            let reply = record.object("plannerResponse");
            let call = |call: &Fields<'_>| {
                (call.string("name").into(), call.string("argumentsJson").into())
            };
            Step::Reply(
                reply.first(&["modifiedResponse", "response"]).unwrap_or_default(),
                reply.list("toolCalls").iter().map(call).collect(),
            )
        }
        "RUN_COMMAND" => {
            let command = record.object("runCommand");
            Step::Result(
                status,
                Some(command.get("exitCode").unwrap_or(0)),
                command.object("combinedOutput").string("full"),
            )
        }
        "ERROR_MESSAGE" => {
            Step::Error(record.at("errorMessage", &["error"]).string("userErrorMessage"))
        }
        "CHECKPOINT"
        | "SYSTEM_MESSAGE"
        | "EPHEMERAL_MESSAGE"
        | "CONVERSATION_HISTORY"
        | "KNOWLEDGE_ARTIFACTS" => Step::Empty,
        _ => Step::Result(status, None, "".into()),
    }
}
