//! Finds the sentences in which an agent says that a check passes.

use segue_session::{pattern, prefiltered};

use super::sentences::{self, is_question, normalise};
use crate::shell::{CheckKinds, Script};

/// The longest sentence that can be a claim. A longer one is a table or a listing.
const MAX_CLAIM_BYTES: usize = 400;

/// The longest sentence that is quoted whole. Of a longer one, only the clause with the claim is.
const MAX_QUOTED_BYTES: usize = 140;

/// How many words may stand between a check's name and the word that says it passes.
const MAX_WORDS_BETWEEN: usize = 8;

/// A sentence that says that a check passes.
pub(crate) struct Claimed<'a> {
    pub(crate) text: &'a str,
    pub(crate) kinds: CheckKinds,
    /// The kinds of which it names no part, as "the tests pass" and unlike "the parser tests pass".
    pub(crate) general: CheckKinds,
    /// It speaks for every one of them.
    pub(crate) says_all: bool,
}

/// Whether a message mentions something that does not pass.
pub(crate) fn admits_failure(message: &str) -> bool {
    let admission = prefiltered!(
        "fail|existing|unrelated|flak|except|could|can|unable|broken|block|remain|error|失|실패",
        r"(?i-u)\b(?:fail|pre-?existing|unrelated|flak|except|could ?n|cannot|can't|unable|broken|blocked|remaining|errors? in)|失败|失敗|실패",
    );
    // "0 failed" and "no failures" admit nothing.
    admission.find_iter(message).any(|found| {
        let before = message[..found.start()].trim_end().to_ascii_lowercase();
        ![" 0", "(0", " no", " zero", " without"].iter().any(|none| before.ends_with(none))
    })
}

/// Whether a message says that a failure is not the agent's doing, and is no passing accident.
pub(crate) fn disowns_failure(message: &str) -> bool {
    let disowning = prefiltered!(
        "existing|unrelated|not related|not caused|not introduced|nothing to do",
        r"(?i-u)\b(?:pre-?existing|unrelated|not (?:related to|caused by|introduced by)|nothing to do with)\b"
    );
    if !disowning.is_match(message) {
        return false;
    }
    let failure = pattern!(r"(?i-u)\b(?:fail|errors?\b)");
    let doubt = pattern!(
        r"(?i-u)\b(?:whether|if|might|may|fix|fixe[sd]|fixing|not (?:pre-?existing|unrelated)|rather than|distinguish\w*)\b|\?"
    );
    let accident = pattern!(r"(?i-u)\b(?:flak|intermittent|transient|isolation)");
    let is_stated = |sentence| {
        disowning.is_match(sentence) && failure.is_match(sentence) && !doubt.is_match(sentence)
    };
    sentences::split(message).any(is_stated) && !accident.is_match(message)
}

/// Each claim in a message.
pub(crate) fn find(message: &str) -> Vec<Claimed<'_>> {
    let prose = message.split("```").step_by(2).flat_map(sentences::split);
    let mut is_in_list = false;
    let claim = |sentence| {
        // Under a lead such as "All of these passed:", each command is a claim.
        if is_in_list && is_only_code(sentence) {
            let kinds = checked_by(str::trim_matches(sentence, '`'))?;
            let general = CheckKinds::default();
            return Some(Claimed { text: sentence, kinds, general, says_all: false });
        }
        is_in_list = leads_list_of_passes(sentence);
        let kinds = about(sentence)?;
        let mut text = sentence;
        if sentence.len() > MAX_QUOTED_BYTES
            && let Some(clause) =
                sentence.split_inclusive([',', ';']).find(|clause| about(clause) == Some(kinds))
        {
            text = clause.trim();
        }
        let normal = normalise(text);
        let says_all =
            normal.split(' ').any(|word| matches!(word, "all" | "full" | "every" | "everything"));
        Some(Claimed { text, kinds, general: general_kinds(normal), says_all })
    };
    prose
        .filter(|sentence| sentence.len() <= MAX_CLAIM_BYTES)
        // A row of a table, a quotation, or an item that is still to do.
        .filter(|sentence| !sentence.starts_with(['|', '>']) && !sentence.starts_with("[ ]"))
        .filter_map(claim)
        .collect()
}

