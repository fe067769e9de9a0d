//! The whole task reaches the next agent: through a chain, after a clean stop, and with no session named.

use std::fs;

use serde_json::json;

use crate::brief::{REQUEST, RULE, at_work};
use crate::hooks::{hook, start};
use crate::story::{Story, number};
use crate::world::{World, each};

const GOAL: &str = "Plan the move to gross prices. Don't write code yet.";
const CHANGE: &str = "yes, but skip step 7";
const LONG_AGO: &str = "2026-01-01T00:00:00Z";

fn plan() -> String {
    let step =
        |n| format!("{n}. Convert price list {n}, and compare its totals with the ledger's.\n");
    format!("The plan:\n{}Shall I go ahead?", (1..=40).map(step).collect::<String>())
}

fn brief(world: &World) -> String {
    world.segue(&["-C", "shop", "brief"]).stdout
}

/// A repository with one commit, in which hooks answer.
fn shop() -> World {
    let world = World::new();
    world.write("shop/cart.py", "a\n");
    world.write("shop/tax.py", "a\n");
    for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Start"]] {
        world.git("shop", LONG_AGO, arguments);
    }
    world.enable("shop", "");
    world
}

/// Two sessions that each hit a limit, of which the second took over in the given way.
fn two_limits(take_over: fn(&World, Story) -> Story) -> World {
    let world = shop();
    let first = world.story(1, "shop").ago(120).user(GOAL).agent(&plan()).user(CHANGE);
    let first =
        first.edit("cart.py", "a", "b").fail("pytest", "FAILED test_cart.py::test_gross\n1 failed");
    first.run("gh pr create --fill", "https://example.com/acme/shop/pull/7").limit().save();
    let second = take_over(&world, world.story(2, "shop").ago(60));
    second.edit("tax.py", "a", "b").agent("Steps 4 to 6 remain, so on to the next:").limit().save();
    world.write("shop/cart.py", "b\n");
    world.write("shop/tax.py", "b\n");
    world
}

const WAYS: [fn(&World, Story) -> Story; 3] = [
    |world, story| story.told(&brief(world)).user("do the rest"),
    |world, story| story.told(&brief(world)).user("continue"),
    |world, story| {
        let handoff = world.segue(&["-C", "shop", "handoff"]).stdout;
        story.user(&format!("Continue the work in this handoff from segue.\n\n{handoff}"))
    },
];

#[test]
fn the_third_agent_gets_the_first_ones_plan_and_the_change_to_it() {
    for way in WAYS {
        let world = two_limits(way);
        let check = |told: &str| {
            assert!(told.len() <= 10_000 && told.starts_with("# Brief: claude:00000002"), "{told}");
            assert!(plan().lines().all(|line| told.contains(&format!("> {line}\n"))), "{told}");
            let answered = format!("- claude:00000001 L1 (answered) “{GOAL}”");
            let open = format!("- claude:00000001 L3 “{CHANGE}”");
            assert!(
                [&answered, &open, "Steps 4 to 6"].iter().all(|part| told.contains(part)),
                "{told}"
            );
            assert!(!told.contains("## Rules"), "{told}");
        };
        world.json(&["scan", "--all"]);
        let told = start(&world, &world.story(3, "shop"), "startup");
        check(&told);
        assert!(told.contains("`pytest` failed") && told.contains("shop/pull/7"), "{told}");

        let handoff = world.json(&["handoff", "00000002", "--out", "saved"]);
        assert_eq!(each(&handoff["carried_requests"], "text"), json!([CHANGE]));
        assert_eq!(each(&handoff["files"], "path"), json!(["tax.py", "cart.py"]));
        assert_eq!(handoff["repository"]["other_dirty"], json!([]));
        assert_eq!(world.json(&["verify", "saved"])["findings"], json!([]));

        // Where the first session is not to be had, the second's transcript still has the plan.
        world.wait_for_background();
        world.story(1, "shop").delete();
        fs::remove_dir_all(world.store()).unwrap();
        check(&brief(&world));
    }
}

