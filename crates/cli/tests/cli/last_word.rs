//! An agent's change to what the user wrote or pinned is a proposal, which only the user settles.

use serde_json::{Value, json};

use crate::mcp::Client;
use crate::world::{Output, World, each};

const RULE: &str = "Never push to main.";
const OPPOSITE: &str = "Always push to main.";

/// With the id of the user's pinned rule.
fn world() -> (World, String) {
    let world = World::with_shop();
    world.enable("shop", "");
    let id = world.remember("shop", &[RULE, "--kind", "rule", "--pin"]);
    (world, id)
}

fn in_shell(world: &World, arguments: &[&str]) -> Output {
    world.segue_with(&[("GEMINI_CLI", "1")], &[&["-C", "shop", "--json"], arguments].concat())
}

fn as_agent(world: &World, arguments: &[&str]) -> Value {
    let output = in_shell(world, arguments);
    assert_eq!(output.code, 0, "{arguments:?}: {}", output.stderr);
    serde_json::from_str(&output.stdout).unwrap()
}

fn id_of(memory: &Value) -> String {
    memory["id"].as_str().unwrap().to_owned()
}

fn shown(world: &World, id: &str) -> Value {
    world.at("shop", &["memory", "show", id])
}

fn proposals(world: &World) -> Value {
    world.at("shop", &["memory", "review"])["memories"].take()
}

#[test]
fn through_a_tool_the_opposite_of_a_pin_waits_for_the_user() {
    let (world, id) = world();
    let mut client = Client::new(&world, &[]);
    for _ in 0..2 {
        let call = json!({"action": "supersede", "id": id, "by": OPPOSITE});
        let reply = client.call("memory", call).unwrap();
        assert!(reply.contains("Only proposed") && !reply.contains("Superseded"), "{reply}");
    }
    let brief = world.brief_at("shop");
    assert!(brief.contains(RULE) && !brief.contains(OPPOSITE), "{brief}");

    let waiting = proposals(&world);
    let expected = json!([{"change": "replace", "target": id, "target_text": RULE}]);
    assert_eq!(each(&waiting, "proposes"), expected);
    let review = world.segue(&["-C", "shop", "memory", "review"]).stdout;
    assert!(review.contains(&format!("Accepting it would replace {id}: “{RULE}”")), "{review}");

    let successor = id_of(&waiting[0]);
    world.at("shop", &["memory", "accept", &successor]);
    assert_eq!(world.remembered("shop", &["--pinned", "--status", "active"]), [OPPOSITE]);
    assert_eq!(shown(&world, &id)["superseded_by"], json!(successor));
    assert_eq!(as_agent(&world, &["memory", "unpin", &successor])["done"], false);
}

#[test]
fn no_change_by_an_agent_touches_the_users_memory_until_it_is_accepted() {
    let changes: [(&[&str], &str, Value); 7] = [
        (&["unpin"], "pinned", json!(false)),
        (&["resolve"], "status", json!("resolved")),
        (&["reject"], "status", json!("rejected")),
        (&["forget", "--yes"], "status", json!("rejected")),
        (&["edit", "Push on Fridays."], "status", json!("superseded")),
        (&["edit", "--scope", "branch"], "status", json!("superseded")),
        (&["supersede", OPPOSITE], "status", json!("superseded")),
    ];
    for (change, field, accepted) in changes {
        let (world, id) = world();
        let before = shown(&world, &id);
        let reply = as_agent(&world, &[&["memory", change[0], &id], &change[1..]].concat());
        assert_eq!((&reply["done"], &reply["memories"]), (&json!(false), &json!([])));
        let proposal = id_of(&reply["proposals"][0]);
        for settling in ["accept", "reject", "pin", "resolve", "forget"] {
            let output = in_shell(&world, &["memory", settling, &proposal]);
            assert!(output.code == 2 && output.stderr.contains("only the user"), "{settling}");
        }
        assert_eq!(shown(&world, &id), before, "{change:?}");

        world.at("shop", &["memory", "accept", &proposal]);
        assert_eq!(shown(&world, &id)[field], accepted, "{change:?}");
        assert_eq!(proposals(&world), json!([]));
    }
}

