//! Text that older rules redacted is replaced on the remote, by whichever machine syncs next.

use std::fs;

use segue_store::Versions;
use segue_transfer::{Item, decompress_frame, parse_bundle};
use sha2::{Digest, Sha256};

use super::Pair;
use crate::world::World;

/// Stands in a transcript for what the older rules are to have missed.
const MISSED: &str = "xxmissedxx";

/// A token whose shape the first rules did not know.
fn secret() -> String {
    format!("squ_{}", "0a1b".repeat(10))
}

/// Rewrites the remote as the first rules of redaction would have left it, had they missed this text.
fn age(pair: &Pair, missed: &str) {
    for path in pair.bundles() {
        let bytes = fs::read(&path).unwrap();
        let (mut headers, mut frames) = parse_bundle(&bytes).unwrap();
        let mut new_frames = Vec::new();
        for header in &mut headers {
            let frame = frames.split_off(..header.bytes as usize).unwrap();
            let payload = String::from_utf8(decompress_frame(frame).unwrap()).unwrap();
            let frame = zstd::encode_all(payload.replace(MISSED, missed).as_bytes(), 1).unwrap();
            (header.redaction, header.bytes) = (1, frame.len() as u32);
            if let Item::Session { rank, .. } = &mut header.item {
                rank.versions =
                    Versions { redaction: 1, ..Versions::from_packed(rank.versions) }.packed();
            }
            new_frames.extend(frame);
        }
        let table = zstd::encode_all(&*serde_json::to_vec(&headers).unwrap(), 1).unwrap();
        let length = (table.len() as u32).to_le_bytes();
        let bundle = [&b"segue.bundle/2\n"[..], &length, &table, &new_frames].concat();
        let name = format!("{}.bundle", hex::encode(&Sha256::digest(&bundle)[..16]));
        fs::remove_file(&path).and_then(|()| fs::write(path.with_file_name(name), bundle)).unwrap();
    }
    assert!(pair.holds(missed));
}

fn assert_settled(pair: &Pair, worlds: &[&World]) {
    let bundles = pair.bundles();
    for world in worlds {
        assert_eq!(pair.run(world, &[]).stdout, "Nothing is new.\n");
    }
    assert_eq!(pair.bundles(), bundles);
}

#[test]
fn any_machine_takes_a_secret_off_the_remote_even_for_a_project_that_it_excludes() {
    for config in ["", "exclude = ['shop']"] {
        let pair @ Pair { laptop, desk, .. } = &Pair::new();
        laptop.story(1, "shop").user(&format!("Feed the otter {MISSED}")).agent("Fed.").save();
        laptop.json(&["scan", "--all"]);
        laptop.story(1, "shop").user(&format!("Feed the walrus {MISSED}")).agent("Fed.").save();
        laptop.remember("shop", &[&format!("The narwhal answers to {MISSED}")]);
        pair.sync(laptop);
        age(pair, &secret());

        desk.write(".segue/config.toml", config);
        pair.sync(desk);
        assert!(!pair.holds(&secret()) && !desk.store_holds(&secret()));
        let new = World::new();
        pair.sync(&new);
        for word in ["otter", "walrus", "narwhal"] {
            assert!(new.store_holds(word), "{word}");
        }
        assert_settled(pair, &[desk, &new]);
    }
}

#[test]
fn a_transcript_that_is_read_again_replaces_what_another_machine_could_not_redact() {
    // Only its surroundings give this one away.
    let password = "tr0ub4dor-and-3";
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let with = |world: &World, value: &str| {
        let story = world.story(1, "shop").user("Feed the walrus.");
        story.run("cat .env", &format!("DB_PASSWORD={value}")).agent("Fed.")
    };
    let story = with(laptop, password);
    let earlier = World::new();
    earlier.write(
        &format!(".claude/projects/any/{}.jsonl", story.id),
        with(laptop, "1").text().replace("DB_PASSWORD=1", MISSED),
    );
    pair.sync(&earlier);
    age(pair, &format!("DB_PASSWORD={password}"));

    pair.sync(desk);
    assert!(pair.holds(password));
    story.save();
    pair.sync(laptop);
    assert!(!pair.holds(password));
    pair.sync(desk);
    assert!(!pair.holds(password) && !desk.store_holds(password));
    assert_eq!(desk.texts("00000001"), laptop.texts("00000001"));
    assert_settled(pair, &[laptop, desk]);
}
