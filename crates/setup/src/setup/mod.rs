//! Plans what `segue setup` writes.

mod agent;
mod git_hook;
mod git_ignore;

use std::path::Path;

use agent::{Choices, Draft};
pub use git_hook::GIT;
pub(crate) use git_ignore::wrongly_ignored;
use segue_agents::{Agent, SettingScope, Wiring};
use segue_config::{Invocation, ProjectConfig};
use segue_history::Result;
use segue_repo::resolve;

use crate::config_edits::{ConfigEdits, project_key};
use crate::context::{Context, Owner};
use crate::edit::EditPlan;
use crate::error::SetupError;
use crate::requirements::{is_installed, require_wirable, wirable_agents};
use crate::rewire::{Rewiring, WiringPlan};
use crate::skills::{Skill, find_skills};

/// The arguments of `segue setup`.
pub struct SetupRequest<'a> {
    /// The agents to wire. With none, those that are installed and were not disconnected.
    pub agents: &'a [&'static Agent],
    /// Write the files that a team commits.
    pub shared: bool,
    /// Write the files that hold for every project.
    pub user: bool,
    /// Also enable every project.
    pub everywhere: bool,
    /// Also have git log each commit in the journal.
    pub git_hook: bool,
    pub add_skills: &'a [String],
    pub drop_skills: &'a [String],
    /// The segue binary.
    pub program: &'a Path,
}

/// Works out the changes that make the agents call segue here. It writes nothing.
pub fn plan_setup(invocation: &Invocation, request: &SetupRequest<'_>) -> Result<WiringPlan> {
    let root = invocation.project_root();
    let is_home = root == resolve(&invocation.environment.home);
    if is_home && (request.shared || !request.everywhere) {
        return Err(SetupError::HomeIsNoProject(root).into());
    }
    let context = Context::open(invocation, request.program)?;
    let mut draft = Draft::default();
    let agents = choose_agents(&context, request, &mut draft.report)?;
    let mut config = context.project_config();
    let skills = choose_skills(&context, request, &mut config, &mut draft.report)?;

    let choices = Choices { scopes: request.scopes(), has_project: !is_home, skills };
    for (agent, wiring) in agents {
        draft.add_agent(&context, &choices, agent, wiring)?;
    }
    if request.git_hook {
        let claim = git_hook::claim(&context, &mut draft.report)?;
        draft.owners.push(git_hook::owner(&context));
        draft.claims.push(claim);
        draft.report.agents.push(GIT);
    }
    let Draft { mut report, owners, claims, spared, visible, entry_points } = draft;
    if !visible.is_empty() {
        report.notes.push(format!(
            "Git lists {} as untracked, since a merge would overwrite an ignored file with all that you add to it. \
            What segue writes there is for this machine, so do not commit it; --user or --shared avoids that.",
            visible.join(", ")
        ));
    }
    if request.shared {
        advise_on_sharing(&context, &mut report);
    }
    if invocation.config.exclude.cover(&root.to_string_lossy()) {
        report.steps.push(format!(
            "Take this project out of exclude in {}; until then segue is silent here.",
            invocation.config.path.display()
        ));
    }

    let mut edits =
        EditPlan::new(&context.ledger, |owner| owners.contains(owner), &claims, &spared);
    stop_ignoring(&context, &mut edits, &mut report)?;
    let mut settings = ConfigEdits::default();
    enable_for_user(&context, request, &report.agents, &mut settings);
    if !is_home {
        enable_in_project(&context, request, &report.agents, &config, &mut settings);
    }
    settings.add_to(&mut edits, &context)?;
    Ok(WiringPlan::new(&context, report, edits, entry_points))
}

impl SetupRequest<'_> {
    fn is_for_all_projects(&self) -> bool {
        self.user || self.everywhere
    }

    /// The reaches that were asked for, beside the private one.
    fn scopes(&self) -> Vec<SettingScope> {
        let mut scopes = Vec::new();
        if self.shared {
            scopes.push(SettingScope::Shared);
        }
        if self.is_for_all_projects() {
            scopes.push(SettingScope::User);
        }
        scopes
    }
}

