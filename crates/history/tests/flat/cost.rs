//! Work is counted, not timed: SQLite's steps, and the folders and files that are touched.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use segue_history::select::select;
use segue_history::{Budget, History, Selection, SessionFilter, Work};

use crate::world::{AGENTS, OWN, World, Written};

const OWN_SESSIONS: usize = 8;
const SESSIONS_PER_PROJECT: usize = 4;
/// A command examines each of Codex's folders for a day, so every history here covers the same days.
const DAYS: u32 = 3;

/// What has become of the other projects' sessions.
#[derive(Clone, Copy, Debug)]
enum Others {
    Archived,
    Unarchived,
    Forgotten,
}

type Command = fn(&World, &Written) -> History;

const COMMANDS: [(&str, Command); 5] = [
    ("list", |world, _| {
        let history = world.command();
        let project = history.view().selection(false);
        let budget = Budget::best_effort(&history.view().invocation.config);
        history.refresh(&project, &budget).expect("it works");
        list(&history, &project);
        history
    }),
    ("search", |world, _| {
        let history = world.command();
        let project = history.view().selection(false);
        let budget = Budget::for_answer(Instant::now() + Duration::from_secs(60));
        history.refresh(&project, &budget).expect("it works");
        let sessions = history.view().sessions(&project).expect("it works");
        assert_eq!(history.view().unread(&sessions).transcripts, 0);
        history
    }),
    ("show", |world, own| {
        let history = world.command();
        let source = select(&history, &own.name.id()[..8]).expect("it is found");
        assert_eq!(source.name, own.name);
        history
    }),
    ("start hook", |world, own| {
        let history = world.hook();
        history.view().report(&own.name, Some(own.path.clone()));
        list(&history, &Selection::Newest { project: history.view().here().clone(), count: 12 });
        history
    }),
    ("stop hook", |world, own| {
        let history = world.hook();
        let name = history.view().report(&own.name, Some(own.path.clone()));
        history.refresh_session(&name).expect("it works");
        history
    }),
];

fn list(history: &History, selection: &Selection) {
    let view = history.view();
    let sessions = view.sessions(selection).expect("it works");
    let previews = view.previews(&sessions, &SessionFilter::default()).expect("it works");
    assert_eq!(previews.len(), OWN_SESSIONS);
    for preview in previews {
        view.short_name(&preview.session.name);
    }
}

/// Each command's steps in SQLite and its operations on files, just after one of the project's sessions has grown.
fn costs(seed: u64, elsewhere: usize, others: Others) -> Vec<[u64; 2]> {
    let mut world = World::new(seed);
    let own = Vec::from_iter((0..OWN_SESSIONS).map(|index| world.begin(AGENTS[index % 4], OWN)));
    let mut names = Vec::new();
    for index in 0..elsewhere {
        world.day = index as u32 % DAYS;
        let agent = AGENTS[(index + world.random.usize(..2)) % 4];
        names.push(world.begin(agent, 1 + (index / SESSIONS_PER_PROJECT) as u32).name);
    }
    world.pause();
    let scan = |all| {
        let history = world.command();
        history.refresh(&history.view().selection(all), &Budget::unlimited()).expect("it works");
    };
    scan(!matches!(others, Others::Unarchived));
    if let Others::Forgotten = others {
        let store = world.command().store_to_write().expect("it can be written");
        store.forget(&names, Timestamp::now()).expect("it works");
    }
    scan(false);

    let cost = |(_, command): (_, Command)| {
        own[0].say("Again.");
        let history = command(&world, &own[0]);
        let Work { folders_examined, entries_listed, files_examined, files_opened } =
            history.view().work();
        let steps = history.view().store().expect("it opens").map_or(0, |store| store.steps());
        [steps, (folders_examined + entries_listed + files_examined + files_opened) as u64]
    };
    COMMANDS.into_iter().map(cost).collect()
}

#[test]
fn ten_times_as_many_sessions_elsewhere_make_no_more_work() {
    for (seed, others) in [(1, Others::Archived), (2, Others::Unarchived), (3, Others::Forgotten)] {
        let few = costs(seed, 40, others);
        let many = costs(seed, 400, others);
        for (((name, _), few), many) in COMMANDS.iter().zip(few).zip(many) {
            // The samples are random, and may overlap with the project's own. One step for each session
            // elsewhere, or one operation for each project, would be far outside these margins.
            let [few_steps, few_operations] = few;
            let [steps, operations] = many;
            assert!(
                few_steps > 0 && steps <= few_steps + 300,
                "{name}, {others:?}: {few:?} then {many:?}"
            );
            assert!(operations <= few_operations + 8, "{name}, {others:?}: {few:?} then {many:?}");
        }
    }
}
