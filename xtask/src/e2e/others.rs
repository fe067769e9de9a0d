//! Scenes for opencode, Copilot CLI, Gemini CLI and Pi.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::cast::Agent::{self, Copilot};
use super::model::Step;
use super::stage::Stage;
use super::{
    REQUEST, RULE, continues_with_the_rule, count, last_holds, only_settings_are_new, set_up,
    stop_at_limit,
};

fn json(stage: &Stage, arguments: &[&str]) -> Result<Value> {
    Ok(serde_json::from_str(&stage.run("segue", &[arguments, &["--json"]].concat())?)?)
}

/// Checks that the readers knew every record that the agents wrote.
fn all_is_understood(stage: &Stage) -> Result<()> {
    stage.run("segue", &["scan"])?;
    let status = json(stage, &["status"])?;
    let is_clean = |agent: &&Value| {
        agent["unfamiliar"] == json!({})
            && agent["damaged_lines"] == 0
            && agent["skipped"] == json!([])
    };
    let puzzled: Vec<&Value> = status["agents"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|agent| !is_clean(agent))
        .collect();
    ensure!(puzzled.is_empty(), "status says {puzzled:?}");
    Ok(())
}

pub(super) fn a_brief_comes_and_the_work_goes_on(
    stage: &Stage,
    first: Agent,
    second: Agent,
) -> Result<()> {
    const OWN_RULE: &str = "Always run the linter before you stop.";
    set_up(stage, &[])?;
    stage.run("segue", &["doctor"])?;
    stop_at_limit(stage, first)?;
    let search = second.tool("mcp__segue__search", json!({"query": "test_discount"}));
    let handoff = second.tool("mcp__segue__handoff", json!({}));
    let script =
        [search, handoff, vec![second.shell("echo 'no linter here'; exit 3"), Step::Limit]]
            .concat();
    let received = stage.prompt(second, &format!("Carry on. {OWN_RULE}"), &script)?;
    last_holds(&received[..1], &[RULE, REQUEST, "usage limit", "`sh run-tests.sh` failed"])?;
    last_holds(
        &received,
        &[
            "FAIL: test_discount (test_cart.Cart) 1 failed",
            &format!("# Handoff: {}:", first.name()),
        ],
    )?;
    ensure!(count(&received, "# Brief:") == 1, "it got {} briefs", count(&received, "# Brief:"));

    let received = stage.prompt(first, "Carry on.", &[])?;
    last_holds(&received, &[&format!("{}:", second.name()), RULE, OWN_RULE, "no linter here"])?;
    only_settings_are_new(stage, ".")?;
    all_is_understood(stage)
}

pub(super) fn the_plugin_installs(stage: &Stage, first: Agent, second: Agent) -> Result<()> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .and_then(Path::to_str)
        .context("no repository")?;
    if second == Copilot {
        stage.run("copilot", &["plugin", "marketplace", "add", repository])?;
        stage.run("copilot", &["plugin", "install", "segue@segue"])?;
    } else {
        let install =
            format!("yes | gemini extensions install --consent {repository}/plugins/gemini");
        stage.run("sh", &["-c", &install])?;
    }
    // Wiring the other agent enables the project. Its own hooks would then stand in for the plugin's.
    set_up(stage, &[first.name(), "--user"])?;
    stop_at_limit(stage, first)?;
    let script = [
        second.tool("mcp__segue__search", json!({"query": "test_discount"})),
        vec![Step::Say("Done.")],
    ];
    let received = stage.prompt(second, "Hello.", &script.concat())?;
    last_holds(&received, &["# Brief:", RULE, "FAIL: test_discount (test_cart.Cart) 1 failed"])?;
    let status = json(stage, &["status"])?;
    let mut agents = status["wiring"]["agents"].as_array().into_iter().flatten();
    let wiring =
        agents.find(|wiring| wiring["agent"] == second.name()).context("status leaves it out")?;
    ensure!(wiring["plugin"] == true && wiring["mode"] == "hooks", "status says {wiring}");
    Ok(())
}

/// Each agent stops at a limit, and the next has only what segue tells it.
pub(super) fn a_rule_passes_through_all(stage: &Stage, first: Agent, _: Agent) -> Result<()> {
    set_up(stage, &[])?;
    stop_at_limit(stage, first)?;
    for pair in stage.cast.windows(2) {
        let received = stage.prompt(
            pair[1],
            "Carry on.",
            &[pair[1].shell("echo more >> cart.txt"), Step::Limit],
        )?;
        let told =
            last_holds(&received, &[&format!("# Brief: {}:", pair[0].name()), RULE, REQUEST]);
        told.with_context(|| format!("in {}", pair[1].program()))?;
        ensure!(
            count(&received, "# Brief:") == 1,
            "{} got {} briefs",
            pair[1].program(),
            count(&received, "# Brief:")
        );
    }
    continues_with_the_rule(stage, first)?;
    all_is_understood(stage)
}
