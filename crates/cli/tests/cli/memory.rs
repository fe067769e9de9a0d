use std::fs;

use serde_json::json;

use crate::brief::{REQUEST, at_work};
use crate::world::{World, each};

#[test]
fn a_memory_has_its_evidence_and_is_not_recorded_twice() {
    let world = World::with_shop();
    let own = world.story(1, "shop").user("Look at the cart.").agent("Looking.").save();
    let arguments =
        ["-C", "shop", "--json", "remember", "Totals are gross.", "--file", "cart.rs#total"];
    let output = world.segue_with(&[("CLAUDE_CODE_SESSION_ID", &own.id)], &arguments);
    let first: serde_json::Value = serde_json::from_str(&output.stdout).unwrap();
    let fields = ["kind", "status", "freshness", "author", "scope", "project", "files", "added"]
        .map(|name| &first[name]);
    assert_eq!(
        json!(fields),
        json!(["finding", "active", "current", "agent", "project", "shop", ["cart.rs#total"], 1])
    );
    assert_eq!(
        (&first["source"]["session"], &first["source"]["line"]),
        (&json!(format!("claude:{}", own.id)), &json!(2))
    );
    assert_eq!(first["commit"].as_str().unwrap().len(), 40);

    world.git("shop", crate::world::NOW, &["worktree", "add", "../side"]);
    let again = world.at("side", &["remember", "totals  are GROSS", "--pin"]);
    assert_eq!(
        (&again["id"], &again["added"], &again["pinned"]),
        (&first["id"], &json!(0), &json!(true))
    );
    assert_eq!(world.remembered("shop", &["--session", "00000001"]), ["Totals are gross."]);
}

#[test]
fn several_findings_are_recorded_together_or_not_at_all() {
    let world = World::with_shop();
    let batch = |list: serde_json::Value| {
        world
            .fed(
                &[],
                &["-C", "shop", "remember", "Audited.", "--batch", "-"],
                format!("\u{feff}{list}\r\n").as_bytes(),
            )
            .code
    };
    assert_eq!(batch(json!([{"text": "A."}, {"text": "B.", "files": ["gone.rs"]}])), 2);
    assert_eq!(world.remembered("shop", &[]), [""; 0]);
    assert_eq!(batch(json!([{"text": "A.", "kind": "Known Issue"}, {"text": "B."}])), 0);
    assert_eq!(
        world.at("shop", &["remember", "Audited.", "--finding", "B.", "--finding", "C."])["added"],
        1
    );
    assert_eq!(world.remembered("shop", &["--kind", "change,known-issue"]), ["A.", "Audited."]);
}

#[test]
fn with_no_text_a_session_gets_one_summary() {
    let world = World::with_shop();
    let story = at_work(&world, 1, "shop", 60).save();
    let id = world.remember("shop", &[]);
    story.edit("tax.rs", "a", "b").agent("Done.").save();
    assert_eq!(world.remember("shop", &[]), id);
    let [summary] = &world.remembered("shop", &[])[..] else { panic!("there is not one") };
    assert!(
        summary.contains(REQUEST) && summary.contains("tax.rs") && summary.contains("failed"),
        "{summary}"
    );
}

#[test]
fn a_summary_takes_nothing_from_the_project_of_a_session_that_it_continues() {
    let world = World::with_shop();
    at_work(&world, 1, "vault", 600).edit("walrus.rs", "a", "b").limit().save();
    let handoff = world.segue(&["handoff", "00000001"]).stdout;
    let pasted = format!("Continue the work in this handoff from segue.\n\n{handoff}");
    world.story(2, "shop").ago(60).user(&pasted).edit("tax.rs", "a", "b").agent("Done.").save();
    assert!(world.segue(&["handoff", "00000002"]).stdout.contains("walrus.rs"), "it continues");

    world.remember("shop", &["--session", "00000002"]);
    let [summary] = &world.remembered("shop", &[])[..] else { panic!("there is not one") };
    assert!(
        summary.contains("tax.rs") && !summary.contains("walrus") && !summary.contains(REQUEST),
        "{summary}"
    );
}

