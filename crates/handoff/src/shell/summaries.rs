//! The lines in which test runners, compilers and linters report their own results.
//!
//! Each pattern stands beside a line that it must match.

use segue_session::Prefiltered;

use super::CheckKinds as Kinds;
use super::signs::line_at;

/// What a line says of the run that printed it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Meaning {
    /// The tool reports a failure.
    Failed,
    /// Whatever was run failed: a task runner's report, which names no kind of check.
    TaskFailed,
    /// The command could not begin its work.
    NotStarted,
    /// An error, which a run that goes on to pass may have printed on purpose.
    Error,
    /// Some of the checks have not finished.
    Pending,
    Passed,
    /// One package or step passed, and a later one may not have.
    PartPassed,
}

impl Meaning {
    pub(crate) fn is_pass(self) -> bool {
        matches!(self, Self::Passed | Self::PartPassed)
    }

    pub(crate) fn is_failure(self) -> bool {
        !self.is_pass() && self != Self::Pending
    }
}

/// A pattern for the lines that mean the same, from the tools for the same kinds of check.
pub(crate) struct SummaryPattern {
    pub(crate) meaning: Meaning,
    pub(crate) about: Kinds,
    pattern: Prefiltered,
    #[cfg(test)]
    samples: &'static [&'static str],
}

impl SummaryPattern {
    /// Each such line in the output, with the position of its end.
    pub(crate) fn lines<'a>(&self, output: &'a str) -> impl Iterator<Item = (&'a str, usize)> {
        self.pattern.find_iter(output).map(|found| (line_at(output, found.end()), found.end()))
    }
}

/// Patterns match from the start of a line, after any task runner's label such as `[test] ` or
/// `web:build: `. `[ -~]*` stands for any text. The last alternative never matches.
macro_rules! summary {
    ($meaning:ident, $about:expr, $literals:literal; $($pattern:literal => $sample:literal,)+) => {
        SummaryPattern {
            meaning: Meaning::$meaning,
            about: $about,
            pattern: Prefiltered::new(
                $literals,
                &[
                    r"(?m-u)^(?:[@\w/.-]+[: ][\w:.-]+: )?(?:\[[\w:.-]+\] )*[ \t]*(?:",
                    $($pattern, "|",)+
                    r"\z\n)",
                ],
            ),
            #[cfg(test)]
            samples: &[$($sample),+],
        }
    };
}

