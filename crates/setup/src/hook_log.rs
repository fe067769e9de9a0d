//! Where hooks put what went wrong, since they may tell nobody.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;
use segue_session::text::{clean, one_line, shortened};
use segue_store::Folder;

use segue_agents::Environment;
use segue_config::Folders;

const NAME: &str = "hooks.log";

/// Past this, the older half goes.
const MAX_BYTES: u64 = 64 << 10;

#[derive(Clone)]
pub struct HookLog(Folder);

impl HookLog {
    pub fn new(folders: &Folders) -> Self {
        Self(Folder(folders.store.clone()))
    }

    pub(crate) fn within(folder: &Folder) -> Self {
        Self(folder.clone())
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.0.0.join(NAME)
    }

    /// If even this fails, there is nothing left to do.
    pub fn write(&self, time: Timestamp, message: &str) {
        let Ok(mut file) = self.0.append_to(NAME) else { return };
        let mut text = format!("{time:.0} {}\n", shortened(&one_line(&clean(message)), 500));
        if file.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
            let lines = self.lines();
            text = lines[lines.len() / 2..]
                .iter()
                .map(|(time, message)| format!("{time} {message}\n"))
                .chain([text])
                .collect();
            let _ = file.set_len(0);
        }
        let _ = file.write_all(text.as_bytes());
    }

    /// Oldest first.
    pub(crate) fn lines(&self) -> Vec<(Timestamp, String)> {
        let bytes = fs::read(self.path()).unwrap_or_default();
        let line = |line: &str| {
            line.split_once(' ')
                .and_then(|(time, message)| Some((time.parse().ok()?, message.to_owned())))
        };
        String::from_utf8_lossy(&bytes).lines().filter_map(line).collect()
    }
}

/// Whether `SEGUE_OFF` has turned the hooks off for this run.
pub fn hooks_are_off(environment: &Environment) -> bool {
    environment.variable("SEGUE_OFF").is_some_and(|value| value != "0")
}
