//! The real agents against a scripted model. Each scene checks what the model received.

mod backends;
mod cast;
mod launches;
mod memories;
mod model;
mod others;
mod packs;
mod plans;
mod protocols;
mod stage;
mod terminal;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use self::cast::Agent::{self, Claude, Codex, Copilot, Gemini, Opencode, Opencode2, Pi};
use self::model::{SUMMARY, Step};
use self::stage::Stage;
use crate::product::Segue;

const RULE: &str = "Never touch the migrations folder.";
const REQUEST: &str = "Make the discount apply before tax.";
const TESTS: &str = "sh run-tests.sh";

type Scene = fn(&Stage, Agent, Agent) -> Result<()>;

/// Each is played twice, with the agents in either order.
const SCENES: [(&str, Scene); 15] = [
    ("limit", a_limit_is_handed_on),
    ("plan", plans::an_approved_plan_outlasts_two_limits),
    ("compaction", a_compaction_is_made_good),
    ("mcp", tools_answer),
    ("launch", a_launch_carries_the_chain),
    ("terminal", launches::a_handoff_arrives_whole_and_unseen),
    ("shell", its_shell_is_not_the_users),
    ("top-ups", prompts_and_errors_get_earlier_work),
    ("plugin", the_plugin_works_alone_and_with_setup),
    ("shared", shared_and_user_files_work),
    ("worktree", a_linked_worktree_can_be_set_up),
    ("finding", memories::a_finding_crosses_repositories),
    ("distill", memories::a_scripted_run_only_proposes),
    ("pack", packs::work_goes_on_in_another_home),
    ("back end", backends::an_agent_takes_notes_and_leaves_no_trace),
];

/// Each is played with Claude Code first, and each of these second.
const WITH_OTHERS: [(&str, Scene, &[Agent]); 6] = [
    ("brief", others::a_brief_comes_and_the_work_goes_on, &OTHERS),
    ("terminal", launches::a_handoff_arrives_whole_and_unseen, &OTHERS),
    ("shell", its_shell_is_not_the_users, &OTHERS),
    ("top-ups", prompts_and_errors_get_earlier_work, &OTHERS),
    ("shared", shared_and_user_files_work, &OTHERS),
    ("plugin", others::the_plugin_installs, &[Copilot, Gemini]),
];

const OTHERS: [Agent; 5] = [Opencode, Opencode2, Copilot, Gemini, Pi];

pub(crate) fn run(segue: &Segue, agents: &Path, only: Option<&str>) -> Result<()> {
    let both_ways = SCENES.into_iter().flat_map(|(scene, play)| {
        [(scene, play, vec![Claude, Codex]), (scene, play, vec![Codex, Claude])]
    });
    let with_others = WITH_OTHERS.into_iter().flat_map(|(scene, play, seconds)| {
        seconds.iter().map(move |second| (scene, play, vec![Claude, *second]))
    });
    let relay = ("relay", others::a_rule_passes_through_all as Scene, Agent::ALL.to_vec());
    let mut failed = 0;
    for (scene, play, cast) in both_ways.chain(with_others).chain([relay]) {
        let name = format!(
            "{scene}: {}",
            Vec::from_iter(cast.iter().map(|agent| agent.program())).join(" then ")
        );
        if only.is_none_or(|only| name.contains(only)) {
            let played = Stage::new(segue, agents, &cast).and_then(|stage| {
                play(&stage, cast[0], cast[1])
                    .with_context(|| format!("in {}", stage.keep().display()))
            });
            failed += usize::from(played.is_err());
            println!(
                "{name}: {}",
                played.map_or_else(|error| format!("FAILED: {error:#}"), |()| "ok".into())
            );
        }
    }
    ensure!(failed == 0, "{failed} scenes failed");
    Ok(())
}

fn set_up(stage: &Stage, flags: &[&str]) -> Result<()> {
    stage.run("segue", &[&["setup", "--yes"], flags].concat())?;
    if stage.cast.contains(&Codex) { stage.approve_codex_hooks() } else { Ok(()) }
}

/// The agent is given a rule and a request, sees the tests fail, and hits its limit.
fn stop_at_limit(stage: &Stage, agent: Agent) -> Result<Vec<String>> {
    stage.prompt(agent, &format!("{REQUEST} {RULE}"), &[agent.shell(TESTS), Step::Limit])
}

/// Checks that the last request held each of these.
fn last_holds(received: &[String], wanted: &[&str]) -> Result<()> {
    let last = received.last().context("the model received nothing")?;
    let start =
        last.rfind("# Brief:").unwrap_or(last.floor_char_boundary(last.len().saturating_sub(600)));
    let shown = &last[start..last.floor_char_boundary(start + 2000)];
    for text in wanted {
        ensure!(last.contains(text), "the model did not get {text:?}, but {shown:?}");
    }
    Ok(())
}

