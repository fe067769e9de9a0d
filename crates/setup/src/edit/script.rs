//! Adds lines to a shell script that is someone else's.

use super::marked::HASH;
use super::{EditError, Result};

const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ksh", "ash"];

/// Sets segue's lines. They go right after the first line, since a script may leave by `exec` or `exit`.
pub(crate) fn set(text: &str, lines: &str) -> Result<String> {
    if HASH.get(text)?.is_some() {
        return HASH.set(text, Some(lines));
    }
    let (first, rest) = if text.starts_with("#!") {
        text.split_once('\n').unwrap_or((text, ""))
    } else {
        ("#!/bin/sh", text)
    };
    if !first.split([' ', '/']).any(|word| SHELLS.contains(&word)) {
        return Err(EditError::Unusable(format!(
            "it is no shell script, so have it run `{lines}` itself"
        )));
    }
    Ok(format!("{first}\n{}{rest}", HASH.set("", Some(lines))?))
}
