use proptest::prelude::*;
use segue_handoff::Budget;
use segue_memory::{
    Anchor, BriefItem, Kind, Memory, Section, Situation, Totals, Verdict, choose, quota,
};
use segue_session::tokens;

use crate::{memory, now, seeded};

fn items(memories: Vec<Memory>, files: &[String]) -> Vec<BriefItem> {
    choose(memories, &Situation { now: now(), files, max_pins: 100 }, |memory| {
        BriefItem::new(memory, &Verdict::unknown("untested"), None, now())
    })
}

#[test]
fn pins_come_first_then_what_is_at_hand_up_to_each_kinds_quota() {
    let mut all: Vec<Memory> =
        (0..20).map(|number| memory(Kind::Finding, &format!("Finding {number}."))).collect();
    all[7].anchors = vec![Anchor::parse("cart.rs")];
    all[15].pinned = true;
    all.push(memory(Kind::Question, "Why?"));
    let chosen = items(all.clone(), &["cart.rs".into()]);
    assert_eq!([&chosen[0].id, &chosen[1].id], [&all[15].id, &all[7].id]);
    assert_eq!(chosen.len(), 1 + quota(Kind::Finding) + 1);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_section_fits_and_counts_the_pins_that_do_not(texts in prop::collection::vec(("[a-z “”#\n日]{1,300}", any::<bool>()), 1..20), budget in 40..600_usize) {
        let all = texts.iter().enumerate().map(|(number, (text, pinned))| Memory { pinned: *pinned, ..memory(Kind::Rule, &format!("{number} {text}")) });
        let (chosen, pins) = (items(all.collect(), &[]), texts.iter().filter(|(_, pinned)| *pinned).count());
        let fitted = Section::fit(&chosen, Totals { pins, others: texts.len() - pins }, Budget { tokens: budget, bytes: 2000 });
        prop_assert!(tokens::count(&fitted.markdown) <= budget && fitted.markdown.len() <= 2000);
        prop_assert_eq!(fitted.markdown.matches("pinned rule, by").count() + fitted.pins_left_out, pins);
        prop_assert_eq!(fitted.markdown.contains(&format!("**{} pinned", fitted.pins_left_out)), fitted.pins_left_out > 0);
        prop_assert_eq!(fitted.markdown.lines().filter(|line| line.starts_with('#')).count(), 1);
    }
}
