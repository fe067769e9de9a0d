//! A handoff's checks, claims and side effects as data.

use schemars::JsonSchema;
use segue_session::Line;
use segue_session::text::clean;
use serde::{Deserialize, Serialize};

use crate::facts::{CallText, EffectOutcome};
use crate::{Digest, Status, Verdict};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub line: Line,
    pub text: String,
    pub verdict: Verdict,
    /// The result, or for an outdated claim the later edit or failure, that shows the verdict.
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
    /// Later work has settled this result or put it in doubt, so it may not hold for the code as it is.
    pub superseded: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Effect {
    /// Its call or, for a subagent's, where the session last heard from that subagent.
    pub line: Line,
    /// The shell command, or the tool's name and the start of its arguments.
    pub command: String,
    pub outcome: EffectOutcome,
}

pub(super) fn effects(digest: &Digest<'_>) -> Vec<Effect> {
    let effects = digest.effects().into_iter().map(|(effect, outcome)| Effect {
        line: effect.position.line,
        command: match &effect.call {
            CallText::Command(text) | CallText::Question(text) => clean(text),
            CallText::Tool(tool, arguments) => clean(&format!("{tool} {arguments}")),
            CallText::Edit(paths) => clean(&paths.join(" ")),
        },
        outcome,
    });
    effects.collect()
}

pub(super) fn claims(digest: &Digest<'_>) -> Vec<Claim> {
    let claims = digest.claims.iter().map(|claim| {
        let changed = claim.changed_since.as_ref().map(|(_, position)| position.line);
        let evidence = changed.or(claim.failed_since.or(claim.shown_by).map(line_of));
        Claim { line: claim.line, text: clean(claim.text), verdict: claim.verdict, evidence }
    });
    claims.collect()
}

pub(super) fn checks(digest: &Digest<'_>) -> Vec<Check> {
    let checks = digest.checks.iter().map(|latest| Check {
        command: clean(&latest.check.command),
        status: latest.check.status,
        line: line_of(latest.check),
        folder: if latest.folder.is_empty() { None } else { Some(clean(&latest.folder)) },
        edited_since: latest.edited_since.is_some(),
        superseded: latest.superseded,
    });
    checks.collect()
}

fn line_of(check: &crate::facts::Check) -> Line {
    match check.result {
        Some(result) if check.position.within.is_none() => result,
        _ => check.position.line,
    }
}
