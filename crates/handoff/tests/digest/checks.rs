//! How a check went, and whether its failure still stands.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use segue_handoff::Status;
use serde_json::{Value, json};

use crate::*;

const RUST_FAILS: &str = "test result: FAILED. 3 passed; 1 failed";
const PYTEST_FAILS: &str = "FAILED tests/test_tax.py::test_rounds\n1 failed, 8 passed in 0.2s";

const PIECES: [&str; 24] = [
    "cargo test",
    "make lint",
    "git commit -qm x",
    "git push",
    "git checkout",
    "git worktree add -b",
    "gh pr view",
    "gh pr checks",
    "echo é",
    "echo $?",
    "tail",
    "kill",
    "sh -c",
    "'",
    "env",
    "cd",
    "&&",
    "||",
    "|",
    ";",
    "&",
    "(",
    ")",
    "> log",
];
const LINES: [&str; 9] =
    [RUST_FAILS, PYTEST_FAILS, "é", "0", "", "[main 1a2b3c4] x", "To a", "error: é", "4 passed"];

/// One field of each item in one of the handoff's lists.
pub(crate) fn field(steps: &[Step], list: &str, name: &str) -> Value {
    let handoff = json!(handoff(&[&[user("Work.")], steps].concat()));
    handoff[list].as_array().into_iter().flatten().map(|item| item[name].clone()).collect()
}

/// The status of each check on one line, in the line's order.
#[track_caller]
fn check(line: &str, code: i32, output: &str, expected: &[&str]) {
    let expected: Vec<&str> = expected.iter().rev().copied().collect();
    assert_eq!(field(&[run(line, code, output)], "checks", "status"), json!(expected));
}

/// The commands that are said to be failing, newest first.
#[track_caller]
fn check_failing(steps: &[Step], expected: &[&str]) {
    let checks = handoff(steps).checks;
    let failing = checks.iter().filter(|check| check.status == Status::Failed && !check.superseded);
    assert_eq!(failing.map(|check| &check.command).collect::<Vec<_>>(), expected);
}

#[test]
fn a_hidden_exit_code_is_not_a_pass() {
    check("cd x && cargo test 2>&1 | tail", 0, RUST_FAILS, &["failed"]);
    check("cargo test | tail", 0, "test result: ok. 3 passed", &["passed"]);
    check("cargo test | tail", 0, "Compiling", &["unknown"]);
    check("cargo test | grep FAILED", 1, "", &["unknown"]);
    check("npm test; echo done", 0, "done", &["unknown"]);
}

#[test]
fn a_pass_of_one_package_counts_only_if_no_filter_could_hide_another() {
    let output = "ok  \texample.com/a\t0.1s\nok  \texample.com/b\t0.1s";
    check("go test ./... | head -2", 0, output, &["unknown"]);
    check("go test ./... | grep ^ok", 0, output, &["unknown"]);
    check("go test ./... | head -40", 0, output, &["passed"]);
    check("go test ./... | grep -E '^(ok|FAIL)'", 0, output, &["passed"]);
}

#[test]
fn an_echo_gives_the_exit_code_away() {
    check("make lint; echo \"exit=$?\"", 0, "exit=0", &["passed"]);
    check("make lint; echo $?", 0, "3 files\n2", &["failed"]);
    check("make test | tail -1; echo \"exit=$?\"", 0, "bye\nexit=0", &["unknown"]);
    check("make test | tail -1; echo \"exit=${PIPESTATUS[0]}\"", 0, "bye\nexit=2", &["failed"]);
    check("make test && echo GOOD || echo BAD", 0, "GOOD", &["passed"]);
    check("make test && echo GOOD || echo BAD", 0, "BAD", &["failed"]);
    check("make test | tail -1 && echo GOOD", 0, "bye\nGOOD", &["unknown"]);
    check("make test && echo ---; ls; echo ---", 0, "a.rs\n---", &["unknown"]);
}

#[test]
fn each_check_is_read_from_its_own_part_of_the_output() {
    let line = "echo API; pytest api | tail -1; echo WEB; pytest web | tail -1";
    check(line, 0, "API\n1 failed in 0.1s\nWEB\n4 passed in 0.1s", &["failed", "passed"]);
    let line = "pytest api | tail -1; pytest web | tail -1";
    check(line, 0, "1 failed in 0.1s\n4 passed in 0.1s", &["unknown", "unknown"]);
    check(line, 0, "2 passed in 0.1s\n4 passed in 0.1s", &["passed", "passed"]);
    let line = "ruff check . | tail -1; pytest | tail -1";
    check(line, 0, "Found 2 errors.\n4 passed in 0.1s", &["failed", "passed"]);
}