/// Checks that git sees no change but for agents' untracked settings.
fn only_settings_are_new(stage: &Stage, folder: &str) -> Result<()> {
    let status = stage.run("git", &["-C", folder, "status", "--porcelain", "-uall"])?;
    let is_settings = |line: &str| {
        line.starts_with("?? ")
            && (line.ends_with(".json") || line.ends_with(".toml"))
            && !line.contains("segue")
    };
    ensure!(status.lines().all(is_settings), "git status says {status}");
    Ok(())
}

fn count(received: &[String], text: &str) -> usize {
    received.last().map_or(0, |last| last.matches(text).count())
}

fn a_limit_is_handed_on(stage: &Stage, first: Agent, second: Agent) -> Result<()> {
    let told = stage.run("segue", &["setup", "--yes"])?;
    ensure!(told.contains("approve segue's hooks"), "setup did not ask for approval: {told}");
    ensure!(stage.run("segue", &["doctor"]).is_err(), "doctor passed hooks that are not approved");
    stage.approve_codex_hooks()?;
    stage.run("segue", &["doctor"])?;
    ensure!(count(&stop_at_limit(stage, first)?, "# Brief:") == 0, "the first session got a brief");

    let received = stage.prompt(second, "Carry on.", &[])?;
    last_holds(
        &received[..1],
        &[
            RULE,
            REQUEST,
            "usage limit",
            "`sh run-tests.sh` failed",
            "test_discount",
            "Money is integer cents.",
        ],
    )?;
    let resume: &[&str] = if second == Claude {
        &["-p", "--continue", "And again."]
    } else {
        &["exec", "resume", "--last", "And again."]
    };
    let resumed = stage.play(second.name(), resume, &[])?;
    ensure!(
        count(&resumed, "# Brief:") == 1,
        "the resumed session has {} briefs",
        count(&resumed, "# Brief:")
    );
    only_settings_are_new(stage, ".")?;

    stage.run("segue", &["disconnect", "--all"])?;
    ensure!(count(&stage.prompt(first, "Hello.", &[])?, "segue") == 0, "segue is still there");
    Ok(())
}

fn a_compaction_is_made_good(stage: &Stage, agent: Agent, _: Agent) -> Result<()> {
    const KEPT: &str = "Always write British English.";
    set_up(stage, &[])?;
    let script = [
        agent.shell(TESTS),
        agent.shell("ls"),
        Step::Full(agent.shell("pwd").into()),
        Step::Say("Done."),
    ];
    let received = stage.prompt(agent, &format!("{REQUEST} {RULE} {KEPT}"), &script)?;
    last_holds(&received, &[SUMMARY, "# Reminder from segue"])?;
    let restored = received.last().and_then(|text| {
        text.split_once("# Reminder from segue")?.1.split("End of reminder").next()
    });
    let restored = [restored.unwrap_or_default().to_owned()];
    last_holds(&restored, &[&format!("“{RULE}”"), REQUEST, "`sh run-tests.sh` failed"])?;
    // Claude Code runs the hook before it writes the summary down.
    ensure!(
        agent == Claude || count(&restored, &format!("“{KEPT}”")) == 0,
        "a rule that the summary kept was put back"
    );
    Ok(())
}

fn tools_answer(stage: &Stage, first: Agent, second: Agent) -> Result<()> {
    set_up(stage, &[])?;
    stop_at_limit(stage, first)?;
    let script = [
        second.tool("mcp__segue__handoff", json!({})),
        second.tool("mcp__segue__status", json!({})),
        vec![Step::Say("Done.")],
    ];
    let received = stage.prompt(second, "Look it up.", &script.concat())?;
    last_holds(
        &received,
        &[&format!("# Handoff: {}:", first.name()), &format!("This session is {}:", second.name())],
    )?;
    continues_with_the_rule(stage, first)
}

/// Checks that the last session has the rule at its first pointer, in a session of this agent.
fn continues_with_the_rule(stage: &Stage, origin: Agent) -> Result<()> {
    let handoff: Value = serde_json::from_str(&stage.run("segue", &["handoff", "--json"])?)?;
    let rules = handoff["rules"].as_array().context("it has no rules")?;
    let is_first = |name: &Value| {
        name.as_str()
            .is_some_and(|name| name.starts_with(origin.name()) && *name != handoff["session"])
    };
    ensure!(
        rules.len() == 1 && rules[0]["text"] == RULE && is_first(&rules[0]["session"]),
        "the rules are {rules:?}"
    );
    ensure!(
        is_first(&handoff["beginning"]["session"]),
        "the work began with {}",
        handoff["beginning"]
    );
    Ok(())
}

fn a_launch_carries_the_chain(stage: &Stage, first: Agent, second: Agent) -> Result<()> {
    set_up(stage, &[])?;
    stop_at_limit(stage, first)?;
    let received = stage.play(
        "segue",
        &["handoff", "--to", second.name(), "--run", "--", second.headless()[0]],
        &[Step::Limit],
    )?;
    last_holds(&received, &["# Handoff: ", RULE, REQUEST, "test_discount"])?;
    ensure!(count(&received, "# Brief:") == 0, "it got a brief beside the handoff");

    let printed =
        stage.run("segue", &["handoff", "--to", first.name(), "--", first.headless()[0]])?;
    last_holds(
        &stage.play("sh", &["-c", &printed], &[])?,
        &[&format!("# Handoff: {}:", second.name()), RULE, REQUEST],
    )?;
    continues_with_the_rule(stage, first)
}

