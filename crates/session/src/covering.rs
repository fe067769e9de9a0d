//! Whether one reading of an event has all the words of another.

use crate::{REDACTED, redact};

/// Whether `new` says all that `old` does: it begins with it, as a finished message begins with its
/// drafts. It makes no difference that other rules redacted `old`, whether they took more or less.
pub fn covers(new: &str, old: &str) -> bool {
    continues(new, old)
        || (new.contains(REDACTED) && continues(new, &redact(old)))
        || (old.contains(REDACTED) && has_lines_of(new, old))
}

/// Whether each line of `old` may be that line of `new`, redacted otherwise.
fn has_lines_of(new: &str, old: &str) -> bool {
    let mut new_lines = new.lines();
    old.lines().all(|old| new_lines.next().is_some_and(|new| may_be_same(new, old)))
}

/// Whether there is a text of which both are redactions.
fn may_be_same(a: &str, b: &str) -> bool {
    match (outside_secrets(a), outside_secrets(b)) {
        (None, None) => a == b,
        (Some(_), None) => is_redaction_of(a, b),
        (None, Some(_)) => is_redaction_of(b, a),
        (Some((a_start, a_end)), Some((b_start, b_end))) => {
            (a_start.starts_with(b_start) || b_start.starts_with(a_start))
                && (a_end.ends_with(b_end) || b_end.ends_with(a_end))
        }
    }
}

/// The text before the first placeholder, and that after the last.
fn outside_secrets(text: &str) -> Option<(&str, &str)> {
    Some((text.split_once(REDACTED)?.0, text.rsplit_once(REDACTED)?.1))
}

fn is_redaction_of(redacted: &str, whole: &str) -> bool {
    let Some((start, end)) = outside_secrets(redacted) else { return false };
    let Some(middle) = whole.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)) else {
        return false;
    };
    let mut pieces = redacted[start.len()..redacted.len() - end.len()].split(REDACTED);
    pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
}

/// Whether `new` begins with `old`. A secret that only `new` has redacted makes no difference, since
/// the half of one that a draft ends in is not known for a secret.
fn continues(mut new: &str, mut old: &str) -> bool {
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

    #[test]
    fn a_text_covers_itself_as_other_rules_redacted_it() {
        assert!(covers("credentials: 'include'", "credentials: '[REDACTED]'"));
        assert!(covers("PASSWORD='[REDACTED]' make", "PASSWORD='two words' make"));
        assert!(covers(
            "token: 401\nSMTP_PASSWORD=[REDACTED]\n[REDACTED],[REDACTED]",
            "token: [REDACTED]\nSMTP_PASSWORD=[REDACTED] efgh ijkl mnop\n[REDACTED],abc123",
        ));
        assert!(!covers("token: 401\nRetry.", "token: [REDACTED]\nGive up."));
        assert!(!covers("a 1 b 2 c", "a [REDACTED] x [REDACTED] c"));
    }
}
