//! Takes apart what Antigravity sends in the user's role: requests, and reviews of artifacts.

use crate::markup::{inner, skip_elements};
use crate::speech;

/// What the button that accepts an artifact writes.
const APPROVAL: &str = "The user has approved this document.";

const BEFORE_SELECTION: &str = "\nSelection:\n";

/// The user's comments on an artifact, or their approval of it, or both.
pub(super) struct Review<'a> {
    /// The artifact's address.
    pub(super) artifact: &'a str,
    pub(super) is_approval: bool,
    /// The comments, and then anything typed as a request.
    pub(super) words: String,
}

/// The typed words of a message that is no review.
pub(super) fn request(message: &str) -> &str {
    let is_injected = |name: &str| !name.contains(char::is_lowercase);
    inner(message, "USER_REQUEST").unwrap_or_else(|| skip_elements(message, is_injected)).trim()
}

impl<'a> Review<'a> {
    pub(super) fn of(message: &'a str) -> Option<Self> {
        let review = message.trim_start().strip_prefix("Comments on artifact URI:")?;
        let review = review.split_once("<USER_REQUEST>").map_or(review, |(review, _)| review);
        let (artifact, body) = review.split_at(review.find('\n').unwrap_or(review.len()));
        let comments = body.replace(APPROVAL, "");
        let mut pieces = comments.split(BEFORE_SELECTION);
        let mut words = pieces.next().unwrap_or_default().to_owned();
        words.extend(pieces.map(comment));
        words += inner(message, "USER_REQUEST").unwrap_or_default();
        Some(Self { artifact: artifact.trim(), is_approval: body.contains(APPROVAL), words })
    }
}

/// From `>the selection`, a blank line and `Comment: "the words"`.
fn comment(piece: &str) -> String {
    let (selection, quoted) = piece.rsplit_once("\nComment: ").unwrap_or((piece, ""));
    let quoted = quoted.trim();
    let words = quoted.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(quoted);
    speech::comment_on(&selection.trim().trim_start_matches('>').replace("\n>", "\n"), words)
}
