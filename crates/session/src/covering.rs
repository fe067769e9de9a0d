//! Whether one reading of an event has all the words of another.

use crate::REDACTED;

/// Whether `new` says all that `old` does: it begins with it, as a finished message begins with its
/// drafts. A secret that only `new` has redacted makes no difference, since the half of one that a
/// draft ends in is not known for a secret.
pub fn covers(mut new: &str, mut old: &str) -> bool {
    loop {
        if new.starts_with(old) {
            return true;
        }
        let Some((before, after)) = new.split_once(REDACTED) else { return false };
        let Some(rest) = old.strip_prefix(before) else { return false };
        new = after;
        old = rest.strip_prefix(REDACTED).unwrap_or_else(|| after_secret(rest, after));
    }
}

/// What is left of a text that begins with a secret, which is known to be followed by `next`.
fn after_secret<'a>(text: &'a str, next: &str) -> &'a str {
    let ends_secret = |c: char| c.is_whitespace() || c == '"' || next.starts_with(c);
    &text[text.find(ends_secret).unwrap_or(text.len())..]
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn a_text_covers_its_drafts_and_no_other_words() {
        assert!(covers("Run the tests.", "Run the tests."));
        assert!(covers("Run the tests.", "Run the te"));
        assert!(!covers("Run the te", "Run the tests."));
        assert!(!covers("Do not continue", "continue"));
    }

    #[test]
    fn a_secret_that_is_redacted_since_is_not_kept() {
        assert!(covers("Use [REDACTED] to log in.", "Use ghp_ab"));
        assert!(covers("pg://me:[REDACTED]@db/a and [REDACTED]", "pg://me:pw@db/a and [REDACTED]"));
        assert!(!covers("pg://me:[REDACTED]@db/a", "pg://me:pw@db/b"));
        assert!(!covers("Use [REDACTED] to log in.", "Use [REDACTED] to log out."));
        assert!(!covers("[REDACTED]", "Other words altogether."));
    }
}
