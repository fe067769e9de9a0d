//! Has git tell segue of each commit, beside whatever hook is there.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use segue_agents::SettingScope;
use segue_repo::Project;

use crate::context::{Context, Owner, relative_to};
use crate::edit::{Claim, Fragment, write_target};
use crate::error::SetupError;
use crate::rewire::Rewiring;

/// The name that stands for an agent's in `segue hook git`, and in the ledger.
pub const GIT: &str = "git";

pub(super) fn owner(context: &Context<'_>) -> Owner {
    Owner {
        agent: GIT.into(),
        scope: SettingScope::Private,
        root: Some(context.project.root.clone()),
    }
}

/// The post-commit hook. `None` outside a repository.
pub(super) fn file(project: &Project) -> Option<PathBuf> {
    if !project.is_repository() {
        return None;
    }
    Some(write_target(&segue_repo::hooks_folder(&project.root)?.join("post-commit")))
}

/// The line in the post-commit hook.
pub(super) fn claim(
    context: &Context<'_>,
    report: &mut Rewiring,
) -> Result<Claim<Owner>, SetupError> {
    let project = &context.project;
    let file = file(project).ok_or_else(|| SetupError::NoRepository(project.root.clone()))?;
    // `core.hooksPath` may name a folder in the worktree.
    let in_worktree =
        relative_to(&project.root, &file).filter(|path| !Path::new(path).starts_with(".git"));
    let is_tracked = in_worktree.as_deref().is_some_and(|path| {
        segue_repo::tracked(&project.root, &[path]).is_ok_and(|found| !found.is_empty())
    });

    let program = if is_tracked {
        report.notes.push(format!(
            "{} is tracked by git. Its new line calls segue from the PATH, and can be committed.",
            file.display()
        ));
        "segue".into()
    } else {
        let path = context.program.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        shlex::try_quote(&path).unwrap_or("segue".into()).into_owned()
    };
    #[cfg(unix)]
    if file.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o100 == 0) {
        report
            .steps
            .push(format!("Make {} executable; until then git does not run it.", file.display()));
    }

    let line = format!("{program} hook {GIT} </dev/null >/dev/null 2>&1 || true");
    Ok(Claim { owner: owner(context), file, fragment: Fragment::Script(line), is_adopted: false })
}
