//! Plans what `segue disconnect` takes away.

use std::path::Path;

use crate::edit::{State, resolve};
use segue_agents::{Agent, Part, Reach};
use segue_repo::Project;

use super::survey::Files;
use crate::install::kept::lasting_path;
use crate::wiring::configure;
use crate::wiring::planned;
use crate::wiring::project_setting;
use crate::wiring::{Owner, Rewiring, WiringPlan, list, pieces, wirable};
use segue_config::ProjectConfig;
use segue_history::View;
use segue_history::{Error, Result};

pub struct DisconnectRequest<'a> {
    /// With none, every agent.
    pub agents: &'a [&'static Agent],
    /// In every project, and in the files that hold for all.
    pub user: bool,
    /// The segue binary.
    pub program: &'a Path,
}

pub fn plan_disconnect(view: &View, request: &DisconnectRequest<'_>) -> Result<WiringPlan> {
    if let Some(agent) = request.agents.iter().find(|agent| agent.wiring.is_none()) {
        return Err(Error::CannotWire(agent.name));
    }
    let (root, ledger, program) = (
        view.invocation.project_root(),
        crate::wiring::ledger(view)?,
        lasting_path(view, request.program),
    );
    let project = Project::of(&root);
    // A worktree that was removed has left its claims, among them on git's list.
    let here = ledger
        .claims
        .iter()
        .filter(|claim| project.exclude_file().is_some_and(|list| resolve(&list) == claim.file));
    let roots: Vec<_> = here
        .filter_map(|claim| claim.owner.root.clone())
        .chain(project.worktrees())
        .chain([root.clone()])
        .collect();
    let is_named = |name: &str| {
        request.agents.is_empty() || request.agents.iter().any(|agent| agent.name == name)
    };
    let gives_up = |owner: &Owner| {
        is_named(&owner.agent)
            && (request.user || owner.root.as_ref().is_some_and(|root| roots.contains(root)))
    };

    let (mut report, mut files) = (Rewiring::default(), Files::default());
    for (agent, wiring) in wirable().filter(|(agent, _)| is_named(agent.name)) {
        report.agents.push(agent.name);
        let site = |reach| crate::wiring::site(view, &root, reach, &program);
        let all = [Reach::Private, Reach::Shared, Reach::User]
            .into_iter()
            .flat_map(|reach| pieces(wiring, &site(reach)));
        for piece in all.filter(|piece| {
            matches!(piece.part, Part::Hooks | Part::Mcp) && !piece.entry.is_scaffold()
        }) {
            let file = resolve(&piece.file);
            let mut owners =
                ledger.claims.iter().filter(|claim| claim.file == file).map(|claim| &claim.owner);
            let why = match () {
                () if files.state(&piece).unwrap_or(State::Missing) == State::Missing
                    || owners.clone().any(gives_up) =>
                {
                    continue;
                }
                () if owners.any(|owner| owner.root.is_none()) => {
                    "it holds for every project, and goes with --user"
                }
                () => "there is no record that segue wrote it here, so it stays",
            };
            let note = format!("{} calls segue too: {why}.", piece.file.display());
            report.notes.extend((!report.notes.contains(&note)).then_some(note));
        }
        if (wiring.has_plugin)(&site(Reach::User)) {
            report.notes.push(format!(
                "{} has the segue plugin, which only it can uninstall.",
                agent.title
            ));
        }
    }

    let staying = ledger
        .claims
        .iter()
        .map(|claim| &claim.owner)
        .filter(|owner| is_named(&owner.agent) && !gives_up(owner));
    let others = std::collections::BTreeSet::from_iter(
        staying.filter_map(|owner| Some(owner.root.as_ref()?.to_string_lossy())),
    );
    if !others.is_empty() && !ledger.claims.iter().any(|claim| gives_up(&claim.owner)) {
        let others = Vec::from_iter(others).join(", ");
        report.notes.push(format!("Nothing was set up here. --user also disconnects {others}."));
    }
    let was_wired = |name: &&str| {
        ledger.claims.iter().any(|claim| claim.owner.agent == *name && gives_up(&claim.owner))
    };
    let wired = Vec::from_iter(report.agents.iter().copied().filter(was_wired));
    let mut plan = ledger.plan(gives_up, &[], &[]);
    let turned_off = |off: &[String]| {
        let others = off.iter().filter(|name| !is_named(name)).cloned();
        list(others.chain(report.agents.iter().map(|name| (*name).to_owned())).collect())
    };
    let settings = match (request.agents, request.user) {
        ([], true) => ["projects", "everywhere", "off"].map(|key| (vec![key.into()], None)).into(),
        (_, true) => {
            let still_on = |(root, project): (&String, &ProjectConfig)| {
                let on = project.on.iter().filter(|name| !is_named(name));
                (vec!["projects".into(), root.clone(), "on".into()], list(on.cloned().collect()))
            };
            view.invocation
                .config
                .projects
                .iter()
                .map(still_on)
                .chain([(vec!["off".into()], turned_off(&view.invocation.config.off))])
                .collect()
        }
        (named, false) => {
            let off = view
                .invocation
                .config
                .project(&view.invocation.cwd)
                .map_or(&[][..], |(_, project)| &project.off);
            let disabled =
                named.is_empty().then(|| (project_setting(view, "enabled"), Some(false.into())));
            let unlogged = named.is_empty().then(|| (project_setting(view, "git_hook"), None));
            disabled
                .into_iter()
                .chain(unlogged)
                .chain([(project_setting(view, "off"), turned_off(off))])
                .collect()
        }
    };
    configure(view, &mut plan, settings)?;
    if request.agents.is_empty() && !wired.is_empty() {
        report.agents = wired;
    }
    Ok(planned(view, report, plan, Vec::new(), program))
}
