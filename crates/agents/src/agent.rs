//! What shared code needs to know about an agent, as data.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::json::Fields;
use crate::output::Reader;
use crate::transcript::Part;
use crate::{Hooks, Near, Wiring};

pub struct Agent {
    /// The name in sessions' names, in flags and in JSON.
    pub name: &'static str,
    /// What its makers call it.
    pub title: &'static str,
    pub launch: Option<Launch>,
    pub hooks: Option<Hooks>,
    pub wiring: Option<Wiring>,
    /// The id of the session behind a call to the MCP server, if that is this agent's.
    pub caller: fn(&Environment, &Caller<'_>) -> Option<String>,
    /// The variable through which the agent tells its shell commands which session runs them.
    pub session_variable: Option<&'static str>,
    /// The folders that hold its transcripts, at any depth.
    pub stores: fn(&Environment) -> Vec<PathBuf>,
    /// The parts of one of those folders in which a project's latest sessions can be.
    pub(crate) near: fn(&Path, &Near<'_>) -> Vec<PathBuf>,
    /// The session id in a file's name, if the agent names files that way.
    pub(crate) id_in_name: fn(&str) -> Option<&str>,
    /// Whether this record, from anywhere in a file, is one of the agent's.
    pub(crate) recognises: fn(&Fields<'_>) -> bool,
    pub(crate) reader: fn() -> Box<dyn Reader>,
    /// Given any file of a session, its newest.
    pub(crate) newest: fn(&Path) -> PathBuf,
    /// Given a session's newest file, all that make it up, oldest first.
    pub(crate) parts: fn(&Path) -> Vec<Part>,
    /// Given a transcript and the id of one of its subagents, that subagent's file.
    pub(crate) subagent: fn(&Path, &str) -> Option<PathBuf>,
    /// Given a transcript, the folder that holds its subagents' and no others.
    pub(crate) subagent_folder: fn(&Path) -> Option<PathBuf>,
    /// Titles that the agent keeps outside its transcripts, by session id.
    pub titles: fn(&Environment) -> HashMap<String, String>,
    /// The sessions that the agent imported from others: each one's id, and the transcript it copies.
    pub imports: fn(&Environment) -> HashMap<String, PathBuf>,
}

/// How an agent is started at a terminal.
pub struct Launch {
    pub program: &'static str,
    /// The arguments before a first prompt.
    pub prompt: &'static [&'static str],
    /// The arguments before the id of a session of its own to go on with.
    pub resume: &'static [&'static str],
}

/// What the MCP server can tell of who is calling.
pub struct Caller<'a> {
    /// The call's `_meta`.
    pub meta: &'a serde_json::Value,
    /// The id of the process that started the server.
    pub process: Option<u32>,
}

impl Agent {
    /// An agent with no store and one file per session. Descriptions state how they differ from it.
    pub(crate) const fn plain(
        name: &'static str,
        recognises: fn(&Fields<'_>) -> bool,
        reader: fn() -> Box<dyn Reader>,
    ) -> Self {
        Self {
            name,
            title: name,
            launch: None,
            hooks: None,
            wiring: None,
            caller: |_, _| None,
            session_variable: None,
            near: |store, _| vec![store.to_owned()],
            stores: |_| Vec::new(),
            id_in_name: |_| None,
            recognises,
            reader,
            newest: Path::to_owned,
            parts: |path| vec![Part::whole(path)],
            subagent: |_, _| None,
            subagent_folder: |_| None,
            titles: |_| HashMap::new(),
            imports: |_| HashMap::new(),
        }
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// The user's home folder and variables, read once by the binary.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub home: PathBuf,
    pub variables: HashMap<OsString, OsString>,
}

impl Environment {
    /// An empty variable counts as unset.
    pub fn variable(&self, name: &str) -> Option<&OsString> {
        self.variables.get(&OsString::from(name)).filter(|value| !value.is_empty())
    }

    /// The folder that a variable names.
    pub fn folder(&self, variable: &str) -> Option<PathBuf> {
        self.variable(variable).map(|value| self.expand(Path::new(value)))
    }

    /// The path with a leading `~` spelled out.
    pub fn expand(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| self.home.join(rest))
    }
}

/// The UUID that the text ends with.
pub(crate) fn uuid_at_end(text: &str) -> Option<&str> {
    let tail = text.get(text.len().checked_sub(36)?..)?;
    // Counting has no branches, where a test of each random digit would be mispredicted.
    let digits = tail.bytes().map(|byte| {
        u8::from(byte.wrapping_sub(b'0') < 10) | u8::from((byte | 32).wrapping_sub(b'a') < 6)
    });
    (digits.sum::<u8>() == 32 && [8, 13, 18, 23].iter().all(|at| tail.as_bytes()[*at] == b'-'))
        .then_some(tail)
}
