use proptest::prelude::*;
use segue_memory::journal_format::{JournalEntry, read, write};
use segue_memory::{Anchor, Kind, Named};

use crate::{now, seeded};

fn entries(text: &str) -> Vec<String> {
    let each = read(text, Kind::Note, "2026-12-01-x.md").entries.into_iter().map(|(_, entry)| {
        let more = entry.more.map(|more| format!(" + {more}")).unwrap_or_default();
        format!(
            "{} {}: {}{more}",
            entry.kind.name(),
            entry.time.unwrap().strftime("%m-%d %H:%M"),
            entry.text
        )
    });
    each.collect()
}

#[test]
fn headings_and_fields_are_read_as_people_write_them() {
    for heading in [
        "## Checkpoint, 2026-12-20 09:30:00 UTC",
        "### CHECKPOINT 2026/12/20 09:30",
        "# checkpoint: 20 Dec 2026 09:30",
        "## 2026-12-20T10:30:00+01:00 - Checkpoint",
        "## Checkpoint (December 20, 2026 09:30)",
    ] {
        for field in ["- Next: Ship.", "next: Ship.", "* **Next:** Ship.", "- **NEXT**: Ship."] {
            assert_eq!(
                entries(&format!("{heading}\r\nHalf done.  \r\n\r\n\r\n{field}\r\n")),
                ["checkpoint 12-20 09:30: Half done. + Ship."],
                "{heading} {field}"
            );
        }
    }
}

#[test]
fn text_out_of_shape_is_kept() {
    assert_eq!(
        entries(
            "Loose words.\n## Why we left Redis\nToo dear.\nCommit: when ready\n## Note, 03/04/2026\nIn doubt.\n## Note\n"
        ),
        [
            "note 12-01 00:00: Loose words.",
            "note 12-01 00:00: Why we left Redis\nToo dear.\nCommit: when ready",
            "note 12-01 00:00: Note, 03/04/2026\nIn doubt.",
        ]
    );
}

#[test]
fn ordinary_markdown_stays_in_its_entry() {
    let body =
        "Deploy so:\n```sh\n# never on friday\nNext: x\n```\n### Why\nFile: uploads are limited";
    assert_eq!(
        entries(&format!("## Note, 2026-12-02 10:00\n{body}\n## Checkpoint\nLater.\n<<<<<<< a\nNext: Ship.\n=======\nNext: Wait.\n>>>>>>> b").replace('\n', "\r")),
        [format!("note 12-02 10:00: {body}"), "checkpoint 12-02 10:00: Later. + Ship.\n[merge conflict] Wait.".into()]
    );
}

#[test]
fn both_sides_of_a_conflict_are_read() {
    let text = "<<<<<<< HEAD\n## Note\nOurs.\n||||||| base\n=======\n## Note\nTheirs.\n>>>>>>> side\n## Note\nAfter.\n";
    assert_eq!(
        entries(text).iter().map(|entry| &entry[18..]).collect::<Vec<_>>(),
        ["Ours.", "Theirs.", "After."]
    );
    assert_eq!(read(text, Kind::Note, "").conflict.map(|line| line.0), Some(1));
}

#[test]
fn a_file_outside_the_project_is_no_anchor() {
    let text =
        "Words.\n- File: ../a.rs\n- File: /etc/passwd\n- File: a/../../b\n- File: `src\\a.rs#f`\n";
    assert_eq!(read(text, Kind::Finding, "").entries[0].1.anchors, [Anchor::parse("src/a.rs#f")]);
}

fn awkward() -> impl Strategy<Value = String> {
    let line = prop::sample::select(vec![
        "word",
        "## Note",
        "# x",
        "- Next: y",
        "Id: z",
        "<<<<<<< a",
        "=======",
        "\\",
        "\\# x",
        "",
        "  indented",
        "  - Branch: b",
        "```",
        "## Note, 2026-01-01 00:00:00 UTC",
        "日本",
    ]);
    prop::collection::vec(line, 1..6)
        .prop_map(|lines| lines.join("\n").trim().to_owned())
        .prop_filter("it has text", |text| !text.is_empty())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_is_written_is_read_back(parts in prop::collection::vec((prop::sample::select(Kind::ALL), awkward(), prop::option::of(awkward())), 1..4)) {
        let entry = |(kind, text, more): (Kind, String, _)| JournalEntry { more, branch: Some("main".into()), ..JournalEntry::new(kind, &text, Some(now())) };
        let written: Vec<JournalEntry> = parts.into_iter().map(entry).collect();
        let parsed = read(&written.iter().map(write).collect::<String>(), Kind::Note, "");
        prop_assert_eq!(parsed.entries.into_iter().map(|(_, entry)| entry).collect::<Vec<_>>(), written);
        prop_assert_eq!(parsed.conflict, None);
    }
}
