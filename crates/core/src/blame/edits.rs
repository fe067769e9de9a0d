//! Tells from the text of a call whether it adds a line to a file.

/// Whether a call's text adds the line, and does not merely quote it to say where an edit goes.
pub(super) fn adds(call: &str, line: &str) -> bool {
    if call.contains("*** Begin Patch") || call.contains("\n@@") || call.contains(": @@") {
        let count = |sign| {
            call.lines()
                .filter(|row| row.strip_prefix(sign).is_some_and(|row| row.trim() == line))
                .count()
        };
        return count('+') > count('-');
    }
    // Arguments are spelled one after another, each behind its name: `old_string: `, `newText: `.
    let mut is_old = false;
    let mut balance = 0;
    for row in call.lines() {
        let name = row.split_once(": ").map(|(name, _)| name.to_ascii_lowercase().replace('_', ""));
        match name.as_deref() {
            Some("oldstring" | "oldtext" | "oldstr") => is_old = true,
            Some("newstring" | "newtext" | "newstr") => is_old = false,
            _ => {}
        }
        if holds_whole(row, line) {
            balance += if is_old { -1 } else { 1 };
        }
    }
    balance > 0
}

/// Whether the line is all of a row, of an argument, or of a string in a command.
fn holds_whole(row: &str, line: &str) -> bool {
    row.match_indices(line).any(|(at, _)| {
        let before = row[..at].trim_end();
        let after = row[at + line.len()..].trim_start();
        let is_name = before.strip_suffix(':').is_some_and(|name| !name.contains(' '));
        (before.is_empty() || is_name || before.ends_with(['"', '\'']) || before.ends_with("\\n"))
            && (after.is_empty() || after.starts_with(['"', '\'', '\\']))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_is_only_quoted_or_removed_is_not_added() {
        let line = "let total = 0;";
        assert!(adds("old_string: a\nnew_string: a\n  let total = 0;", line));
        assert!(adds("cat > a.rs <<E\nlet total = 0;\nE", line));
        assert!(adds("*** Begin Patch\n@@\n+  let total = 0;", line));
        assert!(!adds("old_string: let total = 0;\nnew_string: let total = 0;\nb", line));
        assert!(adds("echo 'let total = 0;' >> a.rs", line));
        assert!(!adds("content: // old: let total = 0; was wrong", line));
        assert!(!adds("oldText: let total = 0;\nnewText: b", line));
        assert!(!adds("*** Begin Patch\n@@\n   let total = 0;\n+b", line));
    }
}
