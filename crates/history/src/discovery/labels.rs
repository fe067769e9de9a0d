//! The labels that say, in the catalog, whose sessions a folder is for.

use std::path::Path;

use segue_agents::{Filing, slug};

/// The label of the folders in which any project's sessions can appear.
pub(super) const SHARED: &str = "*";

/// How the label of a day's folder begins.
pub(super) const DAY: &str = "d:";

/// How the label of a project's folder begins.
const PROJECT: &str = "p:";

pub(super) fn label(filing: Filing) -> Option<String> {
    match filing {
        Filing::Shared => Some(SHARED.into()),
        Filing::Project(slug) => Some(format!("{PROJECT}{slug}")),
        Filing::Day(day) => Some(format!("{DAY}{day}")),
        Filing::Unknown => None,
    }
}

/// The label of the folders for the sessions that begin in this one.
pub(super) fn label_of_project(root: &Path) -> String {
    format!("{PROJECT}{}", slug(root))
}

/// Whether a label is one of a project's own, or that of a folder within it.
pub(super) fn is_of_project(label: &str, own_labels: &[String]) -> bool {
    let mut rests = own_labels.iter().filter_map(|own| label.strip_prefix(own));
    rests.any(|rest| rest.is_empty() || rest.starts_with('-'))
}
