//! The index's laws: a lookup finds exactly what its sessions hold, at a cost that the others do not change.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod world;

use std::fs;
use std::time::Duration;

use fastrand::Rng;
use segue_search::Query;
use segue_store::{SessionId, SessionSet};

use crate::world::{WORDS, World, catch_up, own_word, search};

#[test]
fn a_lookup_finds_what_its_sessions_hold_whatever_happened_to_the_index() {
    // Side by side, since most of the time goes in waiting for the disk.
    std::thread::scope(|scope| {
        for seed in 0..6 {
            scope.spawn(move || check_random_history(seed));
        }
    });
}

fn check_random_history(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let mut world = World::new();
    for step in 0..60 {
        take_random_step(&mut world, step, &mut random);

        let all: Vec<SessionId> = world.sessions.values().map(|session| session.id).collect();
        let some: Vec<SessionId> = all.iter().copied().filter(|_| random.bool()).collect();
        let query = Query::parse(&random.choose_multiple(WORDS, 2).join(" "));
        let found = search(&world.store, SessionSet::Only(&some), &query, None).matches;
        assert_eq!(found, world.expected_matches(&some, &query), "seed {seed}, step {step}");
        let found = search(&world.store, SessionSet::All, &query, None).matches;
        assert_eq!(found, world.expected_matches(&all, &query), "seed {seed}, step {step}");
        let terms = world.store.index(SessionSet::Only(&some)).unwrap().terms_from("wall").unwrap();
        assert_eq!(terms, world.expected_terms(&some, "wall"), "seed {seed}, step {step}");
    }
    catch_up(&world.store, SessionSet::All);
    assert_eq!(world.store.index(SessionSet::All).unwrap().unindexed_bytes(), 0);
}

fn take_random_step(world: &mut World, step: u32, random: &mut Rng) {
    let project = random.u32(..3);
    // A forgotten session's name cannot be used again, so the names move on.
    let session = step / 10 * 2 + random.u32(..2);
    match random.u32(..20) {
        0 => {
            let is_past = |name: &&String| name.ends_with("-0") && step >= 10;
            if let Some(name) = world.sessions.keys().find(is_past).cloned() {
                world.forget(&name);
            }
        }
        1 => world.store.erase(Duration::ZERO).unwrap(),
        2 if step.is_multiple_of(2) => {
            let files = world.index_files();
            let Some(file) = files.get(random.usize(..files.len().max(1))) else { return };
            let mut bytes = fs::read(file).unwrap();
            let at = random.usize(..bytes.len());
            bytes[at] ^= 0x55;
            fs::remove_file(file).unwrap();
            if random.bool() {
                fs::write(file, bytes).unwrap();
            }
        }
        kind => {
            world.grow(project, session, random.usize(1..30), random);
            match kind % 3 {
                0 => catch_up(&world.store, SessionSet::Only(&world.ids_in(project))),
                1 => catch_up(&world.store, SessionSet::All),
                _ => {}
            }
        }
    }
}

/// Project 0 is the same in each such world. It grows in rounds, and the others with it.
fn world_beside(other_projects: u32, seed: u64) -> World {
    let mut world = World::new();
    let mut own_random = Rng::with_seed(seed);
    let mut others_random = Rng::with_seed(!seed);
    for round in 0..12 {
        for project in 1..=other_projects {
            world.grow(project, round, 150, &mut others_random);
        }
        world.grow(0, round, 700, &mut own_random);
        catch_up(&world.store, SessionSet::All);
        let own = world.ids_in(0);
        if world.store.index(SessionSet::Only(&own)).unwrap().is_behind() {
            catch_up(&world.store, SessionSet::Only(&own));
        }
    }
    world.grow(0, 0, 5, &mut own_random);
    for project in 1..=other_projects {
        world.grow(project, 0, 600, &mut others_random);
    }
    world
}

