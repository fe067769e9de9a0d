//! Scenes in which something is remembered.

use anyhow::{Result, ensure};
use serde_json::json;

use super::cast::Agent;
use super::model::Step;
use super::stage::Stage;
use super::{count, last_holds, set_up};

const FINDING: &str = "Images over 5 MB are dropped without an error.";

/// The stage's own project is the SDK, and the UI is beside it.
pub(super) fn a_finding_crosses_repositories(
    stage: &Stage,
    first: Agent,
    second: Agent,
) -> Result<()> {
    let write_sdk = |limit: u8, other: u8| {
        let code = format!(
            "export function uploadSessionImage(file) {{\n  return put(file, {limit});\n}}\nexport const other = {other};\n"
        );
        stage.write("shop/upload.ts", &code)
    };
    write_sdk(5, 1)?;
    stage.write("ui/app.ts", "")?;
    stage.run("git", &["init", "../ui"])?;
    stage.run("segue", &["workspace", "create", "studio", ".", "../ui"])?;
    stage.run("segue", &["workspace", "relate", "ui", "uses", "shop"])?;
    stage.run("segue", &["setup", "--yes", "--user", "-C", "../ui"])?;
    set_up(stage, &[])?;

    let call =
        json!({"text": FINDING, "project": "shop", "files": ["upload.ts#uploadSessionImage"]});
    let script = [first.tool("mcp__segue__remember", call), vec![Step::Say("Done.")]].concat();
    let line =
        format!("cd ../ui && {} {} 'Why do avatars vanish?'", first.name(), first.headless()[0]);
    last_holds(&stage.play("sh", &["-c", &line], &script)?, &["about shop"])?;
    let listed = stage.run("segue", &["memory", "list", "--json"])?;
    ensure!(
        listed.contains(&format!("\"session\":\"{}:", first.name())),
        "it has no source: {listed}"
    );

    write_sdk(5, 2)?;
    let received = stage.prompt(second, "Hello.", &[])?;
    last_holds(&received, &[FINDING, "by an agent", "(current: upload.ts#uploadSessionImage)"])?;
    write_sdk(50, 2)?;
    last_holds(
        &stage.prompt(second, "Hello.", &[])?,
        &[FINDING, "**stale**: upload.ts#uploadSessionImage has changed"],
    )
}

pub(super) fn a_scripted_run_only_proposes(
    stage: &Stage,
    first: Agent,
    second: Agent,
) -> Result<()> {
    const LASTING: &str = "From now on, write commit messages in the imperative.";
    set_up(stage, &[])?;
    stage.prompt(
        first,
        &format!("Tidy the cart. {LASTING} I prefer tabs in shell scripts."),
        &[Step::Say("Done.")],
    )?;
    let received = stage.prompt(second, "Hello.", &[])?;
    // These agents run headless, and what a script says is only ever proposed.
    ensure!(count(&received, "## Memory") == 0, "a proposal was injected");
    let proposals = stage.run("segue", &["memory", "review"])?;
    ensure!(
        proposals.contains(LASTING) && proposals.contains("I prefer tabs"),
        "the proposals are {proposals}"
    );
    Ok(())
}
