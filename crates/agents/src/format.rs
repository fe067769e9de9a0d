//! One way in which an agent stores its sessions: where, how it is told apart, and how it is read.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use segue_session::Header;

use crate::database::Database;
use crate::json::Fields;
use crate::listing::{Asked, Held};
use crate::output::{Output, Reader};
use crate::{Environment, Transcript};

/// The place of a format whose files are all the JSON Lines in a store, at any depth.
pub(crate) const ANYWHERE: &str = "**/*.jsonl";

pub struct Format {
    /// What the docs call it.
    pub name: &'static str,
    pub checked: Checked,
    /// Its files, from the top of a store and the best first. A part may hold a `*` or an `{id}`.
    pub locations: &'static [&'static str],
    pub(crate) signature: Signature,
    pub(crate) reads: Reads,
    /// The session id in a file's name, where its place does not say.
    pub(crate) id_in_name: fn(&str) -> Option<&str>,
    /// Adds what the files beside a transcript say of it.
    pub(crate) describe: fn(&Path, &mut Header),
    /// The other files whose change is a change to the session.
    pub(crate) companions: fn(&Path) -> Vec<PathBuf>,
    /// Lists the sessions in a database that holds many.
    pub(crate) sessions: Option<Lister>,
    /// The agent no longer writes it, so no hook opens a database for it, or names such a file.
    pub(crate) is_retired: bool,
    /// The agent's program can go on with such a session.
    pub is_resumable: bool,
    /// Whether it can be read just now.
    pub(crate) is_available: fn(&Environment) -> bool,
}

pub(crate) type Lister = fn(&Database, &Asked<'_>) -> io::Result<Vec<Held>>;

/// What something was verified against.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Checked {
    /// The real program, in this version.
    Program(&'static str),
    /// Files that the real program wrote.
    Samples,
    /// Descriptions, and files built from them.
    Docs,
}

/// How a file is known to be of a format, wherever it lies.
#[derive(Clone, Copy)]
pub(crate) enum Signature {
    /// By a record from anywhere in it.
    Line(fn(&Fields<'_>) -> bool),
    /// By the one JSON object that it is or begins with.
    Document(fn(&Fields<'_>) -> bool),
    Tables(fn(&Database) -> bool),
    Path(fn(&Path) -> bool),
    /// Reading it means asking another program, which no file's name or content may bring about.
    Asked,
}

#[derive(Clone, Copy)]
pub(crate) enum Reads {
    /// A record per line, which can be read on from where an earlier read ended.
    Lines(fn() -> Box<dyn Reader>),
    /// From its start each time. It fills in the header before the first event.
    Whole(fn(&Transcript, &mut Output<'_>) -> io::Result<()>),
}

impl Format {
    /// Descriptions state how they differ from this.
    pub(crate) const fn new(
        name: &'static str,
        checked: Checked,
        signature: Signature,
        reads: Reads,
    ) -> Self {
        Self {
            name,
            checked,
            locations: &[],
            signature,
            reads,
            id_in_name: |_| None,
            describe: |_, _| {},
            companions: |_| Vec::new(),
            sessions: None,
            is_retired: false,
            is_resumable: true,
            is_available: |_| true,
        }
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
