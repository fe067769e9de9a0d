//! Checks what a caller typed.

use std::path::Path;

use segue_config::Invocation;
use segue_history::choices::unknown;
use segue_history::{Error, Result};
use segue_session::redact;
use segue_session::text::{clean, printable};

use crate::{Kind, MAX_TEXT_BYTES, MemoryError, MemoryId, Named, Status};

/// The value with this name, or else an error that offers them all.
pub fn named<T: Named>(what: &'static str, typed: &str) -> Result<T> {
    T::named(typed).ok_or_else(|| unknown(what, typed, T::ALL.iter().map(|value| value.name())))
}

/// The statuses of a filter. No name gives the active and the proposed, and `all` gives no limit.
pub fn statuses(typed: &[String]) -> Result<Vec<Status>> {
    if typed.is_empty() {
        return Ok(vec![Status::Active, Status::Proposed]);
    }
    if typed.iter().any(|name| name.eq_ignore_ascii_case("all")) {
        return Ok(Vec::new());
    }
    typed.iter().map(|name| named("status", name)).collect()
}

/// Whether an argument of `verify` is a memory's id rather than a saved handoff's path.
pub fn names_memory(invocation: &Invocation, typed: &Path) -> bool {
    !invocation.path(typed).exists() && typed.to_str().is_some_and(MemoryId::may_begin_with)
}

/// The text, redacted, if it is neither blank nor too long. A warning says if anything was redacted.
pub(crate) fn text(invocation: &Invocation, typed: &str) -> Result<String> {
    if typed.len() > MAX_TEXT_BYTES {
        return Err(MemoryError::TooLong.into());
    }
    let printable = printable(typed);
    let text = clean(typed).trim().to_owned();
    if text.is_empty() {
        return Err(MemoryError::Empty.into());
    }
    if redact(&printable) != printable {
        invocation.warn("something that looks like a secret was redacted, and is not stored");
    }
    Ok(text)
}

/// Like [`text`], for one that may be left out or blank.
pub(crate) fn optional_text(
    invocation: &Invocation,
    typed: Option<&str>,
) -> Result<Option<String>> {
    match typed {
        Some(typed) if !typed.trim().is_empty() => Ok(Some(text(invocation, typed)?)),
        _ => Ok(None),
    }
}

/// A kind that a stored memory can have.
pub(crate) fn kind(typed: &str) -> Result<Kind> {
    match Kind::named(typed) {
        Some(kind) if !kind.is_journal_only() => Ok(kind),
        _ => Err(unknown("kind", typed, Kind::rememberable().map(Kind::name))),
    }
}

pub(crate) fn confidence(value: f64) -> Result<f64> {
    if !(0.0..=1.0).contains(&value) {
        return Err(Error::usage(
            format!("{value} is no confidence"),
            "Give a number from 0 to 1.",
        ));
    }
    Ok(value)
}

/// Fails for a name that holds a secret. A name has to be kept as it is, and so cannot be redacted.
pub(crate) fn refuse_secret(name: &str) -> Result<()> {
    let redacted = redact(name);
    if redacted != name {
        return Err(Error::usage(
            format!("the name {redacted} seems to hold a secret"),
            "Use another.",
        ));
    }
    Ok(())
}
