//! `--llm`, with a scripted model behind an endpoint.

use serde_json::{Value, json};

use crate::endpoint::{Endpoint, secret};
use crate::story::{Story, filler};
use crate::world::{World, each};

const SMALL: [&str; 4] = ["--model-context", "3000", "--max-completion", "300"];

pub(crate) fn saying(text: impl ToString) -> Option<Value> {
    Some(
        json!({"choices": [{"message": {"content": text.to_string()}}], "usage": {"prompt_tokens": 100, "completion_tokens": 7}}),
    )
}

fn notes() -> Option<Value> {
    let item = |kind, line, quote, text: &str| json!({"kind": kind, "line": line, "quote": quote, "text": text, "why": ""});
    saying(json!({"items": [
        item("rule", 1, "Never push to main", "Do not push to main."),
        item("dead_end", 2, "gave up on the pandas writer", "The pandas writer rounds amounts."),
        item("decision", 2, "we chose Postgres", &format!("Use Postgres with {}.", secret())),
    ]}))
}

fn story(world: &World) -> Story {
    let request =
        format!("Add an export with {}. Never push to main. Always run the linter.", secret());
    world
        .story(1, "shop")
        .user(&request)
        .agent("I gave up on the pandas writer, which rounds amounts.")
        .save()
}

fn longer(story: Story, turns: std::ops::Range<u32>) -> Story {
    turns.fold(story, |story, turn| story.user(&filler(turn, 1000)).agent("Done.")).save()
}

fn handoff(world: &World, model: &Endpoint, flags: &[&str]) -> Value {
    world.json(&[&["handoff", "00000001", "--llm", &model.address], flags].concat())
}

#[test]
fn a_models_notes_are_checked_labelled_and_counted() {
    let (world, model) = (World::new(), Endpoint::new(|_| notes()));
    story(&world);
    let variables = [("OPENAI_BASE_URL", &*model.address), ("OPENAI_API_KEY", "made-up")];
    let plain = world.segue_with(&variables, &["handoff", "00000001"]).stdout;
    assert!(model.requests().is_empty());

    let output = world.segue(&["handoff", "00000001", "--llm", &model.address, "--out", "saved"]);
    assert!(plain.lines().all(|line| output.stdout.contains(line)));
    let (_, written) = output.stdout.split_once("## Written by a model").unwrap();
    assert!(
        written.contains(
            "- Dead end: The pandas writer rounds amounts. (L2 “gave up on the pandas writer”)"
        ),
        "{written}"
    );
    for said in
        ["1 call, 100 tokens in and 7 out", "1 passed, 1 rejected", "2 found, 1 kept, 1 restored"]
    {
        assert!(output.stderr.contains(said), "{}", output.stderr);
    }
    assert!(
        !output.stdout.contains("Postgres")
            && !model.requests().concat().contains(&secret())
            && !world.store_holds(&secret())
    );
    assert_eq!(
        handoff(&world, &model, &[])["llm"]["rejected"][0]["why"],
        "its quotation is not at L2"
    );
    assert_eq!(world.segue(&["verify", "saved/handoff.md"]).code, 0);

    world.json(&["forget", "--yes", "00000001"]);
    assert!(!world.store_holds("pandas"));
}

#[test]
fn a_fold_is_paid_for_once_however_it_is_interrupted_or_the_session_grows() {
    let (world, mut count) = (World::new(), 0);
    let model = Endpoint::new(move |_| {
        count += 1;
        notes().filter(|_| count != 3)
    });
    let story = longer(story(&world), 0..16);
    let dry_run = || {
        handoff(&world, &model, &[&SMALL[..], &["--dry-run"]].concat())["calls"].as_u64().unwrap()
    };
    let calls = dry_run();
    assert!(calls > 3 && model.requests().is_empty());

    let failed =
        world.segue(&[&["handoff", "00000001", "--llm", &model.address], &SMALL[..]].concat());
    assert_eq!((failed.code, &failed.stdout), (0, &world.segue(&["handoff", "00000001"]).stdout));
    assert!(
        failed.stderr.contains("written without a model")
            && failed.stderr.contains("2 calls")
            && failed.stderr.contains("1 more failed"),
        "{}",
        failed.stderr
    );
    assert_eq!(dry_run(), calls - 2);
    assert_eq!(handoff(&world, &model, &SMALL)["llm"]["usage"]["calls"], calls - 2);

    let story = longer(story, 16..17);
    let usage = handoff(&world, &model, &SMALL)["llm"]["usage"].take();
    assert_eq!((&usage["calls"], &usage["cached_chunks"]), (&json!(1), &json!(calls)));

    story.rewind_to(2).user("Start again.").save();
    assert_eq!(handoff(&world, &model, &SMALL)["llm"]["usage"]["cached_chunks"], 0);
}