#[test]
fn a_successor_has_its_chains_title_and_blame_gives_the_users_request() {
    for way in WAYS {
        let world = two_limits(way);
        let unread = world.segue_with(&[("SEGUE_HOME", "/dev/null/none")], &["-C", "shop", "list"]);
        assert_eq!(unread.stdout.matches("Plan the move").count(), 2, "{}", unread.stdout);
        let list = world.json(&["-C", "shop", "list"]);
        assert_eq!(each(&list["sessions"], "title"), json!([GOAL, GOAL]));
        let blame = world.segue(&["-C", "shop", "blame", "tax.py"]).stdout;
        assert!(blame.contains(GOAL) && !blame.contains("# Handoff"), "{blame}");
    }
}

#[test]
fn a_brief_is_the_same_whether_none_some_or_all_of_the_session_is_archived() {
    let world = shop();
    let story = world.story(1, "shop").ago(60).user(GOAL).agent(&plan()).user(CHANGE).save();
    world.json(&["scan", "--all"]);
    let story = story.edit("cart.py", "a", "b").fail("pytest", "FAILED test_cart.py\n1 failed");
    story.rewind_to(2).user("Never round twice.").edit("tax.py", "a", "b").limit().save();
    let told = |session| start(&world, &world.story(session, "shop"), "startup");
    let some = told(2);
    assert!(some.contains("Never round twice.") && !some.contains("pytest"), "{some}");
    world.wait_for_background();
    world.json(&["scan", "--all"]);
    assert_eq!(told(3), some);
    world.wait_for_background();
    fs::remove_dir_all(world.store()).unwrap();
    assert_eq!(told(4), some);
}

#[test]
fn a_branch_that_was_left_for_a_detached_head_is_not_named() {
    let world = shop();
    let story =
        world.story(1, "shop").on("coupons").user(GOAL).run("git status", "On branch coupons");
    story.run("./bisect", "").on("HEAD").agent("Found it.").save();
    assert_eq!(world.json(&["handoff", "00000001"])["branch"], json!(null));
    assert_eq!(each(&world.json(&["list", "--all"])["sessions"], "branch"), json!([null]));
}

#[test]
fn an_exception_to_a_list_of_rules_goes_down_the_chain_with_it() {
    let world = shop();
    let story =
        world.story(1, "shop").ago(120).user("Do NOT:\n- add dependencies\n- edit migrations");
    story.agent("Ok.").user("You can edit migrations now.").limit().save();
    WAYS[2](&world, world.story(2, "shop").ago(60)).limit().save();
    let rules = &world.json(&["handoff", "00000002"])["rules"];
    assert_eq!(each(rules, "withdrawn"), json!([null]));
    assert_eq!(each(&rules[0]["exceptions"], "text"), json!(["You can edit migrations now."]));
}

#[test]
fn the_word_to_go_on_with_other_work_takes_nothing_over() {
    let prompts = [
        ("Continue the migration of the login service", false),
        ("don't continue that, write a README instead", false),
        ("Continue converting the price lists", true),
    ];
    for (prompt, takes_over) in prompts {
        let world = shop();
        world.story(1, "shop").ago(120).user(GOAL).agent(&plan()).user(CHANGE).limit().save();
        let second = world.story(2, "shop").ago(60).told(&brief(&world)).user(prompt);
        second.edit("login.py", "a", "b").agent("Done.").save();
        assert_eq!(
            world.json(&["handoff", "00000002"])["continues"].is_string(),
            takes_over,
            "{prompt}"
        );
    }
}

const PLANNING: &str = "Work out how coupons would fit in. Never touch the migrations folder.";
const MISSING: &str = "Rules given there are missing.";

/// A session that planned, and one in `folder` that carries the plan out with its context cleared.
fn planned_and_cleared(world: &World, folder: &str) -> [Story; 2] {
    let planning = world.story(1, "shop").ago(120).user(PLANNING).agent("Here is the plan.").save();
    let cleared =
        world.story(2, folder).ago(60).carrying_out("# Coupon codes\n1. Add a table.", &planning);
    [planning, cleared.limit().save()]
}

