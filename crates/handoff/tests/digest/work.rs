use insta::assert_snapshot;

use crate::*;

#[test]
fn only_edits_that_happened_are_files() {
    let steps = [
        edit("/shop/kept.rs"),
        attempt("refused.rs", Outcome::Refused),
        attempt("failed.rs", Outcome::Failed(None)),
        edit("/tmp/scratch.py"),
        run("rm -rf target && sed -i 's/a/b/' src/sed.rs", 0, ""),
        edit("undone.rs"),
        Step::RewindTo(6),
        edit("gone.rs"),
        run("rm gone.rs", 0, ""),
    ];
    assert_snapshot!(section(&steps, "Working tree"), @"
    It changed 3 files; edits by scripts may be missing.
    - edited: src/sed.rs (L5), kept.rs (L1)
    - deleted: gone.rs (L9)
    - edited in a rewound turn, which may not have been undone on disk: undone.rs (L6)
    ");
}

#[test]
fn failures_are_kept_until_something_like_them_passes() {
    assert_snapshot!(section(&[
        user("First."),
        run("./deploy.sh", 2, "error: no target"),
        run("pip install -r a.txt", 1, "offline"),
        run("pip install -r a.txt", 0, ""),
        agent("Done."),
        user("Second."),
        run("rg needle", 1, ""),
        shell("rm -rf /", Some((Outcome::Refused, ""))),
        run("bd create --bad", 1, "Error: unknown flag"),
        run("bd create --good", 0, ""),
    ], "Failed"), @"
    - L2 `./deploy.sh` exit 2, L2 “error: no target”
    - L9 `bd create --bad` exit 1, L9 “Error: unknown flag”; a similar command succeeded at L10
    ");
}

#[test]
fn powershell_here_strings_are_text() {
    let steps =
        [run("$body = @'\ncargo test > NO\n'@\n$url = gh issue create --body $body", 0, "")];
    let handoff = handoff(&steps);
    assert!(handoff.checks.is_empty() && handoff.files.is_empty());
    assert_eq!(section(&steps, "Side effects"), "- L1 `gh issue create --body $body` went through");
}
