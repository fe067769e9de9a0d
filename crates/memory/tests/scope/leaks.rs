use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use segue_handoff::Budget;
use segue_history::{History, Result};
use segue_memory::{
    Access, ConflictsRequest, Curation, Draft, Edit, FreshnessChecker, MemoryFilter, Nearby,
    RecallRequest, RelateRequest, RelationType, Wanted, conflicts, corrections, create_workspace,
    curate, edit_memory, find_workspaces, list_memories, note, recall, recollect, relate, remember,
    show_memory,
};
use segue_search::Query;

use crate::{World, draft, record};

/// It is in every name and text that the agent in `shop` must not get.
const MARKER: &str = "walrus";

/// It shares a workspace with `sdk`, and none with `shop`.
const OUTSIDE: &str = "walrus-vault";

/// It is in `shop`'s workspace, on the only way to `sdk`, and comes to be excluded.
const EXCLUDED: &str = "walrus-locked";

fn studio() -> World {
    let world = World::new();
    for project in ["shop", "sdk", OUTSIDE, EXCLUDED] {
        world.write(&format!("{project}/up.rs"), "fn up() {}");
    }
    world.write(&format!("{OUTSIDE}/walrus.rs"), "fn walrus_feed() {}");
    let user = world.user("");
    create_workspace(&user, "studio", &["shop", "sdk", EXCLUDED].map(String::from)).unwrap();
    create_workspace(&user, "walrus-pen", &["sdk", OUTSIDE].map(String::from)).unwrap();
    for (from, to) in [("shop", EXCLUDED), (EXCLUDED, "sdk")] {
        let request = RelateRequest {
            workspace: Some("studio"),
            from,
            kind: RelationType::Uses,
            to,
            remove: false,
        };
        relate(&user, &request).unwrap();
    }
    world
}

/// The ways in which a memory comes to be.
#[derive(Clone, Copy, Debug)]
enum Plant {
    Here,
    InNeighbour,
    Outside,
    InNeighboursOtherWorkspace,
    InExcluded(&'static str),
    /// An agent outside asks for it to hold everywhere.
    ProposedForEverywhere,
    /// The user makes it hold everywhere, although it names code outside.
    AcceptedForEverywhere,
    /// The user rewords it, and makes it hold everywhere.
    RewordedForEverywhere,
    RewordedAndMovedIn,
    /// It keeps the scope of `shop`'s workspace.
    RewordedAndMovedOut,
}

const PLANTS: &[Plant] = &[
    Plant::Here,
    Plant::InNeighbour,
    Plant::Outside,
    Plant::InNeighboursOtherWorkspace,
    Plant::InExcluded("workspace:studio"),
    Plant::InExcluded("user"),
    Plant::ProposedForEverywhere,
    Plant::AcceptedForEverywhere,
    Plant::RewordedForEverywhere,
    Plant::RewordedAndMovedIn,
    Plant::RewordedAndMovedOut,
];

impl Plant {
    /// Returns the memory's id. Its text ends up as `open` if the agent may see it.
    fn make(self, world: &World, open: &str, secret: &str) -> String {
        let outside = world.user(OUTSIDE);
        let edit = |id: String, draft: Draft| {
            edit_memory(&outside, &id, &Edit { draft, confirm: false }).unwrap();
            id
        };
        let moved = |text, scope, project: &str| Draft {
            text: String::from(text),
            scope,
            project: Some(format!("../{project}")),
            ..Draft::default()
        };
        match self {
            Self::Here => record(&world.user("shop"), draft(open, "project")),
            Self::InNeighbour => record(&world.user("sdk"), draft(open, "project")),
            Self::Outside => record(&outside, draft(secret, "project")),
            Self::InNeighboursOtherWorkspace => record(&outside, draft(secret, "workspace")),
            Self::InExcluded(scope) => record(&world.user(EXCLUDED), draft(secret, scope)),
            Self::ProposedForEverywhere => record(&world.tool(OUTSIDE), draft(secret, "user")),
            Self::AcceptedForEverywhere => record(
                &outside,
                Draft { files: vec!["walrus.rs#walrus_feed".into()], ..draft(open, "user") },
            ),
            Self::RewordedForEverywhere => {
                edit(record(&outside, draft(secret, "project")), draft(open, "user"))
            }
            Self::RewordedAndMovedIn => {
                edit(record(&outside, draft(secret, "project")), moved(open, None, "shop"))
            }
            Self::RewordedAndMovedOut => edit(
                record(&world.user("shop"), draft(open, "workspace")),
                moved(secret, None, OUTSIDE),
            ),
        }
    }

