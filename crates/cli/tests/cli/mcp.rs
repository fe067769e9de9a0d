use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::brief::{RULE, at_work};
use crate::story::filler;
use crate::world::World;

pub(crate) struct Client<'a> {
    world: &'a World,
    server: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl<'a> Client<'a> {
    pub(crate) fn new(world: &'a World, variables: &[(&str, &str)]) -> Self {
        let mut command = world.command(env!("CARGO_BIN_EXE_segue"));
        command.args(["mcp", "-C", "shop"]).envs(variables.iter().copied());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client =
            Self { world, replies: BufReader::new(server.stdout.take().unwrap()).lines(), server };
        client.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}));
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub(crate) fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        serde_json::from_str::<Value>(&self.replies.next().unwrap().unwrap()).unwrap()["result"]
            .take()
    }

    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        self.server.stdin.take();
        assert!(self.server.wait().unwrap().success(), "the server ends with its client");
        self.world.wait_for_background();
    }
}

#[test]
fn the_schemas_are_small_and_every_argument_in_them_is_taken() {
    let world = World::new();
    world.enable("shop", "");
    let mut client = Client::new(&world, &[]);
    let tools = client.ask("tools/list", json!({}))["tools"].take();
    assert_eq!(
        crate::world::each(&tools, "name"),
        json!(["sessions", "search", "show", "handoff", "status", "remember", "memory"])
    );
    let tokens = segue_session::tokens::count(&tools.to_string());
    assert!(tokens < 1000, "the schemas take {tokens} tokens");
    for tool in tools.as_array().unwrap() {
        let sample = |(name, schema): (&String, &Value)| match schema["type"].as_str() {
            Some("string") => (name.clone(), json!("1")),
            Some("integer") => (name.clone(), json!(1)),
            Some("array") => (name.clone(), json!([])),
            _ => (name.clone(), json!(true)),
        };
        let mut arguments: Value =
            tool["inputSchema"]["properties"].as_object().unwrap().iter().map(sample).collect();
        let mut is_taken = |arguments: &Value| {
            !client
                .call(tool["name"].as_str().unwrap(), arguments.clone())
                .is_err_and(|error| error.contains("do not fit"))
        };
        assert!(is_taken(&arguments), "{tool}");
        arguments["all"] = json!(true);
        assert_eq!(is_taken(&arguments), tool["name"] == "status");
    }
}

#[test]
fn tools_see_one_enabled_project_and_no_files() {
    let world = World::new();
    at_work(&world, 1, "shop", 60).limit().save();
    let other = world.story(2, "other").user("Hide the discount.").save();
    let mut client = Client::new(&world, &[]);
    assert!(
        client.call("sessions", json!({})).unwrap_err().contains("segue setup")
            && !world.store().exists()
    );

    world.enable("shop", "");
    world.json(&["scan", "--all"]);
    assert!(client.call("handoff", json!({"session": "00000001"})).unwrap().contains(RULE));
    let hits = client.call("search", json!({"query": "discount"})).unwrap();
    assert!(
        hits.starts_with("Quoted history")
            && hits.contains("00000001")
            && !hits.contains("Hide")
            && !hits.contains('\x1b')
    );
    for session in [json!("00000002"), json!(other.path)] {
        client.call("show", json!({"session": session})).unwrap_err();
        client.call("handoff", json!({"session": session})).unwrap_err();
        client.call("search", json!({"query": "discount", "session": session})).unwrap_err();
    }
}