/// Failures first, the most specific before the others.
pub(crate) static SUMMARIES: [SummaryPattern; 15] = [
    summary! { NotStarted, Kinds::LOCAL, "not found|no such|no module|missing script|unrecognized|unexpected argument|no rule|none of the|does not contain|no library|unknown|not recognized|could not find|no test target";
        r"[!-~]*sh(?:: line \d+|: ?\d+)?: [ -~]*(?:not found|No such file or directory)" => "/bin/bash: line 1: go: command not found",
        r"\(eval\):(?:cd:)?\d+: (?:command not found|no such file)" => "(eval):1: command not found: pytest",
        r"[ -~]*is not recognized as (?:an internal|the name|a name)" => "'tsc' is not recognized as an internal or external command,",
        r"[!-~]*python[\d.]*(?:\.exe)?: No module named" => "/usr/bin/python3: No module named pytest",
        r"[ -~]*(?:Missing script|None of the selected packages has)" => "npm error Missing script: \"test\"",
        r"error: Script not found " => "error: Script not found \"lint\"",
        r"make: \*\*\* No rule to make target" => "make: *** No rule to make target 'test'.  Stop.",
        r"error: (?:no such command|unexpected argument|no library targets|no test target|unknown option|could not find `Cargo)" => "error: no such command: `nextest`",
        r"[!-~]*: error: unrecognized arguments" => "pytest: error: unrecognized arguments: --cov",
        r"ERROR: file or directory not found" => "ERROR: file or directory not found: tests/a.py",
        r"[ -~]*does not contain (?:package|main module)" => "main module (shop) does not contain package shop/api",
    },
    summary! { Failed, Kinds::TEST, "fail|error|not ok";
        r"test result: FAILED" => "test result: FAILED. 1 passed; 1 failed",
        r"error: (?:doc)?test (?:run )?failed" => "error: test run failed",
        r"(?:--- )?FAIL(?:ED)?(?:$|:? +[!-'*-~]|\t| \((?:failures|errors)=)" => "FAIL\texample.com/shop\t0.1s",
        r"(?:=+ )?(?:\d+ \w+, )*[1-9]\d* failed(?:,|$| in \d)" => "===== 1 failed, 9 passed in 0.2s =====",
        r"(?:=+ )?(?:(?:\d+ \w+, )+[1-9]\d* errors?(?:,|$| in \d)|[1-9]\d* errors? in \d+\.\d+s)" => "5 passed, 2 errors in 1.02s",
        r"(?:Tests?|Test Files|Test Suites):? +[1-9]\d* failed" => " Tests  2 failed | 40 passed (42)",
        r"Summary \[[ -~]*[1-9]\d* failed" => "Summary [ 0.1s] 3 tests run: 2 passed, 1 failed",
        r"[1-9]\d* (?:tests? )?(?:fail|failing|failed\.?)$" => "  2 failing",
        r"(?:#|ℹ) fail [1-9]" => "ℹ fail 1",
        r"not ok \d+ (?u:[^#\n]*)$" => "not ok 3 refuses an empty name",
        r"(?:\[\w+\] )?Tests run: \d+, Failures: (?:[1-9]|\d+, Errors: [1-9])" => "[ERROR] Tests run: 9, Failures: 0, Errors: 1, Skipped: 0",
        r"\d+ tests completed, [1-9]\d* failed" => "12 tests completed, 1 failed",
        r"Failed! +- Failed: " => "Failed!  - Failed:     1, Passed:    11, Skipped:     0",
        r"(?:Test summary: total: \d+, failed|Tests Passed: \d+, Failed): [1-9]" => "Tests Passed: 8, Failed: 1, Skipped: 0",
        r"(?:\d+ \w+, )+(?:[1-9]\d* failures?|0 failures, [1-9]\d* errors?)\b" => "12 examples, 1 failure",
        r"(?:FAILURES|ERRORS)!$" => "FAILURES!",
        r"Executed \d+ tests?, with [ -~]*\b[1-9]\d* failures?" => "Executed 9 tests, with 2 failures (0 unexpected) in 0.1 seconds",
        r"\*\* TEST FAILED" => "** TEST FAILED **",
        r"(?u:\S) +Test run with [ -~]* failed after" => "✘ Test run with 4 tests failed after 0.1 seconds with 1 issue.",
        r"\d+% tests passed, [1-9]\d* tests? failed" => "75% tests passed, 1 tests failed out of 4",
        r"[ -~]*: Some tests failed\." => "00:02 +7 -1: Some tests failed.",
        r"Pytest: (?:\d+ \w+, )*[1-9]\d* failed" => "Pytest: 3 passed, 1 failed",
    },
    summary! { Failed, Kinds::CI, "fail|not successful";
        r"(?u:[^\t\n]+)\tfail\t" => "unit tests\tfail\t1m26s\thttps://example.com/job/1",
        r"Some checks were not successful" => "Some checks were not successful",
        r"[ -~]*completed with 'failure'" => "Run CI (12) completed with 'failure'",
        r"\[FAIL\] Failed: [1-9]" => "  [FAIL] Failed: 2",
        r#"(?u:.*)"(?:bucket": ?"fail|state": ?"FAILURE|conclusion": ?"failure)""# => r#"[{"bucket":"fail","name":"lint"}]"#,
    },
    summary! { Failed, Kinds::FORMAT.and(Kinds::LINT), "diff in|reformat|issues found";
        r"Diff in [ -~]+:\d+:" => "Diff in /shop/src/main.rs:12:",
        r"[1-9]\d* files? would be reformatted" => "2 files would be reformatted, 1 file already formatted",
        r"(?:\[warn\] Code style|Format) issues found" => "[warn] Code style issues found in 2 files. Run Prettier with --write to fix.",
    },
    summary! { Failed, Kinds::LINT, "error|issue|offense|failed";
        r"(?u:✖) \d+ problems? \([1-9]\d* error" => "✖ 3 problems (1 error, 2 warnings)",
        r"Found (?:\d+ warnings? and )?[1-9]\d* errors?(?:\.$| \(\d+ fixed, [1-9])" => "Found 1 error.",
        r"[1-9]\d* issues?(?::$| found\.)" => "2 issues:",
        r"\d+ files? inspected, [1-9]\d* offenses? detected$" => "8 files inspected, 2 offenses detected",
        r"[ -~]+\.{4}Failed$" => "trim trailing whitespace.........Failed",
    },
    summary! { Failed, Kinds::COMPILE, "error|fail";
        r"error: could not compile " => "error: could not compile `shop` (lib) due to 2 previous errors",
        r"Found [1-9]\d* errors? in " => "Found 2 errors in 1 file (checked 9 source files)",
        r"(?:svelte-check found )?[1-9]\d* errors?(?:,| and) \d+ warning" => "2 errors, 0 warnings, 0 informations",
        r"Failed to (?:compile|type check)|error during build:|(?:> )?Build (?:failed|FAILED|error occurred)" => "Failed to compile.",
        r"\*\* BUILD FAILED|ninja: build stopped: subcommand failed" => "** BUILD FAILED **",
        r"\[ERROR\] Found \d+ error" => " [ERROR] Found 3 errors",
    },
    summary! { TaskFailed, Kinds::LOCAL, "err|elifecycle|fail|***";
        r"(?u:\s|\[)*(?:ELIFECYCLE|ERR_PNPM_RECURSIVE_\w+_FAIL)" => " ELIFECYCLE  Command failed with exit code 1.",
        r"npm (?:ERR!|error) (?:code|Lifecycle|Test failed)" => "npm error Lifecycle script `test` failed with error:",
        r"error Command failed with exit code" => "error Command failed with exit code 2.",
        r"error: (?:script [ -~]+ exited with code|Recipe [ -~]+ failed)" => "error: Recipe `test` failed on line 4 with exit code 1",
        r"g?make(?:\[\d+\])?: \*\*\* " => "make: *** [Makefile:3: test] Error 1",
        r"(?:mise )?ERROR +(?:task|run) failed" => "[lint] ERROR task failed",
        r"task: Failed to run task" => "task: Failed to run task \"test\": exit status 1",
        r"(?:\[INFO\] )?BUILD FAIL(?:URE|ED)" => "BUILD FAILED in 3s",
    },
    summary! { Error, Kinds::STATIC, "error|.go:";
        r"error(?:\[\w+\])?: " => "error[E0308]: mismatched types",
        r"(?:[ -~]*[ :])?error (?:TS|CS|MSB)\d+" => "a.ts(1,2): error TS2322: wrong",
        r"(?:vet: )?[!-~]+\.go:\d+:\d+: " => "./main.go:4:2: undefined: total",
        r"[!-~]+:\d+(?::\d+)?: (?:fatal )?error[: ]" => "src/a.py:3: error: Missing return statement",
        r"\d+:\d+ +error  " => "  3:7  error  'a' is never used  no-unused-vars",
        r"Type error: " => "Type error: Property 'id' does not exist.",
    },
    summary! { Pending, Kinds::CI, "pending|in_progress|queued";
        r"(?u:[^\t\n]+)\tpending\t" => "unit tests\tpending\t0\thttps://example.com/job/1",
        r"Some checks are still pending|[ -~]*Pending: [1-9]" => "Some checks are still pending",
        r#"(?u:.*)"(?:bucket": ?"pending|state": ?"(?:PENDING|IN_PROGRESS|QUEUED))""# => r#"[{"state":"QUEUED"}]"#,
    },
    summary! { Passed, Kinds::TEST, "pass|ok|fail|succe";
        r"(?:=+ |Pytest: )?(?:\d+ \w+, )*[1-9]\d* passed(?:,|$| in \d| \(\d)" => "===== 9 passed, 1 skipped in 0.2s =====",
        r"Tests:? +(?:\d+ \w+, )*[1-9]\d* passed" => "Tests:       2 skipped, 12 passed, 14 total",
        r"Summary \[[ -~]*run: [1-9]\d* passed" => "Summary [ 0.1s] 3 tests run: 3 passed, 0 skipped",
        r"cargo test: [1-9]\d* passed|Go test: [1-9]\d* passed in" => "cargo test: 41 passed (2 suites, 0.3s)",
        r"OK(?:$| \((?:skipped=|expected |\d+ tests?,))" => "OK (12 tests, 30 assertions)",
        r"0 fail$|(?:#|ℹ) fail 0$" => " 0 fail",
        r"[1-9]\d* passing \(" => "  12 passing (40ms)",
        r"ok \| [1-9]\d* passed" => "ok | 4 passed | 0 failed (9ms)",
        r"Passed! +- Failed: +0" => "Passed!  - Failed:     0, Passed:    12, Skipped:     0",
        r"(?:Test summary: total: \d+, failed|Tests Passed: \d+, Failed): 0" => "Test summary: total: 12, failed: 0, succeeded: 12",
        r"(?:[1-9]\d* \w+, )+0 failures" => "3 doctests, 12 tests, 0 failures",
        r"\*\* TEST SUCCEEDED" => "** TEST SUCCEEDED **",
        r"(?u:\S) +Test run with [1-9][ -~]* passed after" => "✔ Test run with 4 tests passed after 0.1 seconds.",
        r"100% tests passed" => "100% tests passed, 0 tests failed out of 4",
        r"[ -~]*All tests passed!" => "00:02 +8: All tests passed!",
    },
    summary! { PartPassed, Kinds::TEST, "ok|pass|fail";
        r"test result: ok" => "test result: ok. 3 passed; 0 failed",
        r"ok[ \t]+[!-~]+[ \t]+(?:\(cached\)|\d[\d.]*s)" => "ok  \texample.com/shop\t0.1s",
        r"PASS$" => "PASS",
        r"ok \d+ " => "ok 20 refuses an empty name",
        r"(?:\[\w+\] )?Tests run: [1-9]\d*, Failures: 0, Errors: 0" => "[INFO] Tests run: 9, Failures: 0, Errors: 0, Skipped: 0",
        r"Executed [1-9]\d* tests?, with [ -~]*\b0 failures" => "Executed 9 tests, with 0 failures (0 unexpected) in 0.1 seconds",
    },
    summary! { PartPassed, Kinds::CI, "pass|success";
        r"(?u:[^\t\n]+)\tpass\t" => "unit tests\tpass\t1m26s\thttps://example.com/job/1",
        r"All checks were successful|[ -~]*completed with 'success'|\[ok\] Passed: [1-9]" => "All checks were successful",
        r#"(?u:.*)"(?:bucket": ?"pass|state": ?"SUCCESS|conclusion": ?"success)""# => r#"[{"bucket":"pass"}]"#,
    },
    summary! { Passed, Kinds::STATIC, "passed|success|succeeded|built in|issues|error|fixes|format|prettier|offenses|complete|prerendered|rendered on";
        r"All checks passed!|Found \d+ errors? \(\d+ fixed, 0 remaining" => "All checks passed!",
        r"(?:Success: no|(?u:\S )?(?:[\w ]+: )?No) (?:issues|errors) found" => "Success: no issues found in 2 source files",
        r"(?:svelte-check found )?0 errors(?:,| and) \d+ warning|Found (?:\d+ warnings? and )?0 errors" => "0 errors, 0 warnings, 0 informations",
        r"(?u:✖) \d+ problems? \(0 errors|(?u:✔) No ESLint warnings or errors" => "✖ 2 problems (0 errors, 2 warnings)",
        r"Checked \d+ files? in [!-~]+ No fixes applied" => "Checked 12 files in 9ms. No fixes applied.",
        r"0 issues\.$|\[OK\] No errors" => "0 issues.",
        r"\d+ files? inspected, no offenses" => "8 files inspected, no offenses detected",
        r"\d+ files? already formatted|All matched files use (?:Prettier|the correct format)" => "3 files already formatted",
        r"(?u:✓) built in \d|webpack [ -~]*compiled successfully" => "✓ built in 1.20s",
        r"(?u:\S) +\((?:Static|Dynamic)\) +(?:prerendered as|server-rendered on)" => "○  (Static)  prerendered as static content",
        r"Build succeeded|Build complete[!d]|build complete in \d|\*\* BUILD SUCCEEDED" => "Build succeeded.",
    },
    summary! { PartPassed, Kinds::STATIC, "finished";
        r"Finished (?u:.)* target\(s\) in " => "    Finished `dev` profile [unoptimized] target(s) in 1.2s",
    },
    summary! { PartPassed, Kinds::LOCAL, "success|done in";
        r"(?:\[INFO\] )?BUILD SUCCESS" => "BUILD SUCCESSFUL in 3s",
        r"Tasks: +[1-9]\d* successful, " => " Tasks:    5 successful, 5 total",
        r"NX +Successfully ran target" => " NX   Successfully ran target test for 3 projects",
        r"(?u:✨ +)?Done in [\d.]+s\.$" => "Done in 2.41s.",
    },
];

