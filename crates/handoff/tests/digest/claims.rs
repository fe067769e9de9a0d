//! Verdicts on the agent's claims that a check passes.

use crate::checks::field;
use crate::*;

const ALL: &str = "All tests pass.";

fn passes() -> Step {
    run("cargo test", 0, "")
}

fn fails() -> Step {
    run("cargo test", 101, "test result: FAILED. 3 passed; 1 failed")
}

#[track_caller]
fn check(steps: &[Step], expected: Option<&str>) {
    assert_eq!(field(steps, "claims", "verdict")[0].as_str(), expected);
}

#[test]
fn a_claim_is_judged_by_what_had_run_when_it_was_made() {
    check(&[fails(), edit("a.rs"), passes(), agent(ALL)], Some("confirmed"));
    check(&[passes(), agent(ALL), user("More."), edit("a.rs"), fails()], Some("outdated"));
    check(&[passes(), agent(ALL), fails()], Some("outdated"));
    check(&[passes(), fails(), agent(ALL)], Some("contradicted"));
    check(&[fails(), agent(ALL), edit("a.rs"), passes()], Some("contradicted"));
}

#[test]
fn a_claim_is_unsupported_only_if_nothing_could_have_checked_it() {
    check(&[edit("a.rs"), agent(ALL)], Some("unsupported"));
    check(&[fails(), edit("a.rs"), agent(ALL)], Some("unsupported"));
    check(&[edit("a.rs"), run("./everything.sh", 0, ""), agent(ALL)], None);
    check(&[fails(), edit("a.rs"), run("./everything.sh", 0, ""), agent(ALL)], None);
    check(&[run("cargo test | tail", 0, ""), agent(ALL)], None);
    check(&[passes(), agent("Tests and lint pass.")], None);
    check(&[run("cargo fmt --check", 0, ""), agent("Clippy is clean.")], None);
}

#[test]
fn a_claim_about_other_tests_is_not_contradicted() {
    check(&[fails(), agent("The parser tests pass.")], None);
    check(&[fails(), agent("Parser tests and lint pass.")], None);
    check(&[fails(), agent("The tests pass. One failure was there before.")], None);
    check(
        &[fails(), agent("Fixed it, and all 4 tests pass with 0 failures.")],
        Some("contradicted"),
    );
    check(&[fails(), agent("`cargo test` passes.")], Some("contradicted"));
}

#[test]
fn one_passing_test_does_not_confirm_the_suite() {
    let one = || run("cargo test parser", 0, "");
    check(&[fails(), one(), agent(ALL)], Some("contradicted"));
    check(&[fails(), edit("a.rs"), one(), agent(ALL)], None);
    check(&[fails(), edit("a.rs"), one(), agent("The parser tests pass.")], Some("confirmed"));
    check(&[run("pytest -k refund", 0, "1 passed"), agent(ALL)], None);
    let none = "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out";
    check(&[run("cargo test nosuch", 0, none), agent(ALL)], None);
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
        check(&[passes(), change, agent(ALL)], Some("outdated"));
    }
    check(&[passes(), edit("README.md"), agent(ALL)], Some("confirmed"));
    let line = "sed -i s/a/b/ b.rs && cargo test && git switch -c done";
    check(&[run(line, 0, ""), agent(ALL)], Some("confirmed"));
}

#[test]
fn a_claim_need_not_name_its_kind() {
    for claim in ["All green.", "12 passed.", "These passed:\n\n- `git diff`\n- `cargo test`"] {
        check(&[passes(), agent(claim)], Some("confirmed"));
    }
    check(&[run("just check", 0, ""), agent("`just check` passes.")], Some("confirmed"));
    check(&[fails(), agent("Validation passed:\n- `cargo test`")], Some("contradicted"));
    check(&[fails(), agent("All green.")], None);
    check(&[fails(), agent("These should pass:\n- `cargo test`")], None);
    check(&[fails(), agent("Passed:\n- `cargo build`\n\nStill to do:\n- `cargo test`")], None);
}

#[test]
fn a_quoted_command_is_known_behind_a_wrapper_but_not_inside_another() {
    let wrapped = run("env GOCACHE=/tmp/c go test ./...", 0, "");
    let steps =
        [run("go test ./...", 0, ""), edit("a.go"), wrapped, agent("`go test ./...` passes.")];
    check(&steps, Some("confirmed"));
    check(&[fails(), agent("`cargo test parser` passes.")], None);
}

#[test]
fn a_refuted_claim_is_caught_in_any_clause() {
    for claim in ["Build succeeds, all tests pass.", "The build is clean and tests pass."] {
        let failed = run("cargo test", 101, "test result: FAILED. 3 passed; 1 failed");
        let steps = [user("Fix the parser."), run("cargo build", 0, ""), failed, agent(claim)];
        let verdicts = Vec::from_iter(handoff(&steps).claims.iter().map(|claim| claim.verdict));
        assert_eq!(verdicts, [segue_handoff::Verdict::Contradicted], "{claim}");
    }
}

#[test]
fn a_failure_that_passed_when_it_was_run_again_refutes_nothing() {
    let is_refuted = |rerun: &str| {
        let failed =
            run("pytest", 1, "FAILED tests/test_tax.py::test_rounding\n1 failed, 8 passed");
        let steps =
            [user("Fix the tax."), failed, run(rerun, 0, "1 passed"), agent("All tests pass.")];
        handoff(&steps)
            .claims
            .iter()
            .any(|claim| claim.verdict == segue_handoff::Verdict::Contradicted)
    };
    assert!(
        !is_refuted("pytest --lf") && !is_refuted("pytest tests/test_tax.py::test_rounding -q")
    );
    assert!(is_refuted("pytest tests/test_cart.py::test_total"));
}

#[test]
fn a_whole_run_with_no_tests_confirms_nothing() {
    let empty =
        run("cargo test", 0, "running 0 tests\ntest result: ok. 0 passed; 0 failed; 0 ignored");
    assert!(handoff(&[user("Fix the tax."), empty, agent("All tests pass.")]).claims.is_empty());
}
