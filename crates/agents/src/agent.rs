//! What shared code needs to know about an agent, as data.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use segue_session::SessionName;

use crate::hosted::Hosted;
use crate::transcript::Part;
use crate::{Filing, Format, Hooks, Launch, ReadError, SideIndex, Wiring};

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
    /// Those that only tell them that it does. None is one that users export, or that an editor also
    /// sets in its user's terminal.
    pub(crate) shell_variables: &'static [&'static str],
    /// One that its editor sets in the user's terminal too. It counts only without a terminal, as its own commands run.
    pub(crate) shared_variable: Option<&'static str>,
    /// How the name begins, in lower case, by which it greets an MCP server. Only if it does not say which session calls.
    pub(crate) client: Option<&'static str>,
    /// The ways in which it stores sessions. Of two copies of one, the earlier format's is read.
    pub formats: &'static [&'static Format],
    /// The variables that move its stores.
    pub variables: &'static [&'static str],
    /// Where its stores can be, on any system.
    pub(crate) roots: fn(&Environment) -> Vec<PathBuf>,
    /// Those, for the docs.
    pub usual_roots: &'static str,
    /// The agent that it may run its sessions in, which then has the fuller copy under the same id.
    pub(crate) engine: Option<&'static str>,
    /// Asks its program for the sessions that it runs in other agents, or for one of them.
    pub(crate) hosted: fn(&Environment, Option<&str>) -> Result<Vec<Hosted>, ReadError>,
    /// Whose sessions a folder is for, given its path and its path from the top of its store.
    pub(crate) filing: fn(&Path, &Path) -> Filing,
    /// Given any file of a session, its newest.
    pub(crate) newest: fn(&Path) -> PathBuf,
    /// Given a session's newest file, all that make it up, oldest first.
    pub(crate) parts: fn(&Path) -> Vec<Part>,
    /// Given a transcript and the id of one of its subagents, that subagent's file.
    pub(crate) subagent: fn(&Path, &str) -> Option<PathBuf>,
    /// Given a transcript, the folder that holds its subagents' and no others.
    pub(crate) subagent_folder: fn(&Path) -> Option<PathBuf>,
    /// Titles that the agent keeps outside its transcripts, by session id.
    pub titles: fn(&Environment) -> SideIndex<String>,
    /// The sessions that the agent imported from others: each one's id, and the transcript it copies.
    pub imports: fn(&Environment) -> SideIndex<PathBuf>,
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
    pub(crate) const fn plain(name: &'static str, formats: &'static [&'static Format]) -> Self {
        Self {
            name,
            title: name,
            launch: None,
            hooks: None,
            wiring: None,
            caller: |_, _| None,
            session_variable: None,
            shell_variables: &[],
            shared_variable: None,
            client: None,
            filing: |_, _| Filing::Unknown,
            formats,
            variables: &[],
            roots: |_| Vec::new(),
            usual_roots: "",
            engine: None,
            hosted: |_, _| Ok(Vec::new()),
            newest: Path::to_owned,
            parts: |path| vec![Part::whole(path)],
            subagent: |_, _| None,
            subagent_folder: |_| None,
            titles: |_| SideIndex::empty(),
            imports: |_| SideIndex::empty(),
        }
    }

    /// The variables by which its shell is recognised. Any one is enough.
    pub fn shell_markers(&self) -> impl Iterator<Item = &'static str> {
        self.session_variable.into_iter().chain(self.shell_variables.iter().copied())
    }

    /// Whether this process has the variables of its shell.
    pub(crate) fn owns_shell(&self, environment: &Environment) -> bool {
        let is_set = |name| environment.variable(name).is_some();
        self.shell_markers().any(is_set)
            || (!environment.has_terminal && self.shared_variable.is_some_and(is_set))
    }

    /// Whether this process is run by it, as a shell command or as its MCP server.
    pub fn is_running_this(&self, environment: &Environment) -> bool {
        self.owns_shell(environment)
            || self.client.is_some_and(|start| environment.client.to_lowercase().starts_with(start))
    }

    /// The name of the fuller copy that another agent has of this session, if it was run there.
    pub fn engine_name(&self, name: &SessionName) -> Option<SessionName> {
        Some(SessionName::new(self.engine?, name.id()))
    }

    /// Whether its transcripts have only one form and one place.
    pub fn has_one_place(&self) -> bool {
        self.formats.iter().flat_map(|format| format.locations).count() == 1
    }

    /// Those of its stores that exist.
    pub fn stores(&self, environment: &Environment) -> Vec<PathBuf> {
        self.possible_stores(environment).into_iter().filter(|store| store.exists()).collect()
    }

    /// Its usual ones, and those that the configuration names.
    pub(crate) fn possible_stores(&self, environment: &Environment) -> Vec<PathBuf> {
        // People name the folder that the sessions are in, which may be one below the store.
        let is_below = |folder: &Path| {
            let mut locations = self.formats.iter().flat_map(|format| format.locations);
            locations.any(|place| {
                place.split_once('/').is_some_and(|(first, _)| folder.ends_with(first))
            })
        };
        let mut possible = (self.roots)(environment);
        for folder in environment.folders.get(self.name).into_iter().flatten() {
            possible.push(folder.clone());
            if is_below(folder) {
                possible.extend(folder.parent().map(Path::to_owned));
            }
        }
        let mut stores: Vec<PathBuf> = Vec::new();
        for store in possible {
            if !stores.contains(&store) {
                stores.push(store);
            }
        }
        stores
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// The user's home folder and variables, read once by the binary, and what their configuration adds.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub home: PathBuf,
    /// This machine's name on the network.
    pub host: String,
    pub variables: HashMap<OsString, OsString>,
    /// Whether any of the standard streams is a terminal.
    pub has_terminal: bool,
    /// What the MCP client calls itself, if there is one.
    pub client: String,
    /// More stores, by agent.
    pub folders: HashMap<&'static str, Vec<PathBuf>>,
    /// The agents whose running programs may be asked for what their files do not give.
    pub may_ask: Vec<&'static str>,
    /// There is no time to ask another program anything.
    pub is_agent_waiting: bool,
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

    /// The folder that a variable names, or else this one in the home folder.
    pub(crate) fn folder_or(&self, variable: &str, usual: &str) -> PathBuf {
        self.folder(variable).unwrap_or_else(|| self.home.join(usual))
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
    let has_dashes = || [8, 13, 18, 23].iter().all(|at| tail.as_bytes()[*at] == b'-');
    if digits.sum::<u8>() == 32 && has_dashes() { Some(tail) } else { None }
}
