//! A temporary home, a cleared environment and a fixed clock.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use segue_core::{Environment, Folders, History, Invocation, Urgency, Visibility};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Shortly after the captured sessions.
pub(crate) const NOW: &str = "2026-12-25T09:00:00Z";

pub(crate) struct World {
    _folder: TempDir,
    pub(crate) home: PathBuf,
}

pub(crate) struct Output {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Output {
    fn of(command: &mut Command) -> Self {
        let output = command.output().expect("segue runs");
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).expect("it prints UTF-8");
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

pub(crate) fn project_file(path: &str) -> PathBuf {
    dunce::canonicalize(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))
        .expect("the project exists")
        .join(path)
}

pub(crate) fn fixtures() -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let root = project_file("crates/cli/tests/fixtures/home");
    let files = walkdir::WalkDir::new(&root)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files.map(move |entry| {
        (entry.path().strip_prefix(&root).expect("it is below").to_owned(), entry.into_path())
    })
}

impl World {
    pub(crate) fn new() -> Self {
        let folder = TempDir::new().expect("there is a temporary folder");
        Self { home: dunce::canonicalize(folder.path()).expect("it exists"), _folder: folder }
    }

    /// With the stores that the real agents wrote.
    pub(crate) fn captured() -> Self {
        let world = Self::new();
        for (relative, path) in fixtures() {
            // Their project must not be found, even on a machine with a user of that name.
            let text = fs::read_to_string(path)
                .expect("a fixture can be read")
                .replace("/home/dev", "/nowhere");
            world.write(&format!(".{}", relative.display()), text);
        }
        world
    }

    pub(crate) fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().expect("it has a folder"))
            .and_then(|()| fs::write(&path, bytes))
            .expect("it can be written");
        path
    }

    pub(crate) fn copy(&self, folder: &Path, to: &str) {
        for file in walkdir::WalkDir::new(folder)
            .into_iter()
            .flatten()
            .filter(|file| file.file_type().is_file())
        {
            let inner = file.path().strip_prefix(folder).expect("it is below");
            self.write(
                &format!("{to}/{}", inner.display()),
                fs::read(file.path()).expect("it can be read"),
            );
        }
    }

    /// Writes a Claude Code session of one turn that edits these files. Its id is the digit, repeated.
    pub(crate) fn session(&self, digit: char, cwd: &str, time: &str, files: &[&str]) -> PathBuf {
        let id = "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace('x', &digit.to_string());
        let cwd = self.home.join(cwd);
        let record = |kind: &str, content: Value| {
            format!(
                "{}\n",
                json!({"type": kind, "sessionId": id, "cwd": cwd, "gitBranch": "main", "timestamp": time, "message": {"content": content}})
            )
        };
        let mut lines =
            record("user", json!(format!("Do the work of session {digit}. Never push to main.")));
        for file in files {
            lines += &record(
                "assistant",
                json!([{"type": "tool_use", "id": file, "name": "Write", "input": {"file_path": cwd.join(file)}}]),
            );
            lines += &record("user", json!([{"type": "tool_result", "tool_use_id": file}]));
        }
        self.write(
            &format!(".claude/projects/any/{id}.jsonl"),
            lines + &record("assistant", json!("Done.")),
        )
    }

    pub(crate) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        let kept =
            ["PATH", "SystemRoot"].into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
        command.env_clear().envs(kept).current_dir(&self.home);
        command
            .env("HOME", &self.home)
            .env("SEGUE_HOME", self.home.join(".segue"))
            .env("SEGUE_NOW", NOW)
            .env("SEGUE_MACHINE", "desk")
            .env("TZ", "UTC")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub(crate) fn git(&self, folder: &str, time: &str, arguments: &[&str]) {
        fs::create_dir_all(self.home.join(folder)).expect("it can be made");
        let mut git = self.command("git");
        git.args([
            "-C",
            folder,
            "-c",
            "user.name=Dev",
            "-c",
            "user.email=dev@example.com",
            "-c",
            "init.defaultBranch=main",
        ]);
        let output = git
            .args(arguments)
            .env("GIT_AUTHOR_DATE", time)
            .env("GIT_COMMITTER_DATE", time)
            .output()
            .expect("git runs");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    /// Where the binary keeps its store in this home.
    pub(crate) fn store(&self) -> PathBuf {
        self.home.join(".segue/store")
    }

    /// A run within this process, for tests that make hundreds.
    pub(crate) fn core(&self) -> History {
        let environment = Environment { home: self.home.clone(), ..Environment::default() };
        let folders = Folders { config: self.home.join(".segue"), store: self.store() };
        let invocation = Invocation::new(
            environment,
            folders,
            self.home.clone(),
            NOW.parse().expect("it is a time"),
        );
        History::new(invocation.expect("it starts"), Visibility::Everything, Urgency::Normal)
    }

    pub(crate) fn segue(&self, arguments: &[&str]) -> Output {
        self.segue_with(&[], arguments)
    }

    pub(crate) fn segue_with(&self, variables: &[(&str, &str)], arguments: &[&str]) -> Output {
        let mut command = self.command(env!("CARGO_BIN_EXE_segue"));
        Output::of(command.envs(variables.iter().copied()).args(arguments))
    }

    /// Runs with this on standard input, and waits for any process that it leaves behind.
    pub(crate) fn fed(
        &self,
        variables: &[(&str, &str)],
        arguments: &[&str],
        input: &[u8],
    ) -> Output {
        let mut file = tempfile::tempfile().expect("there is a temporary file");
        file.write_all(input).and_then(|()| file.rewind()).expect("it can be written");
        let mut command = self.command(env!("CARGO_BIN_EXE_segue"));
        let output =
            Output::of(command.envs(variables.iter().copied()).args(arguments).stdin(file));
        self.wait_for_background();
        output
    }

    pub(crate) fn wait_for_background(&self) {
        if let Ok(file) = fs::File::open(self.store().join("background.lock")) {
            // Only closed, it would stay locked while another test's child has a copy of it.
            file.lock().and_then(|()| file.unlock()).expect("it can be locked");
        }
    }

    /// Makes hooks and tools answer in this folder.
    pub(crate) fn enable(&self, folder: &str, settings: &str) {
        fs::create_dir_all(self.home.join(folder)).expect("it can be made");
        self.write(
            ".segue/config.toml",
            format!("{settings}\n[projects.'~/{folder}']\nenabled = true\n"),
        );
    }

    pub(crate) fn json(&self, arguments: &[&str]) -> Value {
        let output = self.segue(&[arguments, &["--json"]].concat());
        assert_eq!(output.code, 0, "{}", output.stderr);
        serde_json::from_str(&output.stdout).expect("it prints JSON")
    }

    /// Everything that a run printed and its exit code, the same on any machine.
    pub(crate) fn transcript(&self, arguments: &[&str]) -> String {
        let Output { code, stdout, stderr } = self.segue(arguments);
        let home = self.home.to_string_lossy().replace('\\', "/");
        format!("{stdout}{stderr}[exit {code}]").replace('\\', "/").replace(&home, "~")
    }
}

/// One field of each item in a list.
pub(crate) fn each(list: &Value, field: &str) -> Value {
    list.as_array().into_iter().flatten().map(|item| item[field].clone()).collect()
}
