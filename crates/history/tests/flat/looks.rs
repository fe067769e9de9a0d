//! What a look at one project finds, however little of the rest it sees.

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use segue_history::{Budget, History, Selection};
use segue_session::SessionName;

use crate::world::{AGENTS, Agent, OWN, World, Written};

/// The size of each transcript that is there.
type Sizes = BTreeMap<SessionName, u64>;

fn seen(history: &History, selection: &Selection) -> Sizes {
    let sessions = history.view().sessions(selection).expect("it works");
    let present = sessions.iter().filter(|session| session.transcript.is_some());
    present.map(|session| (session.name.clone(), session.size())).collect()
}

fn scan(world: &World, all: bool) {
    let history = world.command();
    history.refresh(&history.view().selection(all), &Budget::unlimited()).expect("it works");
}

/// The sessions that a search has, once it has read all that it knows of.
fn searched(world: &World) -> Sizes {
    let history = world.command();
    let project = history.view().selection(false);
    let budget = Budget::for_answer(Instant::now() + Duration::from_secs(60));
    history.refresh(&project, &budget).expect("it works");
    assert_eq!(history.view().sessions(&project).expect("it works").unread_count(), 0);
    seen(&history, &project)
}

/// A store that another process is writing to, for as long as this is kept.
fn lock(world: &World) -> rusqlite::Connection {
    let writer = rusqlite::Connection::open(world.database()).expect("there is a store");
    writer.execute_batch("BEGIN IMMEDIATE").expect("nobody else is writing");
    writer
}

/// Makes one random change to the agents' stores.
fn change(world: &mut World, own: &mut Vec<Written>, others: &mut Vec<Written>) {
    let agent = AGENTS[world.random.usize(..AGENTS.len())];
    match world.random.u32(..8) {
        0 | 1 => own.push(world.begin(agent, OWN)),
        2 | 3 if !own.is_empty() => own[world.random.usize(..own.len())].say("Again."),
        4 if !own.is_empty() => {
            let gone = own.swap_remove(world.random.usize(..own.len()));
            fs::remove_file(&gone.path).expect("it exists");
            if world.random.bool() {
                // Its folder goes too if that is now empty.
                let _ = fs::remove_dir(gone.path.parent().expect("it has one"));
            }
        }
        5 => world.day += world.random.u32(1..20),
        6 => others[world.random.usize(..others.len())].say("Again."),
        _ => {
            let project = world.random.u32(1..12);
            others.push(world.begin(agent, project));
        }
    }
}

#[test]
fn a_look_misses_none_of_the_projects_new_grown_or_deleted_transcripts() {
    for seed in 0..6 {
        let mut world = World::new(seed);
        let mut others = Vec::from_iter(
            (0..32).map(|index| world.begin(AGENTS[index % 4], 1 + index as u32 / 4)),
        );
        let mut own = Vec::new();
        scan(&world, seed % 2 == 0);
        for step in 0..30 {
            for _ in 0..world.random.usize(1..4) {
                change(&mut world, &mut own, &mut others);
            }
            // Without it, the next change may fall in the same tick of the clock as this listing.
            if world.random.bool() {
                world.pause();
            }
            let kind = world.random.u32(..5);
            let _writer = if kind == 0 { Some(lock(&world)) } else { None };
            let history =
                if kind < 3 && world.random.bool() { world.hook() } else { world.command() };
            let project = history.view().here().clone();
            let selection = if history.view().is_agent_waiting() {
                Selection::Newest { project, count: 100 }
            } else {
                Selection::Project(project)
            };
            if kind >= 3 {
                let budget = Budget::best_effort(&history.view().invocation.config);
                history.refresh(&selection, &budget).unwrap();
            }
            let size =
                |written: &Written| (written.name.clone(), written.path.metadata().unwrap().len());
            assert_eq!(
                seen(&history, &selection),
                own.iter().map(size).collect(),
                "seed {seed}, step {step}"
            );
            let swept = history.view().last_sweep().unwrap();
            assert_ne!(swept, Some(history.view().invocation.now), "it was no partial look");
        }
    }
}

#[test]
fn a_session_from_elsewhere_that_changes_a_file_here_is_found_when_it_has() {
    let mut world = World::new(1);
    let others = Vec::from_iter((1..30).map(|project| world.begin(Agent::Claude, project)));
    world.pause();
    others[3].write_file(world.project(OWN).join("tusk.rs"));
    others[28].say("Again.");
    world.pause();
    let visitors = |indexes: &[usize]| {
        let mut names = Vec::from_iter(indexes.iter().map(|index| others[*index].name.clone()));
        names.sort();
        names
    };
    assert_eq!(Vec::from_iter(searched(&world).into_keys()), visitors(&[3]));

    // The one that was written last is watched, even while the store takes nothing.
    others[28].write_file(world.project(OWN).join("flipper.rs"));
    let writer = lock(&world);
    assert_eq!(Vec::from_iter(searched(&world).into_keys()), visitors(&[3, 28]));
    drop(writer);

    others[10].write_file(world.project(OWN).join("whisker.rs"));
    scan(&world, false);
    assert_eq!(Vec::from_iter(searched(&world).into_keys()), visitors(&[3, 10, 28]));
}

#[test]
fn commands_with_little_time_get_through_the_other_projects_by_turns() {
    let mut world = World::new(1);
    let visitor = world.begin(Agent::Claude, 1);
    visitor.write_file(world.project(OWN).join("tusk.rs"));
    world.pause();
    for project in 2..10 {
        world.begin(Agent::Codex, project);
    }
    let list = || {
        let history = world.command();
        let project = history.view().selection(false);
        history.refresh(&project, &Budget::best_effort(&history.view().invocation.config)).unwrap();
        let sessions = history.view().sessions(&project).unwrap();
        (sessions.unread_count(), sessions.get(&visitor.name).is_some())
    };
    let lists = [(); 6].map(|()| list());
    assert_eq!(lists, [(7, false), (5, false), (3, false), (1, false), (0, true), (0, true)]);
}

#[test]
fn a_name_that_no_look_finds_is_sought_everywhere() {
    let mut world = World::new(1);
    for project in 1..200 {
        world.begin(Agent::Claude, project);
    }
    world.pause();
    scan(&world, false);
    for project in 1..4 {
        let new = world.begin(Agent::Claude, project);
        let source =
            segue_history::select::select(&world.command(), &new.name.id().to_uppercase()[..12]);
        assert_eq!(source.unwrap().name, new.name);
    }
}

#[test]
fn a_new_session_is_found_in_a_folder_that_held_none_of_the_projects() {
    for agent in AGENTS {
        let mut world = World::new(1);
        // No agent's folder is named after the project if its sessions begin behind a link.
        let link = world.home.join("link");
        #[cfg(unix)]
        std::os::unix::fs::symlink(world.project(OWN), &link).unwrap();
        let own = world.begin_in(agent, if cfg!(unix) { link } else { world.project(OWN) });
        let transcript = fs::read(&own.path).unwrap();
        fs::remove_file(&own.path).unwrap();
        world.pause();
        for index in 0..120 {
            world.day = index / 4;
            world.begin(AGENTS[index as usize % 4], 1 + index);
        }
        world.pause();
        scan(&world, true);

        fs::write(&own.path, transcript).unwrap();
        assert_eq!(Vec::from_iter(searched(&world).into_keys()), [own.name], "{agent:?}");
    }
}