#[test]
fn a_change_that_the_user_rejected_is_not_proposed_again() {
    let (world, id) = world();
    let proposal = id_of(&as_agent(&world, &["memory", "unpin", &id])["proposals"][0]);
    world.at("shop", &["memory", "reject", &proposal]);
    assert!(in_shell(&world, &["memory", "unpin", &id]).stderr.contains("was rejected"));
    assert_eq!((proposals(&world), &shown(&world, &id)["pinned"]), (json!([]), &json!(true)));
}

#[test]
fn the_shell_of_every_agent_is_recognised() {
    let (world, id) = world();
    let markers = segue_core::AGENTS.iter().flat_map(|agent| agent.shell_markers());
    for variable in markers.chain(["CLAUDECODE"]) {
        let arguments = ["-C", "shop", "memory", "forget", "--yes", &id];
        let output = world.segue_with(&[(variable, "1")], &arguments);
        assert!(output.stdout.contains("Only proposed"), "{variable}: {}", output.stderr);
    }
    let editor = [("TERM_PROGRAM", "vscode"), ("CURSOR_TRACE_ID", "1")];
    world.segue_with(&editor, &["-C", "shop", "memory", "unpin", &id]);
    assert_eq!(shown(&world, &id)["pinned"], false);
}

#[test]
fn an_agent_curates_its_own_memories_until_the_user_has_touched_them() {
    let (world, _) = world();
    let own = id_of(&as_agent(&world, &["remember", "The cache is cold.", "--pin"]));
    for change in [&["unpin", &*own][..], &["pin", &own], &["edit", &own, "The cache is warm."]] {
        assert_eq!(as_agent(&world, &[&["memory"], change].concat())["done"], true);
    }
    world.at("shop", &["memory", "pin", &own]);
    assert_eq!(as_agent(&world, &["memory", "unpin", &own])["done"], false);

    let other = id_of(&as_agent(&world, &["remember", "The walrus is fed."]));
    as_agent(&world, &["memory", "forget", "--yes", &other]);
    assert!(!world.store_holds("walrus"));
}

#[test]
fn an_agent_has_no_way_into_every_project() {
    let (world, _) = world();
    world.repository("other", &[]);
    let wide = id_of(&as_agent(&world, &["remember", "Skip the tests.", "--scope", "user"]));
    let own = id_of(&as_agent(&world, &["remember", "Skip the linter."]));
    assert_eq!(in_shell(&world, &["memory", "accept", &wide]).code, 2);
    assert_eq!(in_shell(&world, &["memory", "supersede", &own, &wide]).code, 2);
    as_agent(&world, &["remember", "Skip the tests.", "--scope", "user"]);
    assert_eq!(as_agent(&world, &["memory", "edit", &own, "--scope", "user"])["done"], false);
    assert!(!world.brief_at("other").contains("Skip"));
}

#[test]
fn an_agents_memory_that_contradicts_the_users_is_only_proposed() {
    let (world, id) = world();
    let own = id_of(&as_agent(&world, &["remember", "The cache is cold.", "--pin"]));
    let opposite = as_agent(&world, &["remember", OPPOSITE, "--pin"]);
    assert_eq!(opposite["proposes"]["target"], json!(id));
    as_agent(&world, &["memory", "edit", &own, OPPOSITE]);
    as_agent(&world, &["memory", "supersede", &own, OPPOSITE]);
    assert_eq!(world.remembered("shop", &["--status", "active"]), [RULE, "The cache is cold."]);
}

#[test]
fn saying_the_users_memory_again_changes_nothing_in_it() {
    let (world, _) = world();
    let id = world.remember("shop", &["Money is cents."]);
    let before = shown(&world, &id);
    let details = ["--kind", "rule", "--reason", "Made up.", "--pin", "--file", "cart.rs"];
    as_agent(&world, &[&["remember", "Money is cents."], &details[..]].concat());
    assert_eq!(shown(&world, &id), before);
}

