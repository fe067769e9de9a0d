//! A line added at the end of the file falls into its last table. Where that would undo a safeguard, it is an error.

use toml::Table;

use crate::values::{Parsed, plain};

pub(crate) fn check(settings: &Table) -> Parsed<()> {
    check_below("", settings)
}

/// `top` names the table at the top that this one is, or lies in.
fn check_below(top: &str, table: &Table) -> Parsed<()> {
    table.iter().try_for_each(|(key, value)| match (&*plain(key), top, value.as_table()) {
        (key, "", Some(inner)) => check_below(key, inner),
        (_, _, Some(inner)) => check_below(top, inner),
        ("exclude", "", _) | ("leave_out", "sync", _) => Ok(()),
        ("exclude", ..) => {
            Err(format!("{key} stands under [{top}], and belongs above the first table"))
        }
        ("leave_out", ..) | ("key", "" | "projects", _) => {
            Err(format!("{key} belongs under [sync]"))
        }
        _ => Ok(()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_safeguard_in_another_table_is_refused() {
        let is_right = |text: &str| check(&text.parse().unwrap()).is_ok();
        assert!(is_right("exclude = 'a'\n[Sync]\nleave-out = 'b'\nkey = 'c'\n[projects.exclude]"));
        for text in [
            "[llm.ollama]\nexclude = 'a'",
            "[projects.a]\nExclude = 'a'",
            "leave_out = 'a'",
            "key = 'a'",
            "[projects.a]\nkey = 'a'",
        ] {
            assert!(!is_right(text), "{text}");
        }
    }
}
