//! How another agent is started with a handoff loaded.

use std::path::{Path, PathBuf};
use std::process::Command;

use segue_agents::Agent;
use segue_handoff::{DEFAULT_BUDGET, Launch};
use segue_repo::{Checkout, Relation};
use segue_session::{HANDOFF_REQUEST, SessionName};

use crate::{Error, HandoffReply, HandoffRequest, Result};
use segue_config::quoted;
use segue_history::View;
use segue_refine::LlmRequest;
use segue_setup::is_installed;

/// Names the session that an agent was started with, so that its start hook does not tell of it again.
pub(crate) const HANDED_VARIABLE: &str = "SEGUE_HANDED";

/// What one argument can hold.
const MAX_PROMPT_BYTES: usize = if cfg!(windows) { 30_000 } else { 120_000 };

/// `segue` is this binary, and `extra` are the user's own arguments for the agent.
pub fn launch(
    view: &View,
    (request, llm, reply): (&HandoffRequest<'_>, Option<LlmRequest<'_>>, &HandoffReply),
    agent: &'static Agent,
    extra: &[String],
    segue: &Path,
) -> Result<Launch> {
    let launch = agent.launch.as_ref().ok_or(Error::CannotLaunch(agent.name))?;
    let prompt = format!("{HANDOFF_REQUEST}\n\n{}", reply.handoff.markdown);
    let found = program_of(view, agent);
    let (program, paste) =
        (found.unwrap_or(launch.programs[0]), launch.chat.filter(|_| found.is_none()));
    if prompt.len() > MAX_PROMPT_BYTES && paste.is_none() {
        return Err(Error::TooLongToLaunch);
    }
    // The user's flags follow any subcommand. One that takes several values would take the prompt too.
    let (before, flag) = match launch.prompt.split_last() {
        Some((last, before)) if last.starts_with('-') => (before, Some(*last)),
        _ => (launch.prompt, (!extra.is_empty()).then_some("--")),
    };
    let extra = extra.iter().map(String::as_str);
    let words: Vec<&str> =
        [program].into_iter().chain(before.iter().copied()).chain(extra).chain(flag).collect();

    let is_elsewhere = |folder: &&PathBuf| {
        let relation = Checkout::of(&view.invocation.cwd).relation(&Checkout::of(folder));
        folder.is_dir()
            && (relation == Relation::Unrelated
                || (reply.has_moved && relation != Relation::SameWorktree))
    };
    let cwd = reply
        .folder
        .as_ref()
        .filter(is_elsewhere)
        .unwrap_or(&view.invocation.cwd)
        .to_string_lossy()
        .into_owned();
    let own = if view.invocation.on_path("segue").is_some() {
        "segue".into()
    } else {
        segue.to_string_lossy()
    };
    let mut fetch = format!("{} handoff {}", quoted([&*own]), reply.handle);
    if request.budget != DEFAULT_BUDGET {
        fetch += &format!(" --budget {}", request.budget);
    }
    fetch.extend(request.focus.map(|focus| format!(" {}", quoted([&*format!("--focus={focus}")]))));
    // Its answers are cached, so that costs only what the session has grown by.
    if let Some(llm) =
        llm.filter(|_| reply.handoff.llm.as_ref().is_some_and(|llm| llm.failure.is_none()))
    {
        let flags = [
            llm.model.map(|model| format!("--model={model}")),
            llm.context.map(|tokens| format!("--model-context={tokens}")),
            llm.max_completion.map(|tokens| format!("--max-completion={tokens}")),
        ];
        fetch += &format!(
            " {}",
            quoted(
                ["--llm", llm.backend]
                    .into_iter()
                    .chain(flags.iter().flatten().map(String::as_str))
            )
        );
    }
    let session = &reply.handoff.session;
    Ok(Launch {
        agent: agent.name.into(),
        // A shell does not look into what a command in quotes prints.
        command: format!(
            "cd {} && {} \"{HANDOFF_REQUEST} $({fetch})\"",
            quoted([&*cwd]),
            quoted(words.iter().copied())
        ),
        resume: resuming(view, session).filter(|_| session.agent() == agent.name).map(quoted),
        arguments: words.iter().map(|word| (*word).to_owned()).chain([prompt]).collect(),
        instruction: paste.map(|chat| format!("Paste the handoff into {chat}, opened on {cwd}.")),
        cwd,
    })
}

/// The process for a launch. No shell comes between.
pub fn command_for(view: &View, reply: &HandoffReply, launch: &Launch) -> Result<Command> {
    let (program, arguments) = launch.arguments.split_first().expect("a launch names its program");
    let mut command = Command::new(
        view.invocation.on_path(program).ok_or_else(|| Error::NotInstalled(program.clone()))?,
    );
    command
        .args(arguments)
        .current_dir(&launch.cwd)
        .env(HANDED_VARIABLE, reply.handoff.session.as_str());
    Ok(command)
}

/// The process in which the session's own agent resumes it whole.
pub fn resumption(view: &View, reply: &HandoffReply) -> Result<Command> {
    let words = resuming(view, &reply.handoff.session)
        .ok_or_else(|| Error::CannotResume(reply.short_name.clone()))?;
    let mut command = Command::new(
        view.invocation.on_path(words[0]).ok_or_else(|| Error::NotInstalled(words[0].into()))?,
    );
    command.args(&words[1..]).current_dir(
        reply.folder.as_ref().filter(|folder| folder.is_dir()).unwrap_or(&view.invocation.cwd),
    );
    Ok(command)
}

fn resuming<'a>(view: &View, session: &'a SessionName) -> Option<Vec<&'a str>> {
    let agent = segue_agents::agent(session.agent())?;
    let launch = agent.launch.as_ref()?;
    let program = program_of(view, agent).unwrap_or(launch.programs[0]);
    let is_there = view.transcript(session).is_some_and(|found| found.format.is_resumable);
    is_there.then(|| [&[program], launch.resume, &[session.id()]].concat())
}

fn program_of(view: &View, agent: &'static Agent) -> Option<&'static str> {
    // A name that is not its own may be any program's, so it counts only beside the agent's folders.
    let is_usable = |(index, name): &(usize, &&str)| {
        view.invocation.on_path(name).is_some()
            && (*index == 0 || is_installed(&view.invocation, agent))
    };
    agent.launch.as_ref()?.programs.iter().enumerate().find(is_usable).map(|(_, name)| *name)
}
