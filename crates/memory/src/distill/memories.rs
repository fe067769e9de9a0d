//! Makes memories of proposals, with the code that they are about.

use std::path::Path;

use jiff::Timestamp;
use segue_code::{Anchor, Code};
use segue_handoff::Digest;
use segue_history::activity::{LAST_CALL, modified};
use segue_history::{Result, Source, View};
use segue_repo::Checkout;
use segue_session::Header;
use segue_store::{Memories, ScopeId};

use super::extract::{Proposal, names};
use crate::files::code_at;
use crate::remember::twin;
use crate::{Memory, Origin, Provenance, Status};

/// How many of a session's files are looked through for the symbols that a proposal names.
const MAX_FILES: usize = 12;
const MAX_ANCHORS: usize = 3;

/// The session that proposals come from.
pub(super) struct Distilling<'a> {
    pub(super) source: &'a Source,
    pub(super) project: &'a Checkout,
    pub(super) header: &'a Header,
    pub(super) digest: &'a Digest<'a>,
}

impl Distilling<'_> {
    /// The proposals as memories that are not stored yet.
    pub(super) fn memories(&self, proposals: Vec<Proposal>, now: Timestamp) -> Vec<Memory> {
        let names_code = proposals.iter().any(|proposal| !proposal.kind.is_directive());
        let code = if names_code { self.changed_code() } else { Vec::new() };
        proposals.into_iter().map(|proposal| self.memory(proposal, &code, now)).collect()
    }

    fn memory(&self, proposal: Proposal, code: &[(String, Code)], now: Timestamp) -> Memory {
        let Proposal { kind, text, reason, line, time, author, confidence, is_lasting } = proposal;
        let anchors = if kind.is_directive() {
            Vec::new()
        } else {
            anchors(&text, self.project, code, self.header)
        };
        let has_fingerprint = anchors.iter().any(|anchor| anchor.fingerprint.is_some());
        // A pack may come from anyone, so its rules wait for review too.
        let is_trusted = is_lasting && !self.source.is_carried();
        Memory {
            reason,
            status: if is_trusted { Status::Active } else { Status::Proposed },
            confidence,
            source: Provenance {
                origin: Origin::Distilled,
                session: Some(self.source.name.clone()),
                line: Some(line),
                ..Provenance::default()
            },
            anchors,
            commit: if has_fingerprint { segue_repo::head(self.project.root()) } else { None },
            updated: now,
            ..Memory::new(kind, &text, author, self.project.clone(), time.unwrap_or(now))
        }
    }

    /// The files that the session changed, by their paths in the project.
    fn changed_code(&self) -> Vec<(String, Code)> {
        let cwd = Path::new(self.header.cwd.as_deref().unwrap_or_default());
        let changed = self.digest.paths().take(MAX_FILES).filter_map(|file| {
            let path = self.project.relative(&cwd.join(file.path))?;
            let code = code_at(self.project.root(), &path)?;
            Some((path, code))
        });
        changed.collect()
    }
}

/// Stores a proposal, and returns it if it is news. Words that are or were known under one of the scope ids are
/// none, unless the user has laid down again what they once took back.
pub(super) fn store_proposal(
    view: &View,
    all: &Memories<'_>,
    memory: Memory,
    scope_ids: &[ScopeId],
) -> Result<Option<Memory>> {
    let own_scope_id = all.scope_id(&memory)?;
    let mut known = all.with_wording(&memory.text)?;
    known.retain(|known| known.scope_id == own_scope_id || scope_ids.contains(&known.scope_id));
    if known.is_empty() {
        return Ok(Some(all.add(memory)?));
    }
    let Some(twin) = twin(view, all, &memory)? else { return Ok(None) };
    if memory.status != Status::Active || twin.source.origin != Origin::Distilled {
        return Ok(None);
    }
    let again = Memory { id: twin.id, pinned: twin.pinned, ..memory };
    if twin.status == Status::Superseded && again.created > twin.updated {
        all.put(&again)?;
        return Ok(Some(again));
    }
    if twin.status == Status::Active && again.created > twin.created {
        all.put(&again)?;
    }
    Ok(None)
}

/// The symbols of the session's files that the text names, or else the files that it does.
fn anchors(
    text: &str,
    project: &Checkout,
    code: &[(String, Code)],
    header: &Header,
) -> Vec<Anchor> {
    let symbols = names(text).filter(|name| !name.contains(['/', ' '])).filter_map(|name| {
        let mut found = code.iter().filter_map(|(path, code)| {
            code.fingerprint(&Anchor::parse(&format!("{path}#{name}"))).ok()
        });
        found.next().filter(|anchor| anchor.symbol.is_some() && found.next().is_none())
    });
    let files = names(text).filter_map(|name| {
        let name = Anchor::parse(name).path;
        let edited =
            code.iter().map(|(path, _)| path).find(|path| path.ends_with(&format!("/{name}")));
        let path = edited.cloned().or_else(|| project.relative(&project.root().join(&name)))?;
        code_at(project.root(), &path)?.fingerprint(&Anchor { path, ..Anchor::default() }).ok()
    });
    let mut anchors: Vec<Anchor> = Vec::new();
    for anchor in symbols.chain(files) {
        let is_new = anchors.iter().all(|known| {
            known.path != anchor.path || (anchor.symbol.is_some() && known.symbol != anchor.symbol)
        });
        if is_new && anchors.len() < MAX_ANCHORS {
            anchors.push(anchor);
        }
    }
    // Of a file that was written since, there is no telling how the session saw it.
    let ended = header.updated.unwrap_or(Timestamp::UNIX_EPOCH);
    for anchor in &mut anchors {
        if modified(&project.root().join(&anchor.path)).duration_since(ended) > LAST_CALL {
            anchor.fingerprint = None;
        }
    }
    anchors
}
