use segue_memory::ConflictKind::{self, Contradiction, Duplicate};
use segue_memory::Kind::{self, Decision, Finding, Rule};
use segue_memory::{Anchor, Author, Freshness, Memory, conflicting_pairs, keeper};

use crate::memory;

#[test]
fn pairs_are_told_apart() {
    let cases: &[(Kind, &str, &str, Option<ConflictKind>)] = &[
        (Rule, "Always use pnpm.", "Always use npm.", Some(Contradiction)),
        (
            Rule,
            "Always squash commits before merging.",
            "Never squash commits before merging.",
            Some(Contradiction),
        ),
        (Rule, "Use tabs for indentation.", "Use spaces for indentation.", Some(Contradiction)),
        (
            Decision,
            "Use Redis for sessions.",
            "Use Postgres instead of Redis for sessions.",
            Some(Contradiction),
        ),
        (Finding, "The upload limit is 5 MB.", "The upload limit is 25 MB.", Some(Contradiction)),
        (
            Finding,
            "The cache is cleared on deploy.",
            "The cache is not cleared on deploy.",
            Some(Contradiction),
        ),
        (
            Finding,
            "Uploads are retried 3 times with backoff.",
            "An upload is retried 3 times, with exponential backoff.",
            Some(Duplicate),
        ),
        (Rule, "Never push to main.", "Do not push to main.", Some(Duplicate)),
        (Rule, "Use npm for installs.", "Use pnpm instead of npm.", Some(Contradiction)),
        (
            Finding,
            "The cache is enabled by default.",
            "The cache is disabled by default.",
            Some(Contradiction),
        ),
        (
            Finding,
            "uploadImage is synchronous.",
            "uploadImage is asynchronous.",
            Some(Contradiction),
        ),
        (
            Finding,
            "The API returns prices in cents as integers.",
            "The API returns prices in dollars as integers.",
            Some(Contradiction),
        ),
        (
            Finding,
            "Retries for the upload endpoint are capped at 3.",
            "Retries for the login endpoint are capped at 5.",
            None,
        ),
        (Rule, "Never push to main.", "Never edit the lockfile.", None),
        (Rule, "Use pnpm for installs.", "Use pnpm for scripts.", None),
        (Rule, "Always run the tests.", "Always run the linter.", None),
        (
            Finding,
            "Access tokens expire after 15 minutes.",
            "Share links expire after 7 days.",
            None,
        ),
    ];
    for (kind, a, b, expected) in cases {
        let found = conflicting_pairs(&[memory(*kind, a), memory(*kind, b)], |_, _| true);
        assert_eq!(found.first().map(|conflict| conflict.kind), *expected, "{a} / {b}");
    }
}

#[test]
fn the_same_words_about_other_code_are_no_conflict() {
    let about =
        |anchor, text| Memory { anchors: vec![Anchor::parse(anchor)], ..memory(Finding, text) };
    assert_eq!(
        conflicting_pairs(
            &[about("a.rs#f", "It retries 3 times."), about("a.rs#g", "It retries 5 times.")],
            |_, _| true
        ),
        []
    );
}

#[test]
fn the_users_word_is_kept_over_a_newer_one_unless_it_is_stale() {
    let (users, agents) =
        (memory(Finding, "A"), Memory { author: Author::Agent, ..memory(Finding, "B") });
    assert_eq!(keeper([(&users, Freshness::Current), (&agents, Freshness::Current)]).0, 0);
    assert_eq!(keeper([(&users, Freshness::Stale), (&agents, Freshness::Current)]).0, 1);
    assert_eq!(
        keeper([(&users, Freshness::Unknown), (&users, Freshness::Unknown)]),
        (1, "it is newer".into())
    );
}
