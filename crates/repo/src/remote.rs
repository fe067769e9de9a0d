//! Where a repository was cloned from, spelled the same way for all its clones.

use std::path::Path;

use crate::repository::{Repository, parent_of_dot_git};
use crate::{config, resolve};

/// How many clones of clones are followed. It also ends a circle.
const MAX_HOPS: usize = 8;

/// The repository in this git directory, then the one that it was cloned from, and so on.
/// Each is a folder on this machine, except that the last may be a network address as `host/path`.
pub(crate) fn lineage(common: &Path) -> Vec<String> {
    let mut common = common.to_owned();
    let mut lineage = vec![top(&common).to_string_lossy().into_owned()];
    for _ in 0..MAX_HOPS {
        let Some(url) = origin(&common) else { break };
        if let Some(address) = address(&url) {
            lineage.push(address);
            break;
        }
        let folder = resolve(&top(&common).join(url.trim_start_matches("file://")));
        // The folder may be a worktree or a submodule, whose git directory lies elsewhere.
        lineage.push(folder.to_string_lossy().into_owned());
        common = Repository::at(&folder).map_or(folder, |repository| repository.common);
        lineage.push(top(&common).to_string_lossy().into_owned());
    }
    lineage.dedup();
    lineage
}

/// The folder that holds a `.git` folder, or else the git directory itself.
pub(crate) fn top(common: &Path) -> &Path {
    parent_of_dot_git(common).unwrap_or(common)
}

/// The URL of the remote named `origin`, or of the only remote.
fn origin(common: &Path) -> Option<String> {
    let urls = config::settings(&common.join("config"), "remote", "url");
    let is_only = urls.len() == 1;
    urls.into_iter().find(|url| is_only || url.subsection == "origin").map(|url| url.value)
}

/// `host/path` for a network address, without its scheme, credentials, port or `.git`.
pub fn address(url: &str) -> Option<String> {
    let (host, path) = match url.split_once("://") {
        Some(("file", _)) => return None,
        Some((_, rest)) => rest.split_once('/')?,
        // One letter before the colon is a drive.
        None => url.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/'))?,
    };
    let host = host.rsplit('@').next()?.split(':').next()?;
    let path = path.trim_matches('/');
    Some(format!("{host}/{}", path.strip_suffix(".git").unwrap_or(path)).to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_address_is_the_same_and_holds_no_credentials() {
        for url in [
            "git@example.com:acme/shop.git",
            "https://example.com/Acme/Shop",
            "https://dev:hunter2@example.com/acme/shop.git/",
            "ssh://git@example.com:2222/acme/shop.git",
        ] {
            assert_eq!(address(url).as_deref(), Some("example.com/acme/shop"), "{url}");
        }
        for local in ["/srv/shop.git", "../shop", r"C:\shop", "file:///srv/shop", "./a:b"] {
            assert_eq!(address(local), None, "{local}");
        }
    }
}
