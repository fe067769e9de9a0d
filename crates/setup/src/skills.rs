//! The user's own skills, which each wired agent gets a copy of.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use segue_agents::{Part, SettingScope, Site, Wiring};
use segue_config::Invocation;
use segue_history::{Error, Result};
use walkdir::WalkDir;

use crate::context::Context;
use crate::edit::{FileMode, Fragment, write_target};
use crate::requirements::{Requirement, wirable_agents};

const MAX_SKILL_BYTES: u64 = 8 << 20;
const MAX_DEPTH: usize = 8;

/// A folder with a `SKILL.md` that the user wrote.
pub struct Skill {
    pub name: String,
    pub folder: PathBuf,
}

/// The skills that could be given to every agent, and are not yet.
pub fn unselected_skills(invocation: &Invocation, program: &Path) -> Result<Vec<Skill>> {
    let context = Context::open(invocation, program)?;
    let selected = context.project_config().skills;
    let mut skills = find_skills(&context);
    skills.retain(|skill| !selected.contains(&skill.name));
    Ok(skills)
}

/// The user's skills in order of name. The project's own hide those in the agents' folders, and copies do not count.
pub(crate) fn find_skills(context: &Context<'_>) -> Vec<Skill> {
    let mut parents = vec![context.project.root.join(".segue").join("skills")];
    for scope in [SettingScope::Shared, SettingScope::User] {
        for (_, wiring) in wirable_agents() {
            parents.extend((wiring.skills)(&context.site(scope)));
        }
    }
    let mut folders = BTreeMap::new();
    for parent in parents {
        let Ok(children) = parent.read_dir() else { continue };
        for child in children.flatten() {
            let name = child.file_name().to_string_lossy().into_owned();
            let file = write_target(&child.path().join("SKILL.md"));
            // The name goes into paths and patterns.
            let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
            let is_copy = name == "segue" || context.ledger.claims_on(&file).next().is_some();
            if is_plain && !is_copy && file.is_file() {
                folders.entry(name).or_insert(child.path());
            }
        }
    }
    folders.into_iter().map(|(name, folder)| Skill { name, folder }).collect()
}

impl Skill {
    /// The files that give an agent this skill. There are none if it reads the skill's own folder.
    pub(crate) fn copies(&self, wiring: &Wiring, site: &Site<'_>) -> Result<Vec<Requirement>> {
        let source = &self.folder;
        let mut parents = (wiring.skills)(site);
        parents.extend((wiring.skills)(&Site { scope: SettingScope::User, ..*site }));
        if parents
            .iter()
            .any(|parent| write_target(&parent.join(&self.name)) == write_target(source))
        {
            return Ok(Vec::new());
        }
        let Some(parent) = parents.first() else { return Ok(Vec::new()) };
        let target = parent.join(&self.name);

        let mut copies = Vec::new();
        let mut bytes = 0;
        // Links are not followed: one in a cloned repository could lead to any file of the user's.
        for found in WalkDir::new(source).max_depth(MAX_DEPTH).sort_by_file_name() {
            let path = found.map_err(|error| Error::io("read", source)(error.into()))?.into_path();
            let metadata = path.symlink_metadata().map_err(Error::io("read", &path))?;
            bytes += metadata.len();
            if bytes > MAX_SKILL_BYTES {
                let cause = format!("it is larger than {} MiB", MAX_SKILL_BYTES >> 20);
                return Err(Error::io("copy", source)(io::Error::other(cause)));
            }
            if metadata.is_file()
                && let Ok(inner) = path.strip_prefix(source)
            {
                let contents = fs::read(&path).map_err(Error::io("read", &path))?;
                copies.push(Requirement {
                    part: Part::Skill,
                    file: target.join(inner),
                    fragment: Fragment::file(contents, FileMode::like(&metadata)),
                    skill_folder: Some(target.clone()),
                });
            }
        }
        Ok(copies)
    }
}
