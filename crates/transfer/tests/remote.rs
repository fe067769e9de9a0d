use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use segue_session::SessionName;
use segue_transfer::{
    BundleBuilder, BundleError, EventsHash, FactVersion, Item, Rank, RemoteContents,
    decompress_frame, parse_bundle,
};

fn session() -> SessionName {
    SessionName::new("pi", "a")
}

fn events((before, after): (u64, u64)) -> Item {
    Item::Events { session: session(), before: EventsHash(before), after: EventsHash(after) }
}

fn bundle(items: impl IntoIterator<Item = Item>, payload: &[u8]) -> Vec<u8> {
    let mut builder = BundleBuilder::default();
    items.into_iter().for_each(|item| builder.add(item, payload).expect("it is small"));
    builder.finish().1
}

#[test]
fn a_newer_format_and_a_name_that_is_not_plain_are_refused() {
    assert_eq!(parse_bundle(b"segue.bundle/999\n").err(), Some(BundleError::Newer));
    let forged = Item::Forgotten(SessionName::from_full("pi:a; rm -r ~"));
    assert_eq!(parse_bundle(&bundle([forged], b"")).err(), Some(BundleError::Damaged));
}

#[test]
fn a_frame_that_unpacks_past_the_limit_is_refused() {
    let frame = zstd::bulk::compress(&vec![0; 1 << 20], 1).unwrap().repeat(300);
    assert_eq!(decompress_frame(&frame).err(), Some(BundleError::TooLarge));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_bundle_reads_back_and_no_part_of_one_does(text in ".{1,200}", cut: prop::sample::Index) {
        let bytes = bundle([events((0, 1))], text.as_bytes());
        let (items, frames) = parse_bundle(&bytes).unwrap();
        prop_assert_eq!((&items[0].item, decompress_frame(frames).unwrap()), (&events((0, 1)), text.into_bytes()));
        prop_assert!(parse_bundle(&bytes[..cut.index(bytes.len())]).is_err());
    }

    /// The steps may have gaps and circles.
    #[test]
    fn the_greatest_state_whose_events_are_all_there_holds(steps in prop::collection::vec((0..6u64, 0..6u64), 0..8)) {
        let state = |state| Item::Session { session: session(), parent: None, events: EventsHash(state), rank: Rank { state, ..Rank::default() } };
        let bytes = bundle(steps.iter().copied().map(events).chain((0..6).map(state)), b"");
        let contents = RemoteContents::of([&*parse_bundle(&bytes).unwrap().0].into_iter());
        let mut reached = vec![0];
        for (before, after) in steps.repeat(6) {
            if reached.contains(&before) {
                reached.push(after);
            }
        }
        let held = contents.sessions[&session()].events;
        prop_assert_eq!(Some(held.0), reached.into_iter().max());
        prop_assert!(contents.path(&session(), EventsHash(0), held).is_some());
    }
}

#[test]
fn a_facts_version_is_written_as_format_1_wrote_it() {
    let written = r#"{"fact":{"key":1,"version":[2,true,3]}}"#;
    let item = Item::Fact { key: 1, version: FactVersion { clock: 2, holds: true, hash: 3 } };
    assert_eq!(serde_json::to_string(&item).unwrap(), written);
    assert_eq!(serde_json::from_str::<Item>(written).unwrap(), item);
}