#[test]
fn other_projects_change_neither_the_work_nor_the_shortlist() {
    let query = Query::parse("walrus otter badger heron");
    let [alone, crowded] = [0, 12].map(|other_projects| {
        let world = world_beside(other_projects, 1);
        let own = SessionSet::Only(&world.ids_in(0));
        assert!(!world.store.index(own).unwrap().is_behind(), "the others' backlog is not its own");
        let found = search(&world.store, own, &query, Some(10));
        let all = search(&world.store, own, &query, None).matches;
        assert!(found.matches.len() < all.len(), "there were too few matches for a shortlist");
        let events = found.matches.iter().map(|found| (found.document.event, found.held));
        (found.work, events.collect::<Vec<_>>(), found.left_out)
    });
    assert!(alone.0.postings > 0 && alone.0.backlog_bytes > 0 && alone.0.segments <= 4);
    assert!(crowded.0.segments <= alone.0.segments, "{:?} against {:?}", crowded.0, alone.0);
    assert_eq!(crowded.0.postings, alone.0.postings);
    assert_eq!(crowded.0.backlog_bytes, alone.0.backlog_bytes);
    assert!(crowded.1 == alone.1 && crowded.2 == alone.2, "the shortlists differ");
}

#[test]
fn catching_up_one_project_leaves_the_backlog_and_the_segments_of_the_others_alone() {
    let mut random = Rng::with_seed(1);
    let mut world = World::new();
    for project in 0..3 {
        world.grow(project, 0, 50, &mut random);
    }
    let unindexed =
        |project| world.store.unindexed_bytes(SessionSet::Only(&world.ids_in(project))).unwrap();
    let before = unindexed(2);
    for project in 0..2 {
        catch_up(&world.store, SessionSet::Only(&world.ids_in(project)));
    }
    assert_eq!([0, 1, 2].map(unindexed), [0, 0, before]);
    let query = Query::parse("walrus");
    assert_eq!(
        search(&world.store, SessionSet::Only(&world.ids_in(0)), &query, None).work.segments,
        1
    );
    assert_eq!(search(&world.store, SessionSet::All, &query, None).work.segments, 2);
}

#[test]
fn a_session_larger_than_a_segment_is_found_once() {
    let mut random = Rng::with_seed(1);
    let mut world = World::new();
    let noise = |_| {
        let words = (0..200).map(|_| String::from_iter((0..9).map(|_| random.lowercase())));
        format!("walrus {}", Vec::from_iter(words).join(" "))
    };
    world.append(0, 0, (0..2000).map(noise).collect());
    catch_up(&world.store, SessionSet::All);
    let found = search(&world.store, SessionSet::All, &Query::parse("walrus"), None);
    assert!(found.work.segments > 1 && found.work.backlog_bytes == 0, "{:?}", found.work);
    assert!(found.matches.iter().map(|found| found.document.event).eq(0..2000));
}

#[test]
fn erasing_takes_the_terms_of_a_forgotten_session_off_the_disk() {
    let mut random = Rng::with_seed(1);
    let mut world = World::new();
    for project in 0..2 {
        world.grow(project, 0, 50, &mut random);
    }
    world.append(2, 0, vec!["zyzzyvaqq".into()]);
    catch_up(&world.store, SessionSet::All);
    // A dictionary is compressed, so a term cannot be looked for in its bytes.
    let dictionary_bytes = |world: &World| -> u64 {
        let files = world.index_files().into_iter();
        let dictionaries =
            files.filter(|file| file.extension().is_some_and(|ending| ending == "term"));
        dictionaries.map(|file| file.metadata().unwrap().len()).sum()
    };
    let (files, bytes) = (world.index_files(), dictionary_bytes(&world));

    world.forget("pi:2-0");
    world.store.erase(Duration::ZERO).unwrap();

    assert!(files.iter().all(|file| !file.exists()) && dictionary_bytes(&world) < bytes);
    let terms = world.store.index(SessionSet::All).unwrap();
    assert_eq!(terms.unindexed_bytes(), 0);
    assert!(terms.terms_from("zyz").unwrap().is_empty());
    assert!(terms.terms_from("wallq").unwrap().contains_key(&own_word(1)));
}

#[test]
fn a_reader_finds_each_event_once_while_segments_are_merged_and_gathered() {
    let mut random = Rng::with_seed(1);
    let mut world = World::new();
    world.grow(0, 0, 100, &mut random);
    let (reader, first) = (world.open_again(), world.ids_in(0));
    let query = Query::parse("walrus otter");
    let expected = world.expected_matches(&first, &query);
    let writer = std::thread::spawn(move || {
        for step in 0..30 {
            world.grow(step % 2, 1 + step, 60, &mut random);
            catch_up(&world.store, SessionSet::Only(&world.ids_in(step % 2)));
        }
        world
    });
    while !writer.is_finished() {
        assert_eq!(search(&reader, SessionSet::Only(&first), &query, None).matches, expected);
    }
    writer.join().unwrap();
}
