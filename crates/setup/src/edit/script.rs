//! Adds lines to a shell script that is someone else's.

use crate::edit::marked::HASH;
use crate::edit::{Error, Result};

const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ksh", "ash"];

/// They go right after its first line, since a script may leave by `exec` or `exit`.
pub(crate) fn set(text: &str, lines: &str) -> Result<String> {
    if HASH.get(text)?.is_some() {
        return HASH.set(text, Some(lines));
    }
    let (first, rest) = match text.starts_with("#!") {
        true => text.split_once('\n').unwrap_or((text, "")),
        false => ("#!/bin/sh", text),
    };
    if !first.split([' ', '/']).any(|word| SHELLS.contains(&word)) {
        return Err(Error::Unfit(format!(
            "it is no shell script, so have it run `{lines}` itself"
        )));
    }
    Ok(format!("{first}\n{}{rest}", HASH.set("", Some(lines))?))
}
