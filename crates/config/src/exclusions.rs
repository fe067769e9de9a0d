//! The projects and paths that segue is to leave alone.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};
use segue_agents::Environment;
use segue_repo::{Checkout, resolve};
use segue_store::File;

use crate::values::Parsed;

#[derive(Default)]
pub struct Exclusions {
    /// As the user wrote them.
    pub patterns: Vec<String>,
    globs: GlobSet,
}

impl Exclusions {
    pub(crate) fn new(patterns: Vec<String>, environment: &Environment) -> Parsed<Self> {
        if let Some((pattern, why)) =
            patterns.iter().find_map(|pattern| Some((pattern, mistake(pattern.trim())?)))
        {
            return Err(format!("{pattern:?} would match nothing: {why}"));
        }
        let globs = Self::compile(&patterns, environment).map_err(|error| error.to_string())?;
        Ok(Self { patterns, globs })
    }

    fn compile(patterns: &[String], environment: &Environment) -> Result<GlobSet, globset::Error> {
        let mut globs = GlobSet::builder();
        let spellings = patterns.iter().map(|pattern| pattern.trim()).flat_map(|pattern| {
            [
                Some(slashed(pattern)),
                segue_repo::address(pattern),
                pattern.strip_suffix(".git").map(slashed),
            ]
        });
        for pattern in spellings.flatten() {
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
        globs.build()
    }

    /// Each pattern by itself.
    pub fn apart(&self, environment: &Environment) -> impl Iterator<Item = Self> {
        self.patterns.iter().flat_map(|pattern| Self::new(vec![pattern.clone()], environment))
    }

    /// Whether the path is one that was named, or lies in one.
    pub fn cover(&self, path: &str) -> bool {
        !self.patterns.is_empty() && self.globs.is_match(slashed(path))
    }

    pub fn cover_checkout(&self, checkout: &Checkout) -> bool {
        checkout.names().any(|name| self.cover(name))
    }

    /// Whether a session began in one, or changed a file in one.
    pub fn cover_session(&self, cwd: Option<&str>, files: &[File]) -> bool {
        let mut changed = files.iter().filter_map(|file| Some(&file.within.as_ref()?.0));
        files.iter().map(|file| &*file.path).chain(cwd).any(|path| self.cover(path))
            || changed.any(|checkout| self.cover_checkout(checkout))
    }
}

/// A pattern that matches nothing lets through what it was meant to keep out.
fn mistake(pattern: &str) -> Option<&'static str> {
    let mistakes = [
        (pattern.contains(char::is_control), "a path with backslashes needs single quotes"),
        (pattern.starts_with(['$', '%']), "variables are not expanded, but ~ is the home folder"),
        (pattern.split(['/', '\\']).next() == Some(".."), "write the whole path"),
        (
            pattern.split([',', ';']).skip(1).any(|next| next.trim_start().starts_with(['~', '/'])),
            "several go in a list, each in its own quotes",
        ),
    ];
    mistakes.into_iter().find(|(is_made, _)| *is_made).map(|(_, why)| why)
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

    #[test]
    fn a_pattern_is_understood_as_it_was_meant_or_refused() {
        let of = |pattern: &str| Exclusions::new(vec![pattern.into()], &Environment::default());
        for remote in [
            "https://example.com/acme/shop.git",
            "git@example.com:acme/shop.git",
            "example.com/acme/shop.git",
            "https://example.com/acme/",
        ] {
            let exclusions = of(remote).unwrap();
            assert!(
                exclusions.cover("example.com/acme/shop")
                    && !exclusions.cover("example.com/other/shop"),
                "{remote}"
            );
        }
        for mistaken in
            ["$HOME/shop", r"%USERPROFILE%\shop", "../shop", "~/shop, ~/other", "D:\temp\new"]
        {
            assert!(of(mistaken).is_err(), "{mistaken}");
        }
    }
}