    fn is_visible(self) -> bool {
        matches!(
            self,
            Self::Here
                | Self::InNeighbour
                | Self::AcceptedForEverywhere
                | Self::RewordedForEverywhere
                | Self::RewordedAndMovedIn
        )
    }
}

/// What a caller gets: the reply, or the error with its hint.
fn text_of(result: Result<impl std::fmt::Debug>) -> String {
    match result {
        Ok(reply) => format!("{reply:?}"),
        Err(error) => format!("{error} {:?}", error.hint()),
    }
}

/// All that a hook can say of memories, and the keys of what it told.
fn told_by_hook(hook: &History, before: &[u64]) -> (String, Vec<u64>) {
    let view = hook.view();
    let recollection = recollect(view, Wanted::All, None, 4000).unwrap();
    let mut brief = String::new();
    let included = recollection
        .with(corrections(view, before).unwrap())
        .add_to(&mut brief, Budget::of_tokens(4000));
    (brief + &searched(hook), included.told)
}

fn searched(history: &History) -> String {
    let query = &Query::parse("uploads");
    let request = RecallRequest {
        query,
        nearby: Nearby::default(),
        branch: None,
        all: true,
        limit: 50,
        is_wanted: &|_, _| true,
    };
    let view = history.view();
    let found =
        recall(Access::new(view).unwrap(), &request, &mut FreshnessChecker::new(view)).unwrap();
    let each =
        found.iter().map(|found| format!("{:?} {:?} {:?}", found.memory, found.fit, found.verdict));
    each.collect()
}

/// All that the tools can say of memories, when they are given every id.
fn told_by_tools(tool: &History, ids: &[String]) -> String {
    let mut said = searched(tool);
    said += &text_of(find_workspaces(Access::new(tool.view()).unwrap(), None, true));
    for project in [None, Some("sdk")] {
        said += &text_of(list_memories(
            tool,
            &MemoryFilter { project, all: true, ..MemoryFilter::default() },
            0..100,
        ));
        said += &text_of(conflicts(tool, &ConflictsRequest { project, all: true, limit: 100 }));
    }
    for id in ids {
        said += &text_of(show_memory(tool, id));
        said += &text_of(curate(tool, std::slice::from_ref(id), Curation::Pin));
    }
    for scope in ["project", "workspace", "workspace:other"] {
        for project in ["shop", "sdk"] {
            let rival = Draft {
                project: Some(project.into()),
                ..draft("The limit for uploads is 99 MB.", scope)
            };
            said += &text_of(remember(tool, &[rival], None));
        }
    }
    said + &tool.view().invocation.take_warnings().concat()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    /// Each step plants a memory, which the user may then pin or reject.
    #[test]
    fn a_marker_outside_the_scope_is_in_no_output(
        steps in prop::collection::vec((prop::sample::select(PLANTS), prop::sample::select(&[None, Some(Curation::Pin), Some(Curation::Reject)][..])), 4..10)
    ) {
        let world = studio();
        let mut ids = Vec::new();
        for (number, (plant, _)) in steps.iter().enumerate() {
            let open = format!("The limit for uploads is {number} MB.");
            ids.push(plant.make(&world, &open, &format!("The limit for {MARKER} uploads is {number} MB.")));
        }
        let (_, told) = told_by_hook(&world.hook("shop"), &[]);
        for (id, (_, curation)) in ids.iter().zip(&steps) {
            if let Some(curation) = curation {
                curate(&world.user(""), std::slice::from_ref(id), *curation).unwrap();
            }
        }
        world.exclude(EXCLUDED);

        let said = told_by_hook(&world.hook("shop"), &told).0 + &told_by_tools(&world.tool("shop"), &ids);
        prop_assert!(!said.contains(MARKER), "{}", said);
        let found = searched(&world.tool("shop"));
        for (id, (plant, curation)) in ids.iter().zip(&steps) {
            prop_assert_eq!(found.contains(id), plant.is_visible() && *curation != Some(Curation::Reject));
        }
    }
}

#[test]
fn guessing_the_words_of_a_proposal_from_outside_gets_no_more_of_it() {
    let world = studio();
    let proposal =
        Draft { reason: Some("The walrus says so.".into()), ..draft("Use tabs.", "user") };
    let id = record(&world.tool(OUTSIDE), proposal);
    let said = text_of(remember(&world.tool("shop"), &[draft("Use tabs.", "user")], None));
    assert!(said.contains(&id) && !said.contains(MARKER), "{said}");
}

#[test]
fn the_same_entry_in_two_journals_is_two_memories() {
    let world = studio();
    let [theirs, _] = [OUTSIDE, "shop"]
        .map(|project| note(world.user(project).view(), "Half done.", None).unwrap().entry.id);
    edit_memory(&world.user(OUTSIDE), theirs.as_str(), &Edit::of_text("Feed the walrus.".into()))
        .unwrap();

    let tool = world.tool("shop");
    let notes = MemoryFilter { kinds: &[segue_memory::Kind::Note], ..MemoryFilter::default() };
    let own = list_memories(&tool, &notes, 0..1).unwrap().memories.remove(0).id;
    let pinned = curate(&tool, &[own.to_string()], Curation::Pin).unwrap();
    assert_eq!(pinned.memories[0].text, "Half done.");
}

#[test]
fn an_error_offers_no_file_or_symbol_from_outside() {
    let world = World::new();
    world.write("shop/up.rs", "fn up() {}");
    world.write("shop/locked/walrus.rs", "");
    world.write("shop/locked/feed.rs", "fn walrus() {}");
    world.write("shop/inner/.git/HEAD", "ref: refs/heads/main\n");
    world.write("shop/inner/walrus.rs", "");
    world.write("walrus-vault/feed.rs", "fn walrus() {}");
    #[cfg(unix)]
    std::os::unix::fs::symlink("../walrus-vault/feed.rs", world.home.join("shop/link.rs")).unwrap();
    world.exclude("shop/locked");
    let tool = world.tool("shop");
    let error = |file: &str| {
        let refused = remember(
            &tool,
            &[Draft { files: vec![file.into()], ..draft("Look.", "project") }],
            None,
        );
        assert!(refused.is_err(), "{file}");
        text_of(refused)
    };
    assert!(error("missing.rs").contains("up.rs"));
    for file in ["missing.rs", "locked/feed.rs#x", "link.rs#x"] {
        assert!(!error(file).contains(MARKER), "{}", error(file));
    }
}