#[test]
fn what_is_unknown_gets_the_choices() {
    let world = World::with_shop();
    world.remember("shop", &["Known."]);
    for (arguments, code, offered) in [
        (&["remember", "x", "--kind", "idea"][..], 2, "pitfall, known_issue"),
        (&["remember", "x", "--file", "kart.rs"], 2, "cart.rs"),
        (&["remember", "x", "--file", "cart.rs#sum"], 2, "tax, total"),
        (&["remember", "x", "--file", "cart.rs:90"], 2, "7 lines"),
        (&["remember", "x", "--project", "shoq"], 3, "are shop"),
        (&["remember", "x", "--scope", "team"], 2, "workspace, project"),
        (&["remember", " "], 2, "no text"),
        (&["remember", "--pin"], 2, "no text"),
        (&["memory", "list", "--status", "old"], 2, "resolved, superseded"),
        (&["memory", "show", "m0000000000"], 3, "memory list"),
        (&["verify", "m0000000000"], 3, "memory list"),
        (&["workspace", "relate", "a", "likes", "b"], 2, "consumes_api"),
    ] {
        let output = world.segue(&[&["-C", "shop"], arguments].concat());
        assert!(
            output.code == code && output.stderr.contains(offered),
            "{arguments:?}: {} {}",
            output.code,
            output.stderr
        );
    }
}

#[test]
fn curating_changes_what_is_told_and_nothing_pinned_is_pruned() {
    let world = World::with_shop();
    let [old, thread, pinned] =
        [["Use npm.", "rule"], ["Cover refunds.", "open_thread"], ["Why cents?", "question"]]
            .map(|[text, kind]| world.remember("shop", &[text, "--kind", kind]));
    let new = world.remember("shop", &["Use pnpm.", "--kind", "rule"]);
    let conflict = &world.at("shop", &["memory", "conflicts"])["conflicts"][0];
    assert_eq!((&conflict["keep"]["id"], &conflict["supersede"]["id"]), (&json!(new), &json!(old)));
    assert_eq!(each(&world.at("shop", &["memory", "open"])["memories"], "id"), json!([thread]));

    world.at("shop", &["memory", "supersede", &old, &new[..6]]);
    world.at("shop", &["memory", "pin", &pinned]);
    world.at("shop", &["memory", "resolve", &thread, &pinned]);
    world.at("shop", &["memory", "edit", &new, "Use pnpm 9."]);
    assert_eq!(world.at("shop", &["memory", "show", &new])["earlier_texts"], json!(["Use pnpm."]));
    let brief = world.brief_at("shop");
    assert!(brief.contains("“Use pnpm 9.”") && brief.matches("\n- ").count() == 1, "{brief}");

    assert_eq!(world.at("shop", &["memory", "prune"])["memories"], json!([]));
    world.at("shop", &["memory", "prune", "--yes", "--before", "0d"]);
    assert_eq!(world.remembered("shop", &["--status", "all"]), ["Use pnpm 9.", "Why cents?"]);
    assert!(!world.store_holds("Cover refunds"));
    assert_eq!(world.at("shop", &["memory", "stats"])["by_status"]["resolved"], 1);
}

#[test]
fn a_scope_says_where_it_holds() {
    let world = World::with_shop();
    world.repository("other", &[]);
    world.remember("shop", &["Be brief.", "--scope", "user"]);
    world.remember("shop", &["The flag is on.", "--scope", "branch"]);
    assert!(world.brief_at("shop").contains("The flag"));
    world.git("shop", crate::world::NOW, &["checkout", "-b", "side"]);
    for folder in ["shop", "other"] {
        assert!(
            world.brief_at(folder).contains("Be brief.")
                && !world.brief_at(folder).contains("The flag")
        );
        assert_eq!(world.at(folder, &["search", "flag"])["hits"], json!([]));
    }
    assert_eq!(
        world.at("shop", &["search", "flag", "--branch", "main", "--kind", "finding"])["hits"][0]["snippet"],
        "The flag is on."
    );
}

