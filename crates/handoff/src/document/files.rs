//! The section on the working tree: what git says now, or else what the session last saw.

use segue_session::text::counted;

use super::page::Section::Files;
use super::readback::{BRANCH_LABEL, DETACHED, HEAD_LABEL, OTHER_DIRTY_LABEL, TREE_HEADING};
use super::{Writer, quote};
use crate::digest::ChangedFile;
use crate::{FileState, Repository, WorkingTree};

const MAX_COMMITS_NAMED: usize = 5;
const MAX_OTHER_FILES_NAMED: usize = 8;

/// The items after the groups of files.
const REWOUND: u64 = 20;
const OTHER_DIRTY: u64 = 21;
const COMMITS: u64 = 22;

impl<'a> Writer<'a> {
    /// Offers the section, with at most `count` files of each group.
    pub(super) fn working_tree(&mut self, count: usize) {
        let seen = self.digest.git_branch();
        match self.context.working_tree {
            WorkingTree::Checked(repository) => {
                self.page.set_heading(Files, TREE_HEADING);
                self.page.offer((Files, 0, 0), self.summary_of(repository));
                if count >= 10 {
                    self.changes_by_others(repository);
                }
            }
            WorkingTree::Unchecked(_) if seen.is_none() && self.digest.paths().next().is_none() => {
                return;
            }
            WorkingTree::Unchecked(reason) => {
                self.page.set_heading(
                    Files,
                    format!("## Working tree, as last seen ({})", quote::name(reason)),
                );
                let branch =
                    seen.map(|(name, line)| format!("On {} ({line}). ", quote::name(name)));
                self.page.offer((Files, 0, 0), branch.unwrap_or_default() + &self.file_count());
            }
        }
        if count == 0 {
            return;
        }
        for (index, label, files) in self.groups() {
            let named = list(&files, count, |file| {
                format!("{} ({})", quote::name(&file.path), quote::pointer(&file.last.position))
            });
            self.page.offer((Files, index, 0), format!("- {label}: {named}"));
        }
    }

    fn file_count(&self) -> String {
        let subagents = match self.digest.facts.unread_subagents {
            0 => String::new(),
            count => format!(" or by {} with no transcript here", counted(count, "subagent")),
        };
        format!(
            "It changed {}; edits by scripts{subagents} may be missing.",
            counted(self.digest.files.len(), "file")
        )
    }

    fn summary_of(&self, repository: &Repository) -> String {
        let mut text = format!(
            "{BRANCH_LABEL}{}",
            repository.branch.as_deref().map_or(DETACHED.to_owned(), quote::name)
        );
        if let Some(head) = &repository.head {
            text += &format!("{HEAD_LABEL}{}", &head[..head.len().min(8)]);
        }
        if let Some((name, line)) =
            self.digest.git_branch().filter(|(name, _)| repository.branch.as_deref() != Some(name))
        {
            text += &format!(", but the session was on {} ({line})", quote::name(name));
        }
        let at_least = if repository.commits_complete { "" } else { "at least " };
        text += &format!(
            "; {at_least}{} since the session",
            counted(repository.commits_since.len(), "commit")
        );
        if let Some(unpushed) = repository.unpushed.filter(|count| *count > 0) {
            text += &format!("; {} not pushed", counted(unpushed, "commit"));
        }
        format!("{text}. {}", self.file_count())
    }

    fn changes_by_others(&mut self, repository: &Repository) {
        for (index, label, all, most) in [
            (OTHER_DIRTY, OTHER_DIRTY_LABEL, &repository.other_dirty, MAX_OTHER_FILES_NAMED),
            (COMMITS, "commits since", &repository.commits_since, MAX_COMMITS_NAMED),
        ] {
            if !all.is_empty() {
                let named = list(all, most, |name| quote::output(name, 240));
                self.page.offer((Files, index, 0), format!("- {label}: {named}"));
            }
        }
    }

    /// The session's files by their state, each group with its item's number and its label.
    fn groups(&self) -> Vec<(u64, &'static str, Vec<&'a ChangedFile<'a>>)> {
        let repository = match self.context.working_tree {
            WorkingTree::Checked(repository) => Some(repository),
            WorkingTree::Unchecked(_) => None,
        };
        let state = |file: &ChangedFile<'_>| {
            repository.and_then(|repository| repository.files.get(&file.path)).copied()
        };
        let those = |is_in: &dyn Fn(&ChangedFile<'_>) -> bool| {
            self.digest.files.iter().filter(|file| is_in(file)).collect::<Vec<_>>()
        };
        let mut groups: Vec<_> = (1..)
            .zip(FileState::ALL)
            .map(|(index, kind)| (index, kind.describe(), those(&|file| state(file) == Some(kind))))
            .collect();
        let unchecked = if repository.is_some() {
            "outside this working tree, so not checked"
        } else {
            "edited"
        };
        groups.push((10, unchecked, those(&|file| state(file).is_none() && !file.is_deleted())));
        groups.push((11, "deleted", those(&|file| state(file).is_none() && file.is_deleted())));
        let left_on_disk =
            self.digest.rewound_files.iter().filter(|file| {
                !matches!(state(file), Some(FileState::Gone | FileState::Unchanged))
            });
        groups.push((
            REWOUND,
            "edited in a rewound turn, which may not have been undone on disk",
            left_on_disk.collect(),
        ));
        groups.retain(|(_, _, files)| !files.is_empty());
        groups
    }

    /// The number of files in groups that are not on the page at all. A group that is there says
    /// how many it lacks.
    pub(super) fn files_left_out(&self) -> usize {
        let missing = self
            .groups()
            .into_iter()
            .filter(|(index, ..)| *index != REWOUND && !self.page.has((Files, *index, 0)));
        missing.map(|(_, _, files)| files.len()).sum()
    }
}

/// The first `most` items, joined by commas, and a count of the rest.
fn list<T>(items: &[T], most: usize, describe: impl Fn(&T) -> String) -> String {
    let mut named: Vec<String> = items.iter().take(most).map(describe).collect();
    if items.len() > most {
        named.push(format!("and {} more", items.len() - most));
    }
    named.join(", ")
}
