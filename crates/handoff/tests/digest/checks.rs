use serde_json::{Value, json};

use crate::*;

fn field(steps: &[Step], list: &str, name: &str) -> Value {
    let handoff = json!(handoff(&[&[user("Work.")], steps].concat()));
    handoff[list].as_array().into_iter().flatten().map(|item| item[name].clone()).collect()
}

fn verdict(before: &[Step], claim: &str, after: &[Step]) -> Value {
    field(&[before, &[agent(claim)], after].concat(), "claims", "verdict")[0].clone()
}

#[test]
fn a_hidden_exit_code_is_not_a_pass() {
    let status = |line, code, output| field(&[run(line, code, output)], "checks", "status");
    assert_eq!(
        status("cd x && cargo test 2>&1 | tail", 0, "test result: FAILED. 1 failed"),
        json!(["failed"])
    );
    assert_eq!(status("cargo test | tail", 0, "test result: ok. 3 passed"), json!(["passed"]));
    assert_eq!(status("cargo test | head -9", 0, "test result: ok. 3 passed"), json!(["unknown"]));
    assert_eq!(status("cargo test | tail", 0, "Compiling"), json!(["unknown"]));
    assert_eq!(status("cargo test | grep FAILED", 1, ""), json!(["unknown"]));
    assert_eq!(status("npm test; echo done", 0, "done"), json!(["unknown"]));
}

#[test]
fn a_failure_is_pinned_on_a_check_only_if_it_can_be() {
    let status = |line, output| field(&[run(line, 1, output)], "checks", "status");
    assert_eq!(status("cd x && pytest", "boom"), json!(["failed"]));
    assert_eq!(status("npm install && npm test", "network down"), json!(["unknown"]));
    assert_eq!(
        status("cargo build && cargo test", "test result: FAILED"),
        json!(["failed", "unknown"])
    );
}

#[test]
fn only_the_latest_run_counts() {
    let steps = [
        user("Work."),
        run("pytest -x", 1, "1 failed"),
        edit("a.py"),
        run("pytest -q", 0, "2 passed"),
    ];
    assert_eq!(
        section(&steps, "Checks"),
        "- L4 `pytest -q` passed, after failing at L2; no later edit. L4 “2 passed”"
    );
}

#[test]
fn claims_get_their_verdicts() {
    let (pass, fail) = (run("cargo test", 0, ""), run("cargo test", 101, ""));
    assert_eq!(
        verdict(&[fail.clone(), edit("a.rs"), pass.clone()], "All tests pass.", &[]),
        "confirmed"
    );
    assert_eq!(verdict(&[pass.clone(), edit("a.rs")], "All tests pass.", &[]), "outdated");
    assert_eq!(
        verdict(
            std::slice::from_ref(&pass),
            "All tests pass.",
            &[user("More."), run("sed -i s/a/b/ a.rs", 0, "")]
        ),
        "outdated"
    );
    assert_eq!(verdict(&[pass.clone(), edit("README.md")], "All tests pass.", &[]), "confirmed");
    assert_eq!(verdict(&[pass.clone(), fail], "All tests pass.", &[]), "contradicted");
    assert_eq!(verdict(&[edit("a.rs")], "All tests pass.", &[]), "unsupported");
    assert_eq!(verdict(&[run("cargo test | tail", 0, "")], "All tests pass.", &[]), "unsupported");
    assert_eq!(verdict(&[pass], "Tests and lint pass.", &[]), "unsupported");
}

#[test]
fn one_passing_test_does_not_confirm_the_suite() {
    let (suite, one) = (run("cargo test", 101, ""), run("cargo test parser", 0, ""));
    assert_eq!(verdict(&[suite.clone(), one.clone()], "All tests pass.", &[]), "contradicted");
    assert_eq!(
        verdict(&[suite.clone(), edit("a.rs"), one.clone()], "All tests pass.", &[]),
        "unsupported"
    );
    assert_eq!(verdict(&[suite, edit("a.rs"), one], "The parser tests pass.", &[]), "confirmed");
    assert_eq!(
        verdict(
            &[run("cargo test parser", 101, ""), run("cargo test", 0, "")],
            "All tests pass.",
            &[]
        ),
        "confirmed"
    );
}

#[test]
fn a_pass_clears_only_what_it_covers() {
    let all = |steps: &[Step]| verdict(steps, "All tests pass.", &[]);
    assert_eq!(all(&[run("pytest", 1, ""), run("npm test", 0, "")]), "contradicted");
    assert_eq!(
        all(&[run("cargo test --all-features", 1, ""), run("cargo test", 0, "")]),
        "contradicted"
    );
    assert_eq!(all(&[run("DB=pg pytest", 1, ""), run("DB=sqlite pytest", 0, "")]), "contradicted");
    assert_eq!(all(&[run("pytest", 1, ""), run("PYTHONPATH=. pytest -q", 0, "")]), "confirmed");
    assert_eq!(all(&[run("pytest -k refund", 0, "1 passed")]), "unsupported");
    assert_eq!(
        all(&[run(
            "cargo test nosuch",
            0,
            "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out"
        )]),
        "unsupported"
    );
    assert_eq!(verdict(&[run("cargo fmt --check", 0, "")], "Clippy is clean.", &[]), "unsupported");
}

#[test]
fn a_failure_is_found_anywhere_in_output_that_stands_for_an_exit_code() {
    let passes = "ok  \texample.com/a\t0.1s\n".repeat(500);
    for output in [format!("{passes}FAIL\texample.com/b\n{passes}"), "5 passed, 2 errors".into()] {
        assert_eq!(
            field(&[run("go test ./... | cat", 0, &output)], "checks", "status"),
            json!(["failed"])
        );
    }
}

#[test]
fn any_change_to_the_code_outdates_a_pass() {
    for change in [
        run("rm src/lexer.rs", 0, ""),
        run("git checkout -- src/a.rs", 0, ""),
        run("git pull --rebase", 0, ""),
        run("cargo test && sed -i s/a/b/ b.rs", 0, ""),
        run("sed -i s/a/b/ b.rs && grep a b.rs", 1, ""),
        edit("src/license_check.rs"),
    ] {
        assert_eq!(
            verdict(&[run("cargo test", 0, ""), change.clone()], "All tests pass.", &[]),
            "outdated",
            "{change:?}"
        );
    }
    assert_eq!(
        verdict(
            &[run("sed -i s/a/b/ b.rs && cargo test && git switch -c done", 0, "")],
            "All tests pass.",
            &[]
        ),
        "confirmed"
    );
}