#[test]
fn a_failure_is_pinned_on_a_check_only_if_it_can_be() {
    check("cd x && pytest", 1, "boom", &["failed"]);
    check("npm install && npm test", 1, "npm error code ENOTFOUND", &["unknown"]);
    check("cargo build && cargo test && cargo clippy", 101, RUST_FAILS, &["passed", "failed"]);
    check("timeout 5 pytest", 124, "", &["unknown"]);
}

#[test]
fn a_compiler_that_prints_nothing_has_passed() {
    check("npx tsc --noEmit 2>&1 | head -20", 0, "", &["passed"]);
    check("pnpm lint | tail", 0, "> shop@1.0.0 lint\n> eslint .", &["passed"]);
    check("npx tsc --noEmit | grep cart.ts; true", 0, "", &["unknown"]);
    check("go vet ./... 2>/dev/null | tail", 0, "", &["unknown"]);
    check("timeout 5 npx tsc | tail", 0, "", &["unknown"]);
    check("pytest | tail", 0, "", &["unknown"]);
}

#[test]
fn an_error_that_a_passing_test_prints_is_no_failure() {
    let output = "error: no such user\nsh: frob: command not found\nTests:  4 passed, 4 total";
    check("npm test | tail", 0, output, &["passed"]);
    check("pnpm build | tail", 0, "✓ built in 1.2s\nType error: no id", &["failed"]);
}

#[test]
fn a_failure_is_found_anywhere_in_output_that_stands_for_an_exit_code() {
    let passes = "ok  \texample.com/a\t0.1s\n".repeat(500);
    for output in [format!("{passes}FAIL\texample.com/b\n{passes}"), "5 passed, 2 errors".into()] {
        check("go test ./... | cat", 0, &output, &["failed"]);
    }
}

