use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use segue_memory::{Author, Kind, Memory, Revision, Revisions, Status};

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    /// Each step is a machine, what it does, and the time on its clock.
    #[test]
    fn machines_converge_and_keep_every_text_that_nobody_replaced(steps in prop::collection::vec((0..3usize, 0..5usize, 0..9i64), 0..30)) {
        let first = Memory::new(Kind::Finding, "first", Author::User, Default::default(), Timestamp::UNIX_EPOCH);
        let mut machines: [Vec<Revision>; 3] = std::array::from_fn(|_| Vec::from_iter(Revisions::default().next(&first)));
        let mut standing = vec![first.text];
        for (step, (machine, action, time)) in steps.into_iter().enumerate() {
            let history = Revisions::new(machines[machine].clone());
            let mut memory = Memory { updated: Timestamp::from_second(time).unwrap(), ..history.memory().unwrap() };
            match action {
                3 => memory.pinned = !memory.pinned,
                4 => {
                    standing.retain(|text| *text != memory.text);
                    memory.text = format!("text {step}");
                    standing.push(memory.text.clone());
                }
                other => {
                    machines[machine].extend(machines[other].clone());
                    machines[machine] = Revisions::new(machines[machine].clone()).revisions().to_vec();
                    continue;
                }
            }
            machines[machine].extend(history.next(&memory));
            prop_assert_eq!(Revisions::new(machines[machine].clone()).memory(), Some(memory));
        }
        let (all, backwards) = (Revisions::new(machines.concat()), Revisions::new(machines.concat().into_iter().rev()));
        prop_assert_eq!((all.memory(), all.displaced()), (backwards.memory(), backwards.displaced()));
        let kept = all.displaced().into_iter().map(|revision| revision.memory).chain(all.memory());
        let mut kept = Vec::from_iter(kept.map(|memory| memory.text));
        kept.sort();
        standing.sort();
        prop_assert_eq!(kept, standing);
    }
}

fn agents_memory() -> Memory {
    Memory::new(Kind::Finding, "A", Author::Agent, Default::default(), Timestamp::UNIX_EPOCH)
}

#[test]
fn a_pin_is_the_users_unless_it_is_known_to_be_an_agents() {
    let pinned_by = |curator| Memory { pinned: true, curator, ..agents_memory() };
    let curators = [None, Some(Author::User), Some(Author::Agent)];
    assert_eq!(curators.map(|curator| pinned_by(curator).is_users()), [true, true, false]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), ..Default::default() })]

    /// An agent changes its memory on one machine, while the user changes it on another.
    #[test]
    fn the_user_has_the_last_word_whichever_machine_changed_it_last(
        seen_by_both in prop::collection::vec((0..4usize, 0..9i64), 0..3),
        agents in prop::collection::vec((0..4usize, 0..9i64), 1..5),
        users in prop::collection::vec((0..4usize, 0..9i64), 1..5),
    ) {
        let first = Vec::from_iter(Revisions::default().next(&agents_memory()));
        let shared = changed(first, Author::Agent, &seen_by_both);
        let agents = changed(shared.clone(), Author::Agent, &agents);
        let users = changed(shared.clone(), Author::User, &users);
        let merged = Revisions::new([agents.clone(), users.clone()].concat());
        let expected = Revisions::new(users).memory().unwrap();
        let memory = merged.memory().unwrap();
        prop_assert_eq!(&memory, &Memory { updated: memory.updated, ..expected });

        let agents_text = Revisions::new(agents).memory().unwrap().text;
        let is_new = agents_text != Revisions::new(shared).memory().unwrap().text;
        let proposed = Vec::from_iter(merged.displaced().into_iter().map(|new| new.memory.text));
        prop_assert_eq!(proposed, if is_new { vec![agents_text] } else { Vec::new() });
    }
}

/// The revisions after someone has taken these steps, each of which is an action and the time on their clock.
fn changed(mut revisions: Vec<Revision>, who: Author, steps: &[(usize, i64)]) -> Vec<Revision> {
    for &(action, second) in steps {
        let history = Revisions::new(revisions.clone());
        let updated = Timestamp::from_second(second).unwrap();
        let mut memory = Memory { curator: Some(who), updated, ..history.memory().unwrap() };
        match action {
            0 => memory.pinned = !memory.pinned,
            1 => memory.status = Status::Rejected,
            2 => memory.status = Status::Active,
            _ => memory.text = format!("{who:?} {}", revisions.len()),
        }
        revisions.extend(history.next(&memory));
    }
    revisions
}
