//! Small JSON files in the store's folder, for what the user has decided. They are read without the database.

use std::fs;
use std::io::{self, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Folder;
use crate::memories::to_json;

impl Folder {
    /// The value in one of these files. `None` if there is none that can be read.
    pub fn read_json<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.0.join(name)).ok()?).ok()
    }

    /// Replaces one of these files.
    pub fn write_json(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        self.replace(name, to_json(value).as_bytes())
    }

    /// Writes a file of the store whole or not at all.
    pub(crate) fn replace(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let draft = format!("{name}.{}", std::process::id());
        crate::folder::remove(&self.0.join(&draft))?;
        let mut file = self.append_to(&draft)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(self.0.join(draft), self.0.join(name))
    }
}
