//! Each agent is started in its own interface, with no setup, and with its permissions as they come.

use anyhow::{Result, ensure};
use serde_json::json;

use super::cast::Agent::{self, Codex, Gemini, Opencode2};
use super::model::Step;
use super::stage::Stage;
use super::terminal::Terminal;
use super::{REQUEST, RULE, TESTS, continues_with_the_rule};

const REPLY: &str = "Taken over.";

pub(super) fn a_handoff_arrives_whole_and_unseen(
    stage: &Stage,
    first: Agent,
    second: Agent,
) -> Result<()> {
    // No other run of this suite has that in a process's arguments. The line is one that agents cut in a file.
    let marker = format!("Voucher{}", std::process::id());
    let details = String::from_iter((0..200).map(|number| format!(" then {marker}-{number},")));
    let prompt =
        format!("{RULE} {REQUEST} Look at the vouchers,{details} and at @private.txt last.");
    stage.prompt(first, &prompt, &[first.shell(TESTS), Step::Limit])?;
    stage.write("shop/private.txt", "walrus\n")?;
    let handoff = stage.run("segue", &["handoff"])?;
    ensure!(handoff.lines().any(|line| line.len() > 2000), "the handoff has no long line");

    let (extra, mut script): (&[&str], _) = match second {
        // The suite's configuration turns the sandbox off.
        Codex => (&["--no-daemon", "--sandbox", "read-only"], vec![Step::Depending(codex_reads)]),
        Opencode2 => (&["--standalone"], vec![Step::Depending(opencode_reads)]),
        _ => (&[], Vec::new()),
    };
    let reads = script.len();
    script.push(Step::Say(REPLY));
    stage.model.follow(&script);
    let printed =
        stage.run("segue", &[&["handoff", "--to", second.name(), "--"], extra].concat())?;
    let terminal = Terminal::start(stage, printed.trim_end())?;
    // Nothing has been typed, so nothing was asked on the way.
    terminal.wait_for("the model's reply", |screen| screen.contains(REPLY))?;

    // Lines may have been wrapped, numbered by a tool that reads files, or escaped.
    let words = |text: &str| {
        let text = text.replace("\\@", "@");
        let is_number = |word: &&str| word.trim_end_matches(':').parse::<u32>().is_ok();
        Vec::from_iter(text.split_whitespace().filter(|word| !is_number(word))).join(" ")
    };
    let received = words(&stage.model.received()[reads]);
    for line in handoff.lines() {
        ensure!(received.contains(&words(line)), "the model did not get {line:?}");
    }
    ensure!(!received.contains("walrus"), "a file that the handoff mentions was sent");
    let processes = stage.run("ps", &["-e", "-ww", "-o", "args"])?;
    ensure!(!processes.contains(&marker), "the handoff is in the list of processes");

    if second == Gemini {
        terminal.wait_for("the question of trust", |screen| screen.contains("Do you trust"))?;
        terminal.press("Enter")?;
        terminal.wait_for("the question to go", |screen| !screen.contains("Do you trust"))?;
    }
    terminal.press("keyboard")?;
    terminal.wait_for("what was typed", |screen| screen.contains("keyboard"))?;

    let successor = format!("{}:last", second.name());
    let next = || stage.run("segue", &["handoff", &successor, "--json"]).unwrap_or_default();
    terminal.wait_for("the reply in the transcript", |_| next().contains(REPLY))?;
    continues_with_the_rule(stage, first)?;
    let typed = stage.run("segue", &["show", &successor, "--json"])?;
    ensure!(!typed.contains(r#""kind":"human""#), "segue's words pass for the user's in {typed}");
    Ok(())
}

fn codex_reads(request: &str) -> Step {
    Codex.shell(&format!("cat '{}'", named_file(request)))
}

fn opencode_reads(request: &str) -> Step {
    Step::Call("read".into(), json!({"path": named_file(request)}))
}

/// The file that segue's prompt names.
fn named_file(request: &str) -> &str {
    let rest = request.split_once("Read all of \"").map_or("", |(_, rest)| rest);
    rest.split('"').next().unwrap_or_default()
}
