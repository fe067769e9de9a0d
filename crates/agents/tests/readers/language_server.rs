//! This test runs itself a second time, under the name of Antigravity's server and in a temporary home.

#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::Arc;

use segue_agents::Environment;
use serde_json::json;

use crate::{Home, read};

const NAME: &str =
    "language_server::it_is_asked_only_if_the_user_allows_it_and_it_runs_for_this_home";
const TOKEN: &str = "made-up-token";

fn serve() -> std::io::Result<()> {
    let identity = rcgen::generate_simple_self_signed(["localhost".into()]).expect("it can sign");
    let key = rustls::pki_types::PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    #[expect(deprecated, reason = "there is only one provider")]
    let config = rustls::ServerConfig::builder()
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.der().clone()], key.into());
    let config = Arc::new(config.expect("the key fits"));
    let listener = TcpListener::bind("127.0.0.1:0")?;
    writeln!(std::io::stderr(), "listening")?;
    for socket in listener.incoming() {
        let connection = rustls::ServerConnection::new(config.clone()).expect("it starts");
        let mut stream = BufReader::new(rustls::StreamOwned::new(connection, socket?));
        let mut request = Vec::new();
        stream.read_until(b'}', &mut request)?;
        let request = String::from_utf8_lossy(&request);
        assert!(request.contains(&format!("x-codeium-csrf-token: {TOKEN}")), "{request}");
        let answer = if request.contains("/GetCascadeTrajectorySteps ") {
            let call =
                json!({"name": "run_command", "argumentsJson": r#"{"CommandLine": "make"}"#});
            json!({"steps": [
                {"type": "CORTEX_STEP_TYPE_USER_INPUT", "userInput": {"userResponse": "Fix it."}},
                {"type": "CORTEX_STEP_TYPE_PLANNER_RESPONSE", "plannerResponse": {"toolCalls": [call]}},
                {"type": "CORTEX_STEP_TYPE_RUN_COMMAND", "runCommand": {"combinedOutput": {"full": "Built."}}},
            ]})
        } else {
            json!({"trajectorySummaries": {"c1": {"workspaces": [{"workspaceFolderAbsoluteUri": "file:///w/app"}]}}})
        };
        write!(
            stream.get_mut(),
            "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{answer}",
            answer.to_string().len()
        )?;
        stream.get_mut().flush()?;
    }
    Ok(())
}

#[test]
fn it_is_asked_only_if_the_user_allows_it_and_it_runs_for_this_home() {
    if std::env::args().any(|argument| argument == TOKEN) {
        return serve().unwrap();
    }
    let home = Home::new();
    let other = Home::new();
    let program = home.path("language_server_mock");
    std::os::unix::fs::symlink(std::env::current_exe().unwrap(), &program).unwrap();
    let mut command = Command::new(program);
    command
        .args(["--exact", NAME, "--", "--csrf_token", TOKEN])
        .env_clear()
        .env("HOME", home.0.path());
    let mut server = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(server.stderr.as_mut().unwrap()).lines().next();

    let outcomes = std::panic::catch_unwind(|| {
        [(&home, vec!["antigravity"]), (&home, vec![]), (&other, vec!["antigravity"])].map(
            |(home, may_ask)| {
                home.write(".gemini/antigravity/conversations/c1.pb", "\u{1}");
                let found = crate::discover(&Environment { may_ask, ..home.environment() }, &[]);
                let (events, parsed) = read(&found.transcripts[0]);
                events + &parsed.header.cwd.unwrap_or_default()
            },
        )
    });
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_eq!(
        outcomes.unwrap(),
        ["1 human Prompt Fix it.\n2 call $ make\n3 result (ok) Built.\n/w/app", "", ""]
    );
}