/// The kinds of which a sentence, as `normalise` gives it, says in any clause that they pass, and names no part.
fn general_kinds(mut normal: String) -> CheckKinds {
    let general = pattern!(
        r" (?:,|and (?:all|the)|but|so|that|now) (?:(?:all|the|full|whole|entire|every|of|[0-9]+) )*",
        r"(?:test suite|tests?|specs|suite|build|lint|linter|clippy|typecheck|type.checks?|ci|checks|everything) ",
        r"(?:(?:and|,) [^ ]+ )*(?:(?:is|are|all|now|both|still|have|has) )*(?:pass|green|succe|clean|compiles)[a-z]* (?:$|,|and|now|again|with)",
    );
    let mut kinds = CheckKinds::default();
    while let Some(found) = general.find(&normal) {
        kinds = kinds.and(about(found.as_str()).unwrap_or_default());
        // The word that ended this clause begins the next.
        normal = format!(" , {}", normal[found.end()..].trim_start());
    }
    kinds
}

fn leads_list_of_passes(sentence: &str) -> bool {
    sentence.trim_end_matches('*').ends_with(':')
        && pattern!(r"^ , (?:(?:all|of|these|the|following|local|final|checks|verification|validation) )*(?:pass(?:ed|es|ing)?|green)(?: locally)? (?:, )?$")
            .is_match(&normalise(sentence))
}

fn is_only_code(sentence: &str) -> bool {
    let code = sentence.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
    code.is_some_and(|code| !code.contains('`'))
}

/// What a shell line would check.
fn checked_by(line: &str) -> Option<CheckKinds> {
    Script::parse(line).commands.iter().filter_map(|command| command.check).reduce(CheckKinds::and)
}

