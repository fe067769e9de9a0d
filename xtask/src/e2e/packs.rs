//! Work that moves to another machine.

use anyhow::{Result, ensure};

use super::cast::Agent;
use super::model::Step;
use super::stage::Stage;
use super::{REQUEST, RULE, TESTS, last_holds, set_up};
use crate::product::Segue;

pub(super) fn work_goes_on_in_another_home(
    stage: &Stage,
    first: Agent,
    second: Agent,
) -> Result<()> {
    stage.write("draft.txt", "before tax\n")?;
    stage.write("shop/mine.txt", "private\n")?;
    let script = [first.shell("cp ../draft.txt discount.txt"), first.shell(TESTS), Step::Limit];
    stage.prompt(first, &format!("{REQUEST} {RULE}"), &script)?;
    stage.run("segue", &["pack", "--out", "../work.pack"])?;

    let other = Stage::new(&Segue::at(&stage.home.join("bin/segue"))?, &stage.agents, &[second])?;
    let [origin, pack] =
        ["shop", "work.pack"].map(|name| stage.home.join(name).to_string_lossy().into_owned());
    other.run("git", &["fetch", &origin])?;
    other.run("git", &["reset", "--hard", "FETCH_HEAD"])?;
    set_up(&other, &[])?;
    other.run("segue", &["unpack", &pack, "--apply"])?;
    ensure!(!other.home.join("shop/mine.txt").exists(), "a file of the user's came along");
    let received =
        other.prompt(second, "Carry on.", &[second.shell("cat discount.txt | tr a-z A-Z")])?;
    last_holds(&received, &[RULE, REQUEST, "usage limit", "test_discount", "BEFORE TAX"])?;
    ensure!(!received.concat().contains(&origin), "it was pointed at the first machine's folder");
    Ok(())
}