fn its_shell_is_not_the_users(stage: &Stage, _: Agent, agent: Agent) -> Result<()> {
    let author = |file: &str| -> Result<Value> {
        let remembered = std::fs::read(stage.home.join(file))?;
        Ok(serde_json::from_slice::<Value>(&remembered)?["author"].take())
    };
    stage.run("sh", &["-c", "segue remember 'Totals are gross.' --json > ../typed.json"])?;
    // Codex's is a login shell, which sets the PATH anew.
    let line = "~/bin/segue remember 'Refunds are rounded down.' --json > ../run.json";
    stage.prompt(agent, "Keep that.", &[agent.shell(line), Step::Say("Done.")])?;
    let authors = [author("typed.json")?, author("run.json")?];
    ensure!(authors == ["user", "agent"], "the authors are {authors:?}");
    Ok(())
}

fn prompts_and_errors_get_earlier_work(stage: &Stage, first: Agent, second: Agent) -> Result<()> {
    const FINDING: &str = "The voucher ledger rounds refunds twice in settleInvoice.";
    set_up(stage, &[])?;
    stage.prompt(
        first,
        "Mend the tests.",
        &[
            first.shell(TESTS),
            first.shell("echo fixed > cart.txt"),
            first.shell(TESTS),
            Step::Say(FINDING),
        ],
    )?;
    stage.write("shop/cart.txt", "broken\n")?;
    let received = stage.prompt(
        second,
        "Why does the voucher ledger round refunds twice?",
        &[second.shell(TESTS), Step::Say("Done.")],
    )?;
    last_holds(&received[..1], &[FINDING])?;
    last_holds(&received, &["this error was fixed before", "`echo fixed > cart.txt`"])
}

fn the_plugin_works_alone_and_with_setup(stage: &Stage, first: Agent, second: Agent) -> Result<()> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .and_then(Path::to_str)
        .context("no repository")?;
    stage.run(second.name(), &["plugin", "marketplace", "add", repository])?;
    stage.run(
        second.name(),
        &["plugin", if second == Claude { "install" } else { "add" }, "segue@segue"],
    )?;
    // Wiring the other agent enables the project.
    set_up(stage, &[first.name()])?;
    stop_at_limit(stage, first)?;
    last_holds(&stage.prompt(second, "Hello.", &[])?, &[RULE, REQUEST, "segue:segue"])?;
    let status: Value = serde_json::from_str(&stage.run("segue", &["status", "--json"])?)?;
    let wiring = &status["wiring"]["agents"][usize::from(second == Codex)];
    ensure!(wiring["plugin"] == true && wiring["mode"] == "hooks", "status says {wiring}");

    set_up(stage, &[second.name()])?;
    let tool =
        if second == Claude { "mcp__plugin_segue_segue__sessions" } else { "mcp__segue__sessions" };
    let received = stage.prompt(
        second,
        "Hello again.",
        &[second.tool(tool, json!({})), vec![Step::Say("Done.")]].concat(),
    )?;
    ensure!(count(&received, "# Brief:") == 1, "it got {} briefs", count(&received, "# Brief:"));
    last_holds(&received, &["this one"])
}

fn shared_and_user_files_work(stage: &Stage, first: Agent, second: Agent) -> Result<()> {
    stop_at_limit(stage, first)?;
    for flag in ["--shared", "--user"] {
        set_up(stage, &[flag])?;
        let script = [
            second.tool("mcp__segue__search", json!({"query": "test_discount"})),
            vec![Step::Say("Done.")],
        ];
        let received = stage.prompt(second, "Hello.", &script.concat())?;
        last_holds(
            &received,
            &[
                "# Brief:",
                "Before redoing an investigation",
                "FAIL: test_discount (test_cart.Cart) 1 failed",
            ],
        )
        .context(flag)?;
        stage.run("segue", &["disconnect", "--all", "--user"])?;
        ensure!(
            // opencode puts files of its own beside any plugin.
            stage
                .run("git", &["status", "--porcelain", "--ignored"])?
                .lines()
                .all(|line| line == "!! .opencode/"),
            "{flag} left something behind"
        );
    }
    Ok(())
}

fn a_linked_worktree_can_be_set_up(stage: &Stage, first: Agent, second: Agent) -> Result<()> {
    stop_at_limit(stage, first)?;
    stage.run("git", &["worktree", "add", "../side"])?;
    set_up(stage, &["-C", "../side"])?;
    stage.run("segue", &["doctor", "-C", "../side"])?;
    let line = format!("cd ../side && {} {} Hello.", second.name(), second.headless()[0]);
    let script = [second.tool("mcp__segue__sessions", json!({})), vec![Step::Say("Done.")]];
    last_holds(
        &stage.play("sh", &["-c", &line], &script.concat())?,
        &[RULE, "in another worktree", "this one"],
    )?;
    only_settings_are_new(stage, ".")?;
    only_settings_are_new(stage, "../side")
}