/// Whether the output reports a pass, and no failure.
pub(crate) fn reports_pass(output: &str) -> bool {
    let is_in = |summary: &SummaryPattern| summary.lines(output).next().is_some();
    let is_pass = |summary: &&SummaryPattern| summary.meaning.is_pass();
    SUMMARIES.iter().filter(is_pass).any(is_in)
        && !SUMMARIES.iter().filter(|summary| !is_pass(summary)).any(is_in)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sample_is_read_as_what_it_stands_beside() {
        for summary in &SUMMARIES {
            for sample in summary.samples {
                let passes = summary.meaning.is_pass();
                for output in [format!("{sample}\n"), format!("a\nweb:test: {sample}\nb")] {
                    assert!(summary.lines(&output).next().is_some(), "{output}");
                    assert_eq!(reports_pass(&output), passes, "{output}");
                }
            }
        }
    }

    #[test]
    fn a_mention_of_a_result_is_no_summary() {
        for line in [
            "1a2b3c4 Fix 2 failed uploads",
            "test retries_after_3_failed_attempts ... ok",
            "  ✓ reports 1 error when the name is empty",
            "log: 3 failed attempts, retrying",
            "    assert \"5 passed\" in output",
            "not ok 4 later # TODO",
        ] {
            let is_read = SUMMARIES.iter().any(|summary| summary.lines(line).next().is_some());
            assert!(!is_read, "{line}");
        }
    }
}
