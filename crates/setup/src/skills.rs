//! The user's own skills, which each wired agent gets a copy of.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::edit::{Entry, Ledger, Rights, resolve};
use segue_agents::{Part, Reach, Site, Wiring};

use crate::wiring::ledger;
use crate::wiring::{Owner, Piece, wirable};
use segue_history::View;
use segue_history::{Error, Result};

const MAX_SKILL_BYTES: u64 = 8 << 20;
const MAX_DEPTH: usize = 8;

/// The skills that could be given to every agent and are not yet, each with its folder.
pub fn unselected_skills(view: &View, program: &Path) -> Result<Vec<(String, PathBuf)>> {
    let selected = view
        .invocation
        .config
        .project(&view.invocation.cwd)
        .map_or(&[][..], |(_, project)| &project.skills);
    Ok(skills(view, &ledger(view)?, program)
        .into_iter()
        .filter(|(name, _)| !selected.contains(name))
        .collect())
}

/// By name. The project's own come before those in the agents' folders, and copies do not count.
pub(super) fn skills(
    view: &View,
    ledger: &Ledger<Owner>,
    program: &Path,
) -> BTreeMap<String, PathBuf> {
    let root = view.invocation.project_root();
    let agents = [Reach::Shared, Reach::User].into_iter().flat_map(|reach| {
        wirable()
            .flat_map(|(_, wiring)| {
                (wiring.skills)(&crate::wiring::site(view, &root, reach, program))
            })
            .collect::<Vec<_>>()
    });
    let folders = [root.join(".segue").join("skills")].into_iter().chain(agents);
    let mut skills = BTreeMap::new();
    for folder in folders.flat_map(|folder| folder.read_dir().into_iter().flatten().flatten()) {
        let (name, file) = (
            folder.file_name().to_string_lossy().into_owned(),
            resolve(&folder.path().join("SKILL.md")),
        );
        // The name goes into paths and patterns.
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if is_plain
            && name != "segue"
            && file.is_file()
            && ledger.claims.iter().all(|claim| claim.file != file)
        {
            skills.entry(name).or_insert(folder.path());
        }
    }
    skills
}

/// The files that give an agent the skill in this folder. There are none if it reads that folder itself.
pub(super) fn copies(source: &Path, wiring: &Wiring, site: &Site<'_>) -> Result<Vec<Piece>> {
    let own =
        [site.reach, Reach::User].map(|reach| (wiring.skills)(&Site { reach, ..*site })).concat();
    let name = source.file_name().unwrap_or_default();
    let Some(target) = own
        .first()
        .filter(|_| own.iter().all(|folder| resolve(&folder.join(name)) != resolve(source)))
    else {
        return Ok(Vec::new());
    };
    let (target, mut pieces, mut bytes) = (target.join(name), Vec::new(), 0);
    // Links are not followed: one in a cloned repository could lead to any file of the user's.
    for found in walkdir::WalkDir::new(source).max_depth(MAX_DEPTH).sort_by_file_name() {
        let path = found.map_err(|error| Error::io("read", source)(error.into()))?.into_path();
        let metadata = path.symlink_metadata().map_err(Error::io("read", &path))?;
        bytes += metadata.len();
        if bytes > MAX_SKILL_BYTES {
            return Err(Error::io("copy", source)(std::io::Error::other(
                "it is larger than 8 MiB",
            )));
        }
        if let Some(inner) = path.strip_prefix(source).ok().filter(|_| metadata.is_file()) {
            let entry = Entry::file(
                fs::read(&path).map_err(Error::io("read", &path))?,
                Rights::like(&metadata),
            );
            pieces.push(Piece {
                part: Part::Skill,
                file: target.join(inner),
                entry,
                folder: Some(target.clone()),
            });
        }
    }
    Ok(pieces)
}