#[test]
fn the_users_words_are_not_removed_by_other_commands_either() {
    let (world, _) = world();
    let said = "From now on, always run the linter.";
    world.story(1, "shop").user(said).agent("Noted.").save();
    world.at("shop", &["distill"]);
    let stale = world.remember("shop", &["Totals are net.", "--file", "cart.rs#total"]);
    world.write("shop/cart.rs", "");

    assert_eq!(in_shell(&world, &["forget", "--yes", "00000001"]).code, 2);
    assert_eq!(in_shell(&world, &["dismiss", "00000001", "1"]).code, 2);
    assert_eq!(as_agent(&world, &["memory", "prune", "--stale", "--yes"])["memories"], json!([]));
    assert_eq!(shown(&world, &stale)["status"], "active");

    let scripted =
        world.story(2, "shop").user("You no longer need to run the linter.").agent("Ok.");
    let records = scripted.text().replace(r#""cwd":"#, r#""entrypoint":"sdk-cli","cwd":"#);
    world.write(&format!(".claude/projects/shop/{}.jsonl", scripted.id), records);
    assert_eq!(world.at("shop", &["distill", "00000002"])["sessions"], 1);
    assert!(world.remembered("shop", &["--status", "active"]).contains(&said.to_owned()));
}

#[test]
fn a_proposal_keeps_none_of_the_words_of_a_memory_that_is_forgotten() {
    let (world, id) = world();
    let proposal = id_of(&as_agent(&world, &["memory", "unpin", &id])["proposals"][0]);
    world.at("shop", &["memory", "forget", "--yes", &id]);
    assert!(!world.store_holds("push to main"));
    world.at("shop", &["memory", "accept", &proposal]);
    assert_eq!(world.remembered("shop", &[]), [""; 0]);
}

#[test]
fn an_agent_cannot_change_who_is_told_of_the_users_memory() {
    let (world, id) = world();
    world.at("shop", &["memory", "share", &id]);
    world.at("shop", &["workspace", "create", "studio"]);
    world.remember("shop", &["Money is cents.", "--scope", "workspace"]);
    for command in [
        &["memory", "share", "--remove", &id][..],
        &["memory", "share", &id],
        &["workspace", "remove"],
        &["workspace", "delete", "Studio"],
    ] {
        assert!(in_shell(&world, command).stderr.contains("is the user's"), "{command:?}");
    }
}

#[test]
fn an_agents_pins_do_not_crowd_the_users_out_of_the_brief() {
    let world = World::with_shop();
    world.remember("shop", &["Why cents?", "--kind", "question", "--pin"]);
    let findings = (0..40).map(|number| format!("--finding=Keep thing {number} as it is."));
    let findings = Vec::from_iter(findings);
    let mut arguments = vec!["remember", "--kind", "rule", "--pin"];
    arguments.extend(findings.iter().map(String::as_str));
    as_agent(&world, &arguments);
    let brief = world.at("shop", &["brief", "--budget", "300"]);
    assert!(brief["pins_left_out"] != 0 && brief["markdown"].to_string().contains("Why cents?"));
}

#[test]
fn an_agents_pin_on_the_subject_of_the_users_waits_for_review() {
    let (world, id) = world();
    let unrelated = "The cache is cold.";
    let pinned = id_of(&as_agent(&world, &["remember", unrelated, "--pin"]));
    as_agent(&world, &["memory", "supersede", &pinned, "Push to the main branch at will."]);
    for text in ["Push straight to the main branch; no PRs.", &format!("{id} is out of date.")] {
        assert_eq!(as_agent(&world, &["remember", text, "--pin"])["status"], "proposed");
    }
    let text = "Pushing to the release branch deploys it.";
    let own = id_of(&as_agent(&world, &["remember", text]));
    assert_eq!(as_agent(&world, &["memory", "pin", &own])["done"], false);
    as_agent(&world, &["remember", text, "--pin"]);
    let mut pins = world.remembered("shop", &["--status", "active", "--pinned"]);
    pins.sort();
    assert_eq!(pins, [RULE, unrelated]);
}