#[test]
fn a_forge_is_judged_by_its_table() {
    check("gh pr checks", 1, "lint\tpass\t3s\t\nunit\tfail\t9s\t", &["failed"]);
    check("gh pr checks", 8, "lint\tpass\t3s\t\nunit\tpending\t0\t", &["unknown"]);
    check("gh pr checks", 1, "no checks reported on the 'fix' branch", &["unknown"]);
    check("gh pr checks --json bucket", 0, r#"[{"bucket":"pass"},{"bucket":"fail"}]"#, &["failed"]);
    check("gh pr checks --json bucket", 0, r#"[{"bucket":"pass"}]"#, &["passed"]);
}

#[test]
fn a_log_that_is_read_later_gives_the_result() {
    let logged = || run("cargo test > /tmp/t.log 2>&1; echo over", 0, "");
    let status = |steps: &[Step]| field(steps, "checks", "status");
    assert_eq!(status(&[logged(), run("tail -3 /tmp/t.log", 0, RUST_FAILS)]), json!(["failed"]));
    assert_eq!(status(&[logged(), run("tail /tmp/old.log", 0, RUST_FAILS)]), json!(["unknown"]));

    let id = CallId::of("long");
    let call = Kind::Call { id, tool: "shell".into(), action: Action::Command { folder: None } };
    let result = |outcome, text: &str| Step::Event(Kind::Result { id, outcome }, text.into());
    let steps = [
        Step::Event(call, "pytest | tail".into()),
        result(Outcome::Running, "Its output goes to /tmp/tasks/b1.output"),
        result(Outcome::Succeeded, ""),
        run("tail -1 /tmp/tasks/b1.output", 0, "9 passed in 130.2s"),
    ];
    assert_eq!(status(&steps), json!(["passed"]));
}

#[test]
fn a_rerun_that_was_cut_short_resolves_nothing() {
    check_failing(&[run("pytest", 1, PYTEST_FAILS), shell("pytest", None)], &["pytest"]);
    check_failing(&[run("pytest", 1, PYTEST_FAILS), edit("tax.py"), shell("pytest", None)], &[]);
}

#[test]
fn an_unknown_result_is_quoted() {
    assert_eq!(
        section(&[run("./test.sh | tail", 0, "warming up\nall rows match\n")], "Checks"),
        "- L1 `./test.sh` has an unknown result (exit code hidden). L1 “all rows match”"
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
fn a_corrected_command_resolves_its_failure() {
    for steps in [
        [run("pytest", 127, "sh: pytest: command not found"), run("uv run pytest tests", 0, "")],
        [
            run("go build ./api", 1, "no Go files"),
            run("cd go && /opt/go/bin/go build ./srv", 0, ""),
        ],
        [run("npm run tests", 1, "Missing script: tests"), run("npm test | tail -1", 0, "bye")],
        [run("pytest tests/test_tax.py", 1, PYTEST_FAILS), run("pytest tests/", 0, "")],
        [run("pytest", 1, PYTEST_FAILS), run("PYTHONPATH=. python -m pytest -q", 0, "")],
    ] {
        check_failing(&steps, &[]);
    }
}

#[test]
fn a_pass_clears_only_what_it_covers() {
    let suite = run("pytest", 1, PYTEST_FAILS);
    let passes = |line| run(line, 0, "");
    check_failing(&[suite.clone(), edit("a.js"), passes("npm test")], &["pytest"]);
    check_failing(&[suite.clone(), edit("a.py"), passes("ruff check")], &["pytest"]);
    check_failing(&[suite, passes("pytest -k refund")], &["pytest"]);
    let tax = "pytest tests/test_tax.py";
    let cart = "pytest tests/test_cart.py";
    check_failing(&[run(tax, 1, PYTEST_FAILS), edit("cart.py"), passes(cart)], &[tax]);
    let all_features = "cargo test --all-features";
    check_failing(&[run(all_features, 101, RUST_FAILS), passes("cargo test")], &[all_features]);
    check_failing(&[run("DB=pg pytest", 1, PYTEST_FAILS), passes("DB=sqlite pytest")], &["pytest"]);
}

#[test]
fn a_failure_that_later_work_may_have_fixed_is_not_asserted() {
    let red = run("pytest -k rounds", 1, PYTEST_FAILS);
    let steps = [red.clone(), edit("tax.py"), run("make test", 0, "")];
    check_failing(&steps, &[]);
    assert!(section(&steps, "Checks").contains("at the time; later work may have fixed it"));
    check_failing(&[red.clone(), edit("tax.py"), run("git commit -qam Round", 0, "")], &[]);
    check_failing(&[run("cargo fmt --check", 1, ""), run("cargo fmt", 0, "")], &[]);
    check_failing(&[run("gh pr checks", 1, "unit\tfail\t9s\t"), run("git push", 0, "")], &[]);
    let broken = run("cargo check", 101, "error: could not compile `shop`");
    check_failing(&[broken, edit("tax.rs"), run("make lint", 0, "")], &[]);
    check_failing(&[red, edit("tax.py")], &["pytest -k rounds"]);
}

#[test]
fn a_failure_that_recurs_is_dated_from_its_first_run() {
    let fails = || run("pytest", 1, PYTEST_FAILS);
    let steps = [fails(), run("pytest", 0, ""), fails(), edit("tax.py"), fails()];
    assert!(section(&steps, "Checks").contains("failed (exit 1), as it has since L3"));
    assert_eq!(field(&steps, "checks", "line"), json!([6]));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 300, failure_persistence: None, ..Default::default() })]

    /// Whatever a line is made of, a check whose own exit code is 0 has passed, and nothing panics.
    #[test]
    fn the_exit_code_of_a_last_check_outweighs_any_output(
        line in prop::collection::vec(prop::sample::select(PIECES.to_vec()), 0..14),
        output in prop::collection::vec(prop::sample::select(LINES.to_vec()), 0..8),
        code in 0..3,
    ) {
        let line = line.join(" ");
        let output = output.join("\n");
        handoff(&[user("Work."), run(&line, code, &output), agent("All tests pass.")]);
        let checked = handoff(&[run(&format!("{line}\nls\nruff check"), 0, &output)]);
        let mut ruff = checked.checks.iter().filter(|check| check.command == "ruff check");
        prop_assert!(ruff.all(|check| check.status == Status::Passed));
    }
}

#[test]
fn a_run_on_stashed_code_says_nothing_of_the_code_as_it_is() {
    let pass = || run("pytest", 0, "9 passed");
    let fail = || run("pytest", 1, PYTEST_FAILS);
    let stash = || run("git stash -u", 0, "");
    let pop = || run("git stash pop", 0, "");
    let one_line = run("git stash && pytest; git stash pop", 0, PYTEST_FAILS);
    for baseline in [vec![one_line], vec![stash(), fail(), pop()]] {
        let steps = [vec![edit("tax.py"), pass()], baseline].concat();
        assert_eq!(section(&steps, "Checks"), "- L2 `pytest` passed; no later edit. L2 “9 passed”");
    }
    check_failing(&[fail(), stash(), pass(), pop()], &["pytest"]);
    // Changes that stay stashed are no longer the code, and work done meanwhile is no baseline.
    check_failing(&[pass(), stash(), fail()], &["pytest"]);
    check_failing(&[fail(), stash(), edit("tax.py"), pass(), pop()], &[]);
}

#[test]
fn a_merge_that_git_gave_up_changes_no_code() {
    let is_outdated = |output: &str| {
        let steps = [run("pytest", 0, ""), run("git merge main 2>&1 | tail", 0, output)];
        section(&steps, "Checks").contains("code changed")
    };
    assert!(!is_outdated("Please commit your changes before you merge.\nAborting"));
    assert!(!is_outdated("Already up to date."));
    assert!(is_outdated("Merge made by the 'ort' strategy."));
}

#[test]
fn failed_tests_are_shown_by_their_runner_and_not_by_what_they_log() {
    let output = "ERROR: no display found\n  7 passing (1s)\n  2 failing\n";
    assert!(section(&[run("npm test", 1, output)], "Checks").ends_with("“2 failing”"));
}

#[test]
fn an_address_is_no_changed_file() {
    let files = section(&[user("Work."), edit("scratch://3"), edit("tax.py")], "Working tree");
    assert!(files.contains("tax.py") && !files.contains("scratch:"), "{files}");
}

#[test]
fn a_missing_task_is_resolved_by_running_its_tool() {
    let missing = || run("bun run lint", 1, "error: Script not found \"lint\"");
    check_failing(&[missing(), run("npx eslint src | grep cart", 1, "")], &[]);
    check_failing(&[missing(), run("ruff check | grep cart", 1, "")], &["bun run lint"]);
}

#[test]
fn a_failure_that_the_agent_disowns_outlasts_narrower_runs() {
    let failing_after = |remark: &str, later: &str, expected: &[&str]| {
        let suite = run("pytest", 1, PYTEST_FAILS);
        let commit = run("git commit -qam x", 0, "");
        check_failing(
            &[suite, agent(remark), edit("cart.py"), run(later, 0, ""), commit],
            expected,
        );
    };
    let disowned = "That failure is unrelated to the cart.";
    let cart = "pytest tests/test_cart.py";
    failing_after(disowned, cart, &["pytest"]);
    for later in
        ["pytest", "make test", "pytest -k test_rounds", "TZ=UTC pytest tests/test_cart.py"]
    {
        failing_after(disowned, later, &[]);
    }
    for remark in [
        "The total is off by one.",
        "I will see whether this failure is pre-existing.",
        "An unrelated failure. That test is flaky.",
        "I am fixing the pre-existing failure too.",
    ] {
        failing_after(remark, cart, &[]);
    }
    let suite = run("pytest", 1, PYTEST_FAILS);
    check_failing(&[suite, agent(disowned), edit("tests/test_tax.py"), run(cart, 0, "")], &[]);
}

#[test]
fn a_search_of_the_output_for_other_files_says_nothing_of_a_disowned_error() {
    let failing_after = |filter: &str, expected: &[&str]| {
        let steps = [
            run("tsc | head -30", 0, "src/old.ts(4,1): error TS2304: Cannot find name 'a'."),
            agent("Only a pre-existing error is left."),
            edit("src/cart.ts"),
            run(&format!("tsc | grep {filter}"), 1, ""),
        ];
        check_failing(&steps, expected);
    };
    failing_after(r"'cart\|basket'", &["tsc"]);
    failing_after("old.ts", &[]);
    failing_after("'error TS'", &[]);
}

#[test]
fn a_run_that_skips_every_test_resolves_nothing() {
    let skipped = "1..2\nok 1 signs # skip no key\nok 2 verifies # skip no key";
    check("bats test", 0, skipped, &["unknown"]);
    check("bats test", 0, &format!("{skipped}\nok 3 lists the keys"), &["passed"]);
    check("pytest", 0, "=== 3 skipped in 0.1s ===", &["unknown"]);
    check("npm test", 0, "Tests:  3 skipped, 1 passed, 4 total", &["passed"]);
    let wrapper = run("just test test/keys.bats", 1, "error: Recipe `test` failed on line 2");
    check_failing(
        &[wrapper, run("bats test/keys.bats", 0, skipped)],
        &["just test test/keys.bats"],
    );
}

#[test]
fn a_task_is_of_the_language_that_it_is_named_for() {
    let after = |later| [run("just test-py", 1, PYTEST_FAILS), edit("a.rs"), run(later, 0, "")];
    check_failing(&after("cargo test"), &["just test-py"]);
    check_failing(&after("just test-rust"), &["just test-py"]);
    check_failing(&after("pytest"), &[]);
}

#[test]
fn an_edit_answers_the_last_failure_before_it() {
    let steps = [
        run("pytest", 1, PYTEST_FAILS),
        run("ruff check", 1, "Found 1 error."),
        edit("cart.py"),
        run("ruff check && git commit -qam Tidy", 0, ""),
    ];
    check_failing(&steps, &["pytest"]);
}

#[test]
fn an_interrupted_run_has_failed_only_if_it_said_so_before() {
    let status = |before: &str, after: &str| {
        let id = CallId::of("long");
        let call = Kind::Call { id, tool: "sh".into(), action: Action::Command { folder: None } };
        let result = |outcome, text: &str| Step::Event(Kind::Result { id, outcome }, text.into());
        let steps = [
            Step::Event(call, "go test ./...".into()),
            result(Outcome::Running, before),
            result(Outcome::Interrupted, after),
        ];
        field(&steps, "checks", "status")
    };
    assert_eq!(status("--- FAIL: TestTax (0.01s)", "^C"), json!(["failed"]));
    assert_eq!(status("compiling", "signal: interrupt\nFAIL\tshop\t9s"), json!(["unknown"]));
}

#[test]
fn a_pass_with_a_variable_is_kept_beside_a_later_failure_without_it() {
    let steps = [run("TZ=UTC pytest", 0, ""), run("pytest", 1, "")];
    assert_eq!(
        section(&steps, "Checks"),
        "- L1 `pytest` with TZ set passed; no later edit\n- L2 `pytest` failed (exit 1); no later edit"
    );
}

#[test]
fn an_exit_code_that_is_kept_for_the_end_is_the_checks() {
    let line = "make lint > /tmp/out 2>&1; code=$?; tail /tmp/out; exit $code";
    check(line, 2, "bye", &["failed"]);
    check(line, 0, "bye", &["passed"]);
    check("make lint; code=$?; make test; exit $code", 0, "bye", &["passed", "unknown"]);
    check("make lint | tail; code=$?; exit $code", 0, "bye", &["unknown"]);
}

#[test]
fn a_task_runners_label_pins_a_failure_on_its_task() {
    let line = "mise run lint:docs && mise run lint:deps && mise run lint:css";
    check(line, 1, "[lint:deps] ERROR task failed", &["passed", "failed"]);
}

#[test]
fn a_formatter_that_lists_files_is_judged_by_its_list() {
    check("gofmt -l . && echo tidy", 0, "tidy", &["passed"]);
    check("gofmt -l . && echo tidy", 0, "tax.go\ntidy", &["failed"]);
    check("gofmt -l .; git diff --name-only", 0, "tax.go", &["unknown"]);
    check("gofmt -l -w .", 0, "tax.go", &[]);
}

#[test]
fn cargo_has_passed_once_it_says_that_it_finished() {
    let finished = "Finished `dev` profile [unoptimized] target(s) in 1.2s";
    check("cargo clippy 2>&1 | grep -E 'error|Finished'", 0, finished, &["passed"]);
    check("make lint 2>&1 | grep -E 'error|Finished'", 0, finished, &["unknown"]);
}

#[test]
fn many_later_passes_do_not_crowd_out_a_failure() {
    let passes = (0..30).map(|n| run(&format!("ruff check part{n}.py"), 0, ""));
    let steps: Vec<Step> = [run("pytest", 1, PYTEST_FAILS)].into_iter().chain(passes).collect();
    assert!(handoff_with(&steps, 500, None).markdown.contains("`pytest` failed"));
}