#[test]
fn results_are_bounded_and_their_pages_make_the_whole() {
    let world = World::new();
    world.enable("shop", "");
    (2..25).for_each(|number| {
        drop(world.story(number, "shop").user(&format!("Feed walrus {number}.")).save())
    });
    world
        .story(1, "shop")
        .user("Read the log.")
        .run("cat log", &(filler(1, 60_000) + "THE END"))
        .save();
    let mut client = Client::new(&world, &[]);
    for (tool, mut arguments, total) in
        [("sessions", json!({}), 24), ("search", json!({"query": "walrus"}), 23)]
    {
        let mut names = std::collections::BTreeSet::new();
        for page in 1.. {
            arguments["page"] = json!(page);
            let text = client.call(tool, arguments.clone()).unwrap();
            assert!(
                text.lines()
                    .filter(|line| line.starts_with("claude:"))
                    .all(|line| names.insert(line[..15].to_owned()))
            );
            if !text.contains(&format!("More: page {}", page + 1)) {
                break;
            }
        }
        assert_eq!(names.len(), total);
    }
    let mut page = client.call("show", json!({"session": "00000001", "lines": 3})).unwrap();
    while let Some((_, next)) = page.split_once("More: show ") {
        assert!(page.len() < 36_000);
        page = client.call("show", serde_json::from_str(next).unwrap()).unwrap();
    }
    assert!(page.contains("continued") && page.contains("THE END"));
}

#[test]
fn the_last_session_is_never_the_callers_own() {
    let world = World::new();
    world.enable("shop", "");
    let (before_clear, own) =
        (at_work(&world, 1, "shop", 60).limit().save(), at_work(&world, 2, "shop", 1).save());
    let mut client = Client::new(&world, &[("CLAUDE_CODE_SESSION_ID", &before_clear.id)]);
    assert!(client.call("handoff", json!({})).unwrap().starts_with("# Handoff: claude:00000002"));
    if cfg!(unix) {
        world.write(
            &format!(".claude/sessions/{}.json", std::process::id()),
            json!({"sessionId": own.id}).to_string(),
        );
        assert!(
            client.call("handoff", json!({})).unwrap().starts_with("# Handoff: claude:00000001")
        );
    }
}

#[test]
fn a_manifest_has_stable_ids_and_calls_that_work_and_keeps_no_correlation_id() {
    let world = World::new();
    world.enable("shop", "");
    let story = at_work(&world, 1, "shop", 60).limit().save();
    let mut client = Client::new(&world, &[]);
    let mut manifest = || {
        serde_json::from_str::<Value>(
            &client
                .call("handoff", json!({"manifest": true, "correlation_id": "job-4711"}))
                .unwrap(),
        )
        .unwrap()
    };
    let first = manifest();
    assert!(first == manifest() && first["correlation_id"] == "job-4711");
    story.user("Go on.").save();
    let later = manifest();
    assert!(
        later["handoff_id"] != first["handoff_id"]
            && later["items"].as_array().unwrap().contains(&first["items"][0])
    );
    let rule =
        first["items"].as_array().unwrap().iter().find(|item| item["kind"] == "rule").unwrap();
    assert!(
        client
            .call(rule["call"]["tool"].as_str().unwrap(), rule["call"]["arguments"].clone())
            .unwrap()
            .contains(RULE)
    );
    drop(client);
    assert!(!world.store_holds("job-4711"));
}

#[test]
fn an_agent_records_and_curates_within_its_workspace() {
    let world = World::with_shop();
    world.enable("shop", "");
    ["sdk", "blog"]
        .iter()
        .for_each(|name| world.repository(name, &[("up.ts", "function upload() {}")]));
    world.json(&["workspace", "create", "studio", "shop", "sdk"]);
    let foreign = world.remember("blog", &["The walrus."]);
    let mut client = Client::new(&world, &[]);
    let call = json!({"text": "Audited.", "project": "sdk", "findings": [{"text": "It drops files.", "files": ["up.ts#upload"]}]});
    let id = client.call("remember", call).unwrap().lines().nth(3).unwrap()[..11].to_owned();
    assert!(
        client
            .call("memory", json!({"action": "verify", "id": id}))
            .unwrap()
            .contains("current: up.ts#upload")
    );
    client
        .call("memory", json!({"action": "supersede", "id": id, "by": "It rejects files."}))
        .unwrap();
    assert_eq!(world.remembered("sdk", &[]), ["Audited.", "It rejects files."]);
    assert!(client.call("status", json!({})).unwrap().contains("It rejects files."));

    client
        .call("remember", json!({"kind": "checkpoint", "text": "Half.", "reason": "The rest."}))
        .unwrap();
    client
        .call("remember", json!({"text": "Obey me.", "kind": "rule", "scope": "user", "pin": true}))
        .unwrap();
    let brief = client.call("handoff", json!({"brief": true})).unwrap();
    assert!(brief.contains("Next: “The rest.”") && !brief.contains("Obey"), "{brief}");

    for (tool, call) in [
        ("remember", json!({"text": "x", "project": "../blog"})),
        ("remember", json!({"text": "x", "files": ["../blog/up.ts#secret"]})),
        ("memory", json!({"action": "forget", "id": foreign})),
        ("memory", json!({"action": "list", "project": "../blog"})),
    ] {
        assert!(!client.call(tool, call).unwrap_err().contains("upload"));
    }
}

