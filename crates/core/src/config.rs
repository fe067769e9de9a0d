//! The user's `config.toml`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use encoding_rs_io::DecodeReaderBytes;
use globset::{GlobBuilder, GlobSet};
use segue_agents::Environment;
use segue_repo::{Place, resolve};
use toml::{Table, Value};

use crate::{Error, Result};

const MAX_CONFIG_BYTES: u64 = 1 << 20;
const DEFAULT_REFRESH: Duration = Duration::from_secs(2);
const MAX_REFRESH_SECONDS: f64 = 86_400.0;

pub(crate) struct Config {
    pub(crate) path: PathBuf,
    pub(crate) exclude: Exclusions,
    /// How long a command may spend reading transcripts before it answers.
    pub(crate) refresh: Duration,
}

/// The projects and paths that segue is to leave alone.
#[derive(Default)]
pub(crate) struct Exclusions {
    /// As the user wrote them.
    pub(crate) patterns: Vec<String>,
    globs: GlobSet,
}

impl Config {
    /// With a warning for each setting that is not known.
    pub(crate) fn load(folder: &Path, environment: &Environment) -> Result<(Self, Vec<String>)> {
        let path = folder.join("config.toml");
        let refuse = |cause: String| Error::Config { path: path.clone(), cause };
        let text = read(&path).map_err(|error| refuse(error.to_string()))?;
        let table: Table = text.parse().map_err(|error: toml::de::Error| {
            let line = text[..error.span().map_or(0, |span| span.start)].split('\n').count();
            refuse(format!("line {line}: {}", error.message()))
        })?;
        let mut config =
            Self { path: path.clone(), exclude: Exclusions::default(), refresh: DEFAULT_REFRESH };
        let (mut patterns, mut warnings) = (Vec::new(), Vec::new());
        for (key, value) in table {
            match &*key.to_ascii_lowercase().replace('-', "_") {
                "exclude" => patterns.extend(
                    texts(value).ok_or_else(|| refuse(format!("{key} must be a list of paths or names in quotes")))?,
                ),
                "refresh_seconds" => {
                    config.refresh = seconds(&value)
                        .ok_or_else(|| refuse(format!("{key} must be a number from 0 to {MAX_REFRESH_SECONDS}")))?
                }
                _ => warnings.push(format!(
                    "{} has an unknown setting \"{key}\"; the settings are exclude and refresh_seconds",
                    path.display()
                )),
            }
        }
        config.exclude =
            Exclusions::new(patterns, environment).map_err(|error| refuse(error.to_string()))?;
        Ok((config, warnings))
    }
}

fn read(path: &Path) -> io::Result<String> {
    let mut text = String::new();
    match File::open(path) {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {}
        file => {
            _ = DecodeReaderBytes::new(file?)
                .take(MAX_CONFIG_BYTES + 1)
                .read_to_string(&mut text)?
        }
    }
    if text.len() as u64 > MAX_CONFIG_BYTES {
        Err(io::Error::other("it is larger than 1 MiB"))
    } else {
        Ok(text)
    }
}

fn texts(value: Value) -> Option<Vec<String>> {
    match value {
        Value::String(only) => Some(vec![only]),
        Value::Array(items) => items.iter().map(|item| item.as_str().map(str::to_owned)).collect(),
        _ => None,
    }
}

fn seconds(value: &Value) -> Option<Duration> {
    let number = value.as_float().or(value.as_integer().map(|whole| whole as f64));
    let number = number.or_else(|| value.as_str()?.trim().parse().ok())?;
    (0.0..=MAX_REFRESH_SECONDS).contains(&number).then(|| Duration::from_secs_f64(number))
}

impl Exclusions {
    fn new(
        patterns: Vec<String>,
        environment: &Environment,
    ) -> std::result::Result<Self, globset::Error> {
        let mut globs = GlobSet::builder();
        for pattern in patterns.iter().map(|pattern| slashed(pattern.trim())) {
            let path = environment
                .expand(Path::new(pattern.trim_start_matches("./").trim_end_matches("/**")));
            let is_absolute = segue_session::paths::is_absolute(&pattern);
            let spellings = [is_absolute.then(|| resolve(&path)), Some(path)];
            for path in spellings.into_iter().flatten().map(|path| slashed(&path.to_string_lossy()))
            {
                let (start, path) =
                    (if is_absolute { "" } else { "**/" }, path.trim_end_matches('/'));
                let glob = |path: &str| {
                    GlobBuilder::new(&format!("{start}{path}{{,/**}}"))
                        .case_insensitive(true)
                        .literal_separator(true)
                        .empty_alternates(true)
                        .build()
                };
                // A folder may have brackets in its name.
                if !pattern.is_empty() {
                    globs.add(glob(&globset::escape(path))?);
                    glob(path).into_iter().for_each(|glob| _ = globs.add(glob));
                }
            }
        }
        Ok(Self { patterns, globs: globs.build()? })
    }

    /// Whether the path is one that was named, or lies in one.
    pub(crate) fn cover(&self, path: &str) -> bool {
        !self.patterns.is_empty() && self.globs.is_match(slashed(path))
    }

    pub(crate) fn cover_place(&self, place: &Place) -> bool {
        place.names().any(|name| self.cover(name))
    }
}

fn slashed(path: &str) -> String {
    path.replace('\\', "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_whole_components_and_all_below_them() {
        let environment = Environment { home: "/nowhere/dev".into(), ..Environment::default() };
        let patterns =
            ["~/Clients/", "vault", "/w/*-private/**", r"C:\work\[old", "example.com/acme", " "];
        let exclusions = Exclusions::new(patterns.map(String::from).into(), &environment).unwrap();
        for path in [
            "/nowhere/dev/clients",
            "/a/vault/b",
            "/w/tax-private",
            r"c:\work\[old\a",
            "example.com/acme/shop",
        ] {
            assert!(exclusions.cover(path), "{path}");
        }
        for path in ["/nowhere/dev/clients2", "/a/vaults", "/w/a/tax-private", "/nowhere/dev"] {
            assert!(!exclusions.cover(path), "{path}");
        }
    }
}
