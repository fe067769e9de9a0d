//! What the plugin packages have in common.

use std::path::Path;

use serde_json::{Value, json};

use crate::wiring::{by_event, events, handler, if_installed};
use crate::{Environment, SettingScope, Site};

/// The common plugin's `hooks.json`. It serves several agents, so the hook tells which one is calling.
pub fn plugin_hooks() -> Value {
    let line = if_installed("segue hook");
    let events = [&crate::claude::AGENT, &crate::codex::AGENT].into_iter().flat_map(events);
    json!({"hooks": by_event(events, |event| handler(event, &line))})
}

/// What a plugin package says of itself.
pub fn manifest() -> Value {
    let about = "Tells a new session where the last one stopped, and searches all earlier ones. Needs segue on the PATH.";
    json!({"name": "segue", "version": env!("CARGO_PKG_VERSION"), "description": about})
}

/// Calls `make` with the site of a plugin package, which holds what a team would share.
pub(crate) fn packaged<T>(make: impl FnOnce(&Site<'_>) -> T) -> T {
    make(&Site {
        environment: &Environment::default(),
        root: Path::new(""),
        scope: SettingScope::Shared,
        program: Path::new("segue"),
    })
}
