use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use segue_memory::{Author, Kind, Memory, Revision, Revisions};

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

#[test]
fn the_users_pin_stays_theirs_when_an_agent_pins_it_on_another_machine() {
    let first = Revisions::default().next(&agents_memory()).unwrap();
    let pin = |curator, second| {
        let updated = Timestamp::from_second(second).unwrap();
        let pinned = Memory { pinned: true, curator: Some(curator), updated, ..agents_memory() };
        Revisions::new([first.clone()]).next(&pinned).unwrap()
    };
    let merged = Revisions::new([first.clone(), pin(Author::User, 1), pin(Author::Agent, 2)]);
    assert!(merged.memory().unwrap().is_users());
}
