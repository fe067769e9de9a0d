//! How much a human message says by itself.

use segue_session::{pattern, text};

use super::pasted;
use super::sentences::{is_unspaced, normalise};

/// Roughly how many words the text has, in any script.
fn length(text: &str) -> usize {
    text.split_whitespace().count() + text.chars().filter(|c| is_unspaced(*c)).count() / 2
}

/// Whether it means little without the question before it, as "yes", "A" and "ok, do the second" do.
pub(crate) fn is_bare(message: &str) -> bool {
    let message = text::head(message, 200);
    let assent = pattern!(
        r"^ , (?:y|yes|yeah|yep|yup|no|nope|ok|okay|sure|go|do|lets|sounds|agreed?|approved?|correct|option|both|the (?:first|second|third|last|former|latter)",
        r"|[0-9]|ja|nein|oui|non|si|sí|sim|да|нет) |^ , (?:はい|うん|好|是|可以|对|네)",
    );
    length(message) <= 2 || (length(message) <= 12 && assent.is_match(&normalise(message)))
}

/// Whether it could stand as the session's title: it is typed, and names some work.
pub fn is_substantive(message: &str) -> bool {
    let Some(typed) = pasted::typed(text::head(message, 2000)).first().copied() else {
        return false;
    };
    let filler = pattern!(
        r"^ , (?:(?:ok|okay|please|lets|now|,) )*(?:hi|hello|hey|thanks|thank you|good morning|continue|go on|keep going|carry on|resume|proceed|try again)(?: |$)",
        r"|(?:pick(?:ing)? up|where we left)",
    );
    !is_bare(typed) && !(length(typed) <= 12 && filler.is_match(&normalise(typed)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn greetings_and_replies_are_not_goals() {
        for filler in [
            "ok",
            "A",
            "/mode",
            "もしもし",
            "yes, do the second one",
            "Let's pick up where we left off",
        ] {
            assert!(!is_substantive(filler), "{filler}");
        }
        for goal in
            ["Add shipping costs.", "检查目前项目的设计", "Why does the build fail on Windows?"]
        {
            assert!(is_substantive(goal), "{goal}");
        }
    }
}
