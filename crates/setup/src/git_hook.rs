//! Has git tell segue of each commit, beside whatever hook is there.

use std::path::Path;

use crate::edit::{Claim, Entry, Ledger, resolve};
use segue_agents::Reach;
use segue_repo::Project;

use crate::wiring::{Owner, Rewiring};
use segue_history::{Error, Result};

/// What stands for the agent in `segue hook git`, and in the ledger.
pub const GIT: &str = "git";

pub(super) fn claims(
    project: &Project,
    program: &Path,
    ledger: &Ledger<Owner>,
    report: &mut Rewiring,
) -> Result<(Owner, Vec<Claim<Owner>>)> {
    let folder = project.is_repository().then(|| segue_repo::hooks_folder(&project.root)).flatten();
    let folder = folder.ok_or_else(|| {
        Error::usage(
            format!("{} is no git repository", project.root.display()),
            "Run `git init`, or leave out --git-hook.",
        )
    })?;
    let file = resolve(&folder.join("post-commit"));
    let inner = file.strip_prefix(&project.root).ok().filter(|inner| !inner.starts_with(".git"));
    let inner =
        inner.and_then(Path::to_str).map(|inner| inner.replace(std::path::MAIN_SEPARATOR, "/"));
    let is_tracked = inner.as_deref().is_some_and(|path| {
        segue_repo::tracked(&project.root, &[path]).is_ok_and(|found| !found.is_empty())
    });

    let own = program.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let program = shlex::try_quote(&own).ok().filter(|_| !is_tracked).unwrap_or("segue".into());
    if is_tracked {
        report.notes.push(format!(
            "{} is tracked by git. Its new line calls segue from the PATH, and can be committed.",
            file.display()
        ));
    }
    #[cfg(unix)]
    if file.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o100 == 0) {
        report
            .steps
            .push(format!("Make {} executable; until then git does not run it.", file.display()));
    }
    let owner =
        Owner { agent: GIT.into(), reach: Reach::Private, root: Some(project.root.clone()) };
    let claim = |file: &Path, entry| Claim {
        owner: owner.clone(),
        file: resolve(file),
        entry,
        is_adopted: false,
    };
    let mut claims = vec![claim(
        &file,
        Entry::Script(format!("{program} hook {GIT} </dev/null >/dev/null 2>&1 || true")),
    )];
    if let Some((path, list)) =
        inner.zip(project.exclude_file()).filter(|_| !file.exists() || ledger.created(&file))
    {
        claims.push(claim(&list, Entry::Line(format!("/{path}"))));
    }
    Ok((owner, claims))
}
