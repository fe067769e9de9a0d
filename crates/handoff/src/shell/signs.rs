//! Finds the line of a command's output that shows how it went.

use std::borrow::Cow;

use segue_session::{pattern, prefiltered, text};

/// How much of each end of an output is searched. Tools put their first error at the start and
/// their summary at the end.
pub(crate) const ENDS: usize = 4 << 10;

/// How much is searched where the output must stand in for an exit code, since a failure may be
/// anywhere in it.
pub(crate) const THOROUGH: usize = 512 << 10;

/// How much of a line is kept.
const MAX_LINE_BYTES: usize = 600;

const MAX_FAILING_TESTS: usize = 32;

/// The part of an output that is worth searching, without its colours.
pub(crate) fn searchable(output: &str, each_end: usize) -> Cow<'_, str> {
    if output.len() <= 2 * each_end {
        return text::printable(output);
    }
    let [start, end] = [text::head(output, each_end), text::tail(output, each_end)];
    format!("{}\n{}", text::printable(start), text::printable(end)).into()
}

/// Whether a test runner says that it found nothing to run, or skipped all that it found.
/// Unless the output `is_whole`, a summary with no tests may only be the last of several.
pub(crate) fn ran_nothing(output: &str, is_whole: bool) -> bool {
    let nothing = prefiltered!(
        "no test|0 tests|0 passed|# skip| skipped",
        r"(?m-u)no tests ran|Ran 0 tests|No tests? (?:files )?found|no tests to run| 0 passed; 0 failed; \d+ ignored; 0 measured; [1-9]",
        r"|^ok \d+ [ -~]*# (?:skip|SKIP)|^(?:=+ | *Tests:? +)?[1-9]\d* skipped(?:, | in \d| \()",
    );
    (nothing.is_match(output) || (is_whole && output.contains(" 0 passed; 0 failed")))
        && !pattern!(
            r"(?m-u)[1-9]\d* pass(?:ed|ing|$)|pass [1-9]|^ok +[!-~]+\s+[(0-9][!-~]*$|^ok \d+ (?u:[^#\n]*)$"
        )
        .is_match(output)
}

/// The line that best says why a command failed.
pub(crate) fn error(output: &str) -> Option<&str> {
    stated_error(output).or_else(|| telling_lines(output).next_back())
}

/// A hash of the error without its numbers. `None` if many unrelated failures would have the same.
pub(crate) fn cause(output: &str) -> Option<u64> {
    const COMMONPLACE: &str = "a an and assert assertion assertionerror build code command compile could due elifecycle err \
        error errors exit exited fail failed failure failures false fatal found ignored in is make not npm of pass passed \
        previous problems rerun result s status test tests the to true with";
    let line = stated_error(output)?;
    // rustc names the file on the next line, and says "mismatched types" of them all.
    let next = output.split_once(line).and_then(|(_, rest)| rest.lines().nth(1));
    let location = next.filter(|next| next.trim_start().starts_with("-->")).unwrap_or_default();
    let words =
        [line, location].into_iter().flat_map(|line| line.split(|c: char| !c.is_alphanumeric()));
    let words: Vec<String> = words
        .filter(|word| word.starts_with(char::is_alphabetic) && !is_id(word))
        .map(str::to_lowercase)
        .collect();
    let is_telling = |word: &String| COMMONPLACE.split(' ').all(|known| known != word);
    if words.len() < 3 || !words.iter().any(is_telling) {
        return None;
    }
    Some(xxhash_rust::xxh3::xxh3_64(words.join(" ").as_bytes()))
}

/// A hash for each test or package that the output names as failing.
pub(crate) fn failing_tests(output: &str) -> Vec<u64> {
    let named = prefiltered!(
        "fail|not ok",
        r"(?m-u)^[ \t]*(?:(?:--- )?FAIL(?:ED)?:?|\(fail\)|not ok \d+)[ \t]+[!-~]"
    );
    let lines =
        named.find_iter(output).take(MAX_FAILING_TESTS).map(|found| line_at(output, found.end()));
    // What is left out is a test's number and its duration.
    let name = |line: &str| -> String {
        line.split_whitespace()
            .filter(|word| {
                !word.trim_start_matches(['(', '[']).starts_with(|c: char| c.is_ascii_digit())
            })
            .collect()
    };
    lines.map(|line| xxhash_rust::xxh3::xxh3_64(name(line).as_bytes())).collect()
}

/// Whether the word differs from run to run, as a hash or the name of a temporary file does.
fn is_id(word: &str) -> bool {
    word.len() >= 7 && word.contains(|c: char| c.is_ascii_digit())
}

fn is_status(line: &str) -> bool {
    line.is_empty() || line.starts_with("Exit code ") || line.starts_with("Command exited with")
}

