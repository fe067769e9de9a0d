use insta::assert_snapshot;

use crate::story::{Story, number};
use crate::world::World;

pub(crate) const RULE: &str = "Never touch the migrations.";
pub(crate) const REQUEST: &str = "Apply the discount before tax.";

/// A session that has a rule, a request and a failing test, and is in the middle of its turn.
pub(crate) fn at_work(world: &World, number: u32, cwd: &str, minutes_ago: i64) -> Story {
    let story = world.story(number, cwd).ago(minutes_ago).user(&format!("{REQUEST} {RULE}"));
    story.edit("cart.py", "a", "b").fail("pytest", "FAILED test_cart.py::test_discount\n1 failed")
}

fn brief(world: &World, cwd: &str) -> String {
    world.segue(&["-C", cwd, "brief"]).stdout
}

#[test]
fn work_that_hit_a_limit_is_handed_on_and_a_running_session_only_named() {
    let world = World::new();
    at_work(&world, 1, "shop", 2).limit().save();
    world.story(2, "shop").ago(1).user("Rewrite the importer.").run("ls", "").save();
    assert_snapshot!("brief", world.transcript(&["-C", "shop", "brief"]));
}

#[test]
fn an_old_or_running_session_gets_one_line() {
    type Ending = fn(Story) -> Story;
    let cases: [(i64, Ending, &str); 3] = [
        (5 * 1440, |story| story.agent("Done."), "finished 4 days ago"),
        (5 * 1440, Story::limit, "stopped at a limit 4 days ago"),
        (2, |story| story, "may still be at work"),
    ];
    for (minutes, end, said) in cases {
        let world = World::new();
        end(at_work(&world, 1, "shop", minutes)).save();
        let brief = brief(&world, "shop");
        assert!(brief.contains(said) && brief.lines().count() == 4, "{brief}");
        assert_eq!(brief.contains(REQUEST), minutes != 2);
    }
}

#[test]
fn this_worktree_and_branch_come_first() {
    let world = World::new();
    for arguments in [
        &["init", "-q"][..],
        &["commit", "-qm", "Start", "--allow-empty"],
        &["worktree", "add", "-q", "../side"],
    ] {
        world.git("shop", "2026-01-01T00:00:00Z", arguments);
    }
    at_work(&world, 1, "shop", 300).limit().save();
    world.story(2, "shop").on("other").ago(200).user("Rename the basket.").limit().save();
    world.story(3, "side").on("side").ago(100).user("Speed up the importer.").limit().save();
    let chosen = |cwd| number(&world.json(&["-C", cwd, "brief"])["session"]);
    assert_eq!((chosen("shop"), chosen("side")), (1, 3));
    assert!(brief(&world, "shop").contains("on branch other"));
}

#[test]
fn a_session_that_hit_its_limit_at_once_does_not_hide_the_work() {
    let world = World::new();
    at_work(&world, 1, "shop", 60).limit().save();
    world
        .story(2, "shop")
        .ago(10)
        .told(&brief(&world, "shop"))
        .user("continue")
        .run("cat cart.py", "")
        .limit()
        .save();
    assert!(
        world
            .segue(&["handoff", "00000002"])
            .stdout
            .contains(&format!("- claude:00000001 L1 “{REQUEST}"))
    );
    assert_eq!(number(&world.json(&["-C", "shop", "brief"])["session"]), 1);
}

#[test]
fn work_that_another_agent_has_taken_up_is_not_offered_again() {
    for (prompt, file, is_offered) in [
        ("Fix the tax.", "cart.py", false),
        ("Continue the work.", "tax.py", false),
        ("fix logo", "logo.py", true),
    ] {
        let world = World::new();
        at_work(&world, 1, "shop", 60).limit().save();
        world
            .story(2, "shop")
            .ago(1)
            .told(&brief(&world, "shop"))
            .user(prompt)
            .edit(file, "b", "c")
            .save();
        assert_eq!(world.json(&["-C", "shop", "brief"])["hands_on"], is_offered, "{prompt}");
    }
}

#[test]
fn other_work_in_the_same_file_leaves_a_loose_end() {
    let world = World::new();
    at_work(&world, 1, "shop", 60).limit().save();
    let story =
        world.story(2, "shop").ago(30).told(&brief(&world, "shop")).user("Rename the logger.");
    story.edit("cart.py", "b", "c").agent("Done.").save();
    assert!(brief(&world, "shop").contains("claude:00000001 stopped at a limit"));
}

#[test]
fn it_fits_any_budget_and_is_useful_at_500() {
    let world = World::new();
    let rules = |story: Story, index| {
        story
            .user(&format!("Never edit module{index} without a review by team{index}."))
            .agent("Ok.")
    };
    let story = (0..60)
        .fold(world.story(1, "shop").ago(90), rules)
        .user(&format!("{REQUEST} {}", "It matters. ".repeat(900)));
    story.fail("pytest", "FAILED test_cart.py::test_discount\n1 failed").limit().save();
    for budget in [300, 500, 1000, 5000] {
        let brief = world.json(&["-C", "shop", "brief", "--budget", &budget.to_string()]);
        let markdown = brief["markdown"].as_str().unwrap();
        assert!(
            brief["tokens"].as_u64().unwrap() <= budget
                && markdown.contains("rules.") == (budget < 5000),
            "{markdown}"
        );
        for wanted in [REQUEST, "module59", "`pytest` failed", "segue handoff"] {
            assert!(budget < 500 || markdown.contains(wanted), "{markdown}");
        }
    }
}

#[test]
fn a_session_that_was_told_to_go_on_and_did_something_is_handed_on_with_the_task() {
    let deeds: [fn(Story) -> Story; 2] =
        [|story| story.edit("tax.py", "a", "b"), |story| story.run("git push", "")];
    for deed in deeds {
        let world = World::new();
        at_work(&world, 1, "shop", 60).limit().save();
        deed(world.story(2, "shop").ago(30).told(&brief(&world, "shop")).user("Please continue."))
            .limit()
            .save();
        let brief = brief(&world, "shop");
        assert!(brief.starts_with("# Brief: claude:00000002"), "{brief}");
        assert!(
            [REQUEST, &format!("“{RULE}”"), "claude:00000001 L4 `pytest` failed"]
                .iter()
                .all(|text| brief.contains(text)),
            "{brief}"
        );
    }
}
