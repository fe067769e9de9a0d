//! Finds the folder that a session ran in. Its transcript has only the hash of that folder's path.

use std::io::Read;
use std::path::Path;

use foldhash::HashSet;
use segue_session::Header;
use sha2::{Digest, Sha256};

use crate::json::Fields;
use crate::transcript::folder_name;
use crate::{Filing, document, lines};

/// How much of a transcript is searched for a path with that hash.
const MAX_SEARCHED_BYTES: u64 = 512 << 10;

pub(super) fn describe(path: &Path, header: &mut Header) {
    if folder_name(path, 2) == Some("chats") {
        header.parent = folder_name(path, 1).map(str::to_owned);
    }
    if header.cwd.is_none() {
        let project = path
            .ancestors()
            .take(3)
            .find(|folder| folder.ends_with("chats"))
            .and_then(Path::parent);
        header.cwd = project.and_then(noted).or_else(|| by_hash(path, project));
    }
}

/// A project's folder, which is `tmp/<name>`, notes its path.
pub(super) fn filing(folder: &Path, relative: &Path) -> Filing {
    let levels = relative.iter().count().saturating_sub(2);
    Filing::project(folder.ancestors().nth(levels).and_then(noted))
}

fn noted(project: &Path) -> Option<String> {
    Some(document::sidecar(&project.join(".project_root")).trim().to_owned())
        .filter(|root| !root.is_empty())
}

/// Finds the project by its hash, trying each folder of each path that the list of projects or the
/// transcript names.
fn by_hash(path: &Path, project: Option<&Path>) -> Option<String> {
    let mut bytes = Vec::new();
    lines::text(path).ok()?.take(MAX_SEARCHED_BYTES).read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let wanted = hex::decode(text.split_once("\"projectHash\"")?.1.split('"').nth(1)?).ok()?;
    let list = project
        .and_then(|project| project.ancestors().nth(2))
        .map(|root| document::sidecar(&root.join("projects.json")));
    let list = list.unwrap_or_default();
    let listed = Fields::parse(&list)
        .object("projects")
        .0
        .into_iter()
        .map(|(folder, _)| folder.into_string());
    let words = text.replace(r"\\", "\0");
    let words = words.split(['"', '\\', '\n', ' ', '\'', '`']).map(|word| word.replace('\0', r"\"));
    let mut tried = HashSet::default();
    listed
        .chain(words.filter(|word| segue_session::paths::is_absolute(word) && word.len() < 500))
        .find_map(|path| {
            let ends = path.match_indices(['/', '\\']).map(|(at, _)| at).chain([path.len()]);
            let mut folders = ends.map(|end| path[..end].to_owned());
            folders.find(|folder| {
                tried.insert(folder.clone()) && Sha256::digest(folder)[..] == wanted[..]
            })
        })
}