pub(crate) fn stated_error(output: &str) -> Option<&str> {
    let specific = prefiltered!(
        "fail|error|exception|fatal|panic|.go:",
        r"(?m-u)^[ \t]*(?:(?:--- )?FAIL(?:ED)?:? +(?u:[^ (\n])|(?:E +)?[\w.]*(?:Error|Exception): |(?:fatal|error|ERROR|panic)(?:\[\w+\])?:)",
        r"|error (?:TS|CS)\d+|:\d+: error|\.go:\d+:\d+: |panicked at|^Type error: ",
    );
    let general = || {
        pattern!(
            r"(?i-u)\b(?:error|failed|cannot|not found|no such|denied|not permitted|unknown|invalid|timed out)\b"
        )
    };
    specific.find(output).map(|found| line_at(output, found.end())).or_else(|| {
        let mut lines =
            general().find_iter(output).take(20).map(|found| line_at(output, found.end()));
        lines.find(|line| !line.to_ascii_lowercase().contains("warn") && !is_status(line))
    })
}

/// The line that names a failing test or the place of its fault. Any other error in a test run's
/// output may be one that passing runs log too.
pub(crate) fn test_failure(output: &str) -> Option<&str> {
    let failure = prefiltered!(
        "fail|error|exception|panic|.go:",
        r"(?m-u)^[ \t]*(?:(?:--- )?FAIL(?:ED)?:? +(?u:[^ (\n])|E +[\w.]*(?:Error|Exception): |panic: |error\[\w+\]:)",
        r"|error (?:TS|CS)\d+|:\d+: error|\.go:\d+:\d+: |panicked at",
    );
    Some(line_at(output, failure.find(output)?.end()))
}

/// The addresses of things that were just created, which stand on lines of their own.
pub(crate) fn addresses(output: &str) -> Vec<&str> {
    let lines = output.lines().map(str::trim);
    lines
        .filter(|line| {
            line.starts_with("https://") && !line.contains(' ') && line.len() < MAX_LINE_BYTES
        })
        .collect()
}

/// The line in which a service turns a request down.
pub(crate) fn refusal(output: &str) -> Option<&str> {
    let refusal = prefiltered!(
        "graphql: |http |error|failed|already exists|not mergeable|merge conflicts",
        r#"(?m-u)^(?:gh: )?GraphQL: |\(HTTP [45]\d\d\)$|^HTTP [45]\d\d: |\A\s*\{\s*"errors?": *(?:"[!#-~]|[\[{]\s*["{])|\},"errors":\[|^npm error "#,
        r"|^(?:pull request create )?failed(?: to|:) |^a pull request for branch [ -~]* already exists|is not mergeable|^Run the following to resolve the merge conflicts",
    );
    let found = refusal.find(output)?;
    Some(line_at(output, found.end()))
}

/// The lines in which `gh` confirms a change.
pub(crate) fn confirmations(output: &str) -> impl Iterator<Item = &str> {
    let confirmation = prefiltered!(
        r#"✓ |{"data":"#,
        r#"(?m-u)^✓ (?:[\w]+ ){0,4}(?:[Pp]ull request|[Ii]ssue) |^\{"data":\{"\w+":\{"#
    );
    confirmation.find_iter(output).map(|found| line_at(output, found.end()))
}

/// The lines that say something, without the ones in which an agent or a task runner frames them.
pub(crate) fn telling_lines(output: &str) -> impl DoubleEndedIterator<Item = &str> {
    const FRAMES: [&str; 7] = [
        "Command running in background",
        "> ",
        "$ ",
        "(no output)",
        "(Bash completed with no output)",
        "Shell cwd was reset",
        "npm warn ",
    ];
    let lines = output.lines().map(str::trim).filter(|line| {
        line.contains(char::is_alphanumeric)
            && !is_status(line)
            && !FRAMES.iter().any(|frame| line.starts_with(frame))
    });
    lines.map(|line| text::head(line, MAX_LINE_BYTES))
}

/// The line that holds the character before `end`.
pub(super) fn line_at(output: &str, end: usize) -> &str {
    let start = output[..end].trim_end_matches('\n').rfind('\n').map_or(0, |at| at + 1);
    text::head(output[start..].lines().next().unwrap_or_default().trim(), MAX_LINE_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_line_is_the_specific_one() {
        assert_eq!(
            error("Traceback (most recent call last):\n  File \"a.py\"\nKeyError: 'x'"),
            Some("KeyError: 'x'")
        );
        assert_eq!(error("Exit code 2\nsh: no such file\nbye"), Some("sh: no such file"));
        assert_eq!(
            error("3 style problems\n\nCommand exited with code 2"),
            Some("3 style problems")
        );
        assert_eq!(error("Exit code 1"), None);
    }
}
