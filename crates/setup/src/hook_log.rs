//! The log in which hooks record what went wrong, since they may tell nobody, and the switch that turns them off.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;
use segue_agents::Environment;
use segue_config::Folders;
use segue_session::text::{clean, one_line, shortened};
use segue_store::Folder;

const FILE_NAME: &str = "hooks.log";

/// The size at which the older half of the log is dropped.
const MAX_BYTES: u64 = 64 << 10;

const MAX_MESSAGE_BYTES: usize = 500;

/// A file in the store with a line for each problem.
#[derive(Clone)]
pub struct HookLog {
    store: Folder,
}

/// One line of the log.
pub(crate) struct Problem {
    pub(crate) time: Timestamp,
    pub(crate) message: String,
}

/// Whether `SEGUE_OFF` has turned the hooks off for this run.
pub fn hooks_are_off(environment: &Environment) -> bool {
    environment.variable("SEGUE_OFF").is_some_and(|value| value != "0")
}

impl HookLog {
    pub fn new(folders: &Folders) -> Self {
        Self { store: Folder(folders.store.clone()) }
    }

    /// Adds a line. A failure is ignored, since there is nowhere left to report it.
    pub fn write(&self, time: Timestamp, message: &str) {
        let Ok(mut file) = self.store.append_to(FILE_NAME) else { return };
        let mut text = String::new();
        if file.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
            let problems = self.problems();
            for Problem { time, message } in &problems[problems.len() / 2..] {
                text += &format!("{time} {message}\n");
            }
            let _ = file.set_len(0);
        }
        text +=
            &format!("{time:.0} {}\n", shortened(&one_line(&clean(message)), MAX_MESSAGE_BYTES));
        let _ = file.write_all(text.as_bytes());
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.store.0.join(FILE_NAME)
    }

    /// All that is logged, oldest first.
    pub(crate) fn problems(&self) -> Vec<Problem> {
        let bytes = fs::read(self.path()).unwrap_or_default();
        let parse = |line: &str| {
            let (time, message) = line.split_once(' ')?;
            Some(Problem { time: time.parse().ok()?, message: message.to_owned() })
        };
        String::from_utf8_lossy(&bytes).lines().filter_map(parse).collect()
    }
}