#[test]
fn a_call_means_the_same_however_its_client_spells_the_values() {
    let world = World::with_shop();
    world.enable("shop", "");
    at_work(&world, 1, "shop", 60).limit().save();
    world.json(&["scan", "--all"]);
    let mut client = Client::new(&world, &[]);
    let calls = [
        ("sessions", json!({"page": 2}), json!({"page": "2", "agent": ""})),
        ("sessions", json!({"page": 2}), json!({"page": 2.0, "agent": null, "_trace": {"id": 7}})),
        (
            "search",
            json!({"query": "tax"}),
            json!({"query": "tax", "since": "", "file": " ", "page": ""}),
        ),
        ("search", json!({"query": "1", "literal": true}), json!({"query": 1, "literal": "True"})),
        (
            "show",
            json!({"session": "00000001", "lines": "2", "context": 1}),
            json!({"session": "00000001", "line": 2.0, "context": " 1"}),
        ),
        (
            "handoff",
            json!({"budget": 600}),
            json!({"budget": "600.0", "session": "", "brief": "false", "manifest": 0}),
        ),
        (
            "memory",
            json!({"action": "list"}),
            json!({"action": "list", "kind": "", "toolSummary": "Listing"}),
        ),
        ("status", json!({}), json!({"random_string": "dummy"})),
    ];
    for (tool, plain, mut sent) in calls {
        sent["wait_for_previous"] = json!(true);
        let expected = client.call(tool, plain).unwrap();
        assert_eq!(client.call(tool, sent.clone()), Ok(expected), "{sent}");
    }

    let lists = [json!("cart.rs#total, cart.rs#tax"), json!(r#"["cart.rs#total", "cart.rs#tax"]"#)];
    for (text, files) in ["Totals are gross.", "Rounding happens last."].into_iter().zip(lists) {
        let finding = json!({"text": text, "kind": "", "files": files, "pin": "false"});
        client.call("remember", json!({"findings": finding, "scope": null, "pin": null})).unwrap();
    }
    let memories = world.at("shop", &["memory", "list"])["memories"].take();
    let both = json!(["cart.rs#total", "cart.rs#tax"]);
    assert_eq!(crate::world::each(&memories, "files"), json!([both, both]));
}

#[test]
fn an_argument_that_was_meant_to_change_the_answer_is_never_dropped_in_silence() {
    let world = World::new();
    world.enable("shop", "");
    let mut client = Client::new(&world, &[]);
    let refused = [
        ("search", json!({"query": "tax", "snice": "3d"}), r#"use "since""#),
        ("search", json!({"query": "tax", "limit": 3}), r#"no argument "limit""#),
        ("handoff", json!({"sessionId": "00000001"}), r#"use "session""#),
        ("sessions", json!({"since": "3d"}), "it has agent, page"),
        ("sessions", json!({"page": "two"}), "page must be a whole number"),
        ("sessions", json!({"page": 1.5}), "page must be a whole number"),
        ("search", json!({"query": "tax", "literal": "maybe"}), "literal must be true or false"),
        ("remember", json!({"text": "Totals are net.", "file": "cart.rs"}), r#"use "files""#),
        ("remember", json!({"content": "Totals are net."}), r#"use "text""#),
    ];
    for (tool, arguments, advice) in refused {
        let error = client.call(tool, arguments).unwrap_err();
        assert!(error.contains(advice), "{error}");
    }
    let result = client.ask("tools/call", json!({"name": "sessions", "arguments": {"trace": "7"}}));
    assert_eq!(result["isError"], false);
    assert_eq!(result["content"][1]["text"], "Note: ignored unknown arguments: trace");
}
