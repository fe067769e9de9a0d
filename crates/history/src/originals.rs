//! The sessions that others were imported from.

use std::path::PathBuf;
use std::sync::OnceLock;

use segue_agents::{AGENTS, Environment, SideIndex, Transcript};
use segue_session::SessionName;

use crate::catalog::SharedDiscovery;
use crate::{Result, View};

/// The agents' records of their imports, each read when it is first needed. Threads can share it.
pub struct Originals<'a> {
    environment: &'a Environment,
    discovery: SharedDiscovery<'a>,
    /// In the order of [`AGENTS`].
    imports: [OnceLock<SideIndex<PathBuf>>; AGENTS.len()],
}

impl View {
    pub fn originals(&self) -> Result<Originals<'_>> {
        Ok(Originals {
            environment: &self.invocation.environment,
            discovery: self.shared_discovery()?,
            imports: Default::default(),
        })
    }
}

impl Originals<'_> {
    /// `None` unless the session was imported from one that segue has, or was told to forget.
    pub fn of(&self, name: &SessionName) -> Option<SessionName> {
        let index = AGENTS.iter().position(|agent| agent.name == name.agent())?;
        let imports = self.imports[index].get_or_init(|| (AGENTS[index].imports)(self.environment));
        let original = Transcript::named_by(&imports.get(name.id())?)?;
        if self.discovery.knows(&original) { Some(original) } else { None }
    }
}
