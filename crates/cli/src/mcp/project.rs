//! Finds the project for a server that its client did not start in one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::service::RequestContext;
use segue_core::AGENTS;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::surroundings::Surroundings;

const TIMEOUT: Duration = Duration::from_secs(2);

/// Whether it was started in its plugin's folder, the home folder or the top of the disk.
pub(super) fn is_misplaced(surroundings: &Surroundings) -> bool {
    surroundings.directory.is_none()
        && std::env::current_dir().is_ok_and(|here| {
            here.parent().is_none()
                || here == surroundings.environment.home
                || here.join("skills/segue/SKILL.md").is_file()
        })
}

/// The first folder that the client has open, if it offers to say.
#[expect(deprecated, reason = "editors have no other way to say it")]
pub(super) async fn clients_root(context: &RequestContext<RoleServer>) -> Option<PathBuf> {
    context.client_capabilities()?.roots?;
    let roots = tokio::time::timeout(TIMEOUT, context.peer.list_roots()).await.ok()?.ok()?.roots;
    segue_core::path_of_uri(&roots.first()?.uri).map(PathBuf::from)
}

/// The folder that the calling session runs in.
pub(super) fn callers_folder(surroundings: &Surroundings) -> Option<PathBuf> {
    let history = surroundings.start_for_hook().ok()?;
    if let Some(recorded) = segue_core::callers_folder(history.view()) {
        return Some(recorded);
    }
    // Copilot CLI writes its transcript only after the first turn. An agent that starts a server
    // for one session runs in that session's folder, which is not so of an editor.
    let mut variables = AGENTS.iter().filter_map(|agent| agent.session_variable);
    let serves_one_session =
        variables.any(|name| surroundings.environment.variable(name).is_some());
    if serves_one_session { parents_folder() } else { None }
}

fn parents_folder() -> Option<PathBuf> {
    let mut system = System::new();
    let wanted = ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always);
    let own = sysinfo::get_current_pid().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, wanted);
    let parent = system.process(own)?.parent()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[parent]), false, wanted);
    system.process(parent)?.cwd().map(Path::to_owned)
}
