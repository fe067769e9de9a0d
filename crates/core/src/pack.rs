//! Packs a session with its handoff, and checks that handoff where the pack arrives.

use std::path::{Path, PathBuf};

use segue_handoff::{DEFAULT_BUDGET, read_back};
use segue_history::select::select;
use segue_history::{History, Result};
use segue_session::text::{clean, one_line};
use segue_transfer::{Packed, Unpacked, Work};

use crate::handoff::{HandoffRequest, handoff_of};
use crate::verify::missing_quotations;

/// Writes a session's handoff, the sessions behind it and its uncommitted changes to one file.
/// The changes at the paths in `include` are taken too.
pub fn pack(history: &History, session: &str, include: &[PathBuf], out: &Path) -> Result<Packed> {
    history.with_store(|| {
        let source = select(history, session)?;
        let request =
            HandoffRequest { session: Some(session), budget: DEFAULT_BUDGET, focus: None };
        let reply = handoff_of(history, &source, &request, None)?;
        let work = Work {
            source: &source,
            handoff: &reply.handoff,
            folder: reply.folder.as_deref(),
            include,
        };
        segue_transfer::pack(history.view(), &work, out)
    })
}

/// Takes a pack into this project, and checks that its sessions say what its handoff quotes.
pub fn unpack(history: &History, path: &Path) -> Result<Unpacked> {
    let mut unpacked = segue_transfer::unpack(history, path)?;
    let said = read_back(&unpacked.handoff).unwrap_or_default();
    let check = || missing_quotations(history, &select(history, unpacked.session.as_str())?, &said);
    let mut findings = history.with_store(|| history.view().invocation.quietly(check))?;
    for finding in &mut findings {
        finding.message = one_line(&clean(&finding.message));
    }
    unpacked.findings.splice(0..0, findings);
    Ok(unpacked)
}
