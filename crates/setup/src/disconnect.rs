//! Plans what `segue disconnect` takes away.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use segue_agents::{Agent, SettingScope, Wiring};
use segue_config::Invocation;
use segue_history::Result;

use crate::config_edits::{ConfigEdits, project_key};
use crate::context::{Context, Owner};
use crate::edit::{EditPlan, write_target};
use crate::requirements::{FileCache, require_wirable, requirements, runs_segue, wirable_agents};
use crate::rewire::{Rewiring, WiringPlan, push_new};

/// The arguments of `segue disconnect`.
pub struct DisconnectRequest<'a> {
    /// The agents to disconnect. With none, every agent.
    pub agents: &'a [&'static Agent],
    /// In every project, and in the files that hold for all.
    pub user: bool,
    /// The segue binary.
    pub program: &'a Path,
}

/// A request, with the folders that it covers.
struct Disconnection<'a> {
    context: &'a Context<'a>,
    request: &'a DisconnectRequest<'a>,
    /// This project's worktrees, past and present.
    roots: Vec<PathBuf>,
}

/// Works out the changes that undo `setup`. It writes nothing.
pub fn plan_disconnect(
    invocation: &Invocation,
    request: &DisconnectRequest<'_>,
) -> Result<WiringPlan> {
    require_wirable(request.agents)?;
    let context = Context::open(invocation, request.program)?;
    let going = Disconnection { context: &context, request, roots: worktrees(&context) };

    let mut report = Rewiring::default();
    let mut files = FileCache::default();
    for (agent, wiring) in wirable_agents().filter(|(agent, _)| going.names(agent.name)) {
        report.agents.push(agent.name);
        going.note_what_stays(agent, wiring, &mut files, &mut report.notes);
    }
    report.notes.extend(going.note_on_other_projects());

    let mut edits = EditPlan::new(&context.ledger, |owner| going.covers(owner), &[], &[]);
    going.settings(&report.agents).add_to(&mut edits, &context)?;

    // With no agent named, the report names those that were wired.
    let mut wired = report.agents.clone();
    wired.retain(|name| going.owners().any(|owner| owner.agent == *name && going.covers(owner)));
    if request.agents.is_empty() && !wired.is_empty() {
        report.agents = wired;
    }
    Ok(WiringPlan::new(&context, report, edits, Vec::new()))
}

fn worktrees(context: &Context<'_>) -> Vec<PathBuf> {
    let mut roots = vec![context.project.root.clone()];
    roots.extend(context.project.worktrees());
    // A worktree that was removed has left its claims on git's list of ignored files.
    roots.extend(
        context.claims_on_exclude_file().iter().filter_map(|claim| claim.owner.root.clone()),
    );
    roots
}

impl Disconnection<'_> {
    fn names(&self, agent: &str) -> bool {
        let named = self.request.agents;
        named.is_empty() || named.iter().any(|named| named.name == agent)
    }

    /// Whether this owner's claims go.
    fn covers(&self, owner: &Owner) -> bool {
        let is_here = owner.root.as_ref().is_some_and(|root| self.roots.contains(root));
        self.names(&owner.agent) && (self.request.user || is_here)
    }

    /// The owner of each claim in the ledger.
    fn owners(&self) -> impl Iterator<Item = &Owner> {
        self.context.ledger.claims.iter().map(|claim| &claim.owner)
    }

    /// Says which of an agent's files will still run segue, and why.
    fn note_what_stays(
        &self,
        agent: &Agent,
        wiring: &Wiring,
        files: &mut FileCache,
        notes: &mut Vec<String>,
    ) {
        let context = self.context;
        let scopes = [SettingScope::Private, SettingScope::Shared, SettingScope::User];
        for requirement in
            scopes.into_iter().flat_map(|scope| requirements(wiring, &context.site(scope)))
        {
            if !runs_segue(requirement.part)
                || requirement.fragment.is_scaffold()
                || !files.has_any_version(&requirement)
            {
                continue;
            }
            let claims = Vec::from_iter(context.ledger.claims_on(&write_target(&requirement.file)));
            if claims.iter().any(|claim| self.covers(&claim.owner)) {
                continue;
            }
            let why = if claims.iter().any(|claim| claim.owner.root.is_none()) {
                "it holds for every project, and goes with --user"
            } else {
                "there is no record that segue wrote it here, so it stays"
            };
            push_new(notes, format!("{} calls segue too: {why}.", requirement.file.display()));
        }
        if (wiring.has_plugin)(&context.site(SettingScope::User)) {
            notes.push(format!(
                "{} has the segue plugin, which only it can uninstall.",
                agent.title
            ));
        }
    }

    /// If nothing goes here, a note that names the projects where something would.
    fn note_on_other_projects(&self) -> Option<String> {
        if self.owners().any(|owner| self.covers(owner)) {
            return None;
        }
        let named = self.owners().filter(|owner| self.names(&owner.agent));
        let roots = BTreeSet::from_iter(
            named.filter_map(|owner| Some(owner.root.as_ref()?.to_string_lossy())),
        );
        if roots.is_empty() {
            return None;
        }
        Some(format!(
            "Nothing was set up here. --user also disconnects {}.",
            Vec::from_iter(roots).join(", ")
        ))
    }

    /// The settings that keep the agents silent, even where a plugin or a shared file still calls segue.
    fn settings(&self, agents: &[&str]) -> ConfigEdits {
        let config = &self.context.invocation.config;
        let with_agents = |off: &[String]| {
            let others = off.iter().filter(|name| !self.names(name)).cloned();
            Vec::from_iter(others.chain(agents.iter().map(|name| (*name).to_owned())))
        };
        let is_for_all_agents = self.request.agents.is_empty();
        let mut settings = ConfigEdits::default();
        if self.request.user && is_for_all_agents {
            for key in ["projects", "everywhere", "off"] {
                settings.remove(&[key]);
            }
        } else if self.request.user {
            for (project, own) in &config.projects {
                settings.set_list(
                    &["projects", project, "on"],
                    own.on.iter().filter(|name| !self.names(name)),
                );
            }
            settings.set_list(&["off"], with_agents(&config.off));
        } else {
            let project = &project_key(self.context);
            if is_for_all_agents {
                settings.set(&["projects", project, "enabled"], false);
                settings.remove(&["projects", project, "git_hook"]);
            }
            settings.set_list(
                &["projects", project, "off"],
                with_agents(&self.context.project_config().off),
            );
        }
        settings
    }
}
