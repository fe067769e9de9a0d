//! What the suites with real models need, fetched into one folder when it is first wanted.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::product::{Segue, in_home, stdout};

/// What a download needs of the caller's environment.
const NETWORK: [&str; 5] =
    ["HF_ENDPOINT", "HTTPS_PROXY", "https_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"];

pub(crate) struct Tools(pub(crate) PathBuf);

impl Tools {
    /// The default embedding model, as segue itself downloads it.
    pub(crate) fn embedding_model(&self, segue: &Segue) -> Result<PathBuf> {
        let home = self.0.join("home");
        fs::create_dir_all(&home)?;
        let mut scan = in_home(&segue.program, &home);
        scan.envs(NETWORK.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        stdout(scan.env("SEGUE_HOME", &home).current_dir(&home).args(["scan", "--embed"]))?;
        Ok(home.join("store/models/e5-small-v2"))
    }

    /// Runs one of `xtask/python`.
    pub(crate) fn python(&self, script: &str) -> Result<Command> {
        let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("python");
        let folder = self.0.join("python");
        let program = folder.join("bin/python");
        let installed = folder.join("requirements.txt");
        let wanted = scripts.join("requirements.txt");
        if fs::read(&installed).ok() != Some(fs::read(&wanted)?) {
            stdout(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
            stdout(
                Command::new(&program).args(["-m", "pip", "install", "--requirement"]).arg(&wanted),
            )?;
            fs::copy(wanted, installed)?;
        }
        let mut command = Command::new(program);
        command.arg(scripts.join(script));
        Ok(command)
    }

    /// The folder with these files of a model on Hugging Face.
    pub(crate) fn fetch(&self, repository: &str, files: &[&str]) -> Result<PathBuf> {
        let folder = self.0.join(repository);
        if !files.iter().all(|file| folder.join(file).exists()) {
            stdout(self.python("fetch.py")?.arg(repository).arg(&folder).args(files))?;
        }
        Ok(folder)
    }

    /// A program from a package of conda-forge.
    pub(crate) fn program(&self, name: &str, package: &str) -> Result<PathBuf> {
        let folder = self.0.join(name);
        let program = folder.join("bin").join(name);
        if !program.exists() {
            let mut create = Command::new("micromamba");
            create.args(["create", "-y", "-q", "-c", "conda-forge", package, "-p"]).arg(folder);
            stdout(&mut create).with_context(|| format!("{name} is installed with micromamba"))?;
        }
        Ok(program)
    }
}
