use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use segue_session::SessionName;
use segue_transfer::bundle::{Draft, Fault, parse, payload};
use segue_transfer::{Digest, Holdings, Item, Rank};

fn session() -> SessionName {
    SessionName::new("pi", "a")
}

fn events((before, after): (u64, u64)) -> Item {
    Item::Events { session: session(), before: Digest(before), after: Digest(after) }
}

fn bundle(items: impl IntoIterator<Item = Item>, payload: &[u8]) -> Vec<u8> {
    let mut draft = Draft::default();
    items.into_iter().for_each(|item| draft.add(item, payload).expect("it is small"));
    draft.finish().1
}

#[test]
fn a_newer_format_and_a_name_that_is_not_plain_are_refused() {
    assert_eq!(parse(b"segue.bundle/999\n").err(), Some(Fault::Newer));
    let forged = Item::Forgotten(SessionName::from_full("pi:a; rm -r ~"));
    assert_eq!(parse(&bundle([forged], b"")).err(), Some(Fault::Damaged));
}

#[test]
fn a_frame_that_unpacks_past_the_limit_is_refused() {
    let frame = zstd::bulk::compress(&vec![0; 1 << 20], 1).unwrap().repeat(300);
    assert_eq!(payload(&frame).err(), Some(Fault::TooLarge));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_bundle_reads_back_and_no_part_of_one_does(text in ".{1,200}", cut: prop::sample::Index) {
        let bytes = bundle([events((0, 1))], text.as_bytes());
        let (entries, frames) = parse(&bytes).unwrap();
        prop_assert_eq!((&entries[0].item, payload(frames).unwrap()), (&events((0, 1)), text.into_bytes()));
        prop_assert!(parse(&bytes[..cut.index(bytes.len())]).is_err());
    }

    /// The steps may have gaps and circles.
    #[test]
    fn the_greatest_state_whose_events_are_all_there_holds(steps in prop::collection::vec((0..6u64, 0..6u64), 0..8)) {
        let state = |state| Item::Session { session: session(), parent: None, events: Digest(state), rank: Rank { state, ..Rank::default() } };
        let bytes = bundle(steps.iter().copied().map(events).chain((0..6).map(state)), b"");
        let holdings = Holdings::of([&*parse(&bytes).unwrap().0].into_iter());
        let mut reached = vec![0];
        for (before, after) in steps.repeat(6) {
            reached.extend(reached.contains(&before).then_some(after));
        }
        let held = holdings.sessions[&session()].events;
        prop_assert_eq!(Some(held.0), reached.into_iter().max());
        prop_assert!(holdings.way(&session(), Digest(0), held).is_some());
    }
}
