use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use segue_core::calling;
use segue_setup::{GIT, hooks_are_off};

use crate::background;
use crate::failure::Failure;
use crate::input::optional_agent;
use crate::surroundings::Surroundings;

/// The time after which a hook gives up. Reading a very long session that was never archived takes
/// about half of it.
const DEADLINE: Duration = Duration::from_secs(3);

const MAX_INPUT_BYTES: u64 = 32 << 20;

/// Answer an agent's hook
///
/// `segue setup` has agents run this, with the event on standard input. It always exits 0, and is
/// silent outside enabled projects or with SEGUE_OFF=1. `segue doctor` reports what went wrong.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The agent that calls, or git [default: the one whose transcript the input names]
    agent: Option<String>,

    /// The event, for an agent whose input does not name it
    event: Option<String>,

    /// Be the process that hooks leave slow work to
    #[arg(long, hide = true)]
    background: bool,
}

/// Whether a command line that did not parse was meant for a hook.
pub(crate) fn is_hook(words: impl Iterator<Item = OsString>) -> bool {
    let mut words = words.skip(1);
    while let Some(word) = words.next() {
        match word.to_str() {
            Some("-C") => {
                words.next();
            }
            Some(flag) if flag.starts_with('-') => {}
            command => return command == Some("hook"),
        }
    }
    false
}

pub(crate) fn log_misuse(error: &clap::Error) {
    Surroundings::new(None)
        .log(&format!("hook: {}", error.to_string().lines().next().unwrap_or_default()));
}

pub(super) fn run(arguments: Arguments, mut surroundings: Surroundings) {
    if arguments.background {
        return background::run(&surroundings);
    }
    let log = surroundings.clone();
    panic::set_hook(Box::new(move |panic| log.log(&format!("hook: {panic}"))));
    background::give_up_after(DEADLINE, "a hook", &surroundings);
    let answered = panic::catch_unwind(AssertUnwindSafe(|| answer(&arguments, &mut surroundings)));
    let name = arguments.agent.unwrap_or_default();
    if !matches!(answered, Ok(Ok(true)))
        && let Some(agent) = segue_core::agent(&name)
        && let Some(hooks) = &agent.hooks
    {
        let _ = write!(io::stdout(), "{}", hooks.silence);
    }
    if let Ok(Err(failure)) = answered {
        surroundings.log(&format!("hook {name}: {}", failure.message()));
    }
}

/// Reads the event and answers it. Returns whether it said anything.
fn answer(arguments: &Arguments, surroundings: &mut Surroundings) -> Result<bool, Failure> {
    let agent = arguments.agent.as_deref();
    if agent == Some(GIT) {
        if !hooks_are_off(&surroundings.environment) {
            segue_memory::log_commit(surroundings.start_for_hook()?.invocation())?;
        }
        return Ok(false);
    }
    if io::stdin().is_terminal() {
        writeln!(io::stderr(), "Agents run this command. `segue doctor` tests it.")?;
        return Ok(false);
    }
    let mut input = Vec::new();
    io::stdin().take(MAX_INPUT_BYTES).read_to_end(&mut input)?;
    if hooks_are_off(&surroundings.environment) {
        return Ok(false);
    }
    let input = String::from_utf8_lossy(&input);
    let input = input.trim_start_matches('\u{feff}');
    let named = optional_agent(agent)?;
    let Some(agent) = calling(&surroundings.environment, named, input) else {
        return Ok(false);
    };
    let hooks =
        agent.hooks.as_ref().ok_or_else(|| Failure::Usage("segue has no hooks for it".into()))?;
    let Some(call) = hooks
        .read(&surroundings.environment, arguments.event.as_deref(), input)
        .map_err(|cause| Failure::Usage(cause.into()))?
    else {
        return Ok(false);
    };

    surroundings.directory = surroundings.directory.take().or(call.cwd.clone());
    let history = surroundings.start_for_hook()?;
    let view = history.view();
    // What is wrong with the configuration is for commands to say.
    view.invocation.take_warnings();
    let reply = segue_core::hook(&history, agent, &call)?;
    if let Some(injection) = &reply.injection {
        writeln!(io::stdout(), "{}", hooks.answer(&call, injection))?;
    }
    for warning in view.invocation.take_warnings() {
        surroundings.log(&format!("hook {} {}: {warning}", agent.name, call.event));
    }
    if reply.leaves_work {
        background::start(view, surroundings);
    }
    Ok(reply.injection.is_some())
}