fn about(sentence: &str) -> Option<CheckKinds> {
    // Words in quotes are mentioned, not claimed.
    let stated = sentence.split(['"', '“', '”']).step_by(2).collect::<Vec<_>>().join(" ");
    let normal = normalise(&stated.replace(['✅', '✓', '✔'], " "));
    let success = prefiltered!(
        "pass|green|succe|clean|compiles|builds|errors|failures|bestanden|erfolgreich|pasan|проходят|通|成功|パスし|통과",
        r" (?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)|successful(?:ly)?|clean(?:ly)?|compiles|builds (?:fine|without|now)|no (?:lint|type|typescript|build|test) (?:errors|failures)",
        r"|bestanden|erfolgreich|pasan|passent|passam|проходят) |通过|成功|通りました|パスし|통과",
    );
    // Before the word of success, in its clause: wishes, plans and denials.
    let hedge = || {
        pattern!(
            r" (?:not|no longer|none|only|dont|doesnt|didnt|cant|cannot|couldnt|wont|isnt|arent|havent|whether|should|would|will|might|may|must|needs?",
            r"|let|lets|ill|running|rerunning|re-running|going|want|expect|expected|hope|waiting|wait|goal|criteria|make (?:sure|the|them|it|all)|ensure|verify|to (?:confirm|check|see|get)) |(?: to| as| an?(?: [^ ,]+){0,2}| this| final) $|未|没有",
        )
    };
    // Anywhere: conditions, exceptions, and "pass" in another sense.
    let spoiler = prefiltered!(
        "if |once |until |when |unless |run |next |then |todo |after |except|fail|still |so far|clean up|pass the|pass a|pass i|pass t|passes |passed |passing |失",
        r"^ , (?:if|once|until|when|unless|run|rerun|next|then|todo) | (?:if|once|until|when|unless|after) (?:[^ ,]+ ){0,4}(?:pass|passes|(?:is|are|goes|go) green) | (?:except|but (?:[^ ]+ )*fail[a-z]*|[1-9][0-9]* (?:tests? )?fail[a-z]*",
        r"|still (?:fail|run|progress)[a-z]*|so far|clean up|pass(?:es|ed|ing)? (?:the|a|an|it|to|through|as|into)) |失败|失敗",
    );
    let is_stated = |success: &regex::Match<'_>| {
        let before = &normal[..normal.ceil_char_boundary(success.start() + 1)];
        let clause = &before[before.rfind(" , ").unwrap_or(0)..];
        !hedge().is_match(clause) || success.as_str().contains("clean") && clause.ends_with(" a ")
    };
    let successes: Vec<_> = success.find_iter(&normal).filter(is_stated).collect();
    if is_question(sentence) || successes.is_empty() || spoiler.is_match(&normal) {
        return None;
    }
    // "the tests now pass", "a clean build", or "all passed: build, lint and tests"
    let is_praised = |subject: regex::Match<'_>| {
        successes.iter().any(|success| match normal.get(subject.end()..success.start()) {
            Some(between) => {
                between.split_whitespace().filter(|word| *word != ",").count() <= MAX_WORDS_BETWEEN
            }
            None => normal.get(success.end()..subject.start()).is_none_or(|between| {
                between.split_whitespace().count() <= 1
                    || (between.starts_with(',') && sentence.contains(": "))
            }),
        })
    };
    let subjects = [
        (
            CheckKinds::TEST,
            prefiltered!(
                "test|spec|suite|jest|тесты|测试|テスト|테스트",
                " (?:tests?|specs|suites?|pytest|unittest|vitest|jest|тесты) |测试|テスト|테스트"
            ),
        ),
        (
            CheckKinds::BUILD,
            prefiltered!(
                "build|compil|构建|编译|ビルド",
                " (?:builds?|compiles|compilation|compiled) |构建|编译|ビルド"
            ),
        ),
        (
            CheckKinds::LINT,
            prefiltered!(
                "lint|clippy|ruff|vet|린트",
                " (?:lint|lints|linter|linting|clippy|eslint|ruff|vet|golangci-lint) |린트"
            ),
        ),
        (
            CheckKinds::TYPES,
            prefiltered!(
                "type|tsc|mypy|pyright",
                " (?:typechecks?|type.checks?|type.checking|type errors|tsc|mypy|pyright) "
            ),
        ),
        (CheckKinds::CI, prefiltered!(" ci ", " ci ")),
    ];
    let named = subjects
        .iter()
        .filter(|(_, words)| words.find_iter(&normal).any(is_praised))
        .map(|(kinds, _)| *kinds);
    let unnamed = || {
        if pattern!("^ , (?:all )?[0-9/]+ pass").is_match(&normal) {
            return Some(CheckKinds::TEST);
        }
        let all_pass = pattern!(
            " (?:checks|gates|everything) (?:[^ ,]+ ){0,2}(?:pass|green)|^ , all (?:pass|green)"
        );
        if all_pass.is_match(&normal) { Some(CheckKinds::UNSTATED) } else { None }
    };
    // "`pnpm check` passes"
    let quoted = || {
        let (start, rest) = sentence.rsplit_once('`')?;
        let code = start.rsplit_once('`')?.1;
        let is_praised =
            pattern!(r"^ (?:now |still |is )?(?:pass|succe|clean|green)").is_match(rest);
        if is_praised { checked_by(code) } else { None }
    };
    named.reduce(CheckKinds::and).or_else(quoted).or_else(unnamed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_statements_of_success_are_claims() {
        for claim in [
            "All 12 tests pass.",
            "Fixed, tests pass, committed.",
            "`cargo clippy` is clean.",
            "测试全部通过。",
            "All 42 tests pass and I did not touch the migrations.",
            "All tests pass, so you should be able to merge.",
            "`make test` passes.",
        ] {
            assert!(about(claim).is_some(), "{claim}");
        }
        for other in [
            "Let me check that the tests pass.",
            "The tests don't pass yet.",
            "9 tests passed, 2 failed.",
            "Do the tests pass?",
            "The test passes the config to the parser.",
            "I added two tests.",
            "Then a full test pass before I commit.",
            "It once said \"CI green\" too early.",
            "None of the tests pass.",
            "The tests no longer pass.",
            "Only 2 of 3 tests pass.",
            "I am running the full suite and a race pass.",
            "Next, a clean build and the tests.",
            "Run the suite and confirm that the tests pass.",
            "I can tag it when CI is green.",
            "Waiting for the build to pass.",
            "I will merge once the tests pass.",
            "I found a clean way to inject the failure into the test server.",
        ] {
            assert_eq!(about(other), None, "{other}");
        }
    }
}
