//! A handoff's checks and claims as data.

use schemars::JsonSchema;
use segue_session::Line;
use segue_session::text::clean;
use serde::{Deserialize, Serialize};

use crate::{Digest, Status, Verdict};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub line: Line,
    pub text: String,
    pub verdict: Verdict,
    /// The result, or for an outdated claim the edit, that shows the verdict.
    pub evidence: Option<Line>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub command: String,
    pub status: Status,
    /// Its result, or its call if it has none.
    pub line: Line,
    /// Where it ran, if not in `cwd`.
    pub folder: Option<String>,
    pub edited_since: bool,
    /// A broader check has passed since.
    pub superseded: bool,
}

pub(super) fn claims(digest: &Digest<'_>) -> Vec<Claim> {
    let claims = digest.claims.iter().map(|claim| {
        let evidence =
            claim.shown_by.map(|index| &digest.checks[index]).map(|latest| {
                match &latest.edited_since {
                    Some((_, place)) if claim.verdict == Verdict::Outdated => place.line,
                    _ => line_of(latest.check),
                }
            });
        Claim { line: claim.line, text: clean(claim.text), verdict: claim.verdict, evidence }
    });
    claims.collect()
}

pub(super) fn checks(digest: &Digest<'_>) -> Vec<Check> {
    let checks = digest.checks.iter().map(|latest| Check {
        command: clean(&latest.check.command),
        status: latest.check.status,
        line: line_of(latest.check),
        folder: (!latest.folder.is_empty()).then(|| clean(&latest.folder)),
        edited_since: latest.edited_since.is_some(),
        superseded: latest.superseded,
    });
    checks.collect()
}

fn line_of(check: &crate::facts::Check) -> Line {
    check.result.filter(|_| check.place.within.is_none()).unwrap_or(check.place.line)
}