#[test]
fn a_session_that_carries_out_a_plan_has_the_planning_sessions_title() {
    let titles = |world: &World, store: &[(&str, &str)]| {
        let list = world.segue_with(store, &["list", "--all", "--json"]).stdout;
        each(&serde_json::from_str::<serde_json::Value>(&list).unwrap()["sessions"], "title")
    };
    let unread = [("SEGUE_HOME", "/dev/null/none")];
    let world = shop();
    planned_and_cleared(&world, "shop");
    assert_eq!(titles(&world, &unread), json!([PLANNING, PLANNING]));
    world.json(&["scan", "--all"]);
    assert_eq!(titles(&world, &[]), json!([PLANNING, PLANNING]));

    // A transcript can name any session, so one from another folder lends no title.
    let world = shop();
    planned_and_cleared(&world, "blog");
    world.json(&["scan", "--all"]);
    for store in [&unread[..], &[]] {
        assert_eq!(titles(&world, store), json!(["Coupon codes", PLANNING]));
    }
}

#[test]
fn a_copied_transcript_finds_its_planning_session_beside_it_or_says_that_it_is_missing() {
    let world = shop();
    let stories = planned_and_cleared(&world, "shop");
    stories.iter().for_each(Story::delete);
    world.write("copies/second.jsonl", stories[1].text());
    let alone = world.segue(&["handoff", "copies/second.jsonl"]).stdout;
    assert!(alone.contains(MISSING) && !alone.contains("migrations"), "{alone}");

    world.write("copies/first.jsonl", stories[0].text());
    let handoff = world.json(&["handoff", "copies/second.jsonl"]);
    assert_eq!(each(&handoff["rules"], "text"), json!(["Never touch the migrations folder."]));
    assert!(!handoff["markdown"].as_str().unwrap().contains(MISSING));
}

#[test]
fn a_forgotten_planning_session_is_not_read_from_its_transcript() {
    let world = shop();
    let [_, cleared] = planned_and_cleared(&world, "shop");
    cleared.delete();
    world.json(&["scan", "--all"]);
    world.json(&["forget", "00000001", "--yes"]);
    cleared.save();
    for told in [brief(&world), world.segue(&["handoff", "00000002"]).stdout] {
        assert!(told.contains("Add a table") && told.contains(MISSING), "{told}");
        assert!(!told.contains("coupons would") && !told.contains("migrations"), "{told}");
    }
    assert_eq!(each(&world.json(&["list", "--all"])["sessions"], "title"), json!(["Coupon codes"]));
}

#[test]
fn a_clean_stop_gets_a_recap_and_the_rest_comes_if_the_first_prompt_takes_it_up() {
    let prompts = [
        ("continue", true),
        ("Carry on, and add a test for negative totals while you are there, if that is easy", true),
        ("Is the discount before tax right for refunds?", true),
        ("Tidy up cart.py", true),
        ("Resume uploads after a dropped connection", false),
        ("Add a favicon to the landing page", false),
    ];
    let world = shop();
    // This gives git time to list the uncommitted files on a busy machine.
    world.enable("shop", "refresh_seconds = 20");
    let story = at_work(&world, 1, "shop", 60).run("pytest", "2 passed");
    let story = story.run("gh pr create --fill", "https://example.com/acme/shop/pull/7");
    story.agent("The discount now comes first.").save();
    world.write("shop/cart.py", "b\n");
    for (session, (prompt, is_taken_up)) in (2..).zip(prompts) {
        let own = world.story(session, "shop");
        let recap = start(&world, &own, "startup");
        let parts = [REQUEST, RULE, "now comes first", "Uncommitted now: cart.py", "shop/pull/7"];
        assert!(parts.iter().all(|part| recap.contains(part)), "{recap}");
        assert!(
            segue_session::tokens::count(&recap) <= 320 && !recap.contains("pytest"),
            "{recap}"
        );
        let ask = |prompt: &str| hook(&world, &own, "UserPromptSubmit", json!({"prompt": prompt}));
        assert_eq!(ask("hello"), "");
        let rest = ask(prompt);
        assert_eq!(rest.starts_with("# Handoff: claude:00000001"), is_taken_up, "{prompt}: {rest}");
        assert_eq!(rest.contains("`pytest` passed"), is_taken_up);
        assert_eq!(rest.contains("The code has changed since"), is_taken_up);
        assert!(!ask("continue").contains("# Handoff"));
    }
}

