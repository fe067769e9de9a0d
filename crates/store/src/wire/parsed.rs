//! All that is known of a transcript but its events.

use std::collections::BTreeMap;

use jiff::Timestamp;
use segue_session::{self as domain, Line, LineRange, Liveness};
use serde::{Deserialize, Serialize};

/// A parse result in the database, a pack or a bundle. It is always JSON, so a field may be added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ParseResult {
    header: Header,
    branch: Branch,
    surprises: Diagnostics,
    last_line: u32,
    bytes: u64,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Header {
    id: Option<String>,
    cwd: Option<String>,
    git_branch: Option<(String, u32)>,
    earlier_git_branches: Vec<String>,
    git_remote: Option<String>,
    model: Option<String>,
    title: Option<String>,
    started: Option<Timestamp>,
    updated: Option<Timestamp>,
    scripted: bool,
    parent: Option<String>,
    origin: Option<String>,
    forked: bool,
    first_own_line: u32,
    only_imported: bool,
    queued: Vec<u32>,
    moved_to: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Diagnostics {
    damaged_lines: usize,
    first_damaged: Option<u32>,
    unfamiliar: BTreeMap<String, usize>,
    gaps: Vec<String>,
    lacking: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Branch {
    /// The ranges of each of [`MARKED`].
    marks: [Vec<Range>; 3],
}

const MARKED: [Liveness; 3] = [Liveness::Inherited, Liveness::Rewound, Liveness::Repeated];

#[derive(Serialize, Deserialize)]
struct Range {
    first: u32,
    last: u32,
}

impl From<domain::ParseResult> for ParseResult {
    fn from(parsed: domain::ParseResult) -> Self {
        Self {
            header: parsed.header.into(),
            branch: (&parsed.branch).into(),
            surprises: parsed.diagnostics.into(),
            last_line: parsed.last_line.0,
            bytes: parsed.bytes,
        }
    }
}

impl From<ParseResult> for domain::ParseResult {
    fn from(parsed: ParseResult) -> Self {
        Self {
            header: parsed.header.into(),
            branch: parsed.branch.into(),
            diagnostics: parsed.surprises.into(),
            last_line: Line(parsed.last_line),
            bytes: parsed.bytes,
        }
    }
}

impl From<domain::Header> for Header {
    fn from(header: domain::Header) -> Self {
        Self {
            id: header.id,
            cwd: header.cwd,
            git_branch: header.git_branch.map(|(name, line)| (name, line.0)),
            earlier_git_branches: header.earlier_git_branches,
            git_remote: header.git_remote,
            model: header.model,
            title: header.title,
            started: header.started,
            updated: header.updated,
            scripted: header.scripted,
            parent: header.parent,
            origin: header.origin,
            forked: header.forked,
            first_own_line: header.first_own_line.0,
            only_imported: header.only_imported,
            queued: header.queued.into_iter().map(|line| line.0).collect(),
            moved_to: header.moved_to,
        }
    }
}

impl From<Header> for domain::Header {
    fn from(header: Header) -> Self {
        Self {
            id: header.id,
            cwd: header.cwd,
            git_branch: header.git_branch.map(|(name, line)| (name, Line(line))),
            earlier_git_branches: header.earlier_git_branches,
            git_remote: header.git_remote,
            model: header.model,
            title: header.title,
            started: header.started,
            updated: header.updated,
            scripted: header.scripted,
            parent: header.parent,
            origin: header.origin,
            forked: header.forked,
            first_own_line: Line(header.first_own_line),
            only_imported: header.only_imported,
            queued: header.queued.into_iter().map(Line).collect(),
            moved_to: header.moved_to,
        }
    }
}

impl From<domain::Diagnostics> for Diagnostics {
    fn from(diagnostics: domain::Diagnostics) -> Self {
        Self {
            damaged_lines: diagnostics.damaged_lines,
            first_damaged: diagnostics.first_damaged.map(|line| line.0),
            unfamiliar: diagnostics.unfamiliar,
            gaps: diagnostics.gaps,
            lacking: diagnostics.lacking,
        }
    }
}

impl From<Diagnostics> for domain::Diagnostics {
    fn from(diagnostics: Diagnostics) -> Self {
        Self {
            damaged_lines: diagnostics.damaged_lines,
            first_damaged: diagnostics.first_damaged.map(Line),
            unfamiliar: diagnostics.unfamiliar,
            gaps: diagnostics.gaps,
            lacking: diagnostics.lacking,
        }
    }
}

impl From<&domain::Branch> for Branch {
    fn from(branch: &domain::Branch) -> Self {
        let range = |lines: &LineRange| Range { first: lines.first.0, last: lines.last.0 };
        Self { marks: MARKED.map(|liveness| branch.marked(liveness).iter().map(range).collect()) }
    }
}

impl From<Branch> for domain::Branch {
    fn from(wire: Branch) -> Self {
        let mut branch = Self::default();
        for (liveness, ranges) in MARKED.into_iter().zip(wire.marks) {
            for Range { first, last } in ranges {
                branch.mark(LineRange { first: Line(first), last: Line(last) }, liveness);
            }
        }
        branch
    }
}
