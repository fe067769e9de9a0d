//! A handoff on disk: `handoff.md` and `handoff.json` in one folder.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use segue_handoff::{Handoff, read_back};
use segue_history::{Error, Result};
use segue_session::{Schema, Tagged};

use crate::error::UseCaseError;

const MARKDOWN: &str = "handoff.md";
const JSON: &str = "handoff.json";

/// A larger file is refused unread. A handoff of a million tokens is a tenth of this.
const MAX_SAVED_BYTES: u64 = 64 << 20;

/// A saved handoff, in one of its two forms.
pub(crate) enum Saved {
    Markdown(String),
    Json(Box<Handoff>),
}

/// Writes both files, replacing an earlier handoff but nothing else. Returns their paths.
pub fn save(handoff: &Handoff, folder: &Path) -> Result<[PathBuf; 2]> {
    let paths = [folder.join(MARKDOWN), folder.join(JSON)];
    if let Some(foreign) = paths.iter().find(|path| path.exists() && load_file(path).is_err()) {
        return Err(UseCaseError::WouldOverwrite(foreign.clone()).into());
    }
    fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    let json = serde_json::to_string_pretty(&Tagged::new(handoff))
        .expect("a handoff's keys are strings")
        + "\n";
    for (path, text) in paths.iter().zip([&handoff.markdown, &json]) {
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(text.as_bytes())?;
            file.persist(path)?;
            Ok(())
        };
        write().map_err(Error::io("write", path))?;
    }
    Ok(paths)
}

/// Whether a path from git is one of the files of the handoff at `saved`, which may lie in the repository.
pub(crate) fn is_own_file(saved: &Path, in_git: &str) -> bool {
    let folder = if saved.is_dir() { saved } else { saved.parent().unwrap_or(saved) };
    [saved.to_owned(), folder.join(MARKDOWN), folder.join(JSON)]
        .iter()
        .any(|own| own.ends_with(in_git))
}

/// The handoff in a file, or both forms of the one in a folder.
pub(crate) fn load(path: &Path) -> Result<Vec<Saved>> {
    if !path.is_dir() {
        return Ok(vec![load_file(path)?]);
    }
    let present: Vec<PathBuf> =
        [MARKDOWN, JSON].iter().map(|name| path.join(name)).filter(|file| file.exists()).collect();
    if present.is_empty() {
        return Err(UseCaseError::NotAHandoff {
            path: path.into(),
            cause: format!("it holds neither {MARKDOWN} nor {JSON}"),
        }
        .into());
    }
    present.iter().map(|file| load_file(file)).collect()
}

fn load_file(path: &Path) -> Result<Saved> {
    let refuse =
        |cause: &str| UseCaseError::NotAHandoff { path: path.into(), cause: cause.into() }.into();
    let file = File::open(path).map_err(Error::io("read", path))?;
    let text = segue_config::read_text(file, MAX_SAVED_BYTES)
        .map_err(|cause| refuse(&cause.to_string()))?;
    if !text.trim_start().starts_with('{') {
        let is_handoff = read_back(&text).is_some_and(|handoff| handoff.handle.is_some());
        return if is_handoff {
            Ok(Saved::Markdown(text))
        } else {
            Err(refuse("it lacks a handoff's first or last line"))
        };
    }
    let tagged: Tagged<Handoff> =
        serde_json::from_str(&text).map_err(|error| refuse(&error.to_string()))?;
    if tagged.schema != Handoff::NAME {
        return Err(refuse(&format!("its schema is {}, not {}", tagged.schema, Handoff::NAME)));
    }
    Ok(Saved::Json(Box::new(tagged.result)))
}
