//! The program, the folder and the printed command of a launch.

use std::path::{Path, PathBuf};
use std::process::Command;

use segue_agents::Agent;
use segue_config::{Invocation, quoted};
use segue_handoff::{DEFAULT_BUDGET, Launch};
use segue_history::{Result, View};
use segue_refine::LlmRequest;
use segue_repo::{Checkout, Relation};
use segue_session::{HANDOFF_REQUEST, SessionName};
use segue_setup::is_installed;

use crate::error::UseCaseError;
use crate::handoff::{HandoffReply, HandoffRequest};

/// The variable that names the session that an agent was started with, so that its start hook does not tell of it again.
pub(crate) const HANDED_VARIABLE: &str = "SEGUE_HANDED";

/// The most that one argument can hold.
const MAX_PROMPT_BYTES: usize = if cfg!(windows) { 30_000 } else { 120_000 };

/// An agent to start, and the handoff to start it with.
pub struct LaunchRequest<'a> {
    pub agent: &'static Agent,
    /// The user's own arguments for the agent.
    pub extra: &'a [String],
    pub reply: &'a HandoffReply,
    /// What that handoff was written from, so that the printed command can ask for it again.
    pub handoff: &'a HandoffRequest<'a>,
    pub llm: Option<LlmRequest<'a>>,
    /// The segue binary.
    pub segue: &'a Path,
}

/// Says how to start an agent with a handoff. It writes nothing; `command_for` makes the process.
pub fn launch(view: &View, request: &LaunchRequest<'_>) -> Result<Launch> {
    let LaunchRequest { agent, extra, reply, .. } = *request;
    let launch = agent.launch.as_ref().ok_or(UseCaseError::CannotLaunch(agent.name))?;
    let prompt = whole_prompt(reply);
    let program = program_of(&view.invocation, agent);
    let chat = if program.is_none() { launch.chat } else { None };
    if prompt.len() > MAX_PROMPT_BYTES && chat.is_none() {
        return Err(UseCaseError::TooLongToLaunch.into());
    }
    let mut arguments = vec![program.unwrap_or(launch.programs[0]).to_owned()];
    arguments.extend(arguments_with_prompt(launch, extra.to_vec(), prompt));

    let cwd = folder_to_start_in(view, reply).to_string_lossy().into_owned();
    let session = &reply.handoff.session;
    let resume = if session.agent() == agent.name { resuming(view, session) } else { None };
    Ok(Launch {
        agent: agent.name.into(),
        command: format!("cd {} && {}", quoted([&*cwd]), run_command(&view.invocation, request)),
        resume: resume.map(quoted),
        arguments,
        instruction: chat.map(|chat| format!("Paste the handoff into {chat}, opened on {cwd}.")),
        cwd,
    })
}

/// The first prompt, with the handoff in it.
pub(super) fn whole_prompt(reply: &HandoffReply) -> String {
    format!("{HANDOFF_REQUEST}\n\n{}", reply.handoff.markdown)
}

/// A program's arguments: any subcommand, these options, and the prompt.
pub(super) fn arguments_with_prompt(
    launch: &segue_agents::Launch,
    options: Vec<String>,
    prompt: String,
) -> Vec<String> {
    // An option that takes several values would take the prompt too.
    let (subcommand, prompt_flag) = match launch.prompt.split_last() {
        Some((last, before)) if last.starts_with('-') => (before, Some(*last)),
        _ if options.is_empty() => (launch.prompt, None),
        _ => (launch.prompt, Some("--")),
    };
    let mut arguments = Vec::from_iter(subcommand.iter().map(|word| (*word).to_owned()));
    arguments.extend(options);
    arguments.extend(prompt_flag.map(str::to_owned));
    arguments.push(prompt);
    arguments
}

/// This folder, unless the session ended in another project or moved to another worktree.
pub(super) fn folder_to_start_in<'a>(view: &'a View, reply: &'a HandoffReply) -> &'a Path {
    let is_elsewhere = |folder: &&PathBuf| match view.here().relation(&Checkout::of(folder)) {
        Relation::SameWorktree => false,
        Relation::OtherWorktree => reply.has_moved,
        Relation::Unrelated => true,
    };
    reply
        .folder
        .as_ref()
        .filter(|folder| folder.is_dir())
        .filter(is_elsewhere)
        .unwrap_or(&view.invocation.cwd)
}

/// The shell command that writes the same handoff again, and starts the agent with it.
fn run_command(invocation: &Invocation, request: &LaunchRequest<'_>) -> String {
    let LaunchRequest { agent, extra, reply, handoff, llm, segue } = request;
    let program = if invocation.on_path("segue").is_some() {
        "segue".into()
    } else {
        segue.to_string_lossy()
    };
    let mut flags = Vec::new();
    if handoff.budget != DEFAULT_BUDGET {
        flags.extend(["--budget".into(), handoff.budget.to_string()]);
    }
    flags.extend(handoff.focus.map(|focus| format!("--focus={focus}")));
    // A model's answers are cached, so asking it again costs only what the session has grown by.
    if let Some(llm) = llm
        && reply.handoff.llm.as_ref().is_some_and(|refinement| refinement.failure.is_none())
    {
        flags.extend(["--llm".into(), llm.backend.into()]);
        flags.extend(llm.model.map(|model| format!("--model={model}")));
        flags.extend(llm.context.map(|tokens| format!("--model-context={tokens}")));
        flags.extend(llm.max_completion.map(|tokens| format!("--max-completion={tokens}")));
    }
    flags.extend(["--to", agent.name, "--run"].map(str::to_owned));
    if !extra.is_empty() {
        flags.push("--".into());
        flags.extend_from_slice(extra);
    }
    let flags = quoted(flags.iter().map(String::as_str));
    format!("{} handoff {} {flags}", quoted([&*program]), reply.handle)
}

/// The process in which the session's own agent resumes it whole.
pub fn resumption(view: &View, reply: &HandoffReply) -> Result<Command> {
    let words = resuming(view, &reply.handoff.session)
        .ok_or_else(|| UseCaseError::CannotResume(reply.short_name.clone()))?;
    let folder = reply.folder.as_ref().filter(|folder| folder.is_dir());
    let mut command = command(&view.invocation, words[0])?;
    command.args(&words[1..]).current_dir(folder.unwrap_or(&view.invocation.cwd));
    Ok(command)
}

pub(super) fn command(invocation: &Invocation, program: &str) -> Result<Command> {
    Ok(Command::new(
        invocation.on_path(program).ok_or_else(|| UseCaseError::NotInstalled(program.into()))?,
    ))
}

/// The words that resume a session in its own agent, if that can.
fn resuming<'a>(view: &View, session: &'a SessionName) -> Option<Vec<&'a str>> {
    let transcript = view.transcript(session).filter(|found| found.format.is_resumable)?;
    let launch = transcript.agent.launch.as_ref()?;
    let program = program_of(&view.invocation, transcript.agent).unwrap_or(launch.programs[0]);
    Some([&[program], launch.resume, &[session.id()]].concat())
}

/// The name by which the PATH has an agent's program.
pub(super) fn program_of(invocation: &Invocation, agent: &'static Agent) -> Option<&'static str> {
    let programs = agent.launch.as_ref()?.programs;
    // A name that is not its own may be any program's, so it counts only beside the agent's folders.
    let is_usable = |name: &&str| {
        invocation.on_path(name).is_some()
            && (*name == programs[0] || is_installed(invocation, agent))
    };
    programs.iter().copied().find(is_usable)
}
