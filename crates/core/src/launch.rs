//! How another agent is started with a handoff loaded.

use std::path::{Path, PathBuf};
use std::process::Command;

use segue_agents::{AGENTS, Agent};
use segue_handoff::{DEFAULT_BUDGET, Launch};
use segue_repo::{Place, Relation};
use segue_session::HANDOFF_REQUEST;

use crate::{Error, HandoffReply, HandoffRequest, Result, Segue};

/// Names the session that an agent was started with, so that its start hook does not tell of it again.
pub(crate) const HANDED_VARIABLE: &str = "SEGUE_HANDED";

/// What one argument can hold.
const MAX_PROMPT_BYTES: usize = if cfg!(windows) { 30_000 } else { 120_000 };

impl Segue {
    /// `segue` is this binary, and `extra` are the user's own arguments for the agent.
    pub fn launch(
        &self,
        (request, reply): (&HandoffRequest<'_>, &HandoffReply),
        agent: &'static Agent,
        extra: &[String],
        segue: &Path,
    ) -> Result<Launch> {
        let launch = agent.launch.as_ref().ok_or(Error::CannotLaunch(agent.name))?;
        let prompt = format!("{HANDOFF_REQUEST}\n\n{}", reply.handoff.markdown);
        if prompt.len() > MAX_PROMPT_BYTES {
            return Err(Error::TooLongToLaunch);
        }
        // A flag of the user's that takes several values would take the prompt too.
        let separator = (!extra.is_empty() && launch.prompt.is_empty()).then_some("--");
        let extra = extra.iter().map(String::as_str);
        let words: Vec<&str> = [launch.program]
            .into_iter()
            .chain(extra)
            .chain(launch.prompt.iter().copied())
            .chain(separator)
            .collect();

        let is_elsewhere = |folder: &&PathBuf| {
            folder.is_dir()
                && Place::of(&self.cwd).relation(&Place::of(folder)) == Relation::Unrelated
        };
        let cwd = reply
            .folder
            .as_ref()
            .filter(is_elsewhere)
            .unwrap_or(&self.cwd)
            .to_string_lossy()
            .into_owned();
        let own =
            if self.on_path("segue").is_some() { "segue".into() } else { segue.to_string_lossy() };
        let mut fetch = format!("{} handoff {}", quoted([&*own]), reply.handle);
        if request.budget != DEFAULT_BUDGET {
            fetch += &format!(" --budget {}", request.budget);
        }
        fetch.extend(
            request.focus.map(|focus| format!(" {}", quoted([&*format!("--focus={focus}")]))),
        );
        let (session, is_there) = (&reply.handoff.session, !reply.handoff.transcript_gone);
        let resume =
            [launch.program].into_iter().chain(launch.resume.iter().copied()).chain([session.id()]);
        Ok(Launch {
            agent: agent.name.into(),
            // A shell does not look into what a command in quotes prints.
            command: format!(
                "cd {} && {} \"{HANDOFF_REQUEST} $({fetch})\"",
                quoted([&*cwd]),
                quoted(words.iter().copied())
            ),
            resume: (session.agent() == agent.name && is_there).then(|| quoted(resume)),
            arguments: words.iter().map(|word| (*word).to_owned()).chain([prompt]).collect(),
            cwd,
        })
    }

    /// The process for a launch. No shell comes between.
    pub fn command_for(&self, reply: &HandoffReply, launch: &Launch) -> Result<Command> {
        let (program, arguments) =
            launch.arguments.split_first().expect("a launch names its program");
        let mut command = Command::new(
            self.on_path(program).ok_or_else(|| Error::NotInstalled(program.clone()))?,
        );
        command
            .args(arguments)
            .current_dir(&launch.cwd)
            .env(HANDED_VARIABLE, reply.handoff.session.as_str());
        Ok(command)
    }

    /// The agents whose programs are on the PATH.
    pub(crate) fn installed_agents(&self) -> impl Iterator<Item = &'static Agent> {
        AGENTS.into_iter().filter(|agent| {
            agent.launch.as_ref().is_some_and(|launch| self.on_path(launch.program).is_some())
        })
    }

    pub(crate) fn on_path(&self, program: &str) -> Option<PathBuf> {
        which::which_in(program, self.environment.variable("PATH"), &self.cwd).ok()
    }
}

fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
}
