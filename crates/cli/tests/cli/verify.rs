use std::fs;

use insta::assert_snapshot;

use crate::handoff::fates;

#[test]
fn a_fresh_handoff_holds_however_it_was_saved() {
    let world = fates();
    let markdown = world.segue(&["handoff", "1111", "--out", "saved"]).stdout;
    let from_powershell = format!("\u{feff}{}", markdown.replace('\n', "\r\n"));
    world.write(
        "utf16.md",
        from_powershell.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    world.write(
        "bom.json",
        format!("\u{feff}{}", world.segue(&["handoff", "1111", "--json"]).stdout),
    );
    for path in ["saved", "saved/handoff.md", "saved/handoff.json", "utf16.md", "bom.json"] {
        let verification = world.json(&["verify", path, "--strict"]);
        assert_eq!(
            (&verification["holds"], &verification["statements"]),
            (&true.into(), &9.into()),
            "{path}"
        );
    }
}

#[test]
fn a_changed_quotation_and_a_changed_repository_are_both_found() {
    let world = fates();
    let markdown = world.segue(&["handoff", "1111", "--out", "saved"]).stdout;
    world.write("saved/handoff.md", markdown.replace("“Never push", "“Always push"));
    world.git("shop", "2026-02-01T00:00:00Z", &["switch", "-c", "other"]);
    fs::remove_file(world.home.join("shop/dirty")).unwrap();
    assert_snapshot!(world.transcript(&["verify", "saved", "--strict"]), @"
    The handoff of claude:11111111 does not hold. Checked 4 quotations; 9 statements about the repository.
    - claude:11111111 L1 does not say “Always push to main.”
    - the branch was main, and is now other
    - dirty was still dirty (uncommitted), and is now gone
    `segue handoff claude:11111111` writes a new one.
    [exit 1]
    ");
    assert_eq!(world.segue(&["verify", "saved"]).code, 0);
}
