//! Plans what `segue setup` writes.

use std::path::{Path, PathBuf};

use crate::edit::{Claim, Document, Entry, Ledger, State, resolve};
use segue_agents::{Agent, Part, Reach, Site, Wiring};
use segue_repo::Project;

use super::survey::Files;
use crate::git_hook::{self, GIT};
use crate::install::kept::lasting_path;
use crate::skills::skills;
use crate::wiring::configure;
use crate::wiring::planned;
use crate::wiring::project_setting;
use crate::wiring::{Owner, Piece, Rewiring, WiringPlan, list, pieces, wirable};
use segue_history::View;
use segue_history::{Error, Result};

pub struct SetupRequest<'a> {
    /// With none, those that are installed and were not disconnected.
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

pub fn plan_setup(view: &View, request: &SetupRequest<'_>) -> Result<WiringPlan> {
    let (project, program) =
        (Project::of(&view.invocation.cwd), lasting_path(view, request.program));
    let is_home = project.root == segue_repo::resolve(&view.invocation.environment.home);
    if is_home && (request.shared || !request.everywhere) {
        return Err(Error::HomeIsNoProject(project.root));
    }
    let (ledger, mut report) = (crate::wiring::ledger(view)?, Rewiring::default());
    let agents = match agents_to_wire(view, request.agents, &mut report) {
        Err(Error::NothingToWire) if request.git_hook => Vec::new(),
        agents => agents?,
    };
    let mut config = view
        .invocation
        .config
        .project(&view.invocation.cwd)
        .map(|(_, config)| config.clone())
        .unwrap_or_default();
    config.skills.extend(request.add_skills.iter().cloned());
    config.skills.retain(|name| !request.drop_skills.contains(name));
    config.skills.sort();
    config.skills.dedup();
    let found = skills(view, &ledger, &program);
    if let Some(name) = request.add_skills.iter().find(|name| !found.contains_key(*name)) {
        return Err(Error::NoSuchSkill { name: name.clone(), found: found.into_keys().collect() });
    }
    let gone = config.skills.iter().filter(|name| !found.contains_key(*name));
    report
        .notes
        .extend(gone.map(|name| format!("The skill {name} is gone; --no-skill {name} drops it.")));

    let wide = [(request.shared, Reach::Shared), (request.user || request.everywhere, Reach::User)];
    let wide: Vec<Reach> =
        wide.into_iter().filter_map(|(is_asked, reach)| is_asked.then_some(reach)).collect();
    let (mut owners, mut claims, mut sites, mut spared) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (agent, wiring) in agents {
        let site = |reach| crate::wiring::site(view, &project.root, reach, &program);
        // What this user has shared before is kept up to date.
        let has_shared =
            ledger.claims.iter().any(|claim| claim.owner == Owner::at(agent, &site(Reach::Shared)));
        let mut reaches = wide.clone();
        reaches.extend((has_shared && !request.shared).then_some(Reach::Shared));
        let is_shared = reaches.contains(&Reach::Shared);
        let is_orphan = is_orphan(agent, wiring, &site(Reach::Private), &ledger);
        let mut provided = provided(wiring, &site(Reach::Private), &ledger);
        provided.retain(|(_, reach)| !is_orphan || *reach == Reach::User);
        for reach in reaches.iter().copied().chain((!is_home).then_some(Reach::Private)) {
            let site = site(reach);
            let mut wanted = pieces(wiring, &site);
            if reach == Reach::Private {
                wanted.retain(|piece| {
                    reaches.is_empty() && provided.iter().all(|(part, _)| *part != piece.part)
                });
            }
            let is_wired_here = |part| wanted.iter().any(|piece| piece.part == part);
            sites.extend(
                (is_wired_here(Part::Hooks) || is_wired_here(Part::Mcp)).then_some((agent, reach)),
            );
            // A skill from the user's home is never committed.
            let is_wanted_here = |source: &&PathBuf| {
                reach
                    == if is_shared && source.starts_with(&project.root) {
                        Reach::Shared
                    } else {
                        Reach::Private
                    }
            };
            for source in
                config.skills.iter().filter_map(|name| found.get(name)).filter(is_wanted_here)
            {
                wanted.extend(super::skills::copies(source, wiring, &site)?);
            }
            let is_adopted = is_orphan && reach == Reach::Private;
            if reach == Reach::Private {
                let tracked;
                (wanted, tracked) = keep_git_clean(wanted, &project, &ledger, agent, &mut report)?;
                spared.extend(tracked);
            }
            let owner = Owner::at(agent, &site);
            claims.extend(wanted.into_iter().map(|piece| Claim {
                owner: owner.clone(),
                file: resolve(&piece.file),
                entry: piece.entry,
                is_adopted,
            }));
            owners.push(owner);
        }
        let inherited =
            provided.iter().filter(|(part, _)| reaches.is_empty() && *part == Part::Hooks);
        sites.extend(inherited.map(|(_, reach)| (agent, *reach)));
        report
            .notes
            .extend(wiring.note.filter(|_| !wide.contains(&Reach::User)).map(str::to_owned));
        report.agents.push(agent.name);
    }
    if request.git_hook {
        let (owner, wanted) = git_hook::claims(&project, &program, &ledger, &mut report)?;
        owners.push(owner);
        claims.extend(wanted);
        report.agents.push(GIT);
    }
    if request.shared {
        report.notes.push("For a teammate without segue the hooks are silent, and the MCP server is listed as failed.".into());
    }
    let hides = |claim: &&Claim<Owner>| {
        project.exclude_file().is_some_and(|list| resolve(&list) == claim.file)
    };
    let elsewhere = ledger
        .claims
        .iter()
        .filter(hides)
        .filter_map(|claim| claim.owner.root.as_ref())
        .find(|root| **root != project.root);
    if let Some(root) = elsewhere.filter(|_| request.shared) {
        report.steps.push(format!(
            "Add the new files with `git add -f`: the private setup in {} has git ignore some.",
            root.display()
        ));
    }
    if request.shared && view.invocation.on_path("segue").is_none() {
        report.steps.push("Put segue on the PATH, since the shared files call it by name.".into());
    }
    if view.invocation.config.exclude.cover(&project.root.to_string_lossy()) {
        report.steps.push(format!(
            "Take this project out of exclude in {}; until then segue is silent here.",
            view.invocation.config.path.display()
        ));
    }

    let mut plan = ledger.plan(|owner| owners.contains(owner), &claims, &spared);
    let is_wired = |name: &String| report.agents.contains(&name.as_str());
    let still_off =
        |off: &[String]| list(off.iter().filter(|name| !is_wired(name)).cloned().collect());
    let is_wide = wide.contains(&Reach::User);
    let mut settings = Vec::from_iter(
        is_wide.then(|| (vec!["off".into()], still_off(&view.invocation.config.off))),
    );
    settings.extend(request.everywhere.then(|| (vec!["everywhere".into()], Some(true.into()))));
    if !is_home {
        let on = view
            .invocation
            .config
            .off
            .iter()
            .filter(|name| if is_wired(name) { !is_wide } else { config.on.contains(name) });
        let own = [
            ("enabled", Some(true.into())),
            ("off", still_off(&config.off)),
            ("on", list(on.cloned().collect())),
            ("skills", list(config.skills)),
        ];
        settings.extend(own.map(|(key, value)| (project_setting(view, key), value)));
        settings.extend(
            request.git_hook.then(|| (project_setting(view, "git_hook"), Some(true.into()))),
        );
    }
    configure(view, &mut plan, settings)?;
    Ok(planned(view, report, plan, sites, program))
}