/// The agents that were named, or else those that are installed and were not disconnected.
fn choose_agents(
    context: &Context<'_>,
    request: &SetupRequest<'_>,
    report: &mut Rewiring,
) -> Result<Vec<(&'static Agent, &'static Wiring)>> {
    require_wirable(request.agents)?;
    if !request.agents.is_empty() {
        let is_named = |agent: &Agent| request.agents.iter().any(|named| named.name == agent.name);
        return Ok(wirable_agents().filter(|(agent, _)| is_named(agent)).collect());
    }
    let Invocation { config, cwd, .. } = context.invocation;
    // After `disconnect --all`, to run setup at all is to name every agent that is not off machine-wide.
    let was_disabled = context.project_config().enabled == Some(false);
    let mut chosen = Vec::new();
    let mut found_any = false;
    for (agent, wiring) in
        wirable_agents().filter(|(agent, _)| is_installed(context.invocation, agent))
    {
        found_any = true;
        let is_named = was_disabled && config.off.iter().all(|name| name != agent.name);
        if is_named || !config.is_off(agent, cwd) {
            chosen.push((agent, wiring));
        } else {
            report.notes.push(format!(
                "{} was disconnected, and stays off until `segue setup {}`.",
                agent.title, agent.name
            ));
        }
    }
    if !found_any && !request.git_hook {
        return Err(SetupError::NothingToWire.into());
    }
    Ok(chosen)
}

/// Brings the project's list of skills up to date, and returns those on it that exist.
fn choose_skills(
    context: &Context<'_>,
    request: &SetupRequest<'_>,
    config: &mut ProjectConfig,
    report: &mut Rewiring,
) -> Result<Vec<Skill>> {
    let mut found = find_skills(context);
    let exists = |name: &String| found.iter().any(|skill| skill.name == *name);
    if let Some(name) = request.add_skills.iter().find(|name| !exists(name)) {
        let found = found.iter().map(|skill| skill.name.clone()).collect();
        return Err(SetupError::NoSuchSkill { name: name.clone(), found }.into());
    }
    config.skills.extend(request.add_skills.iter().cloned());
    config.skills.retain(|name| !request.drop_skills.contains(name));
    config.skills.sort();
    config.skills.dedup();
    for name in config.skills.iter().filter(|name| !exists(name)) {
        report.notes.push(format!("The skill {name} is gone; --no-skill {name} drops it."));
    }
    found.retain(|skill| config.skills.contains(&skill.name));
    Ok(found)
}

/// Takes out the lines that hide people's settings from git, whichever agent or worktree they were written for.
fn stop_ignoring(
    context: &Context<'_>,
    edits: &mut EditPlan<Owner>,
    report: &mut Rewiring,
) -> Result<()> {
    let paths = wrongly_ignored(context);
    let Some(file) = context.project.exclude_file() else { return Ok(()) };
    if paths.is_empty() {
        return Ok(());
    }
    report.notes.push(format!("Git no longer ignores {}.", paths.join(", ")));
    let lines = Vec::from_iter(paths.iter().map(|path| git_ignore::exclude_line(path)));
    edits.withdraw(&file, &lines).map_err(|cause| SetupError::OwnFile { path: file, cause })?;
    Ok(())
}

/// Says what to know, and what is left to do, before the shared files are committed.
fn advise_on_sharing(context: &Context<'_>, report: &mut Rewiring) {
    report.notes.push(
        "For a teammate without segue the hooks are silent, and the MCP server is listed as failed.".into(),
    );
    let claims = context.claims_on_exclude_file();
    let mut roots = claims.iter().filter_map(|claim| claim.owner.root.as_ref());
    if let Some(root) = roots.find(|root| **root != context.project.root) {
        report.steps.push(format!(
            "Add the new files with `git add -f`: the private setup in {} has git ignore some.",
            root.display()
        ));
    }
    if context.invocation.on_path("segue").is_none() {
        report.steps.push("Put segue on the PATH, since the shared files call it by name.".into());
    }
}

/// The settings that hold for every project.
fn enable_for_user(
    context: &Context<'_>,
    request: &SetupRequest<'_>,
    wired: &[&str],
    settings: &mut ConfigEdits,
) {
    if request.is_for_all_projects() {
        let off = &context.invocation.config.off;
        settings.set_list(&["off"], off.iter().filter(|name| !wired.contains(&name.as_str())));
    }
    if request.everywhere {
        settings.set(&["everywhere"], true);
    }
}

/// This project's own settings.
fn enable_in_project(
    context: &Context<'_>,
    request: &SetupRequest<'_>,
    wired: &[&str],
    config: &ProjectConfig,
    settings: &mut ConfigEdits,
) {
    let project = &project_key(context);
    let is_wired = |name: &String| wired.contains(&name.as_str());
    // An agent that stays off machine-wide needs an exception here.
    let exceptions = context.invocation.config.off.iter().filter(|name| {
        if is_wired(name) { !request.is_for_all_projects() } else { config.on.contains(name) }
    });
    settings.set(&["projects", project, "enabled"], true);
    settings
        .set_list(&["projects", project, "off"], config.off.iter().filter(|name| !is_wired(name)));
    settings.set_list(&["projects", project, "on"], exceptions);
    settings.set_list(&["projects", project, "skills"], &config.skills);
    if request.git_hook {
        settings.set(&["projects", project, "git_hook"], true);
    }
}
