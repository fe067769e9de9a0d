//! Decides which files one agent is wired through: the user's private ones, the team's, or those for every project.

use std::path::PathBuf;

use segue_agents::{Agent, Part, SettingScope, Wiring};
use segue_history::Result;

use super::git_ignore::keep_untracked;
use crate::context::{Context, Owner};
use crate::edit::{Claim, write_target};
use crate::requirements::{FileCache, Requirement, by_part, requirements, runs_segue};
use crate::rewire::{EntryPoint, Rewiring};
use crate::skills::Skill;

/// What is to be done for every agent.
pub(super) struct Choices {
    /// The reaches that were asked for, beside the private one.
    pub(super) scopes: Vec<SettingScope>,
    /// False in the home folder, which gets no private files.
    pub(super) has_project: bool,
    pub(super) skills: Vec<Skill>,
}

/// A plan in the making.
#[derive(Default)]
pub(super) struct Draft {
    pub(super) report: Rewiring,
    /// The owners whose earlier claims are replaced.
    pub(super) owners: Vec<Owner>,
    pub(super) claims: Vec<Claim<Owner>>,
    /// Files that git tracks, and that a private setup therefore leaves as they are.
    pub(super) spared: Vec<PathBuf>,
    /// Files that segue makes and git will list, as git names them.
    pub(super) visible: Vec<String>,
    pub(super) entry_points: Vec<EntryPoint>,
}

/// A part that the team's files or the user's own already give an agent.
struct Inherited {
    part: Part,
    scope: SettingScope,
}

impl Draft {
    pub(super) fn add_agent(
        &mut self,
        context: &Context<'_>,
        choices: &Choices,
        agent: &'static Agent,
        wiring: &'static Wiring,
    ) -> Result<()> {
        let mut scopes = choices.scopes.clone();
        // What this user has shared before is kept up to date.
        if context.has_claims(agent, SettingScope::Shared)
            && !scopes.contains(&SettingScope::Shared)
        {
            scopes.push(SettingScope::Shared);
        }
        // A skill from the user's home is never committed.
        let is_committed = |skill: &Skill| {
            scopes.contains(&SettingScope::Shared)
                && skill.folder.starts_with(&context.project.root)
        };

        for &scope in &scopes {
            let site = context.site(scope);
            let mut wanted = requirements(wiring, &site);
            self.note_entry_point(&wanted, wiring, scope);
            if scope == SettingScope::Shared {
                for skill in choices.skills.iter().filter(|skill| is_committed(skill)) {
                    wanted.extend(skill.copies(wiring, &site)?);
                }
            }
            self.claim(context.owner(agent, scope), wanted, Adoption::No);
        }

        if choices.has_project {
            let site = context.site(SettingScope::Private);
            let adoption = adoption(context, agent, wiring);
            let mut wanted = Vec::new();
            if scopes.is_empty() {
                wanted = self.not_inherited(context, wiring, adoption);
            }
            for skill in choices.skills.iter().filter(|skill| !is_committed(skill)) {
                wanted.extend(skill.copies(wiring, &site)?);
            }
            let untracked = keep_untracked(context, agent, wanted, &mut self.report)?;
            self.spared.extend(untracked.tracked);
            self.visible.extend(untracked.visible);
            self.claim(context.owner(agent, SettingScope::Private), untracked.wanted, adoption);
        }

        if let Some(note) = wiring.note
            && !choices.scopes.contains(&SettingScope::User)
        {
            self.report.notes.push(note.into());
        }
        self.report.agents.push(agent.name);
        Ok(())
    }

    /// The private requirements, less the parts that the agent gets from wider files already.
    fn not_inherited(
        &mut self,
        context: &Context<'_>,
        wiring: &'static Wiring,
        adoption: Adoption,
    ) -> Vec<Requirement> {
        let mut inherited = inherited_parts(context, wiring);
        if adoption == Adoption::Yes {
            // What looks like the team's files is then segue's own, from before the ledger was lost.
            inherited.retain(|found| found.scope == SettingScope::User);
        }
        let mut wanted = requirements(wiring, &context.site(SettingScope::Private));
        wanted.retain(|wanted| inherited.iter().all(|found| found.part != wanted.part));
        self.note_entry_point(&wanted, wiring, SettingScope::Private);
        for found in inherited.iter().filter(|found| found.part == Part::Hooks) {
            self.entry_points.push(EntryPoint { wiring, scope: found.scope });
        }
        wanted
    }

    fn note_entry_point(
        &mut self,
        wanted: &[Requirement],
        wiring: &'static Wiring,
        scope: SettingScope,
    ) {
        if wanted.iter().any(|wanted| runs_segue(wanted.part)) {
            self.entry_points.push(EntryPoint { wiring, scope });
        }
    }

    fn claim(&mut self, owner: Owner, wanted: Vec<Requirement>, adoption: Adoption) {
        for Requirement { file, fragment, .. } in wanted {
            let is_adopted = adoption == Adoption::Yes;
            self.claims.push(Claim {
                owner: owner.clone(),
                file: write_target(&file),
                fragment,
                is_adopted,
            });
        }
        self.owners.push(owner);
    }
}

/// Whether what the files already hold is taken for segue's own, and so goes at a disconnect.
#[derive(Clone, Copy, PartialEq)]
enum Adoption {
    Yes,
    No,
}

/// Private hooks that the ledger does not know are adopted, since it was lost or the project has moved.
fn adoption(context: &Context<'_>, agent: &Agent, wiring: &Wiring) -> Adoption {
    if context.has_claims(agent, SettingScope::Private) {
        return Adoption::No;
    }
    let hooks = |scope| {
        let all = requirements(wiring, &context.site(scope));
        all.into_iter().filter(|requirement| requirement.part == Part::Hooks)
    };
    let mut files = FileCache::default();
    // The binary may have moved too, so any version of the hook counts, unless it is the team's.
    let has_hook = hooks(SettingScope::Private)
        .any(|hook| !hook.fragment.is_scaffold() && files.has_any_version(&hook));
    if has_hook && !hooks(SettingScope::Shared).any(|hook| files.is_met(&hook)) {
        Adoption::Yes
    } else {
        Adoption::No
    }
}

fn inherited_parts(context: &Context<'_>, wiring: &Wiring) -> Vec<Inherited> {
    // A file such as AGENTS.md is the same whether it is private or shared.
    let is_private = |requirement: &Requirement| {
        let file = write_target(&requirement.file);
        context.ledger.claims_on(&file).any(|claim| claim.owner.scope == SettingScope::Private)
    };
    let mut files = FileCache::default();
    let mut inherited = Vec::new();
    for scope in [SettingScope::Shared, SettingScope::User] {
        for (part, needed) in by_part(&requirements(wiring, &context.site(scope))) {
            if needed
                .iter()
                .all(|one| files.is_met(one) && (scope == SettingScope::User || !is_private(one)))
            {
                inherited.push(Inherited { part, scope });
            }
        }
    }
    inherited
}