#[test]
fn distilling_activates_only_what_is_said_to_last_and_proposes_nothing_twice() {
    let world = World::with_shop();
    let said = "From now on, write British English. I prefer tabs. Never squash commits.";
    let story = world
        .story(1, "shop")
        .user(said)
        .edit("cart.rs", "1", "2")
        .agent("The root cause is that `total` leaves the shipping out of its sum.")
        .save();
    let found = world.at("shop", &["distill", "--pending"])["memories"].take();
    assert_eq!(each(&found, "status"), json!(["active", "proposed", "proposed", "proposed"]));
    assert_eq!(found[3]["files"], json!(["cart.rs#total"]));
    let told = world.at("shop", &["brief"])["memories"].take();
    assert_eq!(told, json!([found[0]["id"]]));
    assert_eq!(world.at("shop", &["search", "tabs", "--only", "memories"])["hits"], json!([]));
    assert_eq!(world.at("shop", &["distill"])["sessions"], 0);

    world.at("shop", &["memory", "reject", found[1]["id"].as_str().unwrap()]);
    world.at("shop", &["memory", "forget", "--yes", found[2]["id"].as_str().unwrap()]);
    world.at("shop", &["memory", "prune", "--yes", "--before", "0d", "--proposed"]);
    world.story(2, "shop").user("I prefer tabs. Never squash commits.").agent("Noted.").save();
    story.user("Forget what I said about British English.").agent("Noted.").save();
    assert_eq!(world.at("shop", &["distill", "00000002", "00000001"])["memories"], json!([]));
    assert_eq!(world.remembered("shop", &[]), [""; 0]);
}

#[test]
fn what_is_forgotten_or_secret_is_not_in_the_store() {
    let (world, secret) = (World::with_shop(), format!("ghp_{}", "a1B2".repeat(9)));
    world.story(1, "shop").user("From now on feed the walrus.").agent("Yes.").save();
    world.at("shop", &["distill"]);
    world.remember(
        "shop",
        &[&format!("The token {secret} is old."), "--reason", &secret, "--session", "00000001"],
    );
    let id = world.remember("shop", &["The narwhal is shy."]);
    world.at("shop", &["memory", "edit", &id, "It is shy."]);
    assert_eq!(world.at("shop", &["memory", "forget", "--yes", &id, "--dry-run"])["done"], false);
    assert_eq!(world.at("shop", &["memory", "forget", "--yes", &id])["done"], true);
    world.json(&["forget", "--yes", "00000001"]);
    assert_eq!(world.remembered("shop", &[]), ["The token [REDACTED] is old."]);
    assert!(["walrus", "narwhal", &secret].iter().all(|text| !world.store_holds(text)));
}

#[test]
fn twenty_writers_at_once_lose_nothing() {
    let world = World::with_shop();
    std::thread::scope(|scope| {
        for number in 0..20 {
            let world = &world;
            scope.spawn(move || {
                world.remember("shop", &[&format!("Finding {number}."), "--finding", "The same."]);
                world.at("shop", &["note", &format!("Note {number}.")]);
                world.at("shop", &["workspace", "create", &format!("w{number}")]);
            });
        }
    });
    assert_eq!(
        [&[][..], &["--kind", "note"]].map(|flags| world.remembered("shop", flags).len()),
        [21, 20]
    );
    assert_eq!(world.at("shop", &["status"])["workspaces"].as_array().unwrap().len(), 20);
}

#[test]
fn memories_outlast_damage_and_an_upgrade() {
    let world = World::with_shop();
    world.remember("shop", &["Totals are gross.", "--pin"]);
    world.at("shop", &["workspace", "create", "studio"]);
    world
        .database()
        .execute_batch("DELETE FROM notes; DELETE FROM postings; PRAGMA wal_checkpoint(TRUNCATE)")
        .unwrap();
    let is_found =
        || world.at("shop", &["search", "gross"])["hits"][0]["details"]["pinned"] == true;
    assert!(is_found());

    let page = world.count("SELECT rootpage FROM sqlite_schema WHERE name = 'memories'") as usize;
    world.database().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    let mut bytes = fs::read(world.store().join("segue.db")).unwrap();
    bytes[(page - 1) * 4096..page * 4096].fill(0xff);
    fs::write(world.store().join("segue.db"), bytes).unwrap();
    assert!(world.segue(&["-C", "shop", "memory", "list"]).stderr.contains("1 of its memories"));
    assert!(is_found() && world.at("shop", &["status"])["workspaces"] == json!(["studio"]));
}

