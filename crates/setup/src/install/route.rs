//! One way of upgrading segue.

/// The name of segue's package, for Cargo and for npm.
pub(super) const PACKAGE: &str = "segue-cli";

/// How segue was installed, and what upgrades it.
pub(super) struct Route {
    pub(super) method: &'static str,
    /// The program and its arguments. Empty if no command does it.
    pub(super) command: Vec<String>,
    /// What there is to do besides, or instead.
    pub(super) instruction: Option<String>,
}

impl Route {
    pub(super) fn by_command(method: &'static str, words: &[&str]) -> Self {
        let mut route = Self { method, command: Vec::new(), instruction: None };
        route.push(words);
        route
    }

    pub(super) fn by_hand(method: &'static str, instruction: impl Into<String>) -> Self {
        Self { method, command: Vec::new(), instruction: Some(instruction.into()) }
    }

    /// Adds arguments to the command.
    pub(super) fn push(&mut self, words: &[&str]) {
        self.command.extend(words.iter().map(|word| (*word).to_owned()));
    }
}
