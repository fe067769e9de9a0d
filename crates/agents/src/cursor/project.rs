//! Finds the folder that a Cursor conversation belongs to, which each version records in another way.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use segue_session::paths;

use super::workspace::COMPOSERS;
use crate::database::{Database, text};
use crate::json::{Fields, Text};
use crate::walk::children;
use crate::{Transcript, editor, lines, locations};

/// How long the workspaces' lists of conversations are reused. Making them opens a database for each workspace.
const LISTS_LAST: Duration = Duration::from_secs(30);

/// How much of a transcript is searched for a path in its project.
const MAX_SEARCHED_BYTES: u64 = 256 << 10;

pub(super) fn of_composer(
    composer: &Fields<'_>,
    first: Fields<'_>,
    database: &Database,
    transcript: &Transcript,
) -> io::Result<Option<String>> {
    let id = transcript.name.id();
    let user = transcript.path.ancestors().nth(2);
    let workspace = composer.object("workspaceIdentifier");
    let stored = || {
        editor::workspace_of(
            &user?.join("workspaceStorage").join(paths::name(&workspace.first(&["id"])?)),
        )
    };
    let beside = || {
        user?
            .ancestors()
            .skip(3)
            .take(2)
            .find_map(|home| of_transcript_with(&home.join(".cursor"), id))
    };
    let named = match (editor::path_in(&workspace, "uri").or_else(stored), user) {
        (None, Some(user)) => listed(user, id)?,
        (named, _) => named,
    };
    let of_first_bubble = || {
        let folder = first.first(&["workspaceProjectDir"])?;
        if folder.contains(".cursor") {
            of_transcript(&Path::new(&*folder).join("agent-transcripts"))
        } else {
            Some(folder.into_owned())
        }
    };
    Ok(named.or_else(of_first_bubble).or_else(beside).or_else(|| laid_out(database, id)))
}

/// The workspace that lists the conversation. It fails if that may be one whose database is locked.
fn listed(user: &Path, id: &str) -> io::Result<Option<String>> {
    type Folders = HashMap<String, String>;
    static LISTS: Mutex<Option<(PathBuf, Instant, Folders)>> = Mutex::new(None);
    let mut lists = LISTS.lock().unwrap_or_else(PoisonError::into_inner);
    lists.take_if(|(known, made, _)| known != user || made.elapsed() > LISTS_LAST);
    if let Some((.., folders)) = &*lists {
        return Ok(folders.get(id).cloned());
    }
    let mut folders = Folders::default();
    let mut lock = None;
    for (_, storage) in children(&user.join("workspaceStorage")) {
        let Some(folder) = editor::workspace_of(&storage) else { continue };
        match conversations(&storage.join("state.vscdb")) {
            Ok(ids) => folders.extend(ids.into_iter().map(|id| (id, folder.clone()))),
            Err(error) if error.kind() == io::ErrorKind::ResourceBusy => lock = Some(error),
            Err(_) => {}
        }
    }
    let found = folders.get(id).cloned();
    match lock {
        Some(error) if found.is_none() => return Err(error),
        // The lists lack what the locked database holds, so they are not cached.
        Some(_) => {}
        None => *lists = Some((user.to_owned(), Instant::now(), folders)),
    }
    Ok(found)
}

fn conversations(workspace: &Path) -> io::Result<Vec<String>> {
    const PANES: &str = "SELECT value FROM ItemTable
        WHERE key >= 'workbench.panel.composerChatViewPane' AND key < 'workbench.panel.composerChatViewPanf'";
    let database = Database::open(workspace)?;
    let list = editor::item(&database, COMPOSERS)?.unwrap_or_default();
    let mut ids: Vec<String> = Fields::parse(&list)
        .list("allComposers")
        .iter()
        .map(|composer| composer.string("composerId").into())
        .collect();
    for pane in database.rows(PANES, [], |row| text(row, 0))? {
        let views = Fields::parse(&pane).0;
        ids.extend(views.iter().filter_map(|(name, _)| {
            Some(name.strip_prefix("workbench.panel.aichat.view.")?.to_owned())
        }));
    }
    Ok(ids)
}

/// The top of the tree of files that went with one of its first requests.
fn laid_out(database: &Database, id: &str) -> Option<String> {
    let query = "SELECT value FROM cursorDiskKV WHERE key > ?1 || ':' AND key < ?1 || ';' LIMIT 8";
    database
        .rows(query, [format!("messageRequestContext:{id}")], |row| text(row, 0))
        .ok()?
        .iter()
        .find_map(|context| {
            let layouts: Vec<Text<'_>> = Fields::parse(context).get("projectLayouts")?;
            Some(
                Fields::parse(layouts.first()?)
                    .at("listDirV2Result", &["directoryTreeRoot"])
                    .first(&["absPath"])?
                    .into_owned(),
            )
        })
}

/// The project of the transcript with this id under a `.cursor` folder.
pub(super) fn of_transcript_with(home: &Path, id: &str) -> Option<String> {
    let locations = super::transcripts::LINES
        .locations
        .iter()
        .take(2)
        .map(|place| place.replace("/*/{id}", "/{id}/{id}"));
    let mut files = locations.flat_map(|place| locations::expand(home, &place, Some(id))).flatten();
    of_transcript(&files.find(|file| file.is_file())?)
}

/// The project of a transcript. A transcript's folder is named after its project, in a way that
/// cannot be undone. So paths are tried against the name: those in the transcript, and then this
/// machine's if only one fits.
pub(super) fn of_transcript(path: &Path) -> Option<String> {
    let folder = path.ancestors().find(|folder| folder.ends_with("agent-transcripts"))?.parent()?;
    let wanted = slug(folder.file_name()?.to_str()?);
    let mut bytes = Vec::new();
    let _ =
        lines::text(path).and_then(|text| text.take(MAX_SEARCHED_BYTES).read_to_end(&mut bytes));
    let text = String::from_utf8_lossy(&bytes);
    let named = text
        .split('"')
        .filter(|word| paths::is_absolute(word) && word.len() < 500)
        .find_map(|word| {
            let path = word.replace(r"\\", "/");
            let mut ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
            ends.find(|end| slug(&path[..*end]) == wanted).map(|end| path[..end].to_owned())
        });
    named.or_else(|| {
        let top = if cfg!(windows) { format!("{}:/", wanted.get(..1)?) } else { "/".into() };
        let [only] = &fitting(Path::new(&top), &wanted)[..] else { return None };
        Some(only.to_string_lossy().into_owned())
    })
}

fn fitting(folder: &Path, wanted: &str) -> Vec<PathBuf> {
    let each = |(name, path): (String, PathBuf)| match wanted
        .strip_prefix(&slug(&path.to_string_lossy()))
    {
        _ if slug(&name).is_empty() => Vec::new(),
        Some("") if path.is_dir() => vec![path],
        Some(rest) if rest.starts_with('-') => fitting(&path, wanted),
        _ => Vec::new(),
    };
    children(folder).flat_map(each).collect()
}

fn slug(path: &str) -> String {
    let words: Vec<&str> =
        path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").to_lowercase()
}
