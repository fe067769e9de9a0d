//! The private files in which agents are given their handoffs.
//!
//! Each lies at `segue-handoffs/PLACE/LAUNCH/NAME`, in the store or in a folder that its agent may read. `PLACE` stands
//! for the folder that the agent starts in, and `LAUNCH` begins with the time.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use segue_agents::{AGENTS, FileRoute, HandoffFile};
use segue_history::{Error, Result, View};
use segue_store::private_folder;
use xxhash_rust::xxh3::xxh3_64;

const FOLDER: &str = "segue-handoffs";

/// How long a file is kept. The agent takes segue's place, so nothing is left to see it end.
const LIFETIME: SignedDuration = SignedDuration::from_hours(24);

/// Writes a handoff for an agent that starts in `cwd`, so that only this user can read it.
pub(super) fn write(view: &View, route: &FileRoute, cwd: &Path, text: &str) -> Result<HandoffFile> {
    remove_old_handoff_files(view);
    let place = format!("{:016x}", xxh3_64(cwd.as_os_str().as_encoded_bytes()));
    let lasting_folder = top_folder(view, route).join(place);
    let write = || -> io::Result<HandoffFile> {
        let launch = format!("{}-{}", view.invocation.now.as_second(), std::process::id());
        let own_folder = lasting_folder.join(launch);
        let path = own_folder.join(route.name);
        private_folder().recursive(true).create(path.parent().unwrap_or(&own_folder))?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.write(true).create_new(true).open(&path)?.write_all(text.as_bytes())?;
        Ok(HandoffFile { path, own_folder, lasting_folder: lasting_folder.clone() })
    };
    write().map_err(Error::io("write to", &lasting_folder))
}

/// Removes every file. A handoff also quotes the sessions before its own, so no file is known to be free of one.
pub(crate) fn remove_handoff_files(view: &View) -> Result<()> {
    for folder in top_folders(view) {
        if folder.exists() {
            fs::remove_dir_all(&folder).map_err(Error::io("remove", &folder))?;
        }
    }
    Ok(())
}

/// Removes the files that have had their time. One that cannot be removed is tried again at the next call.
pub(crate) fn remove_old_handoff_files(view: &View) {
    let is_old = |launch: &PathBuf| {
        written(launch).is_some_and(|time| view.invocation.now.duration_since(time) > LIFETIME)
    };
    for place in top_folders(view).iter().flat_map(|folder| entries(folder)) {
        for launch in entries(&place).filter(is_old) {
            let _ = fs::remove_dir_all(launch);
        }
    }
}

/// When a launch's folder was made, by its name.
fn written(launch: &Path) -> Option<Timestamp> {
    let (seconds, _) = launch.file_name()?.to_str()?.split_once('-')?;
    Timestamp::from_second(seconds.parse().ok()?).ok()
}

fn top_folder(view: &View, route: &FileRoute) -> PathBuf {
    match route.readable_folder {
        Some(readable) => readable(&view.invocation.environment).join(FOLDER),
        None => view.invocation.folders.store.join(FOLDER),
    }
}

fn top_folders(view: &View) -> Vec<PathBuf> {
    let launches = AGENTS.iter().filter_map(|agent| agent.launch.as_ref());
    let mut folders = Vec::from_iter(launches.map(|launch| top_folder(view, &launch.file)));
    folders.sort();
    folders.dedup();
    folders
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}
