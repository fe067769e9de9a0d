//! The table `[sync]`. It says where history is sent, so only the user's own file has it.

use std::path::{Path, PathBuf};

use segue_agents::Environment;
use toml::Value;

use crate::Exclusions;
use crate::values::{Parsed, members, plain, texts};

#[derive(Default)]
pub struct SyncConfig {
    pub remote: Option<String>,
    pub key: Option<PathBuf>,
    pub machine: Option<String>,
    pub leave_out: Exclusions,
}

impl SyncConfig {
    /// A key that it does not know is an error, since a misspelt one would send too much, or send it unencrypted.
    pub(crate) fn read(value: Value, folder: &Path, environment: &Environment) -> Parsed<Self> {
        let (mut config, mut patterns) = (Self::default(), Vec::new());
        let path = |text: &str| folder.join(environment.expand(Path::new(text)));
        for (key, value) in members("sync", value)? {
            let text = || {
                let text = value.as_str().map(str::trim).filter(|text| !text.is_empty());
                text.ok_or(format!("sync.{key} must be some text in quotes"))
            };
            match &*plain(&key) {
                "remote" if text()?.contains(':') => config.remote = Some(text()?.into()),
                "remote" => config.remote = Some(path(text()?).to_string_lossy().into()),
                "key" => config.key = Some(path(text()?)),
                "machine" => config.machine = Some(text()?.into()),
                "leave_out" => patterns.extend(texts(&key, value)?),
                _ => {
                    return Err(format!(
                        "sync has no setting \"{key}\"; it has remote, key, machine and leave_out"
                    ));
                }
            }
        }
        config.leave_out = Exclusions::new(patterns, environment)?;
        Ok(config)
    }
}
