//! For each parser that segue has, a check that must hold of any bytes, and seeds to start from.
//!
//! `fuzz/run` gives them to libFuzzer, and the tests here give them seeded changes of those seeds.

mod seeds;

use std::fs;
use std::ops::ControlFlow;

use segue_agents::{AGENTS, Environment, Follower, Transcript};
use segue_handoff::{Context, Digest, Fold, WorkingTree};
use segue_memory::{Kind, journal_format, manifests};
use segue_search::{Matcher, Query, Snippet};
use segue_session::text::clean;
use segue_session::{Event, Header, ParseResult, Redacted, SessionName, Sink};
use segue_setup::{Claim, Contents, EditPlan, Fragment, Ledger, Presence};
use segue_transfer::{
    EventsHash, PackReader, PackedEvent, RemoteContents, decompress_frame, parse_bundle,
};
use serde_json::json;

pub struct Parser {
    pub name: &'static str,
    /// It panics if the parser does, or breaks its law.
    pub check: fn(&[u8]),
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub static PARSERS: [Parser; 9] = [
    Parser { name: "transcript", check: transcript, seeds: seeds::transcripts },
    Parser { name: "prose", check: prose, seeds: seeds::prose },
    Parser { name: "query", check: query, seeds: seeds::queries },
    Parser { name: "journal", check: journal, seeds: seeds::journals },
    Parser { name: "pack", check: pack, seeds: seeds::packs },
    Parser { name: "bundle", check: bundle, seeds: seeds::bundles },
    Parser { name: "hook", check: hook, seeds: seeds::hooks },
    Parser { name: "settings", check: settings, seeds: seeds::settings },
    Parser { name: "manifest", check: manifest, seeds: seeds::manifests },
];

const BUDGET: usize = 600;

/// Whoever's it is, reading it in stretches gives the start of what reading it at once does, and its handoff fits.
fn transcript(bytes: &[u8]) {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let path = folder.path().join("transcript");
    fs::write(&path, bytes).expect("it can be written");
    let Ok(transcript) = Transcript::at(&path) else { return };
    let (mut whole, mut stretched) = (Vec::new(), Vec::new());
    let Ok(parsed) = segue_agents::read(&transcript, &mut keeping(&mut whole)) else { return };
    let mut follower = Follower::new(&transcript);
    while follower.read(4096, &mut keeping(&mut stretched)).is_ok_and(|stretch| !stretch.at_end) {
        follower = Follower::resume(&transcript, &follower.cursor(), true)
            .expect("the file has not changed");
    }
    assert!(whole.starts_with(&stretched), "{whole:?} does not start with {stretched:?}");
    assert!(whole.is_sorted_by_key(|event| event.line), "its lines run backwards");
    hand_off(whole, &parsed);
}

fn keeping<'a>(
    events: &'a mut Vec<Event<'static>>,
) -> impl FnMut(Event<'_>) -> ControlFlow<()> + 'a {
    |event| {
        events.push(event.into_owned());
        ControlFlow::Continue(())
    }
}

fn hand_off(events: Vec<Event<'_>>, parsed: &ParseResult) {
    let mut fold = Fold::default();
    for event in events {
        let _ = fold.event(Redacted::new(event).into_inner());
    }
    let facts = fold.finish(&parsed.branch);
    let Some(digest) = Digest::of(&parsed.header, &facts) else { return };
    let context = Context {
        session: &SessionName::new("generic", "fuzz"),
        short_name: "generic:fuzz",
        handle: "generic:fuzz",
        working_tree: &WorkingTree::Unchecked("not checked".into()),
        running: false,
        remarks: &[],
        gaps: &[],
        budget: segue_handoff::Budget::of_tokens(BUDGET),
    };
    let handoff = segue_handoff::write(&digest, &context);
    assert!(
        handoff.tokens <= BUDGET && segue_handoff::read_back(&handoff.markdown).is_some(),
        "{}",
        handoff.markdown
    );
}

/// As a request, a shell line, its output, a reply, a saved handoff and a model's answer.
fn prose(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    assert!(!clean(&text).contains(['\x1b', '\0', '\u{202e}']));
    let _ = (segue_handoff::read_back(&text), segue_refine::items_in(&text, "items", true));
    hand_off(
        seeds::turn(&text),
        &ParseResult {
            header: Header { cwd: Some("/shop".into()), ..Header::default() },
            ..ParseResult::default()
        },
    );
}

/// The first line is the query, and the rest is searched.
fn query(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let (query, text) = text.split_once('\n').unwrap_or((&text, &text));
    for query in [Query::parse(query).widened(), Query::of_prompt(query)] {
        let snippet = Snippet::of(text, &mut Matcher::new(&query));
        assert!(snippet.highlights.iter().all(|found| snippet.text.get(found.clone()).is_some()));
        assert!(snippet.highlights.is_sorted_by(|a, b| a.end <= b.start), "its matches overlap");
        let _ = (query.is_quoted_in(text), query.share_as_typed(text));
    }
}

/// An entry that is written out again stays one entry.
fn journal(bytes: &[u8]) {
    let read = |text: &str| journal_format::read(text, Kind::Note, "2026-01-01.md").entries;
    for (_, entry) in read(&clean(&String::from_utf8_lossy(bytes))) {
        let written = journal_format::write(&entry);
        assert_eq!(read(&written).len(), 1, "{written:?}");
    }
}

/// They are its lines, which are compressed here.
fn pack(bytes: &[u8]) {
    let packed = zstd::bulk::compress(bytes, 1).expect("it can be compressed");
    let Ok((mut reader, _)) = PackReader::new(&packed[..]) else { return };
    while let Ok(Some(name)) = reader.next_session() {
        let mut events = Vec::new();
        let read = reader.events(|event| {
            if let PackedEvent::Current(event) = event {
                events.push(event.into_owned());
            }
        });
        let Ok(parsed) = read else { return };
        assert!(name.is_plain());
        hand_off(events, &parsed);
    }
}

/// They are a whole bundle, or else its contents, which are framed here.
fn bundle(bytes: &[u8]) {
    let contents = zstd::bulk::compress(bytes, 1).expect("it can be compressed");
    let framed =
        [b"segue.bundle/1\n", &(contents.len() as u32).to_le_bytes()[..], &contents].concat();
    let Ok((items, frames)) = parse_bundle(bytes).or_else(|_| parse_bundle(&framed)) else {
        return;
    };
    let _ = decompress_frame(frames);
    let contents = RemoteContents::of([&items[..]].into_iter());
    for (name, session) in &contents.sessions {
        assert!(
            name.is_plain() && contents.path(name, EventsHash::START, session.events).is_some()
        );
    }
}

fn hook(bytes: &[u8]) {
    let (input, environment) = (
        String::from_utf8_lossy(bytes),
        Environment { home: "/nowhere".into(), ..Environment::default() },
    );
    segue_agents::calling(&environment, None, &input);
    for hooks in AGENTS.iter().filter_map(|agent| agent.hooks.as_ref()) {
        let _ = hooks.read(&environment, None, &input);
    }
}

/// As each kind of file: it is refused untouched, or takes the fragment, and either way undoing restores every byte.
fn settings(bytes: &[u8]) {
    let path = |path: &str| path.split('.').map(str::to_owned).collect();
    let server = Fragment::Member {
        path: path("servers.segue"),
        value: json!({"command": "segue", "args": ["mcp"]}),
    };
    let hook =
        Fragment::Element { path: path("hooks.Stop"), value: json!({"command": "segue hook x"}) };
    for (name, fragment) in [
        ("a.json", server.clone()),
        ("b.json", hook),
        ("a.toml", server),
        ("a.md", Fragment::Block("Search first.".into())),
        ("exclude", Fragment::Line("/a".into())),
    ] {
        let home = tempfile::tempdir().expect("there is a temporary folder");
        let file = segue_setup::write_target(&home.path().join(name));
        fs::write(&file, bytes).expect("it can be written");
        let presence =
            || Contents::open(&file).and_then(|contents| contents.presence(&fragment)).ok();
        let claim = |claims: &[Claim<u8>]| {
            let ledger = Ledger::open(&home.path().join("ledger")).expect("it opens");
            let mut plan = EditPlan::new(&ledger, |_| true, claims, &[]);
            plan.apply().is_ok() && plan.refusals.is_empty()
        };
        // What looks like segue's own is taken over, and goes with the rest.
        if bytes.to_ascii_lowercase().windows(5).any(|word| word == b"segue") {
            return;
        }
        if claim(&[Claim {
            owner: 1,
            file: file.clone(),
            fragment: fragment.clone(),
            is_adopted: false,
        }]) {
            assert!(
                presence() == Some(Presence::Current) && claim(&[]),
                "{name} did not take it, or give it up"
            );
        }
        assert!(fs::read(&file).is_ok_and(|now| now == bytes), "{name} was not restored");
    }
}

fn manifest(bytes: &[u8]) {
    let names = "Cargo.toml package.json go.mod pyproject.toml setup.py .gitmodules catalog-info.yaml requirements.txt";
    for name in names.split(' ') {
        let _ = manifests::reader(name).expect("it is a manifest")(&String::from_utf8_lossy(bytes));
    }
}
