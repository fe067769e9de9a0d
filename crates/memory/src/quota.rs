//! How many memories of each kind a brief has room for.

use crate::Kind;

/// The most rules in a brief. Those beyond their quota get any room that is left, since nobody searches for a
/// rule that they do not know of.
pub(crate) const MAX_RULES: usize = 30;

/// How many of a kind a brief has, beside those that are pinned.
pub fn quota(kind: Kind) -> usize {
    match kind {
        Kind::Rule => 10,
        Kind::Preference | Kind::Decision | Kind::Finding => 4,
        Kind::Pitfall | Kind::KnownIssue | Kind::OpenThread | Kind::Note => 3,
        Kind::Architecture | Kind::Question | Kind::Change | Kind::Commit | Kind::Checkpoint => 2,
    }
}