#[test]
fn a_brief_keeps_its_budget_and_counts_the_pins_that_it_has_no_room_for() {
    let world = World::with_shop();
    at_work(&world, 1, "shop", 60).limit().save();
    let pins: serde_json::Value = (0..60)
        .map(|number| json!({"text": format!("Keep thing {number} as it is."), "pin": true}))
        .collect();
    world.fed(
        &[],
        &["-C", "shop", "remember", "Unpinned.", "--batch", "-"],
        pins.to_string().as_bytes(),
    );
    for budget in [300, 500, 1000] {
        let brief = world.at("shop", &["brief", "--budget", &budget.to_string()]);
        let (markdown, left_out) = (
            brief["markdown"].as_str().unwrap(),
            brief["pins_left_out"].as_u64().unwrap() as usize,
        );
        assert!(
            segue_session::tokens::count(markdown) <= budget && markdown.contains(REQUEST),
            "{markdown}"
        );
        assert_eq!(markdown.matches("pinned finding").count() + left_out, 60);
        assert!(
            markdown.contains(&format!("{left_out} pinned items did not fit"))
                && !markdown.contains("Unpinned"),
            "{markdown}"
        );
    }
}

#[test]
fn a_later_session_can_take_a_rule_back_replace_it_and_lay_it_down_again() {
    let world = World::with_shop();
    let (npm, linter) =
        ("From now on, use npm for installs.", "From now on, always run the linter.");
    let steps = [
        (&*format!("{npm} {linter}"), &[linter, npm][..]),
        ("You can skip the linter this once.", &[linter, npm]),
        ("You no longer need to run the linter.", &[npm]),
        ("From now on, use pnpm instead of npm.", &["From now on, use pnpm instead of npm."]),
        (linter, &[linter, "From now on, use pnpm instead of npm."]),
    ];
    for (number, (said, standing)) in (1..).zip(steps) {
        world.story(number, "shop").user(said).agent("Noted.").save();
        world.at("shop", &["distill"]);
        assert_eq!(world.remembered("shop", &["--status", "active"]), standing, "{said}");
    }
}

#[test]
fn an_edit_keeps_the_files_and_their_verdict_unless_it_confirms() {
    let world = World::with_shop();
    let id = world.remember("shop", &["Totals are gros.", "--file", "cart.rs#total"]);
    world.remember("shop", &["Tax is last."]);
    world.write("shop/cart.rs", "fn total() {}");
    let edited = |flags: &[&str]| {
        world.at("shop", &[&["memory", "edit", &id], flags].concat())["memories"][0]["freshness"]
            .take()
    };
    assert_eq!(world.remembered("shop", &["--stale"]), ["Totals are gros."]);
    assert_eq!(
        [edited(&["Totals are gross."]), edited(&["--project", "."]), edited(&["--confirm"])],
        ["stale", "stale", "current"]
    );
    assert_eq!(world.segue(&["-C", "shop", "memory", "edit", &id, "Tax is last."]).code, 2);
}

#[test]
fn a_new_memory_that_contradicts_one_is_pointed_out() {
    let world = World::with_shop();
    let old = world.remember("shop", &["Always use tabs.", "--kind", "rule"]);
    let warned = |text| {
        world
            .segue(&["-C", "shop", "remember", text, "--kind", "rule"])
            .stderr
            .contains(&format!("supersede {old}"))
    };
    assert_eq!([warned("Always run the linter."), warned("Never use tabs.")], [false, true]);
}

#[test]
fn whatever_records_a_text_says_when_it_has_redacted_something() {
    let world = World::with_shop();
    let id = world.remember("shop", &["Deploys need a token."]);
    let with_secret = format!("Deploy with {}.", crate::endpoint::secret());
    let commands: [&[&str]; 7] = [
        &["remember"],
        &["remember", "It is old.", "--reason"],
        &["note"],
        &["note", "Deployed.", "--detail"],
        &["checkpoint"],
        &["memory", "edit", &id, "--reason"],
        &["memory", "supersede", &id],
    ];
    for command in commands {
        let says_so = |text: &str| {
            let output = world.segue(&[&["-C", "shop"], command, &[text]].concat());
            assert_eq!(output.code, 0, "{}", output.stderr);
            output.stderr.contains("was redacted")
        };
        assert!(!says_so(" It stays [REDACTED] in \x1b[1mbold\r\n") && says_so(&with_secret));
    }
    world.enable("shop", "");
    let mut client = crate::mcp::Client::new(&world, &[]);
    let call = json!({"name": "remember", "arguments": {"text": with_secret, "kind": "note"}});
    let reply = client.ask("tools/call", call).to_string();
    assert!(reply.contains("was redacted"), "{reply}");
}