#[test]
fn unfinished_work_comes_before_a_newer_side_question_and_segue_says_so() {
    type Later = fn(&World, Story) -> Story;
    let cases: [(Later, u32); 3] = [
        (|_, story| story.user("What does rebase do?").agent("It replays commits."), 1),
        (
            |world, story| {
                story
                    .told(&brief(world))
                    .user("continue")
                    .run("pytest", "2 passed")
                    .agent("All was done.")
            },
            2,
        ),
        (
            |_, story| {
                story
                    .user("Add a logo.")
                    .edit("a.css", "", "b")
                    .edit("a.html", "", "b")
                    .agent("Done.")
            },
            2,
        ),
    ];
    for (later, chosen) in cases {
        let world = shop();
        at_work(&world, 1, "shop", 60).limit().save();
        later(&world, world.story(2, "shop").ago(10)).save();
        let output = world.segue(&["-C", "shop", "handoff"]);
        assert!(output.stdout.starts_with(&format!("# Handoff: claude:0000000{chosen}")));
        assert_eq!(
            output.stderr.contains("chose claude:00000001"),
            chosen == 1,
            "{}",
            output.stderr
        );
        assert_eq!(number(&world.json(&["-C", "shop", "brief"])["session"]), chosen);
        assert_eq!(number(&world.json(&["-C", "shop", "handoff", "last"])["session"]), 2);
    }
}

#[test]
fn the_users_checkpoint_is_in_the_handoff_of_its_work() {
    let world = shop();
    at_work(&world, 1, "shop", 60).limit().save();
    world.story(2, "shop").ago(5000).user("Rename the basket.").agent("Done.").save();
    world.json(&["-C", "shop", "checkpoint", "Rounding is done.", "--next", "Do the refunds."]);
    let handoff = world.segue(&["handoff", "00000001", "--out", "saved"]).stdout;
    assert!(handoff.contains("“Rounding is done.” Next: “Do the refunds.”"), "{handoff}");
    assert_eq!(world.json(&["verify", "saved"])["findings"], json!([]));
    assert!(!world.segue(&["handoff", "00000002"]).stdout.contains("Rounding"));
}

#[test]
fn what_an_earlier_session_of_the_chain_committed_is_committed() {
    let world = shop();
    world.story(1, "shop").ago(120).user(REQUEST).edit("cart.py", "a", "b").limit().save();
    world.write("shop/cart.py", "b\n");
    let now: jiff::Timestamp = crate::world::NOW.parse().unwrap();
    let then = now - jiff::SignedDuration::from_mins(100);
    let file = fs::File::options().write(true).open(world.home.join("shop/cart.py")).unwrap();
    file.set_modified(then.try_into().unwrap()).unwrap();
    world.git("shop", &then.to_string(), &["commit", "-qam", "Discount first"]);
    WAYS[0](&world, world.story(2, "shop").ago(60)).edit("tax.py", "a", "b").limit().save();
    let files = world.json(&["handoff", "00000002"])["repository"]["files"].take();
    assert_eq!(files, json!({"cart.py": "committed", "tax.py": "unchanged"}));
}

#[cfg(unix)]
#[test]
fn a_session_that_moved_is_checked_and_continued_where_it_ended() {
    let world = shop();
    world.git("shop", LONG_AGO, &["worktree", "add", "-q", "-b", "refunds", "../side"]);
    let side = world.home.join("side");
    let story = world.story(1, "shop").ago(60).user(REQUEST).agent("Moving over:").save();
    let moved = json!({"type": "relocated", "sessionId": story.id, "relocatedCwd": side});
    fs::write(&story.path, format!("{}{moved}\n", story.text())).unwrap();
    world.write("side/tax.py", "b\n");

    let handoff = world.json(&["-C", "shop", "handoff", "--to", "codex"]);
    let repository = &handoff["repository"];
    assert_eq!(
        (&repository["branch"], &repository["other_dirty"]),
        (&json!("refunds"), &json!(["tax.py"]))
    );
    assert_eq!(handoff["launch"]["cwd"], json!(side));
    assert!(world.segue(&["-C", "side", "brief"]).stdout.contains("It had moved to"));

    world.git("shop", LONG_AGO, &["worktree", "remove", "--force", "../side"]);
    let markdown = world.segue(&["-C", "shop", "handoff"]).stdout;
    assert!(!markdown.contains("from git"), "{markdown}");
}
