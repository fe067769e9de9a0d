//! Small inputs that each parser takes, from the project's fixtures where it has them.

use std::fs;
use std::path::Path;

use segue_session::{Action, Actor, CallId, Event, Kind, Line, Outcome, Phase};
use serde_json::json;

const MAX_BYTES: usize = 12_000;

/// Unpacked, if they are compressed.
fn files(folder: &str) -> Vec<Vec<u8>> {
    let files =
        walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder))
            .sort_by_file_name();
    let files = files.into_iter().flatten().filter_map(|file| fs::read(file.path()).ok());
    files.map(|bytes| zstd::decode_all(&bytes[..]).unwrap_or(bytes)).collect()
}

fn texts(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().into()).collect()
}

/// A long one is cut into pieces that each begin with its first line.
pub(crate) fn transcripts() -> Vec<Vec<u8>> {
    let folders = [
        "samples",
        "fuzz/seeds",
        "crates/cli/tests/fixtures/home",
        "crates/cli/tests/fixtures/others",
    ];
    let mut seeds = Vec::new();
    for file in folders.into_iter().flat_map(files).filter(|file| file.starts_with(b"{")) {
        let mut lines =
            file.split_inclusive(|byte| *byte == b'\n').filter(|line| line.len() < MAX_BYTES / 2);
        let first = lines.next().unwrap_or_default();
        let mut piece = first.to_vec();
        for line in lines {
            if piece.len() + line.len() > MAX_BYTES {
                seeds.push(std::mem::replace(&mut piece, first.to_vec()));
            }
            piece.extend(line);
        }
        seeds.push(piece);
    }
    seeds
}

pub(crate) fn prose() -> Vec<Vec<u8>> {
    let mut seeds = texts(&[
        "Fix the cart. Never touch `migrations/`, and don't push (I mean it)! Actually, forget that rule.",
        "cd \"my shop\" && FOO=1 cargo test 2>&1 | tail -3; git commit -m \"$(cat <<'EOF'\nFix\nEOF\n)\" || bash -lc 'gh pr create'",
        "Exit code 1\nerror[E0308]: mismatched types\ntest result: FAILED. 41 passed; 1 failed\n[main 3f9c2ab] Fix",
        "All 12 tests pass, and the build is green. We chose SQLite because there is one writer. Shall I go on?",
        "curl -u dev:hunter2 -H 'Authorization: Bearer abc123def456' https://a:b@example.com/?token=1 \x1b[31m\npassword: \"x\"",
        "```json\n{\"items\": [{\"kind\": \"rule\", \"line\": 1, \"quote\": \"a\"}, {\"kind\": \"go",
    ]);
    seeds.extend(files("crates/cli/tests/fixtures/handoffs"));
    seeds
}

/// A request, a command, its output and a reply, all with this text.
pub(crate) fn turn(text: &str) -> Vec<Event<'_>> {
    let id = CallId::at(Line(2), 0);
    let kinds = [
        Kind::PROMPT,
        Kind::Call { id, tool: "Bash".into(), action: Action::Command { folder: None } },
        Kind::Result { id, outcome: Outcome::Unknown },
        Kind::Assistant(Phase::Final),
    ];
    let event = |(line, kind)| Event {
        line: Line(line),
        time: None,
        actor: Actor::Main,
        kind,
        text: text.into(),
    };
    (1..).zip(kinds).map(event).collect()
}

pub(crate) fn queries() -> Vec<Vec<u8>> {
    texts(&[
        "why \"drop the\" cache* -redis OR parseHTTPUrl src/a.rs:4\nWe drop the cache in parse_http_url.",
        "İstanbul 缓存 ﬁx naïve\nİSTANBUL 清除缓存 fix naive",
    ])
}

pub(crate) fn journals() -> Vec<Vec<u8>> {
    let mut seeds = files("crates/cli/tests/fixtures/journals");
    seeds.extend(texts(&["\u{feff}Loose text\r\n<<<<<<< HEAD\n## Decision 2026-1-5\nOne\n```\n# no heading\n```\n=======\nTwo\n>>>>>>> theirs\n"]));
    seeds
}

pub(crate) fn packs() -> Vec<Vec<u8>> {
    files("crates/cli/tests/fixtures/packs")
}

pub(crate) fn bundles() -> Vec<Vec<u8>> {
    let mut seeds = files("crates/cli/tests/fixtures/remotes");
    let (mut entries, _) = segue_transfer::parse_bundle(&seeds[0]).expect("the fixture is whole");
    entries.iter_mut().for_each(|entry| entry.bytes = 0);
    seeds.push(serde_json::to_vec(&entries).expect("its keys are strings"));
    seeds
}

pub(crate) fn hooks() -> Vec<Vec<u8>> {
    let events = segue_agents::AGENTS
        .iter()
        .filter_map(|agent| agent.hooks.as_ref())
        .flat_map(|hooks| hooks.events);
    let input = |name| {
        json!({
            "hook_event_name": name, "session_id": "a", "transcript_path": "/nowhere/a.jsonl", "cwd": "/c:/shop",
            "workspace_roots": ["file:///shop"], "source": "startup", "prompt": "<user_query>Fix it</user_query>", "tool_name": "Bash",
            "tool_input": {"command": "cargo test"}, "tool_response": {"stdout": "Exit code: 1"},
        })
    };
    events.map(|event| input(event.name).to_string().into()).collect()
}

pub(crate) fn settings() -> Vec<Vec<u8>> {
    texts(&[
        "// mine\n{\n\t\"hooks\": {\"Stop\": [{\"command\": \"other\"},]}, /* why */\n\t\"servers\": {\"b\": null}\n}\n",
        "\u{feff}a = 1 # one\r\n\r\n[servers.b]\r\nx = 'y'\r\n[[c]]\r\nd = { e = [1] }",
        "servers = { b = { x = 1 } }\n",
        "# Rules\n\n```\n<!-- a -->\n```\n*.o",
    ])
}

pub(crate) fn manifests() -> Vec<Vec<u8>> {
    texts(&[
        "[package]\nname = 'a'\n[dependencies]\nb = { path = '../b' }\n[project]\nname = 'a'\ndependencies = ['b[c]>=1; x']",
        "{\"name\": \"a\", \"dependencies\": {\"b\": \"file:../b\"}}",
        "module a/b\nrequire (\n\tc/d v1 // indirect\n)\nreplace c/d => ../d\n-e git+https://example.com/a#egg=b\nsetup(name='a', install_requires=['b'])\n[submodule \"a\"]\nurl = ../a.git",
        "kind: Component\nmetadata:\n  name: a\nspec:\n  dependsOn: [component:default/b]\n---\nkind: API",
    ])
}