fn agents_to_wire(
    view: &View,
    named: &[&'static Agent],
    report: &mut Rewiring,
) -> Result<Vec<(&'static Agent, &'static Wiring)>> {
    if let Some(agent) = named.iter().find(|agent| agent.wiring.is_none()) {
        return Err(Error::CannotWire(agent.name));
    }
    // After `disconnect --all`, to run setup at all is to name them.
    let was_disabled = view
        .invocation
        .config
        .project(&view.invocation.cwd)
        .is_some_and(|(_, project)| project.enabled == Some(false));
    let is_fresh_start = |agent: &Agent| {
        was_disabled && view.invocation.config.off.iter().all(|name| name != agent.name)
    };
    let mut is_chosen = |agent: &Agent| match named {
        [] if !is_installed(view, agent) => false,
        [] if view.invocation.config.is_off(agent, &view.invocation.cwd)
            && !is_fresh_start(agent) =>
        {
            report.notes.push(format!(
                "{} was disconnected, and stays off until `segue setup {}`.",
                agent.title, agent.name
            ));
            false
        }
        [] => true,
        named => named.iter().any(|other| other.name == agent.name),
    };
    let agents: Vec<_> = wirable().filter(|(agent, _)| is_chosen(agent)).collect();
    if agents.is_empty() && report.notes.is_empty() {
        Err(Error::NothingToWire)
    } else {
        Ok(agents)
    }
}

pub fn is_installed(view: &View, agent: &Agent) -> bool {
    agent.wiring.as_ref().is_some_and(|wiring| {
        (wiring.homes)(&view.invocation.environment).iter().any(|home| home.exists())
            || (wiring.is_shown_by_program
                && view.invocation.installed_agents().any(|other| other.name == agent.name))
    })
}

/// Whether private hooks are in place that the ledger does not know, since it was lost or the project has moved.
fn is_orphan(agent: &Agent, wiring: &Wiring, site: &Site<'_>, ledger: &Ledger<Owner>) -> bool {
    let (mut files, shared) =
        (Files::default(), pieces(wiring, &Site { reach: Reach::Shared, ..*site }));
    // The binary may have moved too, and a shared hook in the same file is not that.
    let mut is_private = |piece: &Piece| {
        let mut shared = shared.iter().filter(|shared| shared.part == Part::Hooks);
        !piece.entry.is_scaffold()
            && files.state(piece).is_ok_and(|state| state != State::Missing)
            && shared.all(|shared| files.state(shared) != Ok(State::Current))
    };
    let pieces = pieces(wiring, site);
    ledger.claims.iter().all(|claim| claim.owner != Owner::at(agent, site))
        && pieces.iter().any(|piece| piece.part == Part::Hooks && is_private(piece))
}

/// The parts that the repository or the user's own files already give the agent here, each with its reach.
fn provided(wiring: &Wiring, site: &Site<'_>, ledger: &Ledger<Owner>) -> Vec<(Part, Reach)> {
    let (mut files, mut provided) = (Files::default(), Vec::new());
    // A file such as AGENTS.md is the same whether it is private or shared.
    let is_private = |file: PathBuf| {
        ledger.claims.iter().any(|claim| claim.file == file && claim.owner.reach == Reach::Private)
    };
    for reach in [Reach::Shared, Reach::User] {
        for part in pieces(wiring, &Site { reach, ..*site }).chunk_by(|a, b| a.part == b.part) {
            let is_there = |piece: &Piece| {
                files.state(piece) == Ok(State::Current)
                    && (reach == Reach::User || !is_private(resolve(&piece.file)))
            };
            provided.extend(part.iter().all(is_there).then_some((part[0].part, reach)));
        }
    }
    provided
}

/// Has git ignore the files that segue makes. The tracked ones are left out, and returned apart.
fn keep_git_clean(
    wanted: Vec<Piece>,
    project: &Project,
    ledger: &Ledger<Owner>,
    agent: &Agent,
    report: &mut Rewiring,
) -> Result<(Vec<Piece>, Vec<PathBuf>)> {
    let Some(exclude) = project.exclude_file() else { return Ok((wanted, Vec::new())) };
    // Some of an agent's settings are in the main worktree, whichever this is.
    let roots = [&*project.root, project.main_root()];
    let relative = |path: &Path| {
        let (root, inner) =
            roots.iter().find_map(|root| Some((*root, path.strip_prefix(root).ok()?)))?;
        Some((root, inner.to_str()?.replace(std::path::MAIN_SEPARATOR, "/")))
    };
    // A link and the file behind it may each be tracked.
    let spellings =
        |file: &PathBuf| [relative(file), relative(&resolve(file))].into_iter().flatten();
    let (paths, mut tracked) =
        (Vec::from_iter(wanted.iter().flat_map(|piece| spellings(&piece.file))), Vec::new());
    for root in roots {
        let own: Vec<&str> =
            paths.iter().filter(|(top, _)| *top == root).map(|(_, path)| &**path).collect();
        let found = segue_repo::tracked(root, &own)
            .map_err(|error| Error::io("ask git about", root)(std::io::Error::other(error)))?;
        tracked.extend(found.into_iter().map(|path| (root, path)));
    }

    let (mut kept, mut spared) = (Vec::new(), Vec::new());
    for piece in wanted {
        let (file, document) = (resolve(&piece.file), Document::open(&piece.file).ok());
        if let Some((_, path)) = spellings(&piece.file).find(|path| tracked.contains(path)) {
            let is_there = document
                .is_some_and(|document| matches!(document.state(&piece.entry), Ok(State::Current)));
            let note = format!(
                "{path} is tracked by git, so {} gets nothing through it; --shared or --user would do that.",
                agent.title
            );
            report.notes.extend((!is_there && !report.notes.contains(&note)).then_some(note));
            spared.push(file);
            continue;
        }
        // People write in that file, and git overwrites an ignored one without a word.
        if matches!(piece.entry, Entry::Block(_))
            && piece.file.parent() == Some(&project.root)
            && !file.exists()
        {
            continue;
        }
        let line = relative(&piece.folder.as_deref().map_or(file.clone(), resolve))
            .map(|(_, path)| Entry::Line(format!("/{path}")));
        let is_listed = |line: &Entry| {
            Document::open(&exclude)
                .is_ok_and(|list| matches!(list.state(line), Ok(State::Current)))
        };
        if let Some(entry) =
            line.filter(|line| !file.exists() || ledger.created(&file) || is_listed(line))
        {
            kept.push(Piece { part: piece.part, file: exclude.clone(), entry, folder: None });
        }
        kept.push(piece);
    }
    Ok((kept, spared))
}
