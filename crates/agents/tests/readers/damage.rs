//! A bad line costs that line at most.

use segue_agents::{MAX_LINE_BYTES, ReadError, Transcript};

use crate::claude::{chain, says, user};
use crate::{jsonl, read_bytes, read_file, write};

const WHOLE: &str = "1 human Prompt One.\n2 assistant Two.\n3 human Prompt Three.\n";

fn lines() -> Vec<String> {
    jsonl(&chain([user("One."), says("Two."), user("Three.")])).lines().map(str::to_owned).collect()
}

#[test]
fn the_way_that_a_file_was_saved_costs_nothing() {
    let utf16 = format!("\u{feff}{}", lines().join("\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    for bytes in [
        format!("\u{feff}{}\r\n\r\n", lines().join("\r\n")).into_bytes(),
        lines().join("\n").into_bytes(),
        utf16,
    ] {
        let (events, parsed) = read_bytes(bytes);
        assert_eq!((events.as_str(), parsed.diagnostics.damaged_lines), (WHOLE, 0));
    }
}

#[test]
fn a_lone_surrogate_costs_nothing() {
    let (events, parsed) = read_bytes(lines().join("\n").replace("Two.", r"Two.\ud83d"));
    assert_eq!(
        (events.replace('\u{fffd}', "").as_str(), parsed.diagnostics.damaged_lines),
        (WHOLE, 0)
    );
}

#[test]
fn a_bad_line_is_counted_and_the_rest_is_read() {
    let [one, two, three] = &lines()[..] else { panic!("there are three") };
    let deep = format!("{{\"message\":{{\"content\":{}", "[".repeat(100_000));
    for bad in [
        two[..40].into(),
        vec![0; 5000],
        b"// a comment".into(),
        b"[1]".into(),
        deep.into_bytes(),
        vec![b'x'; MAX_LINE_BYTES + 1],
    ] {
        let (events, parsed) = read_bytes([one.as_bytes(), &bad, three.as_bytes()].join(&b'\n'));
        assert_eq!(events, "1 human Prompt One.\n3 human Prompt Three.\n");
        assert_eq!(
            (parsed.diagnostics.damaged_lines, parsed.diagnostics.first_damaged.map(|line| line.0)),
            (1, Some(2))
        );
    }
}

#[test]
fn a_line_that_can_be_repaired_is_kept_and_counted() {
    let mut not_utf8 = lines().join("\n").replace("Two.", "Two.~").into_bytes();
    for byte in not_utf8.iter_mut().filter(|byte| **byte == b'~') {
        *byte = 0xff;
    }
    for bytes in [lines().join("\n").replacen('\n', "\n\0\0\0", 1).into_bytes(), not_utf8] {
        let (events, parsed) = read_bytes(bytes);
        assert_eq!(
            (events.replace('\u{fffd}', "").as_str(), parsed.diagnostics.damaged_lines),
            (WHOLE, 1)
        );
    }
}

#[test]
fn a_compressed_file_that_was_cut_short_gives_what_it_has() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.jsonl.zst");
    let frames: Vec<u8> = lines()
        .iter()
        .flat_map(|line| zstd::encode_all(format!("{line}\n").as_bytes(), 1).unwrap())
        .collect();
    write(&path, &frames[..frames.len() - 20]);
    let (events, parsed) = read_file(&path);
    assert_eq!(events, "1 human Prompt One.\n2 assistant Two.\n");
    assert_eq!(parsed.diagnostics.gaps.len(), 1);
}

#[test]
fn a_new_record_type_is_counted_and_a_new_field_is_harmless() {
    let (events, parsed) = read_bytes(
        lines().join("\n").replace("\"cwd\"", "\"new\":[1],\"cwd\"") + "\n{\"type\":\"novel\"}",
    );
    assert_eq!((events.as_str(), parsed.diagnostics.unfamiliar.get("novel")), (WHOLE, Some(&1)));
}

#[test]
fn empty_and_unknown_files_are_told_apart() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.jsonl");
    write(&path, "\u{feff}\r\n");
    assert!(matches!(Transcript::at(&path), Err(ReadError::Empty(_))));
    write(&path, "{\n  \"sessionId\": \"a\",\n  \"messages\": []\n}\n");
    assert!(matches!(Transcript::at(&path), Err(ReadError::Unknown(..))));
}

#[test]
fn a_rewind_still_counts_when_its_prompt_is_torn() {
    let text =
        jsonl(&chain([user("One."), says("Two."), user("Undone."), user("Torn."), says("Five.")]));
    let torn = text.lines().nth(3).unwrap();
    let (events, _) = read_bytes(text.replace(torn, r#"{"parentUuid":"2","type":"us"#));
    assert_eq!(
        events,
        "1 human Prompt One.\n2 assistant Two.\n3 [Rewound] human Prompt Undone.\n5 assistant Five.\n"
    );
}