#[test]
fn a_malformed_answer_is_asked_for_once_more() {
    let world = World::new();
    story(&world);
    let never = Endpoint::new(|_| saying("Sure!"));
    assert!(handoff(&world, &never, &[])["llm"]["failure"].as_str().unwrap().contains("twice"));
    assert_eq!(never.requests().len(), 2);
    let second = Endpoint::new(|request| {
        if request.to_string().contains("Your last answer") { notes() } else { saying("Sure!") }
    });
    assert_eq!(each(&handoff(&world, &second, &[])["llm"]["notes"], "kind"), json!(["dead_end"]));
}

#[test]
fn a_cut_answer_is_asked_for_again_only_with_more_room() {
    let world = World::new();
    let model = Endpoint::new(|request| {
        let mut answer = notes()?;
        answer["choices"][0]["finish_reason"] =
            json!(if request["max_tokens"] == 300 { "length" } else { "stop" });
        Some(answer)
    });
    story(&world);
    for (most, calls) in [("300", 1), ("300", 0), ("900", 1)] {
        let output = world.segue(&[
            "handoff",
            "00000001",
            "--llm",
            &model.address,
            "--max-completion",
            most,
        ]);
        assert_eq!(
            (model.requests().len(), output.stderr.contains("cut short")),
            (calls, most == "300")
        );
    }
}

#[test]
fn nothing_of_an_excluded_project_is_cached() {
    let (world, model) = (World::new(), Endpoint::new(|_| notes()));
    story(&world);
    world.write(".segue/config.toml", "exclude = ['~/shop']");
    assert!(
        world
            .segue(&["handoff", "00000001", "--llm", &model.address])
            .stderr
            .contains("is excluded")
    );
    assert!(!world.store_holds("pandas"));
}

#[test]
fn what_cannot_work_is_refused_before_any_call() {
    let (world, model) = (World::new(), Endpoint::new(|_| notes()));
    story(&world);
    for (flags, said) in [
        (
            &["--llm", &model.address, "--model-context", "2000", "--max-completion", "1500"][..],
            "context of 2000 tokens is too small for an answer of 1500",
        ),
        (&["--llm", "gpt"], "one of claude, codex, anthropic, openai, ollama"),
        (&["--dry-run"], "--llm"),
    ] {
        let output = world.segue(&[&["handoff", "00000001"], flags].concat());
        assert!(output.code == 2 && output.stderr.contains(said), "{}", output.stderr);
    }
    assert!(model.requests().is_empty());
}

#[test]
fn a_back_end_is_found_by_its_variable_or_its_name_in_the_configuration() {
    let world = World::new();
    story(&world);
    world.enable("shop", "[LLM.Box]\nurl = 'http://box:1/v1/chat/completions'\nmodel = 'small'\n[llm.hot]\ntemperature = 2");
    for (name, found) in [
        ("box", "compatible (small) at http://box:1/v1"),
        ("ollama:qwen3:4b", "ollama (qwen3:4b) at http://attic:11434"),
    ] {
        let output = world.segue_with(
            &[("OLLAMA_HOST", "attic")],
            &["handoff", "00000001", "--llm", name, "--dry-run"],
        );
        assert!(output.stdout.contains(found), "{}{}", output.stdout, output.stderr);
    }
}

#[test]
fn a_models_proposals_wait_for_review_and_are_made_once() {
    let (world, model) = (World::new(), Endpoint::new(|_| notes()));
    story(&world);
    let distill =
        || world.json(&["-C", "shop", "distill", "--llm", &model.address, "--no-heuristics"]);
    let distilled = distill();
    let memories = &distilled["memories"];
    assert_eq!(
        (each(memories, "kind"), each(memories, "status")),
        (json!(["rule", "pitfall"]), json!(["proposed", "proposed"]))
    );
    assert_eq!(
        (each(memories, "author"), each(&distilled["rejected"], "line")),
        (json!(["model", "model"]), json!([2]))
    );
    assert_eq!((distill()["memories"].take(), model.requests().len()), (json!([]), 1));
}

#[test]
fn the_first_answers_in_a_new_store_are_not_paid_for_twice() {
    let (world, model) = (World::new(), Endpoint::new(|_| notes()));
    let story = story(&world);
    world.write("elsewhere.jsonl", story.text());
    story.delete();
    for command in ["handoff", "distill"] {
        world.json(&[command, "elsewhere.jsonl", "--llm", &model.address]);
    }
    assert_eq!(model.requests().len(), 1);
}
