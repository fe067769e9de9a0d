//! Makes memories of proposals, with the code that they are about.

use std::path::Path;

use crate::distill::extract::{Proposal, names};
use crate::{Memory, Origin, Status};
use jiff::Timestamp;
use segue_code::{Anchor, Code};
use segue_handoff::Digest;
use segue_repo::Checkout;
use segue_session::Header;
use segue_store::Store;

use crate::anchors::code_at;
use crate::distill::admit_proposal;
use crate::remember::scope_ids_around;
use segue_history::Result;
use segue_history::Source;
use segue_history::View;
use segue_history::activity::LAST_CALL;
use segue_history::activity::modified;
use segue_history::projects::project_of_session;

/// How many of a session's files are looked through for the symbols that a proposal names.
const MAX_FILES: usize = 12;
const MAX_ANCHORS: usize = 3;

/// Returns those that are new.
pub(super) fn propose(
    view: &View,
    store: &Store,
    source: &Source,
    proposals: Vec<Proposal>,
) -> Result<Vec<Memory>> {
    let (facts, parsed) = source.facts(None)?;
    let is_forgotten = view.forgotten()?.contains(&source.name);
    let Some(digest) = Digest::of(&parsed.header, &facts).filter(|_| !is_forgotten) else {
        return Ok(Vec::new());
    };
    let project = project_of_session(view, source, &parsed.header);
    let (scope_ids, mut memories) = (
        scope_ids_around(view, &project, store)?,
        memories_of(view, (source, &project), (&parsed.header, &digest), proposals),
    );
    // Other words for the same thing would otherwise be proposed again, even once it was rejected.
    let known = store.memories_of(&source.name)?;
    memories.retain(|new| {
        known.iter().all(|known| (known.kind, known.source.line) != (new.kind, new.source.line))
    });
    store.revise(|all| {
        memories
            .into_iter()
            .filter_map(|memory| admit_proposal(view, all, memory, &scope_ids).transpose())
            .collect()
    })
}

pub(super) fn memories_of(
    view: &View,
    (source, project): (&Source, &Checkout),
    (header, digest): (&Header, &Digest<'_>),
    proposals: Vec<Proposal>,
) -> Vec<Memory> {
    let cwd = Path::new(header.cwd.as_deref().unwrap_or_default());
    let files: Vec<String> = digest
        .paths()
        .take(MAX_FILES)
        .filter_map(|file| project.relative(&cwd.join(file.path)))
        .collect();
    let mut code = Vec::new();
    let memory = |proposal: Proposal| {
        if code.is_empty() {
            code.extend(
                files
                    .iter()
                    .filter_map(|path| Some((path.clone(), code_at(project.root(), path)?))),
            );
        }
        let anchors = if proposal.kind.is_directive() {
            Vec::new()
        } else {
            anchors(&proposal.text, project, &code, header)
        };
        let usual = Memory::new(
            proposal.kind,
            &proposal.text,
            proposal.author,
            project.clone(),
            proposal.time.unwrap_or(view.invocation.now),
        );
        Memory {
            reason: proposal.reason,
            status: if proposal.is_lasting && !source.is_carried() {
                Status::Active
            } else {
                Status::Proposed
            },
            confidence: proposal.confidence,
            source: crate::Source {
                origin: Origin::Distilled,
                session: Some(source.name.clone()),
                line: Some(proposal.line),
                ..Default::default()
            },
            commit: anchors
                .iter()
                .any(|anchor| anchor.fingerprint.is_some())
                .then(|| segue_repo::head(project.root()))
                .flatten(),
            anchors,
            updated: view.invocation.now,
            ..usual
        }
    };
    proposals.into_iter().map(memory).collect()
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
        anchors.extend((is_new && anchors.len() < MAX_ANCHORS).then_some(anchor));
    }
    // Of a file that was written since, there is no telling how the session saw it.
    let ended = header.updated.unwrap_or(Timestamp::UNIX_EPOCH);
    let later = anchors.iter_mut().filter(|anchor| {
        modified(&project.root().join(&anchor.path)).duration_since(ended) > LAST_CALL
    });
    later.for_each(|anchor| anchor.fingerprint = None);
    anchors
}
