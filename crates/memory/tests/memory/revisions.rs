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
